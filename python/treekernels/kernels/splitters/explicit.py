"""Kernels whose features are few enough to be the columns of a matrix."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar
from unicodedata import normalize

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, as_rows, items, size
from treekernels.kernels.features import Features, of_counts, to_features
from treekernels.kernels.splitters.base import Heaviest, PartKind, Shares, Splitter, Wanted
from treekernels.sparse_rows import SparseRows


class Vectors(Splitter):
    kind: ClassVar[PartKind] = "features"

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel = kernel
        self._support, self._names = self._matrix(support)
        self._column_of = {name: column for column, name in enumerate(self._names)}

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        """A score for each feature of the query that is not 0."""
        row, names = self._matrix(query)
        names = [names[column] for column in row.indices]
        model = np.append(self._model(weights), 0)  # A feature that it lacks weighs 0.
        return Shares(names, row.data * model[[self._column_of.get(name, -1) for name in names]])

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        if query is None:
            names, shares = self._names, self._model(weights)
        else:
            names, shares = Vectors.split(self, query, weights, run)
        sizes = wanted.sign * shares if wanted.sign else np.abs(shares)
        best = np.argsort(-sizes, kind="stable")[: min(wanted.n, np.count_nonzero(sizes > 0))]
        return [(names[column], float(shares[column])) for column in best], True

    def _model(self, weights: Floats) -> Floats:
        used = np.flatnonzero(weights)
        return np.asarray(self._support[used].T @ weights[used])

    def _features(self, batch: Batch) -> Features:
        return to_features(batch, range(size(batch)))

    def _matrix(self, batch: Batch) -> tuple[Any, Sequence[Hashable]]:
        """SciPy's CSR matrix, and the names of its columns."""
        rows = self._features(batch)
        names: Sequence[Hashable]
        if rows.keys is None:  # As many columns as a matrix has, unless that is far too many.
            names, columns = range(rows.width or 0), rows.columns.astype(np.intp)
            if len(names) > 4 * len(columns):
                used, columns = np.unique(rows.columns, return_inverse=True)
                names = used.tolist()
        else:  # The core takes a word in NFC too.
            column_of: dict[Hashable, int] = {}
            spellings = (normalize("NFC", k) if isinstance(k, str) else k for k in rows.keys)
            merged = [column_of.setdefault(key, len(column_of)) for key in spellings]
            names, columns = list(column_of), np.array(merged, np.intp)[rows.columns]
        arrays = rows.values.copy(), columns, rows.starts.astype(np.intp)
        matrix = SparseRows(*arrays, (size(batch), len(names))).tocsr()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if self._kernel.normalize:
            lengths = np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel())
            matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
        return matrix, names


class Spectrum(Vectors):
    """The symbols of all occurrences of an n-gram share its weight equally."""

    kind = "symbols"

    def _features(self, batch: Batch) -> Features:
        grams = (_ngrams(self._kernel, example) for example in items(as_rows(batch)))
        counts = [Counter(gram for _, gram in found) for found in grams]
        return of_counts(counts, range(len(counts)))

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        [example], shares = items(as_rows(query)), super().split(query, weights, run)
        share_of, grams = dict(zip(*shares, strict=True)), list(_ngrams(self._kernel, example))
        counts, symbols = Counter(gram for _, gram in grams), self._kernel._split(example)
        scores = np.zeros(len(symbols))
        for start, gram in grams:
            scores[start : start + len(gram)] += share_of[gram] / counts[gram] / len(gram)
        return Shares(symbols, scores)


def _ngrams(kernel: Any, example: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    """As texts where all symbols are characters, and else as tuples."""
    symbols, (shortest, longest) = kernel._split(example), kernel._lengths()
    if kernel.tokens == "code points":  # As a text, a feature's name would be composed.
        symbols = tuple(symbols)
    joins = kernel.tokens == "characters" and not isinstance(symbols, str)
    for length in range(shortest, min(longest, len(symbols)) + 1):
        for start in range(len(symbols) - length + 1):
            gram = symbols[start : start + length]
            is_text = joins and all(isinstance(one, str) and len(one) == 1 for one in gram)
            yield start, "".join(gram) if is_text else gram
