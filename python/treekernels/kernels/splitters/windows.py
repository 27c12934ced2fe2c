"""The scores of gapped k-mer and mismatch kernels, by position and by word."""

from collections import Counter
from typing import Any

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, items, size
from treekernels.kernels.splitters.base import Heaviest, Shares, Splitter, Wanted


class Windows(Splitter):
    kind, draws_logo = "symbols", True

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel, self._support = kernel, kernel._bind_all(support, run)
        self._last: tuple[Floats, _core.WindowModel] | None = None

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        return Shares(items(query)[0], self._shares(query, weights, run)[0])

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        symbols = self._kernel._alphabet().symbols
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
        """It keeps the tables of the last weights, which also serve any multiple of them."""
        last, factor = self._last, 1.0
        if last is None or (factor := _ratio(weights, last[0])) == 0:
            last = self._last = weights, _core.WindowModel(self._support, weights, True, run)
        by_position, by_window = last[1].shares(self._kernel._bind_all(query, run), run)
        return (factor or 1) * by_position, (factor or 1) * by_window


def _ratio(weights: Floats, others: Floats) -> float:
    """0 unless the one is a multiple of the other."""
    square = others @ others
    factor = float(weights @ others / square) if square else 0.0
    rest = weights - factor * others
    return factor if rest @ rest <= 1e-28 * factor**2 * square else 0.0


class GaussianWindows(Splitter):
    """As gkmexplain has it: what a support sequence adds over one that shares nothing with the
    example is shared as the inner kernel's value is."""

    kind, lists_fragments, draws_logo = "symbols", False, True

    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None:
        self._kernel, self._gamma = kernel.kernel, kernel.gamma
        self._support, self._count = self._kernel._bind_all(support, run), size(support)
        self._columns, self._self_kernels = self._support.columns(run), self._support.diagonal(run)

    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares:
        bound, row = self._kernel._bind_all(query, run), np.empty((1, self._count))
        self._columns.fill(bound, row, run)
        inner, squares = row[0], bound.diagonal(run) + self._self_kernels
        gains = -np.exp(self._gamma * (2 * inner - squares)) * np.expm1(-2 * self._gamma * inner)
        factors = weights * gains / np.where(inner == 0, np.inf, inner)
        model = _core.WindowModel(self._support, factors, False, run)
        return Shares(items(query)[0], model.shares(bound, run)[0])
