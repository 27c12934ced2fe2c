"""The files that the `tagger` commands read, as sentences of rows or as texts."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from treekernels import checks
from treekernels.cli.inputs import open_input
from treekernels.formats.columns import CELL, Rows, sentence_blocks, split_tags
from treekernels.formats.spans import Annotated, Span, annotated_blocks, is_json_lines
from treekernels.formats.text import TextFile
from treekernels.formats.utterances import (
    PARALLEL_NAMES,
    TaggedUtterance,
    atis_blocks,
    is_atis,
    parallel_path,
    read_parallel,
)
from treekernels.tagging.frames.slots import Frame, frames_of

FORMATS = ("columns", "atis", "text", "jsonl")


class Block(NamedTuple):
    """A row ends in its gold tag, where the file has tags."""

    sentences: list[Rows]
    intents: list[str | None]
    lines: list[str] | None = None  # As typed, where the file has texts.
    records: list[dict[str, Any]] | None = None  # Those of JSON Lines.
    spans: list[list[Span]] | None = None


class Corpus(NamedTuple):
    """Tokens with their tags, or texts with their spans. Column files give no intents."""

    X: list[Any]
    y: list[Any]
    intents: list[str | None]
    has_texts: bool

    def frames(self) -> list[Frame]:
        intents = self.intents or [None] * len(self.X)
        if not self.has_texts:
            return frames_of(self.X, self.y, intents)
        return [{"intent": i, "slots": spans} for i, spans in zip(intents, self.y, strict=True)]


def blocks(
    arguments: Namespace, default_format: str = "columns", needs_tags: bool = False
) -> Iterator[Block]:
    if (folder := Path(arguments.data)).is_dir():
        if needs_tags or parallel_path(folder, "seq.out").exists():
            return iter([_of_utterances(read_parallel(folder, arguments.encoding))])
        return _text_blocks(TextFile(parallel_path(folder, "seq.in"), arguments.encoding))
    file = open_input(arguments.data, arguments)
    name = arguments.format or (
        "jsonl" if is_json_lines(file) else "atis" if is_atis(file) else default_format
    )
    match checks.choice("a tagger's --format", name, FORMATS):
        case "jsonl":
            return map(_of_annotated, filter(None, annotated_blocks(file, needs_tags)))
        case "atis":
            return map(_of_utterances, atis_blocks(file))
        case "text":
            return _text_blocks(file)
    return (Block(sentences, []) for sentences in sentence_blocks(file))


def read_tagged(arguments: Namespace) -> Corpus:
    parts = list(blocks(arguments, needs_tags=True))
    intents = [intent for part in parts for intent in part.intents]
    if any(part.records for part in parts):
        texts = [text for part in parts for text in part.lines or []]
        return Corpus(texts, [spans for part in parts for spans in part.spans or []], intents, True)
    sentences = [rows for part in parts for rows in part.sentences]
    return Corpus(*split_tags(sentences, arguments.data), intents, False)


def input_paths(arguments: Namespace) -> list[str]:
    parallel = (f"{arguments.data}/{name}{end}" for name in PARALLEL_NAMES for end in ("", ".gz"))
    lists = (entry.partition("=")[2] for entry in arguments.classes or [])
    return [arguments.data, *parallel, *lists, *filter(None, [arguments.similarity])]


def read_classes(entries: list[str], encoding: str) -> dict[str, list[str]]:
    classes: dict[str, list[str]] = {}
    for entry in entries:
        name, _, path = entry.partition("=")
        if not name or not path:
            raise ValueError(f"--classes takes NAME=FILE, not {entry!r}")
        lines = TextFile(path, encoding).numbered_lines()
        classes.setdefault(name, []).extend(line for block in lines for _, line in block)
    return classes


def _of_utterances(utterances: list[TaggedUtterance]) -> Block:
    sentences: list[Rows] = [list(zip(u.words, u.tags, strict=True)) for u in utterances]
    return Block(sentences, [utterance.intent for utterance in utterances])


def _of_annotated(lines: list[Annotated]) -> Block:
    texts, spans, records = map(list, zip(*lines, strict=True))
    intents = [record.get("intent") for record in records]
    return Block([], intents, texts, records, [found or [] for found in spans])


def _text_blocks(file: TextFile) -> Iterator[Block]:
    """A blank line is an utterance too: a program that sends one waits for its answer."""
    for lines in file.line_blocks():
        yield Block([[(word,) for word in CELL.findall(line)] for line in lines], [], lines)
