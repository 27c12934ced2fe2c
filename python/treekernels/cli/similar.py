"""Find copied and similar code: rank the pairs of programs in a folder."""

import csv
import io
import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument
from treekernels.cli.outputs import check_output, label_text, print_tally, write_text
from treekernels.cli.similar_inputs import (
    add_input_arguments,
    input_paths,
    read_index,
    read_new_units,
)
from treekernels.formats.output import no_formula
from treekernels.source.comparison import Comparison, compare
from treekernels.source.report import report
from treekernels.source.tally import Tally

_TOP = 100


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--threshold", type=float, help="list the pairs with this similarity or more, from 0 to 1")
    about = f"list only so many (default: {_TOP}, or all above the threshold)"
    add("--top", type=int, metavar="N", help=about)
    add("--format", choices=_WRITERS, help="default: by the output's suffix, or else text")
    add("-o", "--output", metavar="FILE", help="such as report.html (default: standard output)")
    add_jobs_argument(parser)


def run(arguments: Namespace) -> None:
    threshold, top, output = arguments.threshold, arguments.top, arguments.output
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"--threshold must be from 0 to 1, not {threshold:g}")
    if top is not None or threshold is None:
        top = checks.count("--top", _TOP if top is None else top)
    inputs = input_paths(arguments)
    check_output(output, [*inputs, arguments.index])
    check_output(arguments.index, inputs)
    suffix = Path(output or "").suffix[1:].lower()
    writer = _WRITERS.get(arguments.format or {"htm": "html"}.get(suffix, suffix), _as_text)
    index = read_index(arguments, tally := Tally())
    try:
        new = read_new_units(index, arguments, tally)
        write_text(output, [writer(compare(index, new, threshold, top, tally))])
    finally:  # What was skipped may be why there is too little to compare.
        print_tally(tally)


def _as_text(found: Comparison) -> str:
    return "".join(
        f"{value:.3f}\t{label_text(a.name)}\t{label_text(b.name)}\n" for value, a, b in found.pairs
    )


def _as_csv(found: Comparison) -> str:
    # On Windows, standard output puts a CR before each LF itself.
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(["similarity", "first", "second"])
    for value, *units in found.pairs:
        writer.writerow([f"{value:.6g}", *(no_formula(label_text(unit.name)) for unit in units)])
    return text.getvalue()


def _as_json(found: Comparison) -> str:
    pairs = [
        {"similarity": value, "first": a.name, "second": b.name} for value, a, b in found.pairs
    ]
    skipped = [{"name": name, "reason": reason} for name, reason in found.tally.skipped]
    result = {"pairs": pairs, "read": sorted(found.tally.read), "skipped": skipped}
    return json.dumps(result, indent=1) + "\n"


_WRITERS = {"text": _as_text, "csv": _as_csv, "json": _as_json, "html": report}
