"""Frames in the forms in which users write them, as intents and placed slots."""

import re
from collections.abc import Hashable, Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from treekernels.batches import is_instance
from treekernels.formats.spans import OUTSIDE
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import Concept, concepts_of, words_of
from treekernels.tagging.frames.readings import Reading
from treekernels.tagging.texts.tokeniser import is_unspaced
from treekernels.tagging.words.classes import composed

Frame: TypeAlias = dict[str, Any]

_PLACES = ("start", "end", "char_start", "char_end")
# Neither inside a word, nor inside a number such as 21.5.
_EDGE = re.compile(r"(?<![^\W_])(?<!\d[.,:](?=\d))|(?![^\W_])(?!(?<=\d)[.,:]\d)")


def frames_of(sentences: list[Any], tags: list[list[str]], intents: list[Any]) -> list[Frame]:
    found = concepts_of(Tags.of(tags).without_strays("O").lists())
    return [
        {"intent": intent, "slots": [concept.as_slot(words) for concept in concepts]}
        for words, concepts, intent in zip(map(words_of, sentences), found, intents, strict=True)
    ]


def taken_apart(
    frames: list[Frame], readings: list[Reading]
) -> tuple[list[Hashable], list[list[Concept]]]:
    """The intents, and each frame's slots in order. Those count characters of `Reading.joined`."""
    if len(frames) != len(readings):
        raise ValueError(f"there are {len(readings)} utterances, but {len(frames)} frames")
    intents = [_intent(frame, number) for number, frame in enumerate(frames)]
    if 0 < sum(missing := list(map(_is_missing, intents))) < len(intents):
        raise ValueError(f"frame {missing.index(True)} has no intent, but others have one")
    lists = [_listed(frame["slots"], number) for number, frame in enumerate(frames)]
    tags = [slots if all(isinstance(tag, str) for tag in slots) else [] for slots in lists]
    placed = concepts_of(Tags.of(tags).without_strays("O").lists())
    for number, (slots, reading) in enumerate(zip(lists, readings, strict=True)):
        try:
            if not tags[number]:
                placed[number] = _placed([_Slot.of(s, reading.joined) for s in slots], reading)
            elif len(slots) == len(reading.words):
                placed[number] = list(map(reading.over_words, placed[number]))
            else:
                raise ValueError(f"it has {len(reading.words)} words, but {len(slots)} tags")
        except ValueError as error:
            raise ValueError(f"frame {number}: {error}") from None
    return intents, placed


def _intent(frame: object, number: int) -> Hashable:
    if not isinstance(frame, Mapping) or not {"intent", "slots"} <= frame.keys():
        raise TypeError(f'frame {number} must have an "intent" and "slots", not be {frame!r:.60}')
    if not isinstance(intent := frame["intent"], Hashable) or isinstance(intent, tuple):
        raise TypeError(f"frame {number} must have one intent, such as a str, not {intent!r:.40}")
    return intent.item() if isinstance(intent, np.generic) else intent


def _listed(slots: object, number: int) -> list[Any]:
    if _is_missing(slots):
        return []
    if isinstance(slots, str) or not isinstance(slots, Iterable):
        raise TypeError(f"frame {number} must have a list of slots, not {slots!r:.40}")
    return list(slots.items() if isinstance(slots, Mapping) else slots)


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return value is None or is_nan or is_instance(value, "pandas._libs.missing", "NAType")


class _Slot(NamedTuple):
    name: str
    value: str  # Empty if it has none.
    place: dict[str, int]  # Those of `_PLACES` that it gives.

    @classmethod
    def of(cls, slot: object, text: str) -> Self:
        if isinstance(slot, list | tuple | np.ndarray) and len(slot) == 2:
            slot = {"name": slot[0], "value": slot[1]}
        if not (
            isinstance(slot, Mapping)
            and isinstance(name := slot.get("name"), str)
            and slot.keys() & {"value", *_PLACES}
        ):
            raise ValueError(f'a slot needs a "name", and a "value" or a "start" and "end": {slot}')
        if name in OUTSIDE:
            raise ValueError(f"no slot may be named {name}, which marks words outside slots")
        place = {key: slot[key] for key in _PLACES if not _is_missing(slot.get(key))}
        if not all(isinstance(at, Real) and at % 1 == 0 for at in place.values()):
            raise ValueError(f"the place of a slot is given in integers, not as {place}")
        if isinstance(value := slot.get("value"), float) and str(value) not in text:
            value = int(value) if value.is_integer() else value  # pandas makes 2 into 2.0.
        value = "" if _is_missing(value) else composed(str(value)).strip()
        return cls(name, value, {key: int(at) for key, at in place.items()})

    def spans(self, reading: Reading) -> list[tuple[int, int]]:
        """Where it may be, the likeliest first: in the value's own case, and as whole words."""
        place, text, words = self.place, reading.joined, self.value.split()
        first = place.get("start", place.get("end", len(words)) - len(words))
        last = place.get("end", first + len(words) if "start" in place else len(reading.words))
        if not 0 <= first < last <= len(reading.words):
            return []
        _, low, high = reading.over_words(Concept(self.name, first, last))
        start = reading.start_at(place["char_start"]) if "char_start" in place else None
        end = reading.end_at(place["char_end"]) if "char_end" in place else None
        if words:
            pattern = re.compile("(?=({}))".format(r"\s+".join(map(re.escape, words))), re.I)
            spans = [found.span(1) for found in pattern.finditer(text, low, high)]
        else:
            is_whole = {"start", "end"} <= place.keys() or None not in (start, end)
            spans = [(low if start is None else start, high if end is None else end)] * is_whole
        spans = [
            (a, z)
            for a, z in spans
            if low <= a < z <= high and start in (a, None) and end in (z, None)
            if {start, end} != {None} or (_may_cut(text, a) and _may_cut(text, z))
        ]

        def unlikeliness(span: tuple[int, int]) -> tuple[bool, bool, bool]:
            a, z = span
            is_inner = not (_EDGE.match(text, a) and _EDGE.match(text, z))
            return is_inner, text[a:z].split() != words, not {a, z + 1}.issubset(reading.starts)

        return sorted(spans, key=unlikeliness)


def _may_cut(text: str, at: int) -> bool:
    """A value without offsets may be the "20" of "20km", but not the "ice" of "nice"."""
    if _EDGE.match(text, at):
        return True
    before, after = text[at - 1], text[at]
    is_unit = before.isalnum() and after.isalnum() and before.isdigit() != after.isdigit()
    return is_unit or is_unspaced(before) or is_unspaced(after)


def _placed(slots: list[_Slot], reading: Reading) -> list[Concept]:
    """A slot with neither a value nor a place is unfilled, as is a blank cell of a table."""
    options = [(slot, slot.spans(reading)) for slot in slots if slot.value or slot.place]
    # Those that say where they are choose first, then the longest, then those in their own case.
    options.sort(
        key=lambda option: (
            not option[0].place,
            -len(option[0].value),
            all(reading.joined[a:z] != option[0].value for a, z in option[1]),
        )
    )
    placed: list[Concept] = []
    for slot, spans in options:
        free = [(a, z) for a, z in spans if all(z <= c.start or c.end <= a for c in placed)]
        if not free:
            shown = {"name": slot.name, "value": slot.value or None, **slot.place}
            hint = '; "start" and "end" count words, "char_start" and "char_end" characters'
            raise ValueError(
                f"the slot {shown} is not in the utterance, cuts a word, or overlaps another"
                + hint * bool(slot.place)
            )
        placed.append(Concept(slot.name, *free[0]))
    return sorted(placed, key=lambda concept: concept.start)
