"""Writing results."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.formats.output import named
from treekernels.formats.records import LabelSet

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


class _StandardOutput(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise named(error, "standard output") from None


@contextmanager
def checked_standard_output() -> Iterator[None]:
    """UTF-8, and always buffered: Python's unbuffered stream drops the rest of a short write."""
    if sys.stdout is not sys.__stdout__:  # The calling program collects the output.
        yield
        return
    raw = _StandardOutput(1, "w", closefd=False)
    stream = io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=raw.isatty())
    stream.reconfigure(errors="backslashreplace")  # A file's name may be no text.
    with stream, redirect_stdout(stream):
        yield


def label_text(label: object) -> str:
    """On one line and in one column, whatever it holds."""
    text = ",".join(map(str, label)) if isinstance(label, LabelSet) else str(label)
    return text.translate(_ESCAPES)


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def number_rows(matrix: NDArray[np.float64]) -> Iterable[str]:
    """Tab-separated, with the digits that read back as the same numbers."""
    return ("\t".join(map(repr, row.tolist())) for row in matrix)


def print_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        print(f"{name + ':':<{width}}{value}")


def check_output(path: str, inputs: Iterable[str | None]) -> None:
    """Fails before the work rather than after it."""
    output = Path(path)
    if output.is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {output.parent}")
    if any(name and Path(name).resolve() == output.resolve() for name in inputs):
        raise ValueError(f"cannot write {path}: it is also the input")
