"""From texts with spans of characters to a marked sentence for each pair of spans."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, combinations, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from treekernels.formats.spans import parts_of
from treekernels.sentences.marks import FrozenDict, Span, checked_marks, joined, spans_in
from treekernels.sentences.parsing import MarkedText, parse_marked
from treekernels.sentences.pipelines import load_pipeline
from treekernels.sentences.sentence import Sentence

if TYPE_CHECKING:
    from spacy.language import Language

# Half a million pairs.
_MAX_SPANS = 1000


class _Entity(NamedTuple):
    name: str
    parts: tuple[Span, ...]  # In characters.


def relation_candidates(
    texts: Iterable[str],
    spans: Iterable[Iterable[object]],
    types: Iterable[str | tuple[str, str]] | None = None,
    *,
    nlp: "str | Path | Language" = "en_core_web_sm",
    verbose: bool = False,
) -> list[Sentence]:
    """A `Sentence` with the marks e1 and e2 for each pair of a text's spans, in one list.

    The pairs of a text come as `itertools.combinations` gives them. Each has its `.origin`, and
    the types of all the text's spans in `.entities`. A text is parsed once, and only if it has a
    pair. It may have up to 1,000 spans.

    Parameters
    ----------
    texts : strings
    spans : for each text, its spans
        A span is `{"name", "char_start", "char_end"}`, as from a tagger's `spans` or from
        `read_spans`. Spans may overlap, and begin or end inside a word. A discontinuous one has a
        list of starts and a list of ends.
    types : names, pairs of names, or None
        Keeps only the pairs among these names, or of these. In a pair of names e1 is the first.
    nlp, verbose
        As in `parse_text`.
    """
    if isinstance(texts, str):
        raise TypeError("texts must be a batch of texts, not one str: put it in a list")
    texts, spans, allowed = list(texts), list(spans), _type_pairs(types)
    if len(texts) != len(spans):
        raise ValueError(f"there are {len(texts)} texts, but {len(spans)} lists of spans")
    jobs, names = [], set[str]()
    distinct: dict[tuple[str, tuple[_Entity, ...]], MarkedText] = {}
    for number, (text, given) in enumerate(zip(texts, spans, strict=True)):
        if not isinstance(text, str):
            raise TypeError(f"text {number} must be a str, not {type(text).__name__}")
        try:
            entities = _entities(text, given)
        except ValueError as error:
            raise ValueError(f"text {number}: {error}") from None
        names.update(entity.name for entity in entities)
        if pairs := list(_pairs(entities, allowed)):
            jobs.append((number, text, entities, pairs))
            distinct.setdefault((text, entities), _marked_text(number, text, entities))
    _check_spelling(allowed, names)
    parser = load_pipeline(str(nlp), True) if isinstance(nlp, str | Path) else nlp
    parsed = parse_marked(distinct.values(), len(distinct), parser, verbose)
    sentence_of = dict(zip(distinct, parsed, strict=True))
    return [
        candidate
        for number, text, entities, pairs in jobs
        for candidate in _candidates(sentence_of[text, entities], number, entities, pairs)
    ]


def _type_pairs(types: Iterable[str | tuple[str, str]] | None) -> set[tuple[str, str]] | None:
    if types is None:
        return None
    given = [types] if isinstance(types, str) else list(types)
    names = [name for name in given if isinstance(name, str)]
    pairs = {(first, second) for first in names for second in names}
    for pair in given:
        if isinstance(pair, tuple | list) and len(pair) == 2:
            pairs.add((pair[0], pair[1]))
        elif not isinstance(pair, str):
            raise TypeError(f"types holds names, or pairs of names, not {pair!r:.60}")
    return pairs


def _check_spelling(allowed: set[tuple[str, str]] | None, names: set[str]) -> None:
    """A type may be absent from some texts, but one in another case is a slip."""
    spelled = {name.casefold(): name for name in names}
    for name in sorted(set[str]().union(*allowed or ()) - names):
        if meant := spelled.get(str(name).casefold()):
            raise ValueError(f"types has {name!r}, but the spans have {meant!r}")


def _entities(text: str, spans: Iterable[object]) -> tuple[_Entity, ...]:
    if isinstance(spans, str | Mapping) or not isinstance(spans, Iterable):
        raise ValueError(f"expected a list of spans, not {spans!r:.60}")
    if len(spans := list(spans)) > _MAX_SPANS:
        raise ValueError(
            f"it has {len(spans):,} spans, and the limit is {_MAX_SPANS:,}: split it into sentences"
        )
    return tuple(_entity(text, span) for span in spans)


def _entity(text: str, span: object) -> _Entity:
    extents = parts_of(text, span)
    return _Entity(extents[0].name, tuple((start, end) for _, start, end in extents))


def _pairs(
    entities: Sequence[_Entity], allowed: set[tuple[str, str]] | None
) -> Iterator[tuple[int, int]]:
    for first, second in combinations(range(len(entities)), 2):
        names = entities[first].name, entities[second].name
        if allowed is None or names in allowed:
            yield first, second
        elif names[::-1] in allowed:
            yield second, first


def _marked_text(number: int, text: str, entities: Sequence[_Entity]) -> MarkedText:
    """Each part of a span is a mark, named by its offsets. NFC may move those."""
    parts = {part for entity in entities for part in entity.parts}
    cuts = sorted({0, len(text)}.union(*parts))
    pieces = [normalize("NFC", text[start:end]) for start, end in pairwise(cuts)]
    moved = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    marks = {str(part): (moved[part[0]], moved[part[1]]) for part in parts}
    return MarkedText(number, "".join(pieces), marks)


def _candidates(
    sentence: Sentence, number: int, entities: Sequence[_Entity], pairs: Iterable[tuple[int, int]]
) -> Iterator[Sentence]:
    covered = [
        joined(span for part in entity.parts for span in sentence.spans_of(str(part)))
        for entity in entities
    ]
    marks = list(checked_marks({str(at): spans for at, spans in enumerate(covered)}).values())
    words = [[word for span in spans_in(mark) for word in range(*span)] for mark in marks]

    def typed(column: Sequence[str], chosen: Iterable[int]) -> tuple[str, ...]:
        """Where spans overlap, the shorter gives the type."""
        types = list(column)
        for at in sorted(chosen, key=lambda at: -len(words[at])):
            for word in words[at]:
                types[word] = entities[at].name
        return tuple(types)

    shared = typed([""] * len(sentence), range(len(entities)))
    # The pair's types must show, even under a shorter span of another type.
    is_whole = [{shared[word] for word in words[at]} == {e.name} for at, e in enumerate(entities)]
    for first, second in pairs:
        are_whole = is_whole[first] and is_whole[second]
        yield sentence._changed(
            marks=FrozenDict(e1=marks[first], e2=marks[second]),
            entities=shared if are_whole else typed(shared, (first, second)),
            origin=(number, first, second),
        )
