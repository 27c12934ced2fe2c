"""The scorer of an n-gram model over (word, tag) pairs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.batches import Floats
from treekernels.lazy import Lazy
from treekernels.parameters import parameters
from treekernels.tagging.chunks.schemes import allowed_transitions
from treekernels.tagging.scorers.base import NBestScorer, Paths, decoded_paths
from treekernels.tagging.words.classes import SHAPES, WordClasses, shape_of, word_ids

MAX_ORDER = 10
# An affix is smoothed with this many words that have the usual tags.
_AFFIX_PRIOR = 30


def _affixes_of(word: str) -> list[str]:
    return [f"{word[:3]}-", f"-{word[-3:]}"] if len(word) > 3 else []


def readings(sentences: _core.Sentences, classes: WordClasses) -> Iterator[tuple[str, str, int]]:
    """Each token's word, unit and shape. No class begins with a space, as a word's unit does."""
    for words in sentences.words():
        for word, name in zip(words, classes.of(words), strict=True):
            yield word.lower(), name or " " + word.lower(), shape_of(word)


@parameters
class GenerativeScorer(NBestScorer):
    """The core smooths these counts when they are first used."""

    classes: dict[str, list[str]]
    words: list[str]
    units: list[str]
    tags: list[str]
    pairs: NDArray[np.uint32]  # Rows of word, unit, shape and tag.
    grams: NDArray[np.uint32]  # Rows of indices in `pairs`; one past those is a sentence's edge.
    counts: Floats
    has_affixes: bool = False  # Whether the affixes of a new word count.
    _affixes: Lazy[dict[str, Floats]] = field(default_factory=Lazy, init=False)
    _transducer: Lazy[_core.Transducer] = field(default_factory=Lazy, init=False)

    def __post_init__(self) -> None:
        self._finder = WordClasses(self.classes)
        self._word_ids, self._unit_ids = word_ids(self.words), word_ids(self.units)
        self._sizes = [len(self.words), len(self.units), len(SHAPES), len(self.tags)]
        # A shape that training never saw would say nothing, so it reads as the most common one.
        seen = (self.pairs[:, 2, None] == np.arange(len(SHAPES))).sum(axis=0)
        self._shapes = np.where(seen, np.arange(len(SHAPES)), seen.argmax()).tolist()

    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths:
        words, units, (new_word, new_unit, _, _) = self._word_ids, self._unit_ids, self._sizes
        tokens = [
            (words.get(word, new_word), units.get(unit, new_unit), self._shapes[shape])
            for word, unit, shape in readings(sentences, self._finder)
        ]
        transducer, starts = self._transducer.get(self._built), sentences.starts().tolist()
        bonuses = self._bonuses(self.tags, "B")[None]
        if self.has_affixes:
            bonuses = bonuses + self._affix_scores(sentences)
        found = transducer.best_paths(tokens, starts, bonuses, count, run)
        return decoded_paths(self.tags, sentences, *found)

    def _affix_scores(self, sentences: _core.Sentences) -> Floats:
        """Tokens × tags: for a new word, log P(affix | tag) / P(affix) of its two affixes."""
        table = self._affixes.get(self._affix_table)
        scores = np.zeros((sentences.starts()[-1], len(self.tags)))
        for row, word in enumerate(map(str.lower, chain.from_iterable(sentences.words()))):
            if word not in self._word_ids:
                scores[row] = sum(table.get(affix, 0) for affix in _affixes_of(word))
        return scores

    def _affix_table(self) -> dict[str, Floats]:
        """A pair of a word and a tag counts once, since new words are like rare ones."""
        counts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(self.tags)))
        for word, tag in np.unique(self.pairs[:, [0, 3]], axis=0).tolist():
            for affix in ["", *_affixes_of(self.words[word])]:
                counts[affix][tag] += 1
        usual = (counts[""] + 1) / (counts[""] + 1).sum()
        return {
            affix: np.log((seen / usual + _AFFIX_PRIOR) / (seen.sum() + _AFFIX_PRIOR))
            for affix, seen in counts.items()
        }

    def _word_classes(self) -> WordClasses:
        return self._finder

    def _built(self) -> _core.Transducer:
        allowed = allowed_transitions(self.tags, self.scheme and "IOB2")
        if not allowed[-1, :-1].any():
            raise ValueError("none of its tags can begin a sentence")
        is_class = [not unit.startswith(" ") for unit in self.units]
        return _core.Transducer(self, self._sizes, is_class, allowed.ravel().tolist(), _core.Run(1))

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if not (
            all(isinstance(tag, str) for tag in self.tags)
            and self.pairs.shape[1:] == (4,)
            and self.pairs.size
            and (self.pairs < self._sizes).all()
            and self.grams.shape[:-1] == self.counts.shape == (len(self.grams),)
            and 0 < self.grams.size <= MAX_ORDER * len(self.grams)
            and (self.grams <= len(self.pairs)).all()
            and ((self.counts >= 1) & (self.counts < 2**53)).all()
        ):
            raise ValueError("its counts do not fit its words and tags")
        self._transducer.get(self._built)
