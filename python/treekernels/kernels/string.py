"""Kernels on the characters of a `str`, or on any sequence of tokens."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, as_rows, is_instance, items
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.features import from_mappings
from treekernels.kernels.kinds import Kind, kinds_of_sequences
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.sentences.sentence import Sentence

TOKENS = ("characters", "words")

# ASCII's, the general ones, and those of Spanish, Arabic, Indic and East Asian scripts.
_MARKS = re.escape(string.punctuation) + "\u2010-\u205e¡¿«»،؛؟।॥、-〃〈-】！，：；？（）"
# A mark is a word of its own, but for those inside "don't", "sci-fi", "a_b" and "3.5".
_INNER_MARK = r"(?:['’_-]|(?<=\d)[.,:](?=\d))"
WORD = re.compile(rf"[^\s{_MARKS}]+(?:{_INNER_MARK}[^\s{_MARKS}]+)*|\S")


class SequenceKernel(CombinableKernel):
    tokens: str
    normalize: bool

    def _sequences(self, batch: Batch, numbers: Sequence[int]) -> list[str | list[bytes]]:
        examples = items(as_rows(batch))
        if checks.choice("tokens", self.tokens, TOKENS) == "words":
            examples = [_words(own) if isinstance(own, str) else own for own in examples]
        return [
            example if isinstance(example, str) else _symbols(_tokens(example, n), n)
            for example, n in zip(examples, numbers, strict=True)
        ]

    def _split(self, example: Any) -> Sequence[Any]:
        """The symbols of an example that binds: a text of characters, or a tuple of tokens."""
        if not isinstance(example, str):
            return tuple(_plain(token, 0) for token in example)
        return tuple(_words(example)) if self.tokens == "words" else example

    def _kinds(self, batch: Batch, numbers: Sequence[int]) -> list[set[Kind]]:
        return [kinds_of_sequences(items(as_rows(batch)))]


class SubsequenceKernel(SequenceKernel):
    """Counts the shared subsequences, with gaps, each weighted by `lam` to its two spans.

    Parameters
    ----------
    length, min_length : int
        The longest and the shortest subsequences that count.
    lam : float
        Decay per symbol of a span.
    tokens : "characters" or "words"
        The symbols of a text. Words are put in lower case, and punctuation around them is split
        off. A list of tokens is always taken as it is.
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    def __init__(
        self,
        length: int = 5,
        *,
        min_length: int = 1,
        lam: float = 0.5,
        tokens: str = "characters",
        normalize: bool = True,
    ) -> None:
        self.length = length
        self.min_length = min_length
        self.lam = lam
        self.tokens = tokens
        self.normalize = normalize

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        return _core.bind_subsequence(
            _lengths(self.min_length, self.length),
            checks.positive("lam", self.lam),
            checks.flag("normalize", self.normalize),
            self._sequences(batch, numbers),
            numbers,
            run,
        )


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
    """

    def __init__(
        self,
        length: int = 3,
        *,
        min_length: int | None = None,
        tokens: str = "characters",
        normalize: bool = True,
    ) -> None:
        self.length = length
        self.min_length = min_length
        self.tokens = tokens
        self.normalize = normalize

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        lengths, normalize = self._lengths(), checks.flag("normalize", self.normalize)
        sequences = self._sequences(batch, numbers)
        return _core.bind_spectrum(lengths, normalize, sequences, numbers, run)

    def _lengths(self) -> tuple[int, int]:
        return _lengths(self.length if self.min_length is None else self.min_length, self.length)


class LexicalKernel(CombinableKernel):
    """Σ x_u · z_v · σ(u, v) over two bags of words.

    A bag is a list of words, a mapping from words to weights, or a text to split at white space.

    Parameters
    ----------
    similarity : WordSimilarity
    normalize : bool
        Divide by √(K(a, a) · K(b, b)).
    """

    def __init__(self, similarity: WordSimilarity, *, normalize: bool = True) -> None:
        self.similarity = similarity
        self.normalize = normalize

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        similarity = checked_similarity(self.similarity)
        bags = [_bag(example, n) for example, n in zip(items(batch), numbers, strict=True)]
        features = from_mappings(bags, numbers)
        lexicon = similarity._lexicon({w for bag in bags for w in bag if isinstance(w, str)})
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


def _bag(example: Any, number: int) -> Mapping[Any, Any]:
    if isinstance(example, Mapping):
        return example
    return Counter(example.split() if isinstance(example, str) else _tokens(example, number))


def _words(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(text)]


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
        return token
    raise TypeError(
        f"example {number}: a token must be a str, a number or a tuple of those, "
        f"not {type(token).__name__}"
    )


# Those whose examples are texts or lists of tokens.
TEXT_KERNELS = (SubsequenceKernel, SpectrumKernel, LexicalKernel)
