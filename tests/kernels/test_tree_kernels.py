import csv
import gzip
import re

import nltk
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.base import clone

import treekernels as tk
from naive_trees import by_enumeration, by_recursion
from samples import labelled_trees
from strategies import partial_tree_kernels, tree_kernels, trees, wide_trees

batches = st.lists(trees(), min_size=1, max_size=5)


@settings(max_examples=3 * settings().max_examples)
@given(tree_kernels(), batches, batches)
def test_every_path_equals_fragment_enumeration(kernel, X, Y):
    expected = [[by_enumeration(kernel, x, y) for y in Y] for x in X]
    assert_allclose(kernel(X, Y), expected, rtol=1e-12)
    assert_allclose([[kernel.pair(x, y) for y in Y] for x in X], expected, rtol=1e-12)
    assert_allclose(kernel(X + Y)[: len(X), len(X) :], expected, rtol=1e-12)
    assert_allclose(kernel.diag(X), [by_enumeration(kernel, x, x) for x in X], rtol=1e-12)


@given(partial_tree_kernels(st.just(False)), wide_trees, st.lists(wide_trees, max_size=3))
def test_wide_nodes_equal_the_recursion(kernel, x, Y):
    expected = [by_recursion(kernel, x, y) for y in Y]
    assert_allclose(kernel([x], Y)[0], expected, rtol=1e-12)
    assert_allclose([kernel.pair(y, x) for y in Y], expected, rtol=1e-12)


@given(tree_kernels(), st.lists(trees(max_nodes=20), min_size=1, max_size=12))
def test_matrices_are_symmetric_and_positive_semi_definite(kernel, X):
    gram = kernel(X, list(X))
    assert_allclose(gram, gram.T, rtol=1e-12)
    assert np.linalg.eigvalsh(gram)[0] >= -1e-10 * gram.max()
    assert_array_equal(kernel(X), kernel(X).T)


@pytest.mark.parametrize("kernel", [tk.SubsetTreeKernel(), tk.PartialTreeKernel()])
def test_values_do_not_depend_on_panels_blocks_or_threads(kernel):
    X, _ = labelled_trees(16_000)
    some = X[:1100]
    gram = kernel(some, n_jobs=1)
    assert_array_equal(kernel(some, n_jobs=3), gram)
    assert_allclose(kernel(some, list(some)), gram, rtol=1e-12)
    assert_allclose(kernel(X[:2], X), kernel(X, X[:2]).T, rtol=1e-12)


def test_oracle(data):
    kernels = {
        "ST": tk.SubtreeKernel(),
        "SST": tk.SubsetTreeKernel(),
        "SST+leaves": tk.SubsetTreeKernel(leaves=True),
        "PTK": tk.PartialTreeKernel(),
        "PTK_max5": tk.PartialTreeKernel(max_length=5),
        "PTK_tf5": tk.PartialTreeKernel(leaf_weight=5),
    }
    with (data / "oracle/tree_kernels.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(rows) > 900
    for row in rows:
        kernel = kernels[row["kernel"]].set_params(lam=float(row["lambda"]), normalize=False)
        if row["mu"] != "NA":
            kernel.set_params(mu=float(row["mu"]))
        a, b = row["tree1"], row["tree2"]
        values = [kernel.pair(a, b), kernel([a], [b])[0, 0]]
        assert_allclose(values, float(row["bruteforce_f64"]), rtol=1e-9, err_msg=str(row))


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("sstk", tk.SubsetTreeKernel(leaves=True)), ("ptk", tk.PartialTreeKernel(leaf_weight=5))],
)
def test_kelp_scores(data, name, kernel):
    text = gzip.decompress((data / "trec/kelp/TREC_10.coarse.klp.gz").read_bytes()).decode()
    X = re.findall(r"\|BT:grct\|(.*?)\|ET\|", text)
    expected = np.loadtxt(data / f"trec/kelp/{name}_scores.txt")
    assert_allclose(np.diagonal(kernel(X), 1), expected, atol=1e-6, rtol=0)


def test_strings_trees_and_nltk_trees_mix():
    text = "(S (NP (D a) (N cat)) (V sleeps))"
    X = [text, tk.Tree.parse(text), nltk.Tree.fromstring(text), nltk.Tree.fromstring(f"( {text})")]
    for batch in (X, tuple(X), iter(X), np.array([text] * 4)):
        assert_allclose(tk.PartialTreeKernel()(batch), np.ones((4, 4)))


def test_empty_batches():
    kernel = tk.SubsetTreeKernel()
    assert kernel([]).shape == (0, 0)
    assert kernel(["(a b)"], []).shape == (1, 0)
    assert kernel([], ["(a b)"]).shape == (0, 1)
    assert kernel.diag([]).shape == (0,)


def test_a_zero_self_kernel_normalises_to_zero():
    assert tk.SubsetTreeKernel()(["(a)", "(a b)"]).round(12).tolist() == [[0, 0], [0, 1]]
    assert tk.SubsetTreeKernel().diag(["(a)"]).tolist() == [0]


def test_kernels_serve_scikit_learn(questions):
    X, y = questions
    kernel = tk.PartialTreeKernel(0.3, mu=0.5)
    assert clone(kernel) == kernel != tk.PartialTreeKernel()
    assert svm.SVC(kernel=kernel, C=10).fit(X[:90], y[:90]).score(X[90:], y[90:]) > 0.9


@pytest.mark.parametrize(
    "X", ["(a b)", tk.Tree("a"), {"tree": "(a b)"}, nltk.Tree("a", ["b"]), {"(a b)"}, 3, None]
)
def test_what_is_no_batch_is_refused(X):
    with pytest.raises(TypeError, match="X must"):
        tk.SubsetTreeKernel()(X)


def test_a_bad_example_is_named():
    with pytest.raises(ValueError, match="example 2, line 1, column 1: unbalanced"):
        tk.SubsetTreeKernel()([tk.Tree("a"), "(a b)", "(a (b c)"])
    with pytest.raises(TypeError, match=r"example 1: .* not NoneType"):
        tk.SubsetTreeKernel()(["(a b)", None])


@pytest.mark.parametrize(
    "parameters",
    [
        {"lam": 0},
        {"lam": -1},
        {"lam": float("nan")},
        {"lam": "0.4"},
        {"mu": float("inf")},
        {"leaf_weight": -1},
        {"max_length": 0},
        {"max_length": 2.5},
        {"normalize": "no"},
    ],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(parameters))} must"):
        tk.PartialTreeKernel(**parameters)(["(a b)"])
