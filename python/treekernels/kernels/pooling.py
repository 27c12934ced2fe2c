"""Kernels on examples that are made of several members."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from treekernels import _core, checks
from treekernels.batches import EACH_MEMBER, Batch, Reads, as_rows, is_instance, items, size
from treekernels.encoders.base import Encoding
from treekernels.kernels.base import ALL_POSITIONS, Kernel, Members, Numbered
from treekernels.kernels.combinations import Wrapper
from treekernels.parameters import parameters
from treekernels.sparse_rows import is_sparse

Weighted = list[tuple[Any, float]]


class _Pooling(Wrapper):
    def _reads(self) -> Reads:
        return {EACH_MEMBER: self._inner._reads()}

    def _inputs(self, batch: Batch, numbers: Sequence[int]) -> list[Numbered]:
        owned = zip(_members(batch, numbers), numbers, strict=True)
        present = [(member, n) for members, n in owned for member in members if member is not None]
        return [([member for member, _ in present], [number for _, number in present])]

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        if not self._encoders():
            return batch
        members = encoding.once(EACH_MEMBER, batch, lambda: self._inputs(batch, numbers)[0])
        return _with_members(batch, self._inner._encode(*members, encoding))

    def _keep(self, batch: Batch) -> Batch:
        [(members, _)] = self._inputs(batch, range(size(batch)))
        return _with_members(batch, self._inner._keep(members))


@parameters
class ForestKernel(_Pooling):
    """Sums a kernel over the members of two examples, each a list of trees or of anything else.

    Parameters
    ----------
    kernel : kernel
    mode : "positional" or "all"
        Compare the members at equal positions, or all pairs. A member that is None gives 0.
    """

    _: KW_ONLY
    mode: Literal["positional", "all"] = "positional"

    _is_additive = True

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        mode = checks.choice("mode", self.mode, ["positional", "all"])
        forests = [[(member, 1.0) for member in forest] for forest in _members(batch, numbers)]
        if mode == "all":
            return _pool(self._inner, forests, numbers, run)
        parts = [
            _pool(self._inner, [forest[at : at + 1] for forest in forests], numbers, run)
            for at in range(max([1, *map(len, forests)]))
        ]
        return _core.add(parts, numbers)

    def _step(self) -> tuple[Hashable, ...]:
        return (EACH_MEMBER,)

    def _positions(self, support: Batch) -> Sequence[int]:
        width = max(map(len, _members(support, range(size(support)))), default=0)
        return (ALL_POSITIONS,) if self.mode == "all" else range(width)

    def _descend(
        self, members: Members, part: int, position: int, is_support: bool, run: _core.Run
    ) -> Members:
        takes_all = self.mode == "all" and (is_support or position == ALL_POSITIONS)
        span = slice(None) if takes_all else slice(position, position + 1)
        chosen = [forest[span] for forest in _members(members.values, range(len(members.owners)))]
        [(values, rows)] = self._inputs(chosen, range(len(chosen)))
        return Members(values, members.owners[list(rows)], members.factors[list(rows)])


class PreferenceKernel(_Pooling):
    """Compares ordered pairs: k(a1, b1) + k(a2, b2) − k(a1, b2) − k(a2, b1).

    Parameters
    ----------
    kernel : kernel
    """

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        pairs = _members(batch, numbers)
        for pair, number in zip(pairs, numbers, strict=True):
            if len(pair) != 2:
                raise ValueError(f"example {number}: expected a pair, not {len(pair)} members")
        signed = [[(first, 1.0), (second, -1.0)] for first, second in pairs]
        return _pool(self._inner, signed, numbers, run)


def _members(batch: Batch, numbers: Sequence[int]) -> list[list[Any]]:
    examples = items(as_rows(batch))
    for example, number in zip(examples, numbers, strict=True):
        is_list = isinstance(example, list | tuple | np.ndarray) or is_sparse(example)
        if not is_list or is_instance(example, "nltk", "Tree"):
            kind = type(example).__name__
            raise TypeError(f"example {number}: expected a list of members, not one {kind}")
    return [items(example) if is_sparse(example) else list(example) for example in examples]


def _with_members(batch: Batch, members: Batch) -> Batch:
    """The examples with these in place of their members that are not None."""
    new = iter(items(members))
    lists = _members(batch, range(size(batch)))
    return [[None if old is None else next(new) for old in example] for example in lists]


def _pool(
    kernel: Kernel, examples: list[Weighted], numbers: Sequence[int], run: _core.Run
) -> _core.Batch:
    examples = [[entry for entry in example if entry[0] is not None] for example in examples]
    members = [member for example in examples for member, _ in example]
    weights = [weight for example in examples for _, weight in example]
    owners = [number for example, number in zip(examples, numbers, strict=True) for _ in example]
    starts = list(accumulate(map(len, examples), initial=0))
    return _core.pool(kernel._bind(members, owners, run), starts, weights, numbers)
