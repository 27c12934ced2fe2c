"""Refusing what the memory cannot hold, before the work starts."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.batches import Floats

_ROOT = Path("/")
# Less than this is not worth reading the limits for.
_SMALL_BYTES = 2**24


def available_bytes() -> float:
    """The machine's memory or, if less, what the limit of a container leaves this process."""
    if not hasattr(os, "sysconf"):
        return math.inf
    page = os.sysconf("SC_PAGE_SIZE")
    machine = page * os.sysconf("SC_PHYS_PAGES")
    if (limit := min(_container_limits(), default=machine)) >= machine:
        return machine
    _, resident, shared, *_ = map(int, (_ROOT / "proc/self/statm").read_text().split())
    return max(0, limit - page * (resident - shared))


def _container_limits() -> Iterator[int]:
    """Those of this process's control group and of the groups above it, in Linux's two layouts."""
    for line in _text_of(_ROOT / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        file, group = "memory.limit_in_bytes" if controllers else "memory.max", Path(name[1:])
        for folder in (group, *group.parents):
            if (
                text := _text_of(_ROOT / "sys/fs/cgroup" / controllers / folder / file)
            ).isdecimal():
                yield int(text)


def _text_of(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def check_memory(numbers: int, subject: str) -> None:
    """A system that overcommits would grant the memory, and kill the process once it is used."""
    if 8 * numbers > _SMALL_BYTES and 8 * numbers > available_bytes():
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
