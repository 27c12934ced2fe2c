"""A frame's slots from tags, and from the forms in which users write them."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import OUTSIDE, Concept, concepts_of, words_of
from treekernels.tagging.frames.tokeniser import EDGE_MARKS

Frame: TypeAlias = dict[str, Any]


def frames_of(sentences: list[Any], tags: list[list[str]], intents: list[Any]) -> list[Frame]:
    found = concepts_of(Tags.of(tags))
    return [
        {"intent": intent, "slots": [concept.as_slot(words) for concept in concepts]}
        for words, concepts, intent in zip(map(words_of, sentences), found, intents, strict=True)
    ]


def place_slots(slots: Any, words: list[str]) -> dict[Concept, tuple[int, int]]:
    """In order, each with how many marks before and after its value its words have."""
    slots = list(slots.items() if isinstance(slots, Mapping) else slots)
    if slots and all(isinstance(slot, str) for slot in slots):
        if len(slots) != len(words):
            raise ValueError(f"it has {len(words)} words, but {len(slots)} tags")
        return dict.fromkeys(concepts_of(Tags.of([slots]))[0], (0, 0))
    concepts, free = {}, set(range(len(words)))
    slots = [
        s if isinstance(s, Mapping) else dict(zip(("name", "value"), s, strict=True)) for s in slots
    ]
    # Those that say where they are take their places first, and then the longest values.
    for slot in sorted(slots, key=lambda s: ("start" not in s, -len(str(s.get("value"))))):
        spans = _spans(slot, words)
        if (span := next((span for span in spans if span and free >= set(span)), None)) is None:
            raise ValueError(f"the slot {slot} is not in the utterance, or overlaps another")
        free -= set(span)
        concepts[Concept(slot["name"], span.start, span.stop)] = spans[span]
    return dict(sorted(concepts.items(), key=lambda own: own[0].start))


def _spans(slot: Mapping[str, Any], words: list[str]) -> dict[range, tuple[int, int]]:
    """Where it may be, with the marks around its value. Places without such marks come first."""
    has_span = {"start", "end"} <= slot.keys()
    if not isinstance(slot.get("name"), str) or not (has_span or "value" in slot):
        raise ValueError(f'a slot needs a "name", and a "value" or a "start" and "end": {slot}')
    if slot["name"] in OUTSIDE:
        raise ValueError(f"no slot may be named {slot['name']}, which marks words outside slots")
    value = str(slot.get("value")).lower().split()
    if has_span:
        spans = [range(slot["start"], min(slot["end"], len(words) + 1))]
    else:
        spans = [range(start, start + len(value)) for start in range(len(words))]
    if "value" not in slot:
        return dict.fromkeys(spans, (0, 0))
    exact, marked = {}, {}
    for span in spans:
        text = " ".join(" ".join(words[span.start : span.stop]).split())
        before, found, after = text.partition(" ".join(value)) if value else (text, "", "")
        if text.split() == value:
            exact[span] = (0, 0)
        elif found and not (before + after).strip(EDGE_MARKS):
            marked[span] = (len(before), len(after))
    return exact | marked


def tags_of(concepts: list[Concept], length: int) -> list[str]:
    tags = ["O"] * length
    for concept in concepts:
        tags[concept.start : concept.end] = concept.tags()
    return tags
