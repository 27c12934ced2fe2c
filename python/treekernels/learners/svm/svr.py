"""Support vector regression."""

from typing import Any, Self

from sklearn.base import RegressorMixin

from treekernels import checks
from treekernels.batches import Floats, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.problems.duals import Dual


class SVR(RegressorMixin, KernelEstimator):
    """Minimises ½‖w‖² + C·Σ max(0, |y − f(x)| − epsilon).

    Parameters
    ----------
    kernel, C
        As in `SVC`.
    epsilon : float
        Errors up to this size cost nothing.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*KernelEstimator._stored, "n_iter_")

    def __init__(
        self,
        kernel: Any,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and a number for each."""
        batch = self._training_batch(X)
        values = targets.as_numbers("y", y, size(batch))
        costs = checks.positive("C", self.C) * targets.sample_weights(sample_weight, size(batch))
        dual = Dual.of_tube(values, costs, checks.non_negative("epsilon", self.epsilon))
        with self._training(batch) as training:
            self.expansion_, [self.n_iter_] = training.model(training.solve([dual]))
        return self

    def predict(self, X: Any) -> Floats:
        """A number per example."""
        return self._scores(X)[:, 0]
