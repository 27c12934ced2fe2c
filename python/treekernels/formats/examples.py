"""Examples from a file in any format: whole, or a block at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from treekernels import checks
from treekernels._core import Tree
from treekernels.batches import size
from treekernels.formats import fasta
from treekernels.formats.brackets import tree_blocks
from treekernels.formats.conllu import conllu_blocks
from treekernels.formats.kelp import kelp_blocks
from treekernels.formats.records import Examples, concatenate
from treekernels.formats.rows import csv_delimiter
from treekernels.formats.svmlight import svmlight_blocks, svmlight_tk_blocks
from treekernels.formats.table import table_blocks
from treekernels.formats.table_layout import Column, TableOptions
from treekernels.formats.text import FilePath, TextFile
from treekernels.sentences.dependency_trees import STYLES, check_style

FORMATS = ("tsv", "csv", "svmlight", "letor", "svmlight-tk", "kelp", "brackets", "conllu", "fasta")
_BY_SUFFIX = {
    ".tsv": "tsv",
    ".csv": "csv",
    ".klp": "kelp",
    ".conllu": "conllu",
    ".mrg": "brackets",
    ".ptb": "brackets",
} | dict.fromkeys(fasta.SUFFIXES, "fasta")
_BY_FIRST_LINE = {
    "kelp": r"[^(]*\|B(T|V|DV|S):[^|]*\|",
    "svmlight-tk": r"[^(]*\|(BT|ET|BV|EV)\|",
    "svmlight": r"(\S+\s+)?(qid|\d+):\S+(\s+\d+:\S+)*\s*(#.*)?$",
    "conllu": r"1(-\d+)?(\t[^\t]+){9}$",
}


@dataclass(frozen=True)
class Reading:
    """How to read a file of examples."""

    format: str | None = None
    table: TableOptions = field(default_factory=TableOptions)
    n_features: int | None = None
    zero_based: bool = False
    style: str = "grct"
    needs_labels: bool = True
    n_jobs: int | None = None
    like: Tree | None = None  # One of the trees that these will be compared with.
    keeps_sentences: bool = False  # Or else those of CoNLL-U become trees.

    def blocks(self, file: TextFile) -> Iterator[Examples]:
        """Blocks that are not empty, and at least one."""
        is_empty = True
        for block in self._blocks(file):
            if size(block.X):
                is_empty = False
                yield block
        file.report_skipped(is_all=is_empty)
        if is_empty:
            raise ValueError(f"{file.name} holds no examples: it is empty")

    def whole(self, file: TextFile) -> Examples:
        return concatenate(list(self.blocks(file)))

    def _detect(self, file: TextFile) -> str:
        found = _detect(file)
        # A comma in an unlabelled text says nothing about columns.
        is_bare_text = self.table == TableOptions(content="text") and not self.needs_labels
        return "tsv" if found == "csv" and is_bare_text and file.suffix != ".csv" else found

    def _blocks(self, file: TextFile) -> Iterator[Examples]:
        chosen = checks.choice("format", self.format or self._detect(file), FORMATS)
        if self.n_features is not None:
            checks.count("n_features", self.n_features)
        match chosen:
            case "tsv" | "csv":
                is_csv = chosen == "csv"
                return table_blocks(file, is_csv, self.table, self.needs_labels, self.n_jobs)
            case "svmlight" | "letor":
                return svmlight_blocks(file, self.n_features, self.zero_based)
            case "svmlight-tk":
                return svmlight_tk_blocks(file, file.numbered_lines(comment="#"), self.n_jobs)
            case "kelp":
                return kelp_blocks(file, self.needs_labels, self.n_jobs)
            case "fasta":
                return fasta.fasta_blocks(file, self.needs_labels)
            case "conllu":
                blocks = conllu_blocks(file, self.needs_labels, self.table.label_column)
                return blocks if self.keeps_sentences else map(self._as_trees, blocks)
        if self.needs_labels and next(file.peek(), None):
            raise ValueError(
                f"{file.name} holds trees without labels; expected rows of label, tab and tree"
            )
        return map(Examples, tree_blocks(file, self.n_jobs))

    def _as_trees(self, block: Examples) -> Examples:
        """With marks if a model is to learn from them, or has learned from marked trees."""
        check_style(checks.choice("style", self.style, STYLES), self.like)
        has_marks = self.needs_labels if self.like is None else "MARK##" in str(self.like)
        sentences = (own if has_marks else own.with_marks({}) for own in block.X)
        return Examples([sentence.tree(self.style) for sentence in sentences], block.y)


def _detect(file: TextFile) -> str:
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if fasta.begins_like_fasta(file):
        return "fasta"
    # A line with a label alone is an empty vector, and says too little.
    lines = (line.strip() for line in file.peek())
    line = next((line for line in lines if not re.fullmatch(r"#.*|[-+\d.]+\s*(#.*)?", line)), "")
    for name, pattern in _BY_FIRST_LINE.items():
        if re.match(pattern, line):
            return name
    if line.startswith("(") and (line.endswith(")") or line.count("(") > line.count(")")):
        return "brackets"
    return "tsv" if "\t" in line or csv_delimiter(line) not in line else "csv"


def read_examples(
    path: FilePath,
    format: str | None = None,
    n_features: int | None = None,
    *,
    encoding: str = "utf-8",
    zero_based: bool = False,
    label_column: Column | None = None,
    input_column: Column | list[Column] | None = None,
    qid_column: Column | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    content: str | None = None,
    on_error: str = "raise",
    n_jobs: int | None = None,
) -> Examples:
    """Labelled examples from a file, as an object with `.X`, `.y` and `.qid`.

    Parameters
    ----------
    path : path
        A name that ends in `.gz` is unzipped.
    format : "tsv", "csv", "svmlight", "letor", "svmlight-tk", "kelp", "conllu", "fasta" or None
        None goes by the file's suffix, and then by its first line.
    n_features : int or None
        Pads or cuts the matrix of an SVM-light file to this width.
    encoding : str
    zero_based : bool
        Whether an SVM-light file's indices count from 0.
    label_column, input_column, qid_column : str, int or None
        Columns of a table, by their names in its header or by their positions from 0.
        A list of input columns makes each example a mapping with those views.
        In CoNLL-U, whose examples are `Sentence`s, `label_column` names a comment.
    header : bool or None
        Whether a table's first row holds names. None: if it lacks the tree that the other rows
        have or, for texts, if it has names such as "label" or is plainly unlike those rows.
    delimiter : str or None
        None is a tab for TSV; for CSV a comma, semicolon or tab, as in the first row.
    content : "tree", "text" or None
        What a table's inputs are. None: trees if most begin with "(".
    on_error : "raise" or "skip"
        "skip" leaves malformed rows out, and warns with their count.
    n_jobs : int or None
        Threads that parse trees.
    """
    table = TableOptions(label_column, input_column, header, delimiter, content, qid_column)
    reading = Reading(format, table, n_features, zero_based, n_jobs=n_jobs, keeps_sentences=True)
    skips_errors = checks.choice("on_error", on_error, ["raise", "skip"]) == "skip"
    return reading.whole(TextFile(path, encoding, skips_errors))
