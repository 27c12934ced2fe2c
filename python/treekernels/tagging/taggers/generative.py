"""Tagging with an n-gram model over (word, tag) pairs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.learners.base import check_part
from treekernels.running import running
from treekernels.tagging.base import ListTagger, TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Tags, allowed_transitions
from treekernels.tagging.words.classes import (
    SHAPES,
    WordClasses,
    listed_classes,
    shape_of,
    word_ids,
)

_MAX_ORDER = 10


def _readings(sentences: _core.Sentences, classes: WordClasses) -> Iterator[tuple[str, str, int]]:
    """Each token's word, unit and shape. No class begins with a space, as a word's unit does."""
    for tokens in sentences.tokens():
        words = [token[0] for token in tokens]
        for word, name in zip(words, classes.of(words), strict=True):
            yield word.lower(), name or " " + word.lower(), shape_of(word)


def _numbered(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct ones and each text's number. Unsorted, they would spell out sentences."""
    numbers = {text: number for number, text in enumerate(sorted(set(texts)))}
    return list(numbers), [numbers[text] for text in texts]


@dataclass(eq=False)
class PairCounts:
    """The fitted model. The core smooths these counts when it is built."""

    classes: dict[str, list[str]]
    words: list[str]
    units: list[str]
    tags: list[str]
    is_chunked: bool
    pairs: NDArray[np.uint32]  # Rows of word, unit, shape and tag.
    grams: NDArray[np.uint32]  # Rows of indices in `pairs`; one past those is a sentence's edge.
    counts: Floats
    _transducer: _core.Transducer = field(init=False, repr=False)

    def __post_init__(self) -> None:
        sizes = [len(self.words), len(self.units), len(SHAPES), len(self.tags)]
        if not (
            all(isinstance(text, str) for text in [*self.words, *self.units, *self.tags])
            and self.pairs.shape[1:] == (4,)
            and self.pairs.size
            and (self.pairs < sizes).all()
            and self.grams.shape[:-1] == self.counts.shape == (len(self.grams),)
            and 0 < self.grams.size <= _MAX_ORDER * len(self.grams)
            and (self.grams <= len(self.pairs)).all()
            and ((self.counts >= 1) & (self.counts < 2**53)).all()
        ):
            raise ValueError("its counts do not fit its words and tags")
        allowed = allowed_transitions(self.tags, "IOB2" if self.is_chunked else None)
        if not allowed[-1, :-1].any():
            raise ValueError("none of its tags can begin a sentence")
        is_class = [not unit.startswith(" ") for unit in self.units]
        with running(1) as run:
            self._transducer = _core.Transducer(
                self, sizes, is_class, allowed.ravel().tolist(), run
            )
        self._finder = WordClasses(self.classes)
        self._word_ids, self._unit_ids = word_ids(self.words), word_ids(self.units)
        # A shape that training never saw would say nothing, so it reads as the most common one.
        seen = np.bincount(self.pairs[:, 2], minlength=len(SHAPES))
        self._shapes = np.where(seen, np.arange(len(SHAPES)), seen.argmax()).tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        names = (self.classes, self.words, self.units, self.tags, self.is_chunked)
        return type(self), (*names, self.pairs, self.grams, self.counts)

    def best_paths(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[NDArray[np.uint32], list[list[float]]]:
        words, units = self._word_ids, self._unit_ids
        new_word, new_unit = len(self.words), len(self.units)
        tokens = [
            (words.get(word, new_word), units.get(unit, new_unit), self._shapes[shape])
            for word, unit, shape in _readings(sentences, self._finder)
        ]
        return self._transducer.best_paths(tokens, sentences.starts().tolist(), count, run)


class GenerativeTagger(ListTagger):
    """A smoothed n-gram model over (word, tag) pairs, decoded exactly as a weighted transducer.

    It reads the first column. Words match in any case, but capitals count in the shape of a rare
    or unknown word. The scores of `nbest` are the natural logarithms of P(words, tags).

    Parameters
    ----------
    order : int
        The length of the n-grams, up to 10.
    classes : mapping or None
        Lists of words or phrases that behave alike, by name: `{"city": ["boston", "new york"]}`.
    n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*Tagger._stored, "model_")

    def __init__(
        self,
        order: int = 3,
        *,
        classes: Mapping[str, Collection[str]] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.order = order
        self.classes = classes
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        if (order := checks.count("order", self.order)) > _MAX_ORDER:
            raise ValueError(f"order must be at most {_MAX_ORDER}, not {order}")
        data, classes = TaggedSentences.of(X, y), listed_classes(self.classes)
        tags = data.tags_in("IOB2")
        words, units, shapes = zip(*_readings(data.sentences, WordClasses(classes)), strict=True)
        known_words, word_numbers = _numbered(words)
        known_units, unit_numbers = _numbered(units)
        rows = np.column_stack([word_numbers, unit_numbers, shapes, tags.ids]).astype(np.uint32)
        pairs, indices = np.unique(rows, axis=0, return_inverse=True)

        # Enough edges around each sentence that no n-gram reaches into another.
        padded = np.insert(indices.ravel(), np.repeat(tags.starts, order), len(pairs))
        ends = np.arange(1, len(tags.starts)) * order + tags.starts[1:]
        lasts = np.r_[np.flatnonzero(padded < len(pairs)), ends]
        windows = padded[lasts[:, None] + np.arange(1 - order, 1)].astype(np.uint32)
        grams, counts = np.unique(windows, axis=0, return_counts=True)
        names = (classes, known_words, known_units, tags.names, data.scheme is not None)
        self.model_ = PairCounts(*names, pairs, grams, counts.astype(float))
        self.n_columns_, self.scheme_ = data.width, data.scheme
        return self

    def _best_lists(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[Tags, list[list[float]]]:
        ids, scores = self.model_.best_paths(sentences, count, run)
        return self._paths(self.model_.tags, ids, sentences, scores), scores

    def _word_classes(self) -> WordClasses:
        return self.model_._finder

    def _check_loaded(self) -> None:
        super()._check_loaded()
        check_part(self.model_, PairCounts)
