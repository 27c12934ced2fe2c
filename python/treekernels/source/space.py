"""The vectors of some units, and an index of them."""

import copy
from collections.abc import Sequence

from treekernels.batches import Batch, chunks
from treekernels.kernels.vector import LinearKernel
from treekernels.lazy import Lazy
from treekernels.search.index import KernelIndex
from treekernels.source.features import Features
from treekernels.source.projection import Projection
from treekernels.source.unit import SourceUnit

# The index copies its vectors, which would otherwise all be held twice.
_UNITS_AT_ONCE = 8192


class Space:
    def __init__(
        self,
        units: Sequence[SourceUnit],
        base: Sequence[SourceUnit],
        groups: Sequence[Sequence[SourceUnit]],
        n_components: int | None,
        n_jobs: int | None,
    ) -> None:
        self.features = Features(units, base, n_jobs)
        self._projection = Projection(self.features, n_components, groups) if n_components else None
        self._index = Lazy[KernelIndex]()

    def vectors(self, rows: Sequence[int]) -> Batch:
        return self._projected(self.features.vectors(rows))

    def vectors_of(self, units: Sequence[SourceUnit]) -> Batch:
        return self._projected(self.features.vectors_of(units))

    def index(self, n_jobs: int | None, verbose: bool) -> KernelIndex:
        def build() -> KernelIndex:
            index = KernelIndex(LinearKernel(), n_jobs=n_jobs)
            for _, rows in chunks(range(self.features.unit_count), _UNITS_AT_ONCE):
                index.add(self.vectors(rows))
            return index

        index = copy.copy(self._index.get(build))  # Other threads may want other settings.
        index.n_jobs, index.verbose = n_jobs, verbose
        return index

    def _projected(self, vectors: Batch) -> Batch:
        return self._projection(vectors) if self._projection else vectors
