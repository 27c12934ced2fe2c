"""A first pass that proposes whole frames: annotations under each intent that is plausible."""

import math
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from treekernels import _core
from treekernels.batches import Floats
from treekernels.learners.base import check_part
from treekernels.learners.classifier import KernelClassifier
from treekernels.running import running
from treekernels.tagging.base import MARGIN_RIVALS, ListTagger, Tagger
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.composite import Composite, with_jobs
from treekernels.tagging.concepts.sequences import words_of
from treekernels.tagging.taggers.chain import CRFTagger
from treekernels.tagging.taggers.templates import with_closed_ranges
from treekernels.tagging.words.classes import WordClasses

# The log-odds that one unit of an SVM's margin is worth.
_INTENT_WEIGHT = 6.0
_MOST_INTENTS = 3
# An intent that is this far behind the best, in log-odds, is not tried.
_INTENT_REACH = 8.0
# An intent excludes a slot if they never met in training, but by chance would have this often.
_EXPECTED_MEETINGS = 5


class Proposal(NamedTuple):
    tags: list[str]
    score: float
    intent: Any = None  # None from a first pass that knows no intents.


def lower_words(sentences: list[Any]) -> list[list[str]]:
    return [[word.lower() for word in words_of(tokens)] for tokens in sentences]


def intent_scores(classifier: Any, intents: list[Any], sentences: list[Any]) -> Floats:
    """Sentences × intents. A classifier without decision values gives 0 to its choice, else −9."""
    if classifier is None or not sentences:
        return np.zeros((len(sentences), len(intents)))
    words = lower_words(sentences)
    if isinstance(classifier, KernelClassifier) and hasattr(classifier, "decision_function"):
        scores = np.asarray(classifier.decision_function(words))
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return scores[:, list(map(classifier.classes_.tolist().index, intents))]
    chosen = np.asarray(classifier.predict(words)).tolist()
    return np.array([[0.0 if own == intent else -9.0 for intent in intents] for own in chosen])


class IntentTagger(Composite, ListTagger):
    """A classifier of intents, and a CRF that reads the intent as one more column of each token.

    A proposal's score is log P(intent) + log P(tags | intent), up to a constant.
    """

    _stored = (*Tagger._stored, "tagger_", "intent_", "intents_", "excluded_")

    def __init__(
        self, tagger: CRFTagger, intent: Any, *, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.tagger = tagger
        self.intent = intent
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: list[Any], y: list[list[str]], intents: list[Any]) -> Self:
        """`y` is in IOB2."""
        numbers = {intent: number for number, intent in enumerate(dict.fromkeys(intents))}
        own_numbers = [numbers[intent] for intent in intents]
        sentences = list(map(_with_intent, X, own_numbers))
        width = next((len(own[0]) - 1 for own in sentences if own), 1)
        given = with_closed_ranges(self.tagger._templates(width), width)
        features = f"{given} F:0:{width} F:-2..2:0:lower/F:0:{width}"
        self.tagger_ = self._fitted(clone(self.tagger).set_params(features=features), sentences, y)
        self.intents_, self.intent_ = list(numbers), None
        if len(numbers) > 1:
            self.intent_ = self._fitted(self.intent, lower_words(X), intents)
        self.excluded_ = _excluded_tags(y, own_numbers)
        self.n_columns_, self.scheme_ = width, self.tagger_.scheme_
        return self

    def proposals(self, X: list[Any], count: int, reach: float = np.inf) -> list[list[Proposal]]:
        """Each sentence's best frames, the best first. Those `reach` behind it may be left out."""
        classifier = with_jobs(self.intent_, self.n_jobs)
        odds = _INTENT_WEIGHT * intent_scores(classifier, self.intents_, X)
        odds -= odds.max(axis=1, keepdims=True)
        ranks = np.argsort(-odds, kind="stable").argsort()
        rows, intents = np.nonzero((odds > -_INTENT_REACH) & (ranks < _MOST_INTENTS))
        tried = list(zip(rows.tolist(), intents.tolist(), strict=True))
        sentences = [_with_intent(X[row], intent) for row, intent in tried]
        with running(self.n_jobs) as run:
            read = _core.Sentences(sentences, self.n_columns_ + 1, 0)
            tags, scores = self.tagger_._best_lists(read, count, run)
        flat, starts = replace(tags, names=_in_iob2(*tags.names)).flat(), tags.starts.tolist()
        found: list[list[Proposal]] = [[] for _ in X]
        firsts = accumulate(map(len, scores), initial=0)
        for (row, intent), own, first in zip(tried, scores, firsts, strict=False):
            paths = flat[starts[first] : starts[first + len(own)]].reshape(len(own), -1)
            found[row] += self._frames(paths, own, intent, float(odds[row, intent]), reach)
        return [sorted(own, key=lambda frame: -frame.score)[:count] for own in found]

    def _frames(
        self, paths: Any, scores: list[float], intent: int, odds: float, reach: float
    ) -> list[Proposal]:
        # The listed annotations hold nearly all the probability, so they normalise it.
        shift = odds - scores[0] - math.log(sum(math.exp(score - scores[0]) for score in scores))
        excluded, label = set(self.excluded_[intent]), self.intents_[intent]
        frames: list[Proposal] = []
        for at, score in enumerate(scores):
            if frames and frames[0].score - (score + shift) > reach:
                break
            if excluded.isdisjoint(tags := paths[at].tolist()):
                frames.append(Proposal(tags, score + shift, label))
        if frames:
            return frames
        return [
            Proposal(
                ["O" if tag in excluded else tag for tag in paths[0]], scores[0] + shift, label
            )
        ]

    def _best_lists(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[Tags, list[list[float]]]:
        # More than asked for, since an intent may exclude the first few.
        found = self.proposals(sentences.tokens(), max(count, MARGIN_RIVALS))
        return as_paths([distinct_tags(own)[:count] for own in found])

    def _word_classes(self) -> WordClasses:
        tagger: CRFTagger = self.tagger_
        return tagger._word_classes()

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if len(check_part(self.intents_, list)) != 1 or self.intent_ is not None:
            known = check_part(self.intent_, KernelClassifier).classes_.tolist()
            if set(known) != set(self.intents_):
                raise ValueError("its classifier does not fit its intents")
        is_sound = check_part(self.tagger_, CRFTagger).n_columns_ == self.n_columns_ + 1
        if not is_sound or len(list(map(set, self.excluded_))) != len(self.intents_):
            raise ValueError("its tagger does not fit its intents")


def distinct_tags(proposals: list[Proposal]) -> list[tuple[list[str], float]]:
    """Without their intents. Of those that differ in the intent alone, the first counts."""
    first: dict[tuple[str, ...], tuple[list[str], float]] = {}
    for tags, score, _ in proposals:
        first.setdefault(tuple(tags), (tags, score))
    return list(first.values())


def as_paths(lists: list[list[tuple[list[str], float]]]) -> tuple[Tags, list[list[float]]]:
    paths = Tags.of(tags for own in lists for tags, _ in own)
    return paths, [[score for _, score in own] for own in lists]


@lru_cache(16)
def _in_iob2(*names: str) -> list[str]:
    """From IOBES. For one utterance, this is far quicker than `Tags.in_scheme`."""
    return [{"S": "B", "E": "I"}.get(name[0], name[0]) + name[1:] for name in names]


def _with_intent(tokens: list[Any], intent: int) -> list[tuple[str, ...]]:
    cell = str(intent)
    return [(token, cell) if isinstance(token, str) else (*token, cell) for token in tokens]


def _excluded_tags(y: list[list[str]], intents: list[int]) -> list[list[str]]:
    """For each intent, the tags of the slots that it excludes."""
    suffixes = [{tag[1:] for tag in tags if tag != "O"} for tags in y]
    met = {(intent, name) for intent, own in zip(intents, suffixes, strict=True) for name in own}
    slots, sizes = Counter(name for own in suffixes for name in own), Counter(intents)
    return [
        [
            prefix + name
            for name, count in sorted(slots.items())
            if (intent, name) not in met and count * sizes[intent] >= _EXPECTED_MEETINGS * len(y)
            for prefix in "BI"
        ]
        for intent in range(len(sizes))
    ]
