"""The scorers of kernel models whose answer is a number."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import checks
from treekernels.batches import Floats, Indices, size
from treekernels.encoders.base import Encoder
from treekernels.running import answering, running
from treekernels.scoring.base import Scorer
from treekernels.scoring.candidates import CandidateLists
from treekernels.scoring.expansion import Expansion, Finish


@dataclass(eq=False, repr=False)
class KernelScorer(Scorer):
    expansion: Expansion

    @property
    def n_examples_held_(self) -> int:
        """How many training examples it holds, whole or as what its kernel reads of them."""
        encoders = self.expansion.kernel._encoders() if self.expansion.kernel else []
        in_encoders: int = sum(getattr(encoder, "n_examples_held_", 0) for encoder in encoders)
        return size(self.expansion.examples) + in_encoders

    def can_score(self, X: Any) -> NDArray[np.bool_]:
        """False for an example in which the kernel finds nothing, such as DNA that is all N."""
        with answering(X, self.n_jobs) as run:
            return self.expansion.can_score(X, run)

    def _scores(self, X: Any, finish: Finish = np.asarray) -> Floats:
        with answering(X, self.n_jobs, self.verbose) as run:
            return self.expansion.scores(X, run, finish)

    def _output_count(self) -> int:
        return 1

    def _check_loaded(self) -> None:
        with running(self.n_jobs) as run:
            checks.part(self.expansion, Expansion).check(self._output_count(), run)


class NumberScorer(KernelScorer):
    """The scorer of a regressor, such as `SVR`."""

    def predict(self, X: Any) -> Floats:
        """A number per example."""
        return self._scores(X)[:, 0]

    def decision_function(self, X: Any) -> Floats:
        """The same as `predict`."""
        return self.predict(X)


@dataclass(eq=False, repr=False)
class RankScorer(NumberScorer):
    """The scorer of a `RankSVM`."""

    has_queries: bool


class OutlierScorer(KernelScorer):
    """The scorer of a `OneClassSVM`."""

    def decision_function(self, X: Any) -> Floats:
        """Positive inside the boundary. The lower it is, the more unusual the example."""
        return self._scores(X)[:, 0]

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for a usual example, and −1 for an unusual one."""
        return self._decide(self.decision_function(X))

    def score_samples(self, X: Any) -> Floats:
        """The decision value without the intercept."""
        return np.asarray(self.decision_function(X) - self.expansion.intercept)

    def _decide(self, decisions: Floats) -> NDArray[np.intp]:
        return np.where(decisions > 0, 1, -1)


@dataclass(eq=False, repr=False)
class ListScorer(KernelScorer):
    """The scorer of a `Reranker`."""

    base_weight: float | None

    def decision_function(self, X: Any, base_scores: Any = None) -> list[Floats]:
        """For each list, its candidates' scores."""
        if (base_scores is None) != (self.base_weight is None):
            fitted = "without" if self.base_weight is None else "with"
            raise ValueError(f"this model was fitted {fitted} base_scores, so use it {fitted} them")
        lists = CandidateLists.of(X)
        scores = self._scores(lists.candidates)[:, 0]
        if self.base_weight is not None:
            scores += self.base_weight * lists.numbers("base_scores", base_scores)
        return [scores[span] for span in lists.spans()]

    def predict(self, X: Any, base_scores: Any = None) -> Indices:
        """The index of each list's best candidate."""
        lists = self.decision_function(X, base_scores)
        return np.array([scores.argmax() for scores in lists], np.intp)

    def _check_loaded(self) -> None:
        if self.base_weight is not None:
            checks.real("base_weight", self.base_weight)
        super()._check_loaded()


def behind(scorer: Scorer, encoders: list[Encoder]) -> Scorer:
    """The scorer of a pipeline, from those of its last step and the encoders of the others."""
    for encoder in reversed(encoders):
        last = checks.part(scorer, KernelScorer)
        if not checks.part(encoder, Encoder)._is_fitted():
            raise ValueError("an encoder lacks its state")
        moved = replace(last, expansion=last.expansion.behind(encoder))
        scorer = moved.using(scorer.n_jobs, scorer.verbose)
    return scorer
