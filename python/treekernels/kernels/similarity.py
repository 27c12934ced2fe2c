"""Similarity between words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from unicodedata import normalize

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import Floats
from treekernels.formats.text import FilePath
from treekernels.formats.word_vectors import read_word_vectors
from treekernels.kernels.mercer import as_symmetric
from treekernels.sentences.sentence import Sentence


@dataclass(eq=False, repr=False)
class WordSimilarity:
    """σ(a, b): 1 for equal labels, the similarity of two known words, and otherwise 0.

    Make one with `from_vectors`, `from_function` or `from_matrix`. It does not change, so copies
    share it. Words are kept in NFC. Of two spellings of one, that which was in NFC counts.
    """

    words: list[str]
    rows: Floats  # Unit vectors, or the similarities themselves.
    is_matrix: bool
    pattern: str | None
    _indices: dict[str, int] = field(init=False)
    _table: _core.WordTable = field(init=False)

    @classmethod
    def from_vectors(
        cls,
        vectors: Mapping[str, Any] | FilePath,
        pattern: str | None = None,
        *,
        encoding: str = "utf-8",
    ) -> Self:
        """The cosine of word vectors. A word whose vector is zero counts as unknown.

        Parameters
        ----------
        vectors : mapping from words to vectors, or the path of a GloVe or word2vec file
        pattern : str or None
            A regular expression that a whole label must match to be a word. Its group `word` is
            the word; if it has a group `group`, only words that agree in it are compared.
            None: any label that is a known word counts.
        encoding : str
        """
        if not isinstance(vectors, Mapping):
            vectors = read_word_vectors(vectors, encoding)
        shapes = {np.shape(vector) for vector in vectors.values()}
        if len(shapes) != 1 or len(next(iter(shapes))) != 1:
            raise ValueError(f"expected word vectors of one length, not shapes {sorted(shapes)}")
        rows = np.array(list(vectors.values()), dtype=np.float64)
        largest = np.abs(rows).max(axis=1, initial=0)
        words = list(vectors)
        if len(bad := np.flatnonzero(~np.isfinite(largest))):
            raise ValueError(f"the vector of {words[bad[0]]!r} holds NaN or infinity")
        known = np.flatnonzero(largest)
        # An exact scaling first, so that no square overflows or vanishes.
        rows = np.ldexp(rows[known], -np.frexp(largest[known, None])[1])
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return cls([words[index] for index in known], rows, False, pattern)

    @classmethod
    def from_function(
        cls, embed: Callable[[list[str]], Any], examples: Iterable[Any], pattern: str | None = None
    ) -> Self:
        """The cosine of the vectors that a function gives to all the words of some examples.

        The function is called once, and is not kept, so a model with this similarity can be saved.
        Besides the training set, give any further words that the model should know.

        Parameters
        ----------
        embed : function from a list of words to a matrix with a row for each
        examples : words, lists of words, `Tree`s or `Sentence`s
            Of a tree, the leaves count, and of a sentence, the words and their lemmas in lower
            case. With a pattern, all the labels of the tree that match it count.
        pattern : str or None
            As in `from_vectors`.
        """
        cls([], np.empty((0, 1)), False, pattern)  # Checks the pattern.
        found = {word for example in examples for word in _words_of(example, pattern)}
        if not (words := sorted({normalize("NFC", word) for word in found})):
            raise ValueError("the examples hold no words, or none that match the pattern")
        if len(vectors := list(embed(list(words)))) != len(words):
            raise ValueError(f"embed was given {len(words)} words, but gave {len(vectors)} vectors")
        return cls.from_vectors(dict(zip(words, vectors, strict=True)), pattern)

    @classmethod
    def from_matrix(cls, words: Sequence[str], matrix: Any, pattern: str | None = None) -> Self:
        """A symmetric matrix of similarities, rescaled to a unit diagonal.

        The rescaling keeps a matrix positive semi-definite, but does not make it so: see
        `check_mercer` and `make_psd`. `pattern` is as in `from_vectors`.
        """
        matrix = as_symmetric(matrix)
        diagonal = np.diagonal(matrix)
        if (diagonal <= 0).any():
            raise ValueError("each word's similarity with itself must be greater than 0")
        roots = np.sqrt(diagonal)
        with np.errstate(over="ignore"):  # The constructor refuses an infinity.
            matrix = matrix / np.outer(roots, roots)
        np.fill_diagonal(matrix, 1)
        return cls(list(words), matrix, True, pattern)

    def __post_init__(self) -> None:
        count = len(self.words)
        if self.rows.ndim != 2 or len(self.rows) != count:
            raise ValueError(f"{count} words need as many rows, not shape {self.rows.shape}")
        if not np.isfinite(self.rows).all() or (self.is_matrix and self.rows.shape[1] != count):
            raise ValueError("the similarities are malformed")
        if not all(isinstance(word, str) for word in self.words):
            raise TypeError("words must be strings")
        if len(set(self.words)) != count:
            raise ValueError("a word occurs twice")
        self._compose_words()
        self._indices = {word: index for index, word in enumerate(self.words)}
        if self.pattern is not None:
            try:
                compiled = re.compile(self.pattern)
            except re.error as error:
                raise ValueError(f"pattern is no regular expression: {error}") from None
            if "word" not in compiled.groupindex:
                raise ValueError("pattern must have a group named word: (?P<word>...)")
        self._table = _core.WordTable(self.rows, self.is_matrix)

    def _compose_words(self) -> None:
        row_of: dict[str, int] = {}
        for row, word in enumerate(self.words):
            if (composed := normalize("NFC", word)) == word or composed not in row_of:
                row_of[composed] = row
        self.words = sorted(row_of, key=row_of.__getitem__)
        if len(kept := sorted(row_of.values())) < len(self.rows):
            self.rows = self.rows[np.ix_(kept, kept) if self.is_matrix else kept]

    def __call__(self, a: str, b: str) -> float:
        """σ of two labels."""
        a, b = normalize("NFC", a), normalize("NFC", b)
        found = self._find([a, b])
        if a == b or len(found) < 2 or found[0][2] != found[1][2]:
            return float(a == b)
        first, second = found[0][1], found[1][1]
        row = self.rows[first]
        return float(row[second] if self.is_matrix else row @ self.rows[second])

    def _find(self, labels: Iterable[str]) -> list[tuple[str, int, str]]:
        """The labels that are known words, each with its row and its group."""
        labels = (normalize("NFC", label) for label in labels)
        if self.pattern is None:
            named = [(label, label, "") for label in labels]
        else:
            matches = filter(None, map(re.compile(self.pattern).fullmatch, labels))
            named = [(m.string, m["word"], m.groupdict().get("group") or "") for m in matches]
        indices = self._indices
        return [(label, indices[word], group) for label, word, group in named if word in indices]

    def _lexicon(self, labels: Iterable[str]) -> _core.Lexicon:
        return _core.Lexicon(self._table, self._find(labels))

    def __repr__(self) -> str:
        return f"WordSimilarity({len(self.words):,} words, pattern={self.pattern!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, WordSimilarity):
            return NotImplemented
        ours, theirs = ((each.words, each.is_matrix, each.pattern) for each in (self, other))
        return ours == theirs and np.array_equal(self.rows, other.rows)

    def __hash__(self) -> int:
        return hash((len(self.words), self.pattern))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, self.rows, self.is_matrix, self.pattern)


def _words_of(example: Any, pattern: str | None) -> Iterable[str]:
    """Those that are given as plain words need not match the pattern."""
    if isinstance(example, str):
        return [example]
    if pattern is None and isinstance(example, Sentence):
        return [*example.words, *map(str.lower, example.lemmas)]
    if pattern is None or not isinstance(example, Tree | Sentence):
        return example.leaves() if isinstance(example, Tree) else list(example)
    labels = _core.distinct_labels([example.tree() if isinstance(example, Sentence) else example])
    return [found["word"] for found in map(re.compile(pattern).fullmatch, labels) if found]


def checked_similarity(similarity: object) -> WordSimilarity:
    if not isinstance(similarity, WordSimilarity):
        raise TypeError(
            "similarity must be a WordSimilarity, such as WordSimilarity.from_vectors(path), "
            f"not {type(similarity).__name__}"
        )
    return similarity
