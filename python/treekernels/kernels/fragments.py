"""The small fragments of some trees, as the columns of a matrix and as a kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels import _core, checks
from treekernels.batches import Batch, items, private_copy, size
from treekernels.conversion import to_trees, to_trees_or_brackets
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import CombinableKernel
from treekernels.lazy import Lazy

# Far above any useful exponent, and low enough that no square of a weight overflows.
_MAX_IDF = 16


def checked_settings(depth: object, binary: object, idf: object) -> tuple[int, bool, float]:
    levels, exponent = checks.count("depth", depth), checks.non_negative("idf", idf)
    if levels > _core.MAX_FRAGMENT_DEPTH:
        raise ValueError(f"depth must be at most {_core.MAX_FRAGMENT_DEPTH}, not {depth}")
    if exponent > _MAX_IDF:
        raise ValueError(f"idf is an exponent, and must be at most {_MAX_IDF}, not {idf}")
    return levels, checks.flag("binary", binary), exponent


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Which fragments have a column, and what each weighs. `docs/formats.md` has the arrays."""

    depth: int
    binary: bool
    idf: float
    label_text: NDArray[np.uint8]
    label_lengths: NDArray[np.uint32]
    pieces: NDArray[np.uint32]
    frequencies: NDArray[np.uint32]
    tree_count: int
    _table: Lazy[_core.FragmentTable] = field(default_factory=Lazy, init=False)

    def __post_init__(self) -> None:
        checked_settings(self.depth, self.binary, self.idf)

    @property
    def table(self) -> _core.FragmentTable:
        """Building it checks the arrays."""
        return self._table.get(lambda: _core.FragmentTable(self))

    @cached_property
    def width(self) -> int:
        return int(np.count_nonzero(self.frequencies))

    def matrix(self, rows: tuple[Any, Any, Any]) -> Any:
        matrix = sparse.csr_matrix(rows, (len(rows[2]) - 1, self.width))
        matrix.has_canonical_format = True
        return matrix

    def vectors(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Any:
        examples = to_trees_or_brackets(items(batch), numbers, run)
        return self.matrix(self.table.transform(examples, numbers, run))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It is large, and never changes.

    def __repr__(self) -> str:
        settings = f"depth={self.depth}, binary={self.binary}, idf={self.idf}"
        return f"<{self.width:,} fragments of {self.tree_count:,} trees, {settings}>"


class FragmentKernel(CombinableKernel):
    """A vector kernel on the trees' fragments: a pipeline's two steps in one.

    Its examples are trees, or a sparse matrix whose rows are their vectors already.
    """

    def __init__(self, kernel: Any, *, vocabulary: Vocabulary) -> None:
        self.kernel = kernel
        self.vocabulary = vocabulary

    def _vectors(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Any:
        if not sparse.issparse(batch):
            return self.vocabulary.vectors(batch, numbers, run)
        if batch.shape[1] != self.vocabulary.width:
            raise ValueError("the model's examples are trees, but these are rows of numbers")
        return batch

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return as_kernel(self.kernel)._bind(self._vectors(batch, numbers, run), numbers, run)

    def _keep(self, batch: Batch) -> Batch:
        if sparse.issparse(batch):
            return private_copy(batch, None)
        return to_trees(items(batch), range(size(batch)), _core.Run(1))
