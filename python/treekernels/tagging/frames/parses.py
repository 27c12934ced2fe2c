"""A parser's answers: what speaks for them, and whether they are right."""

from collections.abc import Hashable, Mapping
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
from treekernels.tagging.frames.slots import place_slots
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
    shares = list(map(tokeniser.known_share, map(words_of, map(Reading.tokens, readings))))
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
        ours, gold = map(reading.without_marks, (reading.in_characters(concepts), gold_slots))
        frames.append(intent == gold_intent and ours == gold)
        slots += [concept in gold for concept in ours]
    return frames, slots


def taken_apart(frames: list[Any], readings: list[Reading]) -> tuple[list[Any], list[Any]]:
    if len(frames) != len(readings):
        raise ValueError(f"there are {len(readings)} utterances, but {len(frames)} frames")
    intents, slots = [], []
    for number, (frame, reading) in enumerate(zip(frames, readings, strict=True)):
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
            slots.append(place_slots(frame["slots"], reading.words))
        except (TypeError, ValueError) as error:
            raise ValueError(f"frame {number}: {error}") from None
    return intents, slots
