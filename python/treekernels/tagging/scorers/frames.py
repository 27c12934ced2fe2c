"""The scorer of a frame parser."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from treekernels import checks
from treekernels.batches import Floats, as_batch, items
from treekernels.encoders.base import check_texts
from treekernels.formats.spans import Extent, Span
from treekernels.parameters import parameters
from treekernels.tagging.concepts.sequences import Concept, concepts_of, words_of
from treekernels.tagging.frames.readings import Reading
from treekernels.tagging.frames.slots import Frame
from treekernels.tagging.scorers.base import (
    SentenceScorer,
    TagScorer,
    as_paths,
    best_with_margins,
    distinct_tags,
)
from treekernels.tagging.scorers.confidence import (
    CHUNK_EVIDENCE,
    Confidence,
    chunk_evidence,
    on_three_scales,
)
from treekernels.tagging.scorers.intents import Intents, IntentScorer
from treekernels.tagging.scorers.reranking import RerankingScorer
from treekernels.tagging.texts.tokeniser import Tokeniser

# An intent's score, its lead over the next, and the share of the words that training had.
_UTTERANCE_EVIDENCE = 3
FRAME_EVIDENCE, SLOT_EVIDENCE = _UTTERANCE_EVIDENCE + 6, _UTTERANCE_EVIDENCE + CHUNK_EVIDENCE


class Parses(NamedTuple):
    readings: list[Reading]
    intents: list[Hashable]
    slots: list[list[Concept]]  # These count tokens, not words.
    margins: list[Floats]


@parameters
class FrameScorer(SentenceScorer):
    tagger: TagScorer
    intents: Intents
    tokeniser: Tokeniser | None = None  # Without one, a text is split at white space.
    confidences: tuple[Confidence, Confidence] | None = None  # Of frames, and of slots.

    def predict(self, X: Any, *, details: bool = False) -> list[Frame]:
        """A frame per utterance. With `details`, it has confidences and offsets."""
        parses = self._parse(X, checks.flag("details", details) and self.confidences is not None)
        frames: list[Frame] = [
            {"intent": intent, "slots": [reading.slot(slot, details) for slot in slots]}
            for reading, intent, slots in zip(*parses[:3], strict=True)
        ]
        if details and self.confidences is None:
            for answer in [*frames, *(slot for frame in frames for slot in frame["slots"])]:
                answer["confidence"] = None
        elif details and self.confidences:
            evidence = self._evidence(parses)
            of_frames, of_slots = map(iter, map(Confidence.of, self.confidences, evidence))
            for frame, value in zip(frames, of_frames, strict=True):
                for slot in frame["slots"]:
                    slot["confidence"] = next(of_slots)
                # A frame is right only if each of its slots is.
                frame["confidence"] = min([value, *(s["confidence"] for s in frame["slots"])])
        return frames

    def parse(self, utterance: Any, *, details: bool = False) -> Frame:
        """The frame of one utterance. `details` is as in `predict`."""
        return self.predict([utterance], details=details)[0]

    def spans(self, texts: Any) -> list[list[Span]]:
        """Each text's slots, as a tagger's `spans` gives them."""
        check_texts(texts := items(as_batch(texts)), range(len(texts)))
        return [
            [_as_span(text, slot) for slot in frame["slots"]]
            for text, frame in zip(texts, self.predict(texts, details=True), strict=True)
        ]

    def _parse(self, X: Any, with_margins: bool) -> Parses:
        readings = [Reading(x, at, self.tokeniser) for at, x in enumerate(items(as_batch(X)))]
        sentences = [reading.tokens for reading in readings]
        tagger = self.tagger.using(self.n_jobs, self.verbose)
        if isinstance(tagger, RerankingScorer) and isinstance(tagger.base, IntentScorer):
            rows = [tokens for batch in tagger._sentences(sentences) for tokens in batch.tokens()]
            tags, intents, margins = [], [], []
            for proposals in tagger._reranked(rows, is_whole=with_margins):
                tags.append(proposals[0].tags)
                intents.append(proposals[0].intent)
                if with_margins:
                    leads = best_with_margins(*as_paths([distinct_tags(proposals)]))[1]
                    margins.append(leads / tagger.base_weight)
        else:
            intents = self.intents.predict(sentences, self.n_jobs)
            tags, margins = (
                tagger._with_margins(sentences) if with_margins else (tagger.predict(sentences), [])
            )
        return Parses(readings, intents, concepts_of(tags), margins)

    def _evidence(self, parses: Parses) -> tuple[Floats, Floats]:
        """A row for each frame, and one for each slot."""
        assert self.tokeniser is not None
        sentences = [reading.tokens for reading in parses.readings]
        scores = self.intents.scores(sentences, self.n_jobs)
        columns = np.fromiter(map(self.intents.labels.index, parses.intents), np.intp)
        best = scores[chosen := (np.arange(len(scores)), columns)]
        scores[chosen] = scores.min(axis=1)
        shares = [self.tokeniser.known_share(words_of(tokens)) for tokens in sentences]
        whole = np.column_stack([best, best - scores.max(axis=1), shares])
        # The least margin, and a middling one, which tells one doubt from many.
        least = [(m.min(), np.median(m)) if len(m) else (0, 0) for m in parses.margins]
        repeated = np.repeat(whole, list(map(len, parses.slots)), axis=0)
        return (
            np.hstack([whole, on_three_scales(np.reshape(least, (-1, 2)))]),
            np.hstack([repeated, chunk_evidence(parses.margins, parses.slots)]),
        )

    def _check_loaded(self) -> None:
        checks.part(self.tagger, TagScorer)
        checks.part(self.intents, Intents)
        if self.tokeniser is not None or self.confidences is not None:
            checks.part(self.tokeniser, Tokeniser)
        if self.confidences is not None:
            for part, width in zip(self.confidences, (FRAME_EVIDENCE, SLOT_EVIDENCE), strict=True):
                checks.part(part, Confidence).check(width)


def _as_span(text: str, slot: Span) -> Span:
    span = Extent(slot["name"], slot["char_start"], slot["char_end"]).as_span(text)
    return span if slot["confidence"] is None else span | {"confidence": slot["confidence"]}
