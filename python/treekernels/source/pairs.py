"""Finding the pairs of units that reach a bar, without going through all pairs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels.batches import Batch, Floats, Indices
from treekernels.lazy import kept
from treekernels.running import progress_bar, running
from treekernels.search.index import KernelIndex
from treekernels.source.features import pieces
from treekernels.source.space import Space, index_of

_QUERIES = 2048


@dataclass
class PairSearch:
    """A pair is two of `rows` with different owners, and its later one is `first_new` or above.

    It is coded as one number, earlier · count + later, so that sets of pairs are plain arrays.
    """

    space: Space
    rows: Indices
    # By row of the space.
    owners: Indices
    first_new: int
    n_jobs: int | None
    verbose: bool

    @property
    def new_rows(self) -> Indices:
        return self.rows[self.rows >= self.first_new]

    def among(self, is_wanted: NDArray[np.bool_]) -> "PairSearch":
        """`is_wanted` is by row of the space."""
        return replace(self, rows=self.rows[is_wanted[self.rows]])

    def coded(self, pairs: Indices) -> Indices:
        earlier, later = np.sort(pairs).astype(np.intp).T
        return np.asarray(earlier * len(self.owners) + later)

    def decoded(self, codes: Indices) -> Indices:
        """A row `(earlier, later)` for each."""
        return np.column_stack(np.divmod(codes, len(self.owners)))

    def similar(self, least: float) -> tuple[Indices, Floats]:
        """In the order of their codes, with their similarities."""
        return self._within(self._index, self.rows, self.space.vectors, self.new_rows, least)

    def contained(self, least: float) -> Indices:
        """The share of x in z is x·z / ‖x‖², so x is scaled down by its length and z up."""
        found, old_rows = [], self.rows[self.rows < self.first_new]
        for inner, outer in (self.new_rows, self.rows), (old_rows, self.new_rows):
            if len(inner) and len(outer):
                index = index_of(partial(self._scaled, 1), outer, self.n_jobs)
                found.append(self._within(index, outer, partial(self._scaled, -1), inner, least)[0])
        return np.unique(np.concatenate([np.empty(0, np.intp), *found]))

    def sharing_a_part(self, least: float) -> Indices:
        with running(self.n_jobs) as run:
            pairs = self.space.features.parts.pairs(least, self.first_new, run).reshape(-1, 2)
        return self.coded(pairs[np.isin(pairs, self.rows).all(axis=1) & self._are_apart(pairs)])

    def highest(self) -> Floats:
        """Each new unit's similarity with its nearest other."""
        found, k = [np.empty(0)], int(np.bincount(self.owners[self.rows]).max(initial=0)) + 1
        for some in pieces(self.new_rows, _QUERIES):
            values, hits = self._index.query(self.space.vectors(some), k)
            is_other = self.owners[self.rows[hits]] != self.owners[some, None]
            found.append(np.max(values, axis=1, initial=0, where=is_other))
        return np.concatenate(found).clip(0, 1)

    @kept
    def _index(self) -> KernelIndex:
        return index_of(self.space.vectors, self.rows, self.n_jobs)

    def _scaled(self, power: int, rows: Indices) -> sparse.csr_matrix:
        lengths = self.space.features.lengths[rows]
        scales = np.where(lengths > 0, lengths, 1) ** power
        return self.space.features.vectors(rows).multiply(scales[:, None]).tocsr()

    def _within(
        self,
        index: KernelIndex,
        indexed: Indices,
        vectors: Callable[[Indices], Batch],
        queries: Indices,
        least: float,
    ) -> tuple[Indices, Floats]:
        codes, values = [np.empty(0, np.intp)], [np.empty(0)]
        with progress_bar(self.verbose, total=len(queries), desc="searching") as advance:
            for some in pieces(queries, _QUERIES):
                found, hits = index.within(vectors(some), least)
                askers = np.repeat(some, list(map(len, hits)))
                pairs = np.column_stack([askers, indexed[np.concatenate(hits)]])
                codes.append(self.coded(pairs[are_apart := self._are_apart(pairs)]))
                values.append(np.concatenate(found)[are_apart])
                advance(len(some))
        distinct, firsts = np.unique(np.concatenate(codes), return_index=True)
        return distinct, np.concatenate(values)[firsts].clip(max=1)

    def _are_apart(self, pairs: Indices) -> NDArray[np.bool_]:
        return np.asarray(self.owners[pairs[:, 0]] != self.owners[pairs[:, 1]])
