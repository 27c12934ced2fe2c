"""Models as JSON with references into the pools.

None, booleans, numbers, strings and lists stand for themselves. Any other value is an object
with one key, which names its kind.
"""

from collections.abc import KeysView, Mapping, ValuesView
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.pipeline import Pipeline

from treekernels._core import Tree
from treekernels.batches import is_instance
from treekernels.conversion import from_nltk
from treekernels.data_frames import is_frame, is_series, to_matrix
from treekernels.kernels.features import check_rows
from treekernels.kernels.fragments import Vocabulary
from treekernels.kernels.similarity import WordSimilarity
from treekernels.learners.base import StructuredEstimator
from treekernels.model_file.labels import join_label, split_label
from treekernels.model_file.migrations import migrate
from treekernels.model_file.pools import PoolReader, PoolWriter
from treekernels.model_file.record import Record
from treekernels.model_file.registry import CLASSES
from treekernels.tagging.words.vectors import WordVectors

_SHARED = (WordSimilarity, WordVectors, Vocabulary)


def parameters_of(value: Any) -> dict[str, Any]:
    """The arguments that construct `value` again."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    parameters = dict(value.get_params(deep=False))
    # A tagger uses a far smaller form of its word vectors, and takes that form too.
    if isinstance(value, StructuredEstimator) and "similarity" in parameters:
        parameters["similarity"] = WordVectors.of(parameters["similarity"])
    return parameters


def encode(value: Any, pools: PoolWriter) -> Any:
    def each(values: Any) -> list[Any]:
        return [encode(member, pools) for member in values]

    def by_name(values: dict[str, Any]) -> dict[str, Any]:
        return dict(zip(values, each(values.values()), strict=True))

    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, np.generic):
        return {"scalar": encode(np.asarray(value), pools)}
    if isinstance(value, np.ndarray):
        return _encode_array(value, pools)
    if sparse.issparse(value):
        rows = sparse.csr_array(value.reshape(-1, value.shape[-1]))
        return {"sparse": [list(rows.shape), *each([rows.data, rows.indices, rows.indptr])]}
    if is_instance(value, "nltk", "Tree"):
        value = from_nltk(value)
    if isinstance(value, KeysView | ValuesView):
        value = list(value)
    if is_frame(value) or is_series(value):
        return encode(to_matrix(value) if is_frame(value) else np.asarray(value), pools)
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
        return {"pipeline": [[name, encode(step, pools)] for name, step in value.steps]}
    name = type(value).__name__
    if CLASSES.get(name) is not type(value):
        kind = "kernel function, which is code" if callable(value) else name
        raise TypeError(f"a model file cannot hold a {kind}; use pickle for such a model")
    # An estimator and its expansion share word vectors and vocabularies, which are large.
    if isinstance(value, _SHARED):
        if id(value) in pools.shared:
            return {"shared": pools.shared[id(value)]}
        pools.shared[id(value)] = len(pools.shared)
    stored = getattr(value, "_stored", ())
    fitted = {name: getattr(value, name) for name in stored if name in vars(value)}
    return {"object": [name, by_name(parameters_of(value)), by_name(fitted)]}


def _encode_array(array: NDArray[Any], pools: PoolWriter) -> Any:
    if array.dtype == np.longdouble:  # Which safetensors lacks.
        array = array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return {"array": pools.add_array(array)}
    if array.dtype.kind in "Mm":
        return {"times": [array.dtype.str, pools.add_array(array.astype(np.int64))]}
    kind = array.dtype.kind if array.dtype.kind in "SU" else "O"
    return {"items": [kind, list(array.shape), encode(array.ravel().tolist(), pools)]}


def decode(value: Any, pools: PoolReader) -> Any:
    if isinstance(value, list):
        is_words = set(map(type, value)) == {str}
        return value if is_words else [decode(member, pools) for member in value]
    match value:
        case {"scalar": array}:
            return decode(array, pools)[()]
        case {"array": reference}:
            return pools.array(*reference)
        case {"times": [dtype, reference]} if np.dtype(dtype).kind in "Mm":
            return pools.array(*reference).astype(dtype)
        case {"items": ["O" | "S" | "U" as kind, shape, members]}:
            return np.fromiter(decode(members, pools), object).astype(kind).reshape(shape)
        case {"sparse": [shape, *arrays]}:
            matrix = sparse.csr_matrix(tuple(decode(arrays, pools)), tuple(shape))
            check_rows(matrix)
            return matrix
        case {"shared": index}:
            return pools.shared[index]
        case {"tree": offset}:
            return pools.trees(offset, 1)[0]
        case {"trees": reference}:
            return pools.trees(*reference)
        case {"tuple": members}:
            return tuple(decode(members, pools))
        case {"label": [name, parts]}:
            return join_label(name, decode(parts, pools))
        case {"set": members}:
            return set(decode(members, pools))
        case {"frozenset": members}:
            return frozenset(decode(members, pools))
        case {"bytes": reference}:
            return pools.array(*reference).tobytes()
        case {"dict": [keys, values]}:
            return dict(zip(decode(keys, pools), decode(values, pools), strict=True))
        case {"pipeline": steps}:
            named = [(str(name), decode(step, pools)) for name, step in steps]
            return Record("Pipeline", {"steps": named})
        case {"object": [name, parameters, fitted]}:
            return _decode_record(name, parameters, fitted, pools)
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {list(value)}")
    return value


def _decode_record(
    name: str, parameters: dict[str, Any], fitted: dict[str, Any], pools: PoolReader
) -> Record:
    record = Record(
        name,
        {key: decode(value, pools) for key, value in parameters.items()},
        {key: decode(value, pools) for key, value in fitted.items()},
    )
    if name in (kind.__name__ for kind in _SHARED):
        pools.shared.append(record)
    migrate(record, pools.version)
    return record


def build(value: Any, built: dict[Record, Any]) -> Any:
    """The value with an object in place of each record."""
    if type(value) in (list, tuple) and not {Record, list, tuple, dict}.isdisjoint(
        map(type, value)
    ):
        return type(value)(build(member, built) for member in value)
    if type(value) is dict:
        return dict(zip(value, build(list(value.values()), built), strict=True))
    if type(value) is Record:
        if value not in built:
            built[value] = _build_object(value, built)
        return built[value]
    return value


def _build_object(record: Record, built: dict[Record, Any]) -> Any:
    if record.name == "Pipeline":
        return Pipeline(build(record.parameters["steps"], built))
    if record.name not in CLASSES:
        raise ValueError(f"it holds a {record.name}, which this release does not know")
    model = CLASSES[record.name](**build(record.parameters, built))
    for attribute, value in record.fitted.items():
        if attribute not in model._stored:
            raise ValueError(f"a {record.name} has no attribute {attribute}")
        setattr(model, attribute, build(value, built))
    if record.fitted:
        model._check_loaded()
    return model
