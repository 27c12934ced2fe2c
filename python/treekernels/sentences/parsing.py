"""From raw text to sentences, through spaCy."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from treekernels import checks
from treekernels._core import Tree
from treekernels.sentences.dependency_trees import STYLES
from treekernels.sentences.marks import FrozenDict, Marks
from treekernels.sentences.sentence import Sentence

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)>")
# A tag of this form is surely meant as a mark, so one without its partner is an error.
_ENTITY = re.compile(r"[eE]\d+")
_PARSER = "spacy_model"
_NO_SPACE = FrozenDict(SpaceAfter="No")


def parse_text(
    texts: Iterable[str], nlp: Any = "en_core_web_sm", *, verbose: bool = False
) -> list[Sentence]:
    """A `Sentence` for each text. A text of several sentences has several roots.

    Inline marks, as in `"The <e1>fire</e1> came from <e2>fuel</e2>"`, are taken out before parsing
    and kept in `.marks`. A word is split where a mark begins or ends inside it.

    Parameters
    ----------
    texts : strings
    nlp : the name or folder of a spaCy model, or a loaded one
        It needs the `text` extra.
    verbose : bool
        Show a progress bar.
    """
    if isinstance(texts, str):
        raise TypeError("texts must be a batch of texts, not one str: put it in a list")
    parser = _load(str(nlp)) if isinstance(nlp, str | Path) else nlp
    name = str(nlp) if parser is not nlp else f"{nlp.meta['lang']}_{nlp.meta['name']}"
    # Named entities take time, and are not used.
    unused = [own for own in parser.pipe_names if own == "ner"]
    parsed = parser.pipe(_documents(texts, parser), as_tuples=True, disable=unused, batch_size=256)
    return [
        _sentence(document, marks, {"text": document.text, _PARSER: name})
        for document, marks in tqdm(parsed, "parsing", unit=" texts", disable=not verbose)
    ]


def from_spacy(sentence: Any, style: str = "grct") -> Tree:
    """The dependency tree of a parsed spaCy `Span` or `Doc`, as `read_conllu` would give it."""
    checks.choice("style", style, STYLES)
    if not hasattr(sentence, "vocab") or not hasattr(sentence, "sents"):
        raise TypeError(f"expected a spaCy Span or Doc, not {type(sentence).__name__}")
    return _sentence(sentence, {}, {}).tree(style)


def parser_of(example: object) -> str | None:
    """The model that `parse_text` made this example with, if it did."""
    return example.metadata.get(_PARSER) if isinstance(example, Sentence) else None


def with_texts_parsed(examples: list[Any], parser: str) -> list[Any]:
    """A string is a text, unless it is the brackets of a dependency tree."""
    are_texts = [isinstance(own, str) and "(SYNT##" not in own for own in examples]
    if not any(are_texts):
        return examples
    # Stand-ins keep the texts' numbers right in an error message.
    pairs = list(zip(examples, are_texts, strict=True))
    parsed = parse_text([own if is_text else "." for own, is_text in pairs], parser)
    return [new if is_text else own for new, (own, is_text) in zip(parsed, pairs, strict=True)]


@lru_cache(maxsize=4)
def _load(name: str) -> Any:
    try:
        import spacy
    except ImportError:
        raise ImportError("parsing text needs spaCy: pip install 'treekernels[text]'") from None
    # The name may come from a model file, and spaCy would import any package by it.
    if Path(name).is_dir():
        return spacy.load(Path(name))
    if name not in spacy.util.get_installed_models():
        raise ValueError(f"the spaCy model {name!r} is missing: python -m spacy download {name}")
    return spacy.load(name)


def _documents(texts: Iterable[str], parser: Any) -> Iterator[tuple[Any, Marks]]:
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"text {number} must be a str, not {type(text).__name__}")
        try:
            yield _document(text, parser)
        except ValueError as error:
            raise ValueError(f"text {number}: {error}") from None


def _document(text: str, parser: Any) -> tuple[Any, Marks]:
    """The text's words without white space, which a parser would attach like words."""
    from spacy.tokens import Doc

    plain, spans = _without_marks(text)
    cuts = sorted({bound for span in spans.values() for bound in span})
    bounds: list[tuple[int, int]] = []
    for token in (tokens := parser.make_doc(plain)):
        start, stop = token.idx, token.idx + len(token)
        inner = [cut for cut in cuts if start < cut < stop]
        bounds += [] if token.is_space else zip([start, *inner], [*inner, stop], strict=True)
    if not bounds:
        raise ValueError("it is empty")
    marks = {}
    for name, (first, last) in spans.items():
        inside = [at for at, (start, stop) in enumerate(bounds) if first <= start and stop <= last]
        if not inside:
            raise ValueError(f"the mark <{name}> holds no word")
        marks[name] = inside[0], inside[-1] + 1
    words = [plain[start:stop] for start, stop in bounds]
    spaces = [plain[stop : stop + 1].isspace() for _, stop in bounds]
    document = Doc(parser.vocab, words, spaces)
    # The tokenizer also knows that "n't" means "not", which the parser reads.
    norms = {(own.idx, own.idx + len(own)): own.norm_ for own in tokens}
    for token, span in zip(document, bounds, strict=True):
        token.norm_ = norms.get(span, token.norm_)
    return document, marks


def _without_marks(text: str) -> tuple[str, dict[str, tuple[int, int]]]:
    """The text, and each mark's span of characters. Any other tag, such as <br>, stays text."""
    sides: dict[str, list[str]] = {}
    for tag in _TAG.finditer(text):
        sides.setdefault(tag[2], []).append(tag[1])
    names = {name for name, own in sides.items() if own == ["", "/"]}
    if broken := [name for name in sides if name not in names and _ENTITY.fullmatch(name)]:
        raise ValueError(f"a mark needs one <{broken[0]}> and then one </{broken[0]}>")
    plain, copied, bounds = "", 0, {}
    for tag in _TAG.finditer(text):
        if tag[2] in names:
            plain, copied = plain + text[copied : tag.start()], tag.end()
            bounds[tag[2], tag[1]] = len(plain)
    spans = {name: (bounds[name, ""], bounds[name, "/"]) for name in sides if name in names}
    return plain + text[copied:], spans


def _sentence(words: Any, marks: Marks, metadata: dict[str, str]) -> Sentence:
    if not len(words) or not all(word.dep_ for word in words):
        raise ValueError("the sentence is empty or has no dependency parse: run a spaCy parser")
    positions = {word.i: position for position, word in enumerate(words)}
    return Sentence(
        [word.text for word in words],
        [word.lemma_ or word.text for word in words],
        [word.tag_ or word.pos_ or "_" for word in words],
        [None if word.head.i == word.i else positions.get(word.head.i) for word in words],
        ["root" if word.dep_ == "ROOT" else word.dep_ for word in words],
        misc=[{} if word.whitespace_ else _NO_SPACE for word in words],
        metadata=metadata,
        marks=marks,
        universal_tags=[word.pos_ or "_" for word in words],
        features=[str(word.morph) or "_" for word in words],
    )
