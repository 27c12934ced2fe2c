"""The example files of SVM-light, LETOR and SVM-light-TK."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels import _core
from treekernels.formats.records import Examples
from treekernels.formats.spans import Span, parse_spans
from treekernels.formats.text import Lines, TextFile

_HEAD = re.compile(r"\s*([^\s|]*)\s*(?:qid:(\S*))?")


class _Heads:
    """Reads the label and query id that open each line. The first line sets their kinds."""

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._are_numbers: bool | None = None
        self._has_qid: bool | None = None

    def read(self, lines: Lines) -> tuple[NDArray[Any], NDArray[Any] | None, list[int]]:
        """The labels, the query ids, and where the rest of each line starts."""
        labels, qids, starts = [], [], []
        for number, line in lines:
            head = _HEAD.match(line)
            assert head is not None  # Every part of it is optional.
            labels.append(self._label(head[1], number))
            if self._has_qid is None:
                self._has_qid = head[2] is not None
            if self._has_qid != (head[2] is not None):
                raise self._file.error(number, "some lines have a qid and others have none")
            if self._has_qid:
                if not re.fullmatch(r"-?[0-9]{1,18}", head[2]):
                    raise self._file.error(number, f"a qid must be an integer, not {head[2]!r}")
                qids.append(int(head[2]))
            starts.append(head.end())
        y = np.array(labels)
        if self._are_numbers and (y == y.round()).all() and np.abs(y).max() < 2**53:
            y = y.astype(np.int64)
        return y, np.array(qids) if self._has_qid else None, starts

    def _label(self, text: str, line: int) -> float | str:
        if not text or re.fullmatch(r"(\d+|qid):\S*|\(.*", text):
            raise self._file.error(line, "the label is missing")
        try:
            number = float(text)
        except ValueError:
            number = None
        if self._are_numbers is None:
            self._are_numbers = number is not None
        if not self._are_numbers:
            return text
        if number is None or not math.isfinite(number):
            raise self._file.error(line, f"the label must be a finite number, not {text[:40]!r}")
        return number


def _parse_vectors(file: TextFile, lines: Lines) -> tuple[NDArray[Any], ...]:
    try:
        return _core.parse_vectors([text for _, text in lines])
    except ValueError as error:
        reason, place = error.args
        raise file.error(lines[place][0], reason) from None


def svmlight_blocks(file: TextFile, n_features: int | None, zero_based: bool) -> Iterator[Examples]:
    """Without `n_features`, each block is as wide as it needs to be."""
    heads = _Heads(file)
    for lines in file.numbered_lines(comment="#"):
        lines = [(number, line.partition("#")[0]) for number, line in lines]
        y, qid, starts = heads.read(lines)
        rests = [
            (number, line[start:]) for (number, line), start in zip(lines, starts, strict=True)
        ]
        values, indices, row_starts = _parse_vectors(file, rests)
        indices -= not zero_based
        if len(bad := np.flatnonzero(indices < 0)):
            raise file.error(
                lines[np.searchsorted(row_starts, bad[0], "right") - 1][0],
                "index 0, but indices count from 1; pass zero_based=True or --zero-based",
            )
        shape = len(lines), int(indices.max(initial=-1)) + 1
        X = sparse.csr_matrix((values, indices, row_starts), shape)
        if n_features is not None:
            X.resize(len(lines), n_features)
        yield Examples(X, y, qid)


def svmlight_tk_blocks(
    file: TextFile, blocks: Iterator[Lines], n_jobs: int | None
) -> Iterator[Examples]:
    heads = _Heads(file)
    for lines in blocks:
        y, qid, starts = heads.read(lines)
        parts = [_split(file, *line, start) for line, start in zip(lines, starts, strict=True)]
        spans = [span for forest, _ in parts for span in forest if span is not None]
        trees = iter(parse_spans(file, spans, n_jobs))
        values, indices, row_starts = (
            array.tolist() for array in _parse_vectors(file, [v for _, vs in parts for v in vs])
        )
        vectors = (
            dict(zip(indices[a:b], values[a:b], strict=True)) for a, b in pairwise(row_starts)
        )
        X = [
            {
                "trees": [None if span is None else next(trees) for span in forest],
                "vectors": [next(vectors) for _ in texts],
            }
            for forest, texts in parts
        ]
        yield Examples(X, y, qid)


def _split(file: TextFile, number: int, line: str, start: int) -> tuple[list[Span | None], Lines]:
    """The places of a line's trees, and the texts of its vectors."""
    forest: list[Span | None] = []
    if line.startswith(("|BT|", "|ET|"), start := len(line) - len(line[start:].lstrip())):
        if (end := line.find("|ET|", start)) < 0:
            raise file.error(number, "|BT| has no |ET|", start + 1)
        for text in line[start:end].split("|BT|")[1:]:
            start += len("|BT|")
            forest.append(Span(number, start, _escaped(text)) if text.strip() else None)
            start += len(text)
        start = end + len("|ET|")
    vectors, _, rest = line[start:].partition("#")[0].partition("|EV|")
    if rest.strip():
        raise file.error(number, f"expected nothing after |EV|, not {rest.strip()[:40]!r}")
    return forest, [(number, text) for text in vectors.split("|BV|")] if vectors.strip() else []


def _escaped(tree: str) -> str:
    """Real files write a leaf that is a bracket as `(()` or `())`, which can mean nothing else."""
    return re.sub(r"(?<!\\)\(([()])\)", r"(\\\1)", tree) if "()" in tree else tree
