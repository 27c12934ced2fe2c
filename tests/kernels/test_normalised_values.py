"""`1 − K` is a distance: rounding never shows at the ends of a normalised kernel's range."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN

import treekernels as tk
from strategies import tree_kernels, trees

texts = st.text("abc", max_size=9)
vectors = st.lists(st.sampled_from([0, 0.1, 0.7, 3.3]), min_size=3, max_size=3)
raw_trees = tree_kernels(normalize=False)
kernels_and_examples = st.sampled_from(
    [
        (tree_kernels(normalize=True), trees()),
        (st.just(tk.SubsequenceKernel(3)), texts),
        (st.just(tk.SpectrumKernel(2, min_length=1)), texts),
        (st.just(tk.LinearKernel(normalize=True)), vectors),
        (st.just(tk.PolynomialKernel(3, normalize=True)), vectors),
        (st.builds(lambda a, b: (a + 0.3 * b).normalized(), raw_trees, raw_trees), trees()),
        (raw_trees.map(lambda k: tk.ForestKernel(k).normalized()), st.lists(trees(), max_size=3)),
        (raw_trees.map(lambda k: tk.PreferenceKernel(k).normalized()), st.tuples(trees(), trees())),
    ]
).flatmap(lambda both: st.tuples(both[0], st.lists(both[1], min_size=1, max_size=5)))


@given(kernels_and_examples)
def test_no_value_passes_1_and_copies_equal_the_diagonal(drawn):
    kernel, X = drawn
    diagonal = kernel.diag(X)
    assert set(diagonal) <= {0, 1}
    assert_array_equal(np.diag(kernel(X)), diagonal)
    for matrix in (kernel(X + X)[: len(X), len(X) :], kernel(X, list(X))):
        assert np.abs(matrix).max() <= 1
        assert_allclose(np.diag(matrix), diagonal, atol=1e-9)
    assert tk.KernelIndex(kernel).fit(X).query(X, 1)[0].max() <= 1


def test_dbscan_takes_the_distances():
    distances = 1 - tk.SubsetTreeKernel()(["(S (N b))", "(S (N b))", "(S (V c))"])
    assert distances[0, 1] == 0
    clusters = DBSCAN(0.1, min_samples=2, metric="precomputed").fit_predict(distances)
    assert clusters.tolist() == [0, 0, -1]


@given(tree_kernels(), trees())
def test_the_pair_of_a_tree_with_itself_is_the_zero_vector(inner, tree):
    kernel, X = tk.PreferenceKernel(inner).normalized(), [(tree, tree)]
    assert kernel.diag(X)[0] == kernel(X)[0, 0] == kernel(X, list(X))[0, 0] == 0


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_the_unit_of_word_similarities_does_not_matter(size):
    vectors = {"a": np.array([1.0, 0.0]), "b": np.array([0.6, 0.8])}
    matrix = np.array([[1, 0.6], [0.6, 1]])
    for similarity in (
        tk.WordSimilarity.from_vectors({word: size * row for word, row in vectors.items()}),
        tk.WordSimilarity.from_matrix(["a", "b"], size * matrix),
    ):
        assert similarity("a", "b") == pytest.approx(0.6)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("kind", [tk.SmoothedPartialTreeKernel, tk.SemanticTreeKernel])
def test_an_infinity_is_refused(kind, normalize):
    similarity = tk.WordSimilarity.from_matrix(["a", "b"], [[1, 1e200], [1e200, 1]])
    kernel = kind(similarity, lam=1e150, normalize=normalize)
    with pytest.raises(OverflowError, match="example"):
        kernel(["(S (N a) (N b) (N a))", "(S (N b) (N a) (N b))"])
