"""The scores of gapped k-mer and mismatch kernels, by position and by word."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, chunks, items, size
from treekernels.kernels.splitters.base import Heaviest, Shares, Splitter, Wanted

_ROWS_AT_ONCE = 64


class WindowSplitter(Splitter):
    kind, draws_logo = "symbols", True
    symbols: str

    @abstractmethod
    def hypothetical(self, queries: Batch, weights: Floats, run: _core.Run) -> list[Floats]:
        """For each query, positions × symbols."""


class Windows(WindowSplitter):
    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel, self._support = kernel, kernel._bind_all(support, run)
        self.symbols = kernel._alphabet().symbols
        self._last: tuple[Floats, _core.WindowModel] | None = None

    def hypothetical(self, queries: Batch, weights: Floats, run: _core.Run) -> list[Floats]:
        model, factor = self._model(weights, run)
        shares = model.hypothetical_shares(self._kernel._bind_all(queries, run), run)
        shares *= factor
        ends = np.cumsum(list(map(len, items(queries))))
        return np.split(shares.reshape(-1, len(self.symbols)), ends[:-1])

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        return Shares(items(query)[0], self._shares(query, weights, run)[0])

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        symbols = self.symbols
        if query is None:
            model = _core.WindowModel(self._support, weights, False, run)
            words = model.heaviest(wanted.n, wanted.sign, run)
            return [
                ("".join(symbols[code] for code in word), weight) for word, weight in words
            ], True
        codes, length = self._kernel._alphabet().encode(items(query), [0]), self._kernel.length
        shares: Counter[bytes] = Counter()
        for start, share in enumerate(self._shares(query, weights, run)[1].tolist()):
            shares[codes[start : start + length]] += share
        sizes = {word: wanted.sign * share or abs(share) for word, share in shares.items()}
        best = (word for word, weight in Counter(sizes).most_common(wanted.n) if weight > 0)
        return [("".join(symbols[code] for code in word), shares[word]) for word in best], True

    @classmethod
    def under_gaussian(cls, kernel: Any) -> type[Splitter] | None:
        return GaussianWindows if kernel.normalize else None

    def _shares(self, query: Batch, weights: Floats, run: _core.Run) -> tuple[Floats, Floats]:
        model, factor = self._model(weights, run)
        by_position, by_window = model.shares(self._kernel._bind_all(query, run), run)
        return factor * by_position, factor * by_window

    def _model(self, weights: Floats, run: _core.Run) -> tuple[_core.WindowModel, float]:
        """With a factor: the tables of the last weights are kept, and serve their multiples."""
        last, factor = self._last, 1.0
        if last is None or (factor := _ratio(weights, last[0])) == 0:
            last = self._last = weights, _core.WindowModel(self._support, weights, True, run)
        return last[1], factor or 1


def _ratio(weights: Floats, others: Floats) -> float:
    """0 unless the one is a multiple of the other."""
    square = others @ others
    factor = float(weights @ others / square) if square else 0.0
    rest = weights - factor * others
    return factor if rest @ rest <= 1e-28 * factor**2 * square else 0.0


class GaussianWindows(WindowSplitter):
    """As gkmexplain has it: what a support sequence adds over one that shares nothing with the
    example is shared as the inner kernel's value is."""

    lists_fragments = False

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel, self._gamma = kernel.kernel, kernel.gamma
        self.symbols = self._kernel._alphabet().symbols
        self._support, self._count = self._kernel._bind_all(support, run), size(support)
        self._columns, self._self_kernels = self._support.columns(run), self._support.diagonal(run)

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        [(model, bound)] = self._linear_models(items(query), weights, run)
        return Shares(items(query)[0], model.shares(bound, run)[0])

    def hypothetical(self, queries: Batch, weights: Floats, run: _core.Run) -> list[Floats]:
        return [
            model.hypothetical_shares(bound, run).reshape(-1, len(self.symbols))
            for part, _ in chunks(items(queries), _ROWS_AT_ONCE)
            for model, bound in self._linear_models(items(part), weights, run)
        ]

    def _linear_models(
        self, queries: list[str], weights: Floats, run: _core.Run
    ) -> Iterator[tuple[_core.WindowModel, _core.Batch]]:
        """For each query, one that gives it the same score; and the query, bound."""
        bound, inner = self._kernel._bind_all(queries, run), np.empty((len(queries), self._count))
        self._columns.fill(bound, inner, run)
        squares = bound.diagonal(run)[:, None] + self._self_kernels
        gains = -np.exp(self._gamma * (2 * inner - squares)) * np.expm1(-2 * self._gamma * inner)
        each = weights * gains / np.where(inner == 0, np.inf, inner)
        for query, factors in zip(queries, each, strict=True):
            model = _core.WindowModel(self._support, factors, False, run)
            yield model, self._kernel._bind_all([query], run)
