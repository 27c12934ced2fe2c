"""Examples from TSV and CSV: a label and a tree or a text in each row."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from treekernels import _core
from treekernels.formats.records import Examples
from treekernels.formats.rows import Row, csv_delimiter, row_blocks, unquoted
from treekernels.formats.table_layout import (
    COLUMN_ADVICE,
    Layout,
    TableOptions,
    filled_width,
    find_layout,
    opens_tree,
    shown,
)
from treekernels.formats.text import TextFile
from treekernels.running import running

# Among this many rows, real labels recur.
_ENOUGH_ROWS = 20


def table_blocks(
    file: TextFile, is_csv: bool, options: TableOptions, needs_labels: bool, n_jobs: int | None
) -> Iterator[Examples]:
    delimiter = options.delimiter or (csv_delimiter(next(file.peek(), "")) if is_csv else "\t")
    if len(delimiter) != 1:
        raise ValueError(f"delimiter must be one character, not {delimiter!r}")
    blocks = row_blocks(file, delimiter, is_csv)
    first = next(blocks, [])
    if len(first) == 1 and not any(map(opens_tree, first[0].cells)):
        first += next(blocks, [])  # Perhaps a header, which says too little alone.
    if not first:
        return
    layout = find_layout(file, first, options, needs_labels)

    def parse(rows: list[Row]) -> Examples:
        for row in rows:
            if len(row.cells) != layout.width:
                _check_width(file, row, layout)
        columns: list[list[Any]] = [
            _parse(file, rows, position, is_csv, n_jobs)
            if position in layout.trees
            else [row.cells[position] for row in rows]
            for position in layout.inputs
        ]
        inputs = columns[0]
        if isinstance(views := options.input_column, list):
            inputs = [dict(zip(views, cells, strict=True)) for cells in zip(*columns, strict=True)]
        labels = _cells(file, rows, layout.label if needs_labels else None, "label")
        return Examples(inputs, labels, _cells(file, rows, layout.qid, "qid"))

    yield from file.parsed(chain([first[layout.has_header :]], blocks), parse)


def check_labels_recur(examples: Examples, name: str) -> None:
    """A class for nearly every row means that the wrong column was taken for the labels."""
    labels = [] if examples.y is None else examples.y.tolist()
    if len(labels) >= _ENOUGH_ROWS and (count := len(set(labels))) > 0.95 * len(labels):
        raise ValueError(
            f"{name} has {count:,} different labels in {len(labels):,} rows, such as "
            f"{labels[0]!r:.40}. If its columns are mixed up, {COLUMN_ADVICE}; "
            "if they are amounts, train with --task regression"
        )


def _check_width(file: TextFile, row: Row, layout: Layout) -> None:
    if len(row.cells) < layout.width or filled_width(row) > layout.width:
        raise file.error(
            row.line,
            f"expected {layout.width} columns as in the first row, "
            f"but found {len(row.cells)}: {shown(row.cells)}",
        )


def _cells(file: TextFile, rows: list[Row], position: int | None, name: str) -> Any:
    if position is None:
        return None
    cells = [row.cells[position].strip() for row in rows]
    cells = [unquoted(c) if len(c) > 2 and c[0] == c[-1] == '"' else c for c in cells]
    if "" in cells:
        raise file.error(rows[cells.index("")].line, f"the {name} is empty")
    return np.array(cells, dtype=str)


def _parse(
    file: TextFile, rows: list[Row], position: int, is_csv: bool, n_jobs: int | None
) -> list[_core.Tree]:
    texts = [row.cells[position] for row in rows]
    # No tree begins with a quote, so a spreadsheet has put it there.
    texts = [unquoted(text) if text.startswith('"(') else text for text in texts]
    try:
        with running(n_jobs) as run:
            return _core.parse_trees(texts, run)
    except _core.TreeSyntaxError as error:
        row = rows[error.index]
        line = row.line + error.line - 1
        if is_csv:  # Quoting hides where in the line the cell began.
            message = f"{error.reason} (column {error.column} of field {position + 1})"
            raise file.error(line, message) from None
        start = sum(len(cell) + 1 for cell in row.cells[:position])
        raise file.error(line, error.reason, start + error.column) from None
