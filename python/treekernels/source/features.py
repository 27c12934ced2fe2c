"""Units as vectors: which features each holds, and what a feature weighs among these units."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import inplace_row_scale

from treekernels._core import FeatureTable, Nodes, Parts
from treekernels.batches import Floats, Indices
from treekernels.lazy import kept
from treekernels.running import running
from treekernels.source.unit import SourceUnit

# The first and last line in one unit, those in another, and a weight.
Match: TypeAlias = tuple[tuple[int, int], tuple[int, int], float]
# A factor for each kind of feature among short units, one among long units, and whether
# near-copies share one vote in the weights.
Weighting: TypeAlias = tuple[Sequence[float], Sequence[float], bool]

# The kinds are fragments, nesting, two uses, three uses, two variables and labels. In a short
# program the task dictates how variables are used. These and the numbers below were chosen on
# ConPlag's training pairs, IR-Plag's first three exercises, and copies planted among Code Jam's and
# POJ-104's solutions.
WEIGHTING: Weighting = (1, 1, 0.25, 0.25, 0.25, 8), (1, 2, 3, 3, 3, 0), True
_USES, _LABEL = [2, 3, 4], 5
# Where a task has one natural solution, only a choice of literals and calls tells a copy. Elsewhere
# chance shares too many of those. So labels count as the share of pairs that are near-copies goes
# from the first of these to the second, among so many units or more.
_UNIFORM, _LEAST_UNIFORM = (0.12, 0.25), 10
# The median number of nodes up to which units are short, and from which they are long.
_SHORT_AND_LONG = 120, 240
# Among a few units, a feature that they all hold may still be rare in the world.
_UNSEEN = 20
# What fewer than this share of the units hold is all about equally telling.
_RARE_SHARE = 0.02
# Two units begin to be near-copies at the first of these cosines, and wholly are at the second.
_NEAR_COPIES = 0.4, 0.65
# What more than this share of the units hold is taken for starter code, and makes no near-copies.
_NEARLY_ALL = 0.95
# Where there are more pairs, near-copies are counted against a sample of the units.
_MAX_PAIRS = 2000**2
_MAX_READINGS = 32
_UNITS_AT_ONCE = 4096


class Features:
    """What some units hold, and what that weighs among them.

    Attributes
    ----------
    frequencies : how many units hold each feature; 0 for a kind that counts for nothing
    sizes : each unit's number of nodes
    lengths : of each unit's vector, before it is scaled to 1
    votes : for each unit, 1 over the number of its near-copies, itself among them
    common_share : of a typical unit's uses of variables, how many nearly all the others have too
    """

    def __init__(
        self,
        units: Sequence[SourceUnit],
        base: Sequence[SourceUnit],
        n_jobs: int | None,
        weighting: Weighting = WEIGHTING,
    ) -> None:
        self._units, self._base, self._n_jobs = units, base, n_jobs
        self.unit_count = count = len(units)
        sizes: list[int] = []
        self._table, self._held = _features(_noting_sizes(self._programs(), sizes), n_jobs)
        self.sizes, kinds = np.array(sizes[:count]), self._table.kinds()
        short, long, shares_votes = weighting
        longness = np.interp(np.median(self.sizes), _SHORT_AND_LONG, (0, 1))
        self._factors = (1 - longness) * np.array(short) + longness * np.array(long)
        held, in_base = self._held[:count], self._held.indices[self._held.indptr[count] :]
        self.frequencies = held.getnnz(axis=0)

        are_uses = np.isin(kinds, _USES)
        are_uses[in_base] = False
        uses = held[:, np.flatnonzero(are_uses)]
        telling = uses[:, np.flatnonzero(self.frequencies[are_uses] <= _NEARLY_ALL * count)]
        totals = uses.getnnz(axis=1)
        self.common_share = float(np.median((totals - telling.getnnz(axis=1)) / totals.clip(1)))
        copies = _near_copies(telling) if shares_votes else np.ones(count)
        self.votes = 1 / copies
        uniformity = (copies.mean() - 1) / (count - 1) if count >= _LEAST_UNIFORM else 0
        self._factors[_LABEL] *= np.interp(uniformity, _UNIFORM, (0, 1))

        self._weights = self._factors[kinds] * self._rarity(self._mean_one_votes() @ held)
        self._weights[in_base] = 0
        # A label of its own would set a copy apart for one changed string.
        self._weights[(kinds == _LABEL) & (self.frequencies < 2)] = 0
        self.frequencies[self._factors[kinds] == 0] = 0
        self.lengths = np.sqrt(held @ self._weights**2)

    @kept
    def parts(self) -> Parts:
        return Parts(self._programs(), self._mean_one_votes().tolist())

    def vectors(self, rows: Sequence[int] | Indices) -> sparse.csr_matrix:
        """Of its own units. Each has length 1, unless it is all starter code."""
        return _unit_vectors(self._held[rows], self._weights)

    def vectors_of(self, units: Sequence[SourceUnit]) -> sparse.csr_matrix:
        """Of other units. What only they hold matches nothing, but adds to their length."""
        table, held = _features(map(SourceUnit.nodes, units), self._n_jobs)
        columns = self._table.columns_of(table)
        known = np.flatnonzero(columns >= 0)
        kinds = table.kinds()
        weights = self._factors[kinds] * (kinds != _LABEL) * self._rarity(np.ones(1))
        weights[known] = self._weights[columns[known]]
        vectors = _unit_vectors(held, weights)[:, known]
        renumbered = vectors.data, columns[known][vectors.indices], vectors.indptr
        return sparse.csr_matrix(renumbered, (len(units), len(self._weights))).sorted_indices()

    def cosines(self, pairs: Indices) -> Floats:
        """Of the units in each row `(i, j)`."""
        found = [np.empty(0)]
        for some in pieces(pairs, _UNITS_AT_ONCE):
            first, second = map(self.vectors, some.T)
            found.append(np.asarray(first.multiply(second).sum(axis=1)).ravel())
        return np.concatenate(found)

    def matches(self, first: int, second: int) -> list[Match]:
        """The lines of two units that are behind their score, the heaviest first."""
        a, b = self._units[first].nodes(), self._units[second].nodes()
        terms = self.vectors([first]).multiply(self.vectors([second])).sorted_indices()
        return a.matches(b, self._shares(a, terms), self._shares(b, terms))

    def _shares(self, nodes: Nodes, terms: sparse.csr_matrix) -> Floats:
        """By node. A feature's term of the score is spread evenly over its occurrences."""
        columns, tops = self._table.occurrences(nodes)
        is_shared = np.isin(columns, terms.indices, kind="sort")
        which = np.searchsorted(terms.indices, columns[is_shared])
        each = terms.data[which] / np.bincount(which)[which]
        return np.asarray(np.bincount(tops[is_shared], each, len(nodes)), float)

    def _programs(self) -> Iterator[Nodes]:
        return chain(map(SourceUnit.nodes, self._units), _readings(self._base, self._units))

    def _mean_one_votes(self) -> Floats:
        return np.asarray(self.votes / self.votes.mean())

    def _rarity(self, holders: Floats) -> Floats:
        smoothed = (1 - _RARE_SHARE) * holders.clip(1) + _RARE_SHARE * self.unit_count
        return np.asarray(np.log((self.unit_count + _UNSEEN) / smoothed))


def pieces(rows: Indices, length: int) -> Iterator[Indices]:
    return (rows[start : start + length] for start in range(0, len(rows), length))


def _features(
    programs: Iterable[Nodes], n_jobs: int | None
) -> tuple[FeatureTable, sparse.csr_matrix]:
    """Which features each holds. That takes five bytes an entry, where vectors take twelve."""
    with running(n_jobs) as run:
        table, columns, starts = FeatureTable.of(programs, run)
    shape = len(starts) - 1, len(table.kinds())
    return table, sparse.csr_matrix((np.ones(len(columns), bool), columns, starts), shape)


def _noting_sizes(programs: Iterable[Nodes], sizes: list[int]) -> Iterator[Nodes]:
    for nodes in programs:
        sizes.append(len(nodes))
        yield nodes


def _near_copies(uses: sparse.csr_matrix) -> Floats:
    """How many each unit has, with itself. The weights are not known yet, so all count alike."""
    if not uses.nnz:
        return np.ones(uses.shape[0])
    vectors, count = normalize(uses.astype(float)), uses.shape[0]
    step = min(count, -(-(count**2) // _MAX_PAIRS))
    nearness = np.interp((vectors @ vectors[::step].T).toarray(), _NEAR_COPIES, (0, 1))
    np.fill_diagonal(nearness[::step], 0)
    return np.asarray(1 + step * nearness.sum(axis=1))


def _unit_vectors(held: sparse.csr_matrix, weights: Floats) -> sparse.csr_matrix:
    """Takes `held` over."""
    vectors = sparse.csr_matrix((weights[held.indices], held.indices, held.indptr), held.shape)
    lengths = row_norms(vectors)
    inplace_row_scale(vectors, 1 / np.where(lengths > 0, lengths, 1))
    vectors.eliminate_zeros()
    return vectors


def _readings(base: Sequence[SourceUnit], units: Sequence[SourceUnit]) -> Iterator[Nodes]:
    """Starter code as it looks in the units, where what it calls may have been defined."""
    hidden_names = Counter(unit.own_names for unit in units) if base else Counter()
    for nodes in map(SourceUnit.nodes, base):
        labels, choices = frozenset(nodes.labels()), Counter[frozenset[str]]()
        for names, count in hidden_names.items():
            choices[labels.intersection(filter(None, names.split(" ")))] += count
        usual = [names for names, _ in choices.most_common(_MAX_READINGS)]
        yield from map(nodes.hiding, dict.fromkeys([frozenset(), *usual]))
