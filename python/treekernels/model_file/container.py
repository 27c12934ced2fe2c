"""Model files: one safetensors file with a checksum. `docs/formats.md` has the layout."""

import hashlib
import json
from collections.abc import Set
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels.formats.output import whole_file
from treekernels.formats.text import FilePath
from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.composites import without_searches
from treekernels.model_file.encoding import build, decode, encode, parameters_of
from treekernels.model_file.pools import PoolReader, PoolWriter, Tensors
from treekernels.model_file.registry import CLASSES

FORMAT_VERSION = 3
_UNSIGNED = "0" * 64


def save(model: Any, path: FilePath) -> None:
    """Writes a fitted model, or a kernel, to one file. If that fails, an older file stays whole.

    It also takes a scikit-learn `Pipeline` of this package's parts. One of `Nystroem` and a linear
    model is saved as the kernel model that it folds into. A fitted search, such as `TunedSVC` or
    `GridSearchCV`, is saved as its best model.
    """
    model = without_searches(model)
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], Nystroem):
        check_is_fitted(model)
        model = model[0].fold(model[1]) if hasattr(model[1], "coef_") else model
    _check_parts(model)
    pools = PoolWriter()
    structure = json.dumps(encode(model, pools), separators=(",", ":")).encode()
    tensors = pools.tensors() | {"structure": np.frombuffer(structure, np.uint8)}
    metadata = {
        "format": "treekernels",
        "format_version": str(FORMAT_VERSION),
        "parameters": json.dumps(_summary(model), default=_summary, skipkeys=True),
        "checksum": _UNSIGNED,
    }
    data = _with_sorted_header(safetensors.numpy.save(tensors, metadata))
    signed = data.replace(_checksum_entry(_UNSIGNED), _checksum_entry(_digest(data)), 1)
    with whole_file(path) as file:
        file.write(signed)


def load(path: FilePath) -> Any:
    """Reads a model that `save` wrote. Nothing in the file is run as code."""
    data = Path(path).read_bytes()
    try:
        tensors, version = _verified_tensors(data)
        record = decode(json.loads(tensors["structure"].tobytes()), PoolReader(tensors, version))
        model = build(record, {})
        if type(model) is Pipeline:
            _check_parts(model)
        elif type(model) not in CLASSES.values():
            raise ValueError("it holds no model")
    except (ImportError, ValueError, safetensors.SafetensorError) as error:
        raise ValueError(f"cannot load {path}: {error}") from None
    except MemoryError:
        raise ValueError(f"cannot load {path}: it is beyond the limit of the memory") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"cannot load {path}: its contents are malformed ({error!r})") from None
    return model


def _check_parts(model: Any, step: str | None = None) -> None:
    if type(model) is Pipeline and model.steps:
        for name, part in model.steps:
            if part is not None and not (isinstance(part, str) and part == "passthrough"):
                _check_parts(part, name)
    elif type(model) not in CLASSES.values():
        kind = type(model).__name__
        problem = f"save takes a kernel model and a path, not a {kind}"
        if step is not None:
            problem = f"the pipeline's step {step!r} is a {kind}, which is not of this package"
        raise TypeError(f"{problem}; use pickle for what a model file cannot hold")
    elif hasattr(model, "fit"):
        check_is_fitted(model)


def _summary(value: Any) -> Any:
    """Parameters for people and other tools to read; loading uses the structure instead."""
    if isinstance(value, Pipeline):
        return {"class": "Pipeline", "steps": value.steps}
    if hasattr(value, "get_params"):
        return {"class": type(value).__name__, **parameters_of(value)}
    if isinstance(value, Set):
        return sorted(value, key=repr)
    return value.item() if isinstance(value, np.integer | np.float32) else repr(value)


def _with_sorted_header(data: bytes) -> bytes:
    """safetensors writes metadata in a random order, but one model must give one file."""
    end = 8 + int.from_bytes(data[:8], "little")
    header = json.dumps(json.loads(data[8:end]), sort_keys=True, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)  # The tensors stay aligned.
    return len(header).to_bytes(8, "little") + header + data[end:]


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum_entry(digest: str) -> bytes:
    return f'"checksum":"{digest}"'.encode()


def _verified_tensors(data: bytes) -> tuple[Tensors, int]:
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
    unsigned = data.replace(_checksum_entry(metadata["checksum"]), _checksum_entry(_UNSIGNED), 1)
    if _digest(unsigned) != metadata["checksum"]:
        raise ValueError("it is truncated or altered: the checksum does not match")
    return safetensors.numpy.load(data), int(version)
