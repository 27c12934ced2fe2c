"""How alike the examples of a corpus are, on average."""

from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, as_batch, size, take
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.learners.expansion import Expansion
from treekernels.running import running

_MATRIX_ROWS = 512


def mean_similarity(kernel: Any, X: Any, Y: Any = None, *, n_jobs: int | None = None) -> float:
    """The mean kernel value between X and Y, or between the different examples of X.

    X is folded into one scorer, so no large matrix is held. Y may be an iterator of any length.
    """
    kernel, batch = as_kernel(kernel), as_batch(X)
    if (count := size(batch)) < (2 if Y is None else 1):
        raise ValueError("X holds too few examples for a mean")
    with running(n_jobs) as run:
        if Y is None:
            kernel._bind_all(batch, run)  # So that an error names the example.
            return _sum_within(kernel, batch, run) / (count * (count - 1) / 2)
        if not len(sums := _sums(kernel, batch, Y, run)):
            raise ValueError("Y holds no examples")
    return float(sums.mean()) / count


def _sums(kernel: Kernel, X: Batch, Y: Any, run: _core.Run) -> Floats:
    return Expansion(kernel, np.arange(size(X)), X, np.ones((1, size(X))), np.zeros(1)).scores(
        Y, run
    )


def _sum_within(kernel: Kernel, X: Batch, run: _core.Run) -> float:
    """By halves. Taking the diagonal off the whole sum would lose all digits to a large tree."""
    if (count := size(X)) <= _MATRIX_ROWS:
        kernel._bind_all(X, run).fill_symmetric(matrix := np.empty((count, count)), run)
        return float(np.tril(matrix, -1).sum())
    first, second = take(X, range(count // 2)), take(X, range(count // 2, count))
    across = float(_sums(kernel, first, second, run).sum())
    return across + _sum_within(kernel, first, run) + _sum_within(kernel, second, run)
