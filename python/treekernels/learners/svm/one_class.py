"""The one-class SVM (Schölkopf et al. 2001), which finds unusual examples."""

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


class OneClassSVM(OutlierMixin, KernelEstimator):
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

    _stored = (*KernelEstimator._stored, "n_iter_")

    def __init__(
        self,
        kernel: Any,
        *,
        nu: float = 0.1,
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.nu = nu
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples. y is ignored."""
        if (nu := checks.positive("nu", self.nu)) > 1:
            raise ValueError(f"nu is a share of the examples, and must be at most 1, not {nu}")
        batch = self._training_batch(X)
        dual = Dual.of_one_class(targets.sample_weights(sample_weight, size(batch)), nu)
        with self._training(batch) as training:
            expansion, [self.n_iter_] = training.model(training.solve([dual]))
        # Many examples lie on the boundary, within tol on either side. They count as usual.
        expansion.intercept += self.tol
        self.expansion_ = expansion
        return self

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the boundary. The lower it is, the more unusual the example."""
        return self._scores(X)[:, 0]

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for a usual example, and −1 for an unusual one."""
        return self._decide(self.decision_function(X))

    def score_samples(self, X: Any) -> Floats:
        """The decision value plus `offset_`."""
        return np.asarray(self.decision_function(X) + self.offset_)

    @property
    def offset_(self) -> Floats:
        """Minus the intercept."""
        return -self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def _decide(self, decisions: Floats) -> NDArray[np.intp]:
        return np.where(decisions > 0, 1, -1)
