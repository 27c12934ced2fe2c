"""Pairs of texts, in the containers that users have."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Batch, items
from treekernels.sentences.sentence import Sentence

Name = TypeVar("Name", bound=Hashable)


def in_pair_order(given: Sequence[Name], known: Sequence[Hashable] | None) -> list[Name]:
    """The two names among the given ones that a model knows. One that it knows keeps its place."""
    if not known or not all(isinstance(name, str) for name in known):
        return list(given)
    if len(found := [name for wanted in known for name in given if name == wanted]) == 2:
        return found
    is_swapped = len(given) == 2 and (given[0] == known[1] or given[1] == known[0])
    return list(reversed(given) if is_swapped else given)


def as_pairs(
    batch: Batch, numbers: Sequence[int], names: Sequence[Hashable] | None = None
) -> list[tuple[Any, Any]]:
    """From tuples, rows or mappings. `names` are the columns that training had."""
    pairs, examples = [], items(batch)
    for example, number in zip(examples, numbers, strict=True):
        if isinstance(example, Mapping):
            names = names or list(example)
            example = [example[key] for key in in_pair_order(list(example), names)]
        if not isinstance(example, tuple | list | np.ndarray) or len(example) != 2:
            is_row = isinstance(example, tuple | list | np.ndarray)
            found = f"{len(example)} values" if is_row else f"one {type(example).__name__}"
            raise TypeError(
                f"example {number}: expected a pair of texts, not {found}. X is a list of pairs, "
                "as in [(question, answer)], or a table with two columns"
            )
        pairs.append((example[0], example[1]))
    return pairs


def first_texts(pairs: list[tuple[Any, Any]]) -> NDArray[np.object_]:
    """What tells the queries apart, where pairs are ranked."""
    words = (
        first.words if isinstance(first, Sentence) else str(first).split() for first, _ in pairs
    )
    return np.fromiter(map(" ".join, words), object)
