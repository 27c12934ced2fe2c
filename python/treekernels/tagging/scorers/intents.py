"""A first pass that proposes whole frames: annotations under each intent that is plausible."""

import math
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Floats, Indices
from treekernels.lazy import kept
from treekernels.parameters import parameters
from treekernels.running import answering
from treekernels.scoring.classes import ClassScorer
from treekernels.tagging.concepts.sequences import words_of
from treekernels.tagging.scorers.base import (
    MARGIN_RIVALS,
    NBestScorer,
    Paths,
    Proposal,
    as_paths,
    distinct_tags,
)
from treekernels.tagging.scorers.features import ChainScorer
from treekernels.tagging.tagged import Rows, Tokens
from treekernels.tagging.words.classes import WordClasses

# The log-odds that one unit of an SVM's margin is worth.
_INTENT_WEIGHT = 6.0
_MOST_INTENTS = 3
# An intent that is this far behind the best, in log-odds, is not tried.
_INTENT_REACH = 8.0


@parameters
class Intents:
    labels: list[Hashable]
    classifier: Any  # A scorer, a classifier of the user's own, or None if there is one label.

    def predict(self, sentences: Sequence[Tokens], n_jobs: int | None) -> list[Hashable]:
        if (classifier := self.classifier) is None or not sentences:
            return self.labels * len(sentences)
        classifier = classifier.using(n_jobs) if isinstance(classifier, ClassScorer) else classifier
        return list(np.asarray(classifier.predict(lower_words(sentences))).tolist())

    def scores(self, sentences: Sequence[Tokens], n_jobs: int | None) -> Floats:
        """Sentences × labels. Without decision values, the choice gets 0 and the others −9."""
        if not isinstance(self.classifier, ClassScorer):
            chosen = self.predict(sentences, n_jobs)
            is_chosen = [[label == choice for label in self.labels] for choice in chosen]
            return np.where(is_chosen, 0.0, -9.0).reshape(-1, len(self.labels))
        scores = self.classifier.using(n_jobs).decision_function(lower_words(sentences))
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return scores.take(self._columns, axis=1)

    @kept
    def _columns(self) -> Indices:
        """Each label's place among the classifier's."""
        return np.array(list(map(self.classifier.classes_.tolist().index, self.labels)))

    def _check_loaded(self) -> None:
        if len(checks.part(self.labels, list)) != 1 or self.classifier is not None:
            known = checks.part(self.classifier, ClassScorer).classes_.tolist()
            if set(known) != set(self.labels):
                raise ValueError("its classifier does not fit its intents")


@parameters
class IntentScorer(NBestScorer):
    """A proposal's score is log P(intent) + log P(tags | intent), up to a constant."""

    _parts = ("tagger",)

    tagger: ChainScorer  # It reads the intent's number as one more column of each token.
    intents: Intents
    excluded: list[list[str]]  # By intent, the tags of the slots that it never has.

    def __post_init__(self) -> None:
        self._excluded = list(map(set, self.excluded))
        # The tagger's are in IOBES.
        iob2 = [{"S": "B", "E": "I"}.get(tag[0], tag[0]) + tag[1:] for tag in self.tagger.tags]
        self._tags = np.array(iob2, object)

    def _proposals(self, X: list[Rows], count: int, reach: float = np.inf) -> list[list[Proposal]]:
        rows = enumerate((_INTENT_WEIGHT * self.intents.scores(X, self.n_jobs)).tolist())
        tried = [(row, *pair) for row, scores in rows for pair in _plausible(scores)]
        sentences = [with_intent(X[row], intent) for row, intent, _ in tried]
        with answering(X, self.n_jobs) as run:
            read = _core.Sentences(sentences, self.n_columns + 1, 0)
            tags, scores = self.tagger._best_lists(read, count, run)
        flat, starts = self._tags.take(tags.ids), tags.starts.tolist()
        found: list[list[Proposal]] = [[] for _ in X]
        firsts = accumulate(map(len, scores), initial=0)
        for (row, intent, odds), ranked, first in zip(tried, scores, firsts, strict=False):
            paths = flat[starts[first] : starts[first + len(ranked)]].reshape(len(ranked), -1)
            found[row] += self._frames(paths, ranked, intent, odds, reach)
        return [sorted(frames, key=lambda frame: -frame.score)[:count] for frames in found]

    def _frames(
        self, paths: NDArray[Any], scores: list[float], intent: int, odds: float, reach: float
    ) -> list[Proposal]:
        # The listed annotations hold nearly all the probability, so they normalise it.
        shift = odds - scores[0] - math.log(sum(math.exp(score - scores[0]) for score in scores))
        excluded, label = self._excluded[intent], self.intents.labels[intent]
        frames: list[Proposal] = []
        for at, score in enumerate(scores):
            if frames and frames[0].score - (score + shift) > reach:
                break
            if excluded.isdisjoint(tags := paths[at].tolist()):
                frames.append(Proposal(tags, score + shift, label))
        if not frames:
            tags = ["O" if tag in excluded else tag for tag in paths[0]]
            frames.append(Proposal(tags, scores[0] + shift, label))
        return frames

    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths:
        # More than asked for, since an intent may exclude the first few.
        found = self._proposals(sentences.tokens(), max(count, MARGIN_RIVALS))
        return as_paths([distinct_tags(proposals)[:count] for proposals in found])

    def _word_classes(self) -> WordClasses:
        return self.tagger._word_classes()

    def _check_loaded(self) -> None:
        super()._check_loaded()
        is_sound = checks.part(self.tagger, ChainScorer).n_columns == self.n_columns + 1
        if not is_sound or len(self.excluded) != len(checks.part(self.intents, Intents).labels):
            raise ValueError("its tagger does not fit its intents")


def _plausible(scores: list[float]) -> list[tuple[int, float]]:
    """The intents to try, with their log-odds against the best."""
    best = max(scores)
    near = [(at, score - best) for at, score in enumerate(scores) if best - score < _INTENT_REACH]
    return sorted(sorted(near, key=lambda pair: -pair[1])[:_MOST_INTENTS])


def lower_words(sentences: Sequence[Tokens]) -> list[list[str]]:
    return [[word.lower() for word in words_of(tokens)] for tokens in sentences]


def with_intent(tokens: Tokens, intent: int) -> Rows:
    cell = str(intent)
    return [(token, cell) if isinstance(token, str) else (*token, cell) for token in tokens]
