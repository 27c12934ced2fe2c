"""What the support vector classifiers share: fitting, and probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, Indices, size
from treekernels.learners import targets
from treekernels.learners.base import check_part
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.svm.calibration import FOLDS, Calibration, stratified_folds
from treekernels.learners.training import Solution, Training

# A fold's scores only shape a curve, so its solver can stop early.
_FOLD_TOLERANCE = 0.05


@dataclass(frozen=True)
class Task:
    """The labels of one fit, as problems for the solver."""

    truth: NDArray[Any]  # Each example's class id, or its row of labels.
    problems: int
    # Solves on some of the examples. It takes their `Training`, their rows here, and a start.
    solve: Callable[[Training, Indices, Solution | None], Solution]
    attributes: dict[str, Any]  # Those of the fitted model that the labels alone decide.


def has_probabilities(model: Any) -> bool:
    if not model.probability:
        raise AttributeError("predict_proba needs a model that was fitted with probability=True")
    return True


class SupportVectorClassifier(KernelClassifier, ABC):
    _stored = (*KernelClassifier._stored, "calibration_")

    probability: bool
    calibration_: Calibration | None = None

    @abstractmethod
    def _task(self, y: Any, weights: Floats) -> Task:
        """Checks the parameters and the labels."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from a batch of examples and their labels."""
        fits = 1 + FOLDS * checks.flag("probability", self.probability)
        batch = self._training_batch(X)
        task = self._task(y, weights := targets.sample_weights(sample_weight, size(batch)))
        with self._training(batch, fits * task.problems) as training:
            solution = task.solve(training, np.arange(size(batch)), None)
            self.expansion_, self.n_iter_ = training.model(solution)
            self._adopt(training, task, weights, solution)
        return self

    @available_if(has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """A column per class, with `probability=True`. The predicted class has the highest.

        A multilabel model gives each label's own probability: above 0.5 if it is predicted.
        """
        calibration = self._calibration()
        return self._scores(X, lambda scores: calibration.probabilities(self._decisions(scores)))

    def _calibration(self) -> Calibration:
        check_is_fitted(self)
        if self.calibration_ is None:
            raise NotFittedError("this model has no probabilities: fit it with probability=True")
        return self.calibration_

    def _adopt(self, training: Training, task: Task, weights: Floats, solution: Solution) -> None:
        """Sets all the fitted attributes but the expansion."""
        self.__dict__.update(task.attributes)
        self.__dict__.pop("calibration_", None)
        if self.probability:
            self.calibration_ = self._calibrated(training, task, weights, solution)

    def _calibrated(
        self, training: Training, task: Task, weights: Floats, solution: Solution
    ) -> Calibration:
        used, is_multilabel = np.flatnonzero(weights), task.truth.ndim == 2
        folds = stratified_folds(_strata(task.truth[used]))
        rough = SimpleNamespace(tol=max(self.tol, _FOLD_TOLERANCE), max_iter=self.max_iter)
        held_out, scores = [], []
        for fold in range(FOLDS):
            rest, own = used[folds != fold], used[folds == fold]
            part = task.solve(training.fold(rest, own, rough), rest, solution)
            held_out.append(own)
            scores.append(self._decisions(part.held_out))
        rows = np.concatenate(held_out)
        fit = Calibration.of_labels if is_multilabel else Calibration.of_classes
        return fit(np.concatenate(scores), task.truth[rows], weights[rows])

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.calibration_ is not None:
            labels = len(self.classes_) if getattr(self, "multilabel_", False) else None
            check_part(self.calibration_, Calibration).check(labels)


def _strata(truth: NDArray[Any]) -> Indices:
    """The classes; for multilabel, each example's rarest label that recurs."""
    if truth.ndim == 1:
        return truth
    counts = truth.sum(axis=0)
    rarity = np.where(truth & (counts > 1), counts, len(truth) + 1)
    return np.asarray(rarity.argmin(axis=1))
