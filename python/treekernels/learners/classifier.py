"""What all classifiers share: labels in, and the argmax out."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from treekernels.batches import Floats
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator


class KernelClassifier(ClassifierMixin, KernelEstimator):
    _stored: ClassVar[tuple[str, ...]] = (*KernelEstimator._stored, "classes_", "n_iter_")

    classes_: NDArray[Any]

    def decision_function(self, X: Any) -> Floats:
        """A column per class; for two classes a vector, positive for `classes_[1]`."""
        return self._scores(X, self._decisions)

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

    def _decisions(self, scores: Floats) -> Floats:
        """From the expansion's outputs."""
        if scores.shape[1] == 2:
            return scores[:, 1] - scores[:, 0]
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _decide(self, decisions: Floats) -> NDArray[Any]:
        class_ids = (decisions > 0).astype(np.intp) if decisions.ndim == 1 else decisions.argmax(1)
        return np.asarray(self.classes_[class_ids])

    def _output_count(self) -> int:
        return len(self.classes_) if len(self.classes_) > 2 else 1

    def _check_loaded(self) -> None:
        if self.classes_.ndim != 1 or len(self.classes_) < 2:
            raise ValueError("it has fewer than two classes")
        super()._check_loaded()
