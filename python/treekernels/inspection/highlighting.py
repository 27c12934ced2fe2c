"""Texts and features as HTML, coloured by their scores. Whatever they hold stays text."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from treekernels import _core
from treekernels._core import AGAINST, FOR, as_markup, draw_tree
from treekernels.batches import Floats
from treekernels.inspection.pairs import LinkedText

_MAX_FEATURES = 50
_PARAGRAPH = "font-size:1.2em;overflow-wrap:anywhere;white-space:pre-wrap"
_FRAME = ";border:2px solid #111;border-radius:4px;padding:0 2px"


def highlighted(example: Any, symbols: Sequence[Any], scores: Floats) -> str:
    """`symbols` are the example's characters, words or tokens."""
    if isinstance(symbols, str):
        pieces = [(symbol, "") for symbol in symbols]
    elif isinstance(example, str):  # As it was written, with its capitals and spaces.
        starts = [start for start, _ in _core.word_spans(example)]
        cuts = (example[start:end] for start, end in pairwise([*starts, len(example)]))
        pieces = [(cut.rstrip(), " " * (cut != cut.rstrip())) for cut in cuts]
    else:
        pieces = [(symbol, " ") for symbol in symbols]
    largest = float(np.abs(scores).max(initial=0))
    marked = (
        f'<span style="{_shade(score, largest)}" title="{score:+.4g}">{_text(piece)}</span>{gap}'
        for (piece, gap), score in zip(pieces, scores, strict=True)
    )
    return f'<p dir="auto" style="{_PARAGRAPH}">{"".join(marked)}</p>'


def linked_pair(texts: list[LinkedText], other_scores: Mapping[str, float]) -> str:
    """Linked words are underlined, with one number in both texts. The focus has a frame."""
    largest = max(float(np.abs(text.scores).max()) for text in texts)
    # A link goes by the first word of the first text that has it.
    to_first = texts[1].links
    keys = [[None if at is None else to_first[at] for at in texts[0].links], to_first]
    numbers = {key: number for number, key in enumerate(sorted({*keys[0], *keys[1]} - {None}), 1)}  # type: ignore[type-var]
    paragraphs, shares = [], {}
    for name, text, side in zip(("first", "second"), texts, keys, strict=True):
        words = []
        for at, (word, score) in enumerate(zip(text.words, text.scores, strict=True)):
            style = _shade(score, largest) + (_FRAME if at in text.focus else "")
            shown = as_markup(word)
            if text.links[at] is not None:
                shown = f"<u><b>{shown}</b></u><sup>{numbers.get(side[at], '')}</sup>"
            words.append(f'<span style="{style}" title="{score:+.4g}">{shown}</span>')
        paragraphs.append(f'<p dir="auto" style="{_PARAGRAPH}">{" ".join(words)}</p>')
        shares[f"words of the {name} text"] = float(text.scores.sum())
    trees = "<br>".join(draw_tree(text.tree, text.node_scores) for text in texts)
    return (
        f"{''.join(paragraphs)}<p><small>Words with one number are linked. A box shows a "
        "question word, and the words of the type that it asks for.</small></p>"
        f"{feature_table(shares | dict(other_scores))}"
        f"<details><summary>The linked trees</summary>{trees}</details>"
    )


def feature_table(scores: Mapping[Any, float]) -> str:
    ranked = sorted(scores.items(), key=lambda pair: -abs(pair[1]))
    rows = [(as_markup(name), score) for name, score in ranked[:_MAX_FEATURES]]
    if rest := ranked[_MAX_FEATURES:]:
        rows.append((f"<i>{len(rest):,} more</i>", sum(score for _, score in rest)))
    largest = max((abs(score) for _, score in rows), default=0)
    cells = (
        f'<tr><td>{name}</td><td style="{_shade(score, largest)}">{score:+.4g}</td></tr>'
        for name, score in rows
    )
    return f"<table><tr><th>Feature</th><th>Score</th></tr>{''.join(cells)}</table>"


def _text(piece: object) -> str:
    if isinstance(piece, str) and piece.isspace():
        return piece if piece in "\n\t" else " "
    return as_markup(piece)


def _shade(score: float, largest: float) -> str:
    opacity = round(255 * 0.85 * abs(score) / (largest or 1))
    return f"background:{FOR if score > 0 else AGAINST}{opacity:02x}"
