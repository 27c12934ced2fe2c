"""The splitter of each kind of kernel."""

import copy
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from treekernels import _core
from treekernels.batches import Batch, Floats, as_rows, items, size
from treekernels.conversion import to_trees
from treekernels.inspection.splitter import Heaviest, Splitter, Wanted
from treekernels.inspection.window_splitters import GaussianWindows, Windows
from treekernels.kernels.combinations import GaussianKernel
from treekernels.kernels.features import to_features
from treekernels.kernels.fragments import FragmentKernel
from treekernels.kernels.string import SpectrumKernel, SubsequenceKernel
from treekernels.kernels.tree import TreeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.kernels.windows import WindowKernel


def splitter_for(kernel: object) -> type[Splitter] | None:
    match kernel:
        case TreeKernel():
            return _Trees
        case FragmentKernel(kernel=LinearKernel()):
            return _SmallFragments
        case SpectrumKernel():
            return _Ngrams
        case SubsequenceKernel():
            return _Subsequences
        case WindowKernel():
            return Windows
        case GaussianKernel(kernel=WindowKernel(normalize=True)):
            return GaussianWindows
        case LinearKernel():
            return _Features
    return None


class _Trees(Splitter):
    parts = "nodes"

    def __init__(self, kernel: TreeKernel, support: Batch, run: _core.Run) -> None:
        self._kernel, self.lists_fragments = kernel, kernel._has_fragments
        self._index = _core.Fragments(kernel._bind_all(support, run), run)

    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        return self._index.node_scores(self._kernel._bind_all([x], run), weights, run)

    def heaviest(self, x: Any, weights: Floats, wanted: Wanted, run: _core.Run) -> Heaviest:
        query = None if x is None else self._kernel._bind_all([x], run)
        return self._index.heaviest(query, weights, wanted, run)


class _Explicit(Splitter):
    """A kernel whose features are few enough to be the columns of a matrix."""

    _support: Any  # CSR

    @abstractmethod
    def _vector(self, x: Any, run: _core.Run) -> tuple[Any, Floats]:
        """The columns and values of those features of x that have a column."""

    @abstractmethod
    def _spell(self, column: int) -> Any: ...

    def heaviest(self, x: Any, weights: Floats, wanted: Wanted, run: _core.Run) -> Heaviest:
        columns, shares = self._shares(x, weights, run)
        sizes = wanted.sign * shares if wanted.sign else np.abs(shares)
        best = np.argsort(-sizes, kind="stable")[: min(wanted.n, np.count_nonzero(sizes > 0))]
        return [(self._spell(int(columns[at])), float(shares[at])) for at in best], True

    def _shares(self, x: Any, weights: Floats, run: _core.Run) -> tuple[Any, Floats]:
        used = np.flatnonzero(weights)
        model = self._support[used].T @ weights[used]
        if x is None:
            return np.arange(len(model)), model
        columns, values = self._vector(x, run)
        return columns, values * model[columns]


class _SmallFragments(_Explicit):
    parts = "nodes"

    def __init__(self, kernel: FragmentKernel, support: Batch, run: _core.Run) -> None:
        self._vocabulary = kernel.vocabulary
        self._support = kernel._vectors(support, range(size(support)), run)

    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        """The occurrences of a fragment share its weight equally."""
        [tree], (columns, shares) = to_trees([x], [0], run), self._shares(x, weights, run)
        found, roots = self._vocabulary.table.occurrences(tree)
        places = np.searchsorted(columns, found)
        each = shares[places] / np.bincount(places)[places]
        return np.bincount(roots, each, len(_core.pack_trees([tree])[0])).astype(np.float64)

    def _vector(self, x: Any, run: _core.Run) -> tuple[Any, Floats]:
        row = self._vocabulary.vectors([x], [0], run)
        return row.indices, row.data

    def _spell(self, column: int) -> Any:
        return self._vocabulary.table.tree(column)


class _Named(_Explicit):
    """Its features are the keys of a mapping for each example."""

    def _index(self, rows: Iterator[dict[Any, float]], is_normalized: bool) -> None:
        self._columns: dict[Hashable, int] = {}
        values: list[float] = []
        starts, columns = [0], []
        for row in rows:
            columns += [self._columns.setdefault(name, len(self._columns)) for name in row]
            values += row.values()
            starts.append(len(values))
        shape = (len(starts) - 1, max(1, len(self._columns)))
        matrix = sparse.csr_matrix((np.array(values, np.float64), columns, starts), shape)
        self._support = normalize(matrix) if is_normalized and values else matrix
        self._names, self._is_normalized = list(self._columns), is_normalized

    @abstractmethod
    def _features(self, x: Any) -> dict[Any, float]: ...

    def _vector(self, x: Any, run: _core.Run) -> tuple[Any, Floats]:
        features = self._features(x)
        length = np.linalg.norm(list(features.values())) if self._is_normalized else 1
        known = [name for name in features if name in self._columns]
        values = np.array([features[name] for name in known], float) / (length or 1)
        return np.array([self._columns[name] for name in known], np.intp), values

    def _spell(self, column: int) -> Any:
        return self._names[column]

    def _shares_by_name(self, x: Any, weights: Floats, run: _core.Run) -> dict[Any, float]:
        columns, shares = self._shares(x, weights, run)
        return dict(zip(map(self._spell, columns), shares, strict=True))


class _Features(_Named):
    parts = "features"

    def __init__(self, kernel: LinearKernel, support: Batch, run: _core.Run) -> None:
        self._index(features_of(support), kernel.normalize)

    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        shares = self._shares_by_name(x, weights, run)
        return np.array([shares.get(name, 0.0) for name in self._features(x)])

    def _features(self, x: Any) -> dict[Any, float]:
        return next(features_of([x]))


def features_of(batch: Batch) -> Iterator[dict[Any, float]]:
    """Each vector's entries that are not 0, by name or by column."""
    rows = to_features(batch, range(size(batch)))
    names = [int(name[1:]) if name[:1] == b"\xff" else name.decode() for name in rows.names or []]
    name_of: Callable[[int], Any] = int if rows.names is None else names.__getitem__
    for start, end in zip(rows.starts[:-1].tolist(), rows.starts[1:].tolist(), strict=True):
        features: Counter[Any] = Counter()
        entries = rows.columns[start:end].tolist(), rows.values[start:end].tolist()
        for column, value in zip(*entries, strict=True):
            features[name_of(column)] += value
        yield {name: value for name, value in features.items() if value}


class _Ngrams(_Named):
    parts = "symbols"

    def __init__(self, kernel: SpectrumKernel, support: Batch, run: _core.Run) -> None:
        self._kernel = kernel
        self._index(map(self._features, items(as_rows(support))), kernel.normalize)

    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        """The symbols of all occurrences of an n-gram share its weight equally."""
        shares, counts = self._shares_by_name(x, weights, run), self._features(x)
        scores = np.zeros(len(self._kernel._split(x)))
        for start, gram in self._ngrams(x):
            scores[start : start + len(gram)] += shares.get(gram, 0.0) / counts[gram] / len(gram)
        return scores

    def _features(self, x: Any) -> dict[Any, float]:
        return dict(Counter(gram for _, gram in self._ngrams(x)))

    def _ngrams(self, x: Any) -> Iterator[tuple[int, Sequence[Any]]]:
        """As texts where all symbols are characters, and else as tuples."""
        symbols, (shortest, longest) = self._kernel._split(x), self._kernel._lengths()
        joins = self._kernel.tokens == "characters" and not isinstance(symbols, str)
        for length in range(shortest, min(longest, len(symbols)) + 1):
            for start in range(len(symbols) - length + 1):
                gram = symbols[start : start + length]
                is_text = joins and all(isinstance(own, str) and len(own) == 1 for own in gram)
                yield start, "".join(gram) if is_text else gram


class _Subsequences(Splitter):
    parts = "symbols"
    lists_fragments = False

    def __init__(self, kernel: SubsequenceKernel, support: Batch, run: _core.Run) -> None:
        self._kernel, self._scales = kernel, _scales(kernel, support)
        self._support = kernel._sequences(support, range(size(support)))

    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        """The symbols of each match share its weight equally."""
        kernel, used = self._kernel, np.flatnonzero(weights)
        sequences = kernel._sequences([x], [0]) + [self._support[row] for row in used]
        factors = weights[used] * self._scales[used] * _scales(kernel, [x])[0]
        lengths = (kernel.min_length, kernel.length)
        return _core.subsequence_shares(lengths, kernel.lam, sequences, factors.tolist(), run)


def _scales(kernel: SubsequenceKernel, batch: Batch) -> Floats:
    """The factors that normalise the examples."""
    if not kernel.normalize:
        return np.ones(size(batch))
    own = copy.copy(kernel).set_params(normalize=False).diag(batch)
    return np.asarray(1 / np.sqrt(np.where(own > 0, own, np.inf)))
