"""The training examples of one fit, with the kernel rows that all its problems share."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, Indices, size, take
from treekernels.kernels.base import Kernel
from treekernels.learners.expansion import Expansion

LOSSES = ("hinge", "squared_hinge")


@dataclass(frozen=True)
class Dual:
    """Maximise target·β − ½ βᵀ(K + diag(ridge))β, within the bounds and with Σβ = 0."""

    items: Indices
    target: Floats
    lower: Floats
    upper: Floats
    ridge: Floats

    @classmethod
    def of_margins(cls, items: Indices, signs: Floats, costs: Floats, loss: str) -> "Dual":
        """The dual of ½‖w‖² + Σ cost·loss(sign·f(item)). Costs are positive."""
        if loss == "hinge":
            reach, ridge = signs * costs, np.zeros(len(items))
        else:
            reach, ridge = signs * np.inf, 0.5 / costs
        return cls(items, signs, np.minimum(reach, 0), np.maximum(reach, 0), ridge)


@dataclass(frozen=True)
class Solution:
    coefficients: Floats  # One per training example.
    intercept: float
    iterations: int


class Training:
    def __init__(self, kernel: Kernel | None, batch: Batch, settings: Any, run: _core.Run) -> None:
        """`settings` is the estimator: it has `tol`, `max_iter` and `cache_size`."""
        self._tolerance = checks.positive("tol", settings.tol)
        self._max_iterations = max(10_000_000, 100 * size(batch))
        if settings.max_iter is not None:
            self._max_iterations = checks.count("max_iter", settings.max_iter)
        budget = int(min(checks.positive("cache_size", settings.cache_size), 2**40) * 2**20)

        # A copy, so that later changes to the estimator's parameters leave the model alone.
        self._kernel = None if kernel is None else clone(kernel)
        self._batch, self._run = batch, run
        self._converged = True
        if kernel is None:
            self._gram = _core.Gram.precomputed(np.require(batch, np.float64, ["C", "A"]))
        else:
            self._gram = _core.Gram.cached(kernel._bind_all(batch, run), budget, run)

    def solve(self, dual: Dual) -> Solution:
        variables = [dual.target, dual.lower, dual.upper, dual.ridge]
        values, intercept, iterations, converged = self._gram.solve(
            dual.items.astype(np.uintp), variables, self._tolerance, self._max_iterations, self._run
        )
        self._converged &= converged
        coefficients = np.bincount(dual.items, values, minlength=size(self._batch))
        return Solution(np.asarray(coefficients, dtype=np.float64), intercept, iterations)

    def expansion(self, solutions: list[Solution]) -> Expansion:
        """Keeps the examples that any of the solutions uses."""
        if not self._converged:
            warnings.warn(
                f"the solver stopped before it reached tol={self._tolerance}, with at most "
                f"{self._max_iterations:,} iterations: raise max_iter, lower C, "
                "or normalise the kernel",
                ConvergenceWarning,
                stacklevel=3,
            )
        coefficients = np.array([solution.coefficients for solution in solutions])
        support = np.flatnonzero(coefficients.any(axis=0))
        examples = []
        if self._kernel is not None:
            examples = self._kernel._keep(take(self._batch, support))
        intercept = np.array([solution.intercept for solution in solutions])
        return Expansion(self._kernel, support, examples, coefficients[:, support], intercept)
