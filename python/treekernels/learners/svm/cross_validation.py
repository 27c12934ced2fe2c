"""Scoring settings of an SVC on folds that share their kernel rows."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn import metrics

from treekernels import checks
from treekernels.batches import Batch, Floats, Indices, as_batch, size, take
from treekernels.learners.svm.svc import SVC
from treekernels.learners.training import Solution, Training
from treekernels.scoring.expansion import Expansion, Finish

# From this many examples on, every setting is first solved roughly. That moves a score by about
# 0.001, so only the settings within `_CLOSE` of the best so far need solving to the end.
_MIN_EXAMPLES_TO_SCREEN = 2000
_ROUGH_TOLERANCE = 0.05
_CLOSE = 0.004

# The metrics that must be told the classes, since the examples of a fold may lack a rare one.
OF_ALL_CLASSES = {
    "neg_log_loss": (metrics.log_loss, False, "predict_proba"),
    "top_k_accuracy": (metrics.top_k_accuracy_score, True, "decision_function"),
}


class _HeldOut(Expansion):
    """It knows the scores of a fold's held-out examples, and scores no others."""

    def __init__(self, known: Floats) -> None:
        super().__init__(None, np.arange(0), [], None, np.empty(0))
        self._known = known

    def scores(self, X: Any, run: Any, finish: Finish = np.asarray) -> Floats:
        if size(as_batch(X)) != len(self._known):
            raise ValueError("a scorer must score the examples that it is given, and no others")
        return finish(self._known)


class FoldSVC(SVC):
    def _checked(self, X: Any) -> Any:
        return X


@dataclass(frozen=True)
class Fold:
    batch: Batch
    labels: Any
    weights: Floats | None
    groups: Indices | None
    train: Indices
    test: Indices

    def fit(self, model: SVC, training: Training, start: Solution | None) -> Solution:
        weights = np.ones(len(self.train)) if self.weights is None else self.weights[self.train]
        task = model._task(self.labels[self.train], weights)
        if model.multiclass == "ecoc":  # Its code may be random.
            start = None
        solution = task.solve(training, np.arange(len(weights)), start)
        scorer = task.scorer(_HeldOut(solution.held_out))
        groups = None if self.groups is None else self.groups[self.train]
        model.scorer_ = model._calibrated(scorer, training, task, solution, groups)
        return solution

    def score(self, model: SVC, scoring: Any) -> float:
        weights = None if self.weights is None else self.weights[self.test]
        X, y = take(self.batch, self.test), self.labels[self.test]
        try:
            return score_of(scoring, model, X, y, weights)
        except ValueError as error:
            missing = y.ndim == 1 and set(model.classes_.tolist()) - set(y.tolist())
            if not missing or model.scorer_.labels != "one":
                raise
            raise ValueError(
                f"a fold has no example of the rare class {missing.pop()!r}, and this scoring "
                f"needs all: choose another, such as 'neg_log_loss', or fewer folds ({error})"
            ) from None
        finally:
            del model.scorer_


def score_of(scoring: Any, model: SVC, X: Any, y: Any, weights: Any) -> float:
    if scoring is not None and not isinstance(scoring, str) and not callable(scoring):
        raise TypeError(f"scoring must be one scorer, such as 'f1_macro', not {scoring!r}")
    if isinstance(scoring, str) and scoring in OF_ALL_CLASSES and model.scorer_.labels == "one":
        metric, is_gain, method = OF_ALL_CLASSES[scoring]
        scoring = metrics.make_scorer(
            metric, greater_is_better=is_gain, response_method=method, labels=model.classes_
        )
    options = {} if weights is None else {"sample_weight": weights}
    scorer = type(model).score if scoring is None else metrics.check_scoring(model, scoring)
    return float(scorer(model, X, y, **options))


class CrossValidation:
    """`scores` has a row per model and a column per fold."""

    def __init__(self, folds: list[Fold], scoring: object) -> None:
        self._models: list[SVC] = []
        self._folds, self._scoring = folds, scoring
        self.scores, self.tolerances = np.empty((0, len(folds))), np.empty(0)

    def add(self, models: list[SVC]) -> range:
        """Gives their rows."""
        self._models += models
        self.scores = np.r_[self.scores, np.full((len(models), len(self._folds)), np.nan)]
        self.tolerances = np.r_[self.tolerances, np.full(len(models), np.nan)]
        return range(len(self._models) - len(models), len(self._models))

    def run_path(self, rows: list[int], training: Training) -> None:
        """For models that differ only in C. Each starts from the solution for the one before."""
        rows = sorted(rows, key=lambda row: checks.positive("C", self._models[row].C))
        screens = min(len(fold.train) for fold in self._folds) >= _MIN_EXAMPLES_TO_SCREEN
        solutions, starts = {}, [None] * len(self._folds)
        for row in rows:
            tolerance = max(self._models[row].tol, _ROUGH_TOLERANCE * screens)
            starts = solutions[row] = self._run(row, training, tolerance, starts)
        means = np.nan_to_num(self.scores.mean(axis=1), nan=-np.inf)
        for row in rows:
            is_close = means[row] >= means.max() - _CLOSE * max(1, abs(means.max()))
            if is_close and self.tolerances[row] > self._models[row].tol:
                self._run(row, training, self._models[row].tol, solutions[row])

    def _run(self, row: int, training: Training, tolerance: float, starts: list[Any]) -> list[Any]:
        model, solutions = self._models[row], []
        settings = SimpleNamespace(tol=tolerance, max_iter=model.max_iter)
        for column, (fold, start) in enumerate(zip(self._folds, starts, strict=True)):
            solutions.append(fold.fit(model, training.fold(fold.train, fold.test, settings), start))
            self.scores[row, column] = fold.score(model, self._scoring)
        self.tolerances[row] = tolerance
        return solutions
