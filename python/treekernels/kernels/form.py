"""Bringing new examples into the form of those that a model learned from, or refusing them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

from treekernels.batches import Batch, as_batch, chunks, items, size
from treekernels.kernels import columns
from treekernels.kernels.base import Kernel
from treekernels.kernels.kinds import Kind, check_alike, check_unmixed

_CHUNK = 8192


def check_one_form(kernel: Kernel, batch: Batch) -> None:
    for kinds in kernel._kinds(batch, range(size(batch))):
        check_unmixed(kinds)


def columns_to_keep(kernel: Kernel, batch: Batch) -> list[Hashable] | None:
    """A frame's column names, unless the kernel reads by name anyway."""
    return columns.names_of(batch) if kernel._views() is None else None


@dataclass(frozen=True)
class Form:
    kernel: Kernel
    kinds: list[set[Kind]]  # As `Kernel._kinds` gives them.
    names: list[Hashable] | None  # Of the columns, if the examples came as a data frame.

    @classmethod
    def of(cls, kernel: Kernel, examples: Batch, names: list[Hashable] | None) -> Self:
        return cls(kernel, kernel._kinds(examples, range(size(examples))), names)

    def conform(self, X: Any) -> Any:
        """A batch, or an iterator for an iterator."""
        if not self.kinds and self.names is None:
            return X
        if isinstance(X, Iterator):
            return chain.from_iterable(items(self._of(*chunk)) for chunk in chunks(X, _CHUNK))
        batch = as_batch(X)
        return self._of(batch, range(size(batch)))

    def _of(self, batch: Batch, numbers: Sequence[int]) -> Batch:
        if self.names is not None:
            batch = columns.in_column_order(batch, self.names)
        if self.kernel._takes_vectors():
            batch = self._as_vectors(batch, numbers)
        for part, rows in chunks(batch, _CHUNK):
            found = self.kernel._kinds(part, numbers[rows.start : rows.stop])
            for learned, given in zip(self.kinds, found, strict=True):
                check_alike(learned, given)
        return batch

    def _as_vectors(self, batch: Batch, numbers: Sequence[int]) -> Batch:
        if self.names is not None and Kind.ROWS in self.kinds[0]:
            columns.check_columns(batch, self.names)
            if columns.are_records(batch, self.names):
                return columns.rows_of(batch, self.names, numbers)
        elif own := columns.names_of(batch):
            kind = Kind.NAMED if any(isinstance(name, str) for name in own) else Kind.NUMBERED
            if kind in self.kinds[0]:
                return items(batch)
        return batch
