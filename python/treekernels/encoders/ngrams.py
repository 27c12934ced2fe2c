"""Texts as sparse vectors of their n-grams of words and of characters."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Batch, items
from treekernels.encoders.base import Encoder, Origin, as_text
from treekernels.encoders.fragments import checked_weighting
from treekernels.lazy import Lazy
from treekernels.parameters import option, parameters
from treekernels.sparse_rows import PendingRows, SparseRows


def _length(name: str, value: object) -> int:
    length = 0 if value is None else checks.count(name, value)
    if length > _core.MAX_NGRAM_LENGTH:
        raise ValueError(f"{name} must be at most {_core.MAX_NGRAM_LENGTH}, not {value}")
    return length


@dataclass(frozen=True, eq=False, repr=False)
class NgramVocabulary:
    """Which n-grams have a column, and what each weighs. `docs/formats.md` has the arrays."""

    words: int
    characters: tuple[int, int]
    binary: bool
    idf: float
    word_text: NDArray[np.uint8]
    word_lengths: NDArray[np.uint32]
    word_frequencies: NDArray[np.uint32]
    character_text: NDArray[np.uint8]
    character_lengths: NDArray[np.uint32]
    character_frequencies: NDArray[np.uint32]
    text_count: int
    _table: Lazy[_core.NgramTable] = field(default_factory=Lazy, init=False)

    def __post_init__(self) -> None:
        checked_weighting(self.binary, self.idf)
        for length in (self.words, *self.characters):
            _length("a length", length or None)

    @property
    def table(self) -> _core.NgramTable:
        """Building it checks the arrays."""
        return self._table.get(lambda: _core.NgramTable(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It is large, and never changes.


@parameters
class Ngrams(Encoder):
    """Turns a text or a `Sentence` into a tf-idf vector of length 1, of words and characters.

    Words are those of `tokens="words"`, in lower case. A run of characters lies within one word,
    with a space on either side of it. The two kinds have equal shares of the vector's length.

    Parameters
    ----------
    max_words : int or None
        The longest runs of words, up to 16. None leaves words out.
    min_characters : int
        The shortest runs of characters.
    max_characters : int or None
        The longest, up to 16. None leaves characters out.
    binary, idf, min_count
        As in `Fragments`.
    """

    max_words: int | None = option(2, "the longest run of words")
    _: KW_ONLY
    min_characters: int = option(2, "the shortest run of characters")
    max_characters: int | None = option(4, "the longest run of characters")
    binary: bool = option(True, "count a feature once in an example")
    idf: float = option(0.5, "the exponent on the weight for rarity")
    min_count: int = option(1, "the fewest training examples that hold a feature")

    name, takes, gives, state = "ngrams", "texts", "vectors", ("vocabulary_",)
    linear_defaults: ClassVar = {"C": 3.0, "loss": "squared_hinge"}

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """Counts the n-grams, and gives the vectors."""
        lengths, weighting = self._lengths(), checked_weighting(self.binary, self.idf)
        min_count = checks.count("min_count", self.min_count)
        texts = self._checked(examples, numbers, run)
        counts = _core.count_ngrams(texts, numbers, *lengths, min_count, run)
        vocabulary = NgramVocabulary(*lengths, *weighting, **counts)
        if not len(vocabulary.table):
            rare = f"no n-gram is in {min_count} texts or more: lower min_count"
            raise ValueError(rare if min_count > 1 else "the texts are empty, or too short")
        self.vocabulary_: NgramVocabulary = vocabulary
        return SparseRows.of(self.encode(texts, numbers, run))

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> SparseRows:
        """N-grams that were not learned count for nothing."""
        table = self.vocabulary_.table
        source = table.transform(self._checked(examples, numbers, run), numbers)
        return PendingRows(source, (len(numbers), len(table)), run)

    def origins(self, example: object) -> Iterable[Origin]:
        """Each occurrence of an n-gram is from the characters that it spans."""
        columns, starts, stops = self.vocabulary_.table.occurrences(self.symbols(example))
        return zip(columns.tolist(), starts.tolist(), stops.tolist(), strict=True)

    def symbols(self, example: object) -> str:
        """The text's characters."""
        return str(as_text(example))

    def feature_name(self, feature: int) -> str:
        """Such as `new york`; or for characters `yor…`, `…or…`, `…rk` and `"ny"`, a whole word."""
        return self.vocabulary_.table.name(feature)

    def check_state(self) -> None:
        """Building the table checks the vocabulary."""
        len(checks.part(self.vocabulary_, NgramVocabulary).table)

    def _checked(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> list[str]:
        if set(map(type, texts := items(examples))) == {str}:
            return texts
        return super()._checked(list(map(as_text, texts)), numbers, run)

    def _lengths(self) -> tuple[int, tuple[int, int]]:
        words = _length("max_words", self.max_words)
        shortest = checks.count("min_characters", self.min_characters)
        longest = _length("max_characters", self.max_characters)
        if not words and not longest:
            raise ValueError("max_words and max_characters cannot both be None")
        if 0 < longest < shortest:
            raise ValueError(f"min_characters must be at most max_characters, which is {longest}")
        return words, (min(shortest, longest), longest)
