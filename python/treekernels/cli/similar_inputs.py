"""What `treekernels similar` compares: its folders, starter code, new code and kept index."""

import copy
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treekernels.cli.inputs import shows_progress
from treekernels.model_file.loading import load
from treekernels.model_file.saving import save
from treekernels.source.index import SourceIndex
from treekernels.source.layouts import LAYOUTS
from treekernels.source.reading import UNITS
from treekernels.source.tally import Tally
from treekernels.source.unit import SourceUnit


def add_input_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="FOLDER", help="folders, zip files or files of source code")
    add("--unit", choices=UNITS, help="what is compared; folder is one submission (default: file)")
    add("--language", help="read only this language (default: all, by their suffixes)")
    about = "each FOLDER is a class, or one submission, or part of a project (default: auto)"
    add("--layout", choices=LAYOUTS, help=about)
    about = "read these too, such as '*.R'; what has no grammar is compared by its tokens"
    add("--include", action="append", metavar="PATTERN", help=about)
    about = "leave these out, such as tests or '*_pb2.py', besides vendored folders"
    add("--exclude", action="append", metavar="PATTERN", help=about)
    add("--base", action="append", metavar="PATH", help="starter code, which counts for nothing")
    add("--against", action="append", metavar="PATH", help="new code, to compare with the rest")
    add("--index", metavar="FILE", help="a kept index: FOLDER is added to it, and it is saved")


def input_paths(arguments: Namespace) -> list[str]:
    return [*arguments.paths, *(arguments.base or ()), *(arguments.against or ())]


def read_new_units(
    index: SourceIndex, arguments: Namespace, tally: Tally
) -> list[SourceUnit] | None:
    """Those of `--against`, if it is given."""
    return None if arguments.against is None else index._reader(tally).some_units(arguments.against)


def read_index(arguments: Namespace, tally: Tally) -> SourceIndex:
    """Only a folder that is added changes a kept index: a query never does."""
    if arguments.index is None or not arguments.paths:
        return _with_new_files(arguments, tally)
    with _sole_writer(arguments.index):
        index = _with_new_files(arguments, tally)
        kept = copy.copy(index).set_params(layout="auto", n_jobs=None, verbose=False)
        save(kept, arguments.index)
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
    for name in ("layout", "include", "exclude"):
        index.set_params(**{name: getattr(arguments, name) or getattr(index, name)})
    if arguments.paths:
        index.add(arguments.paths)
        tally.read.update(index.read_)
        tally.layouts += index.layouts_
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
