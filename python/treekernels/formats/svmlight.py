"""The example files of SVM-light, LETOR and SVM-light-TK."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.formats.records import Examples
from treekernels.formats.spans import Span, parse_spans
from treekernels.formats.svmlight_heads import Heads, with_heads
from treekernels.formats.text import Lines, TextFile


def _parse_vectors(file: TextFile, lines: Lines) -> tuple[NDArray[Any], ...]:
    try:
        return _core.parse_vectors([text for _, text in lines])
    except ValueError as error:
        reason, position = error.args
        raise file.error(lines[position][0], reason) from None


def svmlight_blocks(file: TextFile, n_features: int | None, zero_based: bool) -> Iterator[Examples]:
    """Without `n_features`, each block is as wide as it needs to be."""
    from scipy import sparse

    def parse(lines: Lines, heads: Heads) -> Examples:
        lines = [(number, line.partition("#")[0]) for number, line in lines]
        y, qid, starts = heads.read(lines)
        rests = [
            (number, line[start:]) for (number, line), start in zip(lines, starts, strict=True)
        ]
        values, indices, row_starts = _parse_vectors(file, rests)
        indices -= not zero_based
        if len(bad := np.flatnonzero(indices < 0)):
            fault = file.error(
                lines[np.searchsorted(row_starts, bad[0], "right") - 1][0],
                "index 0, but indices count from 1; pass zero_based=True or --zero-based",
            )
            raise ValueError(str(fault))  # It is the whole file's fault, so no line is skipped.
        shape = len(lines), int(indices.max(initial=-1)) + 1
        X = sparse.csr_matrix((values, indices, row_starts), shape)
        if n_features is not None:
            X.resize(len(lines), n_features)
        return Examples(X, y, qid)

    return with_heads(file, file.numbered_lines(comment="#"), parse)


def svmlight_tk_blocks(
    file: TextFile, blocks: Iterator[Lines], n_jobs: int | None
) -> Iterator[Examples]:
    def parse(lines: Lines, heads: Heads) -> Examples:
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
        return Examples(X, y, qid)

    return with_heads(file, blocks, parse)


def _split(file: TextFile, number: int, line: str, start: int) -> tuple[list[Span | None], Lines]:
    """The positions of a line's trees, and the texts of its vectors."""
    forest: list[Span | None] = []
    if line.startswith(("|BT|", "|ET|"), start := len(line) - len(line[start:].lstrip())):
        if (end := line.find("|ET|", start)) < 0:
            raise file.error(number, "|BT| has no |ET|", start + 1)
        for text in line[start:end].split("|BT|")[1:]:
            start += len("|BT|")
            forest.append(Span(number, start, _escaped(text)) if text.strip() else None)
            start += len(text)
        start = end + len("|ET|")
    vectors, closing, rest = line[start:].partition("#")[0].partition("|EV|")
    if rest.strip():
        raise file.error(number, f"expected nothing after |EV|, not {rest.strip()[:40]!r}")
    # To the tool, `|ET| |EV|` holds one vector, which is empty, and `|ET|` alone holds none.
    texts = vectors.split("|BV|") if closing or vectors.strip() else []
    return forest, [(number, text) for text in texts]


def _escaped(tree: str) -> str:
    """Real files write a leaf that is a bracket as `(()` or `())`, which can mean nothing else."""
    return re.sub(r"(?<!\\)\(([()])\)", r"(\\\1)", tree) if "()" in tree else tree
