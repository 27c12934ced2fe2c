"""What all kernels share: the public calls, over each kernel's own binding.

Raw examples go through `_encode` once. Every other private method takes what that gives, which
is the examples themselves unless the kernel has an encoder.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, TypeAlias

from treekernels import _core
from treekernels.batches import (
    EACH_MEMBER,
    Batch,
    Floats,
    Indices,
    Reads,
    as_batch,
    items,
    private_copy,
    size,
)
from treekernels.conversion import to_trees
from treekernels.data_frames import is_frame, to_matrix
from treekernels.encoders.base import Encoder, Encoding
from treekernels.kernels.columns import are_records, in_column_order, names_of
from treekernels.kernels.kinds import Kind
from treekernels.kernels.splitters.base import Splitter
from treekernels.memory import allocate_matrix
from treekernels.parameters import Content, Parameterized
from treekernels.running import running

# The values that `TunedSVC` tries, by parameter.
Grid: TypeAlias = dict[str, list[Any]]
# Examples, with the numbers that name them in error messages.
Numbered: TypeAlias = tuple[Batch, Sequence[int]]
# In place of a position in a list of members.
ALL_POSITIONS = -1


class Members(NamedTuple):
    """What a part of a kernel reads of some examples: whose each is, and a factor on its values."""

    values: Batch
    owners: Indices
    factors: Floats


class Kernel(Parameterized, ABC):
    """A kernel is a plain object of parameters, which are checked when it is used."""

    # Its name in `--kernel`, if it has one.
    _name: ClassVar[str | None] = None
    # What a basic kernel takes.
    _content: ClassVar[Content | None] = None
    # Whether its value is a weighted sum of its parts' values, so that each has a share.
    _is_additive: ClassVar[bool] = False
    # Whether its value is 0 wherever that of any part is.
    _is_product: ClassVar[bool] = False
    # Whether the linear solver trains it, without any rows.
    _is_linear: ClassVar[bool] = False

    def __call__(
        self, X: Any, Y: Any = None, n_jobs: int | None = None, *, verbose: bool = False
    ) -> Floats:
        """The float64 matrix of kernel values between X and Y, or within X.

        A copy of each encoder is fitted on Y, or else on X.
        """
        rows = as_batch(X)
        columns = rows if Y is None or Y is X else as_batch(Y)
        if self._takes_vectors() and columns is not rows:
            rows, columns = _matched(rows, columns)
        matrix = allocate_matrix(size(rows), size(columns))
        with running(n_jobs) as run:
            kernel, encoded = self._ready_for(columns, run)
            queries = encoded if columns is rows else kernel._encode_all(rows, run)
        kernel._check_examples(queries)
        with running(n_jobs, verbose, total=size(rows), desc="kernel", unit=" rows") as run:
            bound = kernel._bind_all(queries, run)
            if columns is rows:
                bound.fill_symmetric(matrix, run)
            else:
                kernel._bind_all(encoded, run).columns(run).fill(bound, matrix, run)
        return matrix

    def diag(self, X: Any, n_jobs: int | None = None) -> Floats:
        """Each example's kernel value with itself."""
        with running(n_jobs) as run:
            kernel, encoded = self._ready_for(as_batch(X), run)
            return kernel._bind_all(encoded, run).diagonal(run)

    def pair(self, a: Any, b: Any) -> float:
        """The kernel value of two examples."""
        with running(1) as run:
            kernel, encoded = self._ready_for([a, b], run)
            return kernel._bind_all(encoded, run).pair(0, 1, run)

    def __setattr__(self, name: str, value: object) -> None:
        """A kernel may keep its checked parameters as `_settings`, until one is set."""
        super().__setattr__(name, value)
        vars(self).pop("_settings", None)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).copy().items() if name != "_settings"}

    def _fit(self, batch: Batch, encoding: Encoding) -> tuple["Kernel", Batch]:
        """A copy whose encoders have learned from these raw examples, and the encoded examples."""
        kernel = self.__sklearn_clone__()
        return kernel, kernel._encode(batch, range(size(batch)), encoding)

    def _ready_for(self, batch: Batch, run: _core.Run) -> tuple["Kernel", Batch]:
        """As `_fit`, but a kernel with nothing left to learn stays as it is."""
        kernel, encoded, encoders = self, batch, self._encoders()
        if not all(encoder._is_fitted() for encoder in encoders):
            kernel, encoded = self._fit(batch, Encoding(run, is_fitting=True))
        elif encoders:
            encoded = self._encode_all(batch, run)
        kernel._check_examples(encoded)
        return kernel, encoded

    def _encode(self, batch: Batch, numbers: Sequence[int], encoding: Encoding) -> Batch:
        return batch

    def _encode_all(self, batch: Batch, run: _core.Run) -> Batch:
        return self._encode(batch, range(size(batch)), Encoding(run))

    @abstractmethod
    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        """Hands the examples to the core. `numbers` name them in error messages."""

    def _bind_all(self, batch: Batch, run: _core.Run) -> _core.Batch:
        return self._bind(batch, range(size(batch)), run)

    def _keep(self, batch: Batch) -> Batch:
        """What a model holds of examples that bind: only what the kernel reads."""
        if self._reads() is None and self._takes() == "trees":
            return to_trees(items(batch), range(size(batch)), _core.Run(1))
        if is_frame(batch) and self._takes_vectors():
            batch = to_matrix(batch).astype(float)
        return private_copy(batch, self._reads(), self._takes() == "trees")

    # What a kernel says about its structure. A basic kernel has no parts.

    def _parts(self) -> dict[str, "Kernel"]:
        """The kernels that it is made of, by the prefix of their parameters."""
        return {}

    def _inputs(self, batch: Batch, numbers: Sequence[int]) -> list[Numbered]:
        """What each part reads."""
        return [(batch, numbers)] * len(self._parts())

    def _part_weights(self) -> Sequence[float] | None:
        """The factors on its parts, if its matrix is the weighted sum of theirs."""
        return None

    def _leaves(
        self, batch: Batch, numbers: Sequence[int]
    ) -> Iterator[tuple["Kernel", Batch, Sequence[int]]]:
        """Each basic kernel in it, with what that reads."""
        if not (parts := self._parts().values()):
            yield self, batch, numbers
            return
        for part, examples in zip(parts, self._inputs(batch, numbers), strict=True):
            yield from part._leaves(*examples)

    def _encoders(self) -> list[Encoder]:
        return []

    def _normalizing(self) -> "Kernel | None":
        """A kernel that equals `normalized()`, and works where the raw values would overflow."""
        if "normalize" not in (given := self.get_params(deep=False)):
            return None
        return type(self)(**given | {"normalize": True})

    # What it says about its raw examples.

    def _takes(self) -> Content | None:
        """What they, or their views, hold; None if its parts differ in that."""
        contents = {part._takes() for part in self._parts().values()} or {self._content}
        if contents == {"texts", "sequences"}:
            return "texts"
        return contents.pop() if len(contents) == 1 else None

    def _takes_vectors(self) -> bool:
        """Whether X may be a matrix, as in scikit-learn."""
        return self._takes() == "vectors" and self._reads() is None and not self._encoders()

    def _takes_pairs(self) -> bool:
        """Whether each example is a pair of texts, whose first is its query in a ranking."""
        return self._takes() == "pairs" and self._reads() is None

    def _reads(self) -> Reads:
        reads = [part._reads() for part in self._parts().values()]
        return _merged(reads) if reads else None

    def _views(self) -> list[Hashable] | None:
        """The views that it reads; None if it takes examples whole."""
        reads = self._reads()
        return None if reads is None or EACH_MEMBER in reads else list(reads)

    # What a basic kernel says about the examples that it reads.

    def _kinds(self, batch: Batch) -> set[Kind] | None:
        """Those that are among them, if it takes several that have nothing in common."""
        return None

    def _check_examples(self, batch: Batch) -> None:
        """Refuses a batch that it would bind, but that cannot be meant as it would be read."""
        if parts := self._parts().values():
            for part, (examples, _) in zip(
                parts, self._inputs(batch, range(size(batch))), strict=True
            ):
                part._check_examples(examples)

    def _readable(self, batch: Batch, numbers: Sequence[int]) -> set[int]:
        """The numbers of those in which it finds anything to compare, if it has a `_lack`."""
        parts = zip(self._parts().values(), self._inputs(batch, numbers), strict=True)
        found = [part._readable(*examples) for part, examples in parts if part._lack()]
        return set.intersection(*found) if self._is_product else set.union(*found)

    def _lack(self) -> str | None:
        """What the others lack; None if it finds something in every example."""
        lacks = [part._lack() for part in self._parts().values()]
        return next(filter(None, lacks), None) if self._is_product or all(lacks) else None

    # What it says to learners and explanations.

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        """`sample` has some examples, if it is sure to read them as they are."""
        return {
            prefix + name: values
            for prefix, part in self._parts().items()
            for name, values in part._grid(None, run).items()
        }

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        """As `_grid`, for the weights of its sums. Each list starts with the present value."""
        parts = zip(self._parts().items(), self._inputs(sample, range(size(sample))), strict=True)
        return {
            prefix + name: values
            for (prefix, part), (examples, _) in parts
            for name, values in part._weights(examples, run).items()
        }

    def _learner_defaults(self) -> dict[str, Any]:
        """The settings that suit it, where they differ from the command line's usual ones."""
        defaults = [part._learner_defaults() for part in self._parts().values()]
        agree = self._is_additive and all(other == defaults[0] for other in defaults)
        return defaults[0] if agree else {}

    def _is_dot_product(self) -> bool:
        """Whether it is x · z, so that the solver can read a matrix where it lies."""
        return False

    def _splitter(self) -> type[Splitter] | None:
        """What splits its score among the parts of an example."""
        return None

    def _step(self) -> tuple[Hashable, ...]:
        """The view, `EACH_MEMBER` or encoder that leads from its examples to those of its parts."""
        return ()

    def _positions(self, support: Batch) -> Sequence[int]:
        """Those for `_descend` that give all of an additive kernel's value between them."""
        return (0,)

    def _descend(
        self, members: Members, part: int, position: int, is_support: bool, run: _core.Run
    ) -> Members:
        """What a part of an additive kernel reads. `position` chooses among a list's members."""
        values, _ = self._inputs(members.values, range(len(members.owners)))[part]
        return members._replace(values=values)


def _merged(reads: list[Reads]) -> Reads:
    """What any of them reads."""
    parts = [inner for inner in reads if inner is not None]
    keys = dict.fromkeys(key for inner in parts for key in inner)
    if len(parts) < len(reads) or (EACH_MEMBER in keys and len(keys) > 1):
        return None
    return {key: _merged([inner[key] for inner in parts if key in inner]) for key in keys}


def _matched(rows: Batch, columns: Batch) -> tuple[Batch, Batch]:
    """Vectors whose named features pair up, in whatever order the two batches have them."""
    ours, theirs = names_of(rows), names_of(columns)
    if (ours and are_records(columns, ours)) or (theirs and are_records(rows, theirs)):
        return items(rows), items(columns)
    return rows, in_column_order(columns, ours) if ours else columns
