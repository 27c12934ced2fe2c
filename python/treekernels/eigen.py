"""Eigenvalues of a large matrix, without making Ctrl-C wait for them.

LAPACK cannot be interrupted, and a thread that is left inside it can crash Python's exit. So a
long call runs in a process of its own, which can be killed.
"""

import sys
import threading

import numpy as np

from treekernels.batches import Floats

# A smaller matrix takes about a second, or less.
_LARGE = 1800

_PROGRAM = """
import sys
function, size, *sys.path = sys.argv[1:]
import numpy as np
matrix = np.frombuffer(sys.stdin.buffer.read()).reshape(int(size), -1)
sys.stdout.buffer.write(np.vstack(getattr(np.linalg, function)(matrix)).ravel().data)
"""


def eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """As `numpy.linalg.eigh`."""
    rows = _stacked("eigh", matrix).reshape(len(matrix) + 1, -1)
    return rows[0], rows[1:]


def eigvalsh(matrix: Floats) -> Floats:
    """As `numpy.linalg.eigvalsh`."""
    return _stacked("eigvalsh", matrix)


def _stacked(function: str, matrix: Floats) -> Floats:
    """The numbers that the function returns, end to end."""
    size = len(matrix)
    hears_signals = threading.current_thread() is threading.main_thread()
    # In a bundled application, `sys.executable` is the application.
    has_python = sys.executable and not getattr(sys, "frozen", False)
    if size >= _LARGE and hears_signals and has_python:
        import subprocess  # Scoring imports this module, and must start fast.

        command = [sys.executable, "-c", _PROGRAM, function, str(size), *map(str, sys.path)]
        data = np.ascontiguousarray(matrix, np.float64).data.cast("B")
        done = subprocess.run(command, input=data, capture_output=True)
        if done.returncode == 0:  # Otherwise the call below raises the error as it should be.
            return np.frombuffer(done.stdout)
    return np.vstack(getattr(np.linalg, function)(matrix)).ravel()
