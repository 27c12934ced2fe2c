"""Examples from a table: a label and a tree, a text or a sequence in each row."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.formats.records import Examples, LabelSet, Takes
from treekernels.formats.rows import Row, csv_delimiter, csv_rows, tsv_rows, unquoted
from treekernels.formats.table_header import filled_width, opens_tree, shown
from treekernels.formats.table_layout import Layout, TableOptions, find_layout
from treekernels.formats.text import TextFile
from treekernels.formats.typed_rows import NoText, excel_rows, json_rows, parquet_rows
from treekernels.running import running

_TYPED_ROWS = {"jsonl": json_rows, "parquet": parquet_rows, "xlsx": excel_rows}
_FEATURES = re.compile(r"(\S+ )?\d+:[-+.\deE]+( \d+:[-+.\deE]+)+")


@dataclass(frozen=True)
class TableReader:
    file: TextFile
    format: str
    options: TableOptions
    n_jobs: int | None

    def blocks(
        self, takes: Takes | None, needs_labels: bool, keeps_blanks: bool
    ) -> Iterator[Examples]:
        if takes == "vectors":
            raise ValueError(
                f"{self.file.name} is a table, so it gives texts or trees, but the kernel takes "
                "vectors: give it an SVM-light file, or train with another --kernel"
            )
        blocks, options = self._rows(), self.options
        if has_keys := self.format in ("jsonl", "parquet"):
            options = replace(options, header=True)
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
        layout = find_layout(self.file, filled, options, takes, needs_labels)
        if takes is None and any(map(_FEATURES.fullmatch, filled[-1].cells)):
            raise ValueError(f"{self.file.name} holds vectors: give --format svmlight or format=")
        if layout.has_header:
            first = first[first.index(filled[0]) + 1 :]
        body: Iterable[list[Row]] = chain([first], blocks)
        if keeps_blanks and layout.width == 1:
            body = _with_blank_cells(body)
        elif not has_keys:
            body = (list(filter(_is_filled, rows)) for rows in body)
        yield from self.file.parsed(filter(None, body), partial(self._examples, layout))

    def _rows(self) -> Iterator[list[Row]]:
        if self.format in _TYPED_ROWS:
            return _TYPED_ROWS[self.format](self.file)
        is_csv = self.format == "csv"
        usual = csv_delimiter(next(self.file.peek(), "")) if is_csv else "\t"
        if len(delimiter := self.options.delimiter or usual) != 1:
            raise ValueError(f"delimiter must be one character, not {delimiter!r}")
        return (csv_rows if is_csv else tsv_rows)(self.file, delimiter)

    def _examples(self, layout: Layout, rows: list[Row]) -> Examples:
        width = layout.width
        for row in rows:
            if len(row.cells) < width or (len(row.cells) > width and filled_width(row) > width):
                raise self.file.error(
                    row.line,
                    f"expected {width} columns as in the first row, "
                    f"but found {len(row.cells)}: {shown(row.cells)}",
                )
        columns = [self._inputs(rows, position, kind) for position, kind in layout.inputs.items()]
        X: object = columns[0]
        if isinstance(views := self.options.input_column, list):
            X = [dict(zip(views, cells, strict=True)) for cells in zip(*columns, strict=True)]
        y, qid = self._labels(rows, layout.label, "label"), self._labels(rows, layout.qid, "qid")
        return Examples(X, y, qid, columns=layout.columns)

    def _labels(
        self, rows: list[Row], position: int | None, name: str
    ) -> NDArray[np.generic] | None:
        if position is None:
            return None
        labels: list[str | LabelSet] = []
        for line, cells in rows:
            label = (cell := cells[position]).strip()
            if not label:
                raise self.file.error(line, f"the {name} is empty")
            if not isinstance(cell, NoText):
                labels.append(
                    unquoted(label) if label[0] == label[-1] == '"' and label[2:] else label
                )
            elif label[0] == "[":
                labels.append(LabelSet(map(str, json.loads(label))))
            else:
                raise self.file.error(line, f"expected a {name} or a list, not {label[:40]}")
        if any(isinstance(label, LabelSet) for label in labels):
            return np.fromiter(map(LabelSet.of, labels), object)
        return np.array(labels, dtype=str)

    def _inputs(self, rows: list[Row], position: int, kind: Takes) -> list[str] | list[_core.Tree]:
        texts = [row.cells[position] for row in rows]
        for row, text in zip(rows, texts, strict=True):
            if isinstance(text, NoText):
                message = (
                    f"expected a string in the column of {kind}, but found {text or 'none':.40}"
                )
                raise self.file.error(row.line, message)
        if kind != "trees":
            return ["".join(text.split()) for text in texts] if kind == "sequences" else texts
        # No tree begins with a quote, so a spreadsheet has put it there.
        texts = [unquoted(text) if text.startswith('"(') else text for text in texts]
        try:
            with running(self.n_jobs) as run:
                return _core.parse_trees(texts, run)
        except _core.TreeSyntaxError as error:
            row = rows[error.index]
            line = row.line + (0 if self.format in _TYPED_ROWS else error.line - 1)
            if self.format != "tsv":  # Quoting hides where in the line the cell began.
                message = f"{error.reason} (column {error.column} of field {position + 1})"
                raise self.file.error(line, message) from None
            start = sum(len(cell) + 1 for cell in row.cells[:position])
            raise self.file.error(line, error.reason, start + error.column) from None


def _is_filled(row: Row) -> bool:
    return len(row.cells) > 1 or any(map(str.strip, row.cells))


def _with_blank_cells(blocks: Iterable[list[Row]]) -> Iterator[list[Row]]:
    """In a table of one column, a blank row is an empty cell, unless only blank rows follow."""
    held: list[Row] = []
    for block in blocks:
        end = max((at + 1 for at, row in enumerate(block) if row.cells), default=0)
        if end:
            yield [Row(line, cells or [""]) for line, cells in held + block[:end]]
            held = []
        held += block[end:]
