"""What the support vector classifiers share: fitting, and probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from treekernels import checks
from treekernels.batches import Floats, Indices, size
from treekernels.learners import targets
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.folds import assign_folds
from treekernels.learners.svm.calibration import calibrate_classes, calibrate_labels
from treekernels.learners.training import Solution, Training, TrainingSet
from treekernels.scoring.calibration import Calibration
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion

_FOLDS = 5
# A fold's scores only shape a curve, so its solver can stop early.
_FOLD_TOLERANCE = 0.05


@dataclass(frozen=True)
class Task:
    """The labels of one fit, as problems for the solver."""

    truth: NDArray[Any]  # Each example's class id, or its row of labels.
    weights: Floats
    problems: int
    # Solves on some of the examples. It takes their `Training`, their rows here, and a start.
    solve: Callable[[Training, Indices, Solution | None], Solution]
    scorer: Callable[[Expansion], ClassScorer]


def has_probabilities(model: Any) -> bool:
    if not model.probability:
        raise AttributeError("predict_proba needs a model that was fitted with probability=True")
    return True


class SupportVectorClassifier(KernelClassifier, ABC):
    probability: bool
    # No further fold is solved once so many examples have been held out.
    _enough_held_out: ClassVar[float] = np.inf

    @abstractmethod
    def _task(self, y: Any, weights: Floats) -> Task:
        """Checks the parameters and the labels."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and their labels."""
        data = self._training_set(X)
        task = self._task(y, targets.sample_weights(sample_weight, size(data.examples)))
        return self._learn(self._encoded(data), task)

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """A column per class, with `probability=True`. The predicted class has the highest,
        unless `RelationClassifier` has a bonus for recall.

        A multilabel model gives each label's own probability: above 0.5 if it is predicted.
        """
        if (scorer := self._scorer()).calibration is None:
            raise NotFittedError("this model has no probabilities: fit it with probability=True")
        return scorer.predict_proba(self._checked(X))

    def _learn(self, encoded: TrainingSet, task: Task, groups: Indices | None = None) -> Self:
        fits = 1 + _FOLDS * self._needs_folds(task)
        with self._training(encoded, fits * task.problems) as training:
            solution = task.solve(training, np.arange(len(task.truth)), None)
            expansion, self.n_iter_ = training.model(solution)
            self.scorer_ = self._calibrated(
                task.scorer(expansion), training, task, solution, groups
            )
        return self

    def _needs_folds(self, task: Task) -> bool:
        return checks.flag("probability", self.probability)

    def _calibrated(
        self,
        scorer: ClassScorer,
        training: Training,
        task: Task,
        solution: Solution,
        groups: Indices | None,
    ) -> ClassScorer:
        """With `probability`, from the scores of folds that keep each group together."""
        if not self.probability:
            return scorer
        rows, decisions = self._held_out(scorer, training, task, groups, solution)
        return replace(scorer, calibration=calibration_of(scorer, task, rows, decisions))

    def _held_out(
        self,
        scorer: ClassScorer,
        training: Training,
        task: Task,
        groups: Indices | None,
        solution: Solution | None,
    ) -> tuple[Indices, Floats]:
        """The rows that some fold holds out, and their decision values there."""
        used = np.flatnonzero(task.weights)
        strata = _strata(task.truth[used])
        folds = assign_folds(strata, _FOLDS, None if groups is None else groups[used])
        rough = SimpleNamespace(tol=max(self.tol, _FOLD_TOLERANCE), max_iter=self.max_iter)
        held_out, scores = [], []
        for fold in range(_FOLDS):
            rest = used[folds != fold]
            held_out.append(used[folds == fold])
            part = task.solve(training.fold(rest, held_out[-1], rough), rest, solution)
            scores.append(scorer._decisions(part.held_out))
            if sum(map(len, held_out)) >= self._enough_held_out:
                break
        return np.concatenate(held_out), np.concatenate(scores)


def calibration_of(
    scorer: ClassScorer, task: Task, rows: Indices, decisions: Floats
) -> Calibration:
    calibrate = calibrate_classes if scorer.labels == "one" else calibrate_labels
    return calibrate(decisions, task.truth[rows], task.weights[rows])


def _strata(truth: NDArray[Any]) -> Indices:
    """The classes; for multilabel, each example's rarest label that recurs."""
    if truth.ndim == 1:
        return truth
    counts = truth.sum(axis=0)
    rarity = np.where(truth & (counts > 1), counts, len(truth) + 1)
    return np.asarray(rarity.argmin(axis=1))
