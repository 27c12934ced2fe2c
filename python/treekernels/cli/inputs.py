"""The flags that say how to read examples, and the reading."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from treekernels.batches import size
from treekernels.formats.examples import FORMATS, Reading
from treekernels.formats.records import Examples
from treekernels.formats.table import TableOptions
from treekernels.formats.text import TextFile
from treekernels.model_file.container import load


def shows_progress() -> bool:
    return sys.stderr.isatty()


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def add_jobs_argument(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_input_arguments(parser: ArgumentParser) -> None:
    add_jobs_argument(parser)
    group = parser.add_argument_group("reading")
    group.add_argument("--format", choices=FORMATS, help="default: by suffix, then by first line")
    group.add_argument("--encoding", default="utf-8", help="default: utf-8")
    for name in ("label", "input"):
        help_text = f"the {name}s' column in a table: its name, or its place from 0"
        group.add_argument(f"--{name}-column", type=_column, metavar="COLUMN", help=help_text)
    group.add_argument("--header", action=BooleanOptionalAction, help="whether a table has one")
    group.add_argument("--delimiter", metavar="CHARACTER", help="what separates a table's columns")


def _open(path: str, arguments: Namespace, needs_labels: bool) -> tuple[Reading, TextFile]:
    table = TableOptions(
        arguments.label_column,
        arguments.input_column,
        arguments.header,
        arguments.delimiter,
        content="tree",
    )
    reading = Reading(arguments.format, table, needs_labels, arguments.jobs)
    return reading, TextFile(None if path == "-" else path, arguments.encoding)


def read_whole(path: str, arguments: Namespace, needs_labels: bool) -> Examples:
    reading, file = _open(path, arguments, needs_labels)
    return reading.whole(file)


def read_blocks(arguments: Namespace, needs_labels: bool, progress: bool) -> Iterator[Examples]:
    reading, file = _open(arguments.data, arguments, needs_labels)
    with tqdm(desc="scoring", unit=" examples", disable=not progress) as bar:
        for block in reading.blocks(file):
            yield block
            bar.update(size(block.X))


def load_model(arguments: Namespace) -> Any:
    model = load(arguments.model)
    if not hasattr(model, "predict") or model.expansion_.kernel is None:
        raise ValueError(f"{arguments.model} holds no model that can score examples from a file")
    return model.set_params(n_jobs=arguments.jobs, verbose=False)
