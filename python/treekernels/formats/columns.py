"""CoNLL column files: a token a line, and a blank line between sentences."""

import gzip
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from treekernels.formats.output import whole_file
from treekernels.formats.text import ASCII_SPACE, FilePath, TextFile

Rows: TypeAlias = list[tuple[str, ...]]

CELL = re.compile(f"[^{ASCII_SPACE}]+")


def sentence_blocks(file: TextFile) -> Iterator[list[Rows]]:
    """Blocks of sentences, at least one, with all their columns."""
    width = first = None
    for paragraphs in file.paragraphs():
        sentences = []
        for lines in paragraphs:
            rows = []
            for number, line in lines:
                cells = tuple(CELL.findall(line))
                if cells[0] == "-DOCSTART-":
                    continue
                if width is None:
                    width, first = len(cells), number
                if len(cells) != width:
                    message = f"expected {width} columns as in line {first}, but found {len(cells)}"
                    raise file.error(number, message)
                rows.append(cells)
            if rows:
                sentences.append(rows)
        if sentences:
            yield sentences
    if width is None:
        raise ValueError(f"{file.name} holds no sentences: it is empty")


def split_tags(sentences: list[Rows], name: str) -> tuple[list[Rows], list[list[str]]]:
    if any(rows and len(rows[0]) < 2 for rows in sentences):
        raise ValueError(f"{name} has one column; expected a word and a tag, with spaces between")
    tokens = [[row[:-1] for row in rows] for rows in sentences]
    return tokens, [[row[-1] for row in rows] for rows in sentences]


def read_columns(path: FilePath, *, encoding: str = "utf-8") -> tuple[list[Rows], list[list[str]]]:
    """`(sentences, tags)` of a column file. The tag is the last column; a token is the others."""
    file = TextFile(path, encoding)
    return split_tags([rows for block in sentence_blocks(file) for rows in block], file.name)


def column_text(sentences: Iterable[Sequence[Any]], *columns: Iterable[Sequence[str]]) -> str:
    """Each token's cells, followed by its entry in each of the further columns."""
    lines, widths = [], set()
    for number, (tokens, *lists) in enumerate(zip(sentences, *columns, strict=True)):
        if not len(tokens) or any(len(own) != len(tokens) for own in lists):
            raise ValueError(f"sentence {number} is empty, or differs in length from its tags")
        for token, *extra in zip(tokens, *lists, strict=True):
            cells = [*([token] if isinstance(token, str) else token), *extra]
            widths.add(len(cells))
            if len(widths) > 1 or not all(map(CELL.fullmatch, cells)):
                raise ValueError(
                    f"sentence {number}: {cells} would not read back, since a cell is empty or "
                    "holds white space, or the number of columns changes"
                )
            lines.append(" ".join(cells) + "\n")
        lines.append("\n")
    return "".join(lines)


def write_columns(path: FilePath, sentences: Any, tags: Any) -> None:
    """Writes what `read_columns` reads, as UTF-8."""
    data = column_text(sentences, tags).encode()
    with whole_file(path) as file:
        file.write(gzip.compress(data, mtime=0) if str(path).lower().endswith(".gz") else data)
