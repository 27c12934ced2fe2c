"""Units as vectors: which features each holds, and what a feature weighs among these units."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import inplace_row_scale

from treekernels._core import Tree
from treekernels.batches import Floats
from treekernels.learners.approximation.vectorizer import FragmentVectorizer
from treekernels.source.contexts import Hashes, contexts_of
from treekernels.source.nodes import Integers, Nodes
from treekernels.source.unit import SourceUnit

# These were chosen on ConPlag's training pairs and POJ-104's classes 66 to 80.
_CONTEXT_WEIGHT = 2.0
# What fewer than this share of the units hold is all about equally telling.
_RARE_SHARE = 0.02
# Among a few units, a feature that they all hold may still be rare in the world.
_UNSEEN_UNITS = 20
_MAX_READINGS = 32


class Features:
    """The columns are the fragments, and then the contexts."""

    def __init__(
        self, units: Sequence[SourceUnit], base: Sequence[SourceUnit], n_jobs: int | None
    ) -> None:
        self._vectorizer, self.unit_count = FragmentVectorizer(idf=0, n_jobs=n_jobs), len(units)
        contexts: list[Hashes] = []
        every = chain(map(SourceUnit.nodes, units), _readings(base, units))
        fragments = _pattern(self._vectorizer.fit_transform(_trees(every, contexts)))
        self._contexts = np.unique(np.concatenate(contexts))
        # It takes five bytes an entry, where the vectors would take twelve.
        self._held = sparse.hstack([fragments, self._known_contexts(contexts)], "csr")
        ours, in_base = np.split(self._held.indices, [self._held.indptr[len(units)]])
        self.frequencies = np.bincount(ours, minlength=self._held.shape[1])
        self._weights = self._rarity(self.frequencies)
        self._weights[fragments.shape[1] :] *= _CONTEXT_WEIGHT
        self._weights[in_base] = 0

    def vectors(self, rows: Sequence[int] | Integers) -> sparse.csr_matrix:
        """Of its own units. Each has length 1, unless it is all starter code."""
        return self._weighted(self._held[rows], 0.0)

    def vectors_of(self, units: Sequence[SourceUnit]) -> sparse.csr_matrix:
        """Of other units. What only they hold matches nothing, but adds to their length."""
        contexts: list[Hashes] = []
        trees = list(_trees(map(SourceUnit.nodes, units), contexts))
        held = [_pattern(self._vectorizer.transform(trees)), self._known_contexts(contexts)]
        alone = FragmentVectorizer(idf=0, n_jobs=self._vectorizer.n_jobs).fit_transform(trees)
        new_fragments = alone.getnnz(axis=1) - held[0].getnnz(axis=1)
        new_contexts = np.array(list(map(len, contexts))) - held[1].getnnz(axis=1)
        new_squares = (new_fragments + _CONTEXT_WEIGHT**2 * new_contexts) * self._rarity(1) ** 2
        return self._weighted(sparse.hstack(held, "csr"), new_squares)

    def occurrences(self, nodes: Nodes) -> tuple[Integers, Integers]:
        """The column of each occurrence of a known feature, and its node."""
        vocabulary = self._vectorizer.encoder_.vocabulary_
        columns, roots = vocabulary.table.occurrences(nodes.tree())
        hashes, owners = contexts_of(nodes)
        places, is_known = self._places(hashes)
        both = np.concatenate([columns, vocabulary.width + places[is_known]], dtype=np.intp)
        return both, np.concatenate([roots, owners[is_known]], dtype=np.intp)

    def _rarity(self, frequencies: Integers | int) -> Floats:
        holders = (1 - _RARE_SHARE) * frequencies + _RARE_SHARE * self.unit_count
        return np.asarray(np.log((self.unit_count + _UNSEEN_UNITS) / holders))

    def _places(self, hashes: Hashes) -> tuple[Integers, NDArray[np.bool_]]:
        places = np.searchsorted(self._contexts, hashes)
        return places, np.searchsorted(self._contexts, hashes, "right") > places

    def _known_contexts(self, contexts: list[Hashes]) -> sparse.csr_matrix:
        rows = [places[is_known] for places, is_known in map(self._places, contexts)]
        starts, columns = np.cumsum([0, *map(len, rows)]), np.concatenate(rows, dtype=np.int32)
        shape = len(rows), len(self._contexts)
        return sparse.csr_matrix((np.ones(len(columns), bool), columns, starts), shape)

    def _weighted(
        self, held: sparse.csr_matrix, other_squares: Floats | float
    ) -> sparse.csr_matrix:
        """Takes `held` over."""
        values = self._weights[held.indices]
        vectors = sparse.csr_matrix((values, held.indices, held.indptr), held.shape)
        lengths = np.sqrt(row_norms(vectors, squared=True) + other_squares)
        inplace_row_scale(vectors, 1 / np.where(lengths > 0, lengths, 1))
        vectors.eliminate_zeros()
        return vectors


def _readings(base: Sequence[SourceUnit], units: Sequence[SourceUnit]) -> Iterator[Nodes]:
    """Starter code as it looks in the units, where what it calls may have been defined."""
    own_names = Counter(unit.own_names for unit in units) if base else Counter()
    for nodes in map(SourceUnit.nodes, base):
        labels, choices = frozenset(nodes.labels), Counter[frozenset[bytes]]()
        for names, count in own_names.items():
            choices[labels.intersection(names.encode().split())] += count
        usual = [names for names, _ in choices.most_common(_MAX_READINGS)]
        yield from map(nodes.hiding, dict.fromkeys([frozenset(), *usual]))


def _trees(units: Iterable[Nodes], contexts: list[Hashes]) -> Iterator[Tree]:
    """Also appends each unit's distinct contexts, to unpack it only once."""
    for nodes in units:
        contexts.append(np.unique(contexts_of(nodes)[0]))
        yield nodes.tree()


def _pattern(vectors: sparse.csr_matrix) -> sparse.csr_matrix:
    ones = np.ones(vectors.nnz, bool)
    return sparse.csr_matrix((ones, vectors.indices, vectors.indptr), vectors.shape)
