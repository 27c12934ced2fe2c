"""The multiclass SVM as one joint problem."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.learners import targets
from treekernels.learners.problems.duals import JointDual
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task
from treekernels.learners.training import Solution, Training


class MulticlassSVC(SupportVectorClassifier):
    """Minimises ½ Σ‖w_k‖² + C·Σξ subject to w_y·x − w_k·x ≥ 1 − ξ for each wrong class k.

    Parameters
    ----------
    kernel, C, class_weight
        As in `SVC`.
    slack : "per_class" or "max"
        A slack per example and wrong class (Weston & Watkins), or per example (Crammer & Singer).
    fit_intercept : bool
        Adds a constant feature 1, so each class's bias is penalised like its weights.
    probability, tol, cache_size, max_iter, n_jobs, verbose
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
        probability: bool = False,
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
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _task(self, y: Any, weights: Floats) -> Task:
        shares_slack = checks.choice("slack", self.slack, ["per_class", "max"]) == "max"
        offset = float(checks.flag("fit_intercept", self.fit_intercept))
        weights = checks.positive("C", self.C) * weights
        classes, class_ids, costs = targets.weighted_classes(y, weights, self.class_weight)

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            own = class_ids[rows].astype(np.uintp)
            dual = JointDual(own, len(classes), costs[rows], shares_slack, offset)
            return training.solve_joint(dual, start)

        return Task(class_ids, 1, solve, {"classes_": classes})

    def _output_count(self) -> int:
        return len(self.classes_)
