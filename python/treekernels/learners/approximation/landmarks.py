"""Choosing the examples that a kernel is approximated through."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from treekernels import _core
from treekernels.batches import Batch, Floats, Indices, as_list, size, take
from treekernels.eigen import eigh
from treekernels.kernels.base import Kernel
from treekernels.kernels.combinations import NormalizedKernel
from treekernels.learners.svm.svc import SVC
from treekernels.learners.training import TrainingSet
from treekernels.memory import allocate_matrix
from treekernels.running import running

STRATEGIES = ("boundary", "pivoted", "random")

# Candidates per landmark. It makes the cost of choosing independent of the number of examples.
_SAMPLE = 3
_MIN_SAMPLE = 5000
_ROUNDS = 20
# Directions with less than this share of the largest eigenvalue are rounding, or not real.
_SMALLEST_EIGENVALUE = 1e-10


def choose_landmarks(
    strategy: str, kernel: Kernel, batch: Batch, y: Any, count: int, random: Any, n_jobs: int | None
) -> Indices:
    sample_size = max(_SAMPLE * count, _MIN_SAMPLE if strategy == "boundary" else 0)
    rows: Indices = random.permutation(size(batch))[:sample_size]
    if strategy == "random" or count == len(rows):
        return rows[:count]
    if strategy == "pivoted":
        with running(n_jobs) as run:
            return rows[_pivots(kernel, batch, rows, count, random, run)]
    if (labels := _classes(y, size(batch), rows)) is None:
        return rows[:count]
    sample = take(batch, rows)
    with running(n_jobs) as run:
        kernel._bind(sample, rows.tolist(), run)  # So that an error names the row of X.
    # Normalised, so that one C suits any kernel.
    model = SVC(NormalizedKernel(kernel), C=10, tol=0.1, n_jobs=n_jobs)
    model._learn(TrainingSet(model.kernel, sample), model._task(labels, np.ones(len(rows))))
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
    labels = [] if y is None or sparse.issparse(y) else as_list(y)
    if len(labels) != count or not all(
        isinstance(label, str | Integral | np.bool_) for label in labels
    ):
        return None
    _, indices = np.unique([repr(labels[row]) for row in rows], return_inverse=True)
    return indices if 0 < indices.max() < min(100, len(rows) // 4) else None


def _pivots(
    kernel: Kernel, batch: Batch, rows: Indices, count: int, random: Any, run: _core.Run
) -> Indices:
    """Indices in `rows`, by randomly pivoted Cholesky in blocks (Chen et al. 2022)."""

    def bind(part: Indices) -> _core.Batch:
        return kernel._bind(take(batch, part), part.tolist(), run)

    sample = bind(rows)
    columns, residuals = sample.columns(run), sample.diagonal(run)
    factor, chosen = np.empty((0, len(rows))), np.empty(0, np.intp)
    for block in filter(len, np.array_split(range(count), _ROUNDS)):
        residuals[chosen] = np.nan
        pivots = _draw(residuals, len(block), random)
        columns.fill(bind(rows[pivots]), values := allocate_matrix(len(pivots), len(rows)), run)
        values -= factor[:, pivots].T @ factor
        values = inverse_root(values[:, pivots]) @ values
        factor, chosen = np.vstack([factor, values]), np.r_[chosen, pivots]
        residuals -= (values**2).sum(axis=0)
    return chosen


def inverse_root(gram: Floats) -> Floats:
    """R such that RᵀR is the pseudo-inverse, with a row per eigenvalue, the smallest first."""
    values, vectors = eigh(gram)
    roots = np.sqrt(np.where(values > _SMALLEST_EIGENVALUE * abs(values[-1]), values, np.inf))
    return np.asarray((vectors / roots).T)
