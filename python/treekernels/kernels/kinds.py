"""The kinds of example that one kernel takes, but that have nothing in common.

A string kernel reads a text by its characters and a list by its tokens. So a model that learned
from lists of words would score texts without an error, and wrongly.
"""

from collections.abc import Mapping
from enum import StrEnum
from itertools import chain
from typing import Any

import numpy as np

from treekernels.batches import Batch, as_rows, is_instance, items, size
from treekernels.sentences.sentence import Sentence


class Kind(StrEnum):
    """Each value is what a message calls examples of that kind."""

    __hash__ = str.__hash__  # That of an enumeration runs Python.

    TEXTS = "texts"
    WORDS = "lists of words"
    CHARACTERS = "lists of single characters"
    NUMBERS = "lists of numbers"
    TUPLES = "lists of tuples"
    SPACES = "white space"  # Among the symbols of texts or of lists of characters.
    PAIRS = "pairs of texts"
    DNA = "DNA"
    PROTEINS = "proteins"
    ROWS = "rows of numbers"
    NUMBERED = "mappings from column numbers"
    NAMED = "mappings from names"


_PAIRS = (
    "each example is a pair of texts, which a string kernel would read as two tokens: "
    "use PairKernel(), or compare the texts, as kernel.on(0) + kernel.on(1) does"
)
_TOKENS = {Kind.WORDS, Kind.NUMBERS, Kind.TUPLES}
_BY_NUMBER = {Kind.ROWS, Kind.NUMBERED}


def kinds_of_sequences(examples: list[Any]) -> set[Kind]:
    """An empty example is of no kind. One that is no sequence is left for the kernel to refuse."""
    kinds, lists, has_text, has_space = set(), [], False, False
    for example in examples:
        if isinstance(example, str):
            has_text, has_space = has_text or example != "", has_space or " " in example
        elif _is_list(example):
            lists.append(example)
    for token_type in set(map(type, chain.from_iterable(lists))) if lists else ():
        if issubclass(token_type, str):
            words = (token for token in chain.from_iterable(lists) if isinstance(token, str))
            kinds.add(Kind.WORDS if any(len(word) > 1 for word in words) else Kind.CHARACTERS)
        elif issubclass(token_type, int | float | np.number):
            kinds.add(Kind.NUMBERS)
        elif issubclass(token_type, tuple | list | np.ndarray):
            kinds.add(Kind.TUPLES)
    if has_text:
        kinds.add(Kind.TEXTS)
    if kinds.isdisjoint(_TOKENS) and (has_space or any(" " in list(tokens) for tokens in lists)):
        kinds.add(Kind.SPACES)
    return kinds | {Kind.PAIRS} if lists and _are_pairs(lists) else kinds


def has_phrases(examples: list[Any]) -> bool:
    """Whether a token has a space, so that two such tokens need be no pair of texts."""
    tokens = chain.from_iterable(filter(_is_list, examples))
    return any(isinstance(token, str) and " " in token for token in tokens)


def _is_list(example: Any) -> bool:
    if type(example) in (list, Sentence):
        return True
    return isinstance(example, list | tuple | np.ndarray) and not is_instance(
        example, "nltk", "Tree"
    )


def kinds_of_vectors(batch: Batch) -> set[Kind]:
    if not size(batch):
        return set()
    if not isinstance(batch, list) or not isinstance(batch[0], Mapping):
        return {Kind.ROWS}
    types = set(map(type, chain.from_iterable(row for row in batch if isinstance(row, Mapping))))
    return {Kind.NAMED if issubclass(key, str) else Kind.NUMBERED for key in types}


def check_unmixed(kinds: set[Kind]) -> None:
    if Kind.TEXTS in kinds and kinds & _TOKENS:
        raise ValueError(
            f"X mixes texts with {_named(kinds & _TOKENS)}. A string kernel reads a text by its "
            "characters and a list by its tokens: give all examples in one form"
        )


def check_no_pairs(batch: Batch) -> None:
    if _are_pairs(items(as_rows(batch))):
        raise ValueError(_PAIRS)


def _are_pairs(examples: list[Any]) -> bool:
    """Whether each is two strings, and most have more words than two tokens would."""
    for example in examples:
        if not isinstance(example, (list, tuple, np.ndarray)) or len(example) != 2:
            return False
    texts = (" ".join(x) for x in examples if all(isinstance(text, str) for text in x))
    return 0 < len(examples) <= 2 * sum(len(text.split()) >= 4 for text in texts)


def check_alike(learned: set[Kind], given: set[Kind]) -> None:
    """Refuses examples that can share nothing with those learned from."""
    if Kind.PAIRS in given - learned:
        raise ValueError(_PAIRS)
    if Kind.DNA in given and Kind.PROTEINS in learned:
        raise _refusal({Kind.PROTEINS}, {Kind.DNA}, "translate them first")
    if Kind.TEXTS in given and Kind.TEXTS not in learned:
        # A text is the list of its characters. But "a b" is more likely meant as ["a", "b"].
        if learned & _TOKENS or (Kind.CHARACTERS in learned and Kind.SPACES in given - learned):
            raise _refusal(learned, {Kind.TEXTS}, "split or parse each text as in training")
    elif Kind.TEXTS in learned and not learned & _TOKENS and given & _TOKENS:
        raise _refusal({Kind.TEXTS}, given, "give each as one str, as in training")
    ours, theirs = _families(learned), _families(given)
    if ours and theirs and not ours & theirs:
        raise _refusal(learned, given, "give them in the form that it learned from")


def _families(kinds: set[Kind]) -> set[Kind]:
    """Kinds of one family can share features."""
    strings = dict.fromkeys([Kind.TEXTS, Kind.CHARACTERS, Kind.SPACES, Kind.PAIRS], Kind.WORDS)
    family = strings | dict.fromkeys(_BY_NUMBER, Kind.ROWS)
    return {family.get(kind, kind) for kind in kinds - {Kind.DNA, Kind.PROTEINS}}


def _named(kinds: set[Kind]) -> str:
    return " and ".join(kind.value for kind in Kind if kind in kinds - {Kind.SPACES, Kind.PAIRS})


def _refusal(learned: set[Kind], given: set[Kind], advice: str) -> ValueError:
    return ValueError(
        f"the model's examples are {_named(learned)}, but these are {_named(given)}: {advice}"
    )
