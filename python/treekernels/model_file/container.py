"""Model files: one safetensors file with a checksum. `docs/formats.md` has the layout."""

import hashlib
import json

import safetensors.numpy

from treekernels.model_file.pools import Tensors

FORMAT_VERSION = 3
_UNSIGNED = "0" * 64


def pack(tensors: Tensors, parameters: str) -> bytes:
    metadata = {
        "format": "treekernels",
        "format_version": str(FORMAT_VERSION),
        "parameters": parameters,
        "checksum": _UNSIGNED,
    }
    data = _with_sorted_header(safetensors.numpy.save(tensors, metadata))
    return data.replace(
        _checksum_entry(_UNSIGNED), _checksum_entry(hashlib.sha256(data).hexdigest()), 1
    )


def _with_sorted_header(data: bytes) -> bytes:
    """safetensors writes metadata in a random order, but one model must give one file."""
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.dumps(json.loads(data[8:end]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)  # The tensors stay aligned.
    return len(header).to_bytes(8, "little") + header + data[end:]


def _checksum_entry(digest: str) -> bytes:
    return f'"checksum":"{digest}"'.encode()


def unpack(data: bytes) -> tuple[Tensors, int]:
    """The tensors of a file whose checksum holds, and its format version."""
    # safetensors reads metadata from a path only, and the file there may change meanwhile.
    header = data[8 : 8 + int.from_bytes(data[:8], "little")]
    try:
        metadata = json.loads(header)["__metadata__"]
        is_model = metadata["format"] == "treekernels"
    except (ValueError, KeyError, TypeError):
        is_model = False
    if not is_model:
        raise ValueError("it is not a treekernels model file, or its start is damaged")
    if (version := metadata["format_version"]) not in map(str, range(1, FORMAT_VERSION + 1)):
        raise ValueError(
            f"it has format version {version}, and this release reads up to {FORMAT_VERSION}: "
            "upgrade treekernels"
        )
    # Only the header is copied, since a model may be large.
    start = data[: 8 + len(header)].replace(
        _checksum_entry(metadata["checksum"]), _checksum_entry(_UNSIGNED), 1
    )
    (digest := hashlib.sha256(start)).update(memoryview(data)[8 + len(header) :])
    if digest.hexdigest() != metadata["checksum"]:
        raise ValueError("it is truncated or altered: the checksum does not match")
    return safetensors.numpy.load(data), int(version)
