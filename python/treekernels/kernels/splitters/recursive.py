"""Kernels whose fragments are too many to write out. The core splits their scores."""

from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, items, size
from treekernels.conversion import to_trees
from treekernels.kernels.splitters.base import Heaviest, Shares, Splitter, Wanted


class Nodes(Splitter):
    kind, lists_fragments = "nodes", False

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel, self._index = kernel, _core.Fragments(kernel._bind_all(support, run), run)

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        trees = to_trees(items(query), [0], run)
        scores = self._index.node_scores(self._kernel._bind_all(trees, run), weights, run)
        return Shares(trees[0], scores)


class NodesAndFragments(Nodes):
    lists_fragments = True

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        bound = None if query is None else self._kernel._bind_all(query, run)
        return self._index.heaviest(bound, weights, wanted, run)


class TableFragments(Splitter):
    """That of a compiled kernel. Its weights are those of the table's outputs."""

    kind = "nodes"

    def __init__(self, table: _core.CompiledTable) -> None:
        self._table = table

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        [tree] = to_trees(items(query), [0], run)
        return Shares(tree, self._table.shares(tree, weights.tolist(), run)[0])

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        if query is None:
            shares = self._table.weights(weights.tolist())
        else:
            [tree] = to_trees(items(query), [0], run)
            shares = self._table.shares(tree, weights.tolist(), run)[1]
        sizes = shares * wanted.sign if wanted.sign else np.abs(shares)
        best = np.argsort(-sizes, kind="stable")[: wanted.n].tolist()
        return [(self._table.spell(at), float(shares[at])) for at in best if sizes[at] > 0], True


class Subsequences(Splitter):
    """The symbols of each match share its weight equally."""

    kind, lists_fragments = "symbols", False

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel = kernel
        self._scales = self._scales_of(support, run)
        self._support = kernel._sequences(support, range(size(support)))

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        kernel, used = self._kernel, np.flatnonzero(weights)
        sequences = kernel._sequences(query, [0]) + [self._support[row] for row in used]
        factors = weights[used] * self._scales[used] * self._scales_of(query, run)[0]
        settings = (kernel.min_length, kernel.length), kernel.lam
        scores = _core.subsequence_shares(
            *settings, sequences, factors.tolist(), run, kernel._splits_words()
        )
        return Shares(kernel._split(items(query)[0]), scores)

    def _scales_of(self, batch: Batch, run: _core.Run) -> Floats:
        """The factors that normalise the examples."""
        if not self._kernel.normalize:
            return np.ones(size(batch))
        raw = self._kernel.__sklearn_clone__().set_params(normalize=False)
        squares = raw._bind_all(batch, run).diagonal(run)
        return np.asarray(1 / np.sqrt(np.where(squares > 0, squares, np.inf)))
