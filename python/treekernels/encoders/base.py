"""What an encoder is. `docs/adding-an-encoder.md` shows how to write one."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, get_args

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, items
from treekernels.conversion import to_trees
from treekernels.parameters import Content, Parameterized
from treekernels.sentences.sentence import Sentence

Result = TypeVar("Result")

# A part of an encoder's output, and the start and stop of the parts of the input that it is from.
Origin: TypeAlias = tuple[Hashable, int, int]


# What an output is sure not to be, by what its encoder says that it gives.
_NEVER: dict[Content | None, tuple[type, ...]] = {
    "trees": (Mapping, np.ndarray),
    "texts": (Mapping, _core.Tree),
    "vectors": (str, _core.Tree),
}


class UnreadableError(ValueError):
    """Some examples of a batch have nothing that can be compared, and so no answer."""

    def __init__(self, lack: str, numbers: Sequence[int] = (0,)) -> None:
        super().__init__(lack, numbers)
        self.lack, self.numbers = lack, numbers

    def __str__(self) -> str:
        return (
            f"example {self.numbers[0]} has {self.lack}, and so no score: leave such examples "
            "out. A fitted model's can_score(X) tells which they are"
        )


class Encoder(Parameterized):
    """Turns raw input into what a kernel reads. `kernel.of(encoder)` attaches it."""

    # Its name in `--kernel`; None keeps it off the command line.
    name: ClassVar[str | None] = None
    takes: ClassVar[Content | None] = None
    gives: ClassVar[Content | None] = None
    # The attributes that `learn` sets, which a model file holds.
    state: ClassVar[tuple[str, ...]] = ()
    # The parameter that names an outside model, such as a parser.
    outside: ClassVar[str | None] = None
    # The command line's settings for a linear learner on its vectors.
    linear_defaults: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        for content in (cls.takes, cls.gives):
            if isinstance(content, str):
                checks.choice(f"what {cls.__name__} takes or gives", content, get_args(Content))
        if not isinstance(cls.state, tuple):
            raise TypeError(f"{cls.__name__}.state must be a tuple of names, as in ('known_',)")

    def __new__(cls, *arguments: object, **options: object) -> Self:
        declared = vars(cls).get("__annotations__", {}).keys() & vars(cls).keys()
        if "__dataclass_fields__" not in vars(cls) and any(
            "ClassVar" not in str(cls.__annotations__[name]) for name in declared
        ):
            raise TypeError(f"the class {cls.__name__} has parameters, so it needs @parameters")
        return super().__new__(cls)

    def learn(self, examples: list[Any]) -> None:
        """Sets the attributes in `state`, from the training examples."""

    def encode_one(self, example: Any) -> Any:
        """A `Tree`, a text, a list of tokens, or a vector such as a mapping to numbers."""
        raise NotImplementedError(f"{type(self).__name__} needs encode_one or encode")

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """A whole batch, for an encoder that is faster so. `numbers` name examples in errors."""
        outputs, blanks = [], []
        for example, number in zip(self._checked(examples, numbers, run), numbers, strict=True):
            try:
                outputs.append(self.encode_one(example))
            except UnreadableError as error:
                blanks.append((error.lack, number))
            except ValueError as error:
                raise ValueError(f"example {number}: {error}") from None
            except TypeError as error:
                raise TypeError(f"example {number}: {error}") from error
        if blanks:
            raise UnreadableError(blanks[0][0], [number for _, number in blanks])
        return outputs

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """For an encoder that does both in one pass."""
        examples = self._checked(examples, numbers, run)
        try:
            self.learn(examples)
        except ValueError as error:
            raise self._blamed(error, examples, numbers) from None
        self._check_learned()
        return self.encode(examples, numbers, run)

    def origins(self, example: Any) -> Iterable[Origin] | None:
        """Where each part of the output is from, as `(part, start, stop)`, for `explain`.

        A part is a feature, a node's number in preorder, or a symbol's position. `start` and
        `stop` count the nodes of a tree, or else the example's `symbols`.
        """
        return None

    def symbols(self, example: Any) -> Sequence[Any]:
        """What `origins` counts in: by default the characters of a text, or a list's tokens."""
        return example if isinstance(example, str) else tuple(example)

    def feature_name(self, feature: Any) -> Any:
        """What an explanation shows for a column or a key of its vectors."""
        return feature

    def outside_name(self) -> str:
        """What a model file calls the outside model, and `models=` knows it by."""
        return str(getattr(self, self.outside or ""))

    def check_state(self) -> None:
        """Raises `ValueError` unless the state, as read from a file, is sound."""

    def _checked(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> list[Any]:
        """The examples one by one, as what it takes."""
        found = items(examples)
        if self.takes == "trees":
            return to_trees(found, numbers, run)
        if self.takes in ("texts", "programs", "sequences"):
            check_texts(found, numbers)
        return found

    def _blamed(self, error: ValueError, examples: list[Any], numbers: Sequence[int]) -> ValueError:
        """The error with the number of its example, if one alone gives it and another does not."""

        def gives_it(example: object) -> bool:
            try:
                copy.copy(self).learn([example])
            except ValueError as other:
                return other.args == error.args
            return False

        culprits = [n for x, n in zip(examples, numbers, strict=True) if gives_it(x)]
        is_found = 0 < len(culprits) < len(examples)
        return ValueError(f"example {culprits[0]}: {error}") if is_found else error

    def _check_learned(self) -> None:
        """Either fault would show only once a saved model is loaded."""
        learned = {name for name in vars(self) if name[0] != "_"} - self.get_params(False).keys()
        if learned != set(self.state):
            raise TypeError(
                f"{type(self).__name__}.learn sets {sorted(learned)}, but its state is {self.state}"
            )
        for name in self.state:
            if isinstance(getattr(self, name), Counter | defaultdict):
                raise TypeError(f"{name} would load without its default value: keep a plain dict")

    @classmethod
    def _outside_parameters(cls) -> dict[str, type["Encoder"]]:
        """Those that name an outside model, each with the encoder that uses the model."""
        return {cls.outside: cls} if cls.outside else {}

    def _name_in_file(self) -> str:
        """A model that `models=` gave keeps the name that it had."""
        name, model = getattr(self, "_named", {}).get(self.outside, ("", None))
        return name if model is getattr(self, self.outside or "") else self.outside_name()

    def _is_fitted(self) -> bool:
        return all(hasattr(self, name) for name in self.state)

    def _cloned(self, name: str, value: object) -> object:
        """An outside model is large, and no fit changes it."""
        return value if name == self.outside else super()._cloned(name, value)

    @property
    def _stored(self) -> tuple[str, ...]:
        return self.state

    def _check_loaded(self) -> None:
        self.check_state()


def as_text(example: object) -> object:
    """The text of a `Sentence`. Anything else stays as it is."""
    if isinstance(example, Sentence):
        return example.metadata.get("text") or " ".join(example.words)
    return example


def check_texts(examples: list[Any], numbers: Sequence[int]) -> None:
    if set(map(type, examples)) - {str}:
        for example, number in zip(examples, numbers, strict=True):
            if not isinstance(example, str):
                raise not_a_text(example, number)


def not_a_text(example: object, number: int) -> TypeError:
    hint = "; choose a view with kernel.on(name)" if hasattr(example, "keys") else ""
    return TypeError(f"example {number}: expected a str, not {type(example).__name__}{hint}")


@dataclass
class Encoding:
    """One pass of a batch through a kernel's encoders, in which no work is done twice."""

    run: _core.Run
    is_fitting: bool = False
    verbose: bool = False
    _done: list[tuple[object, Batch, Any]] = field(default_factory=list, init=False)

    def once(self, step: object, batch: Batch, work: Callable[[], Result]) -> Result:
        """What `work` gives, unless an equal step has been taken with this very batch."""
        for known, known_batch, known_result in self._done:
            if known_batch is batch and known == step:
                return known_result  # type: ignore[no-any-return]
        self._done.append((step, batch, result := work()))
        return result

    def apply(
        self, encoder: Encoder, batch: Batch, numbers: Sequence[int]
    ) -> tuple[Encoder, Batch]:
        """The encoder, or while fitting a fitted copy of it, and its output."""

        def fit() -> tuple[Encoder, Batch]:
            fitted = copy.copy(encoder)
            output = fitted.learn_and_encode(batch, numbers, self.run, self.verbose)
            first = output[0] if isinstance(output, list) and output else None
            if isinstance(first, _NEVER.get(encoder.gives, ())):
                found = type(first).__name__
                raise TypeError(
                    f"{encoder!r} says that it gives {encoder.gives}, but gave a {found}"
                )
            return fitted, output

        if self.is_fitting:
            return self.once(encoder, batch, fit)
        # Equal encoders with a state became one object when they were fitted.
        step = id(encoder) if encoder.state else encoder
        return encoder, self.once(step, batch, lambda: encoder.encode(batch, numbers, self.run))
