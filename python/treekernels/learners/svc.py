"""Support vector classification."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from treekernels import _core, checks
from treekernels.batches import Floats, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.training import LOSSES, Dual, Training
from treekernels.running import PERCENT_ONLY, running


class SVC(ClassifierMixin, KernelEstimator):
    """A support vector classifier for any kernel.

    Parameters
    ----------
    kernel : kernel, function f(X, Y), or "precomputed"
    C : float
        The cost of a margin violation. Normalised kernels want a large one, such as 10.
    loss : "hinge" or "squared_hinge"
    multiclass : "ova"
        One classifier per class, against all the others.
    class_weight : mapping, "balanced" or None
        A factor on C for the examples of each class.
    tol : float
        The largest violation of the optimality conditions that may remain.
    cache_size : float
        Megabytes of kernel rows to keep while fitting.
    max_iter : int or None
        A cap on the steps for each problem. None is 10 million, or 100 per example if more.
    n_jobs : int or None
        Threads. None is all usable cores, or `OMP_NUM_THREADS` where set.
    verbose : bool
        Show progress bars.

    Attributes
    ----------
    classes_ : the sorted labels
    support_, support_vectors_ : the training rows and examples that the model keeps
    dual_coef_ : problems × support
    intercept_, n_iter_ : one per problem
    """

    _stored = (*KernelEstimator._stored, "classes_", "n_iter_")

    def __init__(
        self,
        kernel: Any,
        *,
        C: float = 1.0,
        loss: str = "hinge",
        multiclass: str = "ova",
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.loss = loss
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and their labels."""
        loss = checks.choice("loss", self.loss, LOSSES)
        checks.choice("multiclass", self.multiclass, ["ova"])
        kernel = self._checked_kernel()
        batch = self._training_batch(kernel, X)
        classes, codes = targets.encode_labels(targets.as_labels(y, size(batch)))
        weights = targets.sample_weights(sample_weight, size(batch))
        factors = targets.class_weights(self.class_weight, classes, np.bincount(codes, weights))
        costs = checks.positive("C", self.C) * weights * factors[codes]
        items = np.flatnonzero(costs)
        if len(np.unique(codes[items])) < 2:
            cause = "has a weight above zero" if len(classes) > 1 else f"is in y: {classes[0]}"
            raise ValueError(f"a classifier needs two classes or more, but only one class {cause}")

        positives = range(len(classes)) if len(classes) > 2 else [1]
        total = len(positives) * _core.PROGRESS_UNITS
        bar = {"total": total, "desc": "training", "bar_format": PERCENT_ONLY}
        with running(self.n_jobs, self.verbose, **bar) as run:
            training = Training(kernel, batch, self, run)
            solutions = []
            for positive in positives:
                signs = np.where(codes[items] == positive, 1.0, -1.0)
                solutions.append(training.solve(Dual.of_margins(items, signs, costs[items], loss)))
            self.expansion_ = training.expansion(solutions)
        self.classes_ = classes
        self.n_iter_ = np.array([solution.iterations for solution in solutions])
        return self

    def decision_function(self, X: Any) -> Floats:
        """A column per class; for two classes a vector, positive for `classes_[1]`."""
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest decision value."""
        return self._decide(self.decision_function(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of examples that are predicted right."""
        predicted = self.predict(X)
        if predicted.dtype.kind in "biufU":
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        # scikit-learn's metrics take only numbers and strings.
        is_right = predicted == targets.as_labels(y, len(predicted))
        return float(np.average(is_right, weights=sample_weight))

    def _decide(self, decisions: Floats) -> NDArray[Any]:
        places = (decisions > 0).astype(np.intp) if decisions.ndim == 1 else decisions.argmax(1)
        return np.asarray(self.classes_[places])

    def _check_loaded(self) -> None:
        if self.classes_.ndim != 1 or len(self.classes_) < 2:
            raise ValueError("it has fewer than two classes")
        self._check_expansion(len(self.classes_) if len(self.classes_) > 2 else 1)
