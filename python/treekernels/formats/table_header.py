"""The first rows of a table as columns, and whether the top one is a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from treekernels.formats.records import Column
from treekernels.formats.rows import Row
from treekernels.formats.text import ASCII_SPACE, TextFile

LABEL_NAMES = {
    *("label", "labels", "class", "category", "target", "y", "intent", "sentiment", "polarity"),
    *("topic", "tag", "gold", "rating", "score"),
}
INPUT_NAMES = {
    *("tree", "parse", "text", "sentence", "utterance", "question", "query", "review", "message"),
    *("tweet", "comment", "document", "content", "phrase", "sequence", "seq", "input"),
}
USUAL_NAMES = LABEL_NAMES | INPUT_NAMES
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_SAMPLE_ROWS = 5000


def opens_tree(cell: str) -> bool:
    return cell.lstrip(ASCII_SPACE).startswith(("(", '"('))


def filled_width(row: Row) -> int:
    """Without the empty cells that spreadsheets leave at the end."""
    return max((position for position, cell in enumerate(row.cells) if cell.strip()), default=0) + 1


def shown(cells: Sequence[Column]) -> str:
    return ", ".join(repr(c if len(str(c)) <= 30 else f"{c:.27}...") for c in cells[:10])


@dataclass(eq=False)
class SampledColumn:
    position: int
    top: str  # Its name, unless the table turns out to have no header.
    cells: list[str]

    @property
    def name(self) -> str:
        return self.top.lower()

    @property
    def key(self) -> Column:
        return self.top or self.position

    @property
    def variety(self) -> int:
        return len(set(self.cells))

    @property
    def mean_words(self) -> float:
        return fmean(len(cell.split()) for cell in self.cells[:100] or [""])

    @property
    def holds_numbers(self) -> bool:
        return bool(self.cells) and all(map(NUMBER.fullmatch, self.cells))

    @property
    def holds_trees(self) -> bool:
        return fmean(map(opens_tree, self.cells[:100] or [self.top])) >= 0.5


def sampled_columns(rows: list[Row]) -> list[SampledColumn]:
    top, *body = (row.cells for row in rows[:_SAMPLE_ROWS])
    width = max(map(filled_width, rows[:100]))
    # R names no column for its row names.
    is_short = width > len(top) and all(len(cells) == len(top) + 1 for cells in body)
    if is_short and USUAL_NAMES & {cell.strip().lower() for cell in top}:
        top = ["", *top]
    return [
        SampledColumn(at, name.strip(), ["".join(cells[at : at + 1]).strip() for cells in body])
        for at, name in enumerate(top[:width])
    ]


def names_both(cells: list[str]) -> bool:
    """Whether they hold a usual name for labels, and one for examples."""
    names = {cell.strip().lower() for cell in cells}
    return bool(names & LABEL_NAMES and names & INPUT_NAMES)


def begins_with_header(
    file: TextFile, rows: list[Row], columns: list[SampledColumn], trees: list[SampledColumn]
) -> bool:
    """The top row may also be an example whose tree is broken, or whose label is "question"."""
    if names_both(rows[0].cells):
        return True
    for row in rows[1:10]:
        if names_both(row.cells):
            raise file.error(row.line, "this looks like the header: remove the rows above it")
    names = [column.name for column in columns]
    if len(columns) == 1 and not trees:
        return names[0] in USUAL_NAMES
    if any(column.top and column.top in column.cells for column in columns):
        return False
    if trees:
        return all(column.top and not {"(", ")"} & set(column.top) for column in trees)
    if {"label", "labels", "class", "category"} & set(names):
        return True
    if any(map(NUMBER.fullmatch, names)):
        return False
    if any(column.holds_numbers for column in columns):
        return True
    if any(len(name.split()) > 2 for name in names):
        return False
    if (USUAL_NAMES - {"y", "target"}) & set(names) and not any(" " in name for name in names):
        return True

    # Unknown names look like a class that never comes again, with a text far too short.
    counts = min((Counter(column.cells) for column in columns), key=len)
    if counts.total() < max(4, 2 * len(counts)):
        return False
    texts = max(columns, key=lambda column: sum(map(len, column.cells)))
    shortest = min(map(len, texts.cells))
    if 2 * len(texts.top) > shortest and (" " in texts.top or texts.mean_words < 2):
        return False
    if min(counts.values()) > 1 and len(texts.top) <= shortest:
        return True
    raise file.error(
        rows[0].line,
        f"cannot tell whether {shown(rows[0].cells)} is a header or an example: "
        "say so with --header or --no-header, or header=",
    )
