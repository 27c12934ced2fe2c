"""Examples from TSV and CSV: a label and a tree or a text in each row."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from treekernels import _core, checks
from treekernels.formats.records import Examples
from treekernels.formats.rows import Row, csv_delimiter, row_blocks
from treekernels.formats.text import ASCII_SPACE, TextFile
from treekernels.running import running

Column: TypeAlias = str | int

_LABEL_NAMES = {"label", "labels", "class", "category", "target", "y"}
_INPUT_NAMES = {"tree", "parse", "text", "sentence"}
_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the file's contents. `read_examples` explains each."""

    label_column: Column | None = None
    input_column: Column | list[Column] | None = None
    header: bool | None = None
    delimiter: str | None = None
    content: str | None = None
    qid_column: Column | None = None


@dataclass(frozen=True)
class _Layout:
    has_header: bool
    width: int
    label: int | None
    qid: int | None
    inputs: list[int]
    trees: list[int]  # The columns to parse.


def table_blocks(
    file: TextFile, is_csv: bool, options: TableOptions, needs_labels: bool, n_jobs: int | None
) -> Iterator[Examples]:
    delimiter = options.delimiter or (csv_delimiter(next(file.peek(), "")) if is_csv else "\t")
    if len(delimiter) != 1:
        raise ValueError(f"delimiter must be one character, not {delimiter!r}")
    blocks = row_blocks(file, delimiter, is_quoted=is_csv)
    first = next(blocks, [])
    if len(first) == 1 and not any(map(_opens_tree, first[0].cells)):
        first += next(blocks, [])  # Perhaps a header, which says too little alone.
    if not first:
        return
    if options.header is None:
        _refuse_title(file, first[:10])
    layout = _find_layout(file, first[:_SAMPLE_ROWS], options, needs_labels)
    for rows in chain([first[layout.has_header :]], blocks):
        for row in rows:
            if len(row.cells) != layout.width:
                _check_width(file, row, layout)
        columns: list[list[Any]] = [
            _parse(file, rows, place, is_csv, n_jobs)
            if place in layout.trees
            else [row.cells[place] for row in rows]
            for place in layout.inputs
        ]
        inputs = columns[0]
        if isinstance(views := options.input_column, list):
            inputs = [dict(zip(views, cells, strict=True)) for cells in zip(*columns, strict=True)]
        labels = _cells(file, rows, layout.label if needs_labels else None, "label")
        yield Examples(inputs, labels, _cells(file, rows, layout.qid, "qid"))


def _opens_tree(cell: str) -> bool:
    return cell.lstrip(ASCII_SPACE).startswith(("(", '"('))


def _width(row: Row) -> int:
    """Without the empty cells that spreadsheets leave at the end."""
    return max(place for place, cell in enumerate(row.cells) if cell.strip()) + 1


def _refuse_title(file: TextFile, rows: list[Row]) -> None:
    for row in rows[1:]:
        names = {cell.strip().lower() for cell in row.cells}
        if names & _LABEL_NAMES and names & _INPUT_NAMES:
            raise file.error(row.line, "this looks like the header: remove the rows above it")


def _find_layout(
    file: TextFile, sample: list[Row], options: TableOptions, needs_labels: bool
) -> _Layout:
    top = sample[0]
    width = min(len(top.cells), max(map(_width, sample)))
    names = [cell.strip() for cell in top.cells[:width]]
    body = sample[1:] or sample
    trees = [
        place
        for place in range(width)
        if 2 * sum(_opens_tree("".join(row.cells[place : place + 1])) for row in body) >= len(body)
    ]
    if options.content is not None:
        is_text = checks.choice("content", options.content, ["tree", "text"]) == "text"
        trees = [] if is_text else trees

    def place_of(column: Column) -> int:
        if isinstance(column, str) and column in names:
            return names.index(column)
        if isinstance(column, int) and 0 <= column < width:
            return column
        raise file.error(top.line, f"there is no column {column!r} among {_shown(names)}")

    chosen = options.input_column
    chosen = chosen if isinstance(chosen, list) else [] if chosen is None else [chosen]
    inputs = [place_of(column) for column in chosen]
    label = None if options.label_column is None else place_of(options.label_column)
    named_labels = [place for place, name in enumerate(names) if name.lower() in _LABEL_NAMES]
    has_header = options.header
    if has_header is None:
        is_named = any(
            isinstance(column, str)
            for column in [options.label_column, options.qid_column, *chosen]
        )
        heads_texts = _heads_texts(sample, named_labels)
        has_header = is_named or (_heads_trees(sample, trees) if trees else heads_texts)
    if label is None and has_header and named_labels and named_labels[0] not in inputs:
        label = named_labels[0]
    qid = None if options.qid_column is None else place_of(options.qid_column)
    if qid is None and has_header and "qid" in names:
        qid = names.index("qid")

    if not inputs:
        candidates = [place for place in trees or range(width) if place not in (label, qid)]
        named = [place for place in candidates if names[place].lower() in _INPUT_NAMES]
        if has_header and named:
            candidates = named
        if len(candidates) == 1 or (width == 2 and label is None):
            inputs = candidates[-1:]
    if label is None and len(others := set(range(width)) - {*inputs, qid}) == 1:
        [label] = others
    if width == 1 and needs_labels:
        raise file.error(
            top.line,
            f"expected a label and an example, but found the one column {_shown(names)}; "
            "remove any title row, or name the separator with delimiter= or --delimiter",
        )
    if not inputs or (label is None and needs_labels):
        raise file.error(
            top.line,
            f"cannot tell which of the {width} columns to read: {_shown(names)}; choose them with "
            "label_column= and input_column=, or --label-column and --input-column",
        )
    return _Layout(
        has_header, width, label, qid, inputs, inputs if options.content == "tree" else trees
    )


def _heads_texts(sample: list[Row], named_labels: list[int]) -> bool:
    """Whether the first row holds names, and not an example whose label is "y" or "target"."""
    top, *others = ([cell.strip() for cell in row.cells] for row in sample)
    has_input_name = any(cell.lower() in _INPUT_NAMES for cell in top)
    return any(
        has_input_name
        or (
            top[place].lower() not in ("y", "target")
            and not any(top[place] in row for row in others)
        )
        for place in named_labels
    )


def _heads_trees(sample: list[Row], trees: list[int]) -> bool:
    """Whether the first row holds names, and not an example whose tree is broken."""
    top, *others = ([cell.strip() for cell in row.cells] for row in sample)
    if not all(top[place] and not {"(", ")"} & set(top[place]) for place in trees):
        return False
    return not any(name and name in row for row in others for name in top)


def _shown(cells: list[str]) -> str:
    return ", ".join(repr(cell if len(cell) <= 30 else cell[:27] + "...") for cell in cells[:10])


def _check_width(file: TextFile, row: Row, layout: _Layout) -> None:
    if len(row.cells) < layout.width or _width(row) > layout.width:
        raise file.error(
            row.line,
            f"expected {layout.width} columns as in the first row, "
            f"but found {len(row.cells)}: {_shown(row.cells)}",
        )


def _cells(file: TextFile, rows: list[Row], place: int | None, name: str) -> Any:
    if place is None:
        return None
    cells = [row.cells[place].strip() for row in rows]
    if "" in cells:
        raise file.error(rows[cells.index("")].line, f"the {name} is empty")
    return np.array(cells, dtype=str)


def _unquoted(cell: str) -> str:
    """Spreadsheets quote some cells even in TSV. No tree begins with a quote, so this is safe."""
    return cell.strip(ASCII_SPACE)[1:].removesuffix('"').replace('""', '"')


def _parse(
    file: TextFile, rows: list[Row], place: int, is_csv: bool, n_jobs: int | None
) -> list[_core.Tree]:
    texts = [row.cells[place] for row in rows]
    texts = [_unquoted(text) if text.startswith('"(') else text for text in texts]
    try:
        with running(n_jobs) as run:
            return _core.parse_trees(texts, run)
    except _core.TreeSyntaxError as error:
        row = rows[error.index]
        line = row.line + error.line - 1
        if is_csv:  # Quoting hides where in the line the cell began.
            message = f"{error.reason} (column {error.column} of field {place + 1})"
            raise file.error(line, message) from None
        start = sum(len(cell) + 1 for cell in row.cells[:place])
        raise file.error(line, error.reason, start + error.column) from None
