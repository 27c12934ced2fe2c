"""Writing results."""

import errno
import io
import os
import sys
import warnings
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from treekernels.formats.output import gzipped_by_name, named
from treekernels.formats.records import Columns, LabelSet, shown
from treekernels.source.tally import Tally

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})
# No text belongs under such a name.
_BINARY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".png", ".pdf", ".parquet", ".xlsx")


class _StandardOutput(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if os.name == "nt" and error.errno == errno.EINVAL:  # Its code for a closed pipe.
                raise BrokenPipeError from None
            raise named(error, "standard output") from None


def _is_windows_console() -> bool:
    # Not by `isatty` alone, which there holds for NUL too. Python gives only a console UTF-8.
    return os.name == "nt" and sys.stdout.isatty() and sys.stdout.encoding == "utf-8"


@contextmanager
def checked_standard_output() -> Iterator[None]:
    """UTF-8, and always buffered: Python's unbuffered stream drops the rest of a short write."""
    # The calling program may collect the output, and a Windows console takes no UTF-8 bytes.
    if sys.stdout is not sys.__stdout__ or _is_windows_console():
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


def number_rows(matrix: NDArray[np.float64]) -> Iterable[str]:
    """Tab-separated, with the digits that read back as the same numbers."""
    return ("\t".join(map(repr, row.tolist())) for row in matrix)


def print_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        print(f"{name + ':':<{width}}{value}")


def report_fields(report: dict[str, Any]) -> dict[str, object]:
    """What `compile_model` found."""
    formats = {"agreement": "{:.2%}", "rechecked": "{:.1%}", "gain": "{:.1f} times"}
    fields: dict[str, object] = {"scoring": "compiled" if report.get("compiled") else "exact"}
    for name, value in report.items():
        if name != "compiled":
            text = formats.get(name, "{:.3g}").format(value) if type(value) is float else value
            fields[str(name).replace("_", " ")] = text
    return fields


def print_columns(name: str, columns: Columns) -> None:
    roles = "inputs from", "labels from", "qids from", "not"
    taken: Any = columns.inputs, [columns.label], [columns.qid], columns.left_out
    parts = (
        f"{role} column{'s' * (len(keys) > 1)} {shown(keys)}{', ...' * (len(keys) > 10)}"
        for role, keys in zip(roles, taken, strict=True)
        if keys and None not in keys
    )
    print(f"treekernels: reading {name}: {'; '.join(parts)}", file=sys.stderr)


def print_tally(tally: Tally) -> None:
    sys.stdout.flush()  # So that it follows the results in a log of both streams.
    for line in tally.by_reason():
        warnings.warn(label_text(line), stacklevel=1)
    for line in [*tally.layouts, tally.counts()]:
        print(f"treekernels: {label_text(line)}", file=sys.stderr)


def output_stream(path: str | None) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if path is None else gzipped_by_name(path)


def write_text(path: str | None, pieces: Iterable[str]) -> None:
    """To standard output, if there is no path."""
    if path is None:
        sys.stdout.writelines(pieces)
        return
    with gzipped_by_name(path) as file:
        file.writelines(piece.encode(errors="backslashreplace") for piece in pieces)


def check_output(
    path: str | None, inputs: Iterable[str | None], binary: Container[str] = ()
) -> None:
    """Fails before the work rather than after it. `binary` are such suffixes as it can write."""
    if path is None:
        return
    if (output := Path(path)).is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    if (suffix := output.suffix.lower()) in _BINARY_SUFFIXES and suffix not in binary:
        raise ValueError(f"cannot write {path}: this command writes no {suffix} files")
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {output.parent}")
    if any(name and Path(name).resolve() == output.resolve() for name in inputs):
        raise ValueError(f"cannot write {path}: it is also the input")


def print_class_table(
    gold: Counter[str], predicted: Counter[str], right: Counter[str], title: str = "class"
) -> None:
    names = sorted(gold | predicted)
    f1 = {name: 2 * right[name] / (gold[name] + predicted[name]) for name in names}
    print(f"macro F1: {sum(f1.values()) / max(1, len(f1)):.2%}\n")
    width = max(map(len, [title, *names]))
    print(f"{title:<{width}}  precision   recall       F1  examples")
    for name in names:
        precision = right[name] / max(1, predicted[name])
        recall = right[name] / max(1, gold[name])
        print(f"{name:<{width}}{precision:>11.2%}{recall:>9.2%}{f1[name]:>9.2%}{gold[name]:>10}")
