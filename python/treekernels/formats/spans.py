"""Named spans of a text's characters, and the JSON Lines in which annotation tools save them."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np

from treekernels.formats.text import FilePath, TextFile

Span: TypeAlias = dict[str, Any]  # "name", "char_start", "char_end", and perhaps more.

# The keys of a span's name, start and end: ours, doccano's, and Prodigy's.
_SPELLINGS = (
    ("name", "char_start", "char_end"),
    ("label", "start_offset", "end_offset"),
    ("label", "start", "end"),
)
SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations")
# These names mark what lies outside all spans.
OUTSIDE = ("O", "NULL", "null")
_LISTS = list, tuple, np.ndarray


class Extent(NamedTuple):
    name: str
    start: int
    end: int

    def as_span(self, text: str) -> Span:
        name, start, end = self
        return {"name": name, "value": text[start:end], "char_start": start, "char_end": end}


class Annotated(NamedTuple):
    """One line of a file."""

    text: str
    spans: list[Span] | None  # None if it has no key for them.
    record: dict[str, Any]


def checked_extents(text: str, spans: object, may_overlap: bool = False) -> list[Extent]:
    """In order, each once, and without white space at their edges."""
    if isinstance(spans, str | Mapping) or not isinstance(spans, Iterable):
        raise ValueError(f"expected a list of spans, not {spans!r:.60}")
    extents = sorted(
        {extent_of(text, span) for span in spans}, key=lambda one: (*one[1:], one.name)
    )
    for first, second in pairwise([] if may_overlap else extents):
        if second.start < first.end:
            shown = (f"{name} at {a}..{z} ({text[a:z]!r:.40})" for name, a, z in (first, second))
            raise ValueError(
                f"the spans {' and '.join(shown)} overlap, but a tagger gives a character one "
                "name: keep one of them, or train a tagger for each layer"
            )
    return extents


def parts_of(text: str, span: object) -> list[Extent]:
    """One, or several if the span is discontinuous: then it has lists of starts and ends."""
    if not (isinstance(span, Mapping) and isinstance(span.get("char_start"), _LISTS)):
        return [extent_of(text, span)]
    starts, ends = span["char_start"], span.get("char_end")
    if not (isinstance(ends, _LISTS) and len(starts) == len(ends) > 0):
        raise ValueError(f"a discontinuous span needs as many ends as starts: {span!r:.80}")
    return [extent_of(text, (*part, span.get("name"))) for part in zip(starts, ends, strict=True)]


def _fields_of(span: object) -> tuple[Any, int, int, object]:
    """Its name, start and end, and the text that it claims to cover, if it does."""
    value = None
    if isinstance(span, Mapping) and (keys := [k for k in _SPELLINGS if span.keys() >= {*k}]):
        name, start, end = (span[key] for key in keys[0])
        value = span.get("value", span.get("text"))
    elif isinstance(span, _LISTS) and len(span) == 3:
        start, end, name = span
    else:
        hint = "; to give a tag per word, split the text into words" * isinstance(span, str)
        raise ValueError(f'a span needs "name", "char_start" and "char_end": {span!r:.80}{hint}')
    if not all(isinstance(at, Real) and at % 1 == 0 for at in (start, end)):
        hint = "; a tagger learns no discontinuous span" * isinstance(start, _LISTS)
        raise ValueError(f"a span's offsets must be integers: {span!r:.80}{hint}")
    return name, int(start), int(end), value


def extent_of(text: str, span: object) -> Extent:
    name, start, end, value = _fields_of(span)
    if not isinstance(name, str | int | np.integer) or not str(name).strip() or name in OUTSIDE:
        raise ValueError(f"a span's name must be a text other than O or NULL, not {name!r:.40}")
    subject = f"the span {name} at {start}..{end}"
    if not (0 <= start <= len(text) and 0 <= end <= len(text)):
        raise ValueError(f"{subject} lies outside its text, which has {len(text)} characters")
    if not (covered := text[start:end]).strip():
        raise ValueError(f"{subject} holds no word; its end is one past its last character")
    if isinstance(value, str) and _letters(value) != _letters(covered):
        raise ValueError(
            f"{subject} covers {covered!r:.40}, not {value!r:.40}: offsets must count the "
            "characters of this very text, and not bytes or UTF-16 units"
        )
    first = end - len(covered.lstrip())
    return Extent(str(name), first, first + len(covered.strip()))


def _letters(text: str) -> str:
    return "".join(normalize("NFC", text).lower().split())


def is_json_lines(file: TextFile) -> bool:
    if file.suffix in (".jsonl", ".ndjson", ".json"):
        return True
    first = "".join(file.first_lines()[:1]).replace(" ", "")
    return first.startswith('{"') and first.rstrip().endswith("}")


def annotated_blocks(
    file: TextFile, needs_spans: bool, may_overlap: bool = False
) -> Iterator[list[Annotated]]:
    """Unless it `needs_spans`, they are not read, and lines that were rejected stay."""
    refused, has_spans = [], False
    for lines in file.numbered_lines():
        block = []
        for number, line in lines:
            try:
                record, text = _record(line)
                if needs_spans and record.get("answer", "accept") in ("reject", "ignore"):
                    refused.append(number)
                    continue
                spans = _spans_of(record, text, may_overlap) if needs_spans else None
            except ValueError as error:
                raise file.error(number, error) from None
            has_spans |= spans is not None
            block.append(Annotated(text, spans, record))
        yield block
    if refused:
        counted = f"left out {len(refused):,} line(s) whose answer is reject or ignore"
        warnings.warn(f"{file.name}: {counted}, the first line {refused[0]}", stacklevel=3)
    if needs_spans and not has_spans:
        raise ValueError(f'{file.name} has no line with "spans", "entities" or "label"')


def _record(line: str) -> tuple[dict[str, Any], str]:
    try:
        record = json.loads(line.lstrip("\ufeff"))  # Joined files have a BOM each.
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise ValueError(f"expected one JSON object a line ({reason})") from None
    text = record.get("text", record.get("data")) if isinstance(record, dict) else None
    if not isinstance(text, str):
        raise ValueError(f'expected one JSON object a line, with a "text", not {line!r:.60}')
    text.encode()  # JSON can spell half a surrogate pair.
    return record, text


def _spans_of(record: dict[str, Any], text: str, may_overlap: bool) -> list[Span] | None:
    if not (given := [record[key] for key in SPAN_KEYS if key in record]):
        return None
    # Beside its spans, a line may have a "label" for the whole text.
    lists = [spans for spans in given if isinstance(spans, list)]
    filled = [spans for spans in lists if spans and not isinstance(spans[0], str)]
    spans = (filled or lists or given)[0] or []
    if not (may_overlap and isinstance(spans, list)):
        checked_extents(text, spans)
    _check_units(text, spans)
    found = (_as_read(text, span) for span in spans)
    return list({repr(span): span for span in found}.values())  # A repeated one counts once.


def _as_read(text: str, span: object) -> Span:
    """Its id stays, since a file's relations name their spans by it."""
    parts = parts_of(text, span)
    found = parts[0].as_span(text)
    if len(parts) > 1:
        found["value"] = " ".join(text[start:end] for _, start, end in parts)
        found["char_start"], found["char_end"] = [p.start for p in parts], [p.end for p in parts]
    return found | ({"id": span["id"]} if isinstance(span, Mapping) and "id" in span else {})


def _check_units(text: str, spans: list[object]) -> None:
    """A tool in a browser may count an emoji twice, which shifts the spans after it."""
    if max(text, default="") <= "\uffff":
        return
    fields = [_fields_of(span) for span in spans if len(parts_of(text, span)) == 1]
    places = [at for _, *ends, value in fields if value is None for at in ends]
    cut_words = [at for at in places if _is_inside_word(text, at)]
    in_units = re.sub("[^\0-\uffff]", "..", text)
    if cut_words and not any(_is_inside_word(in_units, at) for at in places):
        raise ValueError(
            f"the offset {cut_words[0]} cuts a word, but would not if it counted UTF-16 units, of "
            'which an emoji has two: count characters, or give each span its "value" if they do'
        )


def _is_inside_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum()


def read_spans(
    path: FilePath, *, overlaps: bool = False, encoding: str = "utf-8"
) -> tuple[list[str], list[list[Span]]]:
    """`(texts, spans)` of a file of JSON Lines, as Prodigy and doccano export them.

    A span is `{"name": ..., "value": ..., "char_start": ..., "char_end": ...}`, with its "id" if
    it has one. Spans keep the file's order. Those that overlap or are discontinuous are an error,
    since no tagger can learn them, unless `overlaps` allows them for `relation_candidates`.
    """
    with TextFile(path, encoding) as file:
        blocks = annotated_blocks(file, needs_spans=True, may_overlap=overlaps)
        lines = [line for block in blocks for line in block]
    return [line.text for line in lines], [line.spans or [] for line in lines]
