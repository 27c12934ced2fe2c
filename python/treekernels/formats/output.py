"""Writing a file whole or not at all, and text as text."""

import gzip
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from treekernels.formats.text import FilePath

_FORMULA = re.compile(r"(?![-+][0-9.,]+([eE][-+]?[0-9]+)?\Z)\s*[-+=@]")  # But no signed number.


@contextmanager
def whole_file(path: FilePath) -> Iterator[BinaryIO]:
    """If writing fails, an older file stays as it was, and the error names the file."""
    target = Path(path).resolve()  # Replace what a link points to, not the link.
    is_pipe_or_device = Path(path).exists() and not target.is_file()
    try:
        with Path(path).open("wb") if is_pipe_or_device else _replacing(target) as file:
            yield file
    except OSError as error:
        raise named(error, os.fspath(path)) from None


@contextmanager
def gzipped_by_name(path: FilePath) -> Iterator[BinaryIO]:
    """As `whole_file`, but gzipped if its name says so."""
    with whole_file(path) as file:
        if not os.fspath(path).lower().endswith(".gz"):
            yield file
            return
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
            yield cast(BinaryIO, zipped)


def no_formula(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return text if text.isalnum() or not _FORMULA.match(text) else f"'{text}"


def named(error: OSError, name: str) -> OSError:
    return OSError(error.errno, error.strerror or str(error), name)


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    temporary = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
