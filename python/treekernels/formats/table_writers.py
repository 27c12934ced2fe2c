"""Writing a table's rows back with further columns, a block at a time."""

import codecs
import csv
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple

from treekernels.formats.output import no_formula
from treekernels.formats.records import LabelSet, Row, Table
from treekernels.formats.table_values import (
    all_records,
    arrow_batches,
    as_json,
    as_text,
    column_names,
    suffixes,
    too_late,
    values_of,
)
from treekernels.formats.text import ASCII_SPACE

_ROW_GROUP_BYTES = 1 << 24


class Block(NamedTuple):
    table: Table
    added: list[Sequence[object]]  # For each row, its further cells.


def write_table(
    stream: BinaryIO, format: str, blocks: Iterator[Block], added: dict[str, list[Any]]
) -> None:
    """`added` names the further columns, each with values that show its type."""
    first = next(blocks)
    names, all_blocks = column_names(first.table), chain([first], blocks)
    taken = {name.lower() for name in names}  # Databases ignore case.
    if end := next(e for e in suffixes() if taken.isdisjoint((n + e).lower() for n in added)):
        message = f"the table has columns like the new ones already, so these end in {end}"
        warnings.warn(message, stacklevel=1)
    added = {name + end: values for name, values in added.items()}
    if format == "parquet":
        _write_parquet(stream, first.table, all_blocks, names, added)
        return
    pieces: Iterator[Iterable[str]]
    if format == "jsonl":
        pieces = (_json_lines(block, names, list(added)) for block in all_blocks)
    else:
        pieces = _delimited(format, first.table, all_blocks, names, list(added))
        if first.table.file and first.table.file.has_bom:
            stream.write(codecs.BOM_UTF8)  # Without it, Excel would now garble accents.
    for lines in pieces:
        stream.write("".join(lines).encode(errors="backslashreplace"))
        stream.flush()


def _delimited(
    format: str, first: Table, blocks: Iterable[Block], names: list[str], added: list[str]
) -> Iterator[Iterable[str]]:
    """A row that keeps its format is copied as it was typed."""
    is_same, formulas = format == first.format, 0
    delimiter = first.delimiter if is_same else "," if format == "csv" else "\t"
    # It quotes only the line breaks that it ends rows with, so let those be CR and LF.
    writer = csv.writer(SimpleNamespace(write=lambda line: line[:-2] + "\n"), delimiter=delimiter)

    def cell(value: object) -> str:
        nonlocal formulas
        if type(value) is float or type(value) is int:
            return repr(value)
        if value is None:
            return ""
        if isinstance(value, LabelSet):
            value = ",".join(map(str, value))
        if not isinstance(value, str):
            return as_text(value)
        formulas += (text := no_formula(value)) is not value
        return text

    def copied(row: Row, further: Iterable[object]) -> str:
        if len(row.cells) == len(names):
            return f"{row.source}{writer.writerow(['', *map(cell, further)])}"
        cells = first.names if row is first.header else row.cells[: len(names)]
        return str(writer.writerow([*cells, *map(cell, further)]))

    if first.header:
        yield [
            copied(first.header, added) if is_same else writer.writerow(map(cell, names + added))
        ]
    for table, answers in blocks:
        if is_same:
            yield map(copied, table.rows, answers)
        else:
            rows = map(chain, values_of(table, names), answers)
            yield (writer.writerow(map(cell, row)) for row in rows)
    if formulas:
        warnings.warn(
            f"{formulas:,} text(s) got a ' in front, since a spreadsheet would run them as "
            "formulas; JSON Lines and Parquet leave them as they are",
            stacklevel=1,
        )


def _json_lines(block: Block, names: list[str], added: list[str]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    if block.table.format != "jsonl":
        for values in map(chain, values_of(block.table, names), block.added):
            yield encode(dict(zip(names + added, map(as_json, values), strict=True))) + "\n"
        return
    for row, answers in zip(block.table.rows, block.added, strict=True):
        if clash := next((k for k in added if k in row.source and k in json.loads(row.source)), ""):
            raise too_late(f"line {row.line} has the key {clash!r}")
        start = row.source.strip(ASCII_SPACE)[:-1].rstrip(ASCII_SPACE)
        members = encode(dict(zip(added, map(as_json, answers), strict=True)))[1:]
        yield f"{start}{', ' * (start != '{')}{members}\n"


def _write_parquet(
    stream: BinaryIO,
    first: Table,
    blocks: Iterable[Block],
    names: list[str],
    added: dict[str, list[Any]],
) -> None:
    try:
        import pyarrow as arrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise ImportError("writing Parquet needs: pip install 'treekernels[tables]'") from None

    def arrays(rows: Iterable[Sequence[object]], fields: list[Any]) -> Iterator[Any]:
        for values, field in zip(zip(*rows, strict=True), fields, strict=True):
            if field.type == arrow.string():
                yield arrow.array(list(map(_storable_text, values)), field.type)
            elif _common_type(arrow, field.type, values) == field.type:
                yield arrow.array(values, field.type)
            else:  # Arrow would cut numbers and drop keys to make them fit.
                raise too_late(f"{field.name!r} has values of a type")

    if first.format == "parquet":
        schema = first.rows[0].source.schema
    else:
        types = _json_types(arrow, all_records(first)) if first.format == "jsonl" else {}
        schema = arrow.schema([(name, types.get(name, arrow.string())) for name in names])
    for name, values in added.items():
        schema = schema.append(arrow.field(name, _common_type(arrow, arrow.null(), values)))
    with ParquetWriter(stream, schema) as writer:
        group: list[Any] = []
        for table, answers in blocks:
            if table.format == "parquet":
                given = arrow.Table.from_batches(arrow_batches(table)).columns
            else:
                given = list(arrays(values_of(table, names), [*schema][: len(names)]))
            further = arrays(answers, [*schema][len(names) :])
            group.append(arrow.Table.from_arrays([*given, *further], schema=schema))
            if sum(part.nbytes for part in group) > _ROW_GROUP_BYTES:
                writer.write_table(arrow.concat_tables(group))
                group = []
        if group:
            writer.write_table(arrow.concat_tables(group))


def _storable_text(value: object) -> str | None:
    """Half an emoji, which JSON can hold, is spelled out."""
    return None if value is None else as_text(value).encode(errors="backslashreplace").decode()


def _json_types(arrow: Any, blocks: Iterable[list[dict[str, object]]]) -> dict[str, Any]:
    types: dict[str, Any] = {}
    for records in blocks:
        for key in set().union(*records):
            values = [record.get(key) for record in records]
            types[key] = _common_type(arrow, types.get(key, arrow.null()), values)
    # Parquet has no type for an object without keys.
    return {k: kind for k, kind in types.items() if kind != "null" and "struct<>" not in str(kind)}


def _common_type(arrow: Any, known: Any, values: Sequence[object]) -> Any:
    """Text, if no other type holds them all."""
    if {bool, float} <= set(map(type, values)):  # Arrow would make numbers of them.
        return arrow.string()
    try:
        schemas = [arrow.schema([("", kind)]) for kind in (known, arrow.array(values).type)]
        return arrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except (ValueError, TypeError, OverflowError):
        return arrow.string()
