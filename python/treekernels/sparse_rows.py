"""Sparse matrices for scoring, which must not wait for SciPy to be imported."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Protocol, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray

from treekernels import _core


class Sparse(Protocol):
    """A CSR matrix: SciPy's, or `SparseRows`."""

    data: NDArray[Any]
    indices: NDArray[Any]
    indptr: NDArray[Any]
    shape: tuple[int, ...]
    ndim: ClassVar[int]

    def tocsr(self) -> Any: ...

    def __getitem__(self, rows: Any) -> Any: ...


def is_sparse(value: object) -> TypeGuard[Sparse]:
    scipy = sys.modules.get("scipy.sparse")
    return isinstance(value, SparseRows) or (scipy is not None and scipy.issparse(value))


@dataclass(eq=False)
class SparseRows:
    """The arrays of a CSR matrix. `tocsr` gives SciPy's, for all that scoring does not need."""

    data: NDArray[Any]
    indices: NDArray[Any]
    indptr: NDArray[Any]
    shape: tuple[int, ...]
    ndim: ClassVar[int] = 2

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """From a dense or sparse matrix."""
        if is_sparse(matrix):
            rows = matrix if isinstance(matrix, cls) else matrix.tocsr()
            return cls(rows.data, rows.indices, rows.indptr, rows.shape)
        starts = np.r_[0, np.count_nonzero(matrix, axis=1).cumsum()]
        return cls(matrix[matrix != 0], matrix.nonzero()[1], starts, matrix.shape)

    def tocsr(self) -> Any:
        from scipy import sparse

        return sparse.csr_matrix((self.data, self.indices, self.indptr), self.shape)

    def __getitem__(self, rows: Any) -> Any:
        return self.tocsr()[rows]

    def rows(self) -> list["SparseRows"]:
        """A copy of each, as a matrix of its own."""
        shape = (1, self.shape[1])
        return [
            SparseRows(self.data[a:b].copy(), self.indices[a:b].copy(), np.array([0, b - a]), shape)
            for a, b in pairwise(self.indptr.tolist())
        ]

    @classmethod
    def stacked(cls, parts: Sequence["SparseRows"]) -> Self:
        """Of matrices of one width."""
        data, indices = (
            np.concatenate([getattr(p, name) for p in parts]) for name in ("data", "indices")
        )
        lengths = np.concatenate([part.indptr[1:] - part.indptr[:-1] for part in parts])
        return cls(data, indices, np.r_[0, lengths.cumsum()], (len(lengths), parts[0].shape[1]))

    def by_columns(self) -> "SparseRows":
        """The arrays of the same matrix as CSC."""
        order = np.argsort(self.indices, kind="stable")
        rows = np.repeat(np.arange(self.shape[0]), np.diff(self.indptr))
        starts = np.r_[0, np.bincount(self.indices, minlength=self.shape[1]).cumsum()]
        return SparseRows(self.data[order], rows[order], starts, self.shape)


class PendingRows(SparseRows):
    """Rows that are computed when their arrays are first read. A linear model never reads them."""

    def __init__(self, source: _core.RowSource, shape: tuple[int, int], run: _core.Run) -> None:
        self.source, self.shape, self._run = source, shape, run

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in ("data", "indices", "indptr"):
            raise AttributeError(name)
        self.data, self.indices, self.indptr = self.source.arrays(self._run)
        return np.asarray(vars(self)[name])

    def __reduce__(self) -> tuple[object, ...]:
        return SparseRows, (self.data, self.indices, self.indptr, self.shape)


def check_rows(matrix: Sparse) -> None:
    """Raises unless every index is in range. SciPy's own check passes row starts that fall."""
    (count, width), starts, columns = matrix.shape, matrix.indptr, matrix.indices
    if not (
        starts.dtype.kind == columns.dtype.kind == "i"
        and starts.shape == (count + 1,)
        and columns.ndim == matrix.data.ndim == 1
        and starts[0] == 0 <= width
        and starts[-1] <= len(columns) == len(matrix.data)
        and (starts[1:] >= starts[:-1]).all()
        and (not len(columns) or (columns.min() >= 0 and columns.max() < width))
    ):
        raise ValueError("a sparse matrix has row starts that fall, or an index out of range")
