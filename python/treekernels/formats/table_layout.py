"""Which columns of a table hold the labels and the examples. Where two could, it asks."""

import re
from dataclasses import dataclass

from treekernels.formats.fasta import are_sequences
from treekernels.formats.records import Column, Columns, Takes
from treekernels.formats.rows import Row
from treekernels.formats.table_header import (
    INPUT_NAMES,
    LABEL_NAMES,
    SampledColumn,
    begins_with_header,
    sampled_columns,
    shown,
)
from treekernels.formats.text import TextFile

# Row numbers, as pandas and R name them, and identifiers.
_INDEX_NAME = re.compile(r"|unnamed: 0|__index_level_0__|index|idx|(.*[_ .])?id")


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the file's contents. `read_examples` explains each."""

    label_column: Column | None = None
    input_column: Column | list[Column] | None = None
    qid_column: Column | None = None
    header: bool | None = None
    delimiter: str | None = None


@dataclass(frozen=True)
class Layout:
    has_header: bool
    width: int
    inputs: dict[int, Takes]  # What each holds, by position.
    label: int | None
    qid: int | None
    columns: Columns


def find_layout(
    file: TextFile, rows: list[Row], options: TableOptions, takes: Takes | None, needs_labels: bool
) -> Layout:
    columns = sampled_columns(rows)
    trees = [] if takes in ("texts", "sequences") else [c for c in columns if c.holds_trees]

    def find(key: Column) -> SampledColumn:
        found = [column for column in columns if key in (column.top, column.position)]
        if len(found) != 1:
            count = "more than one" if found else "no"
            tops = shown([column.top for column in columns])
            raise file.error(rows[0].line, f"there is {count} column {key!r} among {tops}")
        return found[0]

    def only(candidates: list[SampledColumn], role: str) -> SampledColumn:
        if len(candidates) != 1:
            among = shown([column.key for column in candidates or columns])
            raise file.error(
                rows[0].line,
                f"cannot tell which of the {len(columns)} columns holds the {role}s, among "
                f"{among}: name it with --{role}-column or {role}_column=",
            )
        return candidates[0]

    keys = options.input_column
    keys = keys if isinstance(keys, list) else [] if keys is None else [keys]
    inputs = list(map(find, keys))
    label, qid = (
        None if key is None else find(key) for key in (options.label_column, options.qid_column)
    )
    given = [column for column in (label, qid, *inputs) if column]
    if len(set(given)) < len(given):
        raise ValueError("one column is named twice: the inputs, labels and qids each need theirs")
    if (has_header := options.header) is None:
        is_named = any(
            isinstance(k, str) for k in (options.label_column, options.qid_column, *keys)
        )
        has_header = is_named or begins_with_header(file, rows, columns, trees)
    if len(columns) == 1 and needs_labels:
        raise file.error(
            rows[0].line,
            f"expected a label and an example, but found the one column {shown([columns[0].top])}; "
            "remove any title row, or name the separator with delimiter= or --delimiter",
        )

    if has_header:
        qid = qid or next((c for c in columns if c.top == "qid" and c not in given), None)
    else:
        for column in columns:
            column.cells, column.top = [column.top, *column.cells], ""
    free = [c for c in columns if c not in (*given, qid) and (c.top or any(c.cells))]
    if has_header:
        free = [column for column in free if column in trees or not _is_index(column)] or free
    if not inputs:
        inputs = [only([c for c in free if c in trees] or _possible_inputs(free), "input")]
    if needs_labels:
        label = label or only(_possible_labels([c for c in free if c not in inputs]), "label")
    else:
        label = None

    def kind(column: SampledColumn) -> Takes:
        if takes is not None:
            return takes
        return (
            "trees" if column in trees else "sequences" if are_sequences(column.cells) else "texts"
        )

    left_out = [column.key for column in columns if column not in (label, qid, *inputs)]
    return Layout(
        has_header,
        len(columns),
        {column.position: kind(column) for column in inputs},
        label.position if label else None,
        qid.position if qid else None,
        Columns(
            [c.key for c in inputs],
            label.key if label else None,
            qid.key if qid else None,
            left_out,
        ),
    )


def _is_index(column: SampledColumn) -> bool:
    """A column such as `class_id` is none, since its values recur."""
    return column.variety == len(column.cells) and bool(_INDEX_NAME.fullmatch(column.name))


def _could_be_examples(column: SampledColumn) -> bool:
    if column.name in INPUT_NAMES | LABEL_NAMES:
        return column.name in INPUT_NAMES
    varies = 2 * column.variety > len(column.cells)
    return column.mean_words >= (3 if varies else 8) or (varies and are_sequences(column.cells))


def _possible_inputs(columns: list[SampledColumn]) -> list[SampledColumn]:
    columns = [column for column in columns if column.name not in LABEL_NAMES]
    if likely := list(filter(_could_be_examples, columns)):
        return likely
    if len(columns) != 2:
        return columns
    # Labels come first, unless the second column is plainly more like labels.
    first, second = columns
    if first.holds_numbers != second.holds_numbers:
        return [second if first.holds_numbers else first]
    is_longer = sum(map(len, first.cells)) > sum(map(len, second.cells))
    has_more_words = first.mean_words > 1.5 and second.mean_words == 1
    varies_more = 2 * second.variety <= first.variety
    is_first = (is_longer and has_more_words) or (
        varies_more and (is_longer or first.variety >= 20)
    )
    return [first if is_first else second]


def _possible_labels(columns: list[SampledColumn]) -> list[SampledColumn]:
    columns = [column for column in columns if not _could_be_examples(column)]
    named = [column for column in columns if column.name in LABEL_NAMES]
    if not named or any(column.name in ("label", "labels") for column in named):
        return named or columns
    # Beside a vaguer name, such as "target", any column of a few values could be meant.
    return [c for c in columns if c in named or 1 < c.variety <= max(5, len(c.cells) // 2)]
