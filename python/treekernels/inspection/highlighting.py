"""Texts and features as HTML, coloured by their scores. Whatever they hold stays text."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from treekernels import _core
from treekernels._core import AGAINST, FOR, as_markup
from treekernels.batches import Floats

_MAX_FEATURES = 50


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
    style = "font-size:1.2em;overflow-wrap:anywhere;white-space:pre-wrap"
    return f'<p dir="auto" style="{style}">{"".join(marked)}</p>'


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
