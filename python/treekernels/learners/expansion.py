"""What every kernel learner ends as: support examples with a matrix of coefficients."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, Indices, chunks, size
from treekernels.kernels.base import Kernel

# Scoring binds this many examples at a time, so its memory does not grow with the batch.
_CHUNK_LENGTH = 8192


@dataclass(eq=False)
class Expansion:
    """scores(x) = coefficients · K(examples, x) + intercept"""

    kernel: Kernel | None  # None: the user supplies kernel values.
    support: Indices  # Rows of the training set.
    examples: Batch
    coefficients: Floats  # Outputs × support.
    intercept: Floats
    _scorer: _core.Columns | None = field(default=None, init=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_scorer": None}

    def scores(self, X: Any, run: _core.Run) -> Floats:
        if self.kernel is None:
            return np.asarray(X[:, self.support] @ self.coefficients.T + self.intercept)
        scorer = self._scorer_of(self.kernel, run)
        parts = [np.empty((0, len(self.intercept)))]
        for batch, numbers in chunks(X, _CHUNK_LENGTH):
            parts.append(np.empty((len(numbers), len(self.intercept))))
            scorer.fill(self.kernel._bind(batch, numbers, run), parts[-1], run)
            parts[-1] += self.intercept
        return np.concatenate(parts)

    def _scorer_of(self, kernel: Kernel, run: _core.Run) -> _core.Columns:
        # No lock, which a fork could inherit held: threads that race build equal scorers.
        if self._scorer is None:
            self._scorer = kernel._bind_all(self.examples, run).fold(self.coefficients, run)
        return self._scorer

    def check(self, outputs: int, n_features: int | None, run: _core.Run) -> None:
        """Raises unless the parts, as read from a file, fit together."""
        support = self.support
        if not (
            support.dtype.kind == "i"
            and support.ndim == 1
            and (support >= 0).all()
            and self.coefficients.shape == (outputs, len(support))
            and self.intercept.shape == (outputs,)
            and self.coefficients.dtype == self.intercept.dtype == np.float64
            and np.isfinite(self.coefficients).all()
            and np.isfinite(self.intercept).all()
        ):
            raise ValueError("its coefficients do not fit its support set")
        if self.kernel is None:
            if n_features is None or (support >= n_features).any():
                raise ValueError("a support index is out of range")
        elif size(self.examples) != len(support):
            raise ValueError("its examples do not fit its support set")
        else:
            self._scorer_of(self.kernel, run)
