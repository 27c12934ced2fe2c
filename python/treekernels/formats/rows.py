"""The rows of a TSV or CSV file, as cells."""

import csv
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from treekernels.formats.text import ASCII_SPACE, TextFile

_FIELD_LIMIT_LOCK = threading.Lock()

# A quote inside quotes is doubled or, by R, put after a backslash.
_QUOTED = re.compile(r'"(?:[^"]|""|(?<=\\)")*"')


class Row(NamedTuple):
    line: int
    cells: list[str]


@contextmanager
def _unlimited_fields() -> Iterator[None]:
    # The limit belongs to the whole process, so put it back.
    with _FIELD_LIMIT_LOCK:
        previous = csv.field_size_limit(2**31 - 1)
        try:
            yield
        finally:
            csv.field_size_limit(previous)


def csv_delimiter(first_line: str) -> str:
    """The first comma, semicolon or tab outside quotes and trees."""
    found = re.search(r"[,;\t]|(?<!\S)\(", re.sub(r'"[^"]*"', "", first_line))
    if found and found[0] == "(":
        found = re.search(r"[,;\t](?=[^)]*$)", first_line)
    return found[0] if found else ","


def unquoted(cell: str) -> str:
    return re.sub(r'["\\]"', '"', cell.strip(ASCII_SPACE)[1:].removesuffix('"'))


def row_blocks(file: TextFile, delimiter: str, is_csv: bool) -> Iterator[list[Row]]:
    """Blocks of the rows that are not blank.

    TSV has no quoting, and a text in it may open with a quote. Yet R and spreadsheets do quote.
    """
    cells = next(file.peek(), "").split(delimiter)
    if is_csv or (len(cells) > 1 and all(map(_QUOTED.fullmatch, cells))):
        return _split(file, delimiter, is_quoted=True, has_escapes=not is_csv)
    return _unquoting(_split(file, delimiter, is_quoted=False, has_escapes=False))


def _unquoting(blocks: Iterator[list[Row]]) -> Iterator[list[Row]]:
    """Unquotes a cell if its whole column is quoted, or if it has doubled quotes inside."""
    always = None
    for rows in blocks:
        if always is None:
            columns = enumerate(zip(*(row.cells for row in rows[1:] or rows), strict=False))
            always = {position for position, cells in columns if all(map(_QUOTED.fullmatch, cells))}
        for row in rows:
            for position, cell in enumerate(row.cells):
                is_quoted = cell[:1] == '"' and len(cell) > 2 and _QUOTED.fullmatch(cell)
                if is_quoted and (position in always or '""' in cell[1:-1]):
                    row.cells[position] = unquoted(cell)
        yield rows


def _split(
    file: TextFile, delimiter: str, is_quoted: bool, has_escapes: bool
) -> Iterator[list[Row]]:
    ends_cell = rf"{re.escape(delimiter)}|$"
    escaped_quote = re.compile(rf'\\"(?!{ends_cell}|"(?!{ends_cell}))')
    pending: deque[str] = deque()

    latest, width = "", 0

    def lines() -> Iterator[str]:
        nonlocal latest
        for block in file.line_blocks():
            pending.extend(
                [escaped_quote.sub('""', own) for own in block] if has_escapes else block
            )
            while pending:
                yield (latest := pending.popleft()) + "\n"

    reader = csv.reader(
        lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=is_quoted,
        strict=True,
    )
    line = 1
    while True:
        rows = []
        try:
            with _unlimited_fields():
                for cells in reader:
                    # In a table of one column, "" is an empty text and no blank row.
                    if any(map(str.strip, cells)) or (width == 1 and latest == '""'):
                        width = width or len(cells)
                        rows.append(Row(line, cells))
                    line = reader.line_num + 1
                    if rows and not pending:
                        break
        except csv.Error as error:
            fault = file.error(line, f"malformed quoting: {error}")
            if reader.line_num > line:  # It has swallowed rows, which must not be lost.
                raise fault from None
            file.skip_or_raise(fault)
            line += 1
            if not rows:
                continue
        if not rows:
            return
        yield rows
