"""The index's short cuts, on corpora shaped like treebanks: a few skeletons, and rare words."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import treekernels as tk
from naive_trees import by_enumeration, by_recursion, features
from strategies import decays, tree_kernels, trees


def vary(tree, rng, change):
    """Gives new labels to most leaves and to a few inner nodes. Some recur, and most do not."""
    label = tree.label
    if rng.random() < change * (0.1 if tree.children else 1):
        label = f"w{int(40 * rng.random() ** 3)}"
    return tk.Tree(label, [vary(child, rng, change) for child in tree.children])


@st.composite
def treebanks(draw):
    """A corpus, and queries that are its trees, variations of them, and new mixtures."""
    phrases = draw(st.lists(trees(st.sampled_from("aabc"), 5), min_size=1, max_size=4))
    rng = random.Random(draw(st.integers(0, 1000)))

    def sentence():
        tree = tk.Tree("S", rng.choices(phrases, k=rng.randint(1, 2)))
        # A root with one child is folded into that child, wherever else its label may turn up.
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):
            tree = tk.Tree("ROOT", [tree, "a"] if rng.random() < 0.1 else [tree])
        return vary(tree, rng, 0.8)

    corpus = [sentence() for _ in range(24)]
    return corpus, [corpus[0], vary(corpus[1], rng, 0.3), sentence(), sentence()]


def naive_matrix(kernel, rows, columns):
    weights = [features(kernel, tree) for tree in rows + columns]
    raw = np.array([[sum(w * b[f] for f, w in a.items()) for b in weights] for a in weights])
    norms = np.sqrt(np.diag(raw)) if kernel.normalize else np.ones(len(raw))
    return (raw / np.outer(*[np.where(norms > 0, norms, 1)] * 2))[: len(rows), len(rows) :]


@given(
    tree_kernels() | st.builds(tk.ShallowSemanticTreeKernel, decays, null_label=st.just("w0")),
    treebanks(),
)
def test_rows_and_scores_equal_fragment_enumeration(kernel, treebank):
    corpus, queries = treebank
    expected = naive_matrix(kernel, queries, corpus)
    assert_allclose(kernel(queries, corpus), expected, rtol=1e-11)

    model = tk.KernelPerceptron(kernel).fit(corpus, np.arange(24) % 3)
    scores = expected[:, model.support_] @ model.dual_coef_.T + model.intercept_
    assert_allclose(model.decision_function(queries), scores, atol=1e-10 * (1 + expected.max()))


@pytest.mark.parametrize("kernel", [tk.SubsetTreeKernel(), tk.PartialTreeKernel()])
def test_a_query_too_wide_for_the_scratch_space(kernel):
    corpus = [
        tk.Tree("P", [tk.Tree("N", [f"w{i}"]), tk.Tree("N", [f"w{j}"])])
        for i in range(70)
        for j in range(70)
    ]
    # Each child is new to the memo, and keeps a vector of 4,900 alive until the root is done.
    child = tk.Tree.parse("(P (N w1) (N w2))")
    query = tk.Tree("S", [child] * 2000)
    kernel.set_params(normalize=False)
    expected = [2000 * by_enumeration(kernel, child, tree) for tree in corpus[:200]]
    assert_allclose(kernel([query], corpus)[0, :200], expected, rtol=1e-11)
    assert_allclose(by_recursion(kernel, query, corpus[72]), expected[72], rtol=1e-11)
