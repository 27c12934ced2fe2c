"""What the models of other tools share."""

import copy
from typing import Any, Self

import numpy as np

from treekernels.batches import Batch, Floats
from treekernels.learners.base import KernelEstimator
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.expansion import Expansion


class ImportedModel(KernelClassifier):
    _stored = KernelEstimator._stored

    classes_ = np.array([-1, 1])

    def __init__(self, kernel: Any, *, n_jobs: int | None = None, verbose: bool = False) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Raises `TypeError`."""
        raise TypeError("an imported model cannot be fitted again; train an SVC with its .kernel")

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)

    def _adopt(self, examples: Batch, weights: Floats, threshold: float) -> Self:
        """The score is Σ weight · K(example, x) − threshold."""
        kernel, support = copy.deepcopy(self.kernel), np.arange(len(weights))
        kept = kernel._keep(examples)
        self.expansion_ = Expansion(kernel, support, kept, weights[None], -np.array([threshold]))
        self._check_loaded()
        return self
