"""The vectors of some units, and indices of them."""

import copy
from collections.abc import Callable, Sequence

import numpy as np

from treekernels.batches import Batch, Floats, Indices
from treekernels.kernels.vector import LinearKernel
from treekernels.lazy import Lazy
from treekernels.running import running
from treekernels.search.index import KernelIndex
from treekernels.source.features import Features, pieces
from treekernels.source.projection import Projection
from treekernels.source.unit import SourceUnit

# The index copies its vectors, which would otherwise all be held twice.
_UNITS_AT_ONCE = 8192


class Space:
    def __init__(
        self, features: Features, groups: Sequence[Sequence[SourceUnit]], n_components: int | None
    ) -> None:
        self.features = features
        self._projection = Projection(features, n_components, groups) if n_components else None
        self._index = Lazy[KernelIndex]()

    def vectors(self, rows: Sequence[int] | Indices) -> Batch:
        return self._projected(self.features.vectors(rows))

    def vectors_of(self, units: Sequence[SourceUnit]) -> Batch:
        return self._projected(self.features.vectors_of(units))

    def similarities(self, pairs: Indices) -> Floats:
        """Of the units in each row `(i, j)`."""
        if not self._projection or not len(pairs):
            return self.features.cosines(pairs).clip(0, 1)
        first, second = (self._projection(self.features.vectors(rows)) for rows in pairs.T)
        return np.asarray((first * second).sum(axis=1).clip(-1, 1))

    def containments(self, pairs: Indices, cosines: Floats | None = None) -> Floats:
        """How much of the lighter unit's weight the other holds. `cosines` may be known."""
        cosines = self.features.cosines(pairs) if cosines is None else cosines
        lighter, heavier = np.sort(self.features.lengths[pairs]).T
        return np.asarray((cosines * heavier / np.where(lighter > 0, lighter, 1)).clip(0, 1))

    def shared_parts(self, pairs: Indices, n_jobs: int | None) -> Floats:
        firsts, seconds = pairs.astype(np.intp).T
        with running(n_jobs) as run:
            return self.features.parts.largest(firsts, seconds, run)

    def index(self, n_jobs: int | None, verbose: bool) -> KernelIndex:
        rows = np.arange(self.features.unit_count)
        built = self._index.get(lambda: index_of(self.vectors, rows, n_jobs))
        index = copy.copy(built)  # Other threads may want other settings.
        index.n_jobs, index.verbose = n_jobs, verbose
        return index

    def _projected(self, vectors: Batch) -> Batch:
        return self._projection(vectors) if self._projection else vectors


def index_of(vectors: Callable[[Indices], Batch], rows: Indices, n_jobs: int | None) -> KernelIndex:
    index = KernelIndex(LinearKernel(), n_jobs=n_jobs)
    for some in pieces(rows, _UNITS_AT_ONCE):
        index.add(vectors(some))
    return index
