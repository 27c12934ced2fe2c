import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import treekernels as tk
from naive import assert_every_path_is_right
from strategies import string_kernels

sequences = st.text("abя", max_size=7) | st.lists(
    st.sampled_from(["a", "ab", "b", "", 1, "1", ("a", 1)]), max_size=6
)


@given(
    string_kernels(),
    st.lists(sequences, min_size=1, max_size=3),
    st.lists(sequences, min_size=1, max_size=20),
)
def test_string_kernels_equal_enumeration(kernel, X, Y):
    assert_every_path_is_right(kernel, X, Y)


def test_lodhi_example():
    assert tk.SubsequenceKernel(2, normalize=False).pair("cat", "car") == 0.5625


@pytest.mark.parametrize("kernel", [tk.SubsequenceKernel(), tk.SpectrumKernel(3, min_length=1)])
def test_symbols_are_characters_and_never_bytes(kernel):
    assert kernel.pair("кіт", "пес") == 0
    assert_allclose(kernel(["", "к"], ["", "к", ["к"], np.array(["к"])]), [[0] * 4, [0, 1, 1, 1]])
    with pytest.raises(TypeError, match=r"example 1: .* not bytes"):
        kernel(["a", b"a"])


def test_normalised_values_are_right_where_raw_ones_overflow():
    # With λ = 1, runs of one symbol share C(m, l) · C(n, l) subsequences of length l.
    def raw(m, n):
        return sum(math.comb(m, length) * math.comb(n, length) for length in range(1, 261))

    X, kernel = ["a" * 530, "a" * 525], tk.SubsequenceKernel(260, lam=1)
    expected = math.sqrt(raw(530, 525) ** 2 / (raw(530, 530) * raw(525, 525)))
    assert_allclose(kernel(X[:1], X[1:])[0, 0], expected, rtol=1e-10)
    with pytest.raises(OverflowError, match="example 0"):
        kernel.set_params(normalize=False).diag(X[:1])


def test_a_tiny_decay_keeps_its_digits():
    kernel = tk.SubsequenceKernel(3, min_length=3, lam=1e-90)
    assert_allclose(kernel(["abcd"], ["abc"]), math.sqrt(0.5))


def test_the_limit_on_ngrams_holds_for_a_whole_batch():
    # Each text alone has 40 MB of them.
    texts = np.random.default_rng(0).choice(list("acgt"), (30, 9000)).view("U9000").ravel().tolist()
    with pytest.raises(ValueError, match="up to example 24 pass the limit of 1 GB"):
        tk.SpectrumKernel(4500).diag(texts)


def test_limits_and_bad_parameters():
    for kernel in (tk.SubsequenceKernel(), tk.SubsequenceKernel(normalize=False)):
        with pytest.raises(ValueError, match="1e10 steps"):
            kernel(["a" * 50_000])
    with pytest.raises(ValueError, match="limit of 1 GB"):
        tk.SpectrumKernel(5000, min_length=1)(["a" * 5000])
    with pytest.raises(ValueError, match="min_length must be at most length"):
        tk.SpectrumKernel(2, min_length=3)(["a"])


@given(
    st.sampled_from([(1, 1), (1, 2), (2, 2)]),
    st.sampled_from([1e-12, 0.3, 1, 1.5]),
    st.booleans(),
    st.lists(sequences, min_size=1, max_size=3),
    st.lists(sequences, min_size=1, max_size=5),
)
def test_written_out_pairs_equal_enumeration(lengths, lam, normalize, X, Y):
    kernel = tk.SubsequenceKernel(lengths[1], min_length=lengths[0], lam=lam, normalize=normalize)
    assert_every_path_is_right(kernel, X, Y)


def test_a_very_long_sequence_on_either_side():
    kernel, short, long = tk.SubsequenceKernel(5, normalize=False), "ababa", "abcd" * 250_000
    assert_allclose(kernel([short], [long]), kernel([long], [short]))
