"""Units as vectors: which features each holds, and what a feature weighs among these units."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import row_norms
from sklearn.utils.sparsefuncs import inplace_row_scale

from treekernels import _core
from treekernels._core import Nodes, Tree
from treekernels.batches import Floats, Indices, chunks
from treekernels.encoders.fragments import TREES_PER_CHUNK, Fragments
from treekernels.running import running
from treekernels.source.unit import SourceUnit
from treekernels.sparse_rows import SparseRows

Hashes: TypeAlias = NDArray[np.uint64]
# The first and last line in one unit, those in another, and a weight.
Match: TypeAlias = tuple[tuple[int, int], tuple[int, int], float]

# These were chosen on ConPlag's training pairs and POJ-104's classes 66 to 80.
_CONTEXT_WEIGHT = 2.0
# Among a few units, a feature that they all hold may still be rare in the world. And what fewer
# than a small share of the units hold is all about equally telling.
_IDF = {"unseen": 20, "unseen_holders": 0, "rare_share": 0.02, "least": 0}
_MAX_READINGS = 32


class Features:
    """The columns are the fragments, and then the contexts."""

    def __init__(
        self, units: Sequence[SourceUnit], base: Sequence[SourceUnit], n_jobs: int | None
    ) -> None:
        self._n_jobs, self.unit_count = n_jobs, len(units)
        contexts: list[Hashes] = []
        every = chain(map(SourceUnit.nodes, units), _readings(base, units))
        self._encoder, fragments = _fragments(_trees(every, contexts), n_jobs)
        self._contexts = np.unique(np.concatenate(contexts))
        # It takes five bytes an entry, where the vectors would take twelve.
        self._held = sparse.hstack([fragments, self._known_contexts(contexts)], "csr")
        ours, in_base = np.split(self._held.indices, [self._held.indptr[len(units)]])
        self.frequencies = np.bincount(ours, minlength=self._held.shape[1])
        self._weights = _core.idf(self.frequencies, len(units), **_IDF)
        self._weights[fragments.shape[1] :] *= _CONTEXT_WEIGHT
        self._weights[in_base] = 0

    def vectors(self, rows: Sequence[int] | Indices) -> sparse.csr_matrix:
        """Of its own units. Each has length 1, unless it is all starter code."""
        return self._weighted(self._held[rows], 0.0)

    def vectors_of(self, units: Sequence[SourceUnit]) -> sparse.csr_matrix:
        """Of other units. What only they hold matches nothing, but adds to their length."""
        contexts: list[Hashes] = []
        trees = list(_trees(map(SourceUnit.nodes, units), contexts))
        with running(self._n_jobs) as run:
            known = self._encoder.encode(trees, range(len(trees)), run)
        held = [_pattern(known), self._known_contexts(contexts)]
        _, alone = _fragments(iter(trees), self._n_jobs)
        new_fragments = alone.getnnz(axis=1) - held[0].getnnz(axis=1)
        new_contexts = np.array(list(map(len, contexts))) - held[1].getnnz(axis=1)
        rarest = _core.idf(np.ones(1, np.intp), self.unit_count, **_IDF)
        new_squares = (new_fragments + _CONTEXT_WEIGHT**2 * new_contexts) * rarest**2
        return self._weighted(sparse.hstack(held, "csr"), new_squares)

    def matches(self, first: SourceUnit, second: SourceUnit) -> list[Match]:
        """The lines of two units that are behind their score, the heaviest first."""
        a, b, vectors = first.nodes(), second.nodes(), self.vectors_of([first, second])
        terms = vectors[0].multiply(vectors[1]).tocsr()
        return a.matches(b, self._shares(a, terms), self._shares(b, terms))

    def _shares(self, nodes: Nodes, terms: sparse.csr_matrix) -> Floats:
        """By node. A feature's term of the score is spread evenly over its occurrences."""
        vocabulary = self._encoder.vocabulary_
        columns, roots = vocabulary.table.occurrences(nodes.tree())
        hashes, owners = nodes.contexts()
        places, is_known = self._places(hashes)
        both = np.concatenate([columns, vocabulary.width + places[is_known]], dtype=np.intp)
        tops = np.concatenate([roots, owners[is_known]], dtype=np.intp)
        distinct, which, counts = np.unique(both, return_inverse=True, return_counts=True)
        each = terms[:, distinct].toarray()[0] / counts
        return np.asarray(np.bincount(tops, each[which], len(nodes)), float)

    def _places(self, hashes: Hashes) -> tuple[Indices, NDArray[np.bool_]]:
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
        labels, choices = frozenset(nodes.labels()), Counter[frozenset[str]]()
        for names, count in own_names.items():
            choices[labels.intersection(filter(None, names.split(" ")))] += count
        usual = [names for names, _ in choices.most_common(_MAX_READINGS)]
        yield from map(nodes.hiding, dict.fromkeys([frozenset(), *usual]))


def _trees(units: Iterable[Nodes], contexts: list[Hashes]) -> Iterator[Tree]:
    """Also appends each unit's distinct contexts, to unpack it only once."""
    for nodes in units:
        contexts.append(np.unique(nodes.contexts()[0]))
        yield nodes.tree()


def _fragments(trees: Iterator[Tree], n_jobs: int | None) -> tuple[Fragments, sparse.csr_matrix]:
    """An encoder that has learned the trees, and which fragments each holds."""
    encoder = Fragments(idf=0)
    with running(n_jobs) as run:
        vectors = encoder._count(chunks(trees, TREES_PER_CHUNK), None, run, False, keeps_rows=True)
    return encoder, _pattern(vectors)


def _pattern(vectors: SparseRows) -> sparse.csr_matrix:
    ones = np.ones(len(vectors.indices), bool)
    return sparse.csr_matrix((ones, vectors.indices, vectors.indptr), vectors.shape)
