"""Which row of a table is its header, and which columns hold the labels and the examples."""

import re
from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import TypeAlias

from treekernels import checks
from treekernels.formats.rows import Row
from treekernels.formats.text import ASCII_SPACE, TextFile

Column: TypeAlias = str | int

COLUMN_ADVICE = (
    "choose them with label_column= and input_column=, or --label-column and --input-column"
)

# The plain names win over the others, which may also head a column that is merely there.
_LABEL_NAMES = {"label", "labels", "class", "category", "target", "y"}
_INPUT_NAMES = {"tree", "parse", "text", "sentence"}
_OTHER_LABEL_NAMES = {"intent", "sentiment", "polarity", "topic", "tag", "gold", "rating", "score"}
_OTHER_INPUT_NAMES = {
    *("utterance", "question", "query", "review", "message", "tweet", "comment", "document"),
    *("content", "phrase", "sequence", "seq", "input"),
}
# Row numbers, as pandas and R name them, and identifiers.
_INDEX_NAME = re.compile(r"|unnamed: 0|index|idx|(.*[_ .])?id")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
_SAMPLE_ROWS = 5000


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
class Layout:
    has_header: bool
    width: int
    label: int | None
    qid: int | None
    inputs: list[int]
    trees: list[int]  # The columns to parse.


def opens_tree(cell: str) -> bool:
    return cell.lstrip(ASCII_SPACE).startswith(("(", '"('))


def filled_width(row: Row) -> int:
    """Without the empty cells that spreadsheets leave at the end."""
    return max((position for position, cell in enumerate(row.cells) if cell.strip()), default=0) + 1


def shown(cells: list[str]) -> str:
    return ", ".join(repr(cell if len(cell) <= 30 else cell[:27] + "...") for cell in cells[:10])


class _Sample:
    """The first rows of a table. `names` is the top row, which may turn out to be an example."""

    def __init__(self, file: TextFile, rows: list[Row]) -> None:
        top, *body = rows[:_SAMPLE_ROWS]
        cells = top.cells
        # R names no column for its row names.
        if body and all(len(row.cells) == len(cells) + 1 == filled_width(row) for row in body):
            cells = ["", *cells] if any(map(_is_known, cells)) else cells
        self.file, self.line = file, top.line
        self.width = min(len(cells), max(map(filled_width, rows[:100])))
        self.names = [cell.strip() for cell in cells[: self.width]]
        self.columns = [
            ["".join(row.cells[position : position + 1]).strip() for row in body]
            for position in range(self.width)
        ]

    def error(self, message: str) -> ValueError:
        return self.file.error(self.line, message)

    def place_of(self, column: Column) -> int:
        if isinstance(column, str) and column in self.names:
            return self.names.index(column)
        if isinstance(column, int) and 0 <= column < self.width:
            return column
        raise self.error(f"there is no column {column!r} among {shown(self.names)}")

    def named(self, positions: list[int], plain: set[str], others: set[str]) -> list[int]:
        found = (
            [at for at in positions if self.names[at].lower() in own] for own in (plain, others)
        )
        return next(filter(None, found), [])

    def cells(self, position: int) -> list[str]:
        return self.columns[position] or [self.names[position]]

    def tree_columns(self) -> list[int]:
        positions = range(self.width)
        return [at for at in positions if fmean(map(opens_tree, self.cells(at)[:100])) >= 0.5]

    def is_index(self, position: int) -> bool:
        """A column such as `class_id` is none, since its values recur."""
        is_unique = len(set(self.columns[position])) == len(self.columns[position])
        return is_unique and bool(_INDEX_NAME.fullmatch(self.names[position].lower()))

    def recurs(self, position: int) -> bool:
        return self.names[position] in self.columns[position]


def find_layout(
    file: TextFile, rows: list[Row], options: TableOptions, needs_labels: bool
) -> Layout:
    sample = _Sample(file, rows)
    trees = sample.tree_columns()
    if options.content is not None:
        is_text = checks.choice("content", options.content, ["tree", "text"]) == "text"
        trees = [] if is_text else trees
    chosen = options.input_column
    chosen = chosen if isinstance(chosen, list) else [] if chosen is None else [chosen]
    inputs = [sample.place_of(column) for column in chosen]
    label, qid = (
        None if column is None else sample.place_of(column)
        for column in (options.label_column, options.qid_column)
    )
    if (has_header := options.header) is None:
        _refuse_title(file, rows[1:10])
        given = [options.label_column, options.qid_column, *chosen]
        has_header = any(isinstance(column, str) for column in given) or (
            _heads_trees(sample, trees) if trees else _heads_texts(sample)
        )

    free = [position for position in range(sample.width) if position not in (label, qid, *inputs)]
    if has_header:
        if qid is None and "qid" in sample.names:
            qid = sample.names.index("qid")
        free = [at for at in free if at != qid and (at in trees or not sample.is_index(at))]
        named = sample.named([p for p in free if p not in trees], _LABEL_NAMES, _OTHER_LABEL_NAMES)
        if label is None and named:
            is_clear = len(named) == 1 or sample.names[named[0]].lower() in _LABEL_NAMES
            label = named[0] if is_clear else None
    free = [position for position in free if position != label]
    if not inputs:
        inputs = _input_among(sample, free, trees, has_header, needs_label=label is None)
    if (
        label is None
        and len(others := [position for position in free if position not in inputs]) == 1
    ):
        [label] = others

    if sample.width == 1 and needs_labels:
        raise sample.error(
            f"expected a label and an example, but found the one column {shown(sample.names)}; "
            "remove any title row, or name the separator with delimiter= or --delimiter",
        )
    if not inputs or (label is None and needs_labels):
        raise sample.error(
            f"cannot tell which of the {sample.width} columns to read: {shown(sample.names)}; "
            + COLUMN_ADVICE
        )
    trees = inputs if options.content == "tree" else trees
    return Layout(has_header, sample.width, label, qid, inputs, trees)


def _input_among(
    sample: _Sample, free: list[int], trees: list[int], has_header: bool, needs_label: bool
) -> list[int]:
    """The one column of the examples, or none if that is not plain to see."""
    positions = [position for position in free if position in trees] if trees else free
    if has_header:
        positions = sample.named(positions, _INPUT_NAMES, _OTHER_INPUT_NAMES) or positions
    if len(positions) == len(free) == 2 and needs_label:
        first, second = (sample.cells(position) for position in positions)
        return positions[:1] if _is_before_its_labels(first, second) else positions[1:]
    return positions if len(positions) == 1 else []


def _is_before_its_labels(first: list[str], second: list[str]) -> bool:
    """Labels come first, unless the second column is plainly more like labels."""
    if _are_numbers(first) != _are_numbers(second):
        return _are_numbers(second)
    is_longer = fmean(map(len, first)) > fmean(map(len, second))
    has_more_words = _share_of_phrases(first) > 0.5 and _share_of_phrases(second) == 0
    varies_more = 2 * len(set(second)) <= len(set(first))
    return (is_longer and has_more_words) or (varies_more and (is_longer or len(first) >= 20))


def _are_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(map(_NUMBER.fullmatch, cells))


def _share_of_phrases(cells: list[str]) -> float:
    return fmean(" " in cell for cell in cells)


def _is_known(name: str) -> bool:
    known = (_LABEL_NAMES, _INPUT_NAMES, _OTHER_LABEL_NAMES, _OTHER_INPUT_NAMES)
    return any(name.strip().lower() in names for names in known)


def _refuse_title(file: TextFile, rows: list[Row]) -> None:
    for row in rows:
        names = {cell.strip().lower() for cell in row.cells}
        if names & (_LABEL_NAMES | {"intent"}) and names & (_INPUT_NAMES | {"utterance"}):
            raise file.error(row.line, "this looks like the header: remove the rows above it")


def _heads_trees(sample: _Sample, trees: list[int]) -> bool:
    """Whether the first row holds names, and not an example whose tree is broken."""
    names = sample.names
    if not all(names[position] and not {"(", ")"} & set(names[position]) for position in trees):
        return False
    return not any(name and name in cells for name in names for cells in sample.columns)


def _heads_texts(sample: _Sample) -> bool:
    """Whether the first row holds names, and not an example whose label is "y" or "question"."""
    names, positions = [name.lower() for name in sample.names], range(sample.width)
    if sample.width == 1:
        return sample.file.suffix in (".csv", ".tsv") and _is_known(names[0])
    if _LABEL_NAMES & set(names) and _INPUT_NAMES & set(names):
        return True
    if any(
        names[at] in _LABEL_NAMES - {"y", "target"} and not sample.recurs(at) for at in positions
    ):
        return True
    if any(map(sample.recurs, positions)) or any(map(_NUMBER.fullmatch, names)):
        return False
    if any(_are_numbers(cells) for cells in sample.columns):
        return True
    if any(len(name.split()) > 2 for name in names):
        return False
    known = [name for name in names if _is_known(name)]
    if len(known) > 1 or (set(known) - {"y", "target"} and not any(" " in own for own in names)):
        return True
    return _is_unlike_the_examples(sample)


def _is_unlike_the_examples(sample: _Sample) -> bool:
    """A header of unknown names: a class that never comes again, with a text of one word."""
    pairs = list(zip(sample.names, sample.columns, strict=True))
    if len(sample.columns[0]) < 4:
        return False
    counts = min((Counter(cells) for _, cells in pairs), key=len)
    name, texts = max(pairs, key=lambda pair: fmean(map(len, pair[1])))
    is_short = " " not in name and _share_of_phrases(texts) >= 0.8
    if 2 * len(counts) > len(texts) or not (is_short or 2 * len(name) <= min(map(len, texts))):
        return False
    if min(counts.values()) > 1 and len(name) <= min(map(len, texts)):
        return True
    raise sample.error(
        f"cannot tell whether {shown(sample.names)} is a header or an example: say so with "
        f"header= or --header or --no-header; as for the columns, {COLUMN_ADVICE}"
    )
