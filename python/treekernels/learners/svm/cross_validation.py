"""Scoring settings of an SVC on folds that share their kernel rows."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring

from treekernels import checks
from treekernels.batches import Batch, Floats, Indices, as_batch, size, take
from treekernels.learners.svm.svc import SVC
from treekernels.learners.training import Solution, Training

# From this many examples on, every setting is first solved roughly. That moves a score by about
# 0.001, so only the settings within `_CLOSE` of the best so far need solving to the end.
_MIN_EXAMPLES_TO_SCREEN = 2000
_ROUGH_TOLERANCE = 0.05
_CLOSE = 0.004


class FoldSVC(SVC):
    """It knows the scores of its fold's held-out examples, and scores no others."""

    held_out_: Floats

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def _scores(self, X: Any, finish: Callable[[Floats], Floats] = np.asarray) -> Floats:
        if size(as_batch(X)) != len(self.held_out_):
            raise ValueError("a scorer must score the examples that it is given, and no others")
        return finish(self.held_out_)


@dataclass(frozen=True)
class Fold:
    batch: Batch
    labels: Any
    weights: Floats | None
    train: Indices
    test: Indices

    def fit(self, model: Any, training: Training, start: Solution | None) -> Solution:
        weights = np.ones(len(self.train)) if self.weights is None else self.weights[self.train]
        task = model._task(self.labels[self.train], weights)
        if model.multiclass == "ecoc":  # Its code may be random.
            start = None
        solution: Solution = task.solve(training, np.arange(len(weights)), start)
        model._adopt(training, task, weights, solution)
        model.held_out_ = solution.held_out
        return solution

    def score(self, model: Any, scoring: Any) -> float:
        weights = None if self.weights is None else self.weights[self.test]
        X, y = take(self.batch, self.test), self.labels[self.test]
        score = score_of(scoring, model, X, y, weights)
        del model.held_out_
        return score


def score_of(scoring: Any, model: SVC, X: Any, y: Any, weights: Any) -> float:
    if scoring is not None and not isinstance(scoring, str) and not callable(scoring):
        raise TypeError(f"scoring must be one scorer, such as 'f1_macro', not {scoring!r}")
    options = {} if weights is None else {"sample_weight": weights}
    scorer = type(model).score if scoring is None else check_scoring(model, scoring)
    return float(scorer(model, X, y, **options))


class CrossValidation:
    """`scores` has a row per model and a column per fold."""

    def __init__(self, models: list[Any], folds: list[Fold], scoring: Any) -> None:
        self._models, self._folds, self._scoring = models, folds, scoring
        self.scores = np.full((len(models), len(folds)), np.nan)
        self.tolerances = np.full(len(models), np.nan)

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
