"""Tagging with an n-gram model over (word, tag) pairs."""

from collections.abc import Sequence
from dataclasses import KW_ONLY

import numpy as np

from treekernels import checks
from treekernels.parameters import parameters
from treekernels.tagging.scorers.generative import MAX_ORDER, GenerativeScorer, readings
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.base import Classes, ListTagger
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.words.classes import WordClasses, listed_classes


def _numbered(texts: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct ones and each text's number. Unsorted, they would spell out sentences."""
    numbers = {text: number for number, text in enumerate(sorted(set(texts)))}
    return list(numbers), [numbers[text] for text in texts]


@parameters
class GenerativeTagger(ListTagger[GenerativeScorer]):
    """A smoothed n-gram model over (word, tag) pairs, decoded exactly as a weighted transducer.

    It reads the first column. Words match in any case, but capitals count in the shape of a rare
    or unknown word, and so do an unknown word's first and last three letters.
    The scores of `nbest` are the natural logarithms of P(words, tags).

    Parameters
    ----------
    order : int
        The length of the n-grams, up to 10.
    recall : "auto" or float
        As in `PerceptronTagger`. The scores of `nbest` include the bonus.
    classes : mapping or None
        Lists of words or phrases that behave alike, by name: `{"city": ["boston", "new york"]}`.
    n_jobs, verbose
        As in `SVC`.
    """

    _scorer_class = GenerativeScorer
    _is_slow_to_tag = True

    order: int = 3
    _: KW_ONLY
    recall: Recall = "auto"
    classes: Classes = None
    n_jobs: int | None = None
    verbose: bool = False

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        if (order := checks.count("order", self.order)) > MAX_ORDER:
            raise ValueError(f"order must be at most {MAX_ORDER}, not {order}")
        classes = listed_classes(self.classes)
        tags = data.tags_in("IOB2")
        words, units, shapes = zip(*readings(data.sentences, WordClasses(classes)), strict=True)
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
        model = classes, known_words, known_units, tags.names, pairs, grams, counts.astype(float)
        # Longer n-grams than any other tagger keeps can be chained into their sentences.
        held = np.flatnonzero(np.diff(tags.starts) * (order > 3))
        self.scorer_ = GenerativeScorer(
            data.width, data.scheme, *model, has_affixes=True, held_rows=held, bonus=bonus
        )
