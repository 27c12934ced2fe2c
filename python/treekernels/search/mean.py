"""How alike the examples of a corpus are, on average."""

from typing import Any

import numpy as np

from treekernels.batches import as_batch, size
from treekernels.kernels.callback import as_kernel
from treekernels.learners.expansion import Expansion
from treekernels.running import running


def mean_similarity(kernel: Any, X: Any, Y: Any = None, *, n_jobs: int | None = None) -> float:
    """The mean kernel value between X and Y, or between the different examples of X.

    X is folded into one scorer, so no matrix is held. Y may be an iterator of any length.
    """
    kernel, batch = as_kernel(kernel), as_batch(X)
    if (count := size(batch)) < (2 if Y is None else 1):
        raise ValueError("X holds too few examples for a mean")
    folded = Expansion(kernel, np.arange(count), batch, np.full((1, count), 1 / count), np.zeros(1))
    with running(n_jobs) as run:
        means = folded.scores(batch if Y is None else Y, run)
    if Y is None:
        return float((means.sum() - kernel.diag(batch, n_jobs).mean()) / (count - 1))
    if not len(means):
        raise ValueError("Y holds no examples")
    return float(means.mean())
