"""Examples from a file in any format: whole, or a block at a time."""

from collections.abc import Iterator
from functools import partial

from treekernels import checks
from treekernels.formats.brackets import tree_blocks
from treekernels.formats.records import Column, Examples, Reading, concatenate
from treekernels.formats.text import FilePath, TextFile
from treekernels.parameters import Content
from treekernels.sentences.styles import STYLES, check_style

FORMATS = (
    *("tsv", "csv", "jsonl", "parquet", "xlsx", "text"),
    *("svmlight", "letor", "svmlight-tk", "kelp", "brackets", "conllu", "fasta"),
)
BY_SUFFIX = {
    **{f".{name}": name for name in ("tsv", "csv", "jsonl", "parquet", "xlsx", "conllu")},
    **{".ndjson": "jsonl", ".json": "jsonl", ".pq": "parquet", ".xls": "xlsx", ".klp": "kelp"},
    **dict.fromkeys([".mrg", ".ptb"], "brackets"),
    **dict.fromkeys([".fa", ".fasta", ".fna", ".faa", ".fas"], "fasta"),
}
_CONTENTS: dict[str, Content] = {"tree": "trees", "text": "texts", "pair": "pairs"}


def example_blocks(file: TextFile, reading: Reading) -> Iterator[Examples]:
    """Blocks that are not empty, and at least one."""
    is_empty = True
    for block in _blocks(file, reading):
        if block.size or block.table:
            is_empty = False
            yield block
    file.report_skipped(is_all=is_empty)
    if is_empty:
        raise ValueError(f"{file.name} holds no examples: it is empty")


def _blocks(file: TextFile, reading: Reading) -> Iterator[Examples]:
    """Imports only the reader that it needs, since scoring must start fast."""
    if not (chosen := reading.format or BY_SUFFIX.get(file.suffix)):
        from treekernels.formats.detection import detect_format

        chosen = detect_format(file, reading)
    if reading.n_features is not None:
        checks.count("n_features", reading.n_features)
    match checks.choice("format", chosen, FORMATS):
        case "svmlight" | "letor":
            from treekernels.formats.svmlight import svmlight_blocks

            return svmlight_blocks(file, reading.n_features, reading.zero_based)
        case "svmlight-tk":
            from treekernels.formats.svmlight import svmlight_tk_blocks

            return svmlight_tk_blocks(file, file.numbered_lines(comment="#"), reading.n_jobs)
        case "kelp":
            from treekernels.formats.kelp import kelp_blocks

            return kelp_blocks(file, reading.needs_labels, reading.n_jobs)
        case "fasta":
            from treekernels.formats.fasta import fasta_blocks

            return fasta_blocks(file, reading.needs_labels)
        case "conllu":
            from treekernels.formats.conllu import conllu_blocks

            blocks = conllu_blocks(file, reading.needs_labels, reading.label_column)
            return blocks if reading.keeps_sentences else map(partial(_as_trees, reading), blocks)
        case "brackets" | "text" if reading.takes == "pairs":
            raise ValueError(f"{file.name} has one column, but pairs of texts need two")
        case "brackets" | "text" if reading.needs_labels and next(file.peek(), None):
            kind = "tree" if chosen == "brackets" else "text"
            raise ValueError(
                f"{file.name} holds {kind}s without labels; expected rows of label, tab and {kind}"
            )
        case "brackets":
            return map(Examples, tree_blocks(file, reading.n_jobs))
        case "text":
            return map(partial(_as_texts, reading), file.line_blocks())
    from treekernels.formats.table import TableReader

    return TableReader(file, chosen, reading).blocks()


def _as_texts(reading: Reading, lines: list[str]) -> Examples:
    texts = lines if reading.keeps_blanks else list(filter(str.strip, lines))
    return Examples(list(map(str.strip, texts)) if reading.takes == "sequences" else texts)


def _as_trees(reading: Reading, block: Examples) -> Examples:
    """With marks if a model is to learn from them, or has learned from marked trees."""
    check_style(checks.choice("style", reading.style, STYLES), reading.like)
    has_marks = reading.needs_labels if reading.like is None else "MARK##" in str(reading.like)
    sentences = block.X if has_marks else (sentence.with_marks({}) for sentence in block.X)
    return Examples([sentence.tree(reading.style) for sentence in sentences], block.y)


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
    content : "tree", "text", "pair" or None
        What a table's inputs are. None: trees if most begin with "(". A pair is a tuple of the
        texts in two columns.
    on_error : "raise" or "skip"
        "skip" leaves malformed rows out, and warns with their count.
    n_jobs : int or None
        Threads that parse trees.
    """
    reading = Reading(
        format=format,
        label_column=label_column,
        input_column=input_column,
        qid_column=qid_column,
        header=header,
        delimiter=delimiter,
        takes=None if content is None else _CONTENTS[checks.choice("content", content, _CONTENTS)],
        n_features=n_features,
        zero_based=zero_based,
        n_jobs=n_jobs,
        keeps_sentences=True,
    )
    skips_errors = checks.choice("on_error", on_error, ["raise", "skip"]) == "skip"
    with TextFile(path, encoding, skips_errors) as file:
        return concatenate(list(example_blocks(file, reading)))
