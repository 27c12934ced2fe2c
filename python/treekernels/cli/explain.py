"""Write an HTML page that shows which nodes, words or features led a model to its decisions."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from treekernels import checks
from treekernels.batches import items
from treekernels.cli.models import add_model_arguments, blocks_to_score, load_model
from treekernels.cli.outputs import check_output
from treekernels.encoders.base import UnreadableError
from treekernels.formats.labels import class_named
from treekernels.formats.output import whole_file
from treekernels.inspection.explanation import explain
from treekernels.inspection.page import page, section
from treekernels.inspection.terms import routes_to


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "examples, with or without labels")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")
    parser.add_argument("-n", type=int, default=10, help="fragments per example (default: 10)")
    parser.add_argument(
        "--limit", type=int, default=100, metavar="N", help="the most examples (default: 100)"
    )
    parser.add_argument("--label", help="the class to explain (default: the predicted one)")
    parser.add_argument("--problem", type=int, metavar="N", help="ava, ecoc: a binary classifier")
    parser.add_argument("--view", help="which part of an example: NAME, or NAME:POSITION from 0")


def run(arguments: Namespace) -> None:
    if arguments.output is not None:
        check_output(arguments.output, [arguments.model, arguments.data])
    model, limit = load_model(arguments), checks.count("--limit", arguments.limit)
    checks.count("-n", arguments.n)
    label = arguments.label and class_named(arguments.label, getattr(model, "classes_", []))
    view = _view(arguments.view)
    routes_to(model.expansion.kernel, view)
    blocks = blocks_to_score(model, arguments, needs_labels=False, progress=False)
    named = (
        pair
        for block in blocks
        for pair in zip(items(block.X), block.names or repeat(""), strict=False)
    )
    examples, sections = list(islice(named, limit + 1)), []
    for number, (x, name) in enumerate(examples[:limit], 1):
        try:
            explanation = explain(model, x, label, problem=arguments.problem, view=view)
        except UnreadableError:
            explanation = None
        sections.append(section(name or f"Example {number}", explanation, arguments.n))
    text = page(f"Decisions of {Path(arguments.model).name}", sections)
    if arguments.output is None:
        sys.stdout.write(text)
    else:
        with whole_file(arguments.output) as file:
            file.write(text.encode(errors="backslashreplace"))
    if len(examples) > limit:
        warnings.warn(f"the page has the first {limit} examples only; raise --limit", stacklevel=1)


def _view(text: str | None) -> Any:
    name, _, position = (text or "").rpartition(":")
    return (name, int(position)) if name and position.isdecimal() else text
