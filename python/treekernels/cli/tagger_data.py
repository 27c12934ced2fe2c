"""The files that the `tagger` commands read, all as sentences of rows."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from treekernels.cli.inputs import open_input
from treekernels.formats.columns import CELL, Rows, sentence_blocks, split_tags
from treekernels.formats.text import TextFile
from treekernels.formats.utterances import (
    PARALLEL_NAMES,
    TaggedUtterance,
    atis_blocks,
    is_atis,
    parallel_path,
    read_parallel,
)

FORMATS = ("columns", "atis", "text")


class Block(NamedTuple):
    """A row ends in its gold tag, where the file has tags."""

    sentences: list[Rows]
    intents: list[str | None]
    lines: list[str] | None = None  # As typed, where the file has an utterance a line.


def blocks(
    arguments: Namespace, default_format: str = "columns", needs_tags: bool = False
) -> Iterator[Block]:
    if (folder := Path(arguments.data)).is_dir():
        if needs_tags or parallel_path(folder, "seq.out").exists():
            return iter([_of_utterances(read_parallel(folder, arguments.encoding))])
        return _text_blocks(TextFile(parallel_path(folder, "seq.in"), arguments.encoding))
    file = open_input(arguments.data, arguments)
    match arguments.format or ("atis" if is_atis(file) else default_format):
        case "atis":
            return map(_of_utterances, atis_blocks(file))
        case "text":
            return _text_blocks(file)
    return (Block(sentences, []) for sentences in sentence_blocks(file))


def read_tagged(arguments: Namespace) -> tuple[list[Rows], list[list[str]], list[str | None]]:
    """Tokens, tags and intents. Column files give no intents."""
    parts = list(blocks(arguments, needs_tags=True))
    sentences = [rows for part in parts for rows in part.sentences]
    return *split_tags(sentences, arguments.data), [i for part in parts for i in part.intents]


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


def _text_blocks(file: TextFile) -> Iterator[Block]:
    """A blank line is an utterance too: a program that sends one waits for its answer."""
    for lines in file.line_blocks():
        yield Block([[(word,) for word in CELL.findall(line)] for line in lines], [], lines)
