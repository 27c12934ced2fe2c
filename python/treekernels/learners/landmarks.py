"""Choosing the examples that a kernel is approximated through."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from treekernels.batches import Batch, Floats, Indices, size, take
from treekernels.kernels.base import Kernel
from treekernels.learners.svc import SVC
from treekernels.running import running

STRATEGIES = ("boundary", "pivoted", "random")

# Candidates per landmark. It makes the cost of choosing independent of the number of examples.
_SAMPLE = 3
_MIN_SAMPLE = 5000
_ROUNDS = 20


def choose_landmarks(
    strategy: str, kernel: Kernel, batch: Batch, y: Any, count: int, random: Any, n_jobs: int | None
) -> Indices:
    rows = np.asarray(
        random.permutation(size(batch))[
            : max(_SAMPLE * count, _MIN_SAMPLE * (strategy == "boundary"))
        ]
    )
    if strategy == "random" or count == len(rows):
        return rows[:count]
    sample = take(batch, rows)
    with running(n_jobs) as run:
        bound = kernel._bind(sample, rows.tolist(), run)  # So that an error names the example.
        if strategy == "pivoted":
            return rows[_pivots(kernel, sample, bound.diagonal(run), count, random, n_jobs)]
    if (labels := _classes(y, size(batch), rows)) is None:
        return rows[:count]
    # Normalised, so that one C suits any kernel.
    model = SVC(kernel.normalized(), C=10, tol=0.1, n_jobs=n_jobs).fit(sample, labels)
    weights = np.zeros(len(rows))
    weights[model.support_] = np.abs(model.dual_coef_).sum(axis=0)
    # Nearly any support vector will do. The heaviest alone are mostly outliers, and do worse.
    return rows[_draw(weights**0.3, count, random)]


def _draw(weights: Floats, count: int, random: Any) -> Indices:
    """Without replacement, in proportion to the weights. Those of 0 come last, and then NaN."""
    keys = np.log(weights.clip(1e-300)) + random.gumbel(size=len(weights))
    return np.argsort(-keys)[:count]


def _classes(y: Any, count: int, rows: Indices) -> Indices | None:
    """Those of the rows, numbered. Whole numbers may also be amounts, which take many values."""
    labels = [] if y is None or sparse.issparse(y) else list(y)
    if len(labels) != count or not all(
        isinstance(own, str | Integral | np.bool_) for own in labels
    ):
        return None
    _, places = np.unique([repr(labels[row]) for row in rows], return_inverse=True)
    return places if 0 < places.max() < min(100, len(rows) // 4) else None


def _pivots(
    kernel: Kernel, sample: Batch, residuals: Any, count: int, random: Any, n_jobs: int | None
) -> Indices:
    """Randomly pivoted Cholesky, in blocks (Chen, Epperly, Tropp & Webber 2022)."""
    factor, chosen = np.empty((0, size(sample))), np.empty(0, np.intp)
    for block in filter(len, np.array_split(range(count), _ROUNDS)):
        residuals[chosen] = np.nan
        pivots = _draw(residuals, len(block), random)
        rows = kernel(take(sample, pivots), sample, n_jobs) - factor[:, pivots].T @ factor
        values, vectors = np.linalg.eigh(rows[:, pivots])
        is_real = values > 1e-10 * max(abs(values[-1]), 1e-300)
        rows = (vectors[:, is_real] / np.sqrt(values[is_real])).T @ rows
        factor, chosen = np.vstack([factor, rows]), np.r_[chosen, pivots]
        residuals = residuals - (rows**2).sum(axis=0)
    return chosen
