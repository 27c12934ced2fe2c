"""A user's own function `f(X, Y)`, wherever a kernel is expected."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, as_rows, take
from treekernels.kernels.base import Kernel
from treekernels.parameters import parameters

# A kernel, or a function f(X, Y) that returns a matrix.
KernelLike: TypeAlias = Callable[[Any, Any], Any]


def as_kernel(kernel: object) -> Kernel:
    if isinstance(kernel, Kernel):
        return kernel
    if isinstance(kernel, type) or not callable(kernel):
        raise TypeError(
            "kernel must be a kernel object, such as PartialTreeKernel(), "
            f"or a function f(X, Y) that returns a matrix, not {kernel!r}"
        )
    return CallableKernel(kernel)


@parameters
class CallableKernel(Kernel):
    function: KernelLike

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return _core.bind_callback(_Examples(self.function, as_rows(batch), numbers), numbers)

    def _keep(self, batch: Batch) -> Batch:
        return as_rows(batch)  # The function may rely on its examples' own types.


@dataclass
class _Examples:
    """The core calls `evaluate` for each block that it needs."""

    function: KernelLike
    batch: Batch
    numbers: Sequence[int]

    def evaluate(self, rows: list[int], others: "_Examples", span: tuple[int, int]) -> Floats:
        columns = range(*span)
        shape = (len(rows), len(columns))
        if 0 in shape:
            return np.empty(shape)
        result = self.function(take(self.batch, rows), take(others.batch, columns))
        matrix = np.require(result.toarray() if hasattr(result, "toarray") else result, float, "A")
        if matrix.shape != shape:
            raise ValueError(
                f"the kernel function was given {shape[0]} and {shape[1]} examples, "
                f"so it must return a matrix of shape {shape}, not {matrix.shape}"
            )
        if len(bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
            number = self.numbers[rows[bad[0]]]
            raise ValueError(f"example {number}: the kernel function returned NaN or infinity")
        return matrix
