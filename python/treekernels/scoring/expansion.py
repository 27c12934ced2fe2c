"""What every kernel learner ends as: support examples with a matrix of coefficients."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, Indices, as_rows, chunks, size, take
from treekernels.encoders.base import Encoder, UnreadableError
from treekernels.kernels.base import Kernel, Numbered
from treekernels.kernels.combinations import EncodedKernel
from treekernels.kernels.intake import Intake, check_readable
from treekernels.kernels.summands import Path
from treekernels.lazy import Lazy
from treekernels.sparse_rows import SparseRows, is_sparse

# Dense, or sparse where most are 0: among all pairs of classes, an example is in few problems.
Coefficients: TypeAlias = Any
# Applied to the outputs a chunk at a time, since they may far outnumber the classes.
Finish: TypeAlias = Callable[[Floats], Floats]


def for_core(coefficients: Coefficients) -> Coefficients:
    return SparseRows.of(coefficients).by_columns() if is_sparse(coefficients) else coefficients


def are_finite(coefficients: Coefficients) -> bool:
    values = coefficients.data if is_sparse(coefficients) else coefficients
    return bool(values.dtype == np.float64 and np.isfinite(values).all())


@dataclass(eq=False)
class Expansion:
    """scores(x) = coefficients · K(examples, x) + intercept"""

    kernel: Kernel | None  # With its encoders fitted. None: the user supplies kernel values.
    support: Indices  # Rows of the training set.
    examples: Batch  # As the encoders gave them.
    coefficients: Coefficients  # Outputs × support.
    intercept: Floats
    column_names: list[Hashable] | None = None  # If the training set was a data frame.
    n_features: int | None = None  # If it was a matrix.
    _folded: Lazy[_core.Columns] = field(default_factory=Lazy, init=False, repr=False)
    _columns: Lazy[_core.Columns] = field(default_factory=Lazy, init=False, repr=False)
    _intake: Lazy[Intake] = field(default_factory=Lazy, init=False, repr=False)
    # What explanations have built from the examples.
    indexes: Lazy[dict[Hashable, Any]] = field(default_factory=Lazy, init=False, repr=False)

    @property
    def matrix(self) -> Any:
        """The coefficients, as NumPy or SciPy can multiply them."""
        return self.coefficients.tocsr() if is_sparse(self.coefficients) else self.coefficients

    def behind(self, encoder: Encoder) -> "Expansion":
        """The same model on what a fitted encoder takes. The two share their indexes."""
        if self.kernel is None:
            raise ValueError("a model of precomputed kernel values can follow no other step")
        moved = copy.copy(self)
        moved.kernel = EncodedKernel(self.kernel, encoder=encoder)
        moved.column_names, moved.n_features, moved._intake = None, None, Lazy()
        return moved

    def table_for(
        self, path: Path, example: Batch | None, run: _core.Run
    ) -> _core.CompiledTable | None:
        """The table that scores a summand for an encoded example, or as a rule, if one does."""
        return None

    def read(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """Raw examples in the form of its own."""
        if (kernel := self.kernel) is None:
            return self._kernel_values(batch, numbers)
        return self._intake_for(kernel).read(batch, numbers, run)

    def readable(self, X: Any, run: _core.Run, width: int = 1) -> Iterator[Numbered]:
        """Reads X a part at a time, so that memory does not grow with it."""
        for batch, numbers in chunks(X, chunk_length(width)):
            yield self.read_whole(batch, numbers, run), numbers

    def can_score(self, X: Any, run: _core.Run) -> NDArray[np.bool_]:
        parts = [np.empty(0, bool)]
        for batch, numbers in chunks(X, chunk_length(1)):
            left = np.array(numbers)
            while True:  # Each encoder, and then the kernel, may turn some away.
                try:
                    self.read_whole(take(batch, left - numbers[0]), left.tolist(), run)
                    break
                except UnreadableError as error:
                    left = np.setdiff1d(left, error.numbers)
            parts.append(np.isin(numbers, left))
        return np.concatenate(parts)

    def scores(self, X: Any, run: _core.Run, finish: Finish = np.asarray) -> Floats:
        return self.scores_of_read(self.readable(X, run, len(self.intercept)), run, finish)

    def scores_of_read(
        self, parts: Iterable[Numbered], run: _core.Run, finish: Finish = np.asarray
    ) -> Floats:
        found = [finish(self._outputs(batch, numbers, run)) for batch, numbers in parts]
        if len(found) == 1:
            return found[0]
        return np.concatenate([finish(np.empty((0, len(self.intercept)))), *found])

    def _outputs(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Floats:
        if (kernel := self.kernel) is None:
            return np.asarray(np.asarray(batch)[:, self.support] @ self.matrix.T + self.intercept)
        folded = self._fold(kernel, run)
        return _filled(kernel, folded, len(self.intercept), batch, numbers, run) + self.intercept

    def kernel_rows(self, X: Any, run: _core.Run) -> Iterator[Floats]:
        """Blocks of rows of kernel values with the support examples."""
        return self.kernel_rows_of_read(self.readable(X, run, len(self.support)), run)

    def kernel_rows_of_read(self, parts: Iterable[Numbered], run: _core.Run) -> Iterator[Floats]:
        if (kernel := self.kernel) is None:
            return (np.asarray(rows)[:, self.support] for rows, _ in parts)
        columns = self._columns.get(lambda: kernel._bind_all(self.examples, run).columns(run))
        return (_filled(kernel, columns, len(self.support), *part, run) for part in parts)

    def check(self, outputs: int, run: _core.Run) -> None:
        """Raises unless the parts, as read from a file, fit together."""
        support = self.support
        if not (
            support.dtype.kind == "i"
            and support.ndim == 1
            and (support >= 0).all()
            and self.coefficients.shape == (outputs, len(support))
            and self.intercept.shape == (outputs,)
            and are_finite(self.coefficients)
            and are_finite(self.intercept)
        ):
            raise ValueError("its coefficients do not fit its support set")
        if self.kernel is None:
            if self.n_features is None or (support >= self.n_features).any():
                raise ValueError("a support index is out of range")
        elif size(self.examples) != len(support):
            raise ValueError("its examples do not fit its support set")
        elif not all(step._is_fitted() for step in checks.part(self.kernel, Kernel)._encoders()):
            raise ValueError("an encoder lacks its state")
        else:
            self._fold(self.kernel, run)

    def _fold(self, kernel: Kernel, run: _core.Run) -> _core.Columns:
        return self._folded.get(
            lambda: kernel._bind_all(self.examples, run).fold(for_core(self.coefficients), run)
        )

    def _intake_for(self, kernel: Kernel) -> Intake:
        return self._intake.get(lambda: Intake(kernel, self.examples, self.column_names))

    def read_whole(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """As `read`, but it refuses examples in which the kernel finds nothing."""
        if (kernel := self.kernel) is None:
            return self._kernel_values(batch, numbers)
        encoded = (intake := self._intake_for(kernel)).read(batch, numbers, run)
        if not intake.reads_all:
            check_readable(kernel, encoded, numbers)
        return encoded

    def _kernel_values(self, batch: Batch, numbers: Sequence[int]) -> Floats:
        rows = np.asarray(as_rows(batch), np.float64)
        if rows.shape != (len(numbers), self.n_features) or not np.isfinite(rows).all():
            raise ValueError(
                f"each example must be a row of {self.n_features} finite kernel values"
            )
        return rows


@lru_cache
def chunk_length(width: int) -> int:
    return min(8192, max(64, 2**20 // max(1, width)))


def _filled(
    kernel: Kernel,
    columns: _core.Columns,
    width: int,
    batch: Batch,
    numbers: Sequence[int],
    run: _core.Run,
) -> Floats:
    block = np.empty((len(numbers), width))
    columns.fill(kernel._bind(batch, numbers, run), block, run)
    return block
