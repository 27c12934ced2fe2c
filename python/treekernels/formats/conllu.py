"""CoNLL-U files, and those of CoNLL-U Plus, whose `global.columns` names their columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from sys import intern

import numpy as np

from treekernels import checks
from treekernels._core import Tree
from treekernels.formats.records import Examples
from treekernels.formats.text import FilePath, Lines, TextFile
from treekernels.sentences.dependency_trees import STYLES, CycleError
from treekernels.sentences.marks import FrozenDict, Marks
from treekernels.sentences.sentence import Sentence

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_LABEL_COMMENTS = ("label", "relation", "class", "category", "intent")
# Not the brackets in which some treebanks note coreference.
_MARK_NAMES = re.compile(r"[\w-]+(,[\w-]+)*")


def read_sentences(path: FilePath, *, encoding: str = "utf-8") -> list[Sentence]:
    """The sentences of a CoNLL-U file, with all their columns and comments.

    A run of words with `Entity=name` in MISC becomes a mark.
    """
    file = TextFile(path, encoding)
    if not (sentences := list(chain.from_iterable(block.X for block in conllu_blocks(file)))):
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

    def parse(paragraphs: list[tuple[Sequence[str], Lines]]) -> Examples:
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


def _paragraphs(file: TextFile) -> Iterator[list[tuple[Sequence[str], Lines]]]:
    """Each with its columns, which change where files were joined."""
    columns: Sequence[str] = _COLUMNS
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


def _standard_cells(columns: Sequence[str], cells: list[str], word: int) -> list[str]:
    """The ten of CoNLL-U. Any other column becomes a note in MISC."""
    named = {"ID": str(word)} | dict(zip(columns, cells, strict=True))
    *standard, misc = [named.pop(name, "_") for name in _COLUMNS]
    notes = [] if misc == "_" else [misc]
    notes += [f"{name}={part}" for name in named for part in named[name].split("|") if part != "_"]
    return [*standard, "|".join(notes) or "_"]


def _label_comment(file: TextFile, sentence: Sentence) -> str:
    names = [name for name in _LABEL_COMMENTS if name in sentence.metadata]
    if len(names) != 1:
        raise ValueError(
            f"{file.name} holds trees without labels; name the comment that has them, among "
            f"{list(sentence.metadata)}, with label_column= or --label-column"
        )
    return names[0]


def _sentence(file: TextFile, columns: Sequence[str], lines: Lines) -> Sentence | None:
    """None for comments alone."""
    metadata: dict[str, str] = {}
    numbers: list[int] = []
    rows: list[tuple[str, ...]] = []
    other_rows = []
    for number, line in lines:
        if line.startswith("#"):
            name, _, value = (part.strip() for part in line[1:].partition("="))
            metadata[name] = f"{metadata[name]}\n{value}" if name in metadata else value
            continue
        cells = line.rstrip("\t ").split("\t")
        if len(cells) != len(columns):
            message = f"expected {len(columns)} columns separated by tabs, not {len(cells)}"
            raise file.error(number, message)
        if columns is not _COLUMNS:
            cells = _standard_cells(columns, cells, len(rows) + 1)
        if cells[0] == str(len(numbers) + 1):
            rows.append(tuple(map(intern, cells)))
            numbers.append(number)
        elif re.fullmatch(r"\d+[-.]\d+", cells[0]):
            other_rows.append(cells)
        else:
            message = f"expected word {len(rows) + 1}, not {cells[0]!r}; is a blank line missing?"
            raise file.error(number, message)
    if not rows:
        return None
    metadata.pop("global.columns", None)
    _, words, lemmas, upos, xpos, features, heads, relations, deps, notes = zip(*rows, strict=True)
    for number, head in zip(numbers, heads, strict=True):
        if not head.isdecimal() or int(head) > len(rows):
            raise file.error(number, f"the head must be from 0 to {len(rows)}, not {head!r}")
    misc = list(map(_misc, notes))
    try:
        return Sentence(
            words,
            [word if lemma == "_" else lemma for lemma, word in zip(lemmas, words, strict=True)],
            [universal if tag == "_" else tag for tag, universal in zip(xpos, upos, strict=True)],
            [int(head) - 1 if int(head) else None for head in heads],
            relations,
            misc=misc,
            metadata=metadata,
            marks=_marks(misc),
            universal_tags=upos,
            features=features,
            enhanced=deps,
            other_rows=other_rows,
        )
    except CycleError as error:
        raise file.error(numbers[error.position], error) from None


@lru_cache(maxsize=1024)
def _misc(cell: str) -> Mapping[str, str]:
    notes: dict[str, str] = {}
    for name, _, value in (note.partition("=") for note in cell.split("|") if cell != "_"):
        notes[name] = f"{notes[name]},{value}" if name in notes else value
    return FrozenDict(notes)


def _marks(misc: Sequence[Mapping[str, str]]) -> Marks:
    """A name that is not on one run of words, such as a type of entity, is no mark."""
    positions: dict[str, list[int]] = {}
    for position, notes in enumerate(misc):
        if "Entity" in notes and _MARK_NAMES.fullmatch(notes["Entity"]):
            for name in dict.fromkeys(notes["Entity"].split(",")):
                positions.setdefault(name, []).append(position)
    runs = {name: (words[0], words[-1] + 1) for name, words in positions.items()}
    return {name: run for name, run in runs.items() if run[1] - run[0] == len(positions[name])}
