"""What the models of other tools share."""

import copy
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from treekernels.batches import Floats
from treekernels.learners.base import KernelEstimator
from treekernels.learners.classifier import KernelClassifier
from treekernels.parameters import parameters
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion
from treekernels.scoring.kernel import NumberScorer


@parameters
class _Imported:
    kernel: Any
    _: KW_ONLY
    n_jobs: int | None = None
    verbose: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Raises `TypeError`."""
        raise TypeError("an imported model cannot be fitted again; train an SVC with its .kernel")

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)


class ImportedClassifier(_Imported, KernelClassifier):
    def _adopt(self, expansion: Expansion) -> Self:
        self.scorer_ = ClassScorer(expansion, np.array([-1, 1]))
        return self


class ImportedRegressor(_Imported, RegressorMixin, KernelEstimator[NumberScorer]):
    _scorer_class = NumberScorer

    def predict(self, X: Any) -> Floats:
        """A number per example."""
        return self._scorer().predict(X)

    def decision_function(self, X: Any) -> Floats:
        """The same as `predict`."""
        return self.predict(X)

    def _adopt(self, expansion: Expansion) -> Self:
        self.scorer_ = NumberScorer(expansion)
        return self
