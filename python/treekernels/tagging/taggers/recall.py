"""The bonus per chunk with which a tagger finds rare entities.

Where nearly every token is outside all chunks, "none" is nearly always the likeliest answer. But F1
is highest if a chunk is given once its probability passes half of that F1.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Indices, take
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.scorers.base import TagScorer
from treekernels.tagging.tagged import TaggedSentences

Recall: TypeAlias = str | float
Chunk: TypeAlias = tuple[str, int, int]

_LARGEST_BONUS = 12
# Chunks are rare if they cover less than this share of the tokens.
_RARE_SHARE = 1 / 3
# Runs of sentences stay together, since a document repeats its names. Half of them are learned
# from and a third held out, which leaves time to try bonuses within the cost of one more fit.
_RUNS, _SEEN, _HELD_OUT = 30, (0, 2, 5), (1, 4)
# Names count as new if the sentences without a known one have this share of the held-out chunks.
_NEW_SHARE = 1 / 3
# Fewer held-out chunks cannot tell one bonus from another.
_LEAST_CHUNKS = 8


class _Trial(NamedTuple):
    bonus: float
    found: set[Chunk]
    gold: set[Chunk]

    @property
    def right(self) -> int:
        return len(self.found & self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.right / (len(self.found) + len(self.gold))

    def lead(self, other: "_Trial") -> float:
        """In F1, as a number of standard errors of the chunks on which the two differ."""
        price = max(self.f1, other.f1) / 2  # The probability at which a chunk just pays.
        ours, theirs = (
            [(chunk in self.gold) - price for chunk in first.found - second.found]
            for first, second in [(self, other), (other, self)]
        )
        return (math.fsum(ours) - math.fsum(theirs)) / (math.hypot(*sorted(ours + theirs)) or 1)


def given_bonus(recall: object) -> float | None:
    """None for "auto"."""
    if isinstance(recall, str):
        checks.choice("recall, unless it is a number,", recall, ["auto"])
        return None
    return checks.real("recall", recall)


def bonus_for(recall: object, data: TaggedSentences, tagger: Any) -> float:
    """`tagger` is a spare one, or None if the model can take no bonus."""
    if (given := given_bonus(recall)) and tagger is None:
        raise ValueError("a tagger of your own can take no bonus: leave recall out")
    if given is not None or tagger is None or data.scheme is None:
        return given or 0.0
    if np.mean(Chunks(data.tags).kinds >= 0) >= _RARE_SHARE:
        return 0.0
    # One that is slow to tag must save elsewhere: it learns from a third, and takes double steps.
    learned, step = (_SEEN[:2], 2) if tagger._is_slow_to_tag else (_SEEN, 1)
    seen, unseen, are_new = _split(data, learned)
    y = data.tags.lists()
    if len(gold := Chunks(Tags.of(take(y, unseen))).spans()) < _LEAST_CHUNKS:
        return 0.0
    try:
        tagger._fit(TaggedSentences.of(take(data.X, seen), take(y, seen)), 0.0)
    except ValueError:  # These are too few for the learner, or the whole fit will say why.
        return 0.0
    sentences = _core.Sentences(take(data.X, unseen), data.width, 0)
    trials = list(_trials(tagger._scorer(), sentences, gold, step))
    best = max(trials, key=lambda trial: trial.f1)
    if not are_new:
        return best.bonus if best.lead(trials[0]) > 2 else 0.0
    # Text from another time or place is newer still, so among equals the one that finds most wins.
    return max((one for one in trials if best.lead(one) < 1), key=lambda one: one.right).bonus


def _split(data: TaggedSentences, learned: tuple[int, ...]) -> tuple[Indices, Indices, bool]:
    """The rows to learn from, those to hold out, and whether no name recurs in those."""
    count = len(data.X)
    runs = np.arange(count) * min(_RUNS, count) // count % 6
    seen, unseen = (np.flatnonzero(np.isin(runs, part)) for part in (learned, _HELD_OUT))
    names = [[words for words, _ in chunks] for chunks in data.lower_chunks()]
    known = {name for row in seen for name in names[row]}
    new = unseen[np.array([known.isdisjoint(names[row]) for row in unseen], bool)]
    of_new, of_all = (sum(len(names[row]) for row in rows) for rows in (new, unseen))
    are_new = of_new >= max(_LEAST_CHUNKS, _NEW_SHARE * of_all)
    return seen, new if are_new else unseen, are_new


def _trials(
    scorer: TagScorer, sentences: _core.Sentences, gold: set[Chunk], step: int
) -> Iterator[_Trial]:
    """Ever larger bonuses, until F1 has clearly passed its peak."""
    best = None
    for bonus in range(0, _LARGEST_BONUS + 1, step):
        [(tags, _)] = scorer.with_bonus(bonus)._tagged(sentences, with_margins=False)
        yield (trial := _Trial(float(bonus), Chunks(tags).spans(), gold))
        best = trial if best is None or trial.f1 > best.f1 else best
        if best.lead(trial) > 1.5 or trial.right == len(gold):
            return
