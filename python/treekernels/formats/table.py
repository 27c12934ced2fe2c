"""Examples from a table: a label and a tree, a text or a sequence in each row."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels._core import Tree, TreeSyntaxError, parse_trees
from treekernels.formats.detection import csv_delimiter
from treekernels.formats.records import Examples, LabelSet, Reading, Row, Table, shown
from treekernels.formats.rows import csv_rows, tsv_rows, unquoted
from treekernels.formats.table_layout import Layout, Sample, find_layout, opens_tree
from treekernels.formats.text import TextFile
from treekernels.formats.typed_rows import NoText, excel_rows, json_rows, parquet_rows
from treekernels.parameters import Content
from treekernels.running import running

_TYPED_ROWS = {"jsonl": json_rows, "parquet": parquet_rows, "xlsx": excel_rows}
_IN_QUOTES = re.compile('".+"', re.DOTALL)
_FEATURES = re.compile(r"(\S+ )?\d+:[-+.\deE]+( \d+:[-+.\deE]+)+")


@dataclass(frozen=True)
class TableReader:
    file: TextFile
    format: str
    reading: Reading

    def blocks(self) -> Iterator[Examples]:
        if self.reading.takes == "vectors":
            raise ValueError(
                f"{self.file.name} is a table, so it gives texts or trees, but the kernel takes "
                "vectors: give it an SVM-light file, or train with another --kernel"
            )
        blocks, reading = self._rows(), self.reading
        if has_keys := self.format in ("jsonl", "parquet"):
            reading = replace(reading, header=True)
        first: list[Row] = []
        filled: list[Row] = []
        for rows in blocks:
            first += rows
            filled += rows if has_keys else filter(_is_filled, rows)
            # One row may be a header, which says too little alone.
            if len(filled) > 1 or any(opens_tree(cell) for row in filled for cell in row.cells):
                break
        if not filled:
            return
        layout = find_layout(self.file, filled, reading)
        if reading.takes is None and any(map(_FEATURES.fullmatch, filled[-1].cells)):
            raise ValueError(f"{self.file.name} holds vectors: give --format svmlight or format=")
        if layout.has_header:
            first = first[first.index(filled[0]) + 1 :]
        body: Iterable[list[Row]] = chain([first], blocks)
        if reading.keeps_blanks and layout.width == 1:
            body = _with_blank_cells(body)
        elif not has_keys:
            body = (list(filter(_is_filled, rows)) for rows in body)
        examples = partial(self._examples, layout)
        if reading.keeps_table:
            examples = partial(self._with_table, layout, filled[0] if layout.has_header else None)
        yield from self.file.parsed(filter(None, body), examples)

    @cached_property
    def _delimiter(self) -> str:
        if self.format in _TYPED_ROWS:
            return ""
        usual = csv_delimiter(next(self.file.peek(), "")) if self.format == "csv" else "\t"
        if len(delimiter := self.reading.delimiter or usual) != 1:
            raise ValueError(f"delimiter must be one character, not {delimiter!r}")
        return delimiter

    def _rows(self) -> Iterator[list[Row]]:
        if self.format in _TYPED_ROWS:
            return _TYPED_ROWS[self.format](self.file)
        rows = csv_rows if self.format == "csv" else tsv_rows
        return rows(self.file, self._delimiter, self.reading.keeps_table)

    def _with_table(self, layout: Layout, header: Row | None, rows: list[Row]) -> Examples:
        """A row without an input is no error here, since it keeps its place in the table."""
        self._check_widths(rows, layout.width)
        has_example = [_has_example(row.cells, layout.inputs) for row in rows]
        names = layout.names if header else [""] * layout.width
        table = Table(self.file, self.format, self._delimiter, header, names, rows, has_example)
        return replace(self._examples(layout, list(compress(rows, has_example))), table=table)

    def _check_widths(self, rows: list[Row], width: int) -> None:
        for row in rows:
            if len(row.cells) < width or (len(row.cells) > width and row.filled_width() > width):
                found = f"but found {len(row.cells)}: {shown(row.cells)}"
                message = f"expected {width} columns as in the first row, {found}"
                raise self.file.error(row.line, message)

    def _examples(self, layout: Layout, rows: list[Row]) -> Examples:
        self._check_widths(rows, layout.width)
        columns = [self._inputs(rows, column.position, column.content) for column in layout.inputs]
        X: object = columns[0]
        if layout.holds_pairs:
            X = self._pairs(rows, layout, columns)
        elif isinstance(views := self.reading.input_column, list):
            X = [dict(zip(views, cells, strict=True)) for cells in zip(*columns, strict=True)]
        y, qid = self._labels(rows, layout.label, "label"), self._labels(rows, layout.qid, "qid")
        return Examples(X, y, qid, columns=layout.columns)

    def _pairs(self, rows: list[Row], layout: Layout, columns: list[Any]) -> list[tuple[str, str]]:
        """Only a pair that is to be answered may lack a text, and then gets no answer."""
        for column, texts in zip(layout.inputs, columns, strict=True):
            for row, text in zip(rows, texts, strict=True):
                if self.reading.needs_labels and not text.strip():
                    message = f"the text in column {column.key!r} is empty: fill it in"
                    raise self.file.error(row.line, f"{message}, or remove the row")
        return list(zip(*columns, strict=True))

    def _labels(self, rows: list[Row], column: Sample | None, name: str) -> NDArray[Any] | None:
        if column is None:
            return None
        labels: list[str | LabelSet] = []
        for line, cells, _ in rows:
            label = (cell := cells[column.position]).strip()
            if not label:
                raise self.file.error(line, f"the {name} is empty")
            if not isinstance(cell, NoText):
                labels.append(unquoted(label) if _IN_QUOTES.fullmatch(label) else label)
            elif label[0] == "[":
                members = json.loads(label)
                if any(isinstance(member, list | dict) for member in members):
                    hint = "for texts with spans, use `treekernels tagger train`"
                    raise self.file.error(line, f"expected {name}s, not {label[:40]}; {hint}")
                labels.append(LabelSet(map(str, members)))
            else:
                raise self.file.error(line, f"expected a {name} or a list, not {label[:40]}")
        if any(isinstance(label, LabelSet) for label in labels):
            return np.fromiter(map(LabelSet.of, labels), object)
        return np.array(labels, dtype=str)

    def _inputs(self, rows: list[Row], position: int, kind: Content) -> list[str] | list[Tree]:
        texts = [row.cells[position] for row in rows]
        for row, text in zip(rows, texts, strict=True):
            if isinstance(text, NoText):
                message = f"expected a string in the column of {kind}, not {text or 'none':.40}"
                raise self.file.error(row.line, message)
        if kind != "trees":
            return ["".join(text.split()) for text in texts] if kind == "sequences" else texts
        # No tree begins with a quote, so a spreadsheet has put it there.
        texts = [unquoted(text) if text.startswith('"(') else text for text in texts]
        try:
            with running(self.reading.n_jobs) as run:
                return parse_trees(texts, run)
        except TreeSyntaxError as error:
            row = rows[error.index]
            line = row.line + (0 if self.format in _TYPED_ROWS else error.line - 1)
            if self.format != "tsv":  # Quoting hides where in the line the cell began.
                message = f"{error.reason} (column {error.column} of field {position + 1})"
                raise self.file.error(line, message) from None
            start = sum(len(cell) + 1 for cell in row.cells[:position])
            raise self.file.error(line, error.reason, start + error.column) from None


def _has_example(cells: list[str], inputs: list[Sample]) -> bool:
    """Beside other inputs, an empty text is one."""
    is_empty = True
    for column in inputs:
        if (cell := cells[column.position]).strip():
            is_empty = False
        elif column.content != "texts" or isinstance(cell, NoText):
            return False
    return not is_empty


def _is_filled(row: Row) -> bool:
    return len(row.cells) > 1 or any(map(str.strip, row.cells))


def _with_blank_cells(blocks: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """In a table of one column, a blank row is an empty cell, unless only blank rows follow."""
    held: list[Row] = []
    for block in blocks:
        end = max((at + 1 for at, row in enumerate(block) if row.cells), default=0)
        if end:
            yield [Row(line, cells or [""], source) for line, cells, source in held + block[:end]]
            held = []
        held += block[end:]
