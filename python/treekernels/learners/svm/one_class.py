"""The one-class SVM (Schölkopf et al. 2001), which finds unusual examples."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin
from sklearn.utils import Tags

from treekernels import checks
from treekernels.batches import Floats, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.problems.duals import Dual
from treekernels.parameters import parameters
from treekernels.running import running
from treekernels.scoring.kernel import OutlierScorer


@parameters
class OneClassSVM(OutlierMixin, KernelEstimator[OutlierScorer]):
    """Learns what is usual from examples without labels. Its numbers are LIBSVM's, within `tol`.

    Parameters
    ----------
    kernel
        As in `SVC`. It should be normalised, or small examples count as the unusual ones.
    nu : float
        From 0 to 1: at most this share of the training examples ends outside the boundary.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    kernel: Any
    _: KW_ONLY
    nu: float = 0.1
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    _scorer_class = OutlierScorer

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples. y is ignored."""
        if (nu := checks.positive("nu", self.nu)) > 1:
            raise ValueError(f"nu is a share of the examples, and must be at most 1, not {nu}")
        data = self._training_set(X)
        weights = targets.sample_weights(sample_weight, size(data.examples))
        encoded = self._encoded(data)
        # `tol` is absolute, so solve in a unit that makes the scores large beside it.
        with running(self.n_jobs) as run:
            matrix = encoded.sample_matrix(run)
        # Scores differ by about the examples' variance, unless that is rounding.
        variance = max(np.diag(matrix).mean() - matrix.mean(), 1e-9 * np.abs(matrix).mean())
        unit = weights[weights > 0].mean() * min(1, variance or 1)
        with self._training(encoded) as training:
            solution = training.solve([Dual.of_one_class(weights / unit, nu)])
            # Many examples lie on the boundary, within tol on either side. They count as usual.
            intercept = unit * (solution.intercept + self.tol)
            self.scorer_ = OutlierScorer(
                training.expansion(unit * solution.coefficients, intercept)
            )
        [self.n_iter_] = solution.iterations
        return self

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the boundary. The lower it is, the more unusual the example."""
        return self._scorer().decision_function(self._checked(X))

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for a usual example, and −1 for an unusual one."""
        return self._scorer().predict(self._checked(X))

    def score_samples(self, X: Any) -> Floats:
        """The decision value plus `offset_`."""
        return self._scorer().score_samples(self._checked(X))

    @property
    def offset_(self) -> Floats:
        """Minus the intercept."""
        return -self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
