"""The measure of SemEval-2010 task 8."""

from collections import Counter
from typing import Any

from treekernels.batches import as_list
from treekernels.learners.targets import check_length


def relation_f1(gold: Any, predicted: Any, other: str = "Other") -> float:
    """The mean F1, from 0 to 1, of the relations in `gold` but for `other`.

    A label is a relation's name with its direction, as in "Cause-Effect(e2,e1)". Both directions
    count towards one F1, and a prediction in the wrong direction is wrong.
    """
    truths, guesses = (list(map(str, as_list(labels))) for labels in (gold, predicted))
    check_length("predicted", guesses, len(truths))
    right = _by_relation([a for a, b in zip(truths, guesses, strict=True) if a == b])
    present, named = _by_relation(truths), _by_relation(guesses)
    if not (relations := [name for name in present if name != other]):
        raise ValueError(f"gold holds no relation but {other!r}")
    return sum(2 * right[name] / (present[name] + named[name]) for name in relations) / len(
        relations
    )


def _by_relation(labels: list[str]) -> Counter[str]:
    return Counter(label.partition("(")[0] for label in labels)
