"""X, in the containers that users have: lists, arrays, sparse matrices and data frames."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from types import GeneratorType
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from treekernels import data_frames
from treekernels._core import Tree
from treekernels.data_frames import is_frame
from treekernels.sentences.sentence import Sentence
from treekernels.sparse_rows import SparseRows, is_sparse

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]


class Rows(Protocol):
    """Examples in one object: an array, a CSR matrix, a data frame, or `Paired`."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: Any, /) -> Any: ...


# What `as_batch` makes of any X.
Batch: TypeAlias = list[Any] | Rows
SomeBatch = TypeVar("SomeBatch", bound=Batch)
# The parts of an example that are read, each with the parts of it that are. None is all of it.
Reads: TypeAlias = "dict[Hashable, Reads] | None"
# In place of a view: each member of a list.
EACH_MEMBER: Hashable = object()


@dataclass(frozen=True, eq=False)
class Paired:
    """Two batches of the same examples, as the two sides of a sum or product have encoded them."""

    first: Batch
    second: Batch

    def __post_init__(self) -> None:
        if size(self.first) != size(self.second):
            raise ValueError("an encoder must give one output for each example")

    @property
    def shape(self) -> tuple[int, ...]:
        return (size(self.first),)

    def __getitem__(self, rows: slice | Indices) -> "Paired":
        positions = np.arange(size(self))[rows]
        return Paired(take(self.first, positions), take(self.second, positions))


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for a class of a library that is no dependency, without importing it."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _refuse_single(X: object) -> None:
    single = (str, bytes, PathLike, Tree, Mapping, Sentence)
    if (isinstance(X, single) and not is_sparse(X)) or is_instance(X, "nltk", "Tree"):
        raise TypeError(
            f"X must be a batch of examples, not one {type(X).__name__}: put it in a list"
        )
    if isinstance(X, Set):
        raise TypeError("X must keep its examples in order, which a set does not")


def as_batch(X: Any) -> Batch:
    if type(X) is list:
        return X
    _refuse_single(X)
    if is_frame(X := data_frames.as_frame_or_series(X)):
        return cast(Batch, X)
    if data_frames.is_series(X):
        return data_frames.cells_of(X)
    if is_sparse(X):
        return cast(Rows, X.tocsr())
    if isinstance(X, Paired):
        return X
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


def take(batch: SomeBatch, rows: Sequence[int] | Indices) -> SomeBatch:
    if isinstance(batch, list):
        return cast(SomeBatch, [batch[row] for row in rows])
    at = np.asarray(rows, dtype=np.intp)
    return cast(SomeBatch, data_frames.take_rows(batch, at) if is_frame(batch) else batch[at])


def concatenate(first: Batch, second: Batch) -> Batch:
    if is_frame(first) and is_frame(second):
        return cast(Rows, data_frames.stacked(first, second))
    if isinstance(first, Paired) and isinstance(second, Paired):
        return Paired(*map(concatenate, (first.first, first.second), (second.first, second.second)))
    if isinstance(first, list) or isinstance(second, list):
        return items(first) + items(second)
    # Beside a matrix, a DataFrame's rows are vectors.
    parts = [data_frames.to_matrix(part) if is_frame(part) else part for part in (first, second)]
    return stack(parts)


def stack(matrices: Sequence[Any]) -> Batch:
    """The rows of dense or sparse matrices, in one."""
    if not any(map(is_sparse, matrices)):
        return np.concatenate(matrices)
    if all(isinstance(part, SparseRows) for part in matrices):
        return SparseRows.stacked(matrices)
    from scipy import sparse

    parts = [sparse.csr_matrix(part.tocsr() if is_sparse(part) else part) for part in matrices]
    return cast(Rows, sparse.vstack(parts, format="csr"))


def chunks(X: Any, length: int) -> Iterator[tuple[Batch, range]]:
    """Pieces of X with their examples' numbers. An iterator is never held whole."""
    if type(X) is list and 0 < len(X) <= length:
        yield X, range(len(X))
        return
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
    if isinstance(batch, list):
        return batch
    if is_frame(batch):
        return data_frames.records(batch)
    if isinstance(batch, Paired):
        return list(zip(items(batch.first), items(batch.second), strict=True))
    if isinstance(batch, SparseRows):
        return batch.rows()
    return list(batch.tocsr() if is_sparse(batch) else np.asarray(batch))


def as_rows(batch: Batch) -> Batch:
    """For readers of plain rows: a frame of polars or Arrow as the array that it converts to."""
    is_plain = isinstance(batch, list) or not is_frame(batch) or data_frames.is_pandas(batch)
    return batch if is_plain else data_frames.to_matrix(batch)


def view_in(frame: Batch, view: Hashable) -> list[Any] | None:
    """The column of that name. Where names are always text, a number is a column's position."""
    names = data_frames.column_names(frame)
    if type(view) is int and not data_frames.is_pandas(frame) and -len(names) <= view < len(names):
        view = names[view]
    return data_frames.column(frame, view) if view in names else None


def private_copy(batch: Batch, reads: Reads, reads_trees: bool = False) -> Batch:
    """A copy of what is read of the examples, which later changes to them leave alone."""
    if reads is None:
        return cast(Batch, _copied(batch))
    if is_frame(batch) and EACH_MEMBER not in reads:
        columns = [view_in(batch, view) or [] for view in reads]
        batch = [dict(zip(reads, cells, strict=True)) for cells in zip(*columns, strict=True)]
    return [_pruned(example, reads, reads_trees) for example in items(as_rows(batch))]


def _pruned(example: Any, reads: Reads, reads_trees: bool) -> Any:
    if reads is None and reads_trees and isinstance(example, Sentence):
        return example.tree()
    if reads is None or example is None:
        return _copied(example)
    if EACH_MEMBER in reads:
        return [_pruned(member, reads[EACH_MEMBER], reads_trees) for member in example]
    return {view: _pruned(example[view], inner, reads_trees) for view, inner in reads.items()}


def _copied(value: Any) -> Any:
    if type(value) in (float, int, str, Tree):  # Most values, and they cannot change.
        return value
    if isinstance(value, Sentence):  # No kernel reads its comments, which may be private.
        parse = value.words, value.lemmas, value.tags, value.heads, value.relations
        return Sentence(*parse, marks=value.marks, entities=value.entities)
    if isinstance(value, np.ndarray) and value.dtype == object:
        return np.frompyfunc(_copied, 1, 1)(value)
    if is_instance(value, "nltk", "Tree"):
        return _copied_tree(value)
    if isinstance(value, Mapping):
        return {key: _copied(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_copied(member) for member in value]
    if isinstance(value, tuple):
        return tuple(map(_copied, value))
    if is_sparse(value):  # `SparseRows` never come from the user.
        return SparseRows.of(value) if isinstance(value, SparseRows) else value.tocsr().copy()
    return value.copy() if isinstance(value, np.ndarray) else value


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
