"""CoNLL-U files, and those of CoNLL-U Plus, whose `global.columns` names their columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, takewhile

import numpy as np

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.formats.records import Examples
from treekernels.formats.text import FilePath, Lines, TextFile
from treekernels.sentences.marks import FrozenDict
from treekernels.sentences.sentence import Sentence
from treekernels.sentences.styles import STYLES

GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_LABEL_COMMENTS = ("label", "relation", "class", "category", "intent")
# The names in MISC under which tools write a word's type of entity, as in NER=B-PER.
_ENTITY_NOTES = ("NER", "ner", "NE")
_CHUNK_PREFIX = re.compile(r"^(O$|[BIESLU]-)")
# Most words have the same notes.
_shared_notes = lru_cache(maxsize=1024)(FrozenDict)


def read_sentences(path: FilePath, *, encoding: str = "utf-8") -> list[Sentence]:
    """The sentences of a CoNLL-U file, with all their columns and comments.

    A run of words with `Entity=name` in MISC becomes a mark. `NER=B-PER` or `NE=PER` gives a
    word's type in `.entities`.
    """
    with TextFile(path, encoding) as file:
        sentences = list(chain.from_iterable(block.X for block in conllu_blocks(file)))
    if not sentences:
        raise ValueError(f"{file.name} holds no sentences: it is empty")
    return sentences


def read_conllu(path: FilePath, style: str = "grct", *, encoding: str = "utf-8") -> list[Tree]:
    """A dependency tree for each sentence of a CoNLL-U file, without marks.

    Parameters
    ----------
    path : path
    style : "grct", "lct" or "loct"
        Inner nodes are grammatical relations; or words, with their tags and relations as leaves;
        or there are only words.
    encoding : str
    """
    checks.choice("style", style, STYLES)
    sentences = read_sentences(path, encoding=encoding)
    return [sentence.with_marks({}).tree(style) for sentence in sentences]


def conllu_blocks(
    file: TextFile, needs_labels: bool = False, comment: str | int | None = None
) -> Iterator[Examples]:
    """Sentences. Their labels are in the comment of that name, or of a usual one."""

    def parse(paragraphs: list[tuple[Sequence[str] | None, Lines]]) -> Examples:
        nonlocal comment
        sentences, labels = [], []
        for columns, lines in paragraphs:
            if (sentence := _sentence(file, columns, lines)) is None:
                continue
            sentences.append(sentence)
            if needs_labels:
                comment = _label_comment(file, sentence) if comment is None else comment
                if not (label := sentence.metadata.get(str(comment))):
                    raise file.error(lines[0][0], f"the comment `# {comment} = ...` is missing")
                labels.append(label)
        return Examples(sentences, np.array(labels, dtype=str) if needs_labels else None)

    return file.parsed(_paragraphs(file), parse)


def _paragraphs(file: TextFile) -> Iterator[list[tuple[Sequence[str] | None, Lines]]]:
    """Each with the columns declared for it, which change where files were joined."""
    columns: Sequence[str] | None = None
    for paragraphs in file.paragraphs():
        block = []
        for lines in paragraphs:
            for number, line in takewhile(lambda line: line[1].startswith("#"), lines):
                if declared := GLOBAL_COLUMNS.match(line):
                    columns = tuple(declared[1].upper().split())
                    if len(set(columns)) < len(columns) or not {"FORM", "HEAD"} <= set(columns):
                        message = "global.columns must name FORM and HEAD, and no column twice"
                        raise file.error(number, message)
            block.append((columns, lines))
        yield block


def _label_comment(file: TextFile, sentence: Sentence) -> str:
    names = [name for name in _LABEL_COMMENTS if name in sentence.metadata]
    if len(names) != 1:
        raise ValueError(
            f"{file.name} holds trees without labels; name the comment that has them, among "
            f"{list(sentence.metadata)}, with label_column= or --label-column"
        )
    return names[0]


def _sentence(file: TextFile, columns: Sequence[str] | None, lines: Lines) -> Sentence | None:
    """None for comments alone."""
    if (arguments := _core.conllu_sentence(file, lines, columns)) is None:
        return None
    arguments["misc"] = list(map(_shared_notes, arguments["misc"]))
    return Sentence(**arguments, entities=list(map(_entity_type, arguments["misc"])))


def _entity_type(notes: Mapping[str, str]) -> str:
    for name in _ENTITY_NOTES if notes else ():
        if name in notes:
            return _CHUNK_PREFIX.sub("", notes[name])
    return ""
