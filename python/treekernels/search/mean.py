"""How alike the examples of a corpus are, on average."""

from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, as_batch, chunks, size, take
from treekernels.encoders.base import Encoding
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.intake import columns_to_keep, fit_kernel
from treekernels.running import running
from treekernels.scoring.expansion import Expansion

_MATRIX_ROWS = 512


def mean_similarity(kernel: Any, X: Any, Y: Any = None, *, n_jobs: int | None = None) -> float:
    """The mean kernel value between X and Y, or between the different examples of X.

    X is folded into one scorer, so no large matrix is held. Y may be an iterator of any length.
    Encoders are fitted on X.
    """
    kernel, batch = as_kernel(kernel), as_batch(X)
    if (count := size(batch)) < (2 if Y is None else 1):
        raise ValueError("X holds too few examples for a mean")
    names = columns_to_keep(kernel, batch)
    with running(n_jobs) as run:
        kernel, batch = fit_kernel(kernel, batch, Encoding(run, is_fitting=True))
        if Y is None:
            return _sum_within(kernel, batch, range(count), run) / (count * (count - 1) / 2)
        total = Expansion(kernel, np.arange(count), batch, np.ones((1, count)), np.zeros(1), names)
        parts = ((total.read(*part, run), part[1]) for part in chunks(Y, 8192))
        if not len(sums := total.scores_of_read(parts, run)):
            raise ValueError("Y holds no examples")
    return float(sums.mean()) / count


def _sum_within(kernel: Kernel, X: Batch, rows: range, run: _core.Run) -> float:
    """By halves. Taking the diagonal off the whole sum would lose all digits to a large tree."""

    def bind(part: range) -> _core.Batch:
        return kernel._bind(take(X, part), part, run)

    if (count := len(rows)) <= _MATRIX_ROWS:
        bind(rows).fill_symmetric(matrix := np.empty((count, count)), run)
        return float(np.tril(matrix, -1).sum())
    first, second = rows[: count // 2], rows[count // 2 :]
    sums = np.empty((len(second), 1))
    bind(first).fold(np.ones((1, len(first))), run).fill(bind(second), sums, run)
    return float(sums.sum()) + sum(_sum_within(kernel, X, half, run) for half in (first, second))
