"""The multiclass SVM as one joint problem."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from treekernels import checks
from treekernels.batches import size
from treekernels.learners import targets
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.problems.duals import JointDual


class MulticlassSVC(KernelClassifier):
    """Minimises ½ Σ‖w_k‖² + C·Σξ subject to w_y·x − w_k·x ≥ 1 − ξ for each wrong class k.

    Parameters
    ----------
    kernel, C, class_weight
        As in `SVC`.
    slack : "per_class" or "max"
        A slack per example and wrong class (Weston & Watkins), or per example (Crammer & Singer).
    fit_intercept : bool
        Adds a constant feature 1, so each class's bias is penalised like its weights.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    def __init__(
        self,
        kernel: Any,
        *,
        C: float = 1.0,
        slack: str = "per_class",
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.slack = slack
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and their labels."""
        shares_slack = checks.choice("slack", self.slack, ["per_class", "max"]) == "max"
        offset = float(checks.flag("fit_intercept", self.fit_intercept))
        batch = self._training_batch(X)
        weights = checks.positive("C", self.C) * targets.sample_weights(sample_weight, size(batch))
        classes, class_ids, costs = targets.weighted_classes(y, weights, self.class_weight)
        dual = JointDual(class_ids.astype(np.uintp), len(classes), costs, shares_slack, offset)
        with self._training(batch) as training:
            self.expansion_, self.n_iter_ = training.solve_joint(dual)
        self.classes_ = classes
        return self

    def _output_count(self) -> int:
        return len(self.classes_)
