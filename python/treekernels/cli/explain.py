"""Write an HTML page that shows which nodes, words or features led a model to its decisions.

With -o FILE.npz, write the hypothetical scores of DNA for TF-MoDISco instead.
"""

import warnings
from argparse import ArgumentParser, Namespace
from itertools import islice, repeat
from pathlib import Path

from treekernels import checks
from treekernels.batches import items
from treekernels.cli.models import add_model_arguments, blocks_to_score, load_model
from treekernels.cli.motifs import sequences_path, write_scores
from treekernels.cli.outputs import check_output, write_text
from treekernels.encoders.base import UnreadableError
from treekernels.formats.examples import BY_SUFFIX
from treekernels.formats.labels import class_named
from treekernels.formats.text import TextFile
from treekernels.inspection.explanation import explain
from treekernels.inspection.page import page, section
from treekernels.inspection.terms import routes_to


def add_arguments(parser: ArgumentParser) -> None:
    add_model_arguments(parser, "examples, with or without labels")
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="a page, or .npz (default: standard output)")
    add("-n", type=int, default=10, help="fragments per example (default: 10)")
    add("--limit", type=int, metavar="N", help="the most examples on a page (default: 100)")
    add("--label", help="the class to explain (default: the predicted one)")
    add("--problem", type=int, metavar="N", help="ava, ecoc: a binary classifier")
    add("--view", type=_view, help="which part of an example: NAME, or NAME:POSITION from 0")


def run(arguments: Namespace) -> None:
    output, given = arguments.output, [arguments.model, *arguments.data]
    check_output(output, given, [".npz"])
    if (suffix := TextFile(output).suffix) in (*BY_SUFFIX, ".svg"):
        raise ValueError(f"cannot write {output}: name an .html page or, for DNA, an .npz file")
    model = load_model(arguments)
    limit = 100 if arguments.limit is None else checks.count("--limit", arguments.limit)
    checks.count("-n", arguments.n)
    label = arguments.label and class_named(arguments.label, getattr(model, "classes_", []))
    routes_to(model.expansion.kernel, view := arguments.view)
    blocks = blocks_to_score(model, arguments, needs_labels=False, progress=False)
    if suffix == ".npz":
        if view is not None or arguments.limit is not None or output.lower().endswith(".gz"):
            raise ValueError(
                "an .npz file has all the examples, and takes no --limit, --view or .gz"
            )
        check_output(sequences_path(output), given, [".npz"])
        write_scores(model, blocks, output, label, arguments.problem)
        return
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
    write_text(arguments.output, [page(f"Decisions of {Path(arguments.model).name}", sections)])
    if len(examples) > limit:
        warnings.warn(f"the page has the first {limit} examples only; raise --limit", stacklevel=1)


def _view(text: str) -> str | tuple[str, int]:
    name, _, position = text.rpartition(":")
    return (name, int(position)) if name and position.isdecimal() else text
