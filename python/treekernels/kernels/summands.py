"""A kernel as a weighted sum of kernels that are no sums, and the paths that lead to those."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, size
from treekernels.kernels.base import Kernel, Members

# At each level, which part is taken, and which position if the examples there are lists.
Path: TypeAlias = tuple[tuple[int, int], ...]


def follow(
    kernel: Kernel, path: Path, examples: Batch, is_support: bool, run: _core.Run
) -> tuple[Kernel, Members]:
    """The kernel at the end of the path, and what it reads of these encoded examples."""
    members = Members(examples, np.arange(size(examples)), np.ones(size(examples)))
    for part, position in path:
        members = kernel._descend(members, part, position, is_support, run)
        kernel = list(kernel._parts().values())[part]
    return kernel, members


def summands(
    kernel: Kernel, support: Batch, run: _core.Run, path: Path = ()
) -> Iterator[tuple[Path, Kernel, Members]]:
    """Each with what it reads of the support examples."""
    inner, members = follow(kernel, path, support, True, run)
    if not inner._is_additive:
        yield path, inner, members
        return
    for part in range(len(inner._parts())):
        for position in inner._positions(members.values):
            yield from summands(kernel, support, run, (*path, (part, position)))


def bind_sum(
    kernel: Kernel, paths: list[Path], examples: Batch, is_support: bool, run: _core.Run
) -> _core.Batch:
    """As `kernel._bind_all`, but with these summands alone."""
    numbers, parts = range(size(examples)), []
    for path in paths:
        inner, (values, owners, factors) = follow(kernel, path, examples, is_support, run)
        starts = owners.searchsorted(np.arange(len(numbers) + 1)).tolist()
        parts.append(_core.pool(inner._bind_all(values, run), starts, factors.tolist(), numbers))
    return _core.add(parts, numbers)
