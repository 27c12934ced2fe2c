"""Model files: one safetensors file with a checksum. `docs/formats.md` has the layout."""

import hashlib
import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels.formats.text import FilePath
from treekernels.learners.nystroem import Nystroem
from treekernels.model_file.encoding import decode, encode, parameters_of
from treekernels.model_file.pools import PoolReader, PoolWriter, Tensors
from treekernels.model_file.registry import CLASSES

FORMAT_VERSION = 1
_UNSIGNED = "0" * 64


def save(model: Any, path: FilePath) -> None:
    """Writes a fitted model, or a kernel, to one file. If that fails, an older file stays whole.

    A pipeline of `Nystroem` and a linear model is saved as the kernel model that it folds into.
    """
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], Nystroem):
        model = model[0].fold(model[1])
    if type(model) not in CLASSES.values():
        raise TypeError(
            f"save takes a kernel model and a path, not a {type(model).__name__}; "
            "use pickle for what a model file cannot hold"
        )
    if hasattr(model, "fit"):
        check_is_fitted(model)
    pools = PoolWriter()
    structure = json.dumps(encode(model, pools), separators=(",", ":")).encode()
    tensors = pools.tensors() | {"structure": np.frombuffer(structure, np.uint8)}
    metadata = {
        "format": "treekernels",
        "format_version": str(FORMAT_VERSION),
        "parameters": json.dumps(_summary(model), default=_summary, skipkeys=True),
        "checksum": _UNSIGNED,
    }
    data = safetensors.numpy.save(tensors, metadata)
    signed = data.replace(_checksum_entry(_UNSIGNED), _checksum_entry(_digest(data)), 1)
    _write_atomically(Path(path), signed)


def load(path: FilePath) -> Any:
    """Reads a model that `save` wrote. Nothing in the file is run as code."""
    data = Path(path).read_bytes()
    try:
        tensors = _verified_tensors(data)
        model = decode(json.loads(tensors["structure"].tobytes()), PoolReader(tensors))
        if type(model) not in CLASSES.values():
            raise ValueError("it holds no model")
    except (ValueError, safetensors.SafetensorError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except MemoryError:
        raise ValueError(f"cannot load {path}: it is beyond the limit of the memory") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"cannot load {path}: its contents are malformed ({error!r})") from None
    return model


def _summary(value: Any) -> Any:
    """Parameters for people and other tools to read; loading uses the structure instead."""
    if hasattr(value, "get_params"):
        return {"class": type(value).__name__, **parameters_of(value)}
    return value.item() if isinstance(value, np.number) else repr(value)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum_entry(digest: str) -> bytes:
    return f'"checksum":"{digest}"'.encode()


def _verified_tensors(data: bytes) -> Tensors:
    # safetensors reads metadata from a path only, and the file there may change meanwhile.
    header = data[8 : 8 + int.from_bytes(data[:8], "little")]
    try:
        metadata = json.loads(header)["__metadata__"]
        is_model = metadata["format"] == "treekernels"
    except (ValueError, KeyError, TypeError):
        is_model = False
    if not is_model:
        raise ValueError("it is not a treekernels model file, or its start is damaged")
    if (version := metadata["format_version"]) != str(FORMAT_VERSION):
        raise ValueError(
            f"it has format version {version}, and this release reads up to {FORMAT_VERSION}: "
            "upgrade treekernels"
        )
    unsigned = data.replace(_checksum_entry(metadata["checksum"]), _checksum_entry(_UNSIGNED), 1)
    if _digest(unsigned) != metadata["checksum"]:
        raise ValueError("it is truncated or altered: the checksum does not match")
    return safetensors.numpy.load(data)


def _write_atomically(path: Path, data: bytes) -> None:
    target = path.resolve()  # Replace what a link points to, not the link.
    temporary = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
