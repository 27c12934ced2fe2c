"""Hypothesis strategies. Alphabets are tiny, so that examples have much in common."""

import numpy as np
from hypothesis import strategies as st

import treekernels as tk

decays = st.sampled_from([0.1, 0.4, 1.0, 1.5])


@st.composite
def trees(draw, labels=None, max_nodes=8):
    """Leaves and inner nodes share their labels, which is where kernels tend to go wrong."""
    labels = st.sampled_from("aab") if labels is None else labels
    count = draw(st.integers(1, max_nodes))
    children = [[] for _ in range(count)]
    for node in range(count - 1, 0, -1):
        children[draw(st.integers(0, node - 1))].append(tk.Tree(draw(labels), children[node]))
    return tk.Tree(draw(labels), children[0])


# Nodes on both sides of the width at which PTK stops using its index.
wide_trees = st.builds(
    tk.Tree,
    st.just("a"),
    st.one_of(
        st.lists(trees(st.sampled_from("abcd"), 3), max_size=5),
        st.lists(trees(st.sampled_from("abc"), 3), min_size=15, max_size=19),
    ),
)


def partial_tree_kernels(normalize):
    return st.builds(
        tk.PartialTreeKernel,
        lam=decays,
        mu=decays,
        leaf_weight=st.sampled_from([1.0, 0.0, 0.2, 5.0]),
        max_length=st.sampled_from([None, 1, 2, 3, 17]),
        normalize=normalize,
    )


def tree_kernels(normalize=None):
    normalize = st.booleans() if normalize is None else st.just(normalize)
    return st.one_of(
        partial_tree_kernels(normalize),
        st.builds(tk.SubsetTreeKernel, lam=decays, leaves=st.booleans(), normalize=normalize),
        st.builds(tk.SubtreeKernel, lam=decays, normalize=normalize),
    )


WORDS = ["a:n", "b:n", "c:n", "a:v", "b:v", "x:n", "T"]


@st.composite
def similarities(draw):
    """Over WORDS, where x is unknown and T is no word; with negative values too."""
    vectors = np.random.default_rng(draw(st.integers(0, 20))).normal(size=(3, 20))[
        :, : draw(st.sampled_from([2, 20]))
    ]
    pattern = draw(st.sampled_from(["(?P<word>.):(?P<group>.)", "(?P<word>.):.", None]))
    words = WORDS[:3] if pattern is None else "abc"
    if draw(st.booleans()):
        return tk.WordSimilarity.from_matrix(words, vectors @ vectors.T, pattern)
    return tk.WordSimilarity.from_vectors(dict(zip(words, vectors, strict=True)), pattern)


def string_kernels():
    lengths = st.sampled_from([(1, 1), (1, 3), (2, 2), (2, 4), (3, 9)])
    subsequence = st.builds(
        lambda lengths, **rest: tk.SubsequenceKernel(lengths[1], min_length=lengths[0], **rest),
        lengths,
        lam=decays,
        normalize=st.booleans(),
    )
    spectrum = st.builds(
        lambda lengths, **rest: tk.SpectrumKernel(lengths[1], min_length=lengths[0], **rest),
        lengths,
        normalize=st.booleans(),
    )
    return subsequence | spectrum


def vector_kernels():
    return st.one_of(
        st.builds(tk.LinearKernel, normalize=st.booleans()),
        st.builds(
            tk.PolynomialKernel,
            st.integers(1, 4),
            gamma=decays,
            coef0=st.sampled_from([0, 1.5]),
            normalize=st.booleans(),
        ),
        st.builds(tk.RBFKernel, decays),
    )
