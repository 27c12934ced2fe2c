import operator
import threading

import nltk
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from naive import assert_every_path_is_right
from samples import full_binary, labelled_trees
from strategies import string_kernels, tree_kernels, trees, vector_kernels


def equal_lengths(X, Y):
    return [[float(len(x["text"]) == len(y["text"])) for y in Y] for x in X]


small_trees = trees(max_nodes=4)
vectors = st.lists(st.integers(-2, 2), min_size=2, max_size=2)
examples = st.fixed_dictionaries(
    {
        "tree": small_trees,
        "text": st.text("ab", max_size=4),
        "vector": vectors,
        "forest": st.lists(st.none() | small_trees, max_size=3),
        "vectors": st.lists(st.none() | vectors, max_size=3),
        "pair": st.tuples(vectors, vectors),
    }
)
modes = st.sampled_from(["positional", "all"])
basic = st.one_of(
    tree_kernels().map(lambda k: k.on("tree")),
    string_kernels().map(lambda k: k.on("text")),
    vector_kernels().map(lambda k: k.on("vector")),
    st.builds(tk.ForestKernel, tree_kernels(), mode=modes).map(lambda k: k.on("forest")),
    st.builds(tk.ForestKernel, vector_kernels(), mode=modes).map(lambda k: k.on("vectors")),
    st.just(tk.PreferenceKernel(tk.PolynomialKernel()).on("pair")),
)


def expressions(others):
    return st.recursive(
        basic,
        lambda parts: st.one_of(
            st.builds(operator.add, parts, parts | others),
            st.builds(operator.mul, parts | others | st.sampled_from([0, 0.3, 2]), parts),
            st.builds(operator.pow, parts, st.integers(1, 3)),
            parts.map(lambda k: k.normalized()),
            parts.map(lambda k: k.gaussian(0.3)),
        ),
        max_leaves=4,
    )


batches = st.lists(examples, min_size=1, max_size=3)


@given(expressions(st.just(equal_lengths)), batches, batches)
def test_random_expressions_equal_their_definitions(kernel, X, Y):
    assert_every_path_is_right(kernel, X, Y)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(expressions(st.nothing()), st.lists(examples, min_size=2, max_size=4))
def test_random_expressions_survive_a_model_file(tmp_path, kernel, X):
    model = tk.SVC(kernel, max_iter=100).fit(X, np.arange(len(X)) % 2)
    tk.save(model, tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm")
    assert loaded.kernel == kernel == clone(kernel)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))


@pytest.fixture(scope="module")
def frame():
    X, y = labelled_trees(600)
    words = [" ".join(tree.leaves()) for tree in X]
    columns = {"tree": X, "text": words, "a": np.arange(600) % 7, "b": 1.0, "unused": object()}
    return pd.DataFrame(columns, index=range(600, 0, -1)), y


def test_large_matrices_of_expressions_are_symmetric_by_panels(frame):
    X = [{**row, "both": [row["tree"], None, row["tree"]]} for row in frame[0].to_dict("records")]
    forest = tk.ForestKernel(tk.SubsetTreeKernel()).on("both")
    kernel = (forest + tk.SubsequenceKernel(2).on("text") * tk.RBFKernel().on(["a"])).normalized()
    assert_allclose(kernel(X), kernel(X, list(X)), rtol=1e-12)


def test_data_frames_are_rows_of_views(frame, tmp_path):
    X, y = frame
    kernel = tk.SubsetTreeKernel().on("tree") + 0.5 * tk.RBFKernel().on(["a", "b"])
    assert_array_equal(kernel(X), kernel(X.to_dict("records")))
    assert kernel.pair(X.iloc[0], X.iloc[1]) == pytest.approx(kernel(X[:2])[0, 1])
    grid = {"kernel__k1__kernel__lam": [30, 0.3], "kernel__k2__weight": [0.1]}
    search = GridSearchCV(tk.SVC(kernel), grid, cv=2).fit(X[:90], y[:90])
    assert search.best_params_["kernel__k1__kernel__lam"] == 0.3
    tk.save(search.best_estimator_, tmp_path / "m.tkm")
    assert tk.load(tmp_path / "m.tkm").score(X, y) == 1


def test_a_model_keeps_its_own_copy_of_views(tmp_path):
    X = [{"t": nltk.Tree("A", [word]), "v": np.array([x])} for word, x in [("b", 1.0), ("c", -1.0)]]
    model = tk.SVC(tk.SubtreeKernel().on("t") + tk.LinearKernel().on("v")).fit(X, [0, 1])
    X[0]["v"] *= -9
    tk.save(model, tmp_path / "m.tkm")
    for copy in (model, tk.load(tmp_path / "m.tkm")):
        assert copy.decision_function([{"t": "(A b)", "v": [1]}]) == pytest.approx(-1)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([{"t": ["(A b)"]}, {"u": 1}], r"example 1 has no view 't': it has \['u'\]"),
        ([{"t": ["(A b)"]}, "(A b)"], "example 1 has no view 't': it is a str"),
        (pd.DataFrame({"u": [1]}), "example 0 has no view 't'"),
        (pd.DataFrame({"t": [["(A b)"], None]}), "example 1: its view 't' is missing"),
        ([{"t": ["(A b)"] * 2}, {"t": [None, "(A"]}], "example 1, line 1, column 1"),
        ([{"t": "(A b)"}], "example 0: expected a list of members, not one str"),
    ],
)
def test_bad_views_are_named(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tk.ForestKernel(tk.SubtreeKernel()).on("t")(X)


def test_operators():
    k = tk.LinearKernel()
    assert sum([k, k]) == k + k
    assert np.float64(2) * k == k * 2
    assert (
        repr((0.5 * k + k.on("v")) ** 2)
        == "(((0.5 * LinearKernel()) + LinearKernel().on('v')) ** 2)"
    )
    for bad, message in [(-1 * k, "weight must"), (k**0.5, "exponent must")]:
        with pytest.raises((ValueError, TypeError), match=message):
            bad([[1]])
    with pytest.raises(ValueError, match="example 0: expected a pair"):
        tk.PreferenceKernel(k)([[[1]]])


def test_normalized_avoids_overflow_on_a_basic_kernel():
    kernel = tk.SubsetTreeKernel(1, normalize=False).on(0).normalized()
    assert kernel([[full_binary(11)]]) == pytest.approx(1)


def test_a_function_is_a_kernel(tmp_path):
    threads = set()

    def dot(X, Y):
        threads.add(threading.get_ident())
        return X @ Y.T

    X = np.random.default_rng(0).normal(size=(1200, 3))
    model = tk.SVC(dot, tol=1e-8, n_jobs=3).fit(X, X[:, 0] > X[:, 1] ** 2)
    linear = clone(model).set_params(kernel=tk.LinearKernel()).fit(X, X[:, 0] > X[:, 1] ** 2)
    assert_allclose(model.decision_function(X), linear.decision_function(X), atol=1e-5)
    assert_allclose((dot + tk.LinearKernel())(X, n_jobs=3), 2 * X @ X.T, atol=1e-12)
    assert threads == {threading.get_ident()}
    with pytest.raises(TypeError, match="kernel function"):
        tk.save(model, tmp_path / "m.tkm")


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda X, Y: 1.0, ValueError, r"shape \(2, 2\)"),
        (lambda X, Y: np.full((2, 2), np.nan), ValueError, "example 0: .*NaN"),
        (lambda X, Y: {}["own"], KeyError, "own"),
    ],
)
def test_faults_of_a_function_come_through(function, error, message):
    with pytest.raises(error, match=message):
        tk.SVC(function).fit(["a", "b"], [0, 1])


@given(
    st.lists(trees(), min_size=2, max_size=6),
    st.sampled_from([0.3, 1.0]),
    st.sampled_from([0.0, 0.2, 1.0]),
    st.booleans(),
)
def test_training_on_written_out_features_equals_the_matrix(
    examples, decay, leaf_weight, normalize
):
    X = [{"tree": tree, "words": tree.leaves(), "size": [len(str(tree)) / 9]} for tree in examples]
    paths = tk.PartialTreeKernel(
        decay, mu=0.7, leaf_weight=leaf_weight, max_length=1, normalize=normalize
    )
    pairs = tk.SubsequenceKernel(2, lam=decay, normalize=normalize)
    kernel = (3 * paths.on("tree") + pairs.on("words")).normalized() + tk.LinearKernel().on("size")
    assert_every_path_is_right(paths, examples[:2], examples)
    y, gram = np.arange(len(X)) % 2, kernel(X)
    settings = {"loss": "squared_hinge", "tol": 1e-9}
    expected = tk.SVC("precomputed", **settings).fit(gram, y).decision_function(gram)
    assert_allclose(tk.SVC(kernel, **settings).fit(X, y).decision_function(X), expected, atol=1e-6)


def test_a_model_keeps_its_own_copy_of_a_tree_in_a_view():
    X = [{"t": nltk.Tree.fromstring(f"(A (B {word}))")} for word in "xy"]
    model = tk.SVC(tk.SubsetTreeKernel().on("t")).fit(X, [0, 1])
    X[0]["t"][0][0] = "y"
    assert model.decision_function([{"t": "(A (B x))"}]) < -0.1
