"""Refusing what the memory cannot hold, before the work starts."""

import os
from typing import Any

import numpy as np

from treekernels.batches import Floats


def check_memory(numbers: int, subject: str) -> None:
    """A system that overcommits would grant the memory, and kill the process once it is used."""
    if not hasattr(os, "sysconf"):
        return
    if 8 * numbers > os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"):
        raise _refusal(numbers, subject)


def allocate_matrix(rows: int, columns: int, dtype: Any = np.float64) -> Floats:
    numbers = rows * columns * np.dtype(dtype).itemsize // 8
    subject = f"a {rows:,} × {columns:,} matrix"
    check_memory(numbers, subject)
    try:
        return np.empty((rows, columns), dtype)
    except MemoryError:
        raise _refusal(numbers, subject) from None


def _refusal(numbers: int, subject: str) -> ValueError:
    return ValueError(
        f"{subject} needs {8 * numbers / 1e9:,.1f} GB, which is beyond the "
        "limit of the available memory; take fewer examples at a time"
    )
