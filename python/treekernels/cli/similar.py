"""Find copied and similar code: rank the pairs of programs in a folder."""

import copy
import csv
import io
import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treekernels import checks
from treekernels.cli.inputs import add_jobs_argument, shows_progress
from treekernels.cli.outputs import check_output, label_text, print_tally, write_text
from treekernels.formats.output import no_formula
from treekernels.model_file.loading import load
from treekernels.model_file.saving import save
from treekernels.source.comparison import Comparison, compare
from treekernels.source.index import SourceIndex
from treekernels.source.reading import UNITS
from treekernels.source.report import report
from treekernels.source.tally import Tally

_TOP = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="FOLDER", help="folders or files of source code")
    add("--unit", choices=UNITS, help="what is compared; folder is one submission (default: file)")
    add("--language", help="read only this language (default: all, by their suffixes)")
    add("--base", action="append", metavar="PATH", help="starter code, which counts for nothing")
    add("--against", action="append", metavar="PATH", help="new code, to compare with the rest")
    add("--index", metavar="FILE", help="a kept index: FOLDER is added to it, and it is saved")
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
    inputs = [*arguments.paths, *(arguments.base or ()), *(arguments.against or ())]
    check_output(output, [*inputs, arguments.index])
    check_output(arguments.index, inputs)
    suffix = Path(output or "").suffix[1:].lower()
    writer = _WRITERS.get(arguments.format or {"htm": "html"}.get(suffix, suffix), _as_text)
    index = _index(arguments, tally := Tally())
    try:
        write_text(output, [writer(compare(index, arguments.against, threshold, top, tally))])
    finally:  # What was skipped may be why there is too little to compare.
        print_tally(tally)


def _index(arguments: Namespace, tally: Tally) -> SourceIndex:
    """Only a folder that is added changes a kept index: a query never does."""
    if arguments.index is None or not arguments.paths:
        return _with_new_files(arguments, tally)
    with _sole_writer(arguments.index):
        index = _with_new_files(arguments, tally)
        save(copy.copy(index).set_params(n_jobs=None, verbose=False), arguments.index)
    return index


@contextmanager
def _sole_writer(path: str) -> Iterator[None]:
    try:
        from filelock import FileLock, Timeout
    except ImportError:
        raise ImportError("--index needs filelock: pip install 'treekernels[code]'") from None
    lock = FileLock(f"{Path(path).resolve()}.lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"treekernels: waiting for another run that adds to {path}", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield


def _with_new_files(arguments: Namespace, tally: Tally) -> SourceIndex:
    if arguments.index is not None and Path(arguments.index).exists():
        index = _loaded(arguments)
    elif arguments.paths:
        index = SourceIndex(arguments.unit or "file", language=arguments.language)
    else:
        raise ValueError("name a folder of source code, or an --index that exists")
    index.set_params(n_jobs=arguments.jobs, verbose=shows_progress())
    if arguments.paths:
        index.add(arguments.paths)
        tally.read.update(index.read_)
        tally.reasons.update(index.skipped_)
    if arguments.base:
        index._add_base(arguments.base, tally)
    return index


def _loaded(arguments: Namespace) -> SourceIndex:
    if not isinstance(index := load(arguments.index), SourceIndex):
        raise ValueError(f"{arguments.index} holds no index of source code")
    for name in ("unit", "language"):
        if getattr(arguments, name) not in (None, kept := getattr(index, name)):
            raise ValueError(f"{arguments.index} has the {name} {kept}: leave --{name} out")
    return index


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
