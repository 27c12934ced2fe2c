"""CoNLL column files: a token a line, and a blank line between sentences."""

import gzip
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import Any, TypeAlias

from treekernels.batches import as_list
from treekernels.formats.output import whole_file
from treekernels.formats.text import ASCII_SPACE, FilePath, Lines, TextFile

Rows: TypeAlias = list[tuple[str, ...]]

CELL = re.compile(f"[^{ASCII_SPACE}]+")
_PHRASE = re.compile(f"{CELL.pattern}( +{CELL.pattern})*")
_SAMPLE_LINES = 5000
# `# sent_id = 1`, `# newdoc` and `# id 7`. A token `#` or `#tag` and its tags look like none.
_METADATA = re.compile(r"# *[\w.:-]+( id)? *=|# (newdoc|newpar|id)\b")


def sentence_blocks(file: TextFile) -> Iterator[list[Rows]]:
    """Blocks of sentences, at least one, with all their columns."""
    width = first = None
    for paragraphs in file.paragraphs():
        paragraphs = list(map(_without_markup, paragraphs))
        lines = list(chain.from_iterable(paragraphs))
        if width is None and lines:
            sure = [
                (number, line) for number, line in lines[:_SAMPLE_LINES] if line[0] != "#"
            ] or lines
            width, first = _width_of([line for _, line in sure]), sure[0][0]
        sentences = []
        for lines in paragraphs:
            rows: Rows = []
            for number, line in lines:
                if len(cells := tuple(CELL.findall(line))) != width:
                    if not rows and cells[0].strip("#") == "" and "\t" not in line:
                        continue  # A comment in free words.
                    if len(by_tabs := _tab_cells(line)) != width:
                        found = f"as in line {first}, but found {len(cells)}"
                        raise file.error(number, f"expected {width} columns {found}")
                    cells = by_tabs
                rows.append(cells)
            if rows:
                sentences.append(rows)
        if sentences:
            yield sentences
    if width is None:
        raise ValueError(f"{file.name} holds no sentences: it is empty")


def _without_markup(lines: Lines) -> Lines:
    lines = [
        numbered
        for numbered in lines
        if "-DOCSTART-" not in numbered[1] or numbered[1].split()[0] != "-DOCSTART-"
    ]
    head = list(takewhile(lambda numbered: numbered[1][0] == "#", lines))
    return [numbered for numbered in head if not _METADATA.match(numbered[1])] + lines[len(head) :]


def _tab_cells(line: str) -> tuple[str, ...]:
    return tuple(filter(None, (cell.strip(ASCII_SPACE) for cell in line.split("\t"))))


def _width_of(lines: list[str]) -> int:
    """Spaces separate columns too, unless tabs alone do in many lines: then `Ha Noi` is a token."""
    by_spaces, by_tabs = (
        [len(split(line)) for line in lines] for split in (CELL.findall, _tab_cells)
    )
    is_tabbed = by_tabs[0] > 1 and 4 * by_spaces.count(by_tabs[0]) >= len(lines)
    return by_tabs[0] if is_tabbed else by_spaces[0]


def split_tags(sentences: list[Rows], name: str) -> tuple[list[Rows], list[list[str]]]:
    if any(rows and len(rows[0]) < 2 for rows in sentences):
        raise ValueError(f"{name} has one column; expected a word and a tag, with spaces between")
    tokens = [[row[:-1] for row in rows] for rows in sentences]
    return tokens, [[row[-1] for row in rows] for rows in sentences]


def read_columns(path: FilePath, *, encoding: str = "utf-8") -> tuple[list[Rows], list[list[str]]]:
    """`(sentences, tags)` of a column file. The tag is the last column; a token is the others."""
    with TextFile(path, encoding) as file:
        return split_tags([rows for block in sentence_blocks(file) for rows in block], file.name)


def column_text(sentences: Iterable[Sequence[Any]], *columns: Iterable[Sequence[str]]) -> str:
    """Each token's cells, followed by its entry in each of the further columns.

    They are separated by spaces, or by tabs if a cell holds a space.
    """
    rows: Rows = []
    widths = set()
    for number, (tokens, *lists) in enumerate(zip(sentences, *columns, strict=True)):
        if not len(tokens) or any(len(column) != len(tokens) for column in lists):
            raise ValueError(f"sentence {number} is empty, or differs in length from its tags")
        for token, *extra in zip(tokens, *lists, strict=True):
            cells = (*([token] if isinstance(token, str) else token), *extra)
            widths.add(len(cells))
            if len(widths) > 1 or not all(map(_PHRASE.fullmatch, cells)):
                raise ValueError(
                    f"sentence {number}: {list(cells)} would not read back, since a cell is empty "
                    "or holds stray white space, or the number of columns changes"
                )
            rows.append(cells)
        rows.append(())
    separator = "\t" if any(" " in cell for cells in rows for cell in cells) else " "
    return "".join(separator.join(cells) + "\n" for cells in rows)


def write_columns(path: FilePath, sentences: Any, tags: Any) -> None:
    """Writes what `read_columns` reads, as UTF-8."""
    text = column_text(as_list(sentences), as_list(tags))
    if "\t" in text:
        lines = list(filter(None, text.split("\n")))
        if _width_of(lines[:_SAMPLE_LINES]) != len(_tab_cells(lines[0])):
            raise ValueError("nearly every line has white space in a cell: it would not read back")
    data = text.encode()
    with whole_file(path) as file:
        file.write(gzip.compress(data, mtime=0) if str(path).lower().endswith(".gz") else data)
