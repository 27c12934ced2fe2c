"""Examples from a file in any format: whole, or a block at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from treekernels import checks
from treekernels._core import Tree
from treekernels.formats.brackets import tree_blocks
from treekernels.formats.conllu import conllu_blocks
from treekernels.formats.detection import BY_SUFFIX, FORMATS, detect_format
from treekernels.formats.fasta import fasta_blocks
from treekernels.formats.kelp import kelp_blocks
from treekernels.formats.records import Column, Examples, Takes, concatenate
from treekernels.formats.svmlight import svmlight_blocks, svmlight_tk_blocks
from treekernels.formats.table import TableReader
from treekernels.formats.table_layout import TableOptions
from treekernels.formats.text import FilePath, TextFile
from treekernels.sentences.dependency_trees import STYLES, check_style

_CONTENTS: dict[str, Takes] = {"tree": "trees", "text": "texts"}


@dataclass(frozen=True)
class Reading:
    """How to read a file of examples."""

    format: str | None = None
    table: TableOptions = field(default_factory=TableOptions)
    takes: Takes | None = None  # None leaves it to the file.
    n_features: int | None = None
    zero_based: bool = False
    style: str = "grct"
    needs_labels: bool = True
    n_jobs: int | None = None
    like: Tree | None = None  # One of the trees that these will be compared with.
    classes: Collection[str] = ()  # Those of the model, by which a column of labels is known.
    keeps_sentences: bool = False  # Or else those of CoNLL-U become trees.
    keeps_blanks: bool = False  # A blank line or cell is an example, so that answers stay in line.

    def blocks(self, file: TextFile) -> Iterator[Examples]:
        """Blocks that are not empty, and at least one."""
        is_empty = True
        for block in self._blocks(file):
            if block.size:
                is_empty = False
                yield block
        file.report_skipped(is_all=is_empty)
        if is_empty:
            raise ValueError(f"{file.name} holds no examples: it is empty")

    def _blocks(self, file: TextFile) -> Iterator[Examples]:
        needs_columns = self.needs_labels or self.table != TableOptions()
        if self.takes == "programs":  # Each is a table's cell, or else a whole file.
            if self.format or needs_columns or file.suffix in BY_SUFFIX:
                return replace(self, takes="texts")._blocks(file)
            return iter([Examples(["\n".join(chain.from_iterable(file.line_blocks()))])])
        chosen = self.format or detect_format(file, self.takes, needs_columns, self.classes)
        if self.n_features is not None:
            checks.count("n_features", self.n_features)
        match checks.choice("format", chosen, FORMATS):
            case "svmlight" | "letor":
                return svmlight_blocks(file, self.n_features, self.zero_based)
            case "svmlight-tk":
                return svmlight_tk_blocks(file, file.numbered_lines(comment="#"), self.n_jobs)
            case "kelp":
                return kelp_blocks(file, self.needs_labels, self.n_jobs)
            case "fasta":
                return fasta_blocks(file, self.needs_labels)
            case "conllu":
                blocks = conllu_blocks(file, self.needs_labels, self.table.label_column)
                return blocks if self.keeps_sentences else map(self._as_trees, blocks)
            case "brackets" | "text" if self.needs_labels and next(file.peek(), None):
                kind = "tree" if chosen == "brackets" else "text"
                raise ValueError(
                    f"{file.name} holds {kind}s without labels; "
                    f"expected rows of label, tab and {kind}"
                )
            case "brackets":
                return map(Examples, tree_blocks(file, self.n_jobs))
            case "text":
                return map(self._as_texts, file.line_blocks())
        table = TableReader(file, chosen, self.table, self.n_jobs)
        return table.blocks(self.takes, self.needs_labels, self.keeps_blanks)

    def _as_texts(self, lines: list[str]) -> Examples:
        texts = lines if self.keeps_blanks else list(filter(str.strip, lines))
        return Examples(list(map(str.strip, texts)) if self.takes == "sequences" else texts)

    def _as_trees(self, block: Examples) -> Examples:
        """With marks if a model is to learn from them, or has learned from marked trees."""
        check_style(checks.choice("style", self.style, STYLES), self.like)
        has_marks = self.needs_labels if self.like is None else "MARK##" in str(self.like)
        sentences = block.X if has_marks else (sentence.with_marks({}) for sentence in block.X)
        return Examples([sentence.tree(self.style) for sentence in sentences], block.y)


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

    For a table, `.columns` says which were taken. Where two could be meant, it raises.

    Parameters
    ----------
    path : path
        A name that ends in `.gz` is unzipped.
    format : str or None
        "tsv", "csv", "jsonl", "parquet", "xlsx", "svmlight", "letor", "svmlight-tk", "kelp",
        "conllu" or "fasta". None goes by the file's suffix, and then by its first lines.
        Parquet and Excel need the `tables` extra.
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
    table = TableOptions(label_column, input_column, qid_column, header, delimiter)
    takes = None if content is None else _CONTENTS[checks.choice("content", content, _CONTENTS)]
    reading = Reading(
        format, table, takes, n_features, zero_based, n_jobs=n_jobs, keeps_sentences=True
    )
    skips_errors = checks.choice("on_error", on_error, ["raise", "skip"]) == "skip"
    return concatenate(list(reading.blocks(TextFile(path, encoding, skips_errors))))
