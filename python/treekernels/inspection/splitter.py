"""What it takes to split one kernel's score among an example's parts.

The score is Σ weight · K(example, support example), for any weights.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from treekernels import _core
from treekernels.batches import Batch, Floats


class Wanted(NamedTuple):
    n: int
    sign: int  # 0 for either.
    max_steps: int


# Fragments with their weights, and whether no heavier ones exist.
Heaviest = tuple[list[tuple[Any, float]], bool]


class Splitter(ABC):
    """Built once for a kernel and its support examples."""

    parts: ClassVar[str]  # "nodes", "symbols" or "features"
    lists_fragments = True

    @abstractmethod
    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None: ...

    @abstractmethod
    def scores(self, x: Any, weights: Floats, run: _core.Run) -> Floats:
        """One for each part of x."""

    def heaviest(self, x: Any, weights: Floats, wanted: Wanted, run: _core.Run) -> Heaviest:
        """By their shares of the score or, if x is None, by their weights in the model."""
        raise NotImplementedError
