"""The flags that say how to read examples, and the reading."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treekernels._core import Tree
from treekernels.cli.outputs import print_columns, print_tally
from treekernels.formats.examples import BY_SUFFIX, FORMATS, example_blocks
from treekernels.formats.records import Column, Examples, Reading, concatenate, shown
from treekernels.formats.text import TextFile
from treekernels.kernels.base import Kernel
from treekernels.sentences.styles import STYLES
from treekernels.source.tally import Tally


def shows_progress() -> bool:
    return sys.stderr.isatty()


def _column(text: str) -> Column:
    return int(text) if text.isdecimal() else text


def add_jobs_argument(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_input_arguments(parser: ArgumentParser) -> None:
    add_jobs_argument(parser)
    add = parser.add_argument_group("reading").add_argument
    add("--format", choices=FORMATS, help="default: by suffix, then by contents")
    add("--encoding", default="utf-8", help="default: utf-8")
    for name in ("label", "input", "qid"):
        about = f"the {name}s' column in a table: its name, or its position from 0"
        about += "; repeat it to learn from several" if name == "input" else ""
        add(f"--{name}-column", type=_column, action="append", metavar="COLUMN", help=about)
    add("--header", action=BooleanOptionalAction, help="whether a table has one")
    add("--delimiter", metavar="CHARACTER", help="what separates a table's columns")
    add("--zero-based", action="store_true", help="SVM-light indices count from 0")
    add("--style", choices=STYLES, default="grct", help="of dependency trees (default: grct)")
    add("--genome", metavar="FASTA", help="the reference that a BED or narrowPeak file is of")
    about = (
        "with --genome, the bases around each summit or middle (default: a BED's regions whole; "
    )
    add("--width", type=int, metavar="N", help=f"{about}at summits, the model's length or 200)")


def add_negatives_argument(parser: ArgumentParser) -> None:
    help_text = "examples of the class -1, such as a FASTA file; then all of DATA is of the class 1"
    parser.add_argument("--negatives", metavar="FILE", help=help_text)


def open_input(path: str, arguments: Namespace) -> TextFile:
    skips_errors = getattr(arguments, "on_error", None) == "skip"
    return TextFile(None if path == "-" else path, arguments.encoding, skips_errors)


def read_whole(path: str, kernel: Kernel | None, arguments: Namespace, **options: Any) -> Examples:
    return concatenate(list(read_blocks([path], kernel, arguments, **options)))


def read_blocks(
    paths: list[str], kernel: Kernel | None, arguments: Namespace, **options: Any
) -> Iterator[Examples]:
    """What the kernel takes; without one, the file decides. `options` are those of `Reading`."""
    reading = _reading(kernel, arguments, **options)
    if (negatives := getattr(arguments, "negatives", None)) is None:
        yield from _blocks(paths, kernel, reading, arguments)
        return
    for names, label in [(paths, 1), ([negatives], -1)]:
        for block in _blocks(names, kernel, replace(reading, needs_labels=False), arguments):
            yield replace(block, y=np.full(block.size, label))


def _reading(kernel: Kernel | None, arguments: Namespace, **options: Any) -> Reading:
    takes = kernel._takes() if kernel else None
    if kernel and takes == "pairs" and not kernel._takes_pairs():
        takes = "texts"  # Each in a view of its own.
    allows_pairs = options.get("allows_pairs") and len(arguments.input_column or ()) == 2
    kernel = None if allows_pairs or takes == "pairs" else kernel
    return Reading(
        format=arguments.format,
        label_column=_one_column(arguments.label_column, "--label-column once"),
        input_column=_input_columns(arguments.input_column or [], kernel),
        qid_column=_one_column(arguments.qid_column, "--qid-column once"),
        header=arguments.header,
        delimiter=arguments.delimiter,
        takes=None if takes == "sentences" else takes,
        zero_based=arguments.zero_based,
        style=arguments.style,
        n_jobs=arguments.jobs,
        **options,
    )


def _one_column(columns: list[Column] | None, advice: str) -> Column | None:
    if columns and len(columns) > 1:
        raise ValueError(f"give {advice}, not for each of {shown(columns)}")
    return columns[0] if columns else None


def _input_columns(given: list[Column], kernel: Kernel | None) -> Column | list[Column] | None:
    """Several columns become views, so a kernel on views reads those that have their names."""
    if kernel is None and len(given) > 1:
        return given
    views: list[Any] | None = kernel._views() if kernel else None
    if views is None:
        return _one_column(given, "--input-column once for a model or kernel of one input")
    if given and set(given) != set(views):
        raise ValueError(
            f"the kernel reads the columns {shown(views)}, but --input-column names {shown(given)}"
        )
    return given or views


def _blocks(
    paths: list[str], kernel: Kernel | None, reading: Reading, arguments: Namespace
) -> Iterator[Examples]:
    file = open_input(paths[0], arguments)
    is_one_file = len(paths) == 1 and not Path(paths[0]).is_dir()
    is_table = reading.format or reading.needs_columns() or file.suffix in BY_SUFFIX
    if kernel and reading.takes == "programs" and not (is_one_file and is_table):
        if reading.needs_labels:
            raise ValueError("source files have no labels: give a table, or else --negatives")
        yield Examples(["".join(file.pieces())]) if paths == ["-"] else _programs(paths, kernel)
        return
    if not is_one_file:
        raise ValueError(
            f"{shown(paths)}: name one file of examples. Only a kernel of programs, which --source "
            "gives, reads folders and several files"
        )
    if arguments.genome and not next(file.peek(), "").startswith(">"):
        from treekernels.cli.regions import region_blocks

        yield from region_blocks(file, reading, arguments)
        return
    if file.suffix in (".bed", ".narrowpeak", ".broadpeak") and not reading.format:
        raise ValueError(f"{file.name} holds regions, not sequences: name their --genome")
    if file.suffix == ".vcf":
        raise ValueError(f"{file.name} holds variants: score them with `treekernels variants`")
    if arguments.width is not None and not arguments.genome:
        raise ValueError("--width applies only with --genome")
    for number, block in enumerate(example_blocks(file, reading)):
        if number == 0 and block.columns is not None:
            print_columns(file.name, block.columns)
        yield block


def _programs(paths: list[str], kernel: Kernel) -> Examples:
    """Each source file is one example, under its name."""
    from treekernels.source.reading import Reader

    reader = Reader("file", getattr(kernel._encoders()[0], "language", None), Tally())
    files = reader.some_files(paths)
    print_tally(reader.tally)
    return Examples([file.text for file in files], names=[file.name for file in files])


def first_tree(examples: object) -> Tree | None:
    first = examples[0] if isinstance(examples, list) and examples else None
    return first if isinstance(first, Tree) else None
