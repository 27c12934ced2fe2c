"""Scoring and kernel matrices on a Dask cluster. It needs the `dask` extra.

A model or kernel is one node of the task graph, so a worker gets it once and prepares it once. It
is not scattered, which a worker that dies would take with it.
"""

import copy
import operator
import re
from functools import reduce
from typing import Any

import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas
from dask.delayed import delayed
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import as_batch, chunks, concatenate, size
from treekernels.kernels.callback import as_kernel
from treekernels.learners.base import KernelEstimator
from treekernels.learners.composites import without_searches
from treekernels.running import running
from treekernels.scoring.base import Scorer

__all__ = ["decision_function", "kernel_matrix", "predict", "predict_proba"]

# How Python or NumPy prints a list, tuple or dict. Python's quotes are double only around an
# apostrophe, while JSON's always are.
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?=[^"]*')(?:[^"\\]|\\.)*+\""""
_PIECE = rf"{_STRING}|[][(){{}}\s\d,:.+-]|(?<=[\d.])e|None|True|False|nan|[\w.]+\(|dtype=\w*"
_PRINTED = re.compile(rf"(?=[\[{{]|\(.*,|Counter\(|Sentence\()(?:{_PIECE})++(?<=[])}}])", re.DOTALL)
# Printed, but as likely a citation or a date: `[12]`, `[]`, `(1,000)`.
_COMMONPLACE = re.compile(r"[^'\s]*")


def predict(model: Any, data: Any) -> Any:
    """The model's predictions, lazily: a bag, series or array for data in a bag, frame or array.

    A DataFrame's rows are examples with views, or vectors. The model is taken as it is now: a
    later `fit` or `set_params` does not change the result.
    """
    return _apply(model, "predict", data)


def decision_function(model: Any, data: Any) -> Any:
    """As `predict`, but the decision values: for a DataFrame or series, a column per class."""
    return _apply(model, "decision_function", data)


def predict_proba(model: Any, data: Any) -> Any:
    """As `decision_function`, but the probabilities of a model fitted with `probability=True`."""
    return _apply(model, "predict_proba", data)


def kernel_matrix(kernel: Any, X: Any, Y: Any = None, *, block_size: int = 2000) -> Any:
    """`kernel(X, Y)` as a lazy Dask array, with a task for each block.

    X and Y are batches in memory, which are cut into blocks of `block_size` examples; or bags,
    DataFrames, series or arrays, whose partitions are the blocks. Within X, one triangle is
    computed. Encoders are fitted once, by one task that reads all of Y, or else of X.
    """
    kernel, length = copy.deepcopy(as_kernel(kernel)), checks.count("block_size", block_size)
    rows = _parts(X, length)
    columns = rows if Y is None else _parts(Y, length)
    shared = _once(kernel)
    if not all(encoder._is_fitted() for encoder in kernel._encoders()):
        shared = delayed(_fitted)(shared, [part for part, _ in columns])
    blocks: dict[tuple[int, int], Any] = {}
    for i, (ours, height) in enumerate(rows):
        for j, (theirs, width) in enumerate(columns):
            if Y is None and j < i:
                blocks[i, j] = blocks[j, i].T
            else:
                task = delayed(_call)(
                    shared, ours, None if Y is None and i == j else theirs, (i, j)
                )
                blocks[i, j] = dask.array.from_delayed(task, (height, width), float)
    return dask.array.block([[blocks[i, j] for j in range(len(columns))] for i in range(len(rows))])


class _Opaque:
    """Keeps Dask from looking through a batch, or taking a callable kernel for a task."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _once(value: Any) -> Any:
    return delayed(_Opaque(value), traverse=False)


def _batch(part: Any) -> Any:
    return part.value if isinstance(part, _Opaque) else part


def _fitted(kernel: _Opaque, parts: list[Any]) -> _Opaque:
    with running(None) as run:
        return _Opaque(kernel.value._ready_for(reduce(concatenate, map(_batch, parts)), run)[0])


def _call(kernel: _Opaque, X: Any, Y: Any, block: tuple[int, int]) -> Any:
    try:
        return kernel.value(_batch(X), _batch(Y))
    except ValueError as error:
        raise ValueError(f"in block {block}, counting from its start: {error}") from None


def _parts(data: Any, length: int) -> list[tuple[Any, int]]:
    """Each with its length, for which a Dask collection is computed."""
    if hasattr(data, "to_delayed"):
        partitions = _by_rows(data).to_delayed()
        partitions = partitions.ravel() if isinstance(data, dask.array.Array) else partitions
        parts = [delayed(as_batch)(delayed(_checked)(part)) for part in partitions]
        return list(zip(parts, dask.compute(*map(delayed(size), parts)), strict=True))  # type: ignore[attr-defined]
    parts = [part for part, _ in chunks(as_batch(data), length)] or [[]]
    return [(_once(copy.copy(part)), size(part)) for part in parts]


def _apply(model: Any, method: str, data: Any) -> Any:
    if not isinstance(model, Scorer):
        check_is_fitted(model)
    if not hasattr(model, method):
        advice = "; fit it with probability=True" if method == "predict_proba" else ""
        raise TypeError(f"this {type(model).__name__} has no {method}{advice}")
    model, data = copy.deepcopy(without_searches(model)), _by_rows(data)
    if isinstance(data, dask.array.Array):
        return _as_array(model, method, data)
    if isinstance(data, dask.bag.Bag):
        return data.map_partitions(_as_list, _once(model), method)
    if isinstance(data, dask.dataframe.DataFrame | dask.dataframe.Series):
        # scikit-learn's estimators refuse an empty batch.
        sample = data._meta if isinstance(model, KernelEstimator | Scorer) else data.head(1)
        meta = _as_pandas(sample, _Opaque(model), method, None).iloc[:0]
        return data.map_partitions(_as_pandas, _once(model), method, _Opaque(meta), meta=meta)
    raise TypeError(
        f"data must be a Dask bag, DataFrame, series or array, not {type(data).__name__}"
    )


def _by_rows(data: Any) -> Any:
    """The collection with whole examples in each partition, as its user gave them."""
    if isinstance(data, dask.array.Array):
        return data.rechunk(dict.fromkeys(range(1, data.ndim), -1))
    if isinstance(data, dask.dataframe.DataFrame | dask.dataframe.Series):
        return _without_conversion_to_text(data)
    return data


def _without_conversion_to_text(data: Any) -> Any:
    """Dask turns every column of objects into text: `["a", "b"]` into `"['a', 'b']"`.

    It does so lazily, so that step can be taken out of the plan again.
    """
    done: dict[int, Any] = {}  # Branches of a plan share their steps.

    def restored(step: Any) -> Any:
        if not hasattr(type(step), "substitute_parameters"):
            return step
        if type(step).__name__ == "ArrowStringConversion":
            return restored(step.frame)
        if type(step).__name__.startswith("FromPandas"):
            return step.substitute_parameters({"pyarrow_strings_enabled": False})
        if id(step) not in done:
            operands = list(map(restored, step.operands))
            is_same = all(map(operator.is_, operands, step.operands))
            done[id(step)] = step if is_same else type(step)(*operands)
        return done[id(step)]

    return type(data)(restored(data.expr))


def _checked(examples: Any) -> Any:
    """Refuses cells that became text where that cannot be undone, as by `persist`."""
    if isinstance(examples, pandas.Series | pandas.DataFrame):
        for name, column in pandas.DataFrame(examples[:100]).items():
            cells = column.dropna()
            are_printed = all(isinstance(cell, str) and _PRINTED.fullmatch(cell) for cell in cells)
            if are_printed and not all(map(_COMMONPLACE.fullmatch, cells)):
                raise ValueError(
                    f"Dask has turned the lists or dicts of column {name!r} into text, such as "
                    f"{cells.iloc[0]:.40}: build the collection after "
                    "dask.config.set({'dataframe.convert-string': False})"
                )
    return examples


def _as_array(model: Any, method: str, data: Any) -> Any:
    def apply(rows: Any, shared: _Opaque) -> Any:
        return getattr(shared.value, method)(rows) if len(rows) else nothing

    sample = getattr(model, method)(data[:1].compute())
    if not isinstance(sample, np.ndarray):
        raise TypeError(f"a {type(model).__name__} gives no array: pass the data as a bag")
    shared, nothing = _once(model), sample[:0]
    blocks = [
        dask.array.from_delayed(
            delayed(apply)(block, shared), (length, *nothing.shape[1:]), meta=nothing
        )
        for block, length in zip(data.to_delayed().ravel(), data.chunks[0], strict=True)
    ]
    return dask.array.concatenate(blocks, allow_unknown_chunksizes=True)


def _as_list(examples: Any, model: _Opaque, method: str) -> list[Any]:
    results = getattr(model.value, method)(examples) if (examples := list(examples)) else []
    return list(results.tolist() if isinstance(results, np.ndarray) else results)


def _as_pandas(examples: Any, model: _Opaque, method: str, nothing: _Opaque | None) -> Any:
    if nothing is not None and not len(examples):
        return nothing.value
    results = getattr(model.value, method)(_checked(examples))
    if isinstance(results, np.ndarray) and results.ndim == 2:
        return pandas.DataFrame(results, examples.index, model.value.classes_)
    is_numeric = isinstance(results, np.ndarray) and results.dtype.kind in "biuf"
    return pandas.Series(results, examples.index, None if is_numeric else object, method)
