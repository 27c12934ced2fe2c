"""The rows of a TSV or CSV file, as cells."""

import csv
import io
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from treekernels.formats.records import Row
from treekernels.formats.text import ASCII_SPACE, TextFile, lines_of

_FIELD_LIMIT_LOCK = threading.Lock()

# A quote inside quotes is doubled or, by R, put after a backslash.
_QUOTED = re.compile(r'"(?:[^"]++|""|(?<=\\)")*"')


class _Lines:
    """A file's lines one by one. While some are `pending`, the next one needs no waiting."""

    def __init__(self, file: TextFile, keeps_source: bool) -> None:
        self._pieces, self._keeps_source = file.verbatim_pieces(), keeps_source
        self._verbatim: deque[str] = deque()
        self.pending: deque[str] = deque()
        self.count = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not self.pending:
            self.pending.extend(lines_of(piece := next(self._pieces)))
            if self._keeps_source:
                self._verbatim.extend(io.StringIO(piece, newline=""))
        self.count += 1
        return self.pending.popleft()

    def put_back(self, lines: list[str]) -> None:
        self.pending.extendleft(reversed(lines))
        self.count -= len(lines)

    def source(self, start: int) -> str | None:
        """The row that began at that line, as the file has it."""
        if not self._keeps_source:
            return None
        return "".join([self._verbatim.popleft() for _ in range(start, self.count + 1)]).rstrip(
            "\r\n"
        )


def row_of(line: int, cells: list[str], source: str | None = None) -> Row:
    """A row of separators alone is blank, but one empty cell may be an empty text."""
    return Row(line, cells if len(cells) == 1 or any(map(str.strip, cells)) else [], source)


def unquoted(cell: str) -> str:
    text = cell.strip(ASCII_SPACE)[1:].removesuffix('"')
    return text.replace('\\"' if '"' in text.replace('""', "") else '""', '"')


@contextmanager
def _unlimited_fields() -> Iterator[None]:
    # The limit belongs to the whole process, so put it back.
    with _FIELD_LIMIT_LOCK:
        previous = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(previous)


def csv_rows(file: TextFile, delimiter: str, keeps_source: bool) -> Iterator[list[Row]]:
    lines = _Lines(file, keeps_source)
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        rows, start = [], lines.count + 1
        try:
            with _unlimited_fields():
                for cells in reader:
                    rows.append(row_of(start, cells, lines.source(start)))
                    start = lines.count + 1
                    if not lines.pending:
                        break
            if not rows:
                return
        except csv.Error as error:
            fault = file.error(start, f"malformed quoting: {error}")
            if lines.count > start:  # It has swallowed rows, which must not be lost.
                raise fault from None
            file.skip_or_raise(fault)
        yield rows


def tsv_rows(file: TextFile, delimiter: str, keeps_source: bool) -> Iterator[list[Row]]:
    """TSV has no quoting, and a text in it may open with a quote. Yet R and pandas do quote.

    So a cell is unquoted if its whole column is quoted, or if it holds what needs the quotes.
    """
    needs_quotes = re.compile(rf'""|\n|{re.escape(delimiter)}|^$')
    always: set[int] | None = None
    for rows in _split(_Lines(file, keeps_source), delimiter):
        if always is None and (filled := [row.cells for row in rows if row.cells]):
            columns = enumerate(zip(*filled[1:] or filled, strict=False))
            always = {position for position, cells in columns if all(map(_QUOTED.fullmatch, cells))}
            if len(filled[0]) > 1 and all(map(_QUOTED.fullmatch, filled[0])):
                always = set(range(len(filled[0]) + 1))  # R names no column for its row names.
        for row in rows:
            for position, cell in enumerate(row.cells):
                is_quoted = cell[:1] == '"' and _QUOTED.fullmatch(cell)
                if is_quoted and (position in (always or ()) or needs_quotes.search(cell[1:-1])):
                    row.cells[position] = unquoted(cell)
        yield rows


def _split(lines: _Lines, delimiter: str) -> Iterator[list[Row]]:
    rows, width = [], 0
    for line in lines:
        start, cells = lines.count, line.split(delimiter) if line else []
        if '"' in line and any(cell[:1] == '"' and not _QUOTED.fullmatch(cell) for cell in cells):
            cells = _across_quotes(line, lines, delimiter, width) or cells
        rows.append(row_of(start, cells, lines.source(start)))
        width = width or len(rows[-1].cells)
        if not lines.pending:
            yield rows
            rows = []


def _across_quotes(line: str, lines: _Lines, delimiter: str, width: int) -> list[str] | None:
    """The cells of a row with a tab or line break in quotes. None if the quote is mere text.

    It is mere text if its lines are whole rows as they stand. `width` is 0 in the first row.
    """

    def are_rows(width: int) -> bool:
        return width > 1 and all(part.count(delimiter) + 1 == width for part in parts if part)

    parts, quotes = [line], line.count('"')
    while quotes % 2 and (following := next(lines, None)) is not None:
        parts.append(following)
        quotes += following.count('"')
        if following and are_rows(width):
            break
    text, end = "\n".join(parts), re.escape(delimiter)
    cells = re.findall(rf"(?<![^{end}])({_QUOTED.pattern}|[^{end}\n]*){end}", text + delimiter)
    if delimiter.join(cells) == text and width in (0, len(cells)) and not are_rows(len(cells)):
        return cells
    lines.put_back(parts[1:])
    return None
