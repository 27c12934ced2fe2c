"""The score of a pair of texts: by the words of each, and by what else was compared."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import Batch, Floats
from treekernels.encoders.links import Links
from treekernels.inspection.terms import Route, Term, routes_to, terms_of
from treekernels.inspection.tracing import encoder_inputs, traced
from treekernels.kernels.base import Kernel
from treekernels.kernels.summands import Path, bind_sum, summands
from treekernels.scoring.expansion import Expansion, for_core
from treekernels.sentences.sentence import Sentence

# What an explanation calls the views that are no trees, by the last words of their names.
_PARTS = {
    "overlaps": "overlaps",
    "patterns": "word patterns",
    "words": "unlinked words",
    "cosines": "embedding",
    "difference": "embedding",
}


class LinkedText(NamedTuple):
    """One text of a pair that is explained."""

    words: tuple[str, ...]
    scores: Floats  # Each word's share of its tree's score.
    links: list[
        int | None
    ]  # For a linked content word, the position of its like in the other text.
    focus: list[int]  # The question word, or the words of the type that it asks for.
    tree: Tree
    node_scores: Floats


def depth_of_links(route: Route) -> int | None:
    return next((at for at, step in enumerate(route.steps) if isinstance(step, Links)), None)


def explain_texts(
    expansion: Expansion, route: Route, x: Any, encoded: Batch, mixture: Floats, run: _core.Run
) -> tuple[list[LinkedText], list[Term]]:
    """Both texts of the pair that the route leads through, and the terms that score them."""
    depth = depth_of_links(route) or 0
    links = route.steps[depth]
    assert isinstance(links, Links)
    outer = tuple(step for step in route.steps[:depth] if isinstance(step, str | int | tuple))
    pair = encoder_inputs(route.steps[: depth + 1], x, run)[depth]
    sentences = links.sentences([pair], [0], run)
    linked = _core.link(sentences[0], sentences[1], links.is_english_, False)[:2]
    texts, all_terms = [], []
    for side, names in enumerate([("first", "second"), ("second", "first")]):
        # A symmetric kernel reads a text again, as the other one of the swapped pair.
        views = list(enumerate(names)) if links.symmetric else [names[:1]]
        node_scores = np.zeros(len(origins := linked[side].origins))
        for view in views:
            routes = routes_to(expansion.kernel, (*outer, *view))
            all_terms += (terms := terms_of(expansion, routes, mixture, encoded, run))
            node_scores += traced(terms, x, run)[0]["nodes"].scores
        count, roles = len(sentence := sentences[side]), linked[side].roles
        # The root above several sentences is from all their words.
        by_word = np.bincount(
            [count if at is None else at for at in origins], node_scores, count + 1
        )
        texts.append(
            LinkedText(
                tuple(sentence),
                by_word[:-1] + by_word[-1] / count,
                _partners(sentence, roles, sentences[1 - side]),
                [at for at, role in enumerate(roles) if role == "focus"],
                linked[side].tree,
                node_scores,
            )
        )
    return texts, all_terms


def _partners(sentence: Sentence, roles: list[str], other: Sentence) -> list[int | None]:
    place_of: dict[str, int] = {}
    for at, spellings in enumerate(zip(other.words, other.lemmas, strict=True)):
        for spelling in spellings:
            place_of.setdefault(spelling.lower(), at)
    return [
        place_of.get(word.lower(), place_of.get(lemma.lower())) if role == "link" else None
        for word, lemma, role in zip(sentence.words, sentence.lemmas, roles, strict=True)
    ]


def other_scores(
    expansion: Expansion, encoded: Batch, mixture: Floats, run: _core.Run
) -> dict[str, float]:
    """The shares of what is compared beside the trees."""
    kernel, support, indexes = expansion.kernel, expansion.examples, expansion.indexes.get(dict)
    assert kernel is not None
    if "parts of pairs" not in indexes:
        named: dict[str | None, list[Path]] = {}
        for path, _, _ in summands(kernel, support, run):
            named.setdefault(_name_at(kernel, path), []).append(path)
        weights = for_core(expansion.coefficients)
        indexes["parts of pairs"] = [
            (name, paths, bind_sum(kernel, paths, support, True, run).fold(weights, run))
            for name, paths in named.items()
            if name
        ]
    scores, outputs = {}, np.empty((1, len(mixture)))
    for name, paths, folded in indexes["parts of pairs"]:
        folded.fill(bind_sum(kernel, paths, encoded, False, run), outputs, run)
        scores[name] = float(outputs[0] @ mixture)
    return scores


def _name_at(kernel: Kernel, path: Path) -> str | None:
    steps: list[Hashable] = []
    for part, _ in path:
        steps += kernel._step()
        kernel = list(kernel._parts().values())[part]
    if not any(isinstance(step, Links) for step in steps):
        return None
    views = [step for step in (*steps, *(kernel._views() or ())) if isinstance(step, str)]
    return _PARTS.get(views[-1].split()[-1])
