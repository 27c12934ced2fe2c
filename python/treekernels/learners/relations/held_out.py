"""Choices that a relation classifier makes by the scores of held-out examples."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.special import expit

from treekernels.batches import Floats, Indices
from treekernels.scoring.calibration import against_zero
from treekernels.sentences.sentence import Sentence

# In lower case, and without its punctuation.
_NO_RELATION = {"other", "none", "norelation", "norel", "unrelated", "na", "nil", "null", "o"}
_NO_OF_TWO = {"0", "-1", "no", "false", "neg", "negative"}
_BONUSES = np.arange(-20, 41) / 20
# F1 is rough as a function of the bonus, so each decision is blurred by about this much.
_BLUR = 0.1
_SENTENCES_PER_BLOCK = 10


def no_relation(classes: Sequence[Hashable], shares: Floats) -> int | None:
    """The class whose name says so, or else one that has two thirds of the examples."""
    names = [f"{x:g}" if isinstance(x, float) else str(x).lower() for x in classes]
    named = [
        at
        for at, name in enumerate(names)
        if "".join(filter(str.isalnum, name)) in _NO_RELATION
        or (name in _NO_OF_TWO and (len(names) == 2 or name == "false"))
    ]
    if named:
        return max(named, key=shares.__getitem__)
    return int(shares.argmax()) if shares.max() >= 2 / 3 else None


def groups_by_place(sentences: Sequence[Sentence]) -> Indices:
    """A number for each distinct sentence. Blocks of neighbours keep together, and are shuffled.

    A fold takes a run of them. It is then like a set of new documents from all over the corpus.
    """
    number_of: dict[Sequence[str], int] = {}
    numbers = np.array([number_of.setdefault(x.words, len(number_of)) for x in sentences])
    blocks, places = np.divmod(numbers, _SENTENCES_PER_BLOCK)
    shuffled = np.random.default_rng(0).permutation(blocks.max() + 1)[blocks]
    return np.asarray(shuffled * _SENTENCES_PER_BLOCK + places)


def groups_by_name(sentences: Sequence[Sentence]) -> Indices:
    """A number for each distinct sentence. Those about one name get neighbouring numbers.

    A fold takes a run of them, so that it meets few of its names in the other folds.
    """
    names: dict[Sequence[str], set[str]] = {}
    for sentence in sentences:
        last_words = (sentence.spans_of(mark)[-1][1] - 1 for mark in sentence.marks)
        names.setdefault(sentence.words, set()).update(sentence.lemmas[at] for at in last_words)
    counts = Counter(name for found in names.values() for name in found)
    order = sorted(names, key=lambda words: max((counts[name], name) for name in names[words])[1])
    number_of = {words: number for number, words in enumerate(order)}
    return np.array([number_of[sentence.words] for sentence in sentences])


class HeldOut:
    """Decisions on examples that were not learned from. `other` is the class of no relation."""

    def __init__(
        self, decisions: Floats, truth: Indices, weights: Floats, other: int | None
    ) -> None:
        values = against_zero(decisions) if decisions.ndim == 1 else decisions.copy()
        is_related = truth != other
        # By how much the best relation leads no relation.
        self._leads = np.full(len(truth), np.inf)
        if other is not None:
            floor, values[:, other] = values[:, other].copy(), -np.inf
            self._leads = values.max(axis=1) - floor
        self._weights, self._related = weights, weights @ is_related
        self._right = weights * (values.argmax(axis=1) == truth)
        commonest = np.bincount(truth, weights * is_related, 1).max()
        # The F1 of always answering the commonest relation.
        self.trivial_f1 = float(commonest and 2 * commonest / (self._related + weights.sum()))
        # About the standard error of an F1.
        self.noise = 0.5 / np.sqrt(max(1, is_related.sum()))

    def f1(self, bonus: float) -> float:
        """Over all relations together; without a class of no relation, that is the accuracy."""
        found = expit((self._leads + bonus) / _BLUR)
        total = self._related + self._weights @ found
        return float(2 * self._right @ found / total) if total else 0.0

    def best_bonus(self) -> float:
        """0, unless another clearly gains."""
        best = float(max(_BONUSES, key=self.f1))
        return best if self.f1(best) - self.f1(0) > self.noise / 2 else 0.0
