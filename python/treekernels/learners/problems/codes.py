"""Reductions of many classes to binary problems."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_random_state

from treekernels.scoring.decoder import Code

_MAX_EXHAUSTIVE_CLASSES = 7


def one_vs_all(count: int) -> Code:
    return (2 * np.eye(count, dtype=np.int8) - 1).astype(np.int8)


def all_vs_all(count: int) -> Code:
    """Pairs come as (0, 1), (0, 2), ..., (1, 2), ..., and the later class is positive."""
    classes = np.column_stack(np.triu_indices(count, 1)).ravel()
    signs = np.resize(np.array([-1, 1], np.int8), len(classes))
    return sparse.csc_matrix((signs, classes, np.arange(0, len(classes) + 1, 2)))


def error_correcting(count: int, random_state: Any) -> Code:
    """Every split of few classes (Dietterich & Bakiri 1995); for more, the best of random codes."""
    if count <= _MAX_EXHAUSTIVE_CLASSES:
        splits = np.arange(1, 2 ** (count - 1)) * 2
        return np.asarray(2 * (splits >> np.arange(count)[:, None] & 1) - 1, np.int8)
    random = check_random_state(random_state)
    length = math.ceil(10 * math.log2(count))
    tries = max(3, min(500, 10_000_000 // count**2))
    return max((_random_code(count, length, random) for _ in range(tries)), key=_separation)


def _random_code(count: int, length: int, random: np.random.RandomState) -> Code:
    """Its columns are balanced, and no two are equal or opposite."""
    halves = np.arange(count) % 2 * 2 - 1
    columns: dict[bytes, Any] = {}
    while len(columns) < length:
        column = random.permutation(halves)
        columns[(column * column[0]).tobytes()] = column
    return np.array(list(columns.values()), np.int8).T


def _separation(code: Code) -> tuple[float, int]:
    """The smallest distance between two rows; among equals, the fewer pairs that close."""
    rows = code.astype(np.float32)
    distances = (code.shape[1] - rows @ rows.T)[np.triu_indices(len(code), 1)] / 2
    return distances.min(), -int((distances == distances.min()).sum())


def checked_code(code: Any, classes: NDArray[Any]) -> Code:
    """A user's code of −1, 0 and 1; or of 0 and 1 alone, where 0 means −1."""
    matrix = np.asarray(code)
    if matrix.ndim != 2 or len(matrix) != len(classes) or not np.isin(matrix, (-1, 0, 1)).all():
        raise ValueError(
            f"code must be a matrix of -1, 0 and 1 with a row for each of the {len(classes)} "
            f"classes, but has shape {matrix.shape}"
        )
    matrix = matrix.astype(np.int8)
    if (matrix >= 0).all():
        matrix = 2 * matrix - 1
    seen: dict[bytes, Any] = {}
    for label, row in zip(classes.tolist(), matrix, strict=True):
        if (other := seen.setdefault(row.tobytes(), label)) is not label:
            raise ValueError(f"code has equal rows for the classes {other!r} and {label!r}")
    if len(bad := np.flatnonzero((matrix.max(axis=0) < 1) | (matrix.min(axis=0) > -1))):
        raise ValueError(f"column {bad[0]} of code must have a class on each side")
    return matrix
