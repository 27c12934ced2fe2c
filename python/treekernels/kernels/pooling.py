"""Kernels on examples that are made of several members."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from treekernels import _core, checks
from treekernels.batches import Batch, as_rows, is_instance, items
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.kinds import Kind

Weighted = list[tuple[Any, float]]


class ForestKernel(CombinableKernel):
    """Sums a kernel over the members of two examples, each a list of trees or of anything else.

    Parameters
    ----------
    kernel : kernel
    mode : "positional" or "all"
        Compare the members at equal positions, or all pairs. A member that is None gives 0.
    """

    def __init__(self, kernel: Any, *, mode: str = "positional") -> None:
        self.kernel = kernel
        self.mode = mode

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        mode = checks.choice("mode", self.mode, ["positional", "all"])
        kernel = as_kernel(self.kernel)
        forests = [[(member, 1.0) for member in forest] for forest in _members(batch, numbers)]
        if mode == "all":
            return _pool(kernel, forests, numbers, run)
        parts = [
            _pool(kernel, [forest[position : position + 1] for forest in forests], numbers, run)
            for position in range(max([1, *map(len, forests)]))
        ]
        return _core.add(parts, numbers)

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return _kinds_of_members(as_kernel(self.kernel), batch, numbers)


class PreferenceKernel(CombinableKernel):
    """Compares ordered pairs: k(a1, b1) + k(a2, b2) − k(a1, b2) − k(a2, b1).

    Parameters
    ----------
    kernel : kernel
    """

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        pairs = _members(batch, numbers)
        for pair, number in zip(pairs, numbers, strict=True):
            if len(pair) != 2:
                raise ValueError(f"example {number}: expected a pair, not {len(pair)} members")
        signed = [[(first, 1.0), (second, -1.0)] for first, second in pairs]
        return _pool(as_kernel(self.kernel), signed, numbers, run)

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return _kinds_of_members(as_kernel(self.kernel), batch, numbers)


def _kinds_of_members(kernel: Kernel, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
    if not kernel._kinds([], []):
        return []
    owned = zip(_members(batch, numbers), numbers, strict=True)
    present = [(member, n) for members, n in owned for member in members if member is not None]
    return kernel._kinds([member for member, _ in present], [n for _, n in present])


def _members(batch: Batch, numbers: Sequence[int]) -> list[list[Any]]:
    examples = items(as_rows(batch))
    for example, number in zip(examples, numbers, strict=True):
        is_list = isinstance(example, list | tuple | np.ndarray) or sparse.issparse(example)
        if not is_list or is_instance(example, "nltk", "Tree"):
            kind = type(example).__name__
            raise TypeError(f"example {number}: expected a list of members, not one {kind}")
    return [list(example) for example in examples]


def _pool(
    kernel: Kernel, examples: list[Weighted], numbers: Sequence[int], run: _core.Run
) -> _core.Batch:
    examples = [[entry for entry in example if entry[0] is not None] for example in examples]
    members = [member for example in examples for member, _ in example]
    weights = [weight for example in examples for _, weight in example]
    owners = [number for example, number in zip(examples, numbers, strict=True) for _ in example]
    starts = list(accumulate(map(len, examples), initial=0))
    return _core.pool(kernel._bind(members, owners, run), starts, weights, numbers)
