"""Learning to rank from pairs within queries."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np

from treekernels import checks
from treekernels.batches import Floats, as_batch, size
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.problems.duals import LOSSES, Dual
from treekernels.learners.ranking.metrics import ranking_scores
from treekernels.learners.ranking.queries import group_queries, preference_pairs
from treekernels.pairs import as_pairs, first_texts
from treekernels.parameters import parameters
from treekernels.scoring.kernel import RankScorer


@parameters
class RankSVM(KernelEstimator[RankScorer]):
    """Learns f with f(a) − f(b) ≥ 1 − ξ wherever a has a higher y than b in one query.

    Parameters
    ----------
    kernel, C
        As in `SVC`. C is the cost per pair.
    loss : "squared_hinge" or "hinge"
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.

    Examples
    --------
    >>> X, grades, queries = [[3, 0], [1, 0], [5, 9], [4, 9]], [1, 0, 1, 0], ["a", "a", "b", "b"]
    >>> ranker = tk.RankSVM(tk.LinearKernel()).fit(X, grades, queries)
    >>> (-ranker.predict([[2, 5], [7, 5], [4, 5]])).argsort().tolist()  # The best first
    [1, 2, 0]
    """

    kernel: Any
    _: KW_ONLY
    C: float = 1.0
    loss: str = "squared_hinge"
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    _scorer_class = RankScorer

    __metadata_request__fit: ClassVar = {"qid": True}
    __metadata_request__score: ClassVar = {"qid": True}

    def fit(self, X: Any, y: Any, qid: Any = None, sample_weight: Any = None) -> Self:
        """Learns from items, their grades and their query ids, in any order.

        Without `qid` all items are one list; but where they are pairs of texts, those with the same
        first text are. A preference's weight is the product of its items' weights.
        """
        loss = checks.choice("loss", self.loss, LOSSES)
        count = size((data := self._training_set(X)).examples)
        if qid is None and data.kernel and data.kernel._takes_pairs():
            qid = first_texts(as_pairs(data.examples, range(count)))
        grades = targets.as_numbers("y", y, count)
        weights = targets.sample_weights(sample_weight, count)
        queries = [rows[weights[rows] > 0] for rows in group_queries(qid, count).values()]
        better, worse = preference_pairs(grades, queries)
        costs = checks.positive("C", self.C) * weights[better] * weights[worse]
        dual = Dual.of_preferences(better, worse, costs, loss)
        with self._training(self._encoded(data)) as training:
            expansion, [self.n_iter_] = training.model(training.solve([dual]))
        self.scorer_ = RankScorer(expansion, has_queries=qid is not None)
        return self

    def predict(self, X: Any) -> Floats:
        """A score per item: the higher, the better within its query."""
        return self._scorer().predict(self._checked(X))

    def decision_function(self, X: Any) -> Floats:
        """The same as `predict`."""
        return self.predict(X)

    def score(self, X: Any, y: Any, qid: Any = None, sample_weight: Any = None) -> float:
        """The mean NDCG of the queries, with grades counted from 0 or from the lowest, if less.

        A query weighs the mean of its items' weights.
        """
        expansion = self._scorer().expansion
        if qid is None and expansion.kernel and expansion.kernel._takes_pairs():
            X = as_pairs(X := as_batch(X), range(size(X)), expansion.column_names)
            qid = first_texts(X)
        if self._scorer().has_queries and qid is None:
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
        return targets.weighted_mean([query.ndcg for query in found.values()], shares)
