"""The label and the query id that open a line in SVM-light's formats."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.formats.records import Examples, LabelSet
from treekernels.formats.text import Lines, TextFile

# A line of multilabel data may have no label, and so begin with a feature.
_LABEL = r"(?!(?:\d+|qid):|\()[^\s|,]+"
_HEAD = re.compile(rf"\s*({_LABEL}(?:\s*,\s*(?:{_LABEL})?)*)?\s*(?:qid:(\S*))?")
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")


@dataclass
class Heads:
    """The first line sets whether labels are numbers, and whether there are query ids."""

    file: TextFile
    are_numbers: bool | None = None
    has_qid: bool | None = None
    has_sets: bool = False

    def read(self, lines: Lines) -> tuple[NDArray[Any], NDArray[Any] | None, list[int]]:
        """The labels, the query ids, and where the rest of each line starts."""
        heads: list[Any] = [_HEAD.match(line) for _, line in lines]  # It matches any text.
        texts = [(number, head[1] or "") for (number, _), head in zip(lines, heads, strict=True)]
        qids = [self._qid(head[2], n) for (n, _), head in zip(lines, heads, strict=True)]
        self.has_sets |= any("," in text for _, text in texts)
        if self.has_sets:
            y = np.fromiter((self._label_set(text, number) for number, text in texts), object)
        else:
            labels = [self._label(text, number) for number, text in texts]
            y = _exact_array(labels) if self.are_numbers else np.array(labels)
        return y, _exact_array(qids) if self.has_qid else None, [head.end() for head in heads]

    def _qid(self, text: str | None, line: int) -> int | None:
        if self.has_qid is None:
            self.has_qid = text is not None
        if self.has_qid != (text is not None):
            raise self.file.error(line, "some lines have a qid and others have none")
        if text is not None and not _INTEGER.fullmatch(text):
            raise self.file.error(line, f"a qid must be an integer, not {text!r}")
        return None if text is None else int(text)

    def _label_set(self, text: str, line: int) -> LabelSet:
        return LabelSet(self._label(part, line) for part in text.replace(",", " ").split())

    def _label(self, text: str, line: int) -> float | str:
        if not text:
            raise self.file.error(line, "the label is missing")
        try:
            number = float(text)
        except ValueError:
            number = None
        if self.are_numbers is None:
            self.are_numbers = number is not None
        if not self.are_numbers:
            return text
        if number is None or not math.isfinite(number):
            raise self.file.error(line, f"the label must be a finite number, not {text[:40]!r}")
        if abs(number) < 2**53:
            return int(number) if number.is_integer() else number
        return int(text) if _INTEGER.fullmatch(text) else number


def _exact_array(numbers: list[Any]) -> NDArray[Any]:
    """NumPy would round integers beyond int64 to floats."""
    array = np.array(numbers)
    are_integers = array.dtype != np.int64 and all(type(number) is int for number in numbers)
    return np.array(numbers, object) if are_integers else array


def with_heads(
    file: TextFile, blocks: Iterable[Lines], parse: Callable[[Lines, Heads], Examples]
) -> Iterator[Examples]:
    """Lines that are skipped as malformed have no say in what the other lines must be like."""
    heads = Heads(file)

    def attempt(lines: Lines) -> Examples:
        nonlocal heads
        examples = parse(lines, trial := replace(heads))
        heads = trial
        return examples

    return file.parsed(blocks, attempt)
