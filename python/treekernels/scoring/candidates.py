"""N-best lists."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from treekernels.batches import Floats, Indices, as_batch, as_list, items


@dataclass(frozen=True)
class CandidateLists:
    """Lists of candidates, laid end to end."""

    candidates: list[Any]
    starts: Indices

    @classmethod
    def of(cls, X: Any) -> Self:
        candidates, starts = [], [0]
        for number, members in enumerate(items(as_batch(X))):
            try:
                candidates += items(as_batch(members))
            except TypeError:
                kind = type(members).__name__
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
                parts.append(np.asarray(values, np.float64))
            except (TypeError, ValueError) as error:
                raise ValueError(f"list {number}: {name} must hold numbers: {error}") from None
            if parts[-1].shape != (length,):
                found = f"{name} has length {parts[-1].size}"
                raise ValueError(f"list {number}: it has {length} candidates, but {found}")
            if not np.isfinite(parts[-1]).all():
                raise ValueError(f"list {number}: its {name} holds NaN or infinity")
        return np.concatenate(parts)

    def standardised(self, scores: Floats) -> tuple[Floats, float]:
        """Scores less their list's mean and over their spread, so that their unit cannot matter."""
        lengths = np.diff(self.starts)
        centred = scores - np.repeat(np.add.reduceat(scores, self.starts[:-1]) / lengths, lengths)
        spread = float(centred.std())
        # What is left of equal scores is rounding, and must not be magnified.
        spread = spread if spread > 1e-12 * np.abs(scores).max() else math.inf
        return centred / spread, spread
