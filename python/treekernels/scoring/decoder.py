"""From the scores of binary problems to one for each class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from treekernels.batches import Floats
from treekernels.sparse_rows import SparseRows

# A matrix of int8, with a row per class and a column per problem: +1 and −1 are the problem's
# sides, and 0 takes no part. That of all pairs is sparse.
Code: TypeAlias = Any

_LOSSES: dict[str, Callable[[Floats], Floats]] = {
    "hamming": lambda margins: (1 - np.sign(margins)) / 2,
    "hinge": lambda margins: (1 - margins).clip(min=0),
    "squared_hinge": lambda margins: (1 - margins).clip(min=0) ** 2,
}


@dataclass(eq=False)
class Decoder:
    code: Code
    method: str  # "votes", "hamming", or the name of a loss.

    def __post_init__(self) -> None:
        if self.code.ndim != 2 or self.method not in ("votes", *_LOSSES):
            raise ValueError("its code is malformed")
        if self.method == "votes":
            self._rows = SparseRows.of(self.code)
            if not np.diff(self._rows.indptr).all():
                raise ValueError("its code leaves a class out")

    def decisions(self, scores: Floats, favour: float = 0.0) -> Floats:
        """With `favour`, each class gets the value it would have if all scores moved its way."""
        if self.method == "votes":
            sides, starts = self._rows.data, self._rows.indptr[:-1]
            taken = scores[:, self._rows.indices] + favour * sides
            votes = np.add.reduceat((taken > 0) == (sides > 0), starts, axis=1, dtype=np.int32)
            margins = np.add.reduceat(taken * sides, starts, axis=1)
            return np.asarray(votes + margins / (3 * (np.abs(margins) + 1)))
        positive, negative = ((sign == self.code.T).astype(float) for sign in (1, -1))
        loss = _LOSSES[self.method]
        absent = loss(np.zeros(1)) * (self.code == 0).sum(axis=1)
        losses = loss(favour + scores) @ positive + loss(favour - scores) @ negative
        return np.asarray(-(losses + absent))
