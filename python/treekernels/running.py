"""Threads and progress bars for calls into the core."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import lru_cache, wraps
from numbers import Integral
from time import monotonic
from types import NoneType
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from treekernels import _core

# For work whose units mean nothing to a user.
PERCENT_ONLY = "{l_bar}{bar}| [{elapsed}<{remaining}]"

_FEW_EXAMPLES = 16

Method = TypeVar("Method", bound=Callable[..., Any])


# Python delivers signals to the main thread only, so a worker thread is stopped through this.
_observer: ContextVar[Callable[[int], None] | None] = ContextVar("observer", default=None)


def thread_count(n_jobs: int | None) -> int:
    if n_jobs is None:
        # OpenMP allows a list, one count per level of nesting.
        outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return (int(outermost) if outermost.isdecimal() else 0) or _core.usable_cores()
    if not isinstance(n_jobs, (int, Integral)) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, _core.usable_cores() + 1 + n_jobs)


def running(
    n_jobs: int | None, verbose: bool = False, **bar: Any
) -> AbstractContextManager[_core.Run]:
    """Settings for the core; `bar` describes the progress bar that `verbose` shows."""
    threads = thread_count(n_jobs)
    return _showing(threads, bar) if verbose else nullcontext(_core.Run(threads, _observer.get()))


def answering(
    X: object, n_jobs: int | None, verbose: bool = False, name: str = "scoring"
) -> AbstractContextManager[_core.Run]:
    """As `running`, for a fitted model on a batch.

    Counting the cores takes longer than scoring a few examples. So for those, a count that was
    taken within the same second will do.
    """
    total = len(X) if isinstance(X, (list, tuple)) else next(iter(getattr(X, "shape", ())), None)
    if (
        verbose
        or type(total) is not int
        or total > _FEW_EXAMPLES
        or type(n_jobs) not in (NoneType, int)
    ):
        return running(n_jobs, verbose, total=total, desc=name)
    return _recent(n_jobs, _observer.get(), monotonic() // 1)


@lru_cache(16)
def _recent(
    n_jobs: int | None, observer: Callable[[int], None] | None, second: float
) -> AbstractContextManager[_core.Run]:
    return nullcontext(_core.Run(thread_count(n_jobs), observer))


@contextmanager
def _showing(threads: int, bar: dict[str, Any]) -> Iterator[_core.Run]:
    with progress_bar(True, **bar) as advance:
        yield _core.Run(threads, advance)


@contextmanager
def progress_bar(verbose: bool, **bar: Any) -> Iterator[Callable[[int], object]]:
    """Gives the function that advances it. `bar` has tqdm's arguments."""
    if not verbose:
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(**bar) as progress:
        yield progress.update


class _Cancelled(Exception):
    pass


def map_in_threads(
    work: Callable[[Any], Any], jobs: list[Any], n_jobs: int | None
) -> Iterator[Any]:
    """Results in order. An error or Ctrl-C also stops the calls that other threads are in."""
    from concurrent.futures import ThreadPoolExecutor

    stop = threading.Event()

    def check(_: int) -> None:
        if stop.is_set():
            raise _Cancelled

    (context := copy_context()).run(_observer.set, check)
    with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
        try:
            yield from pool.map(lambda job: context.copy().run(work, job), jobs)
        finally:
            stop.set()


# Not attributes of their objects, which must stay fit to copy and pickle.
_locks: "WeakKeyDictionary[object, threading.RLock]" = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_locks.clear)  # A child lacks the threads that hold them.


def one_thread_at_a_time(method: Method) -> Method:
    """For a method that builds an object's new state from its old one."""

    @wraps(method)
    def locked(self: object, *arguments: Any, **options: Any) -> Any:
        with _locks.setdefault(self, threading.RLock()):
            return method(self, *arguments, **options)

    return cast(Method, locked)
