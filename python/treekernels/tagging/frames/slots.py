"""A frame's slots from tags, and from the forms in which users write them."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, TypeAlias

from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import OUTSIDE, Concept, concepts_of, words_of

Frame: TypeAlias = dict[str, Any]


def frames_of(sentences: list[Any], tags: list[list[str]], intents: list[Any]) -> list[Frame]:
    found = concepts_of(Tags.of(tags))
    return [
        {"intent": intent, "slots": [concept.as_slot(words) for concept in concepts]}
        for words, concepts, intent in zip(map(words_of, sentences), found, intents, strict=True)
    ]


def word_starts(words: list[str]) -> list[int]:
    """In the words joined by spaces, and one more for where a further word would start."""
    return list(accumulate((len(word) + 1 for word in words), initial=0))


def place_slots(slots: Any, words: list[str]) -> list[Concept]:
    """In order. `start` and `end` count the characters of the words, joined by spaces."""
    slots, starts = list(slots.items() if isinstance(slots, Mapping) else slots), word_starts(words)
    if slots and all(isinstance(slot, str) for slot in slots):
        if len(slots) != len(words):
            raise ValueError(f"it has {len(words)} words, but {len(slots)} tags")
        found = concepts_of(Tags.of([slots]))[0]
        return [Concept(name, starts[start], starts[end] - 1) for name, start, end in found]
    placed: list[Concept] = []
    slots = [
        s if isinstance(s, Mapping) else dict(zip(("name", "value"), s, strict=True)) for s in slots
    ]
    # Those that say where they are take their places first, and then the longest values.
    for slot in sorted(slots, key=lambda s: ("start" not in s, -len(str(s.get("value"))))):
        for start, end in _places(slot, words, starts):
            if all(end <= other.start or other.end <= start for other in placed):
                placed.append(Concept(slot["name"], start, end))
                break
        else:
            raise ValueError(f"the slot {slot} is not in the utterance, or overlaps another")
    return sorted(placed, key=lambda concept: concept.start)


def _places(
    slot: Mapping[str, Any], words: list[str], starts: list[int]
) -> Iterator[tuple[int, int]]:
    """Whole words first. Then parts of words, such as "Rome" in "Rome?" or "Rome's"."""
    has_span = {"start", "end"} <= slot.keys()
    if not isinstance(slot.get("name"), str) or not (has_span or "value" in slot):
        raise ValueError(f'a slot needs a "name", and a "value" or a "start" and "end": {slot}')
    if slot["name"] in OUTSIDE:
        raise ValueError(f"no slot may be named {slot['name']}, which marks words outside slots")
    value = str(slot.get("value")).split()
    spans = [(at, at + len(value)) for at in range(len(words))]
    spans = [(slot["start"], slot["end"])] if has_span else spans
    spans = [(start, end) for start, end in spans if 0 <= start < end <= len(words)]
    lower = [word.lower() for word in value]
    for start, end in spans:
        if "value" not in slot or " ".join(words[start:end]).lower().split() == lower:
            yield starts[start], starts[end] - 1
    if "value" in slot and value:
        # Neither inside a word, nor inside a number such as 21.5.
        pattern = rf"(?<![^\W_])(?<!\d[.,:]){re.escape(' '.join(value))}(?![^\W_]|[.,:]\d)"
        for start, end in spans:
            for found in re.finditer(pattern, " ".join(words[start:end]), re.IGNORECASE):
                yield starts[start] + found.start(), starts[start] + found.end()


def tags_of(concepts: list[Concept], length: int) -> list[str]:
    tags = ["O"] * length
    for concept in concepts:
        tags[concept.start : concept.end] = concept.tags()
    return tags
