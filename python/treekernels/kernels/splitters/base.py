"""What it takes to split one kernel's score among an example's parts.

The score is Σ weight · K(example, support example), for any weights.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

from treekernels import _core
from treekernels.batches import Batch, Floats

PartKind: TypeAlias = Literal["nodes", "symbols", "features"]


class Shares(NamedTuple):
    parts: Any  # A tree, a text or a tuple of symbols, or a list of features.
    scores: Floats


class Wanted(NamedTuple):
    n: int
    sign: int  # 0 for either.
    max_steps: int


# Fragments with their weights, and whether no heavier ones exist.
Heaviest: TypeAlias = tuple[list[tuple[Any, float]], bool]


class Splitter(ABC):
    """Built once for a kernel and its support examples. A query is a batch of one example."""

    kind: ClassVar[PartKind]
    lists_fragments: ClassVar[bool] = True
    draws_logo: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, kernel: Any, support: Batch, run: _core.Run) -> None: ...

    @abstractmethod
    def split(self, query: Batch, weights: Floats, run: _core.Run) -> Shares: ...

    def heaviest(
        self, query: Batch | None, weights: Floats, wanted: Wanted, run: _core.Run
    ) -> Heaviest:
        """By their shares of the score or, without a query, by their weights in the model."""
        raise NotImplementedError

    @classmethod
    def under_gaussian(cls, kernel: Any) -> "type[Splitter] | None":
        """The splitter of `kernel.gaussian()`, if there is one."""
        return None
