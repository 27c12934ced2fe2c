from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "PROGRESS_UNITS",
    "Batch",
    "Columns",
    "Gram",
    "Run",
    "Tree",
    "TreeReader",
    "TreeRule",
    "TreeSyntaxError",
    "instruction_set",
    "pack_trees",
    "parse_trees",
    "read_skipping_errors",
    "strip_tree",
    "unpack_trees",
    "usable_cores",
]

PROGRESS_UNITS: int

@final
class Run:
    def __new__(cls, threads: int, on_progress: Callable[[int], object] | None = None) -> Self: ...

def instruction_set() -> str: ...
def usable_cores() -> int: ...

@final
class Tree:
    def __new__(cls, label: str, children: Iterable[Tree | str] = ()) -> Self: ...
    @staticmethod
    def parse(text: str) -> Tree: ...
    @property
    def label(self) -> str: ...
    @property
    def children(self) -> tuple[Tree, ...]: ...
    def leaves(self) -> list[str]: ...
    def to_nltk(self) -> Any: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

class TreeSyntaxError(ValueError):
    reason: str
    line: int
    column: int
    index: int

@final
class TreeReader:
    def __new__(cls) -> Self: ...
    def feed(self, piece: str, is_last: bool) -> list[Tree]: ...

def parse_trees(texts: Sequence[str], run: Run) -> list[Tree]: ...
def read_skipping_errors(text: str, run: Run) -> tuple[list[Tree], int, str | None]: ...
def strip_tree(tree: Tree, tags: bool, traces: bool) -> Tree: ...
def pack_trees(
    trees: list[Tree],
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.uint8]]: ...
def unpack_trees(
    sizes: NDArray[np.uint32], label_lengths: NDArray[np.uint32], text: NDArray[np.uint8]
) -> list[Tree]: ...

@final
class TreeRule:
    @staticmethod
    def subtree(lam: float) -> TreeRule: ...
    @staticmethod
    def subset(lam: float, leaves: bool) -> TreeRule: ...
    @staticmethod
    def partial(lam: float, mu: float, leaf_weight: float, max_length: int | None) -> TreeRule: ...

@final
class Batch:
    @staticmethod
    def trees(
        rule: TreeRule, normalize: bool, trees: list[Tree], numbers: Sequence[int], run: Run
    ) -> Batch: ...
    def __len__(self) -> int: ...
    def pair(self, first: int, second: int, run: Run) -> float: ...
    def diagonal(self, run: Run) -> NDArray[np.float64]: ...
    def fill_symmetric(self, out: NDArray[np.float64], run: Run) -> None: ...
    def columns(self, run: Run) -> Columns: ...
    def fold(self, coefficients: NDArray[np.float64], run: Run) -> Columns: ...

@final
class Columns:
    def fill(self, queries: Batch, out: NDArray[np.float64], run: Run) -> None: ...

@final
class Gram:
    @staticmethod
    def cached(batch: Batch, budget: int, run: Run) -> Gram: ...
    @staticmethod
    def precomputed(matrix: NDArray[np.float64]) -> Gram: ...
    def solve(
        self,
        items: NDArray[np.uintp],
        variables: Sequence[NDArray[np.float64]],
        tolerance: float,
        max_iterations: int,
        run: Run,
    ) -> tuple[NDArray[np.float64], float, int, bool]: ...
