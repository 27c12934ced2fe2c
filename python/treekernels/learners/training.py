"""The training examples of one fit, with the kernel rows that all its problems share."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, size, take
from treekernels.kernels.base import Kernel
from treekernels.kernels.vector import LinearKernel
from treekernels.learners.duals import Dual, JointDual
from treekernels.learners.expansion import Expansion
from treekernels.memory import allocate_matrix


class BorrowedRows(LinearKernel):
    """The linear kernel on a dense matrix that its owner keeps, so that no row is copied."""

    def _takes_vectors(self) -> bool:
        return False


def _gram_of(
    kernel: Kernel | None, batch: Batch, feature: Floats | None, budget: int, run: _core.Run
) -> _core.Gram:
    if kernel is None:
        return _core.Gram.precomputed(np.require(batch, np.float64, ["C", "A"]))
    if isinstance(kernel, BorrowedRows):
        return _core.Gram.dense(batch)
    if kernel == LinearKernel() and _is_dense(batch):
        return _core.Gram.dense(np.require(batch, np.float64, ["C", "A"]))
    bound = kernel._bind_all(batch, run)
    if feature is not None:
        parts = [bound, LinearKernel()._bind_all(feature[:, None], run)]
        bound = _core.add(parts, range(size(batch)))
    return _core.Gram.cached(bound, budget, run)


def _is_dense(batch: Batch) -> bool:
    """Values that are not finite are left for the kernel to refuse by their example."""
    return bool(
        isinstance(batch, np.ndarray)
        and 4 * np.count_nonzero(batch) > batch.size
        and np.isfinite(batch).all()
    )


class Training:
    def __init__(
        self,
        kernel: Kernel | None,
        batch: Batch,
        settings: Any,
        run: _core.Run,
        feature: Floats | None = None,
        gram: _core.Gram | None = None,
    ) -> None:
        """`settings` is the estimator: it has `cache_size` and, to solve, `tol` and `max_iter`.

        `feature` has a number per example, whose products are added to the kernel. Without a
        kernel, `gram` or else the batch itself holds the kernel values.
        """
        budget = int(min(checks.positive("cache_size", settings.cache_size), 2**40) * 2**20)
        # A copy, so that later changes to the estimator's parameters leave the model alone.
        self.kernel = None if kernel is None else clone(kernel)
        self.batch = batch
        self._settings, self._run = settings, run
        self._gram = gram or _gram_of(kernel, batch, feature, budget, run)

    def tracked(self, visits: list[int]) -> Iterator[int]:
        """Yields the visits, and reports their progress as that of one problem."""
        for part in np.array_split(visits, 100):
            yield from part.tolist()
            self._run.advance(_core.PROGRESS_UNITS // 100)

    def combine_rows(self, items: list[int], factors: list[float]) -> Floats:
        return self._gram.combine_rows(items, factors, self._run)

    def solve(self, duals: Iterable[Dual], count: int = 1) -> tuple[Expansion, NDArray[Any]]:
        """The model with an output for each of the `count` problems, and their iterations."""
        coefficients = allocate_matrix(count, size(self.batch))
        intercept, iterations = np.zeros(count), np.zeros(count, np.int64)
        all_converged = True
        for output, dual in enumerate(duals):
            values, intercept[output], iterations[output], converged = self._gram.solve(
                dual, self._stopping(len(dual.items)), self._run
            )
            all_converged &= converged
            coefficients[output] = self._by_example(dual.items, values)
            if dual.rivals is not None:
                coefficients[output] -= self._by_example(dual.rivals, values)
        if not all_converged:
            self._warn()
        return self.expansion(coefficients, intercept), iterations

    def solve_joint(self, dual: JointDual) -> tuple[Expansion, int]:
        stopping = self._stopping(size(self.batch) * dual.class_count)
        values, iterations, converged = self._gram.solve_joint(dual, stopping, self._run)
        if not converged:
            self._warn()
        coefficients = values.reshape(-1, dual.class_count).T
        return self.expansion(coefficients, dual.offset * coefficients.sum(axis=1)), iterations

    def expansion(self, coefficients: Floats, intercept: Floats) -> Expansion:
        """Keeps the examples that any output uses."""
        support = np.flatnonzero(coefficients.any(axis=0))
        return Expansion(
            self.kernel, support, self.keep(support), coefficients[:, support], intercept
        )

    def keep(self, rows: NDArray[np.intp]) -> Batch:
        if self.kernel is None or isinstance(self.kernel, BorrowedRows):
            return []
        return self.kernel._keep(take(self.batch, rows))

    def _by_example(self, items: NDArray[np.uintp], values: Floats) -> NDArray[Any]:
        return np.bincount(items.astype(np.intp), values, minlength=size(self.batch))

    def _stopping(self, variables: int) -> tuple[float, int]:
        cap = self._settings.max_iter
        cap = max(10_000_000, 1000 * variables) if cap is None else checks.count("max_iter", cap)
        return checks.positive("tol", self._settings.tol), cap

    def _warn(self) -> None:
        warnings.warn(
            f"the solver stopped before it reached tol={self._settings.tol}: "
            "raise max_iter, lower C, or normalise the kernel",
            ConvergenceWarning,
            stacklevel=4,
        )
