"""The flagged pairs and their groups, which `treekernels similar` writes out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from treekernels import checks
from treekernels.batches import Floats, Indices
from treekernels.source.collection import Corpus, SourceCollection
from treekernels.source.features import Match
from treekernels.source.flags import (
    MIN_STUDENTS,
    SMALL,
    SURE_SIMILARITY,
    SURE_SIZE,
    Measures,
    bars_of,
)
from treekernels.source.pairs import PairSearch
from treekernels.source.space import Space
from treekernels.source.tally import Tally, counted
from treekernels.source.unit import SourceUnit

TOP = 100
# The similarity from which two functions of a repository are clones.
CLONES = 0.7
# Two units with less share nothing.
_LEAST_SIMILARITY = 1e-9


class Pair(NamedTuple):
    """Two units with their measures. `flags` names those by which the pair stands out."""

    first: SourceUnit
    second: SourceUnit
    similarity: float
    containment: float
    shared_part: float
    flags: tuple[str, ...]


class Group(NamedTuple):
    """Units that flagged pairs join. `links` are the fewest and most similar pairs that do."""

    units: list[SourceUnit]
    links: list[Pair]
    # The lines of code of all its units but the longest.
    saved_lines: int


class _Flagged(NamedTuple):
    """Each array has a row for each pair."""

    codes: Indices
    similarities: Floats
    # A column for each measure.
    flags: NDArray[np.bool_]

    def taking(self, rows: Indices) -> "_Flagged":
        return _Flagged(self.codes[rows], self.similarities[rows], self.flags[rows])


@dataclass
class Comparison:
    """The listed `pairs`, all the `groups`, the `bars` that flag a pair, and `notes` to read."""

    pairs: list[Pair]
    groups: list[Group]
    bars: Measures
    notes: list[str]
    # Whether it is of one repository's functions, whose groups are ranked by their saved lines.
    finds_clones: bool
    index: SourceCollection = field(repr=False)
    # None if the index's units are compared with each other.
    new_units: list[SourceUnit] | None = field(repr=False)
    tally: Tally = field(repr=False)
    _search: PairSearch = field(repr=False)
    _rows: dict[SourceUnit, int] = field(repr=False)

    def highest(self) -> Floats:
        """Each unit's similarity with its nearest other; with new units, each of theirs."""
        return self._search.highest()

    def matches(self, first: SourceUnit, second: SourceUnit) -> list[Match]:
        """As `SourceIndex.matches`, for the two units of a pair."""
        return self._search.space.features.matches(self._rows[first], self._rows[second])


def compare(
    index: SourceCollection,
    new: list[SourceUnit] | None = None,
    threshold: float | None = None,
    top: int | None = None,
    tally: Tally | None = None,
    *,
    min_size: int | None = None,
    is_accepted: Callable[[list[SourceUnit]], bool] = lambda _: False,
    leniency: float = 1,
) -> Comparison:
    """As `SourceIndex.compare`. With `new` units, only the pairs that have one of those.

    A group that `is_accepted` is left out, with its pairs. `leniency` multiplies the bars.
    """
    if threshold is not None and not 0 <= checks.real("threshold", threshold) <= 1:
        raise ValueError(f"threshold must be a similarity from 0 to 1, not {threshold:g}")
    top = None if top is None else checks.count("top", top)
    corpus, space = _company(index, new)
    units, kind, sizes = corpus.units, index._reading[0], space.features.sizes
    min_size = SMALL * (kind == "function") if min_size is None else min_size
    rows, first_new = np.flatnonzero(sizes >= min_size), len(units) - len(new or units)
    search = PairSearch(space, rows, corpus.owners, first_new, index.n_jobs, index.verbose)
    notes = []
    if small := len(units) - len(rows):
        notes.append(f"left out {counted(small, kind)} of under {min_size} nodes; see --min-size")

    finds_clones = kind == "function" and all(unit.owner is None for unit in units)
    is_relative = threshold is None and not finds_clones
    bars = Measures(CLONES if threshold is None else threshold, np.inf, np.inf)
    if is_relative:
        bars, remarks = _class_bars(search)
        notes += remarks
    flagged = _flagged(search, Measures(*(leniency * bar for bar in bars)), is_relative)
    groups = _groups(search, flagged, units, finds_clones)
    if accepted := [group for group in groups if is_accepted(group.units)]:
        notes.append(f"left out {counted(len(accepted), 'group')} that the baseline accepts")
        groups = [group for group in groups if not is_accepted(group.units)]

    row_of = {unit: row for row, unit in enumerate(units)}
    if top is None and threshold is None:
        top = TOP if finds_clones else max(TOP, sum(len(group.links) for group in groups))
    listed, count = _listed(search, flagged, groups, row_of, top, finds_clones)
    pairs = _pairs(search, listed, units)
    notes.append(f"flagged {counted(count, 'pair')} in {counted(len(groups), 'group')}")
    if len(pairs) < count:
        notes[-1] += f", and listed {len(pairs):,}; --top {count} lists them all"
    elif is_relative and top is not None:
        others = _most_similar(search, flagged.codes, top + 1 - count)
        pairs += _pairs(search, others, units)[: top - count]
        if len(pairs) > count:
            notes[-1] += f"; also listed {counted(len(pairs) - count, 'unflagged pair')}"
        if count + len(others.codes) > top:
            notes[-1] += "; --top lists more"
    return Comparison(
        pairs, groups, bars, notes, finds_clones, index, new, tally or Tally(), search, row_of
    )


def _company(index: SourceCollection, new: list[SourceUnit] | None) -> tuple[Corpus, Space]:
    """New units come last, and stand for any entries of their files."""
    if new is None:
        corpus, space = index._searchable()
    else:
        origins = {unit.origin for unit in new}
        corpus = Corpus([unit for unit in index._units if unit.origin not in origins] + new)
        space = index._space_of(corpus.units)
    if len(corpus.units) < 2:
        hint = (
            "; if each entry is a submission, use --layout class" if index.unit == "folder" else ""
        )
        raise ValueError(f"comparing takes two {index.unit}s or more, not {[*corpus.rows]}{hint}")
    return corpus, space


def _class_bars(search: PairSearch) -> tuple[Measures, list[str]]:
    """New units are a class of their own, if they are enough."""
    features = search.space.features
    rows = search.rows[(features.sizes[search.rows] >= SMALL) & (features.lengths[search.rows] > 0)]
    if len(set(search.owners[new_rows := rows[rows >= search.first_new]])) >= MIN_STUDENTS:
        rows = new_rows
    return bars_of(search.space, rows, search.owners[rows], search.n_jobs)


def _flagged(search: PairSearch, bars: Measures, is_relative: bool) -> _Flagged:
    least = min(bars.similarity, SURE_SIMILARITY) if is_relative else bars.similarity
    similar, values = search.similar(max(least, _LEAST_SIMILARITY))
    found = [similar, similar[:0], similar[:0]]
    if is_relative:
        sizes = search.space.features.sizes
        smaller = sizes[search.decoded(similar)].min(axis=1)
        found[0] = similar[np.where(values >= bars.similarity, SMALL, SURE_SIZE) <= smaller]
        large = search.among(sizes >= SMALL)
        found[1] = large.contained(bars.containment) if bars.containment <= 1 else similar[:0]
        found[2] = large.sharing_a_part(bars.shared_part)
    codes = np.unique(np.concatenate(found))
    similarities, is_known = np.empty(len(codes)), np.isin(codes, similar)
    similarities[is_known] = values[np.isin(similar, codes)]
    similarities[~is_known] = search.space.similarities(search.decoded(codes[~is_known]))
    # So that rounding does not decide the order of equal pairs.
    return _Flagged(
        codes, similarities.round(12), np.column_stack([np.isin(codes, some) for some in found])
    )


def _listed(
    search: PairSearch,
    flagged: _Flagged,
    groups: list[Group],
    row_of: dict[SourceUnit, int],
    top: int | None,
    by_group: bool,
) -> tuple[_Flagged, int]:
    """The `top` pairs of these groups, and how many they have in all.

    Every group gets its links before any gets its other pairs, so that a ring hides nobody.
    """
    ranks, links = np.full(len(row_of), -1), list[list[int]]()
    for rank, group in enumerate(groups):
        ranks[[row_of[unit] for unit in group.units]] = rank
        links += ([row_of[link.first], row_of[link.second]] for link in group.links)
    is_link = np.isin(flagged.codes, search.coded(np.array(links, np.intp).reshape(-1, 2)))
    ranks = ranks[search.decoded(flagged.codes)[:, 0]]
    order = np.lexsort((-flagged.similarities, ranks * by_group))
    order = order[ranks[order] >= 0]
    chosen = np.sort(np.argsort(~is_link[order], kind="stable")[:top])
    return flagged.taking(order[chosen]), len(order)


def _most_similar(search: PairSearch, but: Indices, count: int) -> _Flagged:
    """The search widens until it has so many."""
    for least in (0.4, 0.2, 0.1, _LEAST_SIMILARITY):
        codes, values = search.similar(least)
        if (is_other := ~np.isin(codes, but)).sum() >= count:
            break
    codes, values = codes[is_other], values[is_other].round(12)
    best = np.argsort(-values, kind="stable")[:count]
    return _Flagged(codes[best], values[best], np.zeros((len(best), len(Measures._fields)), bool))


def _pairs(search: PairSearch, found: _Flagged, units: list[SourceUnit]) -> list[Pair]:
    """A new unit comes before an old one."""
    rows, space = search.decoded(found.codes), search.space
    measures = found.similarities, space.containments(rows), space.shared_parts(rows, search.n_jobs)
    rows = np.where(rows[:, :1] < search.first_new, rows[:, ::-1], rows)
    return [
        Pair(units[i], units[j], a, b, c, tuple(compress(Measures._fields, flags)))
        for (i, j), (a, b, c), flags in zip(
            rows.tolist(), np.column_stack(measures).tolist(), found.flags.tolist(), strict=True
        )
    ]


def _groups(
    search: PairSearch, flagged: _Flagged, units: list[SourceUnit], by_lines: bool
) -> list[Group]:
    """The best first: by saved lines, or by their most similar pair."""
    distances = 2 - flagged.similarities, tuple(search.decoded(flagged.codes).T)
    forest = csgraph.minimum_spanning_tree(sparse.csr_matrix(distances, (len(units),) * 2))
    labels = csgraph.connected_components(forest, directed=False)[1]
    chosen = np.searchsorted(flagged.codes, search.coded(np.column_stack(forest.nonzero())))
    chosen = chosen[np.lexsort((chosen, -flagged.similarities[chosen]))]
    pairs = _pairs(search, flagged.taking(chosen), units)
    links: dict[int, list[Pair]] = {}
    members: dict[int, set[int]] = {}
    for rows, pair in zip(search.decoded(flagged.codes[chosen]).tolist(), pairs, strict=True):
        links.setdefault(labels[rows[0]], []).append(pair)
        members.setdefault(labels[rows[0]], set()).update(rows)
    groups = []
    for label, rows in members.items():
        lines = [units[row].nodes().lines_of_code() for row in rows]
        in_order = [units[row] for row in sorted(rows)]
        groups.append(Group(in_order, links[label], sum(lines) - max(lines)))
    return sorted(groups, key=lambda group: -group.saved_lines * by_lines)
