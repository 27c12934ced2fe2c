"""The solver, through `SVC` on precomputed matrices."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

import treekernels as tk
from samples import labelled_trees
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import NormalizedKernel

TOLERANCE = 1e-6


@st.composite
def problems(draw):
    """Both smaller and larger than one subproblem; with repeated points, and noise."""
    count = draw(st.sampled_from([2, 3, 10, 40, 300, 600]))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    points = rng.normal(size=(count, 4)).round(draw(st.sampled_from([0, 3])))
    signs = np.where(points[:, 0] + rng.normal(size=count) > 0, 1, -1)
    signs[:2] = 1, -1
    gram = rbf_kernel(points) if draw(st.booleans()) else points @ points.T / 4
    costs = draw(st.sampled_from([0.01, 1, 10])) * rng.choice([0.5, 1, 2], count)
    return gram, signs, costs


def coefficients(model, count):
    beta = np.zeros(count)
    beta[model.support_] = model.dual_coef_[0]
    return beta


@given(problems(), st.sampled_from(["hinge", "squared_hinge"]))
def test_kkt_conditions_and_the_dual_objective(problem, loss):
    gram, signs, costs = problem
    model = tk.SVC("precomputed", loss=loss, tol=TOLERANCE).fit(gram, signs, costs)
    beta = coefficients(model, len(signs))
    alpha, slack = signs * beta, 1 - signs * model.decision_function(gram)
    if loss == "squared_hinge":
        # The same as a hard margin on the kernel with a ridge.
        slack -= alpha / (2 * costs)
        gram, costs = gram + np.diag(0.5 / costs), np.full(len(signs), 1e9)
    assert abs(beta.sum()) < 1e-9
    assert ((alpha >= 0) & (alpha <= costs)).all()
    assert (slack[alpha < costs] <= TOLERANCE).all()
    assert (slack[alpha > 0] >= -TOLERANCE).all()

    peer = svm.SVC(kernel="precomputed", tol=TOLERANCE).fit(gram, signs, costs)
    ours, theirs = (signs @ b - b @ gram @ b / 2 for b in (beta, coefficients(peer, len(signs))))
    assert_allclose(ours, theirs, rtol=1e-6)


def test_the_cache_size_and_threads_change_nothing():
    X, y = labelled_trees(400)
    y = np.random.default_rng(0).permutation(y)
    first, *others = (
        tk.SVC(tk.SubsetTreeKernel(), C=10, cache_size=size, n_jobs=threads).fit(X, y)
        for size, threads in [(100, 1), (0.2, 3), (1e-6, 2)]
    )
    for other in others:
        assert_array_equal(other.dual_coef_, first.dual_coef_)
        assert_array_equal(other.intercept_, first.intercept_)


@settings(max_examples=6)
@given(st.integers(0, 99), st.sampled_from([("ova", 3), ("ova", 35), ("ava", 3)]), st.booleans())
def test_classes_solved_side_by_side_equal_those_solved_in_turn(seed, classes, is_normalised):
    (multiclass, count), kernel = classes, tk.SubsetTreeKernel(normalize=is_normalised)
    X, y = labelled_trees(700, seed)[0], np.random.default_rng(seed).integers(count, size=700)
    one, three = (tk.SVC(kernel, multiclass=multiclass, n_jobs=own).fit(X, y) for own in (1, 3))
    assert_array_equal(three.decision_function(X), one.decision_function(X))
    assert_array_equal(three.n_iter_, one.n_iter_)


def assert_is_optimal(model, X, signs, C):
    """On the exact kernel, whatever the solver has read."""
    alpha, slack = signs * coefficients(model, len(X)), 1 - signs * model.decision_function(X)
    assert (slack[alpha < C] <= model.tol).all()
    assert (slack[alpha > 0] >= -model.tol).all()


@settings(max_examples=12)
@given(st.integers(0, 99), st.sampled_from([1e-3, 2e-5, 1e-11]), st.sampled_from([1e-6, 0.3, 100]))
def test_rounded_rows_leave_the_solution_within_the_tolerance(seed, tolerance, cache_size):
    X, signs = labelled_trees(400, seed)[0], np.random.default_rng(seed).choice([-1, 1], 400)
    model = tk.SVC(tk.SubsetTreeKernel(), C=10, tol=tolerance, cache_size=cache_size)
    assert_is_optimal(model.fit(X, signs), X, signs, 10)


@pytest.mark.parametrize("classes", [2, 3])
def test_normalised_values_far_above_one_are_not_rounded(classes):
    points, y = np.random.default_rng(0).random((300, 1)), np.arange(300) % classes
    kernel = NormalizedKernel(as_kernel(lambda A, B: 1 + 9 * (np.asarray(A) != np.asarray(B).T)))
    plain = tk.SVC("precomputed").fit(kernel(points), y)
    assert_allclose(tk.SVC(kernel, n_jobs=2).fit(points, y).dual_coef_, plain.dual_coef_)


@pytest.mark.parametrize("kernel", [tk.SubsetTreeKernel(), tk.PartialTreeKernel()])
def test_a_corpus_too_large_for_the_cache_is_solved_without_rows(kernel):
    X, y = labelled_trees(16_001)
    signs = np.where((np.array(y) == y[0]) ^ (np.arange(len(y)) % 1000 == 1), 1, -1)
    one, two = (tk.SVC(kernel, cache_size=1, n_jobs=own).fit(X, signs) for own in (1, 2))
    assert_is_optimal(one, X, signs, 1)
    assert_array_equal(one.dual_coef_, two.dual_coef_)


def test_the_iteration_cap_warns(questions):
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = tk.SVC(tk.SubsetTreeKernel(), max_iter=3).fit(*questions)
    assert model.n_iter_.tolist() == [3, 3, 3]


@pytest.mark.parametrize("count", [30, 500])
def test_an_indefinite_matrix_ends(count):
    noise = np.random.default_rng(0).normal(size=(count, count))
    gram, y = noise + noise.T, np.arange(count) % 2
    assert np.isfinite(tk.SVC("precomputed").fit(gram, y).decision_function(gram)).all()
    with pytest.raises(ValueError, match="not positive semi-definite"):
        tk.SVC("precomputed", loss="squared_hinge").fit(gram, y)


@given(st.integers(0, 99), st.sampled_from([3, 300]), st.sampled_from(["hinge", "squared_hinge"]))
def test_the_linear_path_solves_the_same_problem(seed, width, loss):
    rng = np.random.default_rng(seed)
    X = rng.normal(1, size=(400, width)) * (rng.random((400, width)) < 3 / width)
    y, costs = X.sum(axis=1) + rng.normal(size=400) > 4, rng.choice([0, 0.1, 1], 400)
    linear = tk.SVC(tk.LinearKernel(), loss=loss, tol=1e-8).fit(sparse.csr_array(X), y, costs)
    general = tk.SVC("precomputed", loss=loss, tol=1e-8).fit(X @ X.T, y, costs)
    assert abs(linear.dual_coef_.sum()) < 1e-9
    assert_allclose(linear.coef_, general.dual_coef_ @ X[general.support_], atol=1e-5)
    assert_allclose(linear.decision_function(X), general.decision_function(X @ X.T), atol=1e-4)


def test_the_a9a_objective(data):
    train = tk.read_examples(data / "libsvm/a9a")
    model = tk.SVC(tk.RBFKernel(1 / 123)).fit(train.X, train.y)
    beta = model.dual_coef_[0]
    outputs = model.decision_function(model.support_vectors_) - model.intercept_
    assert beta @ outputs / 2 - np.abs(beta).sum() == pytest.approx(-11596.356, abs=0.005)
    test = tk.read_examples(data / "libsvm/a9a.t", n_features=123)
    assert model.score(test.X, test.y) == pytest.approx(0.8482, abs=2e-4)


@pytest.mark.parametrize("C", [1e-3, 1e-6])
def test_a_linear_problem_with_every_variable_at_a_bound(C):
    X, y = np.random.default_rng(0).normal(size=(300, 5)), np.arange(300) < 100
    found = tk.SVC(tk.LinearKernel(), C=C, tol=1e-9).fit(X, y).decision_function(X)
    exact = tk.SVC("precomputed", C=C, tol=1e-9).fit(X @ X.T, y).decision_function(X @ X.T)
    assert_allclose(found, exact, atol=1e-6)


@settings(max_examples=12)
@given(
    st.integers(0, 99), st.sampled_from(["hinge", "squared_hinge"]), st.sampled_from([0.03, 0.5])
)
def test_working_sets_end_at_the_optimum(seed, loss, share):
    """Texts with rare words and contradicting copies, more than one working set holds."""
    random, count = np.random.default_rng(seed), 2500
    words = random.zipf(1.3, (count, 8)).ravel() % 9000
    X = sparse.csr_matrix((np.ones(len(words)), (np.arange(len(words)) // 8, words)))
    X = normalize(X)[np.r_[:count, :300]]
    scores = X @ random.normal(size=X.shape[1]) + 0.3 * random.normal(size=X.shape[0])
    signs = np.where(scores < np.quantile(scores, share), 1, -1)
    model = tk.SVC(tk.LinearKernel(), C=3, loss=loss).fit(X, signs)
    alpha = np.zeros(len(signs))
    alpha[model.support_] = model.dual_coef_[0] * signs[model.support_]
    slopes = 1 - signs * (X @ (X.T @ (alpha * signs)) + model.intercept_)
    slopes -= alpha / 6 if loss == "squared_hinge" else 0
    assert abs(alpha @ signs) < 1e-9
    assert slopes[(alpha < 3) | (loss == "squared_hinge")].max() < model.tol
    assert slopes[alpha > 0].min() > -model.tol
    assert model.n_iter_[0] < 300 * len(signs)
