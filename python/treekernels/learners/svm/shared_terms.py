"""The kernel matrices of a search over a sum, in which a term that stays is computed once."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, size
from treekernels.kernels.base import Kernel
from treekernels.learners.training import TrainingSet


@dataclass
class _Term:
    """Equal terms have equal matrices."""

    kernel: Kernel
    steps: tuple[Hashable, ...]  # The views and encoders that lead to it.
    examples: Batch = field(compare=False)

    def __hash__(self) -> int:
        return hash(self.kernel)


def _terms(
    kernel: Kernel, examples: Batch, weight: float = 1, steps: tuple[Hashable, ...] = ()
) -> Iterator[tuple[_Term, float]]:
    if (factors := kernel._part_weights()) is None:
        yield _Term(kernel, steps, examples), weight
        return
    inputs = kernel._inputs(examples, range(size(examples)))
    for part, (batch, _), factor in zip(kernel._parts().values(), inputs, factors, strict=True):
        yield from _terms(part, batch, weight * factor, steps + kernel._step())


class SharedTerms:
    """Holds the latest sum's matrix, and gets the next by adding the terms that differ."""

    def __init__(self, count: int, budget: int) -> None:
        self._shape = count, count
        self._room = budget // (8 * count**2) - 1  # For terms, beside their sum.
        self._clear()

    def _clear(self) -> None:
        self._total: Floats | None = None
        self._weights: dict[_Term, float] = {}
        self._matrices: dict[_Term, Floats] = {}  # The one that was used last comes last.

    def matrix(self, encoded: TrainingSet, run: _core.Run) -> Floats | None:
        """It holds until the next call. None where the solver's own way is better."""
        weights: dict[_Term, float] = {}
        for term, weight in _terms(encoded.kernel, encoded.examples) if encoded.kernel else ():
            weights[term] = weights.get(term, 0) + weight
        if self._room < 1 or len(weights) < 2 or all(term.kernel._is_linear for term in weights):
            self._clear()
            return None
        changes = {t: weights.get(t, 0) - self._weights.get(t, 0) for t in self._weights | weights}
        changes = {term: change for term, change in changes.items() if change}
        if self._total is None or self._missing(weights) < self._missing(changes):
            self._total = None  # Its memory, before the next is made.
            self._total, changes = np.zeros(self._shape), weights
        for term in sorted(changes, key=lambda term: term not in self._matrices):
            # By rows, since a scaled copy would take as much memory again.
            for sums, values in zip(self._total, self._matrix_of(term, run), strict=True):
                sums += changes[term] * values
        self._weights = weights
        return self._total

    def _missing(self, terms: dict[_Term, float]) -> int:
        return len(terms.keys() - self._matrices.keys())

    def _matrix_of(self, term: _Term, run: _core.Run) -> Floats:
        if (matrix := self._matrices.pop(term, None)) is None:
            is_full = len(self._matrices) == self._room
            oldest = self._matrices.pop(next(iter(self._matrices))) if is_full else None
            matrix = np.empty(self._shape) if oldest is None else oldest
            term.kernel._bind_all(term.examples, run).fill_symmetric(matrix, run)
        self._matrices[term] = matrix
        return matrix
