"""Trees as sparse vectors of their small fragments."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.batches import Batch, chunks, items, size
from treekernels.conversion import to_trees_or_brackets
from treekernels.encoders.base import Encoder, Origin
from treekernels.lazy import Lazy, kept
from treekernels.parameters import option, parameters
from treekernels.running import progress_bar
from treekernels.sparse_rows import SparseRows

# Far above any useful exponent, and low enough that no square of a weight overflows.
_MAX_IDF = 16
TREES_PER_CHUNK = 8192


def checked_weighting(binary: object, idf: object) -> tuple[bool, float]:
    if (exponent := checks.non_negative("idf", idf)) > _MAX_IDF:
        raise ValueError(f"idf is an exponent, and must be at most {_MAX_IDF}, not {idf}")
    return checks.flag("binary", binary), exponent


def checked_settings(depth: object, binary: object, idf: object) -> tuple[int, bool, float]:
    if (levels := checks.count("depth", depth)) > _core.MAX_FRAGMENT_DEPTH:
        raise ValueError(f"depth must be at most {_core.MAX_FRAGMENT_DEPTH}, not {depth}")
    return levels, *checked_weighting(binary, idf)


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary:
    """Which fragments have a column, and what each weighs. `docs/formats.md` has the arrays."""

    depth: int
    binary: bool
    idf: float
    label_text: NDArray[np.uint8]
    label_lengths: NDArray[np.uint32]
    pieces: NDArray[np.uint32]
    frequencies: NDArray[np.uint32]
    tree_count: int
    _table: Lazy[_core.FragmentTable] = field(default_factory=Lazy, init=False)

    def __post_init__(self) -> None:
        checked_settings(self.depth, self.binary, self.idf)

    @property
    def table(self) -> _core.FragmentTable:
        """Building it checks the arrays."""
        return self._table.get(lambda: _core.FragmentTable(self))

    @kept
    def width(self) -> int:
        return int(np.count_nonzero(self.frequencies))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It is large, and never changes.


@parameters
class Fragments(Encoder):
    """Turns a tree into a sparse vector of length 1, with a column for each small fragment.

    Under `LinearKernel()`, training takes time in proportion to the number of trees.

    Parameters
    ----------
    depth : int
        The depth at which subtrees are cut. It also counts the nodes of a path, and the
        ancestors that a word is paired with.
    binary : bool
        Count a fragment once in a tree, however often it occurs there.
    idf : float
        The exponent on a fragment's weight, 1 + ln((1 + trees) / (1 + trees that hold it)).
        0 weighs all alike.
    min_count : int
        The fewest training trees that must hold a fragment for it to get a column.
    """

    depth: int = option(3, "the most levels of a fragment")
    _: KW_ONLY
    binary: bool = option(True, "count a feature once in an example")
    idf: float = option(0.5, "the exponent on the weight for rarity")
    min_count: int = option(1, "the fewest training examples that hold a feature")

    name, takes, gives, state = "fragments", "trees", "vectors", ("vocabulary_",)
    linear_defaults: ClassVar = {"C": 3.0, "loss": "squared_hinge"}

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """Counts the fragments, and gives the vectors, in one pass."""
        parts = (
            (batch, numbers[rows.start : rows.stop])
            for batch, rows in chunks(examples, TREES_PER_CHUNK)
        )
        return self._count(parts, size(examples), run, verbose, keeps_rows=True)

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> SparseRows:
        """Fragments that were not learned count for nothing."""
        trees = to_trees_or_brackets(items(examples), numbers, run)
        rows = self.vocabulary_.table.transform(trees, numbers, run)
        return SparseRows(*rows, (len(numbers), self.vocabulary_.width))

    def origins(self, example: Tree) -> Iterable[Origin]:
        """Each occurrence of a fragment is from the node at its root."""
        columns, roots = self.vocabulary_.table.occurrences(example)
        return zip(columns.tolist(), roots.tolist(), (roots + 1).tolist(), strict=True)

    def feature_name(self, feature: int) -> Tree:
        """The fragment of a column."""
        return self.vocabulary_.table.tree(feature)

    def check_state(self) -> None:
        """Building the table checks the vocabulary."""
        len(checks.part(self.vocabulary_, Vocabulary).table)

    def _count(
        self,
        parts: Iterable[tuple[Any, Sequence[int]]],
        total: int | None,
        run: _core.Run,
        verbose: bool,
        keeps_rows: bool,
    ) -> SparseRows:
        settings = checked_settings(self.depth, self.binary, self.idf)
        min_count = checks.count("min_count", self.min_count)
        counter = _core.FragmentCounter(*settings, keeps_rows)
        with progress_bar(verbose, total=total, desc="fragments", unit=" trees") as advance:
            for batch, numbers in parts:
                counter.add(to_trees_or_brackets(items(batch), numbers, run), numbers, run)
                advance(len(numbers))
        counts, (values, columns, starts) = counter.finish(min_count, run)
        vocabulary = Vocabulary(*settings, **counts)
        if not vocabulary.tree_count:
            raise ValueError("X holds no examples")
        if not vocabulary.width:
            raise ValueError(f"no fragment is in {min_count} trees or more: lower min_count")
        self.vocabulary_: Vocabulary = vocabulary
        # NumPy's own arrays lie in huge pages, where a solver reads rows at random much faster.
        values = values.copy()
        columns = columns.copy()
        return SparseRows(values, columns, starts, (len(starts) - 1, vocabulary.width))
