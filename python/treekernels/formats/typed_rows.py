"""The rows of JSON Lines, Parquet and Excel files, with each value as CSV would spell it."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import BinaryIO

from treekernels.formats.records import Row
from treekernels.formats.rows import row_of
from treekernels.formats.text import TextFile

_BLOCK_ROWS = 5000


class NoText(str):
    """A list or a mapping, as JSON; or, if empty, a value that its row lacks."""


def _cell(value: object) -> str:
    if isinstance(value, str) and value.isascii():
        return value
    if isinstance(value, list | dict):
        return NoText(json.dumps(value, default=str))
    if isinstance(value, bytes):
        return NoText(json.dumps(f"{len(value)} bytes"))
    if value is None or value != value:
        return ""
    # JSON can hold half an emoji, where a text was cut. No kernel takes that.
    return str(value).encode(errors="replace").decode()


def json_records(
    file: TextFile, decode: Callable[[str], object]
) -> Iterator[list[tuple[int, dict[str, object], str]]]:
    """Blocks of objects, each with its line's number and text."""
    for lines in file.numbered_lines():
        records = []
        for number, line in lines:
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                records.append((number, record, line))
            else:
                message = f"expected a whole JSON object on each line, not {line[:40]!r}"
                file.skip_or_raise(file.error(number, message))
        yield records


def json_rows(file: TextFile) -> Iterator[list[Row]]:
    """First the keys of the first block's objects, as a header."""
    names: list[str] = []
    # Numbers keep their spelling, since 1.10 may be a label.
    for records in json_records(file, json.JSONDecoder(parse_float=str, parse_int=str).decode):
        if records and not names:
            names = list({name: None for _, record, _ in records for name in record})
            yield [Row(records[0][0], names)]
        yield [
            Row(number, [_cell(record[key]) if key in record else NoText() for key in names], line)
            for number, record, line in records
        ]


@contextmanager
def _opened(file: TextFile, kind: str) -> Iterator[BinaryIO]:
    if file.path is None:
        raise ValueError(f"{kind} cannot be read from standard input: name the file")
    with file.open() as stream:
        try:
            yield stream
        except Warning:
            raise
        except ImportError:
            raise ImportError(f"reading {kind} needs: pip install 'treekernels[tables]'") from None
        except Exception as error:  # The libraries have no one class for a damaged file.
            raise ValueError(f"{file.name} cannot be read as {kind}: {error}") from None


def parquet_rows(file: TextFile) -> Iterator[list[Row]]:
    """First the names of the columns, as a header."""
    with _opened(file, "Parquet") as stream:
        from pyarrow.parquet import ParquetFile

        # By default it reads ahead, and keeps all that it has read.
        table, start = ParquetFile(stream, pre_buffer=False, buffer_size=1 << 20), 1
        yield [Row(start, table.schema_arrow.names)]
        for batch in table.iter_batches(_BLOCK_ROWS):
            rows = zip(*(map(_cell, column.to_pylist()) for column in batch.columns), strict=True)
            yield [Row(number, list(cells), batch) for number, cells in enumerate(rows, start)]
            start += batch.num_rows


def excel_rows(file: TextFile) -> Iterator[list[Row]]:
    """Those of the first sheet with several rows, which a cover sheet may lack."""
    with _opened(file, ".xlsx") as stream:
        from openpyxl import load_workbook

        with closing(load_workbook(stream, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # Some programs write wrong ones, which cut rows off.
            sheets = [sheet for sheet in book.worksheets if any(map(any, sheet.values))]
            sheets.sort(key=lambda sheet: len(list(islice(filter(any, sheet.values), 2))) < 2)
            if others := ", ".join(repr(sheet.title) for sheet in sheets[1:]):
                message = f"{file.name}: reading the sheet {sheets[0].title!r}, not {others}"
                warnings.warn(message, stacklevel=1)
            rows, width = enumerate(sheets[0].values if sheets else (), 1), 0
            while block := [(n, list(map(_cell, row))) for n, row in islice(rows, _BLOCK_ROWS)]:
                width = max(width, *(len(cells) for _, cells in block))
                yield [
                    row_of(number, cells + [""] * (width - len(cells)) if any(cells) else [])
                    for number, cells in block
                ]
