"""Choosing the best of each list of candidates."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags, check_random_state

from treekernels import _core, checks
from treekernels.batches import Floats, Indices, as_batch
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.vector import LinearKernel
from treekernels.learners import targets
from treekernels.learners.base import KernelEstimator
from treekernels.learners.gram import cache_bytes
from treekernels.learners.problems.duals import LOSSES, Dual
from treekernels.learners.ranking.queries import NO_PAIRS, preference_pairs
from treekernels.learners.training import Training, TrainingSet, training_run
from treekernels.parameters import parameters
from treekernels.scoring.candidates import CandidateLists
from treekernels.scoring.kernel import ListScorer


@parameters
class Reranker(KernelEstimator[ListScorer]):
    """Learns from n-best lists and their losses to choose each list's best candidate.

    It trains on the preference kernel of (better, worse) pairs. That is a difference of kernel
    values, so the model gives each candidate a score of its own.

    Parameters
    ----------
    kernel : kernel or function f(X, Y)
        On single candidates. Error messages number those through all lists.
    learner : "svm" or "perceptron"
        The perceptron is averaged.
    C, loss
        For the SVM, as in `SVC`.
    pairs : "best" or "all"
        For the SVM: the best of a list against each worse one, or all pairs of unequal loss.
    epochs, random_state
        For the perceptron: its passes, and the seed of their order.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    kernel: Any
    _: KW_ONLY
    learner: str = "svm"
    C: float = 1.0
    loss: str = "hinge"
    pairs: str = "best"
    epochs: int = 5
    random_state: Any = 0
    tol: float = 0.001
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    _scorer_class = ListScorer

    __metadata_request__fit: ClassVar = {"base_scores": True}
    __metadata_request__predict: ClassVar = {"base_scores": True}
    __metadata_request__decision_function: ClassVar = {"base_scores": True}
    __metadata_request__score: ClassVar = {"base_scores": True}

    def fit(self, X: Any, y: Any, base_scores: Any = None, sample_weight: Any = None) -> Self:
        """X holds lists of candidates, y their losses, and `base_scores` their first-pass scores.

        `sample_weight` has one number per list.
        """
        learner = checks.choice("learner", self.learner, ["svm", "perceptron"])
        if self._is_precomputed():
            raise ValueError("Reranker needs a kernel on candidates, not 'precomputed'")
        lists = CandidateLists.of(X)
        losses = lists.numbers("y", y)
        weights = targets.sample_weights(sample_weight, len(lists.starts) - 1)
        spans = [span for span, weight in zip(lists.spans(), weights, strict=True) if weight]
        spans = [span for span in spans if np.ptp(losses[span]) > 0]
        if not spans:
            raise ValueError(NO_PAIRS)
        base, spread = np.zeros(len(losses)), 1.0
        if base_scores is not None:
            base, spread = lists.standardised(lists.numbers("base_scores", base_scores))
        # Of equal losses, the best is the first pass's choice.
        best = [span.start + int(np.lexsort((-base[span], losses[span]))[0]) for span in spans]
        weights = np.repeat(weights, np.diff(lists.starts))

        encoded = self._encoded(TrainingSet(kernel := as_kernel(self.kernel), lists.candidates))
        with training_run(self) as run:
            bound = (encoded.kernel or kernel)._bind_all(encoded.examples, run)
            if base_scores is not None:
                feature = LinearKernel()._bind_all(base[:, None], run)
                bound = _core.add([bound, feature], range(len(base)))
            gram = _core.Gram.cached(bound, cache_bytes(self.cache_size), run)
            training = Training(encoded, gram, self, run)
            if learner == "svm":
                dual = self._dual(spans, best, losses, weights)
                expansion, _ = training.model(training.solve([dual]))
            else:
                coefficients = self._perceptron(training, spans, best, losses, weights)
                expansion = training.expansion(coefficients[None], np.zeros(1))
        weight = float(expansion.matrix.dot(base[expansion.support])[0] / spread)
        self.scorer_ = ListScorer(expansion, None if base_scores is None else weight)
        return self

    @property
    def base_weight_(self) -> float | None:
        """The weight of the first-pass score; None if fitted without one."""
        return self.scorer_.base_weight

    def decision_function(self, X: Any, base_scores: Any = None) -> list[Floats]:
        """For each list, its candidates' scores."""
        return self._scorer().decision_function(X, base_scores)

    def predict(self, X: Any, base_scores: Any = None) -> Indices:
        """The index of each list's best candidate."""
        return self._scorer().predict(X, base_scores)

    def score(self, X: Any, y: Any, base_scores: Any = None, sample_weight: Any = None) -> float:
        """The share of lists in which the chosen candidate has the lowest loss."""
        X = as_batch(X)
        lists = CandidateLists.of(X)
        losses = lists.numbers("y", y)
        chosen = losses[lists.starts[:-1] + self.predict(X, base_scores)]
        lowest = np.minimum.reduceat(losses, lists.starts[:-1])
        return targets.weighted_mean(chosen == lowest, sample_weight)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = False
        return tags

    def _dual(self, spans: list[slice], best: list[int], losses: Floats, weights: Floats) -> Dual:
        rows = [np.arange(span.start, span.stop) for span in spans]
        if checks.choice("pairs", self.pairs, ["best", "all"]) == "all":
            better, worse = preference_pairs(-losses, rows)
        else:
            rows = [span[losses[span] > losses[top]] for span, top in zip(rows, best, strict=True)]
            better, worse = np.repeat(best, list(map(len, rows))), np.concatenate(rows)
        costs = checks.positive("C", self.C) * weights[better]
        return Dual.of_preferences(better, worse, costs, checks.choice("loss", self.loss, LOSSES))

    def _perceptron(
        self,
        training: Training,
        spans: list[slice],
        best: list[int],
        losses: Floats,
        weights: Floats,
    ) -> Floats:
        """Moves from the top-scoring worse candidate to the best, unless that scores higher."""
        random = check_random_state(self.random_state)
        epochs = checks.count("epochs", self.epochs)
        order = np.concatenate([random.permutation(len(spans)) for _ in range(epochs)])
        scores, coefficients = np.zeros(len(losses)), np.zeros(len(losses))
        for time, number in enumerate(training.tracked(order.tolist())):
            span, top = spans[number], best[number]
            worse = np.where(losses[span] > losses[top], scores[span], -np.inf)
            if worse.max() >= scores[top]:
                pair, step = [top, span.start + int(worse.argmax())], [weights[top], -weights[top]]
                scores += training.combine_rows(pair, step)
                coefficients[pair] += np.multiply(step, 1 - time / len(order))
        return coefficients
