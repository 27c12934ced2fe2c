"""What all taggers share."""

import copy
import math
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from treekernels import checks
from treekernels.learners.base import ScoringEstimator, StructuredEstimator, check_part
from treekernels.learners.targets import sample_weights
from treekernels.tagging.chunks.metrics import paired_tags
from treekernels.tagging.chunks.schemes import Chunks
from treekernels.tagging.scorers.base import NBest, NBestScorer, SentenceScorer, TagScorer

Classes: TypeAlias = Mapping[str, Collection[str]] | None
Scoring = TypeVar("Scoring", bound=SentenceScorer)
Tagging = TypeVar("Tagging", bound=TagScorer)
Listing = TypeVar("Listing", bound=NBestScorer)


class SentenceEstimator(StructuredEstimator, ScoringEstimator[Scoring]):
    """No `ClassifierMixin`: model selection would try to stratify lists of tags."""

    # The fitted attributes that a model file holds: the scorer, and any estimators inside.
    _stored: ClassVar[tuple[str, ...]] = ("scorer_",)
    _scorer_class: ClassVar[type[SentenceScorer]]

    @property
    def n_examples_held_(self) -> int:
        """How many training sentences can be read from a model file of it, whole or in part."""
        return self._scorer().n_examples_held_

    def __setattr__(self, name: str, value: object) -> None:
        """Two parameters count without a new fit, so the scorer follows them."""
        if name in ("beam", "n_best") and "scorer_" in vars(self):
            self.scorer_ = copy.copy(self.scorer_)
            setattr(self.scorer_, name, checks.count(name, value))
        super().__setattr__(name, value)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        for value in (getattr(self, name) for name in self._stored[1:]):
            for part in value if isinstance(value, list) else filter(None, [value]):
                check_part(part, BaseEstimator)


class Tagger(SentenceEstimator[Tagging]):
    @property
    def n_columns_(self) -> int:
        """How many columns a token has."""
        return self._scorer().n_columns

    @property
    def scheme_(self) -> str | None:
        """That of the training data; None for plain tags."""
        return self._scorer().scheme

    def predict(self, X: Any) -> list[list[str]]:
        """A list of tags per sentence, in the scheme of the training data."""
        return self._scorer().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Chunk F1 from 0 to 1; for plain tags, such as parts of speech, the accuracy.

        A sentence's weight applies to each of its chunks or tokens.
        """
        gold, predicted = paired_tags(y, self.predict(X))
        weights = sample_weights(sample_weight, len(gold.starts) - 1)
        weights = np.repeat(weights, np.diff(gold.starts))
        if self.scheme_ is None:
            right, total = weights[gold.flat() == predicted.flat()].sum(), weights.sum()
        else:
            ours, theirs = Chunks(gold).spans(), Chunks(predicted).spans()
            right = 2 * math.fsum(weights[first] for _, first, _ in ours & theirs)
            total = math.fsum(weights[first] for _, first, _ in [*ours, *theirs])
        return float(right / total) if total else 0.0


class ListTagger(Tagger[Listing]):
    """A tagger that ranks whole annotations."""

    def nbest(self, X: Any, n: int) -> NBest:
        """For each sentence, its n best `(tags, score)`, best first; fewer if it has no more."""
        return self._scorer().nbest(X, n)
