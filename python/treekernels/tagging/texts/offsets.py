"""A tagger's chunks as spans of the text that they came from."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels.batches import as_batch
from treekernels.formats.spans import Span
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import Concept

_OPENERS = {")": "(", "]": "[", "}": "{", "”": "“", "»": "«"}


def peek_for_texts(X: Any) -> tuple[Any, bool]:
    """X with nothing used up, and whether it begins with a text and not a list of tokens."""
    if isinstance(X, Iterator):
        first = list(islice(X, 1))
        return chain(first, X), bool(first) and isinstance(first[0], str)
    X = as_batch(X)
    return X, isinstance(X, list) and bool(X) and isinstance(X[0], str)


def spans_of(
    texts: list[str],
    concepts: list[list[Concept]],
    confidences: list[float] | None,
    sentences: _core.Sentences,
    offsets: NDArray[np.int64],
) -> list[list[Span]]:
    """`offsets` has the start and stop of each token of `sentences`."""
    found: list[list[Span]] = [[] for _ in texts]
    starts, values = sentences.starts().tolist(), iter(confidences or ())
    for row, chunks in enumerate(concepts):
        text, first = texts[row], starts[row]
        for name, begin, stop in chunks:
            start, end = offsets.item(first + begin, 0), offsets.item(first + stop - 1, 1)
            # The tagger cannot have judged a bracket that the tokeniser left out.
            if closes_a_bracket(text[start:end], text[end : end + 1]):
                end += first + stop == starts[row + 1] or offsets.item(first + stop, 0) > end
            span = {"name": name, "value": text[start:end], "char_start": start, "char_end": end}
            found[row].append(span if confidences is None else span | {"confidence": next(values)})
    return found


def typed_tokens(
    texts: list[str], y: list[list[str]], offsets: NDArray[np.int64], scheme: str | None
) -> tuple[list[list[str]], list[list[str]]]:
    """The tokens as they were typed, with the marks that the tokeniser left out, and their tags."""
    bounds, X, filled = iter(offsets.tolist()), [], []
    for text, tags in zip(texts, Tags.of(y).in_scheme(scheme and "IOB2").lists(), strict=True):
        rows, passed = [], 0
        for tag, (start, end) in zip(tags, bounds, strict=False):
            between = tag if scheme and tag.partition("-")[0] == "I" else "O"
            rows += [
                *((mark, between) for mark in text[passed:start].split()),
                (text[start:end], tag),
            ]
            passed = end
        rows += [(mark, "O") for mark in text[passed:].split()]
        X.append([token for token, _ in rows])
        filled.append([tag for _, tag in rows])
    return X, Tags.of(filled).in_scheme(scheme).lists()


def closes_a_bracket(value: str, following: str) -> bool:
    return following in _OPENERS and value.count(_OPENERS[following]) > value.count(following)
