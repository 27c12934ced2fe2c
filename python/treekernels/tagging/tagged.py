"""Checked training data."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from treekernels import _core, checks
from treekernels.batches import as_batch, items
from treekernels.tagging.chunks.schemes import SCHEMES, Chunks, Tags

# What a token with several columns may be.
SEQUENCES = (list, tuple, np.ndarray)

Tokens: TypeAlias = Sequence[str | Sequence[str]]  # A sentence, as users give it.
Rows: TypeAlias = list[tuple[str, ...]]  # The same, as the core gives it back.


class TaggedSentences(NamedTuple):
    X: list[Tokens]  # As they were given.
    sentences: _core.Sentences
    width: int
    tags: Tags
    scheme: str | None

    @classmethod
    def of(cls, X: Any, y: Any) -> Self:
        batch, tags = items(as_batch(X)), Tags.of(y)
        if not (width := width_of(batch)):
            raise ValueError("X holds no tokens")
        sentences = _core.Sentences(batch, width, 0)
        tags.check_lengths(sentences.starts(), "tokens")
        return cls(batch, sentences, width, tags := tags.without_strays(), tags.scheme())

    def lower_chunks(self) -> list[list[tuple[tuple[str, ...], str]]]:
        """Each sentence's chunks: their words in lower case, and their type."""
        words, starts = list(chain.from_iterable(self.sentences.words())), self.tags.starts
        chunks: list[list[tuple[tuple[str, ...], str]]] = [[] for _ in self.X]
        spans = sorted(Chunks(self.tags).spans(), key=itemgetter(1)) if self.scheme else []
        rows = starts.searchsorted([first for _, first, _ in spans], "right") - 1
        for row, (name, first, last) in zip(rows.tolist(), spans, strict=True):
            chunks[row].append((tuple(map(str.lower, words[first : last + 1])), name))
        return chunks

    def tags_in(self, scheme: str) -> Tags:
        checks.choice("scheme", scheme, SCHEMES)
        return self.tags.in_scheme(self.scheme and scheme).compact()


def width_of(sentences: Sequence[Tokens]) -> int:
    """The columns of the first token; 0 if there is none."""
    first = next(chain.from_iterable(sentences), None)
    return max(1, len(first)) if isinstance(first, SEQUENCES) else int(first is not None)


def as_given(sentences: list[Rows]) -> list[Tokens]:
    """A tagger of the user's own may expect bare words."""
    return [[token[0] if len(token) == 1 else token for token in rows] for rows in sentences]
