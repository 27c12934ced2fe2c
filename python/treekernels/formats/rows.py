"""The rows of a TSV or CSV file, as cells."""

import csv
import re
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from treekernels.formats.text import TextFile

_FIELD_LIMIT_LOCK = threading.Lock()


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


def row_blocks(file: TextFile, delimiter: str, is_quoted: bool) -> Iterator[list[Row]]:
    """Blocks of the rows that are not blank."""
    pending: deque[str] = deque()

    def lines() -> Iterator[str]:
        for block in file.line_blocks():
            pending.extend(block)
            while pending:
                yield pending.popleft() + "\n"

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
                    if any(map(str.strip, cells)):
                        rows.append(Row(line, cells))
                    line = reader.line_num + 1
                    if rows and not pending:
                        break
        except csv.Error as error:
            raise file.error(line, f"malformed quoting: {error}") from None
        if not rows:
            return
        yield rows
