"""Trees as SVG. Labels stay text, whatever they hold."""

import html
import re
import unicodedata

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import Floats
from treekernels.conversion import labels_in_preorder

# A notebook shows a larger tree as its brackets.
MAX_NOTEBOOK_NODES = 2000
FOR, AGAINST = "#2b8cde", "#f0821e"

# In pixels, for a fixed-width font of 13.
_LETTER, _PADDING, _GAP, _BOX, _LEVEL = 7.9, 5, 6, 20, 42
_MAX_LETTERS = 40
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def as_markup(text: object) -> str:
    """For HTML and XML, which has no way to hold most control characters."""
    return html.escape(_printable(str(text)))


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


def _shortened(label: str) -> str:
    return label if len(label) <= _MAX_LETTERS else label[: _MAX_LETTERS - 1] + "…"


def _width(text: str) -> float:
    cells = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
    return _LETTER * cells + 2 * _PADDING


def _preorder(tree: Tree) -> tuple[list[str], list[int]]:
    """Each node's label and parent; the root is its own."""
    sizes = _core.pack_trees([tree])[0]
    parents, path = [], [(0, len(sizes))]
    for node, size in enumerate(sizes.tolist()):
        while path[-1][1] <= node:
            path.pop()
        parents.append(path[-1][0])
        path.append((node, node + size))
    return labels_in_preorder(tree), parents


def _layout(widths: list[float], parents: list[int]) -> tuple[list[float], list[int], float]:
    """Each node's centre and depth, and the whole width. A subtree has a strip of its own."""
    count = len(widths)
    below, strips = [0.0] * count, [0.0] * count
    for node in reversed(range(count)):
        strips[node] = max(widths[node] + _GAP, below[node])
        below[parents[node]] += strips[node] * (node > 0)
    centres, depths, free = [0.0] * count, [0] * count, [0.0] * count
    for node, parent in enumerate(parents):
        left = free[parent]
        free[parent] += strips[node]
        centres[node], free[node] = left + strips[node] / 2, left + (strips[node] - below[node]) / 2
        depths[node] = depths[parent] + (node > 0)
    return centres, depths, strips[0]


def draw(tree: Tree, scores: Floats | None = None) -> str:
    labels, parents = _preorder(tree)
    shown = [_shortened(_printable(label)) for label in labels]
    widths = list(map(_width, shown))
    xs, depths, width = _layout(widths, parents)
    ys, height = [2 + _LEVEL * depth for depth in depths], _LEVEL * max(depths) + _BOX + 4
    edges = "".join(
        f"M{xs[parent]:.1f} {ys[parent] + _BOX}L{xs[node]:.1f} {ys[node]}"
        for node, parent in enumerate(parents)
        if node
    )
    largest = 0 if scores is None else float(np.abs(scores).max())
    nodes = []
    for node, (label, x, y) in enumerate(zip(labels, xs, ys, strict=True)):
        title, box = as_markup(label), ""
        if scores is not None:
            title += f": {scores[node]:+.4g}"
            box = (
                f'<rect x="{x - widths[node] / 2:.1f}" y="{y}" width="{widths[node]:.1f}" '
                f'height="{_BOX}" rx="4" fill="{FOR if scores[node] > 0 else AGAINST}" '
                f'fill-opacity="{0.85 * abs(scores[node]) / (largest or 1):.2f}"/>'
            )
        text = f'<text x="{x:.1f}" y="{y + 14}">{as_markup(shown[node])}</text>'
        nodes.append(f"<g><title>{title}</title>{box}{text}</g>")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" '
        f'viewBox="0 0 {width:.0f} {height}" font-family="monospace" font-size="13" '
        'text-anchor="middle" fill="#111"><rect width="100%" height="100%" fill="#fff"/>'
        f'<path d="{edges}" stroke="#888" fill="none"/>{"".join(nodes)}</svg>'
    )


def notebook_svg(tree: Tree) -> str | None:
    return draw(tree) if len(_core.pack_trees([tree])[0]) <= MAX_NOTEBOOK_NODES else None
