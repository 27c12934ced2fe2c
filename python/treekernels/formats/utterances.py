"""Utterances with a tag per word and an intent: the ATIS layout, and parallel files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

from treekernels.formats.columns import CELL
from treekernels.formats.text import TextFile

PARALLEL_NAMES = ("seq.in", "seq.out", "label")

_Line: TypeAlias = tuple[int, list[str]]  # Its number and its cells.


@dataclass(frozen=True)
class TaggedUtterance:
    words: list[str]
    tags: list[str]
    intent: str | None


def is_atis(file: TextFile) -> bool:
    cells = CELL.findall(next(file.peek(), ""))
    return cells[:1] == ["BOS"] and "EOS" in cells


def atis_blocks(file: TextFile) -> Iterator[list[TaggedUtterance]]:
    """`BOS words EOS`, a tab, and a tag for each. The tag under EOS is the intent."""
    is_empty = True
    for lines in file.numbered_lines():
        is_empty = False
        yield [_atis_line(file, number, line) for number, line in lines]
    if is_empty:
        raise ValueError(f"{file.name} holds no utterances: it is empty")


def _atis_line(file: TextFile, number: int, line: str) -> TaggedUtterance:
    # Cut at EOS rather than at the tab, which editors turn into spaces.
    cells = CELL.findall(line)
    if cells[0] != "BOS" or "EOS" not in cells:
        raise file.error(number, "expected BOS, the words, EOS, a tab and the tags")
    end = len(cells) - cells[::-1].index("EOS")
    words, tags = cells[:end], cells[end:]
    if len(words) != len(tags):
        counts = f"{len(words)} words with BOS and EOS, but {len(tags)} tags with the intent"
        raise file.error(number, f"it has {counts}")
    return TaggedUtterance(words[1:-1], tags[1:-1], tags[-1])


def read_parallel(folder: Path, encoding: str) -> list[TaggedUtterance]:
    """`seq.in`, `seq.out` and, if it is there, `label`."""
    names = PARALLEL_NAMES[: 3 if parallel_path(folder, "label").exists() else 2]
    files = [TextFile(parallel_path(folder, name), encoding) for name in names]
    columns = [_lines(file) for file in files]
    filled = [[line for line in lines if line[1]] for lines in columns]
    # Blank lines are strays if only they make the files' lengths differ. Else they are utterances
    # without words.
    if len(set(map(len, filled))) == 1 and len({lines[-1][0] for lines in filled if lines}) > 1:
        columns = filled
    utterances = []
    for row in zip_longest(*columns, fillvalue=(0, [])):
        (number, words), (tag_number, tags), *label = row
        if len(words) != len(tags):
            counts = f"{len(words)} words, but {len(tags)} tags in {files[1].name}"
            raise files[0].error(
                number or tag_number, f"it has {counts}, line {tag_number or number}"
            )
        if label and not label[0][1] and words:
            raise files[2].error(number, "the intent is missing")
        if label and label[0][1] and not number:
            raise files[2].error(label[0][0], f"{files[0].name} has no such line")
        if any(cells for _, cells in row):
            utterances.append(
                TaggedUtterance(words, tags, " ".join(label[0][1]) if label else None)
            )
    if not utterances:
        raise ValueError(f"{files[0].name} holds no utterances: it is empty")
    return utterances


def parallel_path(folder: Path, name: str) -> Path:
    packed = folder / f"{name}.gz"
    return packed if packed.exists() and not (folder / name).exists() else folder / name


def _lines(file: TextFile) -> list[_Line]:
    lines = (line for block in file.line_blocks() for line in block)
    return list(enumerate(map(CELL.findall, lines), 1))
