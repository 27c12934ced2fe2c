"""What the readers of examples are told, and what they return."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels._core import Tree
from treekernels.formats.labels import plain_spelling
from treekernels.formats.text import TextFile
from treekernels.parameters import Content

Column: TypeAlias = str | int  # Its name, or its position from 0.


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How to read a file. None leaves a choice to its contents, as `read_examples` explains."""

    format: str | None = None
    label_column: Column | None = None
    input_column: Column | list[Column] | None = None
    qid_column: Column | None = None
    header: bool | None = None
    delimiter: str | None = None
    takes: Content | None = None
    n_features: int | None = None
    zero_based: bool = False
    style: str = "grct"
    needs_labels: bool = True
    n_jobs: int | None = None
    like: Tree | None = None  # One of the trees that these will be compared with.
    classes: Collection[str] = ()  # Those of the model, by which a column of labels is known.
    width: int | None = None  # The length of all the sequences that these will be compared with.
    allows_pairs: bool = False  # Two columns of texts are pairs, though `takes` does not say so.
    pair_names: Sequence[Hashable] | None = None  # The columns that a model of pairs learned from.
    keeps_sentences: bool = False  # Or else those of CoNLL-U become trees.
    keeps_blanks: bool = False  # A blank line or cell is an example, so that answers stay in line.
    keeps_table: bool = False  # Examples come with the rows that they are from.

    def needs_columns(self) -> bool:
        told = self.label_column, self.input_column, self.qid_column, self.header, self.delimiter
        is_told = any(option is not None for option in told)
        return self.needs_labels or self.takes == "pairs" or is_told


class Row(NamedTuple):
    line: int
    cells: list[str]  # A blank row has none.
    source: Any = None  # Its text in the file, without the last line end; or its Parquet batch.

    def filled_width(self) -> int:
        """Without the empty cells that spreadsheets leave at the end."""
        return max((at for at, cell in enumerate(self.cells) if cell.strip()), default=0) + 1


def shown(cells: Sequence[Column]) -> str:
    return ", ".join(repr(c if len(str(c)) <= 30 else f"{c:.27}...") for c in cells[:10])


class LabelSet(tuple[Hashable, ...]):
    """An example's labels in multilabel data. A plain tuple would be the name of one class."""

    __slots__ = ()

    @staticmethod
    def of(label: Hashable) -> "LabelSet":
        """A single label is a set of one."""
        return label if isinstance(label, LabelSet) else LabelSet([label])


def as_label_sets(labels: NDArray[Any]) -> NDArray[np.object_]:
    return np.fromiter(map(LabelSet.of, labels.tolist()), object)


def are_label_sets(labels: Any) -> bool:
    is_list = isinstance(labels, list | tuple) or getattr(labels, "dtype", None) == np.dtype(object)
    return is_list and isinstance(next(iter(labels), None), LabelSet)


class Columns(NamedTuple):
    """What the columns of a table were taken for."""

    inputs: list[Column]
    label: Column | None
    qid: Column | None
    left_out: list[Column]


class Table(NamedTuple):
    """Some rows of a file, to be written out again."""

    file: TextFile | None
    format: str
    delimiter: str
    header: Row | None
    names: list[str]  # One for each column. It may be empty.
    rows: list[Row]
    has_example: list[bool]


@dataclass(frozen=True, eq=False)
class Examples:
    """A batch `X` with its labels `y`, query ids `qid` and `names`; None if the file has none."""

    X: Any
    y: NDArray[Any] | None = None
    qid: NDArray[Any] | None = None
    names: list[str] | None = None
    columns: Columns | None = None
    table: Table | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        """How many examples there are."""
        return len(self.X) if isinstance(self.X, list) else int(self.X.shape[0])


def widen_alike(matrices: list[Any]) -> None:
    """In place. A matrix read from a file is only as wide as the last feature that it holds."""
    width = max(matrix.shape[1] for matrix in matrices)
    for matrix in matrices:
        matrix.resize(matrix.shape[0], width)


def _spelled_alike(labels: NDArray[Any]) -> NDArray[Any]:
    """Each class in the shortest of the spellings that it has here."""
    has_sets = are_label_sets(labels)
    if not has_sets and labels.dtype.kind != "U":
        return labels
    found = {label for members in labels for label in members} if has_sets else set(labels.tolist())
    shortest: dict[str, str] = {}
    renamed = {
        text: shortest.setdefault(plain_spelling(text), text)
        for text in sorted((x for x in found if isinstance(x, str)), key=lambda x: (len(x), x))
    }
    if len(shortest) == len(renamed):
        return labels
    if has_sets:
        sets = (LabelSet(dict.fromkeys(map(renamed.get, members, members))) for members in labels)
        return np.fromiter(sets, object)
    return np.array([renamed[label] for label in labels.tolist()])


def concatenate(blocks: list[Examples]) -> Examples:
    if isinstance(blocks[0].X, list):
        X = [example for block in blocks for example in block.X]
    else:
        from scipy import sparse

        widen_alike([block.X for block in blocks])
        X = sparse.vstack([block.X for block in blocks], format="csr")
    labels = [block.y for block in blocks if block.y is not None]
    if any(map(are_label_sets, labels)):
        labels = list(map(as_label_sets, labels))
    qids = [block.qid for block in blocks if block.qid is not None]
    y, qid = (_spelled_alike(np.concatenate(parts)) if parts else None for parts in (labels, qids))
    names = [name for block in blocks for name in block.names or ()]
    return Examples(X, y, qid, names or None, blocks[0].columns)
