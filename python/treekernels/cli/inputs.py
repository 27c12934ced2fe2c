"""The flags that say how to read examples, and the reading."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from treekernels._core import Tree
from treekernels.formats.detection import FORMATS
from treekernels.formats.examples import Reading
from treekernels.formats.records import Column, Columns, Examples, concatenate
from treekernels.formats.table_header import shown
from treekernels.formats.table_layout import TableOptions
from treekernels.formats.text import TextFile
from treekernels.kernels.base import Kernel
from treekernels.sentences.dependency_trees import STYLES


def shows_progress() -> bool:
    return sys.stderr.isatty()


def _column(text: str) -> Column:
    return int(text) if text.isdecimal() else text


def add_jobs_argument(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_input_arguments(parser: ArgumentParser) -> None:
    add_jobs_argument(parser)
    group = parser.add_argument_group("reading")
    group.add_argument("--format", choices=FORMATS, help="default: by suffix, then by contents")
    group.add_argument("--encoding", default="utf-8", help="default: utf-8")
    for name in ("label", "input", "qid"):
        help_text = f"the {name}s' column in a table: its name, or its position from 0"
        help_text += "; repeat it to learn from several" if name == "input" else ""
        group.add_argument(
            f"--{name}-column", type=_column, action="append", metavar="COLUMN", help=help_text
        )
    group.add_argument("--header", action=BooleanOptionalAction, help="whether a table has one")
    group.add_argument("--delimiter", metavar="CHARACTER", help="what separates a table's columns")
    group.add_argument("--zero-based", action="store_true", help="SVM-light indices count from 0")
    group.add_argument("--style", choices=STYLES, default="grct", help="of CoNLL-U's trees")


def add_negatives_argument(parser: ArgumentParser) -> None:
    help_text = "examples of the class -1, such as a FASTA file; then all of DATA is of the class 1"
    parser.add_argument("--negatives", metavar="FILE", help=help_text)


def _one_column(arguments: Namespace, role: str, reason: str = "") -> Column | None:
    columns: list[Column] = getattr(arguments, f"{role}_column") or []
    if len(columns) > 1:
        raise ValueError(f"give --{role}-column once{reason}, not for each of {shown(columns)}")
    return columns[0] if columns else None


def _input_columns(arguments: Namespace, views: list[Any] | None) -> Column | list[Column] | None:
    """Several columns become views, so a kernel on views reads those that have their names."""
    given: list[Column] = arguments.input_column or []
    if views is None:
        return _one_column(arguments, "input", " for a model or kernel of one input")
    if given and set(given) != set(views):
        raise ValueError(
            f"the kernel reads the columns {shown(views)}, but --input-column names {shown(given)}"
        )
    return given or list(dict.fromkeys(views))


def reading_for(kernel: Kernel | None, arguments: Namespace, **options: Any) -> Reading:
    """Without a kernel, the file decides what it holds."""
    views = kernel._views() if kernel else None
    if kernel is None and len(arguments.input_column or []) > 1:
        views = arguments.input_column
    takes = kernel._takes() if kernel else None
    table = TableOptions(
        _one_column(arguments, "label"),
        _input_columns(arguments, views),
        _one_column(arguments, "qid"),
        arguments.header,
        arguments.delimiter,
    )
    return Reading(
        arguments.format,
        table,
        None if takes == "sentences" else takes,
        zero_based=arguments.zero_based,
        style=arguments.style,
        n_jobs=arguments.jobs,
        **options,
    )


def open_input(path: str, arguments: Namespace) -> TextFile:
    skips_errors = getattr(arguments, "on_error", None) == "skip"
    return TextFile(None if path == "-" else path, arguments.encoding, skips_errors)


def _tell_columns(name: str, columns: Columns) -> None:
    def named(keys: list[Column]) -> str:
        return f"column{'s' * (len(keys) > 1)} {shown(keys)}{', ...' * (len(keys) > 10)}"

    roles = {"labels": columns.label, "qids": columns.qid}
    parts = [f"inputs from {named(columns.inputs)}"]
    parts += [f"{role} from {named([key])}" for role, key in roles.items() if key is not None]
    parts += [f"not {named(columns.left_out)}"] if columns.left_out else []
    print(f"treekernels: reading {name}: {'; '.join(parts)}", file=sys.stderr)


def _blocks_of(path: str, reading: Reading, arguments: Namespace) -> Iterator[Examples]:
    file = open_input(path, arguments)
    for number, block in enumerate(reading.blocks(file)):
        if number == 0 and block.columns is not None:
            _tell_columns(file.name, block.columns)
        yield block


def read_whole(path: str, reading: Reading, arguments: Namespace) -> Examples:
    return concatenate(list(_blocks_of(path, reading, arguments)))


def input_blocks(reading: Reading, arguments: Namespace) -> Iterator[Examples]:
    """Those of DATA, and then any negatives."""
    if (negatives := getattr(arguments, "negatives", None)) is None:
        yield from _blocks_of(arguments.data, reading, arguments)
        return
    for path, label in [(arguments.data, 1), (negatives, -1)]:
        for block in _blocks_of(path, replace(reading, needs_labels=False), arguments):
            yield replace(block, y=np.full(block.size, label))


def first_tree(examples: object) -> Tree | None:
    first = examples[0] if isinstance(examples, list) and examples else None
    return first if isinstance(first, Tree) else None
