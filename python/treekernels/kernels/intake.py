"""The one way in: from raw examples to those that a kernel binds, or to a refusal."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

from treekernels import _core
from treekernels.batches import Batch, items, size
from treekernels.encoders.base import Encoding
from treekernels.kernels import columns
from treekernels.kernels.base import Kernel
from treekernels.kernels.kinds import Kind, check_alike, check_no_pairs, check_unmixed


def fit_kernel(kernel: Kernel, batch: Batch, encoding: Encoding) -> tuple[Kernel, Batch]:
    """A private copy of the kernel with its encoders fitted, and the examples that they gave."""
    kernel, encoded = kernel._fit(batch, encoding)
    check_one_form(kernel, encoded)
    return kernel, encoded


def check_one_form(kernel: Kernel, encoded: Batch) -> None:
    for leaf, examples, _ in kernel._leaves(encoded, range(size(encoded))):
        check_unmixed(leaf._kinds(examples) or set())
        if leaf._content == "texts":
            check_no_pairs(examples)


def columns_to_keep(kernel: Kernel, batch: Batch) -> list[Hashable] | None:
    """A frame's column names, unless the kernel reads by name anyway."""
    return columns.names_of(batch) if kernel._views() is None else None


def unreadable(kernel: Kernel, encoded: Batch, numbers: Sequence[int]) -> list[int]:
    """The numbers of the examples in which no part of the kernel finds anything to compare."""
    missing: set[int] | None = None
    for leaf, examples, owners in kernel._leaves(encoded, numbers):
        if (readable := leaf._readable(examples, owners)) is owners:
            return []
        missing = (set(numbers) if missing is None else missing).difference(readable)
    return sorted(missing or ())


@dataclass(frozen=True)
class Intake:
    """Brings new examples into the form of those that a fitted kernel has learned from."""

    kernel: Kernel
    kinds: list[set[Kind] | None]  # By basic kernel.
    names: list[Hashable] | None  # Of the columns, if the examples came as a data frame.

    @classmethod
    def of(cls, kernel: Kernel, known: Batch, names: list[Hashable] | None) -> Self:
        return cls(kernel, _kinds(kernel, known, range(size(known))), names)

    def read(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        if self.names is not None:
            batch = columns.in_column_order(batch, self.names)
        if self.kinds[0] and self.kernel._takes_vectors():
            batch = self._as_vectors(batch, numbers, self.kinds[0])
        encoded = self.kernel._encode(batch, numbers, Encoding(run))
        if any(self.kinds):
            found = _kinds(self.kernel, encoded, numbers)
            for learned, given in zip(self.kinds, found, strict=True):
                check_alike(learned or set(), given or set())
        return encoded

    def _as_vectors(self, batch: Batch, numbers: Sequence[int], learned: set[Kind]) -> Batch:
        if self.names is not None and Kind.ROWS in learned:
            columns.check_columns(batch, self.names)
            if columns.are_records(batch, self.names):
                return columns.rows_of(items(batch), self.names, numbers)
        elif names := columns.names_of(batch):
            kind = Kind.NAMED if any(isinstance(name, str) for name in names) else Kind.NUMBERED
            if kind in learned:
                return items(batch)
        return batch


def _kinds(kernel: Kernel, encoded: Batch, numbers: Sequence[int]) -> list[set[Kind] | None]:
    return [leaf._kinds(examples) for leaf, examples, _ in kernel._leaves(encoded, numbers)]
