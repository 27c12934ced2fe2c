"""The one way in: from raw examples to those that a kernel binds, or to a refusal."""

from collections.abc import Hashable, Mapping, Sequence

from treekernels import _core
from treekernels.batches import Batch, items, size
from treekernels.encoders.base import Encoding, UnreadableError
from treekernels.kernels import columns
from treekernels.kernels.base import Kernel
from treekernels.kernels.kinds import Kind, check_alike, check_unmixed, has_phrases
from treekernels.pairs import as_pairs


def fit_kernel(kernel: Kernel, batch: Batch, encoding: Encoding) -> tuple[Kernel, Batch]:
    """A private copy of the kernel with its encoders fitted, and the examples that they gave."""
    kernel, encoded = kernel._fit(batch, encoding)
    check_one_form(kernel, encoded)
    return kernel, encoded


def check_one_form(kernel: Kernel, encoded: Batch) -> None:
    kernel._check_examples(encoded)
    for leaf, examples, _ in kernel._leaves(encoded, range(size(encoded))):
        check_unmixed(leaf._kinds(examples) or set())


def columns_to_keep(kernel: Kernel, batch: Batch) -> list[Hashable] | None:
    """A frame's column names, unless the kernel reads by name anyway."""
    if kernel._takes_pairs() and isinstance(batch, list) and batch:
        return list(batch[0]) if isinstance(batch[0], Mapping) else None
    return columns.names_of(batch) if kernel._views() is None else None


def check_readable(kernel: Kernel, encoded: Batch, numbers: Sequence[int]) -> None:
    """Raises for the examples in which the kernel finds nothing to compare.

    Each would get the intercept, as if that were an answer.
    """
    if (lack := kernel._lack()) and len(found := kernel._readable(encoded, numbers)) < len(numbers):
        raise UnreadableError(lack, [number for number in numbers if number not in found])


class Intake:
    """Brings new examples into the form of those that a fitted kernel has learned from."""

    def __init__(self, kernel: Kernel, known: Batch, names: list[Hashable] | None) -> None:
        """`names` are those of the columns, if the known examples came as a data frame."""
        self.kernel, self.names = kernel, names
        leaves = list(kernel._leaves(known, range(size(known))))
        self._kinds = [leaf._kinds(examples) for leaf, examples, _ in leaves]
        for kinds, (_, examples, _) in zip(self._kinds, leaves, strict=True):
            if kinds and Kind.WORDS in kinds and has_phrases(items(examples)):
                kinds.add(Kind.PAIRS)
        self._takes_vectors, self._encodes = kernel._takes_vectors(), bool(kernel._encoders())
        self.reads_all, self._has_kinds = kernel._lack() is None, any(self._kinds)

    def read(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        if self.names is not None and self.kernel._takes_pairs():
            batch = as_pairs(batch, numbers, self.names)
        elif self.names is not None:
            batch = columns.in_column_order(batch, self.names)
        if self._takes_vectors and self._kinds[0]:
            batch = self._as_vectors(batch, numbers, self._kinds[0])
        if self._encodes:
            batch = self.kernel._encode(batch, numbers, Encoding(run))
        if self._has_kinds:
            leaves = self.kernel._leaves(batch, numbers)
            for learned, (leaf, examples, _) in zip(self._kinds, leaves, strict=True):
                # Kinds that it has learned from cannot be unlike those.
                if learned and not (given := leaf._kinds(examples) or set()) <= learned:
                    check_alike(learned, given)
        return batch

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
