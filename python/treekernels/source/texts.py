"""From a file to its code: decoding it, opening a notebook, and skipping what is no code."""

import json
import os
import re
import stat
from typing import NamedTuple

from treekernels._core import decoded
from treekernels.source import lexers
from treekernels.source.entries import ARCHIVE, NOTEBOOK, Entry, suffix_of
from treekernels.source.languages import checked_language

_MAX_MEGABYTES = {"": 2, NOTEBOOK: 100, ARCHIVE: 500}  # A notebook holds its pictures too.
# Longer code with longer lines than this, on average, is minified.
_MINIFIED_LENGTH, _MINIFIED_LINE = 3000, 500
_CONTROL_CHARACTER = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_PROSE = (lexers.PLAIN_TEXT, "markdown", "tex", "restructuredtext")
# IPython's own commands. Those that time or capture go before code.
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:%(?:time|timeit|prun) +|(?=%%?[a-z]|![^=]|\?)(.*))")
_CELL_OF_OTHER_CODE = re.compile(r"\s*%%(?!time|capture|prun|writefile|file)")
# Python's comments and strings. The groups are the quotes that open and close a long string.
_QUOTED = re.compile(
    r"""#.*|('{3}|"{3})(?s:\\.|(?!\1).)*+(\1)?|'(?:\\.|[^'\n])*+'?|"(?:\\.|[^"\n])*+"?"""
)


class Code(NamedTuple):
    name: str
    language: str
    text: str


def code_of(file: Entry, language: str | None, by_suffix: dict[str, str]) -> Code:
    """Raises a `ValueError` that says why the file is to be skipped."""
    text = _text_of(file)
    if (suffix := suffix_of(file.label)) == NOTEBOOK:
        found, text = _notebook(text)
        check_size("", len(text))
        if language not in (None, found):
            raise ValueError(f"it is a notebook in {found}")
    else:
        found = language or by_suffix.get(suffix) or lexers.language_of(file.label)
    limit = max(_MINIFIED_LENGTH, _MINIFIED_LINE * (1 + text.count("\n")))
    if len(text) > limit and found not in _PROSE:
        raise ValueError(f"it is minified: its lines average over {_MINIFIED_LINE} characters")
    return Code(file.name, found, text)


def check_size(label: str, size: int) -> None:
    if size > 10**6 * (limit := _MAX_MEGABYTES.get(suffix_of(label), _MAX_MEGABYTES[""])):
        raise ValueError(f"it is too large: the limit is {limit} MB")


def with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _text_of(file: Entry) -> str:
    if file.problem:
        raise ValueError(file.problem)
    data = file.content
    if not isinstance(data, bytes):
        assert data is not None
        try:
            if not stat.S_ISREG((status := os.stat(data)).st_mode):  # noqa: PTH116
                raise ValueError("it is not a regular file")
            check_size(file.label, status.st_size)
            with open(data, "rb", buffering=0) as opened:  # noqa: PTH123
                data = opened.read()
        except OSError as error:
            raise ValueError(error.strerror) from None
    # Zeros are strays, or the high bytes of UTF-16 that has no byte order mark.
    text = decoded(data).replace("\0", "")
    if len(_CONTROL_CHARACTER.findall(text)) > 2 + len(text) / 100 or 5 * len(text) < len(data) - 9:
        raise ValueError("it is binary")
    return with_plain_line_ends(text)


def _notebook(text: str) -> tuple[str, str]:
    """Its language, and its cells of code. Each follows a comment that gives its number."""
    try:
        notebook = json.loads(text)
        about = notebook.get("metadata") or {}
        name = (about.get("kernelspec") or {}).get("language")
        name = name or (about.get("language_info") or {}).get("name") or "python"
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        sources = {
            number: with_plain_line_ends("".join(cell.get("source") or cell.get("input") or ""))
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is no notebook that Jupyter could open") from None
    try:
        language = checked_language(re.sub(r"\d+$", "", str(name)))  # As in "C++17".
    except ValueError:
        language = lexers.PLAIN_TEXT
    marks = {"python": "#", "r": "#", "julia": "#", "ruby": "#", "bash": "#", "sql": "--"}
    mark = (marks | {"matlab": "%", "octave": "%", "haskell": "--"}).get(language, "//")
    parts = (
        f"{mark} Cell {number}\n{_as_plain_python(source) if language == 'python' else source}\n"
        for number, source in sources.items()
    )
    return language, "".join(parts).encode(errors="replace").decode()


def _as_plain_python(cell: str) -> str:
    if _CELL_OF_OTHER_CODE.match(cell):
        return re.sub(r"(?m)^", "# ", cell)
    cell = _MAGIC.sub(lambda line: f"{line[1]}# {line[2]}" if line[2] else line[1], cell)
    # Jupyter reads each cell alone, so a string that stays open there hides no later cell.
    return cell + "".join(found[1] for found in _QUOTED.finditer(cell) if found[1] and not found[2])
