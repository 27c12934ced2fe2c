"""From an utterance to its intent and slots."""

from collections.abc import Hashable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treekernels.batches import as_batch, as_list, items
from treekernels.kernels.string import SpectrumKernel
from treekernels.learners.base import check_part
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.svm.svc import SVC
from treekernels.learners.targets import weighted_mean
from treekernels.sentences.sentence import Sentence
from treekernels.tagging.base import SEQUENCES, Tagger
from treekernels.tagging.composite import Composite, with_jobs
from treekernels.tagging.concepts.reranking import RerankingTagger
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.frames.slots import Frame, frames_of, place_slots, tags_of


class FrameParser(Composite):
    """Turns utterances into frames: `{"intent": ..., "slots": [...]}`.

    An utterance is a text, which is split at white space, or a list of tokens. A slot is
    `{"name": ..., "value": ..., "start": ..., "end": ...}`, where the value is `words[start:end]`
    joined by spaces. Slots keep their order, and a name may recur.

    Parameters
    ----------
    tagger : tagger or None
        For the slots. None is `RerankingTagger()`.
    intent : classifier or None
        It gets each utterance as a list of words in lower case. None is
        `SVC(SpectrumKernel(2, min_length=1), C=10)`.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    tagger_ : the fitted tagger
    intent_ : the fitted classifier; None if all training frames have one intent
    intents_ : the intents that it knows
    """

    _stored = ("tagger_", "intent_", "intents_")

    def __init__(
        self,
        tagger: Any = None,
        *,
        intent: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.tagger = tagger
        self.intent = intent
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _defaults(self) -> dict[str, Any]:
        return {"tagger": RerankingTagger(), "intent": SVC(SpectrumKernel(2, min_length=1), C=10)}

    def fit(self, X: Any, y: Any) -> Self:
        """y holds a frame per utterance.

        A slot without `start` and `end`, or a `(name, value)` pair, is the first free place where
        its value occurs. In place of the slots, a list with a tag per word works too.
        """
        sentences = _sentences(X)
        intents, slots = _taken_apart(y, sentences)
        tags = [tags_of(own, len(tokens)) for own, tokens in zip(slots, sentences, strict=True)]
        known, intent = list(dict.fromkeys(intents)), None
        if len(known) > 1:
            intent = self._fitted(self._part("intent"), _lower(sentences), intents)
        self.tagger_ = self._fitted(self._part("tagger"), sentences, tags)
        self.intent_, self.intents_ = intent, known
        return self

    def predict(self, X: Any) -> list[Frame]:
        """A frame per utterance, of plain values that `json.dumps` takes."""
        check_is_fitted(self)
        sentences = _sentences(X)
        tags = with_jobs(self.tagger_, self.n_jobs, self.verbose).predict(sentences)
        return frames_of(sentences, tags, self._intents(sentences))

    def parse(self, utterance: Any) -> Frame:
        """The frame of one utterance."""
        return self.predict([utterance])[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of frames whose intent and slots are all right."""
        sentences = _sentences(X)
        gold = zip(*_taken_apart(y, sentences), strict=True)
        found = zip(*_taken_apart(self.predict(sentences), sentences), strict=True)
        are_right = [a == b for a, b in zip(gold, found, strict=True)]
        return weighted_mean(are_right, sample_weight) if sentences else 0.0

    def _intents(self, sentences: list[Any]) -> list[Any]:
        if self.intent_ is None or not sentences:
            return self.intents_ * len(sentences)
        found = with_jobs(self.intent_, self.n_jobs).predict(_lower(sentences))
        return list(np.asarray(found).tolist())

    def _check_loaded(self) -> None:
        check_part(self.tagger_, Tagger)
        if len(check_part(self.intents_, list)) != 1 or self.intent_ is not None:
            check_part(self.intent_, KernelClassifier)


def _sentences(X: Any) -> list[list[Any]]:
    sentences = []
    for number, own in enumerate(items(as_batch(X))):
        if not isinstance(own, str | list | tuple | np.ndarray | Sentence):
            raise TypeError(
                f"utterance {number} must be a text or a list of tokens, not {own!r:.40}"
            )
        sentences.append(own.split() if isinstance(own, str) else list(own))
        if not all(
            isinstance(t, str) or (isinstance(t, SEQUENCES) and len(t) and isinstance(t[0], str))
            for t in sentences[-1]
        ):
            raise TypeError(f"utterance {number}: a token must be a str or a tuple of them")
    return sentences


def _lower(sentences: list[list[Any]]) -> list[list[str]]:
    return [[word.lower() for word in words_of(tokens)] for tokens in sentences]


def _taken_apart(y: Any, sentences: list[list[Any]]) -> tuple[list[Any], list[list[Concept]]]:
    if len(frames := as_list(y)) != len(sentences):
        raise ValueError(f"there are {len(sentences)} utterances, but {len(frames)} frames")
    intents, slots = [], []
    for number, (frame, words) in enumerate(zip(frames, _lower(sentences), strict=True)):
        if not isinstance(frame, Mapping) or not {"intent", "slots"} <= frame.keys():
            raise TypeError(
                f'frame {number} must have an "intent" and "slots", not be {frame!r:.60}'
            )
        if not isinstance(intent := frame["intent"], Hashable) or isinstance(intent, tuple):
            raise TypeError(
                f"frame {number} must have one intent, such as a str, not {intent!r:.40}"
            )
        intents.append(intent.item() if isinstance(intent, np.generic) else intent)
        try:
            slots.append(place_slots(frame["slots"], words))
        except (TypeError, ValueError) as error:
            raise ValueError(f"frame {number}: {error}") from None
    return intents, slots
