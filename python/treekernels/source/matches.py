"""Which lines of two units are behind their score.

Runs of equal nodes are tiled greedily, the longest first (Wise 1993), so moved code is found where
it went. A stretch of such tiles then weighs what the shared features of its nodes add to the score.
"""

import heapq
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from treekernels.batches import Floats
from treekernels.source.features import Features
from treekernels.source.nodes import Integers, Nodes
from treekernels.source.unit import SourceUnit

Lines: TypeAlias = tuple[int, int]
Match: TypeAlias = tuple[Lines, Lines, float]

# In nodes: the shortest tile, and the longest gap that a match bridges on either side.
_MIN_TILE, _MAX_GAP = 6, 10
# In repetitive code, a run is tried against only so many of its equals on either side.
_MAX_TWINS = 8


def matches_of(features: Features, first: SourceUnit, second: SourceUnit) -> list[Match]:
    a, b = first.nodes(), second.nodes()
    vectors = features.vectors_of([first, second])
    terms = vectors[0].multiply(vectors[1]).tocsr()
    shares_a, shares_b = (_shares(features, own, terms) for own in (a, b))
    in_a, in_b = _tiled(a.label_hashes().tolist(), b.label_hashes().tolist())
    # Starter code has no share, so it splits a tile.
    counts = (shares_a[in_a] > 0) & (shares_b[in_b] > 0)
    in_a, in_b = in_a[counts], in_b[counts]
    steps = np.diff([in_a, in_b])
    cuts = 1 + np.flatnonzero(((steps < 1) | (steps > _MAX_GAP)).any(axis=0))
    found = [
        (
            _lines(a, ours),
            _lines(b, theirs),
            float(shares_a[ours].sum() + shares_b[theirs].sum()) / 2,
        )
        for ours, theirs in zip(np.split(in_a, cuts), np.split(in_b, cuts), strict=True)
        if len(ours)
    ]
    return sorted(found, key=lambda match: -match[2])


def _shares(features: Features, nodes: Nodes, terms: Any) -> Floats:
    """By node. A feature's term of the score is spread evenly over its occurrences."""
    columns, owners = features.occurrences(nodes)
    distinct, which, counts = np.unique(columns, return_inverse=True, return_counts=True)
    each = terms[:, distinct].toarray()[0] / counts
    return np.asarray(np.bincount(owners, each[which], len(nodes)), float)


def _lines(nodes: Nodes, matched: Integers) -> Lines:
    """A node that reaches past the match gives only its first line. A file's root gives none."""
    matched = matched[1:] if matched[0] == 0 and len(matched) > 1 else matched
    # Nor does a node that is matched without its first child, such as a class of starter code.
    while len(matched) > 1 and nodes.sizes[matched[0]] > 1 and matched[1] > matched[0] + 1:
        matched = matched[1:]
    is_inside = matched + nodes.sizes[matched] <= matched[-1] + nodes.sizes[matched[-1]]
    last = np.where(is_inside, nodes.last_lines[matched], nodes.first_lines[matched])
    return int(nodes.first_lines[matched].min()), int(last.max())


def _tiled(a: list[int], b: list[int]) -> tuple[Integers, Integers]:
    """The nodes of a that are in a tile, in order, and their partners in b."""
    shortest = min(_MIN_TILE, len(a), len(b))
    partners, is_free = np.full(len(a), -1), np.ones(len(b), bool)
    heapq.heapify(runs := list(_runs(a, b, shortest)))
    while runs:
        minus_length, i, j = heapq.heappop(runs)
        free = (partners[i : i - minus_length] < 0) & is_free[j : j - minus_length]
        if free.all():
            partners[i : i + len(free)] = range(j, j + len(free))
            is_free[j : j + len(free)] = False
        elif free.any():
            edges = np.flatnonzero(np.diff(free, prepend=False, append=False))
            for start, stop in edges.reshape(-1, 2).tolist():
                if stop - start >= shortest:
                    heapq.heappush(runs, (start - stop, i + start, j + start))
    return np.flatnonzero(partners >= 0), partners[partners >= 0]


def _runs(a: list[int], b: list[int], shortest: int) -> Iterator[tuple[int, int, int]]:
    """Minus the length, and the two starts, of each run of equal labels."""
    starts: dict[tuple[int, ...], tuple[list[int], list[int]]] = {}
    for side, labels in enumerate((a, b)):
        for start in range(len(labels) - shortest + 1):
            starts.setdefault(tuple(labels[start : start + shortest]), ([], []))[side].append(start)
    seeds = {
        (i, j)
        for ours, theirs in starts.values()
        for rank, i in enumerate(ours)
        for j in theirs[max(0, min(rank, len(theirs)) - _MAX_TWINS) : rank + _MAX_TWINS]
    }
    for i, j in seeds:
        if (i - 1, j - 1) not in seeds:
            count = 1
            while (i + count, j + count) in seeds:
                count += 1
            yield 1 - count - shortest, i, j
