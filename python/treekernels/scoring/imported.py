"""The expansion of a model that another tool trained."""

import copy
from typing import Any

import numpy as np

from treekernels.batches import Floats
from treekernels.kernels.base import Kernel
from treekernels.running import running
from treekernels.scoring.expansion import Expansion


def imported_expansion(
    kernel: Kernel, examples: list[Any], weights: Floats, threshold: float
) -> Expansion:
    """The score is Σ weight · K(example, x) − threshold."""
    kernel, support = copy.deepcopy(kernel), np.arange(len(weights))
    with running(None) as run:
        kept = kernel._keep(kernel._encode_all(examples, run))
        expansion = Expansion(kernel, support, kept, weights[None], -np.array([threshold]))
        expansion.check(1, run)
    return expansion
