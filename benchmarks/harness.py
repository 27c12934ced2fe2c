"""What all benchmarks share: the data folder, timing, peak memory, tables and arguments."""

import argparse
import inspect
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


def timed(
    job: Callable[[], Result], repeats: int = 5, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Result]:
    """The median of the seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = clock()
        result = job()
        seconds.append(clock() - started)
    return statistics.median(seconds), result


def cpu_time(job: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    return timed(job, repeats, time.process_time)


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
    """All that a script prints goes on the page, so a title is a caption, and may be empty."""
    print(f"\n**{title}**\n" if title else "")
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


def with_ratio(figure: float, larger: float | None, smaller: float | None) -> str:
    return f"{shown(figure)} ({ratio(larger, smaller)})".removesuffix(" ()")


def percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}"


def run_named_job(*jobs: Callable[..., None]) -> None:
    """Runs the function that the command line names. Its parameters are flags that take paths."""
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    commands = parser.add_subparsers(required=True)
    for job in jobs:
        command = commands.add_parser(job.__name__, description=job.__doc__)
        command.set_defaults(job=job)
        for name, parameter in inspect.signature(job).parameters.items():
            is_required = parameter.default is parameter.empty
            command.add_argument(f"--{name}", type=Path, required=is_required)
    paths = vars(parser.parse_args())
    paths.pop("job")(**paths)
