"""A parser's answers: what speaks for them, and whether they are right."""

from typing import Any, NamedTuple

import numpy as np

from treekernels.batches import Floats
from treekernels.tagging.calibration.confidence import (
    CHUNK_EVIDENCE,
    chunk_evidence,
    on_three_scales,
)
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.frames.readings import Reading
from treekernels.tagging.frames.slots import taken_apart
from treekernels.tagging.frames.tokeniser import Tokeniser

# An intent's score, its lead over the next, and the share of the words that training had.
_UTTERANCE_EVIDENCE = 3
FRAME_EVIDENCE, SLOT_EVIDENCE = _UTTERANCE_EVIDENCE + 6, _UTTERANCE_EVIDENCE + CHUNK_EVIDENCE


class Parses(NamedTuple):
    intents: list[Any]
    slots: list[list[Concept]]  # These count tokens, not words.
    margins: list[Floats]


def evidence_of(
    readings: list[Reading],
    parses: Parses,
    scores: Floats,
    intents: list[Any],
    tokeniser: Tokeniser,
) -> tuple[Floats, Floats]:
    """A row for each frame, and one for each slot. It overwrites `scores`, those of the intents."""
    chosen = (
        np.arange(len(scores)),
        np.array([intents.index(i) for i in parses.intents], int),
    )
    best = scores[chosen]
    scores[chosen] = scores.min(axis=1)
    shares = [tokeniser.known_share(words_of(reading.tokens)) for reading in readings]
    whole = np.column_stack([best, best - scores.max(axis=1), shares])
    # The least margin, and a middling one, which tells one doubt from many.
    least = [(own.min(), np.median(own)) if len(own) else (0, 0) for own in parses.margins]
    repeated = np.repeat(whole, list(map(len, parses.slots)), axis=0)
    return (
        np.hstack([whole, on_three_scales(np.reshape(least, (-1, 2)))]),
        np.hstack([repeated, chunk_evidence(parses.margins, parses.slots)]),
    )


def marked(readings: list[Reading], parses: Parses, y: list[Any]) -> tuple[list[bool], list[bool]]:
    """Whether each frame is right, and each slot."""
    frames, slots = [], []
    found = zip(readings, parses.intents, parses.slots, *taken_apart(y, readings), strict=True)
    for reading, intent, concepts, gold_intent, gold_slots in found:
        ours = [reading.without_marks(reading.over_pieces(concept)) for concept in concepts]
        gold = list(map(reading.without_marks, gold_slots))
        frames.append(intent == gold_intent and ours == gold)
        slots += [concept in gold for concept in ours]
    return frames, slots
