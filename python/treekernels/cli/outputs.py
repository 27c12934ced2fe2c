"""Writing results."""

from collections.abc import Iterable
from pathlib import Path

from treekernels.batches import Floats

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def label_text(label: object) -> str:
    """On one line and in one column, whatever it holds."""
    return str(label).translate(_ESCAPES)


def number_rows(matrix: Floats) -> Iterable[str]:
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
