from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, make_blobs
from sklearn.multiclass import OneVsOneClassifier

import treekernels as tk
from quadratic import primal_optimum
from samples import labelled_trees

seeds = st.integers(0, 999)
X, Y = make_blobs(80, centers=4, cluster_std=3, random_state=0)
BINARY = tk.SVC(tk.RBFKernel(0.1), tol=1e-9)


def test_all_vs_all_equals_scikit_learns_voting():
    model = clone(BINARY).set_params(multiclass="ava").fit(X, Y)
    expected = OneVsOneClassifier(BINARY).fit(X, Y).decision_function(X)
    assert model.dual_coef_.shape[0] == 6
    assert_allclose(model.decision_function(X), expected, atol=1e-6)
    assert_array_equal(model.set_params(multiclass="ova").predict(X), expected.argmax(axis=1))


@pytest.mark.parametrize(
    ("decoding", "distance"),
    [("hamming", lambda z: (1 - np.sign(z)) / 2), ("loss", lambda z: np.maximum(0, 1 - z))],
)
def test_a_users_code(decoding, distance):
    code = np.array([[1, 1, 0], [1, -1, -1], [-1, 0, 1], [-1, -1, -1]])
    model = clone(BINARY).set_params(multiclass="ecoc", code=code, decoding=decoding).fit(X, Y)
    bits = [clone(BINARY).fit(X[s != 0], s[s != 0]).decision_function(X) for s in code[Y].T]
    expected = -distance(np.transpose(bits)[:, None, :] * code).sum(axis=2)
    assert_allclose(model.decision_function(X), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "bits", "distance"), [(3, 3, 2), (6, 31, 16), (8, 30, 15), (40, 54, 17)]
)
def test_default_codes_are_well_separated(classes, bits, distance):
    model = tk.SVC("precomputed", multiclass="ecoc", random_state=0)
    code = model.fit(np.eye(classes), np.arange(classes)).code_
    assert code.shape == (classes, bits)
    assert min((a != b).sum() for a, b in combinations(code, 2)) >= distance
    assert len({tuple(column * column[0]) for column in code.T}) == bits
    assert_array_equal(model.predict(np.eye(classes)), np.arange(classes))
    assert_array_equal(model.fit(np.eye(classes), np.arange(classes)).code_, code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ([[1, 0], [0, 1], [1, 1], [1, 0]], "equal rows for the classes 0 and 3"),
        ([[1, 0], [0, 1]], "a row for each of the 4 classes"),
        (np.c_[np.eye(4), np.ones(4)], "column 4 of code"),
    ],
)
def test_bad_codes(code, message):
    with pytest.raises(ValueError, match=message):
        tk.SVC(tk.LinearKernel(), multiclass="ecoc", code=code).fit(X, Y)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, np.ndarray.tolist])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_multilabel_is_a_binary_problem_per_label(form, class_weight):
    labels = np.c_[Y < 1, X[:, 0] > 0, Y < 0, Y >= 0].astype(int)
    binary = clone(BINARY).set_params(class_weight=class_weight)
    model = clone(binary).fit(X, form(labels))
    expected = [clone(binary).fit(X, column).decision_function(X) for column in labels.T[:2]]
    assert_allclose(model.decision_function(X)[:, :2], np.transpose(expected), atol=1e-9)
    assert_array_equal(model.predict(X), np.c_[np.transpose(expected) > 0, labels[:, 2:]])
    assert model.score(X, model.predict(X)) == 1
    with pytest.raises(ValueError, match="multiclass='ova'"):
        model.set_params(multiclass="ava").fit(X, labels)


def joint_objective(weights, X, y, costs, slack):
    scores = X @ weights.T
    slacks = (1 - scores[np.arange(len(y)), y][:, None] + scores).clip(min=0)
    slacks[np.arange(len(y)), y] = 0
    return np.square(weights).sum() / 2 + costs @ (
        slacks.max(1) if slack == "max" else slacks.sum(1)
    )


@given(seeds, st.integers(2, 4), st.sampled_from(["per_class", "max"]), st.booleans())
def test_the_joint_problem_reaches_a_general_solvers_objective(seed, classes, slack, has_bias):
    rng = np.random.default_rng(seed)
    X, y, costs = rng.normal(size=(9, 2)).round(), np.arange(9) % classes, rng.choice([0.1, 3], 9)
    model = tk.MulticlassSVC(tk.LinearKernel(), slack=slack, fit_intercept=has_bias, tol=1e-7)
    weights = np.c_[model.fit(X, y, costs).coef_, model.intercept_]
    X = np.c_[X, np.full(9, has_bias)]
    wrong = [(i, k) for i in range(9) for k in range(classes) if k != y[i]]
    rows = [np.kron(np.eye(classes)[y[i]] - np.eye(classes)[k], X[i]) for i, k in wrong]
    owners = [i for i, _ in wrong]
    slacks = (owners, costs) if slack == "max" else (np.arange(len(rows)), costs[owners])
    expected = primal_optimum(rows, 1, *slacks)
    assert_allclose(joint_objective(weights, X, y, costs, slack), expected, rtol=1e-5)


@pytest.mark.parametrize("slack", ["per_class", "max"])
@pytest.mark.parametrize("is_linear", [True, False])
def test_large_joint_problems_close_the_duality_gap(slack, is_linear):
    rng = np.random.default_rng(0)
    y = np.arange(700) % 5
    X = rng.normal(size=(700, 30)) / 5 + np.eye(30)[y] / 2
    model = tk.MulticlassSVC(
        tk.LinearKernel() if is_linear else "precomputed", slack=slack, tol=1e-6
    )
    model.fit(X if is_linear else X @ X.T, y)
    X = np.c_[X, np.ones(700)]
    weights = model.dual_coef_ @ X[model.support_]
    own = model.dual_coef_[y[model.support_], np.arange(len(model.support_))]
    dual = own.sum() - np.square(weights).sum() / 2
    assert_allclose(joint_objective(weights, X, y, np.ones(700), slack), dual, rtol=1e-5)


@given(seeds, st.sampled_from([0, 0.3, 9]))
def test_svr_reaches_a_general_solvers_objective(seed, epsilon):
    rng = np.random.default_rng(seed)
    X, y, costs = rng.normal(size=(10, 3)), rng.normal(size=10) + 5, rng.choice([0.1, 3], 10)
    model = tk.SVR(tk.LinearKernel(), epsilon=epsilon, tol=1e-8).fit(X, y, costs)
    errors = (np.abs(y - model.predict(X)) - epsilon).clip(min=0)
    rows = np.c_[X, np.ones(10)]
    expected = primal_optimum(
        np.r_[rows, -rows], np.r_[y, -y] - epsilon, np.arange(20) % 10, costs, free=1
    )
    assert_allclose(np.square(model.coef_).sum() / 2 + costs @ errors, expected, atol=1e-5)


def test_large_svr_equals_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    y = X[:, 0] + np.sin(X[:, 1]) + rng.normal(size=400) / 4
    for kernel, name in [(tk.LinearKernel(), "linear"), (tk.RBFKernel(0.3), "rbf")]:
        expected = svm.SVR(kernel=name, gamma=0.3, tol=1e-7).fit(X, y).predict(X)
        assert_allclose(tk.SVR(kernel, tol=1e-7).fit(X, y).predict(X), expected, atol=1e-3)


def test_calibrated_probabilities_on_trees(model, questions):
    X, y = questions
    calibrated = CalibratedClassifierCV(model, cv=3).fit(X[:90], y[:90])
    probabilities = calibrated.predict_proba(X[90:])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert calibrated.predict(X[90:]).tolist() == y[90:]
    assert probabilities.max(axis=1).mean() > 0.7


@pytest.mark.parametrize("slack", ["per_class", "max"])
def test_equal_examples_of_different_classes_take_no_more_steps_as_c_grows(slack):
    trees, labels = labelled_trees(60)[0] * 2, np.random.default_rng(0).integers(0, 3, 120)
    for C in (1e3, 1e6):
        model = tk.MulticlassSVC(tk.SubsetTreeKernel(), C=C, slack=slack).fit(trees, labels)
        assert model.n_iter_ < 30_000


@pytest.mark.parametrize("kernel", [tk.LinearKernel(), "precomputed"])
def test_all_pairs_of_many_classes_keep_only_the_coefficients_in_use(kernel, tmp_path):
    classes = 140
    points = np.random.default_rng(0).normal(size=(2 * classes, 6))
    X, y = points if callable(kernel) else points @ points.T, np.arange(2 * classes) % classes
    model = tk.SVC(kernel, multiclass="ava", tol=1e-9).fit(X, y)
    tk.save(model, path := tmp_path / "m.tkm")
    assert path.stat().st_size < model.dual_coef_.nbytes / 20
    assert model.code_.shape == (classes, len(model.dual_coef_))
    peer = svm.SVC(kernel="linear", tol=1e-9, break_ties=True).fit(points, y)
    assert np.mean(tk.load(path).predict(X) == peer.predict(points)) > 0.99


@pytest.mark.parametrize("slack", ["per_class", "max"])
@pytest.mark.parametrize("kind", ["linear", "precomputed"])
@pytest.mark.parametrize("count", [150, 450])
def test_the_joint_solver_takes_no_more_steps_far_from_the_origin(count, kind, slack):
    X, y = load_digits(return_X_y=True)
    X, y = (X[:count] - X[:count].mean(axis=0)) / 8, y[:count]

    def steps(X):
        kernel, X = (tk.LinearKernel(), X) if kind == "linear" else (kind, X @ X.T)
        return tk.MulticlassSVC(kernel, slack=slack).fit(X, y).n_iter_

    assert steps(X + 100) < 4 * steps(X)
