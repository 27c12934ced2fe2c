"""Exact search among the vectors of some units, a block at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from tqdm import tqdm

from treekernels.batches import Floats, Indices
from treekernels.kernels.vector import LinearKernel
from treekernels.memory import check_memory
from treekernels.search.index import KernelIndex
from treekernels.source.features import Features
from treekernels.source.projection import Projection
from treekernels.source.unit import SourceUnit

# An inverted index takes about 50 bytes an entry. Only the first few blocks keep theirs.
_ENTRIES_PER_BLOCK, _KEPT_BLOCKS = 4_000_000, 3


class Space:
    def __init__(
        self,
        units: Sequence[SourceUnit],
        base: Sequence[SourceUnit],
        groups: Sequence[Sequence[SourceUnit]],
        n_components: int | None,
        n_jobs: int | None,
    ) -> None:
        self.features, self._n_jobs = Features(units, base, n_jobs), n_jobs
        blocks = self.features.sizes().cumsum() // _ENTRIES_PER_BLOCK
        bounds = [0, *(1 + np.flatnonzero(np.diff(blocks))).tolist(), len(units)]
        self._blocks = [range(*own) for own in pairwise(bounds)]
        self._indexes: dict[range, KernelIndex] = {}
        self._projection = self._projected = None
        if n_components is not None:
            self._projection = Projection(self.features, n_components, groups)
            self._projected = np.vstack(
                [self._projection(self.features.vectors(own)) for own in self._blocks]
            )

    def vectors(self, rows: Sequence[int]) -> Any:
        return self.features.vectors(rows) if self._projected is None else self._projected[rows]

    def vectors_of(self, units: Sequence[SourceUnit]) -> Any:
        vectors = self.features.vectors_of(units)
        return vectors if self._projection is None else self._projection(vectors)

    def nearest(self, queries: Any, k: int, verbose: bool) -> tuple[Floats, Indices]:
        """For these vectors or, with None, for its own."""
        count = self._blocks[-1].stop if queries is None else queries.shape[0]
        check_memory(6 * count * min(k, self._blocks[-1].stop), f"the {k:,} best of {count:,}")
        values, indices = np.empty((count, 0)), np.empty((count, 0), np.intp)
        for block, index in self._indexed(verbose):
            parts = map(self.vectors, self._blocks) if queries is None else [queries]
            found = [index.query(part, k) for part in parts]
            values = np.hstack([values, np.vstack([own for own, _ in found])])
            indices = np.hstack([indices, block.start + np.vstack([own for _, own in found])])
            best = np.argsort(-values, kind="stable")[:, :k]
            values, indices = (np.take_along_axis(own, best, 1) for own in (values, indices))
        return values.clip(-1, 1), indices

    def within(self, queries: Any, threshold: float, verbose: bool) -> tuple[Floats, Indices]:
        """The best first, each with a query and a unit. With None, each pair of its units once."""
        found = []
        for block, index in self._indexed(verbose):
            if queries is None:
                values, pairs = index.pairs(threshold)
                found.append((values, block.start + pairs))
            earlier = (
                (own.start, self.vectors(own)) for own in self._blocks if own.stop <= block.start
            )
            for start, part in earlier if queries is None else [(0, queries)]:
                each, hits = index.within(part, threshold)
                rows = start + np.repeat(np.arange(len(hits)), list(map(len, hits)))
                pairs = np.column_stack([rows, block.start + np.concatenate(hits)])
                found.append((np.concatenate(each), pairs))
                total = sum(len(own) for own, _ in found)
                check_memory(10 * total, f"a result of {total:,} pairs and more")
        values, pairs = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((pairs[:, 1], pairs[:, 0], -values))
        return values[order].clip(-1, 1), pairs[order]

    def _indexed(self, verbose: bool) -> Iterator[tuple[range, KernelIndex]]:
        for block in tqdm(self._blocks, "searching", disable=not verbose):
            index = self._indexes.get(block)
            if index is None:
                index = KernelIndex(LinearKernel(), n_jobs=self._n_jobs).fit(self.vectors(block))
            if block in self._blocks[:_KEPT_BLOCKS]:
                self._indexes[block] = index
            yield block, index
