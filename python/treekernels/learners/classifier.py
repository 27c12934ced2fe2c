"""What all classifiers share: labels in, and the argmax out."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from treekernels.batches import Floats
from treekernels.formats.records import as_label_sets
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.scoring.classes import ClassScorer


class KernelClassifier(ClassifierMixin, KernelEstimator[ClassScorer]):
    _scorer_class = ClassScorer

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted labels."""
        return self.scorer_.classes_

    def decision_function(self, X: Any) -> Floats:
        """A column per class; for two classes a vector, positive for `classes_[1]`."""
        return self._scorer().decision_function(self._checked(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest decision value."""
        return self._scorer().predict(self._checked(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of examples that are predicted right, with all their labels."""
        predicted = self.predict(X)
        if predicted.dtype.kind in "biufU":
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        # scikit-learn's metrics take only numbers and strings.
        if self.scorer_.labels == "one":
            are_right = predicted == targets.as_labels(y, len(predicted))
        else:
            targets.check_length("y", gold := as_label_sets(np.fromiter(y, object)), len(predicted))
            are_right = [set(a) == set(b) for a, b in zip(gold, predicted, strict=True)]
        return targets.weighted_mean(are_right, sample_weight)
