"""A low-rank space in which programs that do the same job are near each other.

Its axes are the directions in which the indexed programs differ most. Style is one of those. So
where groups of programs are known to do one job each, the directions in which they still differ
are taken out first.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from treekernels.batches import Floats
from treekernels.source.features import Features
from treekernels.source.unit import SourceUnit

# It is learned from at most so many units, on their most frequent features.
_SAMPLE, _COLUMNS = 20_000, 50_000
# Chosen on POJ-104's classes 1 to 80.
_STYLE_AXES = 128
_ITERATIONS = 5


class Projection:
    def __init__(
        self, features: Features, components: int, groups: Sequence[Sequence[SourceUnit]]
    ) -> None:
        frequent = np.argsort(-features.frequencies, kind="stable")[:_COLUMNS]
        self._columns = np.sort(frequent[features.frequencies[frequent] > 0])
        self._style = np.empty((len(self._columns), 0))
        if groups:
            members = [features.vectors_of(group)[:, self._columns] for group in groups]
            means = np.vstack([np.asarray(rows.mean(axis=0)) for rows in members])
            in_group = np.repeat(np.eye(len(groups)), list(map(len, groups)), axis=0)
            self._style = _main_axes(sparse.vstack(members), in_group, means, _STYLE_AXES)
        rows = np.random.default_rng(0).permutation(features.unit_count)[:_SAMPLE]
        sample, styles = self._scaled(features.vectors(rows))
        self._axes = _main_axes(sample, styles, self._style.T, components)
        coordinates = sample @ self._axes
        self._mean, spread = coordinates.mean(axis=0), coordinates.std(axis=0)
        # Minor axes count for less, so that too many components do little harm.
        self._weights = np.sqrt(spread)
        # Around the mean of a few units, all would seem unlike each other.
        if len(rows) <= 2 * components or spread.max(initial=0) < 1e-9:
            self._mean, self._weights = 0 * spread, np.ones(len(spread))

    def __call__(self, vectors: sparse.csr_matrix) -> Floats:
        centred = (self._scaled(vectors)[0] @ self._axes - self._mean) * self._weights
        centred[vectors.getnnz(axis=1) == 0] = 0
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        return np.asarray(centred / np.where(lengths > 1e-12, lengths, np.inf))

    def _scaled(self, vectors: sparse.csr_matrix) -> tuple[sparse.csr_matrix, Floats]:
        """So that each has length 1 without its style; and that style."""
        kept = normalize(vectors[:, self._columns])
        styles = kept @ self._style
        scales = 1 / np.sqrt((1 - (styles**2).sum(axis=1)).clip(min=1e-6))
        return sparse.diags(scales) @ kept, scales[:, None] * styles


def _main_axes(matrix: sparse.csr_matrix, left: Floats, right: Floats, count: int) -> Floats:
    """The top right singular vectors of `matrix − left @ right`, which is never written out.

    By subspace iteration from a fixed random start (Halko, Martinsson & Tropp 2011).
    """

    def transposed_times(basis: Floats) -> Floats:
        return np.asarray(matrix.T @ basis - right.T @ (left.T @ basis))

    width = min(count + 16, *matrix.shape)
    basis = np.random.default_rng(0).normal(size=(matrix.shape[0], width))
    for _ in range(_ITERATIONS):
        image = transposed_times(basis)
        basis = np.linalg.qr(matrix @ image - left @ (right @ image))[0]
    axes, strengths, _ = np.linalg.svd(transposed_times(basis), full_matrices=False)
    return np.ascontiguousarray(axes[:, : min(count, (strengths > 1e-8).sum())])
