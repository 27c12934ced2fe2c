"""Trees that stand inside the lines of a file."""

from typing import NamedTuple

from treekernels import _core
from treekernels.formats.text import TextFile
from treekernels.running import running


class Span(NamedTuple):
    line: int
    start: int  # In its line, from 0.
    text: str


def parse_spans(file: TextFile, spans: list[Span], n_jobs: int | None) -> list[_core.Tree]:
    try:
        with running(n_jobs) as run:
            return _core.parse_trees([span.text for span in spans], run)
    except _core.TreeSyntaxError as error:
        span = spans[error.index]
        raise file.error(span.line, error.reason, span.start + error.column) from None
