"""The example files of SVM-light, LETOR and SVM-light-TK."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels._core import SvmlightReader
from treekernels.formats.records import Examples, LabelSet
from treekernels.formats.text import Lines, TextFile
from treekernels.running import running


def svmlight_blocks(file: TextFile, n_features: int | None, zero_based: bool) -> Iterator[Examples]:
    """Without `n_features`, each block is as wide as it needs to be."""
    from scipy import sparse

    reader = SvmlightReader(has_trees=False)

    def parse(lines: Lines) -> Examples:
        block = _read(reader, file, lines, n_jobs=1)
        values, indices, row_starts = block.X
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
        return Examples(X, block.y, block.qid)

    return file.parsed(file.numbered_lines(comment="#"), parse)


def svmlight_tk_blocks(
    file: TextFile, blocks: Iterator[Lines], n_jobs: int | None
) -> Iterator[Examples]:
    reader = SvmlightReader(has_trees=True)
    return file.parsed(blocks, lambda lines: _read(reader, file, lines, n_jobs))


def _read(reader: SvmlightReader, file: TextFile, lines: Lines, n_jobs: int | None) -> Examples:
    with running(n_jobs) as run:
        X, labels, qids = reader.read(file, lines, run)
    has_sets = any(type(label) is tuple for label in labels[:1])
    y = np.fromiter(map(LabelSet, labels), object) if has_sets else _exact_array(labels)
    return Examples(X, y, _exact_array(qids) if qids else None)


def _exact_array(values: list[Any]) -> NDArray[Any]:
    """NumPy would round integers beyond int64 to floats."""
    array = np.array(values)
    are_integers = array.dtype != np.int64 and all(type(value) is int for value in values)
    return np.array(values, object) if are_integers else array
