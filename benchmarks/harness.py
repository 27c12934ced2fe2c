"""What all benchmarks share: the data folder, timing, peak memory and tables."""

import multiprocessing
import os
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def data_path(name: str) -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    path = Path(os.environ.get("TREEKERNELS_DATA", default), name)
    if not path.exists():
        sys.exit(f"{path} is missing; set TREEKERNELS_DATA to the folder of corpora")
    return path


def timed(job: Callable[[], Result], repeats: int = 5) -> tuple[float, Result]:
    """The median of the wall-clock seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def cpu_time(job: Callable[[], Result]) -> tuple[float, Result]:
    started = time.process_time()
    result = job()
    return time.process_time() - started, result


def command_cpu_time(*command: object, folder: Path | None = None) -> float:
    """The CPU seconds of a whole process, with its start."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def own_peak_megabytes() -> float:
    # Not getrusage, whose figure a child inherits from its parent.
    found = re.findall(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[0]) * 1024 / 1e6


def _run_and_measure(
    job: Callable[..., Result], arguments: Sequence[object]
) -> tuple[Result, float]:
    return job(*arguments), own_peak_megabytes()


def in_fresh_process(job: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """The result, and the peak resident megabytes of the whole process. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_and_measure, job, arguments).result()


def peak_megabytes(job: Callable[..., object], *arguments: object) -> float:
    return in_fresh_process(partial(_discarding, job), *arguments)[1]


def _discarding(job: Callable[..., object], *arguments: object) -> None:
    job(*arguments)


def print_header(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(shown, cells)) + " |", flush=True)


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{float(f'{cell:.3g}'):,.10g}"
    return "absent" if cell is None else str(cell)


def ratio(larger: float | None, smaller: float | None) -> str:
    return "" if larger is None or smaller is None else shown(larger / smaller) + "×"
