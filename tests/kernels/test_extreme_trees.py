"""Trees that break other tools: deep, wide, or with values beyond float64."""

import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import treekernels as tk
from naive_trees import by_recursion
from samples import chain, full_binary


def test_the_deepest_tree_needs_no_stack():
    def build_use_and_drop():
        tree = tk.Tree("x")
        for _ in range(199_999):
            tree = tk.Tree("A", [tree])
        copies = [chain(199_999), pickle.loads(pickle.dumps(tree)), tk.Tree.parse(str(tree))]
        results.append(all(copy == tree and hash(copy) == hash(tree) for copy in copies))
        del tree
        results.append(True)

    results = []
    previous = threading.stack_size(1 << 18)
    thread = threading.Thread(target=build_use_and_drop)
    thread.start()
    threading.stack_size(previous)
    thread.join()
    assert results == [True, True]


def test_a_chain_thousands_deep():
    # Two nodes at heights i and j share min(i, j) − 1 fragments, or i if they are level.
    depth = 3000
    i, j = np.meshgrid(np.arange(1, depth + 1), np.arange(1, depth + 1))
    expected = (np.minimum(i, j) - 1 + (i == j)).sum()
    kernel, tree = tk.SubsetTreeKernel(1, normalize=False), chain(depth)
    assert kernel.pair(tree, tree) == kernel([tree])[0, 0] == expected


def test_a_node_with_hundreds_of_children():
    # Each of the 2^300 − 1 subsequences matches itself alone; then the root and the leaves.
    tree = tk.Tree("A", [f"w{number}" for number in range(300)])
    kernel = tk.PartialTreeKernel(1, mu=1, normalize=False)
    assert_allclose([kernel.pair(tree, tree), kernel([tree])[0, 0]], 2.0**300 + 300, rtol=1e-12)


def test_the_widest_tree():
    tree = tk.Tree("A", [f"w{number}" for number in range(199_999)])
    assert tk.SubsetTreeKernel(1, leaves=True, normalize=False)([tree])[0, 0] == 200_000
    assert tk.PartialTreeKernel(1, mu=1, normalize=False)([tree], ["(A w7)"])[0, 0] == 3


@pytest.fixture(scope="module")
def huge_and_small():
    huge = [full_binary(11), tk.Tree("A", [full_binary(10), full_binary(10, "y")])]
    return [full_binary(2), *huge, tk.Tree.parse("(A x y)"), full_binary(9), tk.Tree("z")]


@pytest.mark.parametrize("kernel", [tk.SubsetTreeKernel(1), tk.PartialTreeKernel(1, mu=1)])
def test_normalised_values_are_right_where_raw_ones_overflow(kernel, huge_and_small):
    X = huge_and_small
    expected = np.array([[by_recursion(kernel, a, b) for b in X] for a in X])
    assert_allclose(kernel(X), expected, rtol=1e-9, atol=1e-300)
    assert_allclose(kernel.pair(X[1], X[2]), expected[1, 2], rtol=1e-9)

    model = tk.SVC(kernel, C=10).fit(X, [0, 1, 2, 0, 1, 2])
    scores = expected[:, model.support_] @ model.dual_coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), scores, atol=1e-9)

    raw = clone(kernel).set_params(normalize=False)
    assert_allclose(raw([X[1]], [X[0]])[0, 0], by_recursion(raw, X[1], X[0]), rtol=1e-9)
    for compute in (raw, raw.diag):
        with pytest.raises(OverflowError, match=r"example 1: .*float64"):
            compute(X)


@pytest.mark.parametrize("lam", [1e-200, 1e200])
def test_extreme_decays(lam):
    kernel = tk.PartialTreeKernel(lam)
    X = [tk.Tree.parse(text) for text in ["(A b c d e)", "(A b x x e)", "(A (b c))"]]
    assert_allclose(kernel(X), [[by_recursion(kernel, a, b) for b in X] for a in X], atol=1e-12)


def test_too_many_nodes_are_refused():
    with pytest.raises(ValueError, match="200,000 nodes"):
        chain(200_000)
    with pytest.raises(ValueError, match="200,000 nodes"):
        full_binary(18)


def test_too_many_steps_are_refused():
    wide = tk.Tree("A", ["x"] * 150_000)
    for kernel, tree in [(tk.SubsetTreeKernel(), chain(150_000)), (tk.PartialTreeKernel(), wide)]:
        for normalize in (True, False):
            with pytest.raises(ValueError, match=r"example 1 .* limit .* 1e10 steps"):
                kernel.set_params(normalize=normalize)(["(a b)", tree])


def test_too_large_a_matrix_is_refused():
    with pytest.raises(ValueError, match=r"3,000,000 × 3,000,000 matrix needs .* memory"):
        tk.SubsetTreeKernel()([tk.Tree("a")] * 3_000_000)


def test_a_cap_costs_nothing_where_one_node_is_narrow():
    kernel, wide = tk.PartialTreeKernel(normalize=False), tk.Tree("r", ["x"] * 100_000)
    others = [tk.Tree("r", ["x"] * 3), tk.Tree("r", ["x"] * 17)]
    capped = clone(kernel).set_params(max_length=50_000)
    assert_allclose(capped([wide], others), kernel([wide], others))
    assert_allclose(capped.pair(wide, others[0]), kernel.pair(wide, others[0]))


def test_fragments_of_deep_and_wide_trees():
    deep, subtree = chain(100_000), tk.SubtreeKernel(normalize=False)
    assert tk.shared_fragments(subtree, deep, deep, 1) == [(chain(1), pytest.approx(0.4))]
    kernel, wide = tk.PartialTreeKernel(normalize=False), tk.Tree("r", ["x"] * 20_000)
    with pytest.warns(UserWarning, match="cut off"):
        tk.shared_fragments(kernel, "(r x x x)", wide)


def test_copies_of_a_wide_tree_cost_a_narrow_query_little():
    # Were the copies compared with each other, this would pass the limit on steps.
    kernel, wide = tk.PartialTreeKernel(0.1, mu=0.1, normalize=False), tk.Tree("A", ["x"] * 150_000)
    row = kernel(["(A x)"], [wide] * 3 + ["(A y)"] * 100)[0]
    assert_allclose(row, [kernel.pair("(A x)", wide)] * 3 + [kernel.pair("(A x)", "(A y)")] * 100)
