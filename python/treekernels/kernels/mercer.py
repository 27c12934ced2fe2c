"""Testing whether a matrix is a valid kernel, and making it one."""

from typing import Any

import numpy as np

from treekernels import checks
from treekernels.batches import Floats
from treekernels.eigen import eigh, eigvalsh


def _square(matrix: Any) -> Floats:
    array = np.asarray(matrix, dtype=np.float64)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or array.size == 0:
        raise ValueError(f"expected a square matrix, not shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError("the matrix holds NaN or infinity")
    return array


def as_symmetric(matrix: Any) -> Floats:
    array = _square(matrix)
    # Loose enough for a matrix that was computed in float32.
    if np.abs(array / 2 - array.T / 2).max() > 5e-7 * np.abs(array).max():
        raise ValueError("the matrix is not symmetric; make_psd gives one that is")
    return array / 2 + array.T / 2


def check_mercer(gram: Any) -> float:
    """The smallest eigenvalue of a symmetric matrix. A kernel's is 0 or more, to rounding."""
    return float(eigvalsh(as_symmetric(gram))[0])


def make_psd(matrix: Any, method: str = "square") -> Floats:
    """A positive semi-definite matrix from any square one.

    "square" gives MᵀM. "clip" gives the nearest such matrix: M's symmetric part without its
    negative eigenvalues.
    """
    factor = _square(matrix)
    if checks.choice("method", method, ["square", "clip"]) == "clip":
        values, vectors = eigh((factor + factor.T) / 2)
        factor = (vectors * np.sqrt(values.clip(min=0))).T
    return factor.T @ factor
