"""From the scores of what kernels read, back through the encoders to the raw example."""

from collections.abc import Hashable
from typing import Any
from unicodedata import normalize

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import items
from treekernels.encoders.base import Encoder
from treekernels.inspection.terms import Term
from treekernels.kernels.splitters.base import PartKind, Shares

# The parts of its output that an encoder's origins count.
_PARTS: dict[str | None, PartKind] = {"trees": "nodes", "sentences": "nodes", "texts": "symbols"}


def traced(terms: list[Term], example: Any, run: _core.Run) -> tuple[dict[PartKind, Shares], Any]:
    """The terms' summed scores, by kind of part; and the text whose words are the symbols, if any.

    Of one kind, the parts that are nearest to the raw example count.
    """
    steps, kind = terms[0].route.place
    inputs = encoder_inputs(max((term.route.steps for term in terms), key=len), example, run)
    queries = [term.query for term in terms if term.query is not None]
    each = [t.splitter.split(x, t.weights, run) for t, x in zip(terms, queries, strict=True)]
    for at, term in enumerate(terms):
        if len(term.route.steps) > len(steps) and (encoder := term.route.vectorizer):
            each[at] = _lifted(encoder, inputs[len(steps)], each[at], run) or each[at]
    first = terms[0].route.vectorizer is None and items(queries[0])[0]
    text = first if isinstance(first, str) else inputs.get(len(steps))
    is_outer_text = bool(steps) and isinstance(steps[-1], Encoder) and steps[-1].gives == "texts"
    if len({type(shares.parts) for shares in each}) > 1 or is_outer_text:
        each = [_by_character(shares, text) for shares in each]
    found = {kind: (shares := _summed(each))}
    for depth, step in reversed(list(enumerate(steps))):
        if not isinstance(step, Encoder) or _PARTS.get(step.gives, "symbols") != kind:
            break
        if (lifted := _lifted(step, inputs[depth], shares, run)) is None:
            break
        kind, text = "nodes" if step.takes == "trees" else "symbols", None
        found[kind] = shares = lifted
    return found, text


def encoder_inputs(steps: tuple[Hashable, ...], example: Any, run: _core.Run) -> dict[int, Any]:
    """What each encoder is given, by its place among the steps."""
    places = [depth for depth, step in enumerate(steps) if isinstance(step, Encoder)]
    inputs = {}
    for depth, step in enumerate(steps[: places[-1] + 1] if places else ()):
        if isinstance(step, Encoder):
            [inputs[depth]] = (
                step._checked([example], [0], run) if step.takes == "trees" else [example]
            )
            example = items(step.encode([example], [0], run))[0] if depth < places[-1] else None
        else:
            example = (
                tuple(example[view] for view in step) if type(step) is tuple else example[step]
            )
    return inputs


def _lifted(encoder: Encoder, example: Any, shares: Shares, run: _core.Run) -> Shares | None:
    """A part's score is shared equally by its origins, and evenly within each."""
    if (origins := encoder.origins(example)) is None:
        return None
    is_tree = isinstance(example, Tree)
    parts = example if is_tree else encoder.symbols(example)
    count = _core.node_count(example) if is_tree else len(parts)
    names = shares.parts if isinstance(shares.parts, list) else range(len(shares.scores))
    place_of = {name: place for place, name in enumerate(names)}
    if (origins := list(origins)) and len(origins[0]) != 3:
        raise TypeError(f"an origin of {encoder!r} must be (part, start, stop), not {origins[0]!r}")
    rows = [(place_of[name], a, b) for name, a, b in origins if name in place_of and a < b]
    if origins and len(names) > 1 and not place_of.keys() & {name for name, _, _ in origins}:
        raise ValueError(
            f"no origin of {encoder!r} names a part of its output, such as {names[0]!r}"
        )
    places, starts, stops = np.array(rows, np.intp).reshape(-1, 3).T
    if len(rows) and (starts.min() < 0 or stops.max() > count):
        raise ValueError(f"an origin of {encoder!r} ends past the example's length, {count}")
    lengths, occurrences = stops - starts, np.bincount(places, minlength=len(names))
    positions = np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)
    each = np.repeat(shares.scores[places] / occurrences[places] / lengths, lengths)
    # What has no origin, such as a constant feature, is from the whole example.
    rest = shares.scores[occurrences == 0].sum() / max(1, count)
    return Shares(parts, np.bincount(positions, each, count) + rest)


def _by_character(shares: Shares, text: Any) -> Shares:
    """Where a text is read by words, a word's score goes to its characters."""
    if not isinstance(text, str) or not isinstance(shares.parts, tuple):
        return shares
    scores = np.zeros(len(text := normalize("NFC", text)))
    for (start, stop), score in zip(_core.word_spans(text), shares.scores, strict=True):
        scores[start:stop] += score / (stop - start)
    return Shares(text, scores)


def _summed(each: list[Shares]) -> Shares:
    return Shares(each[0].parts, np.sum([shares.scores for shares in each], axis=0))
