"""MAP, MRR and NDCG."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treekernels import checks
from treekernels.batches import Floats
from treekernels.learners import targets
from treekernels.learners.ranking.queries import group_queries


class QueryScores(NamedTuple):
    """How well the items of one query are ordered."""

    average_precision: float
    reciprocal_rank: float
    ndcg: float


@dataclass(frozen=True)
class RankingScores:
    """The means over the queries, and `per_query` by query id."""

    map: float
    mrr: float
    ndcg: float
    per_query: dict[Any, QueryScores]


def ranking_scores(y: Any, scores: Any, qid: Any = None, *, k: int | None = None) -> RankingScores:
    """How well `scores` order the items of each query.

    An item is relevant if its y is above 0, and that y is its gain in NDCG, which `k` cuts off.
    Queries without a relevant item are left out. The order of the rows never matters: tied items
    share their gain, and for MAP and MRR they count as scikit-learn's average precision does and
    with the relevant ones last.
    """
    grades = targets.as_numbers("y", y, len(y))
    scores = targets.as_numbers("scores", scores, len(grades))
    cutoff = len(grades) if k is None else checks.count("k", k)
    per_query = {
        query: _score_query(grades[rows].clip(min=0), scores[rows], cutoff)
        for query, rows in group_queries(qid, len(grades)).items()
        if (grades[rows] > 0).any()
    }
    if not per_query:
        raise ValueError("no query has a relevant item, whose y is above 0")
    average_precision, reciprocal_rank, ndcg = np.mean(list(per_query.values()), axis=0).tolist()
    return RankingScores(average_precision, reciprocal_rank, ndcg, per_query)


def _score_query(gains: Floats, scores: Floats, cutoff: int) -> QueryScores:
    _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    hits, ranks = np.bincount(tie, gains > 0), np.cumsum(sizes)
    first = np.flatnonzero(hits)[0]
    discounts = 1 / np.log2(np.arange(2, min(cutoff, len(gains)) + 2))
    shared_gains = np.repeat(np.bincount(tie, gains) / sizes, sizes)
    return QueryScores(
        float(hits @ (np.cumsum(hits) / ranks) / hits.sum()),
        float(1 / (ranks[first] - hits[first] + 1)),
        float(shared_gains[:cutoff] @ discounts / (np.sort(gains)[::-1][:cutoff] @ discounts)),
    )
