"""A sequence as an SVG logo: each letter is as tall as its score, above or below the axis."""

import numpy as np

from treekernels.batches import Floats
from treekernels.inspection.drawing import AGAINST, FOR, as_markup

_BASE_COLOURS = {"A": "#109648", "C": "#255c99", "G": "#f7a319", "T": "#d62839"}
_PER_ROW = 100
# In pixels: a letter's width, the height that the scores span, and the margins.
_WIDTH, _HEIGHT, _LEFT, _GAP = 10, 90, 48, 26
# The height of a capital at font size 16, in the usual fixed-width fonts.
_CAPITAL = 11.4


def logo(sequence: str, scores: Floats) -> str:
    highest, lowest = float(scores.max(initial=0)), float(scores.min(initial=0))
    scale = _HEIGHT / (highest - lowest or 1)
    is_dna = set(sequence.upper()) <= set("ACGTN")
    parts, starts = [], range(0, max(1, len(sequence)), _PER_ROW)
    for row, start in enumerate(starts):
        top, letters = _GAP / 2 + row * (_HEIGHT + _GAP), sequence[start : start + _PER_ROW]
        axis = top + highest * scale
        parts.append(f'<path d="M{_LEFT} {axis:.1f}h{_WIDTH * len(letters)}" stroke="#888"/>')
        parts.append(_note(_LEFT - 4, axis + 3, "0") if highest * scale > 12 else "")
        parts.append(_note(_LEFT - 4, top + 3, f"{highest:.2g}"))
        ticks = range(9, len(letters), 10)
        parts += (
            _note(_LEFT + _WIDTH * (at + 1), top + _HEIGHT + 11, start + at + 1) for at in ticks
        )
        for at in np.flatnonzero(scores[start : start + _PER_ROW]).tolist():
            letter, score = as_markup(letters[at]), scores[start + at]
            colour = _BASE_COLOURS[letter.upper()] if is_dna else FOR if score > 0 else AGAINST
            height = abs(score) * scale
            place = f"{_LEFT + _WIDTH * at} {axis + (score < 0) * height:.2f}"
            parts.append(
                f'<text transform="translate({place})scale(1 {height / _CAPITAL:.4f})" '
                f'fill="{colour}">{as_markup(letters[at].upper())}'
                f"<title>{letter} at {start + at + 1}: {score:+.4g}</title></text>"
            )
    width = _LEFT + _WIDTH * (1 + min(len(sequence), _PER_ROW))
    height = len(starts) * (_HEIGHT + _GAP)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="monospace" font-size="16" font-weight="bold">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


def _note(x: float, y: float, text: object) -> str:
    style = 'font-size="9" font-weight="normal" text-anchor="end" fill="#555"'
    return f'<text x="{x}" y="{y:.1f}" {style}>{text}</text>'
