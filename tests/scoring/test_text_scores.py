"""Texts are scored without their vectors being written out. The scores are those of the vectors."""

import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import treekernels as tk
from treekernels import _core
from treekernels.encoders import Ngrams
from treekernels.sparse_rows import SparseRows

RUN = _core.Run(1)
WORDS = [
    "a",
    "A",
    "ab",
    "b",
    "3.5",
    "don't",
    ",",
    "Я",
    "é",
    "e\u0301",
    "İ",
    "東京。",
    "abc" * 7,
    "\n",
]
texts = st.lists(st.sampled_from(WORDS) | st.text("ab -é", max_size=3), max_size=8).map(" ".join)
batches = st.lists(texts, min_size=1, max_size=5)
# Each way to add rows up, and past the most outputs that are kept by feature.
outputs = st.sampled_from([1, 7, 11, 18, 45, 257])


def coefficients_for(outputs, count):
    """Most are 0, so that some features have few weights and some have many."""
    generator = np.random.default_rng(outputs)
    return generator.normal(size=(outputs, count)) * (generator.random((outputs, count)) < 0.15)


def scores_of(kernel, support, queries, coefficients):
    scores = np.full((len(queries), len(coefficients)), np.nan)
    kernel._bind_all(support, RUN).fold(coefficients, RUN).fill(queries, scores, RUN)
    return scores


def naive_spectrum(text, shortest, longest, normalize):
    words = _core.split_words(text)
    starts = [(at, n) for n in range(shortest, longest + 1) for at in range(len(words) - n + 1)]
    counts = Counter(tuple(words[at : at + n]) for at, n in starts)
    length = np.linalg.norm(list(counts.values())) if normalize else 1
    return {ngram: count / length for ngram, count in counts.items()}


@given(batches, batches, st.integers(1, 2), st.integers(2, 3), st.booleans(), outputs)
def test_word_spectrum(support, new, shortest, longest, normalize, outputs):
    kernel = tk.SpectrumKernel(longest, min_length=shortest, tokens="words", normalize=normalize)
    ours, theirs = (
        [naive_spectrum(text, shortest, longest, normalize) for text in batch]
        for batch in (new, support)
    )
    values = np.array([[sum(x[g] * z.get(g, 0) for g in x) for z in theirs] for x in ours])
    assert_allclose(kernel(new, support), values, atol=1e-12)
    coefficients = coefficients_for(outputs, len(support))
    # Lists of words are written out, as the support examples are.
    for known in (support, list(map(_core.split_words, support))):
        for queries in (new, list(map(_core.split_words, new))):
            scores = scores_of(kernel, known, kernel._bind_all(queries, RUN), coefficients)
            assert_allclose(scores, values @ coefficients.T, atol=1e-12)


@given(batches, batches, st.sampled_from([None, 1, 3]), st.booleans(), st.booleans(), outputs)
def test_ngrams(training, new, max_words, binary, normalize, outputs):
    assume(any(map(str.split, training)))
    encoder, kernel = Ngrams(max_words, binary=binary), tk.LinearKernel(normalize=normalize)
    # So many further columns that the support's are known by name, and not by number.
    training = [*training, " ".join(map(str, range(100 * binary)))]
    support = encoder.learn_and_encode(training, range(len(training)), RUN, False)[:-1]
    coefficients = coefficients_for(outputs, support.shape[0])
    pending = encoder.encode(new, range(len(new)), RUN)
    scores = scores_of(kernel, support, kernel._bind_all(pending, RUN), coefficients)
    assert "data" not in vars(pending)
    written = kernel._bind_all(SparseRows.of(pending), RUN)
    assert_allclose(scores, scores_of(kernel, support, written, coefficients), atol=1e-12)
    assert_allclose(scores, (pending.tocsr() @ support.T) @ coefficients.T, atol=1e-12)


@pytest.mark.parametrize(
    "kernel",
    [
        tk.SpectrumKernel(2, min_length=1, tokens="words"),
        tk.LinearKernel().of(Ngrams()),
        (tk.LinearKernel().of(Ngrams()) + 2 * tk.SpectrumKernel(1, tokens="words")).normalized(),
        tk.LinearKernel().of(Ngrams()) * tk.RBFKernel().of(Ngrams()),
    ],
    ids=["spectrum", "ngrams", "sum", "product"],
)
def test_a_score_depends_on_neither_the_batch_nor_the_threads(kernel):
    generator = np.random.default_rng(0)
    X = [" ".join(generator.choice(WORDS, count % 9)) for count in range(300)]
    model = tk.SVC(kernel, n_jobs=1).fit(X[:40], np.arange(40) % 3)
    scores = model.decision_function(X)
    assert_array_equal(model.set_params(n_jobs=3).decision_function(X), scores)
    assert_allclose([model.decision_function([x])[0] for x in X[::13]], scores[::13], atol=1e-12)
    assert_array_equal(pickle.loads(pickle.dumps(model)).decision_function(X), scores)


def test_a_copy_of_pending_rows_holds_no_text():
    encoder = Ngrams()
    encoder.learn_and_encode(["play jazz"], [0], RUN, False)
    pending = encoder.encode(["play secret"], [0], RUN)
    for copied in (pickle.loads(pickle.dumps(pending)), tk.LinearKernel()._keep(pending)):
        assert type(copied) is SparseRows
        assert_array_equal(copied.tocsr().toarray(), pending.tocsr().toarray())


def test_a_refusal_names_its_text():
    model = tk.SVC(tk.SpectrumKernel(10**6, min_length=1, tokens="words")).fit(["a", "b"], [0, 1])
    with pytest.raises(ValueError, match=r"example 1: .* limit of 1 GB"):
        model.predict(["a", "a " * 10**4])
    with pytest.raises(ValueError, match=r"example 1: .*surrogates"):
        model.predict(["a", "\ud800"])
