"""The flags that say how to read examples, and the reading."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from treekernels._core import Tree
from treekernels.batches import Batch, size
from treekernels.formats.examples import FORMATS, Reading
from treekernels.formats.records import Examples
from treekernels.formats.table_layout import TableOptions
from treekernels.formats.text import TextFile
from treekernels.kernels.base import Kernel
from treekernels.kernels.fragments import FragmentKernel
from treekernels.kernels.string import TEXT_KERNELS
from treekernels.kernels.tree import TreeKernel
from treekernels.kernels.windows import WindowKernel
from treekernels.learners.relations.classifier import RelationClassifier
from treekernels.learners.svm.svmlight_model import SvmLightModel
from treekernels.sentences.dependency_trees import STYLES
from treekernels.sentences.sentence import Sentence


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
    for name in ("label", "input", "qid"):
        help_text = f"the {name}s' column in a table: its name, or its position from 0"
        group.add_argument(f"--{name}-column", type=_column, metavar="COLUMN", help=help_text)
    group.add_argument("--header", action=BooleanOptionalAction, help="whether a table has one")
    group.add_argument("--delimiter", metavar="CHARACTER", help="what separates a table's columns")
    group.add_argument("--zero-based", action="store_true", help="SVM-light indices count from 0")
    group.add_argument("--style", choices=STYLES, default="grct", help="of CoNLL-U's trees")


def add_parse_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--parse", metavar="MODEL", help="parse texts with this spaCy model")


def add_negatives_argument(parser: ArgumentParser) -> None:
    help_text = "examples of the class -1, such as a FASTA file; then all of DATA is of the class 1"
    parser.add_argument("--negatives", metavar="FILE", help=help_text)


def _content(kernel: Kernel) -> str | None:
    """What a table's cells must be, if all the kernel's parts agree."""
    parts = [kernel, *kernel.get_params().values()]
    has_trees = any(isinstance(part, TreeKernel | FragmentKernel) for part in parts)
    has_texts = any(isinstance(part, (*TEXT_KERNELS, WindowKernel)) for part in parts)
    return None if has_trees == has_texts else "tree" if has_trees else "text"


def reading_for(
    kernel: Kernel | None,
    arguments: Namespace,
    needs_views: bool = True,
    content: str | None = None,
    **options: Any,
) -> Reading:
    """A kernel on views reads the columns of a table that have their names.

    Without a kernel, the file decides whether it holds trees or texts.
    """
    columns = arguments.input_column
    if columns is None and needs_views and kernel and (views := kernel._views()) is not None:
        columns = list(dict.fromkeys(views))
    table = TableOptions(
        arguments.label_column,
        columns,
        arguments.header,
        arguments.delimiter,
        content or (None if kernel is None else _content(kernel)),
        arguments.qid_column,
    )
    return Reading(
        arguments.format,
        table,
        zero_based=arguments.zero_based,
        style=arguments.style,
        n_jobs=arguments.jobs,
        **options,
    )


def open_input(path: str, arguments: Namespace) -> TextFile:
    skips_errors = getattr(arguments, "on_error", None) == "skip"
    return TextFile(None if path == "-" else path, arguments.encoding, skips_errors)


def input_blocks(reading: Reading, arguments: Namespace) -> Iterator[Examples]:
    """Those of DATA, and then any negatives."""
    if (negatives := getattr(arguments, "negatives", None)) is None:
        yield from reading.blocks(open_input(arguments.data, arguments))
        return
    unlabelled = replace(reading, needs_labels=False)
    for path, label in [(arguments.data, 1), (negatives, -1)]:
        for block in unlabelled.blocks(open_input(path, arguments)):
            yield replace(block, y=np.full(size(block.X), label))


def first_tree(examples: Batch) -> Tree | None:
    first = examples[0] if isinstance(examples, list) and examples else None
    return first if isinstance(first, Tree) else None


def _holds_sentences(model: Any) -> bool:
    examples = model.expansion_.examples
    return isinstance(examples, list) and any(isinstance(own, Sentence) for own in examples[:1])


def blocks_to_score(
    model: Any, arguments: Namespace, needs_labels: bool, progress: bool
) -> Iterator[Examples]:
    keeps_sentences = isinstance(model, RelationClassifier) or _holds_sentences(model)
    if arguments.parse:
        if not keeps_sentences:
            raise ValueError("--parse needs a model that learned from CoNLL-U or parsed texts")
        model.parser_ = arguments.parse
    reading = reading_for(
        model.expansion_.kernel,
        arguments,
        needs_views=not isinstance(model, SvmLightModel | RelationClassifier),  # They make theirs.
        content="text" if hasattr(model, "parser_") else None,
        needs_labels=needs_labels,
        n_features=getattr(model, "n_features_in_", None),
        like=first_tree(model.expansion_.examples),
        keeps_sentences=keeps_sentences,
    )
    with tqdm(desc="scoring", unit=" examples", disable=not progress) as bar:
        for block in input_blocks(reading, arguments):
            yield block
            bar.update(size(block.X))
