"""The tensors of a model file: all arrays of one type end to end, and all trees.

Pooling keeps the safetensors header small, however many examples a model holds.
"""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels._core import Tree

Tensors = dict[str, NDArray[Any]]

_TREE_TENSORS = ("trees.sizes", "trees.label_lengths", "trees.text")


class PoolWriter:
    def __init__(self) -> None:
        self._arrays: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._lengths: Counter[str] = Counter()
        self._trees: list[Tree] = []
        # By `id`, the number of each object that is stored. Holding it keeps its `id` its own.
        self.shared: dict[int, tuple[int, object]] = {}
        self.outside: dict[str, object] = {}  # Loaded models, by their names in the file.

    def add_array(self, array: NDArray[Any]) -> list[Any]:
        """Returns the reference: the type, the offset in its pool, and the shape."""
        name = array.dtype.name
        self._arrays[name].append(array.ravel())
        self._lengths[name] += array.size
        return [name, self._lengths[name] - array.size, list(array.shape)]

    def add_trees(self, trees: list[Tree]) -> list[int]:
        """Returns the reference: the offset and the count."""
        self._trees += trees
        return [len(self._trees) - len(trees), len(trees)]

    def tensors(self) -> Tensors:
        # Concatenation also makes them contiguous, which safetensors needs.
        pools = {name: np.concatenate(parts, dtype=name) for name, parts in self._arrays.items()}
        return pools | dict(zip(_TREE_TENSORS, _core.pack_trees(self._trees), strict=True))


class PoolReader:
    def __init__(self, tensors: Tensors, version: int) -> None:
        self._tensors, self.version = tensors, version
        self.shared: list[Any] = []
        self._trees = _core.unpack_trees(*(tensors[name] for name in _TREE_TENSORS))

    def array(self, name: str, offset: int, shape: list[int]) -> NDArray[Any]:
        if min(shape, default=0) < 0:
            raise ValueError("an array has a negative length")
        pool = self._tensors[name]
        return pool[_checked_slice(offset, math.prod(shape), len(pool))].reshape(shape)

    def trees(self, offset: int, count: int) -> list[Tree]:
        return self._trees[_checked_slice(offset, count, len(self._trees))]


def _checked_slice(offset: int, count: int, length: int) -> slice:
    if not 0 <= offset <= offset + count <= length:
        raise ValueError("an index is out of range")
    return slice(offset, offset + count)
