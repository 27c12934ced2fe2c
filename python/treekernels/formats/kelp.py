"""KeLP's example files: labels, then named views."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from treekernels.formats.records import Examples, LabelSet
from treekernels.formats.spans import Span, parse_spans
from treekernels.formats.text import Lines, TextFile

_OPENING = re.compile(r"\s*\|B([A-Z]+)(?::([^|]*))?\|")
_LABEL = re.compile(r"[^\s,](?:\S*[^\s,])?")  # In `a, b` the comma is no part of a label.
_KINDS = ("T", "V", "DV", "S")


def kelp_blocks(file: TextFile, needs_labels: bool, n_jobs: int | None) -> Iterator[Examples]:
    """With several labels in a line, each label of the block is a set."""

    def parse(lines: Lines) -> Examples:
        labels, X = [], []
        for number, line in lines:
            first = _OPENING.search(line)
            if first is None:
                raise file.error(number, "expected a view, such as |BT:name| ... |ET|")
            labels.append(LabelSet(_LABEL.findall(line[: first.start()])))
            X.append(_views(file, number, line, first.start()))
            if needs_labels and not labels[-1]:
                raise file.error(number, "the label is missing")
        slots = [(x, name) for x in X for name, value in x.items() if isinstance(value, Span)]
        trees = parse_spans(file, [x[name] for x, name in slots], n_jobs)
        for (example, name), tree in zip(slots, trees, strict=True):
            example[name] = tree
        is_single = all(len(label_set) == 1 for label_set in labels)
        return Examples(X, np.array(labels)[:, 0] if is_single else np.fromiter(labels, object))

    return file.parsed(file.numbered_lines(), parse)


def _views(file: TextFile, number: int, line: str, at: int) -> dict[str, Any]:
    views: dict[str, Any] = {}
    line = line.rstrip()
    while at < len(line):
        opening = _OPENING.match(line, at)
        if opening is None or opening[1] not in _KINDS:
            message = f"expected |BT:, |BV:, |BDV: or |BS:, not {line[at:].strip()[:20]!r}"
            raise file.error(number, message, at + 1)
        kind, name = opening[1], opening[2] or str(len(views))
        if (end := line.find(f"|E{kind}|", opening.end())) < 0:
            raise file.error(number, f"{opening[0].strip()} has no |E{kind}|", at + 1)
        if name in views:
            raise file.error(number, f"the view {name!r} occurs twice", at + 1)
        text = line[opening.end() : end]
        try:
            views[name] = Span(number, opening.end(), text) if kind == "T" else _value(kind, text)
        except ValueError as error:
            raise file.error(number, f"in the view {name!r}: {error}") from None
        at = end + len(f"|E{kind}|")
    return views


def _value(kind: str, text: str) -> Any:
    if kind == "S":
        return text.strip()
    if kind == "DV":
        return np.array([_number(field) for field in text.replace(",", " ").split()])
    vector = {}
    for field in re.findall(r"[^ \t]+", text):
        key, colon, value = field.rpartition(":")
        if not colon:
            raise ValueError(f"expected key:value, not {field[:40]!r}")
        vector[key] = _number(value)
    return vector


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text!r} is NaN or infinite")
    return number
