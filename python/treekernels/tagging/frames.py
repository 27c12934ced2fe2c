"""From an utterance to its intent and slots."""

from collections.abc import Hashable, Mapping
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.utils import Tags as EstimatorTags
from sklearn.utils.validation import check_is_fitted

from treekernels.batches import as_batch, items
from treekernels.kernels.string import SpectrumKernel
from treekernels.learners.base import check_part
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.svc import SVC
from treekernels.tagging.base import Tagger
from treekernels.tagging.composite import Composite, with_jobs
from treekernels.tagging.concepts import Concept, concepts_of, words_of
from treekernels.tagging.reranking_tagger import RerankingTagger
from treekernels.tagging.schemes import Tags

Frame: TypeAlias = dict[str, Any]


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
        tags = [_tags(own, len(tokens)) for own, tokens in zip(slots, sentences, strict=True)]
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

    def score(self, X: Any, y: Any) -> float:
        """The share of frames whose intent and slots are all right."""
        sentences = _sentences(X)
        gold = zip(*_taken_apart(y, sentences), strict=True)
        found = zip(*_taken_apart(self.predict(sentences), sentences), strict=True)
        return sum(a == b for a, b in zip(gold, found, strict=True)) / max(1, len(sentences))

    def _intents(self, sentences: list[Any]) -> list[Any]:
        if self.intent_ is None or not sentences:
            return self.intents_ * len(sentences)
        found = with_jobs(self.intent_, self.n_jobs).predict(_lower(sentences))
        return list(np.asarray(found).tolist())

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags

    def _check_loaded(self) -> None:
        check_part(self.tagger_, Tagger)
        if len(check_part(self.intents_, list)) != 1 or self.intent_ is not None:
            check_part(self.intent_, KernelClassifier)


def frames_of(sentences: list[Any], tags: list[list[str]], intents: list[Any]) -> list[Frame]:
    frames = []
    for tokens, concepts, intent in zip(
        sentences, concepts_of(Tags.of(tags)), intents, strict=True
    ):
        words = words_of(tokens)
        slots = [
            {"name": name, "value": " ".join(words[start:end]), "start": start, "end": end}
            for name, start, end in concepts
        ]
        frames.append({"intent": intent, "slots": slots})
    return frames


def _sentences(X: Any) -> list[list[Any]]:
    sentences = []
    for number, own in enumerate(items(as_batch(X))):
        if not isinstance(own, str | list | tuple | np.ndarray):
            raise TypeError(
                f"utterance {number} must be a text or a list of tokens, not {own!r:.40}"
            )
        sentences.append(own.split() if isinstance(own, str) else list(own))
        if not all(
            isinstance(t, str) or (isinstance(t, list | tuple) and t and isinstance(t[0], str))
            for t in sentences[-1]
        ):
            raise TypeError(f"utterance {number}: a token must be a str or a tuple of them")
    return sentences


def _lower(sentences: list[list[Any]]) -> list[list[str]]:
    return [[word.lower() for word in words_of(tokens)] for tokens in sentences]


def _taken_apart(y: Any, sentences: list[list[Any]]) -> tuple[list[Any], list[list[Concept]]]:
    if len(frames := list(y)) != len(sentences):
        raise ValueError(f"there are {len(sentences)} utterances, but {len(frames)} frames")
    intents, slots = [], []
    for number, (frame, words) in enumerate(zip(frames, _lower(sentences), strict=True)):
        if not isinstance(frame, Mapping) or not {"intent", "slots"} <= frame.keys():
            raise TypeError(
                f'frame {number} must have an "intent" and "slots", not be {frame!r:.60}'
            )
        if not isinstance(intent := frame["intent"], Hashable):
            raise TypeError(
                f"frame {number} must have one intent, such as a str, not {intent!r:.40}"
            )
        intents.append(intent.item() if isinstance(intent, np.generic) else intent)
        try:
            slots.append(_concepts(frame["slots"], words))
        except (TypeError, ValueError) as error:
            raise ValueError(f"frame {number}: {error}") from None
    return intents, slots


def _concepts(slots: Any, words: list[str]) -> list[Concept]:
    slots = list(slots.items() if isinstance(slots, Mapping) else slots)
    if slots and all(isinstance(slot, str) for slot in slots):
        if len(slots) != len(words):
            raise ValueError(f"it has {len(words)} words, but {len(slots)} tags")
        return concepts_of(Tags.of([slots]))[0]
    concepts, free = [], set(range(len(words)))
    slots = [
        s if isinstance(s, Mapping) else dict(zip(("name", "value"), s, strict=True)) for s in slots
    ]
    # Those that say where they are take their places first, and then the longest values.
    for slot in sorted(slots, key=lambda s: ("start" not in s, -len(str(s.get("value"))))):
        spans = _places(slot, words)
        if (span := next((span for span in spans if span and free >= set(span)), None)) is None:
            raise ValueError(f"the slot {slot} is not in the utterance, or overlaps another")
        free -= set(span)
        concepts.append(Concept(slot["name"], span.start, span.stop))
    return sorted(concepts, key=lambda concept: concept.start)


def _places(slot: Mapping[str, Any], words: list[str]) -> list[range]:
    has_place = {"start", "end"} <= slot.keys()
    if not isinstance(slot.get("name"), str) or not (has_place or "value" in slot):
        raise ValueError(f'a slot needs a "name", and a "value" or a "start" and "end": {slot}')
    value = str(slot.get("value")).lower().split()
    if has_place:
        spans = [range(slot["start"], min(slot["end"], len(words) + 1))]
    else:
        spans = [range(start, start + len(value)) for start in range(len(words))]
    if "value" not in slot:
        return spans
    return [span for span in spans if " ".join(words[span.start : span.stop]).split() == value]


def _tags(concepts: list[Concept], length: int) -> list[str]:
    tags = ["O"] * length
    for concept in concepts:
        tags[concept.start : concept.end] = concept.tags()
    return tags
