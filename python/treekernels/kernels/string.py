"""Kernels on the characters of a `str`, or on any sequence of tokens."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any, Literal, TypeAlias, get_args
from unicodedata import normalize

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, as_rows, is_instance, items
from treekernels.kernels.base import Grid
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.features import from_mappings
from treekernels.kernels.kinds import Kind, check_no_pairs, kinds_of_sequences
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.kernels.splitters.base import Splitter
from treekernels.kernels.splitters.explicit import Spectrum
from treekernels.kernels.splitters.recursive import Subsequences
from treekernels.lazy import kept
from treekernels.parameters import REQUIRED, option, parameters
from treekernels.sentences.sentence import Sentence

Tokens: TypeAlias = Literal["characters", "words", "code points"]


class SequenceKernel(CombinableKernel):
    _content = "texts"

    tokens: Tokens
    normalize: bool

    def _splits_words(self) -> bool:
        return checks.choice("tokens", self.tokens, get_args(Tokens)) == "words"

    def _sequences(self, batch: Batch, numbers: Sequence[int]) -> list[str | list[bytes]]:
        examples = items(as_rows(batch))
        if self.tokens == "code points":
            examples = [list(x) if isinstance(x, str) else x for x in examples]
        if set(map(type, examples)) == {str}:
            return examples
        return [
            example if isinstance(example, str) else _symbols(_tokens(example, n), n)
            for example, n in zip(examples, numbers, strict=True)
        ]

    def _split(self, example: Any) -> Sequence[Any]:
        """The symbols of an example that binds: a text of characters, or a tuple of tokens."""
        if not isinstance(example, str):
            return tuple(_plain(token, 0) for token in example)
        if self._splits_words():
            return tuple(_core.split_words(example))
        return example if self.tokens == "code points" else normalize("NFC", example)

    def _kinds(self, batch: Batch) -> set[Kind]:
        return kinds_of_sequences(items(as_rows(batch)))

    def _check_examples(self, batch: Batch) -> None:
        check_no_pairs(batch)


@parameters
class SubsequenceKernel(SequenceKernel):
    """Counts the shared subsequences, with gaps, each weighted by `lam` to its two spans.

    Parameters
    ----------
    length, min_length : int
        The longest and the shortest subsequences that count.
    lam : float
        Decay per symbol of a span.
    tokens : "characters", "words" or "code points"
        The symbols of a text. Words are put in lower case, and punctuation around them is split
        off. Characters are those of NFC, while code points leave an accent apart if it is given so.
        A list of tokens is always taken as it is.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    length: int = option(5, "the longest match")
    _: KW_ONLY
    min_length: int = option(1, "the shortest match")
    lam: float = option(0.5, "the decay lambda")
    tokens: Tokens = option("characters", "the symbols of a text")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "subsequence"

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return {"lam": [0.25, 0.5, 0.75]}

    def _splitter(self) -> type[Splitter]:
        return Subsequences

    @kept
    def _settings(self) -> tuple[tuple[int, int], float, bool, bool]:
        lengths, lam = _lengths(self.min_length, self.length), checks.positive("lam", self.lam)
        return lengths, lam, checks.flag("normalize", self.normalize), self._splits_words()

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        lengths, lam, normalize, splits_words = self._settings
        sequences = self._sequences(batch, numbers)
        return _core.bind_subsequence(
            lengths, lam, normalize, sequences, numbers, run, splits_words
        )


@parameters
class SpectrumKernel(SequenceKernel):
    """The dot product of the counts of contiguous n-grams.

    Parameters
    ----------
    length : int
        The longest n-grams that count.
    min_length : int or None
        The shortest; None is `length`.
    tokens
        As in `SubsequenceKernel`.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).

    Examples
    --------
    >>> tk.SpectrumKernel(2, normalize=False).pair("banana", "band")  # ba once, an twice
    3.0
    """

    length: int = option(3, "the longest match")
    _: KW_ONLY
    min_length: int | None = option(None, "the shortest match")
    tokens: Tokens = option("characters", "the symbols of a text")
    normalize: bool = option(True, "scale each example to length 1")

    _name = "spectrum"
    _is_linear = True

    def _grid(self, sample: Batch | None, run: _core.Run) -> Grid:
        return {"length": list(range(max(self.min_length or 1, self.length - 2), self.length + 2))}

    def _splitter(self) -> type[Splitter]:
        return Spectrum

    @kept
    def _settings(self) -> tuple[tuple[int, int], bool, bool]:
        return self._lengths(), checks.flag("normalize", self.normalize), self._splits_words()

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        lengths, normalize, splits_words = self._settings
        sequences = self._sequences(batch, numbers)
        return _core.bind_spectrum(lengths, normalize, sequences, numbers, run, splits_words)

    def _lengths(self) -> tuple[int, int]:
        return _lengths(self.length if self.min_length is None else self.min_length, self.length)


@parameters
class LexicalKernel(CombinableKernel):
    """Σ x_u · z_v · σ(u, v) over two bags of words.

    A bag is a list of words, a mapping from words to weights, or a text.

    Parameters
    ----------
    similarity : WordSimilarity
    split : "words" or "spaces"
        A text's words are those of `tokens="words"`, in lower case; or what white space separates.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    similarity: WordSimilarity = option(REQUIRED, "a FILE of word vectors")
    _: KW_ONLY
    normalize: bool = option(True, "scale each example to length 1")
    split: Literal["words", "spaces"] = option("words", "how a text is split")

    _name, _content = "lexical", "texts"

    def _check_examples(self, batch: Batch) -> None:
        check_no_pairs(batch)

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        similarity = checked_similarity(self.similarity)
        is_words = checks.choice("split", self.split, ["words", "spaces"]) == "words"
        split = _core.split_words if is_words else str.split
        examples = [split(x) if isinstance(x, str) else x for x in items(batch)]
        bags = [
            x if isinstance(x, Mapping) else Counter(_tokens(x, number))
            for x, number in zip(examples, numbers, strict=True)
        ]
        features = from_mappings(bags, numbers)
        lexicon = similarity._lexicon(key for key in features.keys or () if isinstance(key, str))
        bound = _core.bind_bags(lexicon, features, numbers, run)
        return _core.normalize(bound, run) if checks.flag("normalize", self.normalize) else bound


def _lengths(min_length: int, length: int) -> tuple[int, int]:
    longest, shortest = checks.count("length", length), checks.count("min_length", min_length)
    if shortest > longest:
        raise ValueError(f"min_length must be at most length, but {shortest} > {longest}")
    return shortest, longest


def _tokens(example: Any, number: int) -> list[Any]:
    is_list = isinstance(example, list | tuple | np.ndarray | Sentence)
    if not is_list or is_instance(example, "nltk", "Tree"):
        hint = "; choose a view with kernel.on(name)" if isinstance(example, Mapping) else ""
        raise TypeError(
            f"example {number}: expected a str or a list of tokens, "
            f"not {type(example).__name__}{hint}"
        )
    return list(example)


def _symbols(tokens: list[Any], number: int) -> list[bytes]:
    try:
        return list(map(str.encode, tokens))  # The usual case, five times as fast.
    except TypeError:
        return [_symbol(token, number) for token in tokens]


def _symbol(token: Any, number: int) -> bytes:
    """Equal bytes for equal tokens. No text holds the byte 0xFE."""
    if isinstance(token, str):
        return token.encode()
    return b"\xfe" + repr(_plain(token, number)).encode()


def _plain(token: Any, number: int) -> Any:
    if isinstance(token, tuple | list | np.ndarray):  # Parquet turns tuples into these.
        return tuple(_plain(part, number) for part in token)
    token = token.item() if isinstance(token, np.generic) else token
    if isinstance(token, int) or (isinstance(token, float) and token.is_integer()):
        return int(token)
    if token is None or isinstance(token, str | float):
        return normalize("NFC", token) if isinstance(token, str) else token
    raise TypeError(
        f"example {number}: a token must be a str, a number or a tuple of those, "
        f"not {type(token).__name__}"
    )
