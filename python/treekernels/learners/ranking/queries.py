"""Items grouped by query, and the pairs that a ranker learns from."""

from typing import Any

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.learners import targets

NO_PAIRS = "there is no pair to learn from: every list has one sample, or only equal values of y"
_MAX_PAIRS = 50_000_000


def group_queries(qid: Any, count: int) -> dict[Any, Indices]:
    """Each query's rows. Without ids there is the one query None."""
    if qid is None:
        return {None: np.arange(count)}
    ids, indices = targets.distinct(targets.as_labels(qid, count, "qid"), "qid")
    rows = np.split(np.argsort(indices, kind="stable"), np.cumsum(np.bincount(indices)))
    return dict(zip(ids.tolist(), rows[:-1], strict=True))


def preference_pairs(grades: Floats, queries: list[Indices]) -> tuple[Indices, Indices]:
    """The rows of the higher and of the lower grade, for all such pairs within a query."""
    rows = np.concatenate(queries)
    query = np.repeat(np.arange(len(queries)), list(map(len, queries)))
    rows = rows[np.lexsort((grades[rows], query))]
    # Now each row is better than those from its query's start to its grade's start.
    opens_query = np.diff(query, prepend=-1) != 0
    opens_grade = opens_query | (np.diff(grades[rows], prepend=0) != 0)
    query_start, grade_start = (
        np.maximum.accumulate(np.where(opens, np.arange(len(rows)), 0))
        for opens in (opens_query, opens_grade)
    )
    counts = grade_start - query_start
    if (total := counts.sum()) == 0:
        raise ValueError(NO_PAIRS)
    if total > _MAX_PAIRS:
        raise ValueError(
            f"the lists hold {total:,} pairs, and the limit is {_MAX_PAIRS:,}; "
            "pass qid to split them, or use fewer distinct values of y"
        )
    offsets = np.repeat(query_start - (np.cumsum(counts) - counts), counts)
    return np.repeat(rows, counts), rows[np.arange(total) + offsets]
