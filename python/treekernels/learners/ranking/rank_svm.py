"""Learning to rank from pairs within queries."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.problems.duals import LOSSES, Dual
from treekernels.learners.ranking.metrics import ranking_scores
from treekernels.learners.ranking.queries import group_queries, preference_pairs


class RankSVM(KernelEstimator):
    """Learns f with f(a) − f(b) ≥ 1 − ξ wherever a has a higher y than b in one query.

    Parameters
    ----------
    kernel, C
        As in `SVC`. C is the cost per pair.
    loss : "squared_hinge" or "hinge"
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*KernelEstimator._stored, "n_iter_", "has_queries_")

    __metadata_request__fit: ClassVar = {"qid": True}
    __metadata_request__score: ClassVar = {"qid": True}

    def __init__(
        self,
        kernel: Any,
        *,
        C: float = 1.0,
        loss: str = "squared_hinge",
        tol: float = 1e-3,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.loss = loss
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, qid: Any = None, sample_weight: Any = None) -> Self:
        """Learns from items, their grades and their query ids, in any order.

        Without `qid` all items are one list. A pair's weight is the product of its items' weights.
        """
        loss = checks.choice("loss", self.loss, LOSSES)
        batch = self._training_batch(X)
        grades = targets.as_numbers("y", y, size(batch))
        weights = targets.sample_weights(sample_weight, size(batch))
        queries = [rows[weights[rows] > 0] for rows in group_queries(qid, size(batch)).values()]
        better, worse = preference_pairs(grades, queries)
        costs = checks.positive("C", self.C) * weights[better] * weights[worse]
        dual = Dual.of_preferences(better, worse, costs, loss)
        with self._training(batch) as training:
            self.expansion_, [self.n_iter_] = training.model(training.solve([dual]))
        self.has_queries_ = qid is not None
        return self

    def predict(self, X: Any) -> Floats:
        """A score per item: the higher, the better within its query."""
        return self._scores(X)[:, 0]

    def decision_function(self, X: Any) -> Floats:
        """The same as `predict`."""
        return self.predict(X)

    def score(self, X: Any, y: Any, qid: Any = None, sample_weight: Any = None) -> float:
        """The mean NDCG of the queries, with grades counted from 0 or from the lowest, if less.

        A query weighs the mean of its items' weights.
        """
        check_is_fitted(self)
        if qid is None and self.has_queries_:
            raise ValueError(
                "this model was fitted with qid, so score needs qid too; in a search or "
                "cross-validation, call sklearn.set_config(enable_metadata_routing=True)"
            )
        scores = self.predict(X)
        grades = targets.as_numbers("y", y, len(scores))
        weights = targets.sample_weights(sample_weight, len(scores))
        found = ranking_scores(grades - np.min(grades, initial=0), scores, qid).per_query
        rows = group_queries(qid, len(scores))
        shares = [weights[rows[query]].mean() for query in found]
        return targets.weighted_mean([own.ndcg for own in found.values()], shares)
