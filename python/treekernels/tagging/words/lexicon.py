"""What a tagger knows of words beyond one sentence, as further columns that templates read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.tagging.tagged import TaggedSentences, width_of
from treekernels.tagging.words.classes import WordClasses, listed_classes
from treekernels.tagging.words.templates import with_closed_ranges
from treekernels.tagging.words.vectors import WordVectors

_FOLDS = 10
_LONGEST_CHUNK = 10
# Words are told apart by having occurred 0, 1, 2 to 3, 4 to 7, or more times.
_FREQUENCY_BANDS = 4

Lists = dict[str, list[str]]
Chunk = tuple[tuple[str, ...], str]  # Its words and its type.


@dataclass(eq=False)
class Lexicon:
    """Each set of lists is a column: the list that a word is on, and its place in the phrase.

    A tagger takes `vectors` as they are or, if `as_clusters`, as a column per kind of cluster.
    """

    lists: list[Lists] = field(default_factory=list)
    vectors: WordVectors | None = None
    as_clusters: bool = False
    finders: list[WordClasses] = field(init=False, repr=False)

    @classmethod
    def of(cls, classes: object, similarity: object, as_clusters: bool = False) -> Self:
        lists = listed_classes(classes)
        return cls([lists] if lists else [], WordVectors.of(similarity), as_clusters)

    def __post_init__(self) -> None:
        if not isinstance(self.vectors, WordVectors | None):
            raise ValueError("its word vectors are malformed")
        self.finders = list(map(WordClasses, self.lists))

    @property
    def width(self) -> int:
        """The columns that it adds."""
        vectors = self.vectors if self.as_clusters else None
        return len(self.lists) + (vectors.clusters.shape[1] if vectors else 0)

    @property
    def dimensions(self) -> int:
        return self.vectors.components.shape[1] if self.vectors and not self.as_clusters else 0

    def templates(self, given: str, width: int) -> str:
        """The templates for tokens of `width` columns, and those for the columns that it adds."""
        if not self.width:
            return given
        added = f"{width}..{width + self.width - 1}"
        paired = f" F:0:{added}/F:0:{width - 1}" if width > 1 else f" F:0:{added}/F:0:0:shape"
        return f"{with_closed_ranges(given, width)} F:-1..1:{added}{paired}"

    def extended(self, sentences: _core.Sentences) -> _core.Sentences:
        if self.finders:
            sentences = _core.Phrases.as_columns(sentences, [[one.phrases] for one in self.finders])
        if not (self.vectors and self.as_clusters):
            return sentences
        clusters_of, unknown = self.vectors.clusters_of, [""] * self.vectors.clusters.shape[1]
        tokens = [
            [(*token, *(clusters_of(token[0]) or unknown)) for token in rows]
            for rows in sentences.tokens()
        ]
        return _core.Sentences(tokens, width_of(tokens) or 1, 0)

    def matrix(self, sentences: _core.Sentences) -> NDArray[np.float32]:
        """A vector per token, which may have no dimensions."""
        if self.vectors is None or not self.dimensions:
            return np.empty((sentences.starts()[-1], 0), np.float32)
        return self.vectors.matrix(chain.from_iterable(sentences.words()))

    def remembering(self, data: TaggedSentences) -> tuple[Self, _core.Sentences]:
        """With two more columns: the training set's chunks by type, and its words by frequency.

        Also gives the training set with all columns. Each tenth of it is looked up in the other
        nine, as new text would be. Otherwise the lists would know every chunk, and look perfect.
        """
        words = [list(map(str.lower, words)) for words in data.sentences.words()]
        # Of a name such as `from.city`, only the last part belongs to the words.
        chunks = [
            [
                (phrase, name.rpartition(".")[2])
                for phrase, name in found
                if len(phrase) <= _LONGEST_CHUNK
            ]
            for found in data.lower_chunks()
        ]
        all_words = Counter(chain.from_iterable(words))
        all_chunks = Counter(chain.from_iterable(chunks))
        columns: list[list[_core.Phrases]] = [[], []]
        for fold in range(_FOLDS):
            fold_words = Counter(chain.from_iterable(words[fold::_FOLDS]))
            fold_chunks = Counter(chain.from_iterable(chunks[fold::_FOLDS]))
            # Only what this tenth can meet is worth listing.
            seen = Counter({word: all_words[word] - count for word, count in fold_words.items()})
            found = {c: n for c, n in all_chunks.items() if fold_words.keys() >= set(c[0])}
            others = _remembered(+seen, Counter(found) - fold_chunks)
            for column, lists in zip(columns, others, strict=True):
                column.append(WordClasses(lists).phrases)
        whole = replace(self, lists=self.lists + _remembered(all_words, all_chunks))
        return whole, _core.Phrases.as_columns(self.extended(data.sentences), columns)


def _remembered(words: Counter[str], chunks: Counter[Chunk]) -> list[Lists]:
    """A phrase is listed under its most common type."""
    by_type: Lists = {}
    for phrase, name in dict(chunk for chunk, _ in reversed(chunks.most_common())).items():
        by_type.setdefault(name, []).append(" ".join(phrase))
    by_frequency: Lists = {}
    for word, count in words.items():
        by_frequency.setdefault(str(min(count.bit_length(), _FREQUENCY_BANDS)), []).append(word)
    # In the order in which they were met, the words would spell out the training sentences.
    return [{name: sorted(lists[name]) for name in lists} for lists in (by_type, by_frequency)]
