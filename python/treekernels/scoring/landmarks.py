"""A fitted `Nystroem`, as the encoder in front of a pipeline's next step."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, size
from treekernels.encoders.base import Encoder
from treekernels.memory import allocate_matrix
from treekernels.parameters import parameters
from treekernels.scoring.expansion import Expansion


@parameters
class Landmarks(Encoder):
    """An example's vector is its kernel values with the landmarks, times the coefficients."""

    expansion: Expansion

    gives = "vectors"

    @property
    def takes(self) -> Any:  # type: ignore[override]
        return self.expansion.kernel and self.expansion.kernel._takes()

    @property
    def n_examples_held_(self) -> int:
        return size(self.expansion.examples)

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Floats:
        return self.vectors(self.expansion.kernel_rows(examples, run), len(numbers), np.float64)

    def vectors(self, kernel_rows: Iterable[Floats], count: int, dtype: type) -> Floats:
        vectors, start = allocate_matrix(count, len(self.expansion.support), dtype), 0
        for rows in kernel_rows:
            vectors[start : (start := start + len(rows))] = rows @ self.expansion.matrix.T
        return vectors

    def check_state(self) -> None:
        expansion = checks.part(self.expansion, Expansion)
        expansion.check(len(expansion.support), _core.Run(1))
