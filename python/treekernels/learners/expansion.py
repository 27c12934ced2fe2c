"""What every kernel learner ends as: support examples with a matrix of coefficients."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from treekernels import _core
from treekernels.batches import Batch, Floats, Indices, chunks, size
from treekernels.kernels.base import Kernel
from treekernels.kernels.form import Form
from treekernels.lazy import Lazy

# Dense, or sparse where most are 0: among all pairs of classes, an example is in few problems.
Coefficients: TypeAlias = Any


def for_core(coefficients: Coefficients) -> Coefficients:
    return sparse.csc_array(coefficients) if sparse.issparse(coefficients) else coefficients


def are_finite(coefficients: Coefficients) -> bool:
    values = coefficients.data if sparse.issparse(coefficients) else coefficients
    return bool(values.dtype == np.float64 and np.isfinite(values).all())


@dataclass(eq=False)
class Expansion:
    """scores(x) = coefficients · K(examples, x) + intercept"""

    kernel: Kernel | None  # None: the user supplies kernel values.
    support: Indices  # Rows of the training set.
    examples: Batch
    coefficients: Coefficients  # Outputs × support.
    intercept: Floats
    _scorer: Lazy[_core.Columns] = field(default_factory=Lazy, init=False, repr=False)
    _columns: Lazy[_core.Columns] = field(default_factory=Lazy, init=False, repr=False)
    _form: Lazy[Form] = field(default_factory=Lazy, init=False, repr=False)

    def form(self, column_names: list[Hashable] | None) -> Form:
        kernel = self.kernel
        assert kernel is not None
        return self._form.get(lambda: Form.of(kernel, self.examples, column_names))

    def scores(
        self, X: Any, run: _core.Run, finish: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """`finish` is applied a chunk at a time, since outputs may far outnumber classes."""
        outputs = len(self.intercept)
        blocks: Iterator[Floats]
        if self.kernel is None:
            parts = chunks(X, _chunk_length(outputs))
            blocks = (rows[:, self.support] @ self.coefficients.T for rows, _ in parts)
        else:
            blocks = _blocks(self.kernel, self._scorer_of(self.kernel, run), outputs, X, run)
        blocks = chain([np.empty((0, outputs))], blocks)
        return np.concatenate([finish(block + self.intercept) for block in blocks])

    def kernel_rows(self, X: Any, run: _core.Run) -> Iterator[Floats]:
        """Blocks of rows of kernel values with the support examples."""
        if (kernel := self.kernel) is None:
            return (rows[:, self.support] for rows, _ in chunks(X, _chunk_length(X.shape[1])))
        columns = self._columns.get(lambda: kernel._bind_all(self.examples, run).columns(run))
        return _blocks(kernel, columns, len(self.support), X, run)

    def _scorer_of(self, kernel: Kernel, run: _core.Run) -> _core.Columns:
        return self._scorer.get(
            lambda: kernel._bind_all(self.examples, run).fold(for_core(self.coefficients), run)
        )

    def check(self, outputs: int, n_features: int | None, run: _core.Run) -> None:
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
            if n_features is None or (support >= n_features).any():
                raise ValueError("a support index is out of range")
        elif size(self.examples) != len(support):
            raise ValueError("its examples do not fit its support set")
        else:
            self._scorer_of(self.kernel, run)


def _chunk_length(width: int) -> int:
    """Scoring binds this many examples at a time, so its memory does not grow with the batch."""
    return min(8192, max(64, 2**20 // max(1, width)))


def _blocks(
    kernel: Kernel, columns: _core.Columns, width: int, X: Any, run: _core.Run
) -> Iterator[Floats]:
    for batch, numbers in chunks(X, _chunk_length(width)):
        block = np.empty((len(numbers), width))
        columns.fill(kernel._bind(batch, numbers, run), block, run)
        yield block
