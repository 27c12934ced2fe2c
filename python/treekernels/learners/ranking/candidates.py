"""N-best lists."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from treekernels.batches import Floats, Indices, as_batch, as_list, items
from treekernels.learners import targets


@dataclass(frozen=True)
class CandidateLists:
    """Lists of candidates, laid end to end."""

    candidates: list[Any]
    starts: Indices

    @classmethod
    def of(cls, X: Any) -> Self:
        candidates, starts = [], [0]
        for number, own in enumerate(items(as_batch(X))):
            try:
                candidates += items(as_batch(own))
            except TypeError:
                kind = type(own).__name__
                raise TypeError(f"list {number} must hold candidates, not be one {kind}") from None
            if len(candidates) == starts[-1]:
                raise ValueError(f"list {number} holds no candidates")
            starts.append(len(candidates))
        return cls(candidates, np.array(starts))

    def spans(self) -> Iterator[slice]:
        return (slice(start, end) for start, end in pairwise(self.starts.tolist()))

    def numbers(self, name: str, lists: Any) -> Floats:
        """A number per candidate, from lists of the same lengths."""
        if lists is None or len(lists := as_list(lists)) != len(self.starts) - 1:
            raise ValueError(
                f"{name} must have a list for each of the {len(self.starts) - 1} lists"
            )
        parts = [np.empty(0)]
        for number, (values, length) in enumerate(zip(lists, np.diff(self.starts), strict=True)):
            try:
                parts.append(targets.as_numbers(name, values, length))
            except ValueError as error:
                raise ValueError(f"list {number}: {error}") from None
        return np.concatenate(parts)

    def standardised(self, scores: Floats) -> tuple[Floats, float]:
        """Scores less their list's mean and over their spread, so that their unit cannot matter."""
        lengths = np.diff(self.starts)
        centred = scores - np.repeat(np.add.reduceat(scores, self.starts[:-1]) / lengths, lengths)
        spread = float(centred.std())
        # What is left of equal scores is rounding, and must not be magnified.
        spread = spread if spread > 1e-12 * np.abs(scores).max() else math.inf
        return centred / spread, spread
