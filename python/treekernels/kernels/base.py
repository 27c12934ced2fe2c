"""What all kernels share: the public calls, over each kernel's own binding."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

from sklearn.base import BaseEstimator

from treekernels import _core
from treekernels.batches import Batch, Floats, as_batch, items, private_copy, size
from treekernels.data_frames import is_frame, to_matrix
from treekernels.kernels.columns import are_records, in_column_order, names_of
from treekernels.kernels.kinds import Kind
from treekernels.memory import allocate_matrix
from treekernels.running import running


class Kernel(BaseEstimator, ABC):
    """A kernel is a plain object of parameters, which are checked when it is used."""

    def __call__(
        self, X: Any, Y: Any = None, n_jobs: int | None = None, *, verbose: bool = False
    ) -> Floats:
        """The float64 matrix of kernel values between X and Y, or within X."""
        rows = as_batch(X)
        columns = rows if Y is None or Y is X else as_batch(Y)
        if self._takes_vectors() and columns is not rows:
            rows, columns = _matched(rows, columns)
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

    def _bind_all(self, batch: Batch, run: _core.Run) -> _core.Batch:
        return self._bind(batch, range(size(batch)), run)

    def _takes_vectors(self) -> bool:
        """Whether X may be a matrix, as in scikit-learn."""
        return False

    def _views(self) -> list[Hashable] | None:
        """The views that it reads; None if it takes examples whole."""
        return None

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        """The kinds of example that each of its string and vector kernels finds in the batch."""
        return []

    def _check_learnable(self, batch: Batch) -> None:
        """Raises if it could tell none of these training examples apart."""

    def _keep(self, batch: Batch) -> Batch:
        """What a model holds of examples that bind."""
        if is_frame(batch) and self._takes_vectors():
            batch = to_matrix(batch).astype(float)
        return private_copy(batch, self._views())


def _matched(rows: Batch, columns: Batch) -> tuple[Batch, Batch]:
    """Vectors whose named features pair up, in whatever order the two batches have them."""
    ours, theirs = names_of(rows), names_of(columns)
    if (ours and are_records(columns, ours)) or (theirs and are_records(rows, theirs)):
        return items(rows), items(columns)
    return rows, in_column_order(columns, ours) if ours else columns
