from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import treekernels as tk
from strategies import string_kernels

texts = st.text("ab ", max_size=6)


def matches(kernel, symbols):
    """Each occurrence of a feature: its symbols, positions and weight."""
    for length in range(kernel.min_length, kernel.length + 1):
        for places in combinations(range(len(symbols)), length):
            span, found = places[-1] - places[0] + 1, tuple(symbols[at] for at in places)
            if isinstance(kernel, tk.SubsequenceKernel):
                yield found, places, kernel.lam**span
            elif span == length:
                yield found, places, 1


def raw_shares(kernel, a, b):
    shares, theirs = np.zeros(len(a)), list(matches(kernel, b))
    for found, places, weight in matches(kernel, a):
        shares[list(places)] += weight * sum(w for f, _, w in theirs if f == found) / len(places)
    return shares


@given(string_kernels(), st.lists(texts, min_size=2, max_size=4), texts, st.booleans())
def test_position_scores_equal_enumeration(kernel, examples, x, as_tokens):
    if as_tokens:
        x, *examples = ([2 * symbol for symbol in text] for text in (x, *examples))
    model = tk.SVR(kernel, epsilon=0).fit(examples, np.sin(range(len(examples))))
    expected = np.zeros(len(x))
    for other, coefficient in zip(model.support_vectors_, model.dual_coef_[0], strict=True):
        square = raw_shares(kernel, x, x).sum() * raw_shares(kernel, other, other).sum()
        length = np.sqrt(square) or 1 if kernel.normalize else 1
        expected += coefficient * raw_shares(kernel, x, other) / length
    explanation = tk.explain(model, x)
    assert_allclose(explanation.position_scores, expected, atol=1e-9)
    assert explanation.other == pytest.approx(0, abs=1e-9)
    assert sum(score for _, score in explanation.word_scores) == pytest.approx(expected.sum())
    if isinstance(kernel, tk.SpectrumKernel):
        assert sum(w for _, w in explanation.fragments(100)) == pytest.approx(expected.sum())


@pytest.mark.parametrize("kind", [tk.SpectrumKernel, tk.SubsequenceKernel])
def test_words_are_highlighted_as_they_were_written(kind):
    kernel = kind(2, min_length=1, tokens="words")
    model = tk.SVC(kernel).fit(["play some jazz", "book some table"], ["music", "food"])
    text = "Play  <b>it</b> & JAZZ, don't\x00"
    explanation = tk.explain(model, text)
    assert explanation.label == "music"
    assert [word for word, score in explanation.word_scores if score > 1e-9] == ["play", "jazz"]
    page = ElementTree.fromstring(explanation.to_html())
    assert "".join(page.itertext()) == "Play <b>it</b> & JAZZ, don't\\x00"
    assert {element.tag for element in page.iter()} == {"p", "span"}


def test_a_sum_of_kernels_on_words_and_on_characters():
    words, characters = tk.SpectrumKernel(1, tokens="words"), tk.SpectrumKernel(2)
    first, second = (
        tk.explain(tk.SVC(kernel).fit(["play jazz", "pay bill"], [0, 1]), "Play a bill")
        for kernel in (words + characters, characters + words)
    )
    assert first.other == second.other == 0
    assert dict(first.word_scores) == pytest.approx(dict(second.word_scores))
    assert {("bill",), "il"} <= dict(first.fragments(99)).keys()


def test_words_of_a_text():
    words = ["“", "don't", "pay", "$", "3.5", "”", ",", "नमस्ते", "é"]
    kernel = tk.SpectrumKernel(2, tokens="words")
    assert kernel.pair("<b>a,b-c</b>", [*"<b>a,", "b-c", *"</b>"]) == 1
    assert kernel.pair("“Don't  PAY $3.5”, नमस्ते É\n", words) == 1


ROWS = np.random.default_rng(0).normal(size=(12, 3)) * [1, 1, 0]
NAMES = ["<a>", "b", "c"]
RECORDS = pd.DataFrame(ROWS, columns=NAMES).to_dict("records")


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize(
    ("X", "x", "view", "names"),
    [
        (ROWS, ROWS[0], None, [0, 1]),
        (sparse.csr_matrix(ROWS), sparse.csr_matrix(ROWS)[0], None, [0, 1]),
        (pd.DataFrame(ROWS, columns=NAMES), pd.Series(RECORDS[0]), None, NAMES[:2]),
        (RECORDS, RECORDS[0], None, NAMES[:2]),
        (RECORDS, RECORDS[0], NAMES, NAMES[:2]),
    ],
)
def test_a_features_score_is_its_value_times_its_weight(X, x, view, names, normalize):
    kernel = tk.LinearKernel(normalize=normalize)
    model = tk.SVC(kernel if view is None else kernel.on(view)).fit(X, ROWS[:, 0] > ROWS[:, 1])
    rows = ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True) if normalize else ROWS
    weights = (model.dual_coef_[0] @ rows[model.support_])[:2]
    explanation = tk.explain(model, x, True)
    assert explanation.feature_scores == pytest.approx(
        dict(zip(names, weights * rows[0, :2], strict=True))
    )
    assert dict(explanation.fragments()) == pytest.approx(explanation.feature_scores)
    assert dict(tk.class_fragments(model, True)) == pytest.approx(
        dict(zip(names, weights, strict=True))
    )
    assert explanation.other == 0
    assert str(names[0]) in ElementTree.fromstring(explanation.to_html()).itertext()


def test_a_sum_is_explained_view_by_view():
    X = [{"text": text, "v": [n, 1]} for n, text in enumerate(["ab", "abc", "cd", "bcd"])]
    kernel = tk.LinearKernel().on("v") + 2 * tk.SpectrumKernel(1).on("text")
    model = tk.SVC(kernel.normalized()).fit(X, [0, 0, 1, 1])
    text, vector = tk.explain(model, X[1]), tk.explain(model, X[1], view="v")
    assert text.other == pytest.approx(sum(vector.feature_scores.values()))
    assert vector.other == pytest.approx(text.position_scores.sum())
