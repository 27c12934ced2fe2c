"""How alike two units must be to stand out from their class.

The numbers were chosen on classes of Code Jam's and POJ-104's solutions, with copies planted.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Floats, Indices
from treekernels.source.features import Features
from treekernels.source.space import Space

# Fewer nodes than this are too few to tell a copy from chance, or to be worth merging.
SMALL = 40
# A class needs so many students, and so many when near-copies count as one.
MIN_STUDENTS, _MIN_DISTINCT = 5, 3.5
# In any class, a pair is flagged from this similarity if both have so many nodes.
SURE_SIMILARITY, SURE_SIZE = 0.9, 150

# The quartiles come from a sample of so many students and about so many units.
_MAX_STUDENTS, _MAX_UNITS = 100, 600
# A larger class has more pairs that are alike by chance.
_USUAL_CLASS = 60


class Measures(NamedTuple):
    similarity: float
    containment: float
    shared_part: float


# A bar is so many interquartile ranges above the upper quartile, and more in a small class.
_RANGES, _RANGES_FOR_ONE_STUDENT = np.array(Measures(3, 3, 5)), 10
# It is also so far above the median: for the first two, as a share of the way to 1.
_MARGINS = np.array(Measures(0.35, 0.42, 35))
# These are added to the margins each time that a class above the usual grows by a factor of e.
_GROWTH = np.array(Measures(0.04, 0.05, 12))
# Those of a class that is too small to tell.
_FIXED = Measures(np.inf, np.inf, 200)


def bars_of(
    space: Space, rows: Indices, owners: Indices, n_jobs: int | None
) -> tuple[Measures, list[str]]:
    """The least value of each measure that flags a pair, and what the user should know of them.

    The class is these rows of the space. `owners` has a number for each of them.
    """
    features, (_, students) = space.features, np.unique(owners, return_inverse=True)
    is_given = _are_given(features, rows, students)
    rows, students = rows[~is_given], students[~is_given]
    votes = np.bincount(students, features.votes[rows]) / np.bincount(students)
    count, distinct, notes = len(votes), votes.sum(), []
    if is_given.any():
        notes.append(
            "most students hand in some of the same code unchanged, which is flagged but sets no "
            "bar: if it is starter code, name it with --base"
        )
    if count >= MIN_STUDENTS and features.common_share > 0.5:
        notes.append(
            "most of the code is in nearly all of them, and counts for little: "
            "it is starter code, or they all had one source"
        )
    if count < MIN_STUDENTS or distinct < _MIN_DISTINCT:
        size = f"{count} with enough code"
        size += f", or {distinct:.0f} without near-copies" * (count >= MIN_STUDENTS)
        notes.append(
            f"this class is too small to tell what stands out ({size}), "
            "so only long and nearly equal code is flagged"
        )
        return _FIXED, notes

    chosen = np.random.default_rng(0).permutation(count)[:_MAX_STUDENTS]
    fitting = np.searchsorted(np.bincount(students)[chosen].cumsum(), _MAX_UNITS, "right")
    chosen = chosen[: max(fitting, 2 * MIN_STUDENTS)]
    best = _best_of_students(space, [rows[students == one] for one in chosen], n_jobs)
    # A ring of copiers counts as one student, or it would set the bar for itself.
    weights = np.outer(votes[chosen], votes[chosen])[np.triu_indices(len(chosen), 1)]
    low, median, high = np.transpose([_quartiles(values, weights) for values in best])
    fence = high + (_RANGES + _RANGES_FOR_ONE_STUDENT / distinct) * (high - low)
    margins = _MARGINS + _GROWTH * max(0, log(count / _USUAL_CLASS))
    margins[:2] *= 1 - median[:2]
    bars = Measures(*np.maximum(fence, median + margins).tolist())
    if bars.similarity > 1:
        notes.append("these programs are too alike for any similarity to stand out")
    return bars, notes


def _are_given(features: Features, rows: Indices, students: Indices) -> NDArray[np.bool_]:
    """Which units most students have beside their own work. Those would raise every bar to 1."""
    count = len(set(students))
    if count < MIN_STUDENTS:
        return np.zeros(len(rows), bool)
    # Units of one size whose vectors have one length are equal, but for chance.
    keys = np.column_stack([features.sizes[rows], features.lengths[rows].round(9)])
    kinds = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    holders = np.bincount(np.unique(kinds * count + students) // count)
    is_common = 2 * holders[kinds] > count
    return np.asarray(is_common & np.isin(students, students[~is_common]))


def _best_of_students(space: Space, rows: list[Indices], n_jobs: int | None) -> list[Floats]:
    """By measure, for each pair of students the best value of their units."""
    # Of a student with very many units, the largest.
    most, sizes = _MAX_UNITS // MIN_STUDENTS, space.features.sizes
    rows = [some[np.argsort(-sizes[some], kind="stable")[:most]] for some in rows]
    every, students = np.concatenate(rows), np.repeat(range(len(rows)), list(map(len, rows)))
    first, second = np.nonzero(students[:, None] < students)
    pairs = np.column_stack([every[first], every[second]])
    plain, vectors = space.features.vectors(every), space.vectors(every)
    cosines = (plain @ plain.T).toarray()[first, second]
    measured = (
        (vectors @ vectors.T)[first, second] if isinstance(vectors, np.ndarray) else cosines,
        space.containments(pairs, cosines),
        space.shared_parts(pairs, n_jobs),
    )
    best = np.zeros((len(measured), len(rows), len(rows)))
    for matrix, values in zip(best, measured, strict=True):
        np.maximum.at(matrix, (students[first], students[second]), values)
    return [matrix[np.triu_indices(len(rows), 1)] for matrix in best]


def _quartiles(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values)
    shares = weights[order].cumsum() / weights.sum()
    return values[order][np.searchsorted(shares, [0.25, 0.5, 0.75])]
