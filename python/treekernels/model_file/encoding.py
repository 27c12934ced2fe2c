"""Models as JSON with references into the pools.

None, booleans, numbers, strings and lists stand for themselves. Any other value is an object
with one key, which names its kind.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels._core import Tree
from treekernels.model_file.pools import PoolReader, PoolWriter
from treekernels.model_file.registry import CLASSES


def parameters_of(value: Any) -> dict[str, Any]:
    """The arguments that construct `value` again."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    return dict(value.get_params(deep=False))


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
    if isinstance(value, Tree):
        return {"tree": pools.add_trees([value])[0]}
    if type(value) is list:
        is_forest = value and all(isinstance(member, Tree) for member in value)
        return {"trees": pools.add_trees(value)} if is_forest else each(value)
    if type(value) is tuple:
        return {"tuple": each(value)}
    if type(value) is bytes:
        return {"bytes": pools.add_array(np.frombuffer(value, np.uint8))}
    if isinstance(value, Mapping):
        return {"dict": [each(value.keys()), each(value.values())]}
    name = type(value).__name__
    if CLASSES.get(name) is not type(value):
        raise TypeError(f"a model file cannot hold a {name}; use pickle for such a model")
    stored = getattr(value, "_stored", ())
    fitted = {name: getattr(value, name) for name in stored if hasattr(value, name)}
    return {"object": [name, by_name(parameters_of(value)), by_name(fitted)]}


def _encode_array(array: NDArray[Any], pools: PoolWriter) -> Any:
    if array.dtype.kind in "biuf":
        return {"array": pools.add_array(array)}
    if array.dtype.kind in "Mm":
        return {"times": [array.dtype.str, pools.add_array(array.astype(np.int64))]}
    if array.dtype.kind in "OSU":
        members = encode(array.ravel().tolist(), pools)
        return {"items": [array.dtype.kind, list(array.shape), members]}
    raise TypeError(f"a model file cannot hold an array of {array.dtype}")


def decode(value: Any, pools: PoolReader) -> Any:
    if isinstance(value, list):
        return [decode(member, pools) for member in value]
    match value:
        case {"scalar": array}:
            return decode(array, pools)[()]
        case {"array": reference}:
            return pools.array(*reference)
        case {"times": [dtype, reference]} if np.dtype(dtype).kind in "Mm":
            return pools.array(*reference).astype(dtype)
        case {"items": ["O" | "S" | "U" as kind, shape, members]}:
            return np.fromiter(decode(members, pools), object).astype(kind).reshape(shape)
        case {"tree": offset}:
            return pools.trees(offset, 1)[0]
        case {"trees": reference}:
            return pools.trees(*reference)
        case {"tuple": members}:
            return tuple(decode(members, pools))
        case {"bytes": reference}:
            return pools.array(*reference).tobytes()
        case {"dict": [keys, values]}:
            return dict(zip(decode(keys, pools), decode(values, pools), strict=True))
        case {"object": [name, parameters, fitted]}:
            return _decode_object(name, parameters, fitted, pools)
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {list(value)}")
    return value


def _decode_object(
    name: str, parameters: dict[str, Any], fitted: dict[str, Any], pools: PoolReader
) -> Any:
    if name not in CLASSES:
        raise ValueError(f"it holds a {name}, which this release does not know")
    model = CLASSES[name](**{key: decode(value, pools) for key, value in parameters.items()})
    for attribute, value in fitted.items():
        if attribute not in model._stored:
            raise ValueError(f"a {name} has no attribute {attribute}")
        setattr(model, attribute, decode(value, pools))
    if fitted:
        model._check_loaded()
    return model
