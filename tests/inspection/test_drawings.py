"""The core's SVG against a plain definition of where everything goes."""

import html
import re
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from strategies import trees
from treekernels import _core

LABELS = st.text("a<&\"'\n\x00\x85\uffff漢é", max_size=3) | st.just("x" * 41)
SCORES = st.floats(-1e9, 1e9, width=32) | st.sampled_from([0.0, 9.9996, 1e-4, 12345.0, 1000.0])


def printable(text):
    return re.sub("[\x00-\x1f\x7f-\x9f\ufffe\uffff]", lambda found: repr(found[0])[1:-1], text)


def shown(tree):
    return label if len(label := printable(tree.label)) <= 40 else label[:39] + "…"


def strip(tree):
    cells = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in shown(tree))
    return max(7.9 * cells + 16, sum(map(strip, tree.children)))


def places(tree, left=0, y=16):
    """Of each label's middle, in preorder."""
    yield left + strip(tree) / 2, y
    left += (strip(tree) - sum(map(strip, tree.children))) / 2
    for child in tree.children:
        yield from places(child, left, y + 42)
        left += strip(child)


@given(LABELS)
def test_markup_equals_the_standard_escape(text):
    assert _core.as_markup(text) == html.escape(printable(text))


@given(trees(LABELS, 8), st.lists(SCORES, min_size=8, max_size=8))
def test_a_subtree_has_a_strip_of_its_own(tree, scores):
    nodes = [node for node, _, _ in tree.spans()]
    scores = np.array(scores[: len(nodes)])
    svg = ElementTree.fromstring(_core.draw_tree(tree, scores))
    assert float(svg.get("width")) == pytest.approx(strip(tree), abs=0.51)
    groups = svg.findall("{*}g")
    for (title, box, text), node, place, score in zip(
        groups, nodes, places(tree), scores, strict=True
    ):
        assert title.text == f"{printable(node.label)}: {score:+.4g}"
        assert (text.text or "") == shown(node)
        assert (float(text.get("x")), float(text.get("y"))) == pytest.approx(place, abs=0.051)
        assert box.get("fill") == (_core.FOR if score > 0 else _core.AGAINST)
        assert box.get("fill-opacity") == f"{0.85 * abs(score) / (abs(scores).max() or 1):.2f}"


@given(st.lists(st.tuples(st.sampled_from("AcGtN<"), SCORES), max_size=4), st.sampled_from([1, 60]))
def test_a_letter_is_as_tall_as_its_score(pairs, repeats):
    sequence, scores = "".join(x for x, _ in pairs) * repeats, [x for _, x in pairs] * repeats
    svg = ElementTree.fromstring(_core.draw_logo(sequence, np.array(scores)))
    letters = [text for text in svg.findall("{*}text") if text.get("transform")]
    highest, lowest = max([0, *scores]), min([0, *scores])
    for letter, at in zip(letters, np.flatnonzero(scores), strict=True):
        assert letter.text == sequence[at].upper()
        assert letter[0].text == f"{sequence[at]} at {at + 1}: {scores[at]:+.4g}"
        x, y, _, stretch = map(float, re.findall(r"[\d.]+", letter.get("transform")))
        foot = 13 + 116 * (at // 100) + 90 * (highest - min(0, scores[at])) / (highest - lowest)
        expected = 48 + 10 * (at % 100), foot, 90 * abs(scores[at]) / (highest - lowest)
        assert (x, y, 11.4 * stretch) == pytest.approx(expected, abs=0.006)
