"""Learning intents, and a CRF that reads them."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from treekernels.batches import Indices
from treekernels.parameters import parameters
from treekernels.scoring.classes import ClassScorer
from treekernels.tagging.scorers.intents import Intents, IntentScorer, lower_words, with_intent
from treekernels.tagging.tagged import Tokens, width_of
from treekernels.tagging.taggers.base import ListTagger
from treekernels.tagging.taggers.chain import CRFTagger
from treekernels.tagging.taggers.composite import Composite, with_bonus
from treekernels.tagging.taggers.condensing import condense_ngrams
from treekernels.tagging.words.templates import with_closed_ranges

# An intent excludes a slot if they never met in training, but by chance would have this often.
_EXPECTED_MEETINGS = 5


@parameters
class IntentTagger(Composite, ListTagger[IntentScorer]):
    """A classifier of intents, and a CRF that reads the intent as one more column of each token."""

    tagger: CRFTagger
    intent: Any
    _: KW_ONLY
    recall: float = 0.0
    n_jobs: int | None = None
    verbose: bool = False

    _stored = ("scorer_", "tagger_", "intent_")
    _scorer_class = IntentScorer

    def fit(self, X: list[Tokens], y: list[list[str]], intents: list[Hashable]) -> Self:  # type: ignore[override]
        """`y` is in IOB2."""
        number_of = {intent: number for number, intent in enumerate(dict.fromkeys(intents))}
        numbers, width = [number_of[intent] for intent in intents], width_of(X) or 1
        given = with_closed_ranges(self.tagger._templates(width), width)
        crf = clone(self.tagger).set_params(
            features=f"{given} F:0:{width} F:-2..2:0:lower/F:0:{width}"
        )
        self.tagger_ = self._fitted(
            with_bonus(crf, self.recall), list(map(with_intent, X, numbers)), y
        )
        self.intent_, known, held = fit_intents(self, self.intent, X, intents)
        chain, excluded = self.tagger_.scorer_, _excluded_tags(y, numbers)
        self.scorer_ = IntentScorer(width, chain.scheme, chain, known, excluded, held_rows=held)
        return self


def fit_intents(
    whole: Composite, classifier: Any, X: list[Tokens], intents: list[Hashable]
) -> tuple[Any, Intents, Indices]:
    """The fitted classifier if there is a choice, its part that answers, and the rows it holds."""
    labels, held = list(dict.fromkeys(intents)), np.empty(0, np.intp)
    fitted: Any = whole._fitted(classifier, lower_words(X), intents) if len(labels) > 1 else None
    if not isinstance(getattr(fitted, "scorer_", None), ClassScorer):
        return fitted, Intents(labels, fitted), held
    held = held if condense_ngrams(fitted) else fitted.scorer_.expansion.support
    return fitted, Intents(labels, fitted.scorer_), held


def _excluded_tags(y: list[list[str]], intents: list[int]) -> list[list[str]]:
    """For each intent, the tags of the slots that it excludes."""
    suffixes = [{tag[1:] for tag in tags if tag != "O"} for tags in y]
    met = {
        (intent, name) for intent, names in zip(intents, suffixes, strict=True) for name in names
    }
    slots, sizes = Counter(name for names in suffixes for name in names), Counter(intents)
    return [
        [
            prefix + name
            for name, count in sorted(slots.items())
            if (intent, name) not in met and count * sizes[intent] >= _EXPECTED_MEETINGS * len(y)
            for prefix in "BI"
        ]
        for intent in range(len(sizes))
    ]
