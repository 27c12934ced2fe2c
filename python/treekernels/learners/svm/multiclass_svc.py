"""The multiclass SVM as one joint problem."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.learners import targets
from treekernels.learners.problems.duals import JointDual
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task
from treekernels.learners.training import Solution, Training
from treekernels.parameters import parameters
from treekernels.scoring.classes import ClassScorer


@parameters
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

    kernel: Any
    _: KW_ONLY
    C: float = 1.0
    slack: str = "per_class"
    fit_intercept: bool = True
    class_weight: Mapping[Any, float] | str | None = None
    probability: bool = False
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def _task(self, y: Any, weights: Floats) -> Task:
        shares_slack = checks.choice("slack", self.slack, ["per_class", "max"]) == "max"
        offset = float(checks.flag("fit_intercept", self.fit_intercept))
        scaled = checks.positive("C", self.C) * weights
        classes, class_ids, costs = targets.weighted_classes(y, scaled, self.class_weight)

        def solve(training: Training, rows: Indices, start: Solution | None) -> Solution:
            ids = class_ids[rows].astype(np.uintp)
            dual = JointDual(ids, len(classes), costs[rows], shares_slack, offset)
            return training.solve_joint(dual, start)

        return Task(class_ids, weights, 1, solve, partial(ClassScorer, classes_=classes))
