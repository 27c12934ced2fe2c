"""A fitted `Nystroem`, as the encoder in front of a pipeline's next step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, chunks, size
from treekernels.encoders.base import Encoder
from treekernels.memory import allocate_matrix
from treekernels.parameters import parameters
from treekernels.scoring.expansion import Expansion, chunk_length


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
        return self.vectors(self.expansion.read_whole(examples, numbers, run), numbers, run)

    def vectors(
        self, read: Batch, numbers: Sequence[int], run: _core.Run, dtype: type = np.float64
    ) -> Floats:
        """Of examples that are in the landmarks' form."""
        vectors = allocate_matrix(len(numbers), width := len(self.expansion.support), dtype)
        for batch, rows in chunks(read, chunk_length(width)):
            part = (batch, numbers[rows.start : rows.stop])
            [values] = self.expansion.kernel_rows_of_read([part], run)
            vectors[rows.start : rows.stop] = values @ self.expansion.matrix.T
        return vectors

    def check_state(self) -> None:
        expansion = checks.part(self.expansion, Expansion)
        expansion.check(len(expansion.support), _core.Run(1))
