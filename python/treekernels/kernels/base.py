"""What all kernels share: the public calls, over the binding that each kernel supplies."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from treekernels import _core
from treekernels.batches import Batch, Floats, as_batch, size
from treekernels.running import running


class Kernel(BaseEstimator, ABC):
    """A kernel is a plain object of parameters, which are checked when it is used."""

    def __call__(
        self, X: Any, Y: Any = None, n_jobs: int | None = None, *, verbose: bool = False
    ) -> Floats:
        """The float64 matrix of kernel values between X and Y, or within X."""
        rows = as_batch(X)
        columns = rows if Y is None or Y is X else as_batch(Y)
        matrix = allocate_matrix(size(rows), size(columns))
        with running(n_jobs, verbose, total=size(rows), desc="kernel", unit=" rows") as run:
            bound = self._bind_all(rows, run)
            if columns is rows:
                bound.fill_symmetric(matrix, run)
            else:
                self._bind_all(columns, run).columns(run).fill(bound, matrix, run)
        return matrix

    def diag(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Each example's kernel value with itself."""
        with running(n_jobs) as run:
            return self._bind_all(as_batch(X), run).diagonal(run)

    def pair(self, a: Any, b: Any) -> float:
        """The kernel value of two examples."""
        with running(1) as run:
            return self._bind_all([a, b], run).pair(0, 1, run)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel) or type(other) is not type(self):
            return NotImplemented
        return bool(self.get_params(deep=False) == other.get_params(deep=False))

    def __hash__(self) -> int:
        # Parameters can change, and a hash must not.
        return hash(type(self))

    @abstractmethod
    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        """Hands the examples to the core. `numbers` name them in error messages."""

    @abstractmethod
    def _keep(self, batch: Batch, run: _core.Run) -> Batch:
        """A private copy of examples that bind, in a form that a model file can hold."""

    def _bind_all(self, batch: Batch, run: _core.Run) -> _core.Batch:
        return self._bind(batch, range(size(batch)), run)


def allocate_matrix(rows: int, columns: int) -> Floats:
    needed = 8 * rows * columns
    refusal = ValueError(
        f"a {rows:,} × {columns:,} matrix needs {needed / 1e9:,.1f} GB, which is beyond the "
        "limit of the available memory; compute it in blocks of rows"
    )
    # A system that overcommits would grant the memory, and kill the process once it is used.
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        raise refusal
    try:
        return np.empty((rows, columns))
    except MemoryError:
        raise refusal from None
