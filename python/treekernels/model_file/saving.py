"""Writing a model file: the model as JSON, with references into the pools.

None, booleans, numbers, strings and lists stand for themselves. Any other value is an object
with one key, which names its kind.
"""

import json
from collections.abc import KeysView, Mapping, Set, ValuesView
from dataclasses import fields, is_dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from treekernels._core import Tree
from treekernels.batches import is_instance
from treekernels.conversion import from_nltk
from treekernels.data_frames import is_frame, is_series, to_matrix
from treekernels.encoders.base import Encoder
from treekernels.formats.output import whole_file
from treekernels.formats.text import FilePath
from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.base import StructuredEstimator
from treekernels.learners.composites import without_searches
from treekernels.model_file.container import pack
from treekernels.model_file.labels import split_label
from treekernels.model_file.pools import PoolWriter
from treekernels.model_file.registry import is_registered
from treekernels.scoring.base import Scorer
from treekernels.sparse_rows import SparseRows, is_sparse
from treekernels.tagging.words.vectors import WordVectors


def save(model: Any, path: FilePath) -> None:
    """Writes a fitted model, or a kernel, to one file. If that fails, an older file stays whole.

    It also takes a scikit-learn `Pipeline` of this package's parts. One of `Nystroem` and a linear
    model is saved as the kernel model that it folds into, if that gives the same answers. A fitted
    search, such as `TunedSVC` or `GridSearchCV`, is saved as its best model.
    """
    model = without_searches(model)
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], Nystroem):
        check_is_fitted(model)
        model = model[0]._fold(model[1]) or model
    check_parts(model)
    pools = PoolWriter()
    structure = json.dumps(_encode(model, pools), separators=(",", ":")).encode()
    tensors = pools.tensors() | {"structure": np.frombuffer(structure, np.uint8)}
    data = pack(tensors, json.dumps(_summary(model), default=_summary, skipkeys=True))
    with whole_file(path) as file:
        file.write(data)


def check_parts(model: Any, step: str | None = None) -> None:
    if type(model) is Pipeline and model.steps:
        for name, part in model.steps:
            if part is not None and not (isinstance(part, str) and part == "passthrough"):
                check_parts(part, name)
    elif not is_registered(model):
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
        return {"class": type(value).__name__, **_parameters_of(value)}
    if isinstance(value, Scorer):
        return {"class": type(value).__name__}
    if isinstance(value, Set):
        return sorted(value, key=repr)
    return value.item() if isinstance(value, np.integer | np.float32) else repr(value)


def _parameters_of(value: Any) -> dict[str, Any]:
    """The arguments that construct `value` again."""
    if hasattr(value, "get_params") or not is_dataclass(value):
        parameters = dict(value.get_params(deep=False))
    else:
        parameters = {
            field.name: getattr(value, field.name) for field in fields(value) if field.init
        }
    parameters |= _outside_names(value)
    # A tagger uses a far smaller form of its word vectors, and takes that form too.
    if isinstance(value, StructuredEstimator) and "similarity" in parameters:
        parameters["similarity"] = WordVectors.of(parameters["similarity"])
    return parameters


def _outside_names(value: Any) -> dict[str, str]:
    """What the file calls its outside models. One that `models=` gave keeps the name it had."""
    names = {}
    for parameter, encoder in getattr(value, "_outside_parameters", dict)().items():
        if (model := getattr(value, parameter)) is not None:
            name, given = getattr(value, "_named", {}).get(parameter, ("", None))
            users = (user for user in (value, model) if type(user) is encoder)
            user = next(users, None) or encoder(**{encoder.outside: model})
            names[parameter] = name if model is given else user.outside_name()
    return names


def _encode(value: Any, pools: PoolWriter) -> Any:
    def each(values: Any) -> list[Any]:
        return [_encode(member, pools) for member in values]

    def by_name(values: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(values, each(values.values()), strict=True))

    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.generic):
        return {"scalar": _encode(np.asarray(value), pools)}
    if isinstance(value, np.ndarray):
        return _encode_array(value, pools)
    if is_sparse(value):
        rows = SparseRows.of(value if value.ndim == 2 else sparse.coo_array(value).reshape(1, -1))
        return {
            "sparse": [list(map(int, rows.shape)), *each([rows.data, rows.indices, rows.indptr])]
        }
    if is_instance(value, "nltk", "Tree"):
        value = from_nltk(value)
    if isinstance(value, KeysView | ValuesView):
        value = list(value)
    if is_frame(value) or is_series(value):
        return _encode(to_matrix(value) if is_frame(value) else np.asarray(value), pools)
    if isinstance(value, Tree):
        return {"tree": pools.add_trees([value])[0]}
    if type(value) is list:
        is_forest = value and all(isinstance(member, Tree) for member in value)
        return {"trees": pools.add_trees(value)} if is_forest else each(value)
    if isinstance(value, Mapping):
        return {"dict": [each(value.keys()), each(value.values())]}
    if type(value) is not tuple and (label := split_label(value)):
        return {"label": [label[0], each(label[1])]}
    # A subclass, such as a named tuple, is stored as the plain value that it equals.
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, set | frozenset):
        return {"set" if isinstance(value, set) else "frozenset": each(sorted(value, key=repr))}
    if isinstance(value, bytes):
        return {"bytes": pools.add_array(np.frombuffer(value, np.uint8))}
    if type(value) is Pipeline:
        return {"pipeline": [[name, _encode(step, pools)] for name, step in value.steps]}
    name = type(value).__name__
    if not is_registered(value):
        kind = "kernel function, which is code" if callable(value) else name
        raise TypeError(f"a model file cannot hold a {kind}; use pickle for such a model")
    if id(value) in pools.shared:
        return {"shared": pools.shared[id(value)][0]}
    for parameter, outside_name in _outside_names(value).items():
        _check_one_model_per_name(outside_name, getattr(value, parameter), pools)
    stored = getattr(value, "_stored", ())
    fitted = {name: getattr(value, name) for name in stored if name in vars(value)}
    encoded = {"object": [name, by_name(_parameters_of(value)), by_name(fitted)]}
    pools.shared[id(value)] = len(pools.shared), value
    return encoded


def _check_one_model_per_name(name: str, model: object, pools: PoolWriter) -> None:
    if isinstance(model, Encoder) and model.outside:  # It was given in its model's place.
        model = getattr(model, model.outside)
    if not isinstance(model, str | PathLike) and pools.outside.setdefault(name, model) is not model:
        raise ValueError(f"two outside models are both called {name!r}: give one by its folder")


def _encode_array(array: NDArray[Any], pools: PoolWriter) -> Any:
    if array.dtype == np.longdouble:  # Which safetensors lacks.
        array = array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return {"array": pools.add_array(array)}
    if array.dtype.kind in "Mm":
        return {"times": [array.dtype.str, pools.add_array(array.astype(np.int64))]}
    kind = array.dtype.kind if array.dtype.kind in "SU" else "O"
    return {"items": [kind, list(array.shape), _encode(array.ravel().tolist(), pools)]}
