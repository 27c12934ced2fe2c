"""X, in the containers that users have: lists, arrays, sparse matrices and data frames."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from os import PathLike
from types import GeneratorType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels import data_frames
from treekernels._core import Tree
from treekernels.data_frames import is_frame
from treekernels.sentences.sentence import Sentence

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
# What `as_batch` returns: a list, an array of rows, a CSR matrix or a data frame.
Batch: TypeAlias = Any


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a library that is no dependency, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _refuse_single(X: object) -> None:
    single = (str, bytes, PathLike, Tree, Mapping, Sentence)
    if (isinstance(X, single) and not sparse.issparse(X)) or is_instance(X, "nltk", "Tree"):
        raise TypeError(
            f"X must be a batch of examples, not one {type(X).__name__}: put it in a list"
        )
    if isinstance(X, Set):
        raise TypeError("X must keep its examples in order, which a set does not")


def as_batch(X: Any) -> Batch:
    _refuse_single(X)
    if type(X) is list or is_frame(X := data_frames.as_frame_or_series(X)):
        return X
    if data_frames.is_series(X):
        return data_frames.cells_of(X)
    if sparse.issparse(X):
        return X.tocsr()
    if hasattr(X, "__array__"):
        array = np.asarray(X)
        if array.ndim > 0:
            return array if array.ndim > 1 else array.tolist()
    elif isinstance(X, Iterable):
        return list(X)
    raise TypeError(f"X must be a batch of examples, such as a list, not {type(X).__name__}")


def as_list(values: Any) -> list[Any]:
    """Plain values from any iterable. Arrow's own iterators give wrapped ones."""
    if isinstance(values, list | GeneratorType):  # Asking each library of frames takes a while.
        return list(values)
    values = data_frames.as_frame_or_series(values)
    return data_frames.cells_of(values) if data_frames.is_series(values) else list(values)


def size(batch: Batch) -> int:
    return len(batch) if isinstance(batch, list) else int(batch.shape[0])


def take(batch: Batch, rows: Sequence[int] | Indices) -> Batch:
    if isinstance(batch, list):
        return [batch[row] for row in rows]
    positions = np.asarray(rows, dtype=np.intp)
    return data_frames.take_rows(batch, positions) if is_frame(batch) else batch[positions]


def concatenate(first: Batch, second: Batch) -> Batch:
    if is_frame(first) and is_frame(second):
        return data_frames.stacked(first, second)
    if isinstance(first, list) or isinstance(second, list):
        return items(first) + items(second)
    # Beside a matrix, a DataFrame's rows are vectors.
    parts = [data_frames.to_matrix(part) if is_frame(part) else part for part in (first, second)]
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_matrix(part) for part in parts], format="csr")
    return np.concatenate(parts)


def chunks(X: Any, length: int) -> Iterator[tuple[Batch, range]]:
    """Pieces of X with their examples' numbers. An iterator is never held whole."""
    if isinstance(X, Iterator):
        start = 0
        while chunk := list(islice(X, length)):
            yield chunk, range(start, start + len(chunk))
            start += len(chunk)
        return
    batch = as_batch(X)
    numbers = range(size(batch))
    for start in numbers[::length]:
        rows = slice(start, start + length)
        yield data_frames.take_rows(batch, rows) if is_frame(batch) else batch[rows], numbers[rows]


def items(batch: Batch) -> list[Any]:
    """The examples one by one; those of a DataFrame are mappings."""
    if is_frame(batch):
        return data_frames.records(batch)
    return batch if isinstance(batch, list) else list(batch)


def as_rows(batch: Batch) -> Batch:
    """For readers of plain rows: a frame of polars or Arrow as the array that it converts to."""
    is_other_frame = is_frame(batch) and not data_frames.is_pandas(batch)
    return data_frames.to_matrix(batch) if is_other_frame else batch


def view_in(frame: Batch, view: Hashable) -> list[Any] | None:
    """The column of that name. Where names are always text, a number is a column's position."""
    names = data_frames.column_names(frame)
    if type(view) is int and not data_frames.is_pandas(frame) and -len(names) <= view < len(names):
        view = names[view]
    return data_frames.column(frame, view) if view in names else None


def private_copy(batch: Batch, views: list[Hashable] | None) -> Batch:
    """A copy that later changes to the examples leave alone, with only these views if given."""
    if views is None:
        return _copied(batch)
    if is_frame(batch):
        columns = [view_in(batch, view) for view in views]
        batch = [dict(zip(views, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return [{view: _copied(example[view]) for view in views} for example in items(batch)]


def _copied(value: Any) -> Any:
    if is_instance(value, "nltk", "Tree"):
        return _copied_tree(value)
    if isinstance(value, Mapping):
        return {key: _copied(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_copied(member) for member in value]
    if isinstance(value, tuple):
        return tuple(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) or sparse.issparse(value) else value


def _copied_tree(root: Any) -> Any:
    """NLTK's own deep copy recurses."""
    plain = sys.modules["nltk"].Tree
    pending = [top := plain(root.label(), list(root))]
    for node in pending:
        for position, child in enumerate(node):
            if isinstance(child, plain):
                node[position] = plain(child.label(), list(child))
                pending.append(node[position])
    return top
