"""Threads and progress bars for calls into the core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from tqdm import tqdm

from treekernels import _core

# For work whose units mean nothing to a user.
PERCENT_ONLY = "{l_bar}{bar}| [{elapsed}<{remaining}]"


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        # OpenMP allows a list, one count per level of nesting.
        outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return (int(outermost) if outermost.isdecimal() else 0) or _core.usable_cores()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, _core.usable_cores() + 1 + n_jobs)


@contextmanager
def running(n_jobs: int | None, verbose: bool = False, **bar: Any) -> Iterator[_core.Run]:
    """Settings for the core; `bar` describes the progress bar that `verbose` shows."""
    threads = thread_count(n_jobs)
    if not verbose:
        yield _core.Run(threads)
        return
    with tqdm(**bar) as progress:
        yield _core.Run(threads, progress.update)
