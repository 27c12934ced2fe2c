"""What a table's columns are called and hold, exactly, for writing it in another format."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from typing import Any, Self

from treekernels.formats.records import Row, Table
from treekernels.formats.text import TextFile
from treekernels.formats.typed_rows import json_records

Record = dict[str, object]


class _Spelled(float):
    """A number of JSON, whose text may have more digits than a float."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


decode_json = json.JSONDecoder(parse_float=_Spelled).decode


def all_records(first: Table) -> Iterator[list[Record]]:
    """Blocks of a whole file of JSON Lines. Of a pipe, which is read once, only the first."""
    if first.file and first.file.path and first.file.path.is_file():
        for block in json_records(TextFile(first.file.name, first.file.encoding), json.loads):
            yield [record for _, record, _ in block]
    else:
        yield [json.loads(row.source) for row in first.rows]


def column_names(first: Table) -> list[str]:
    """Each once. A column without one is named by its position."""
    if first.format == "jsonl":
        return list({key: None for block in all_records(first) for row in block for key in row})
    names: dict[str, None] = {}
    exact = first.rows[0].source.schema.names if first.format == "parquet" else first.names
    for position, given in enumerate(exact):
        name = given or f"column_{position}"
        names[next(name + end for end in suffixes() if name + end not in names)] = None
    return list(names)


def suffixes() -> Iterator[str]:
    """What may follow a name that is taken."""
    return (f"_{number}" if number > 1 else "" for number in count(1))


def arrow_batches(table: Table) -> list[Any]:
    return [next(rows).source for _, rows in groupby(table.rows, lambda row: id(row.source))]


def values_of(table: Table, names: list[str]) -> Iterable[Sequence[object]]:
    """For each row, one for each of the `column_names`."""
    if table.format == "parquet":
        blocks = ([part.to_pylist() for part in batch.columns] for batch in arrow_batches(table))
        return (row for columns in blocks for row in zip(*columns, strict=True))
    if table.format == "jsonl":
        return (_json_values(table, row, names) for row in table.rows)
    return (_exact_cells(table, row)[: len(names)] for row in table.rows)


def _json_values(table: Table, row: Row, names: list[str]) -> list[object]:
    record = decode_json(row.source)
    values = [record.pop(name, None) for name in names]
    if record:
        raise too_late(f"line {row.line} has the key {next(iter(record))!r}")
    return values


def too_late(what: str) -> ValueError:
    return ValueError(
        f"{what} that the first lines lack, and the columns are already fixed: "
        "give the data as a file, not through a pipe"
    )


def _exact_cells(table: Table, row: Row) -> list[str]:
    """With what its reader has evened out: the kinds of line break, and leading spaces."""
    cells, source = row.cells, row.source or ""
    if "\r" in source:
        ends = iter(re.findall(r"\r\n?|\n", source))
        cells = [re.sub("\n", lambda _: next(ends), cell) for cell in cells]
    if (
        table.format == "csv"
        and table.delimiter != " "
        and f"{table.delimiter} " in table.delimiter + source
    ):
        end = re.escape(table.delimiter)
        spaces = re.findall(rf'(?: *"(?:[^"]++|"")*"|( *)[^{end}]*){end}', source + table.delimiter)
        cells = list(map(str.__add__, spaces, cells))
    return cells


def as_json(value: object) -> object:
    """What JSON can hold. Dates, times and decimals become text, and bytes Base64."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {key: as_json(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def as_text(value: object) -> str:
    if isinstance(value, float):
        return getattr(value, "text", None) or repr(value)
    if isinstance(plain := as_json(value), str):
        return plain
    return "" if plain is None else json.dumps(plain, ensure_ascii=False)
