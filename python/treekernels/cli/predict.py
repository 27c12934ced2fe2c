"""Print a label or a number for each example as it arrives, or add them to a table's rows."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain
from typing import Any

import numpy as np

from treekernels.batches import Floats
from treekernels.cli.inputs import shows_progress
from treekernels.cli.models import add_model_arguments, answers, blocks_to_score, load_model
from treekernels.cli.outputs import check_output, label_text
from treekernels.formats.examples import BY_SUFFIX
from treekernels.formats.output import gzipped_by_name
from treekernels.formats.records import Examples, Row, Table
from treekernels.formats.text import TextFile
from treekernels.scoring.kernel import NumberScorer

TABLES = ("csv", "tsv", "jsonl", "parquet")

# For each row: the prediction, and any scores and probabilities. None where it has no answer.
Answers = list[Sequence[object]]


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "examples, with or without labels")
    about = "add the decision values, in the order of the classes that `info` prints"
    parser.add_argument("--scores", action="store_true", help=about)
    about = "add the probabilities, in that order too; it needs `train --probability`"
    parser.add_argument("--probabilities", action="store_true", help=about)
    about = "a .csv, .tsv, .jsonl or .parquet gets DATA's rows, with the answers as further columns"
    parser.add_argument("-o", "--output", metavar="FILE", help=about)
    about = "write such a table to standard output, or to a FILE of another name"
    parser.add_argument("--output-format", choices=TABLES, help=about)


def run(arguments: Namespace) -> None:
    path = None if arguments.output == "-" else arguments.output
    check_output(path, [arguments.model, *arguments.data], [".parquet", ".xlsx"])
    format = arguments.output_format = arguments.output_format or table_format(path)
    scorer = load_model(arguments)
    if arguments.probabilities and not hasattr(scorer, "predict_proba"):
        raise ValueError(f"{arguments.model} has no probabilities: train with --probability")
    is_on_screen = path is None and sys.stdout.isatty()
    if is_on_screen and format == "parquet":
        raise ValueError("Parquet is not for a terminal: name a file with -o")
    # A bar would be torn apart by labels that go to the same terminal.
    progress = shows_progress() and not is_on_screen
    blocks = blocks_to_score(scorer, arguments, False, progress, keeps_table=format is not None)
    answered = _answered(scorer, blocks, arguments)
    answered = chain([next(answered)], answered)  # A fault of the input must not name the output.
    with gzipped_by_name(path) if path else nullcontext() as file:
        if format is None:
            for text in (_lines(*pair) for pair in answered):
                if file:
                    file.write(text.encode(errors="backslashreplace"))
                else:
                    print(text, end="", flush=True)
            return
        from treekernels.formats.table_writers import Block, write_table

        tables = (Block(block.table or _as_table(block), rows) for block, rows in answered)
        write_table(file or sys.stdout.buffer, format, tables, _new_columns(scorer, arguments))


def table_format(path: str | None) -> str | None:
    """None is one answer a line."""
    format = BY_SUFFIX.get(TextFile(path).suffix)
    if format not in (None, *TABLES):
        raise ValueError(f"cannot write {path}: name a .csv, .tsv, .jsonl, .parquet or .txt file")
    return format


def _answered(
    scorer: Any, blocks: Iterable[Examples], arguments: Namespace
) -> Iterator[tuple[Examples, Answers]]:
    unanswered = 0
    for block in blocks:
        decisions, is_scored = answers(scorer, block.X)
        columns = _columns(scorer, decisions, arguments)
        rows: Answers = list(zip(*columns, strict=True))
        for mask in (is_scored, block.table.has_example if block.table else []):
            if (missing := len(mask) - len(rows)) > 0:
                found, blank, unanswered = iter(rows), [None] * len(columns), unanswered + missing
                rows = [next(found) if has_answer else blank for has_answer in mask]
        yield block, rows
    if unanswered:
        outcome = "no answer" if arguments.output_format else "NA"
        message = f"{unanswered:,} example(s) got {outcome}: they are blank, too short or all N"
        warnings.warn(message, stacklevel=1)


def _columns(scorer: Any, decisions: Floats, arguments: Namespace) -> list[list[object]]:
    if isinstance(scorer, NumberScorer):
        return [decisions.tolist()]
    columns = [scorer._decide(decisions).tolist()]
    if arguments.scores:
        columns += np.atleast_2d(decisions.T).tolist()
    if arguments.probabilities:
        columns += scorer.calibration.probabilities(decisions).T.tolist()
    return columns


def _new_columns(scorer: Any, arguments: Namespace) -> dict[str, list[Any]]:
    """Their names, each with values that show its type."""
    if isinstance(scorer, NumberScorer):
        return {"prediction": [0.0]}
    if not hasattr(scorer, "classes_"):
        return {"prediction": [1]} | ({"score": [0.0]} if arguments.scores else {})
    classes = scorer.classes_.tolist()
    # One score for two classes is that of the second.
    scored = classes[1:] if scorer.decision_function([]).ndim == 1 else classes
    names = [f"score_{name}" for name in scored if arguments.scores]
    names += [f"probability_{name}" for name in classes if arguments.probabilities]
    predictions = {"one": classes, "sets": [classes], "matrix": [[1]]}[scorer.labels]
    return {"prediction": predictions} | {name: [0.0] for name in names}


def _lines(block: Examples, rows: Answers) -> str:
    lines = ("\t".join(map(_field, row)) for row in rows)
    if block.names is not None:
        lines = (f"{label_text(n)}\t{line}" for n, line in zip(block.names, lines, strict=True))
    return "\n".join(lines) + "\n"


def _field(value: object) -> str:
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "NA" if value is None else label_text(value)


def _as_table(block: Examples) -> Table:
    """Examples from no table are known by their names or, if they are texts, by themselves."""
    are_texts = isinstance(block.X, list) and isinstance(block.X[0], str)
    names = ["name"] if block.names else ["text"] if are_texts else []
    cells = block.names or (block.X if are_texts else [""] * block.size)
    return Table(None, "text", "", Row(0, names), names, [Row(0, [cell]) for cell in cells], [])
