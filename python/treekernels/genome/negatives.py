"""Negatives for peaks: on the same chromosome, as long, and as rich in GC and in repeats.

Candidates are sorted into the cells of a grid over those two shares. A peak's window takes a random
one from the nearest cell that has any left.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import log2

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Floats, Indices
from treekernels.genome.reference import Genome
from treekernels.genome.regions import Region

_STEPS = 50  # Of the grid, so that two windows in one cell differ by under 2 points.
_CANDIDATES_PER_WINDOW, _MAX_CANDIDATES = 4000, 1 << 20
_PIECE = 1 << 20
# For each byte: whether it is G or C, in a repeat, and no base.
_TRAITS = np.array(
    [[chr(n) in letters for n in range(256)] for letters in ("GCgc", "acgt", "ACGTacgt")]
) ^ np.array([[False], [False], [True]])


def matched_negatives(
    windows: list[Region], peaks: list[Region], genome: Genome, random_state: int
) -> list[tuple[Region, Region]]:
    """Windows, each with its negative. Negatives hold no N, and overlap no peak, window or other.

    A window is left out if its chromosome has no more room.
    """
    random, pairs = np.random.default_rng(random_state), []
    occupied = _by_chromosome([*peaks, *windows])
    for chromosome, wanted in _by_chromosome(windows).items():
        is_taken = np.zeros(genome.lengths[chromosome], bool)
        for region in occupied[chromosome]:
            is_taken[region.start : region.end] = True
        # Windows of nearly one length share their candidates. The longest are hardest to place.
        groups = defaultdict(list)
        for window in sorted(wanted, key=_length, reverse=True):
            groups[round(16 * log2(_length(window)))].append(window)
        pools = _candidates(genome, chromosome, list(groups.values()), random)
        for group, (starts, shares) in zip(groups.values(), pools, strict=True):
            grid = _Grid(starts, shares, random)
            for window, target in zip(group, composition(group, genome), strict=True):
                for start in grid.nearest(target):
                    if not (place := is_taken[start : start + _length(window)]).any():
                        place[:] = True
                        pairs.append((window, window._replace(start=start, end=start + len(place))))
                        break
    return pairs


def composition(regions: list[Region], genome: Genome) -> Floats:
    """For each, its shares of GC and of repeats."""
    each = [_traits(genome, *region[:3])[:2].mean(axis=1) for region in regions]
    return np.reshape(each, (-1, 2))


def _traits(genome: Genome, chromosome: str, start: int, end: int) -> NDArray[np.bool_]:
    letters = np.frombuffer(genome.bases(chromosome, start, end).encode(), np.uint8)
    return np.asarray(_TRAITS.take(letters, axis=1))


def _length(region: Region) -> int:
    return region.end - region.start


def _by_chromosome(regions: Iterable[Region]) -> dict[str, list[Region]]:
    found = defaultdict(list)
    for region in regions:
        found[region.chromosome].append(region)
    return found


def _candidates(
    genome: Genome, chromosome: str, groups: list[list[Region]], random: np.random.Generator
) -> Iterator[tuple[Indices, Floats]]:
    """For each group, evenly spread starts without an N, and their compositions."""
    total, sizes = genome.lengths[chromosome], [_length(group[0]) for group in groups]
    counts = (min(_MAX_CANDIDATES, _CANDIDATES_PER_WINDOW * len(group)) for group in groups)
    strides = [max(4, total // count) for count in counts]
    found: list[list[tuple[Indices, Floats]]] = [[] for _ in groups]
    for first in range(0, total, _PIECE):
        traits = _traits(genome, chromosome, first, first + _PIECE + max(sizes))
        sums = np.zeros((3, traits.shape[1] + 1), np.int32)
        np.cumsum(traits, axis=1, out=sums[:, 1:])
        for size, stride, parts in zip(sizes, strides, found, strict=True):
            starts = np.arange(random.integers(stride), min(_PIECE, sums.shape[1] - size), stride)
            shares = (sums[:, starts + size] - sums[:, starts]).T / size
            is_whole = shares[:, 2] == 0
            parts.append((first + starts[is_whole], shares[is_whole, :2]))
    for parts in found:
        yield np.concatenate([part[0] for part in parts]), np.vstack([part[1] for part in parts])


class _Grid:
    def __init__(self, starts: Indices, shares: Floats, random: np.random.Generator) -> None:
        order, cells = random.permutation(len(starts)), np.rint(shares * _STEPS).astype(np.int16)
        keys = cells[:, 0] * (_STEPS + 1) + cells[:, 1]
        order = order[np.argsort(keys[order], kind="stable")]
        _, self._next, counts = np.unique(keys[order], return_index=True, return_counts=True)
        self._starts, self._ends = starts[order], self._next + counts
        self._gc, self._repeats = (cells[order[self._next]] / _STEPS).T

    def nearest(self, target: Floats) -> Iterator[int]:
        """Uses up the starts that it gives. GC counts double: it tells more about a sequence."""
        distances = 2 * np.abs(self._gc - target[0]) + np.abs(self._repeats - target[1])
        while len(left := np.flatnonzero(self._next < self._ends)):
            cell = left[distances[left].argmin()]
            for at in range(self._next[cell], self._ends[cell]):
                self._next[cell] = at + 1
                yield int(self._starts[at])
