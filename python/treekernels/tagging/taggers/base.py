"""What all taggers share."""

import copy
import math
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from treekernels import checks
from treekernels.batches import as_batch, items
from treekernels.encoders.base import Encoder
from treekernels.encoders.embedding import Embedding
from treekernels.formats.spans import Span
from treekernels.learners.base import ScoringEstimator, StructuredEstimator, check_part
from treekernels.learners.targets import sample_weights
from treekernels.tagging.chunks.metrics import paired_tags
from treekernels.tagging.chunks.schemes import Chunks
from treekernels.tagging.scorers.base import NBest, NBestScorer, SentenceScorer, TagScorer
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.recall import Recall, bonus_for
from treekernels.tagging.texts.offsets import peek_for_texts
from treekernels.tagging.texts.tokeniser import PLAIN
from treekernels.tagging.texts.training import extents_of, tagged_texts
from treekernels.tagging.words.context import embedding_once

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

    def spans(self, texts: Any) -> list[list[Span]]:
        """Each text's spans, with `name`, `value`, `char_start` and `char_end`.

        The value is `text[char_start:char_end]`. A model with confidences adds `confidence`.
        """
        return self._scorer().spans(texts)

    @classmethod
    def _outside_parameters(cls) -> dict[str, type[Encoder]]:
        return {"embedding": Embedding} if hasattr(cls, "embedding") else {}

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
    recall: Recall
    # Whether tagging takes a good share of the time of a fit.
    _is_slow_to_tag: ClassVar[bool] = False

    @property
    def n_columns_(self) -> int:
        """How many columns a token has."""
        return self._scorer().n_columns

    @property
    def scheme_(self) -> str | None:
        """The tagging scheme of the training data, such as "IOB2"; None for plain tags."""
        return self._scorer().scheme

    @property
    def recall_(self) -> float:
        """The bonus that each chunk gets."""
        return self._scorer().bonus

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from lists of tokens and their lists of tags, or from texts and their spans.

        A span is `{"name": ..., "char_start": ..., "char_end": ...}`, and may lie inside a word.
        """
        X, tokeniser = items(as_batch(X)), PLAIN
        if peek_for_texts(X)[1]:
            X, y, tokeniser = tagged_texts(X, extents_of(X, y))
        data = TaggedSentences.of(X, y)
        with embedding_once():
            self._fit(data, bonus_for(self.recall, data, self._trial()))
        if data.width == 1:
            tags = data.tags_in("IOB2").lists()
            self.scorer_.tokeniser = tokeniser.having_seen(data.sentences.words(), tags)
        return self

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        """Sets `scorer_`."""
        raise NotImplementedError

    def _trial(self) -> Any:
        """A spare tagger on which to try bonuses; None if it can take none."""
        return copy.copy(self)

    def predict(self, X: Any) -> list[list[Any]]:
        """Each sentence's tags, in the scheme of the training data; or each text's spans."""
        return self._scorer().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The F1 of chunks or spans; for plain tags, such as parts of speech, the accuracy.

        A sentence's weight applies to each of its chunks or tokens.
        """
        X, has_texts = peek_for_texts(X)
        if has_texts:
            return _span_f1(X := items(as_batch(X)), y, self.spans(X), sample_weight)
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


def _span_f1(texts: list[str], gold: object, found: object, sample_weight: object) -> float:
    pairs = list(zip(extents_of(texts, gold), extents_of(texts, found), strict=True))
    weights = sample_weights(sample_weight, len(texts))
    total = weights @ [len(ours) + len(theirs) for ours, theirs in pairs]
    right = weights @ [len({*ours} & {*theirs}) for ours, theirs in pairs]
    return float(2 * right / total) if total else 0.0
