"""From raw text to sentences, through spaCy."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias
from unicodedata import normalize

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.running import progress_bar
from treekernels.sentences.marks import FrozenDict
from treekernels.sentences.pipelines import fingerprint_of, load_pipeline, name_of, unused_steps
from treekernels.sentences.sentence import Sentence
from treekernels.sentences.styles import STYLES

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span, Token

# The parser takes about 20 kB for each word of a batch.
_WORDS_PER_BATCH = 2000
# In the metadata of a sentence: which pipeline made it, without and with its named entities.
FINGERPRINT, ENTITY_FINGERPRINT = "spacy_fingerprint", "spacy_entity_fingerprint"
_NO_SPACE = FrozenDict(SpaceAfter="No")


# By name, a start and a stop in characters.
Offsets: TypeAlias = dict[str, tuple[int, int]]


class SureText(str):
    """A text and nothing else: no brackets make it a tree, and no tags are marks."""

    __slots__ = ()


class MarkedText(NamedTuple):
    number: int
    plain: str  # In NFC.
    marks: Offsets


def parse_text(
    texts: Iterable[str],
    nlp: "str | Path | Language" = "en_core_web_sm",
    *,
    entities: bool = True,
    verbose: bool = False,
) -> list[Sentence]:
    """A `Sentence` for each text. A text of several sentences has several roots.

    Inline marks, as in `"The <e1>fire</e1> came from <e2>fuel</e2>"`, are taken out before parsing
    and kept in `.marks`. A word is split where a mark begins or ends inside it. HTML's
    formatting, such as `<i>words</i>`, is taken out too, but is no mark.

    Parameters
    ----------
    texts : strings
    nlp : the name or folder of a spaCy model, or a loaded one
        It needs the `text` extra.
    entities : bool
        Run the model's `ner`, if it has one, to fill `.entities`. It is faster without.
    verbose : bool
        Show a progress bar.
    """
    if isinstance(texts, str):
        raise TypeError("texts must be a batch of texts, not one str: put it in a list")
    parser = load_pipeline(str(nlp), True) if isinstance(nlp, str | Path) else nlp
    return parse_numbered(enumerate(texts), parser, verbose, checks.flag("entities", entities))


def parse_numbered(
    texts: Iterable[tuple[int, str]], parser: "Language", verbose: bool, entities: bool = False
) -> list[Sentence]:
    """The numbers name texts in error messages."""
    total = len(texts) if isinstance(texts, list) else None
    return parse_marked(starmap(_without_tags, texts), total, parser, verbose, entities)


def parse_marked(
    texts: Iterable[MarkedText],
    total: int | None,
    parser: "Language",
    verbose: bool,
    entities: bool = False,
) -> list[Sentence]:
    """`total` is for the progress bar."""
    sentences, made_by = [], {"spacy_model": name_of(parser), FINGERPRINT: fingerprint_of(parser)}
    if entities:
        made_by[ENTITY_FINGERPRINT] = fingerprint_of(parser, entities=True)
    unused = unused_steps(entities)
    with progress_bar(verbose, total=total, desc="parsing", unit=" texts") as advance:
        for batch in _batches(texts, parser):
            parsed = parser.pipe(batch, as_tuples=True, disable=unused, batch_size=len(batch))
            for document, spans in parsed:
                sentences.append(_sentence(document, spans, {"text": document.text} | made_by))
            advance(len(batch))
    return sentences


def from_spacy(sentence: "Span | Doc", style: str = "grct") -> Tree:
    """The dependency tree of a parsed spaCy `Span` or `Doc`, as `read_conllu` would give it."""
    checks.choice("style", style, STYLES)
    if not hasattr(sentence, "vocab") or not hasattr(sentence, "sents"):
        raise TypeError(f"expected a spaCy Span or Doc, not {type(sentence).__name__}")
    return _sentence(sentence, {}, {}).tree(style)


def _without_tags(number: int, text: object) -> MarkedText:
    if not isinstance(text, str):
        raise TypeError(f"text {number} must be a str, not {type(text).__name__}")
    if type(text) is SureText:
        return MarkedText(number, normalize("NFC", str(text)), {})
    try:
        return MarkedText(number, *_core.without_tags(text))
    except ValueError as error:
        raise ValueError(f"text {number}: {error}") from None


def _batches(
    texts: Iterable[MarkedText], parser: "Language"
) -> Iterator[list[tuple["Doc", Offsets]]]:
    batch: list[tuple[Doc, Offsets]] = []
    words = 0
    for number, plain, marks in texts:
        try:
            document, spans = _document(plain, dict(marks), parser)
        except ValueError as error:
            raise ValueError(f"text {number}: {error}") from None
        if batch and words + len(document) > _WORDS_PER_BATCH:
            yield batch
            batch, words = [], 0
        batch.append((document, spans))
        words += len(document)
    if batch:
        yield batch


def _document(plain: str, spans: Offsets, parser: "Language") -> tuple["Doc", Offsets]:
    """The text's words without white space, which a parser would attach like words; and the marks
    as spans of its characters, since a pipeline may merge or split words."""
    from spacy.tokens import Doc

    cuts = sorted({bound for span in spans.values() for bound in span})
    bounds: list[tuple[int, int]] = []
    for token in (tokens := parser.make_doc(plain)):
        start, stop = token.idx, token.idx + len(token)
        inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, stop)]
        bounds += [] if token.is_space else zip([start, *inner], [*inner, stop], strict=True)
    if not bounds:
        raise ValueError("it is empty")
    words = [plain[start:stop] for start, stop in bounds]
    document = Doc(parser.vocab, words, [plain[stop : stop + 1].isspace() for _, stop in bounds])
    # The tokenizer also knows that "n't" means "not", which the parser reads.
    norms = {(token.idx, token.idx + len(token)): token.norm_ for token in tokens}
    for token, span in zip(document, bounds, strict=True):
        token.norm_ = norms.get(span, token.norm_)
    for name, span in spans.items():
        if not (marked := document[slice(*_overlapping(bounds, span))]):
            raise ValueError(f"the mark <{name}> holds no word")
        spans[name] = marked.start_char, marked.end_char
    return document, spans


def _overlapping(words: list[tuple[int, int]], span: tuple[int, int]) -> tuple[int, int]:
    """From spans of characters to a span of words."""
    start = bisect_right(words, span[0], key=lambda word: word[1])
    return start, bisect_left(words, span[1], key=lambda word: word[0])


def _sentence(tokens: "Span | Doc", spans: Offsets, metadata: dict[str, str]) -> Sentence:
    """Without white space. What depends on that gets the next word above it as its head."""
    words = [token for token in tokens if not token.is_space]
    if not words or not all(word.dep_ for word in words):
        raise ValueError("the sentence is empty or has no dependency parse: run a spaCy parser")
    positions = {word.i: position for position, word in enumerate(words)}
    bounds = [(word.idx, word.idx + len(word)) for word in words]

    def head_of(word: "Token") -> int | None:
        return next((positions.get(head.i) for head in word.ancestors if not head.is_space), None)

    return Sentence(
        [word.text for word in words],
        [word.lemma_ or word.text for word in words],
        [word.tag_ or word.pos_ or "_" for word in words],
        list(map(head_of, words)),
        ["root" if word.dep_ == "ROOT" else word.dep_ for word in words],
        misc=[{} if word.whitespace_ else _NO_SPACE for word in words],
        metadata=metadata,
        marks={name: _overlapping(bounds, span) for name, span in spans.items()},
        entities=[word.ent_type_ for word in words],
        universal_tags=[word.pos_ or "_" for word in words],
        features=[str(word.morph) or "_" for word in words],
    )
