"""The ranked pairs that `treekernels similar` writes out."""

from dataclasses import dataclass

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.source.features import Match
from treekernels.source.index import SourceIndex
from treekernels.source.tally import Tally
from treekernels.source.unit import SourceUnit


@dataclass
class Comparison:
    index: SourceIndex
    # None if the index's units are compared with each other.
    new_units: list[SourceUnit] | None
    threshold: float | None
    pairs: list[tuple[float, SourceUnit, SourceUnit]]
    tally: Tally

    def highest(self) -> Floats:
        """Each unit's similarity with its nearest other; with new units, each of theirs."""
        return _nearest(self.index, self.new_units, 1)[0][:, 0].clip(0, 1)

    def matches(self, first: SourceUnit, second: SourceUnit) -> list[Match]:
        return self.index._searchable()[1].features.matches(first, second)


def compare(
    index: SourceIndex,
    new: list[SourceUnit] | None,
    threshold: float | None,
    top: int | None,
    tally: Tally,
) -> Comparison:
    """The `top` pairs, or all from the threshold up, without those that share nothing."""
    units = index._units
    if new is None and len(units) < 2:
        hint = "; name each submission, as FOLDER/* does" if index.unit == "folder" else ""
        raise ValueError(f"comparing takes two {index.unit}s or more, not {index.names_}{hint}")
    if top is None:
        assert threshold is not None
        values, pairs = index.pairs(threshold) if new is None else _within(index, new, threshold)
    else:
        values, pairs = _best_pairs(*_nearest(index, new, top), top, is_within=new is None)
    firsts = units if new is None else new
    found = [
        (min(value, 1.0), firsts[i], units[j])
        for value, (i, j) in zip(values.tolist(), pairs.tolist(), strict=True)
        if value > 0 and value >= (threshold or 0) - 1e-12 and firsts[i] is not units[j]
    ]
    return Comparison(index, new, threshold, found[:top], tally)


def _within(index: SourceIndex, new: list[SourceUnit], threshold: float) -> tuple[Floats, Indices]:
    rows, hits = index._kernel_index().within(index._searchable()[1].vectors_of(new), threshold)
    queries = np.repeat(np.arange(len(hits)), list(map(len, hits)))
    return _ranked(np.concatenate(rows), np.column_stack([queries, np.concatenate(hits)]))


def _nearest(index: SourceIndex, new: list[SourceUnit] | None, k: int) -> tuple[Floats, Indices]:
    if new is None:
        return index.nearest(k)
    space, units = index._searchable()[1], index._units
    values, indices = index._kernel_index().query(space.vectors_of(new), k + 1)
    for row, (unit, hits) in enumerate(zip(new, indices.tolist(), strict=True)):
        # A new unit may be in the index already.
        values[row, [unit is units[hit] for hit in hits]] = 0
    order = np.argsort(-values, kind="stable")[:, :k]
    return np.take_along_axis(values, order, 1), np.take_along_axis(indices, order, 1)


def _best_pairs(
    values: Floats, indices: Indices, top: int, is_within: bool
) -> tuple[Floats, Indices]:
    """One of the best pairs is among the best of each of its units. So it may be there twice."""
    best = np.argsort(-values, axis=None, kind="stable")[: 2 * top]
    values, pairs = (
        values.flat[best],
        np.column_stack([best // values.shape[1], indices.flat[best]]),
    )
    if is_within:
        pairs, first = np.unique(np.sort(pairs), axis=0, return_index=True)
        values = values[first]
    return _ranked(values, pairs)


def _ranked(values: Floats, pairs: Indices) -> tuple[Floats, Indices]:
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -values))
    return values[order], pairs[order]
