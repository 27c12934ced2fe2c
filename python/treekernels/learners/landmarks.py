"""Choosing the examples that a kernel is approximated through."""

from typing import Any

import numpy as np

from treekernels.batches import Batch, Indices, size, take
from treekernels.kernels.base import Kernel
from treekernels.learners.svc import SVC
from treekernels.running import running

STRATEGIES = ("boundary", "pivoted", "random")

# Candidates per landmark. It makes the cost of choosing independent of the number of examples.
_SAMPLE = 3
_ROUNDS = 20


def choose_landmarks(
    strategy: str, kernel: Kernel, batch: Batch, y: Any, count: int, random: Any, n_jobs: int | None
) -> Indices:
    rows = np.asarray(random.permutation(size(batch))[: _SAMPLE * count])
    if strategy == "random" or count == len(rows):
        return rows[:count]
    sample = take(batch, rows)
    with running(n_jobs) as run:
        bound = kernel._bind(sample, rows.tolist(), run)  # So that an error names the example.
        if strategy == "pivoted":
            return rows[_pivots(kernel, sample, bound.diagonal(run), count, random, n_jobs)]
    if y is None or not _has_classes(labels := np.asarray(y), size(batch), rows):
        return rows[:count]
    # Normalised, so that one C suits any kernel.
    model = SVC(kernel.normalized(), C=10, tol=0.1, n_jobs=n_jobs).fit(sample, labels[rows])
    weights = np.zeros(len(rows))
    weights[model.support_] = np.abs(model.dual_coef_).sum(axis=0)
    return rows[np.argsort(-weights, kind="stable")[:count]]


def _has_classes(labels: Any, count: int, rows: Indices) -> bool:
    """Whole numbers may also be grades or amounts, which take many values."""
    if labels.shape != (count,) or labels.dtype.kind == "f":
        return False
    return 1 < len(set(labels[rows].tolist())) <= min(100, len(rows) // 4)


def _pivots(
    kernel: Kernel, sample: Batch, residuals: Any, count: int, random: Any, n_jobs: int | None
) -> Indices:
    """Randomly pivoted Cholesky, in blocks (Chen, Epperly, Tropp & Webber 2022)."""
    factor, chosen = np.empty((0, size(sample))), np.empty(0, np.intp)
    for block in filter(len, np.array_split(range(count), _ROUNDS)):
        # The largest of these keys are a sample in proportion to the residuals.
        keys = np.log(residuals.clip(1e-300)) + random.gumbel(size=len(residuals))
        keys[chosen] = -np.inf
        pivots = np.argsort(-keys)[: len(block)]
        rows = kernel(take(sample, pivots), sample, n_jobs) - factor[:, pivots].T @ factor
        values, vectors = np.linalg.eigh(rows[:, pivots])
        is_real = values > 1e-10 * max(abs(values[-1]), 1e-300)
        rows = (vectors[:, is_real] / np.sqrt(values[is_real])).T @ rows
        factor, chosen = np.vstack([factor, rows]), np.r_[chosen, pivots]
        residuals = residuals - (rows**2).sum(axis=0)
    return chosen
