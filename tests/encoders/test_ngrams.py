import math
from collections import Counter
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import treekernels as tk
from treekernels import _core
from treekernels.encoders import Ngrams

texts = st.text("aaBbя  ,e\u0301İ", max_size=12)
encoders = st.builds(
    Ngrams,
    st.sampled_from([None, 1, 2, 3]),
    min_characters=st.integers(1, 3),
    max_characters=st.sampled_from([None, 3, 5]),
    binary=st.booleans(),
    idf=st.sampled_from([0, 0.5, 1]),
    min_count=st.integers(1, 2),
).filter(lambda encoder: encoder.max_words or encoder.max_characters)


def runs(symbols, shortest, longest):
    lengths = range(shortest, (longest or 0) + 1)
    return [symbols[at : at + n] for n in lengths for at in range(len(symbols) - n + 1)]


def name_of(run):
    if run[0] == run[-1] == " ":
        return f'"{run.strip()}"'
    return f"…{run}…".replace("… ", "").replace(" …", "")


def naive_counts(encoder, text):
    words, lengths = _core.split_words(text), (encoder.min_characters, encoder.max_characters)
    characters = [run for word in words for run in runs(f" {word} ", *lengths) if run != " "]
    return Counter(map(" ".join, runs(words, 1, encoder.max_words))), Counter(
        map(name_of, characters)
    )


def unit(vector):
    return {name: value / math.hypot(*vector.values()) for name, value in vector.items()}


def naive_vector(encoder, training, text):
    held = Counter(name for x in training for kind in naive_counts(encoder, x) for name in kind)
    weights = {
        name: (1 + math.log((1 + len(training)) / (1 + count))) ** encoder.idf
        for name, count in held.items()
        if count >= encoder.min_count
    }
    words, characters = (
        unit({g: weights[g] * (1 if encoder.binary else kind[g]) for g in kind if g in weights})
        for kind in naive_counts(encoder, text)
    )
    return unit(words | characters)


def fitted(encoder, X, threads=1):
    return encoder.learn_and_encode(X, range(len(X)), _core.Run(threads), False)


@given(encoders, st.lists(texts, min_size=1, max_size=6), texts)
def test_vectors_equal_their_definition(encoder, training, new):
    assume(any(naive_vector(encoder, training, text) for text in training))
    fitted(encoder, training)
    X, run = [*training, new], _core.Run(1)
    rows, names = (
        encoder.encode(X, range(len(X)), run).tocsr(),
        encoder.vocabulary_.table.names(run),
    )
    assert rows.has_canonical_format
    for text, row in zip(X, rows, strict=True):
        expected = naive_vector(encoder, training, text)
        found = {names[column]: value for column, value in zip(row.indices, row.data, strict=True)}
        assert found == pytest.approx(expected)
        origins, counts = list(encoder.origins(text)), sum(naive_counts(encoder, text), Counter())
        occurring = Counter(encoder.feature_name(column) for column, _, _ in origins)
        assert occurring == {name: counts[name] for name in expected}
        assert all(0 <= start < stop <= len(text) for _, start, stop in origins)


def test_an_ngram_is_from_its_characters_in_the_text_as_given():
    encoder, text = Ngrams(), normalize("NFD", "Un  Café noir")
    fitted(encoder, ["un café noir"])
    spans = {encoder.feature_name(column): text[a:b] for column, a, b in encoder.origins(text)}
    expected = {"un café": "Un  Cafe\u0301", '"un"': "Un", "no…": "no", "…oi…": "oi", "…r": "r"}
    assert spans.items() >= expected.items()


def test_threads_change_nothing():
    X = [f"w{n % 97} and {n % 1009}" for n in range(20_000)]
    one, several = (fitted(Ngrams(min_count=20), X, threads) for threads in (1, 3))
    assert_array_equal(one.indices, several.indices)
    assert_array_equal(one.data, several.data)


def test_a_text_with_nothing_known_is_like_no_other():
    kernel = tk.LinearKernel().of(Ngrams())
    assert_allclose(kernel(["", "?!", "Jazz"], ["jazz"]), [[0], [0], [1]])


@pytest.mark.parametrize(
    ("encoder", "X", "message"),
    [
        (Ngrams(), ["a", None], "example 1: expected a str, not NoneType"),
        (Ngrams(), ["a", "b\ud800"], "example 1: .* surrogates"),
        (Ngrams(), ["", " "], "the texts are empty"),
        (Ngrams(min_count=2), ["a", "b"], "lower min_count"),
        (Ngrams(17), ["a"], "max_words must be at most 16"),
        (Ngrams(min_characters=5), ["a"], "min_characters must be at most max_characters"),
        (Ngrams(None, max_characters=None), ["a"], "cannot both be None"),
    ],
)
def test_bad_texts_and_settings(encoder, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.LinearKernel().of(encoder)(X)


@pytest.mark.parametrize(
    "damage",
    [
        {"word_text": np.frombuffer(b"aa", np.uint8)},
        {"word_text": np.frombuffer("é".encode(), np.uint8)},
        {"word_text": np.uint8([97, 255])},
        {"word_lengths": np.uint32([1, 2**32 - 1])},
        {"word_frequencies": np.uint32([1])},
        {"word_frequencies": np.uint32([1, 0])},
        {"text_count": 0},
    ],
)
def test_a_damaged_vocabulary_is_refused(damage):
    fitted(encoder := Ngrams(), ["a", "b"])
    encoder.vocabulary_ = replace(encoder.vocabulary_, **damage)
    with pytest.raises(ValueError, match="its n-grams are malformed"):
        encoder.check_state()
