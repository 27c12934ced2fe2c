"""Find copied and similar code: flag the pairs that stand out, and list their groups."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument
from treekernels.cli.outputs import check_output, print_tally, write_text
from treekernels.cli.similar_inputs import (
    add_input_arguments,
    input_paths,
    read_index,
    read_new_units,
)
from treekernels.cli.similar_outputs import WRITERS, summary
from treekernels.source.baseline import LENIENCY, Baseline
from treekernels.source.comparison import CLONES, TOP, Comparison, compare
from treekernels.source.flags import SMALL
from treekernels.source.report import report
from treekernels.source.tally import Tally

# 1 is for errors, and 2 for wrong flags.
_FOUND_COPIES = 3


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    about = "flag the pairs with this similarity or more, from 0 to 1 (default: those that stand "
    add("--threshold", type=float, help=f"{about}out; for a repository's functions, {CLONES})")
    about = f"list only so many pairs (default: {TOP}, or all above --threshold)"
    add("--top", type=int, metavar="N", help=about)
    about = f"leave out what has fewer nodes (default: {SMALL} for functions, about 8 lines)"
    add("--min-size", type=int, metavar="NODES", help=about)
    add("--fail", action="store_true", help=f"exit with {_FOUND_COPIES} if any pair is flagged")
    add("--baseline", metavar="FILE", help="accepted groups, which are left out")
    add("--accept", action="store_true", help="first write today's groups to the baseline")
    add("--format", choices=WRITERS, help="default: by the output's suffix, or else text")
    add("--anonymous", action="store_true", help="an HTML report without the names of files")
    add("-o", "--output", metavar="FILE", help="such as report.html (default: standard output)")
    add_jobs_argument(parser)


def run(arguments: Namespace) -> int:
    _check(arguments)
    baseline = Baseline(arguments.baseline) if arguments.baseline else None
    # A file that is no baseline is not written over.
    if arguments.accept and Path(arguments.baseline).exists():
        Baseline(arguments.baseline).read("name another file, or delete it")
    elif baseline and not arguments.accept:
        baseline.read()
    suffix = Path(arguments.output or "").suffix[1:].lower()
    form = arguments.format or {"htm": "html"}.get(suffix, suffix)
    form = form if form in WRITERS else "text"
    if arguments.anonymous and form != "html":
        raise ValueError("--anonymous is for the report: add -o report.html")
    writer = partial(report, anonymous=True) if arguments.anonymous else WRITERS[form]
    index = read_index(arguments, tally := Tally())
    try:
        new = read_new_units(index, arguments, tally)
        given = index, new, arguments.threshold, arguments.top, tally
        compared = partial(compare, *given, min_size=arguments.min_size)
        if baseline and arguments.accept:
            write_text(arguments.baseline, [baseline.text_for(compared(leniency=LENIENCY).groups)])
            baseline.read()
        found = compared(is_accepted=baseline.accepts) if baseline else compared()
        write_text(arguments.output, [writer(found)])
        _print_notes(found, with_groups=form in ("text", "csv", "tsv"))
    finally:  # What was skipped may be why there is too little to compare.
        print_tally(tally)
    return _FOUND_COPIES if arguments.fail and found.groups else 0


def _check(arguments: Namespace) -> None:
    if arguments.threshold is not None and not 0 <= arguments.threshold <= 1:
        raise ValueError(f"--threshold must be from 0 to 1, not {arguments.threshold:g}")
    if arguments.top is not None:
        checks.count("--top", arguments.top)
    if (arguments.min_size or 0) < 0:
        raise ValueError(f"--min-size must be 0 or more, not {arguments.min_size}")
    if arguments.accept and not arguments.baseline:
        raise ValueError("--accept needs --baseline FILE, which it writes")
    if arguments.accept and arguments.against:
        raise ValueError("--accept would forget the groups outside --against: leave that out")
    inputs = input_paths(arguments)
    check_output(arguments.output, [*inputs, arguments.index, arguments.baseline])
    check_output(arguments.index, inputs)
    if arguments.accept:
        check_output(arguments.baseline, [*inputs, arguments.index])


def _print_notes(found: Comparison, with_groups: bool) -> None:
    sys.stdout.flush()  # So that they follow the results in a log of both streams.
    sys.stderr.write(summary(found) if with_groups else "")
    sys.stderr.writelines(f"treekernels: {note}\n" for note in found.notes)
