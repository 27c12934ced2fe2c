"""Precision, recall and F1 of chunks, as conlleval counts them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from treekernels.tagging.chunks.schemes import Chunks, Tags


@dataclass(frozen=True)
class Counts:
    """How many chunks the gold tags have, the predicted tags, and both."""

    gold: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        """The share of the predicted chunks that are correct."""
        return self.correct / max(1, self.predicted)

    @property
    def recall(self) -> float:
        """The share of the gold chunks that are found."""
        return self.correct / max(1, self.gold)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.correct / max(1, self.gold + self.predicted)


@dataclass(frozen=True)
class ChunkScores(Counts):
    """Scores are from 0 to 1, and `accuracy` is per token. `per_type` has `Counts` by type.

    `str` gives a report like conlleval's.
    """

    tokens: int
    accuracy: float
    per_type: dict[str, Counts] = field(repr=False)

    def __str__(self) -> str:
        def figures(counts: Counts) -> str:
            shares = f"precision: {counts.precision:7.2%}; recall: {counts.recall:7.2%}"
            return f"{shares}; FB1: {100 * counts.f1:6.2f}"

        return "\n".join(
            [
                f"processed {self.tokens} tokens with {self.gold} phrases; "
                f"found: {self.predicted} phrases; correct: {self.correct}.",
                f"accuracy: {self.accuracy:7.2%}; {figures(self)}",
                *(f"{name:>17}: {figures(c)}  {c.predicted}" for name, c in self.per_type.items()),
            ]
        )


def paired_tags(gold: Any, predicted: Any) -> tuple[Tags, Tags]:
    """Over one list of names, so that both are read in one scheme."""
    truth, guess = Tags.of(gold), Tags.of(predicted)
    guess.check_lengths(truth.starts, "gold tags")
    names, later = truth.names + guess.names, guess.ids + len(truth.names)
    return replace(truth, names=names), replace(guess, names=names, ids=later)


def chunk_scores(
    gold: Any, predicted: Any, *, strict: bool = False, scheme: str | None = None
) -> ChunkScores:
    """Precision, recall and F1. A chunk is correct if its type and both its ends are.

    Parameters
    ----------
    gold, predicted : a list of tags per sentence
    strict : bool
        Count only chunks that are well-formed in the scheme, instead of reading any tags as
        conlleval does.
    scheme : str or None
        For `strict`. None is that of `gold`.
    """
    truth, guess = paired_tags(gold, predicted)
    scheme = (scheme or truth.compact().scheme()) if strict else None
    ours, theirs = Chunks(truth).spans(scheme), Chunks(guess).spans(scheme)
    counts = [Counter(span[0] for span in spans) for spans in (ours, theirs, ours & theirs)]
    per_type = {name: Counts(*(c[name] for c in counts)) for name in sorted(counts[0] | counts[1])}
    accuracy = float((truth.flat() == guess.flat()).sum() / max(1, len(truth.ids)))
    return ChunkScores(
        len(ours), len(theirs), len(ours & theirs), len(truth.ids), accuracy, per_type
    )
