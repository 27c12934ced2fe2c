"""Examples from a file in any format: whole, or a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from treekernels import checks
from treekernels.formats.brackets import tree_blocks
from treekernels.formats.records import Examples
from treekernels.formats.rows import csv_delimiter
from treekernels.formats.table import TableOptions, table_blocks
from treekernels.formats.text import FilePath, TextFile

FORMATS = ("tsv", "csv", "brackets")
_BY_SUFFIX = {".tsv": "tsv", ".csv": "csv", ".mrg": "brackets", ".ptb": "brackets"}


@dataclass(frozen=True)
class Reading:
    """How to read a file of examples."""

    format: str | None = None
    table: TableOptions = field(default_factory=TableOptions)
    needs_labels: bool = True
    n_jobs: int | None = None

    def blocks(self, file: TextFile) -> Iterator[Examples]:
        """Blocks that are not empty, and at least one."""
        is_empty = True
        for block in self._blocks(file):
            if block.X:
                is_empty = False
                yield block
        if is_empty:
            raise ValueError(f"{file.name} holds no examples: it is empty")

    def whole(self, file: TextFile) -> Examples:
        blocks = list(self.blocks(file))
        labels = [block.y for block in blocks if block.y is not None]
        X = [example for block in blocks for example in block.X]
        return Examples(X, np.concatenate(labels) if labels else None)

    def _blocks(self, file: TextFile) -> Iterator[Examples]:
        chosen = checks.choice("format", self.format or _detect(file), FORMATS)
        if chosen != "brackets":
            return table_blocks(file, chosen == "csv", self.table, self.needs_labels, self.n_jobs)
        if self.needs_labels and file.first_line():
            raise ValueError(
                f"{file.name} holds trees without labels; expected rows of label, tab and tree"
            )
        return map(Examples, tree_blocks(file))


def _detect(file: TextFile) -> str:
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    line = file.first_line().strip()
    if line.startswith("(") and (line.endswith(")") or line.count("(") > line.count(")")):
        return "brackets"
    return "tsv" if "\t" in line or csv_delimiter(line) not in line else "csv"


def read_examples(
    path: FilePath,
    format: str | None = None,
    n_features: int | None = None,
    *,
    encoding: str = "utf-8",
    label_column: str | int | None = None,
    input_column: str | int | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    content: str | None = None,
    n_jobs: int | None = None,
) -> Examples:
    """Labelled examples from a file, as an object with `.X`, `.y` and `.qid`.

    Parameters
    ----------
    path : path
        A name that ends in `.gz` is unzipped.
    format : "tsv", "csv" or None
        None goes by the file's suffix, and then by its first line.
    n_features : int or None
        The width of vectors, in formats that hold them.
    encoding : str
    label_column, input_column : str, int or None
        Columns of a table, by their names in its header or by their places from 0.
    header : bool or None
        Whether a table's first row holds names. None: if it lacks the tree that the other rows
        have or, for texts, if it has a name such as "label".
    delimiter : str or None
        None is a tab for TSV; for CSV a comma, semicolon or tab, as in the first row.
    content : "tree", "text" or None
        What a table's inputs are. None: trees if most begin with "(".
    n_jobs : int or None
        Threads that parse trees.
    """
    table = TableOptions(label_column, input_column, header, delimiter, content)
    return Reading(format, table, n_jobs=n_jobs).whole(TextFile(path, encoding))
