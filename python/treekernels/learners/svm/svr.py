"""Support vector regression."""

from dataclasses import KW_ONLY
from typing import Any, Self

from sklearn.base import RegressorMixin

from treekernels import checks
from treekernels.batches import Floats, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.problems.duals import Dual
from treekernels.parameters import parameters
from treekernels.scoring.kernel import NumberScorer


@parameters
class SVR(RegressorMixin, KernelEstimator[NumberScorer]):
    """Minimises ½‖w‖² + C·Σ max(0, |y − f(x)| − epsilon).

    Parameters
    ----------
    kernel, C
        As in `SVC`.
    epsilon : float
        Errors up to this size cost nothing.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.

    Examples
    --------
    >>> model = tk.SVR(tk.LinearKernel(), C=100, epsilon=0).fit([[0], [1], [2]], [1, 3, 5])
    >>> model.predict([[3]]).round(1).tolist()
    [7.0]
    """

    kernel: Any
    _: KW_ONLY
    C: float = 1.0
    epsilon: float = 0.1
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    _scorer_class = NumberScorer

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and a number for each."""
        count = size((data := self._training_set(X)).examples)
        values = targets.as_numbers("y", y, count)
        costs = checks.positive("C", self.C) * targets.sample_weights(sample_weight, count)
        dual = Dual.of_tube(values, costs, checks.non_negative("epsilon", self.epsilon))
        with self._training(self._encoded(data)) as training:
            expansion, [self.n_iter_] = training.model(training.solve([dual]))
        self.scorer_ = NumberScorer(expansion)
        return self

    def predict(self, X: Any) -> Floats:
        """A number per example."""
        return self._scorer().predict(self._checked(X))
