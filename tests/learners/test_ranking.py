from itertools import permutations

import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.model_selection import GridSearchCV, GroupKFold

import treekernels as tk
from quadratic import primal_optimum
from samples import labelled_trees

losses = st.sampled_from(["hinge", "squared_hinge"])


def queries(seed, count, width=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    y = (X[:, 0] + rng.normal(size=count)).round().clip(-1, 1) + 1
    qid = rng.integers(count // 5, size=count) * 7
    y[:2], qid[:2] = (0, 2), 0
    return X, y, qid


def differences(X, y, qid):
    pairs = permutations(range(len(y)), 2)
    return np.array([X[i] - X[j] for i, j in pairs if qid[i] == qid[j] and y[i] > y[j]])


@given(st.integers(0, 999), losses)
def test_rank_svm_reaches_a_general_solvers_objective(seed, loss):
    X, y, qid = queries(seed, 12)
    [w] = tk.RankSVM(tk.LinearKernel(), C=0.7, loss=loss, tol=1e-8).fit(X, y, qid=qid).coef_
    rows, is_squared = differences(X, y, qid), loss == "squared_hinge"
    reached = w @ w / 2 + 0.7 * ((1 - rows @ w).clip(min=0) ** (1 + is_squared)).sum()
    expected = primal_optimum(rows, 1, np.arange(len(rows)), [0.7] * len(rows), is_squared)
    assert_allclose(reached, expected, rtol=1e-5)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("width", [4, 600])
def test_rank_svm_equals_an_svm_on_explicit_differences(loss, width):
    X, y, qid = queries(0, 250, width)
    rows = differences(X, y, qid)
    explicit = tk.SVC(tk.LinearKernel(), C=0.5, loss=loss, tol=1e-8)
    expected = X @ explicit.fit(np.r_[rows, -rows], np.repeat([1, 0], len(rows))).coef_[0]
    for kernel, inputs in [(tk.LinearKernel(), X), ("precomputed", X @ X.T)]:
        model = tk.RankSVM(kernel, loss=loss, tol=1e-8).fit(inputs, y, qid=qid.astype(str))
        assert_allclose(model.predict(inputs), expected, atol=1e-5)


@given(st.integers(0, 999), losses, st.sampled_from([0, 30]))
def test_what_rivals_share_cancels(seed, loss, shared):
    """Sparse differences are written out if they are short, as they are with much shared."""
    X, y, qid = queries(seed, 250)
    context = np.random.default_rng(seed).normal(size=(qid.max() + 1, shared))[qid]
    model = tk.RankSVM(tk.LinearKernel(), C=0.1, loss=loss, tol=1e-8)
    expected = np.pad(model.fit(X, y, qid=qid).coef_[0], (0, shared))
    model.fit(sparse.csr_array(np.c_[X, context]), y, qid=qid)
    assert_allclose(model.coef_[0], expected, atol=1e-5)


def test_queries_without_pairs():
    X, model = [[0.0], [1.0], [5.0], [6.0]], tk.RankSVM(tk.LinearKernel())
    assert model.fit(X, [0, 1, 1, 1], qid=["a", "a", "b", "b"]).support_.tolist() == [0, 1]
    assert model.fit(X, [0, 0, 0, 1]).score(X, [0, 0, 0, 1]) == 1
    with pytest.raises(ValueError, match="no pair"):
        model.fit(X, [0, 0, 1, 1], qid=[1, 1, 2, 2])
    with pytest.raises(ValueError, match="qid has length 1"):
        model.fit(X, [0, 0, 1, 1], qid=[1])
    with pytest.raises(ValueError, match="the limit is 50,000,000"):
        model.fit(np.ones((20_000, 1)), np.arange(20_000))


def test_qid_reaches_fit_and_score_and_is_never_lost():
    X, y, qid = queries(0, 100)
    model, folds = tk.RankSVM(tk.LinearKernel()), GroupKFold(2)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(model, {"C": [1]}, cv=folds).fit(X, y, qid=qid, groups=qid)
    expected = [
        model.fit(X[a], y[a], qid=qid[a]).score(X[b], y[b], qid=qid[b])
        for a, b in folds.split(X, groups=qid)
    ]
    assert search.best_score_ == pytest.approx(np.mean(expected))
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        search.best_estimator_.score(X, y)


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1),
    st.none() | st.integers(1, 4),
)
def test_metrics_equal_scikit_learns(rows, k):
    y, scores = np.transpose([*rows, (1, 2)])
    ours = tk.ranking_scores(y, scores, k=k)
    assert ours.map == pytest.approx(metrics.average_precision_score(y > 0, scores))
    assert ours.ndcg == pytest.approx(metrics.ndcg_score([y], [scores], k=k))
    assert ours.mrr == 1 / (1 + ((y == 0) & (scores >= scores[y > 0].max())).sum())


def test_metrics_per_query():
    ours = tk.ranking_scores([1, 0, 0, 1, 0], [1, 9, 2, 1, 0], list("acabb"))
    assert {query: own.reciprocal_rank for query, own in ours.per_query.items()} == {
        "a": 0.5,
        "b": 1,
    }
    assert ours.map == 0.75


def n_best(count, seed):
    """The best candidate begins with "who". There are lists of one, and of equal losses."""
    trees, labels = labelled_trees(3 * count, seed)
    order = np.random.default_rng(seed).permuted(np.arange(3 * count).reshape(-1, 3), axis=1)
    lists = [*order, [0], [1, 2]]
    return [[trees[i] for i in own] for own in lists], [
        [labels[i] != "HUM" for i in own] for own in lists
    ]


@pytest.mark.parametrize("options", [{}, {"pairs": "all"}, {"learner": "perceptron"}])
def test_reranker_learns_from_trees(options):
    model = tk.Reranker(tk.SubsetTreeKernel(), **options).fit(*n_best(30, 0))
    X, y = n_best(20, 1)
    is_best = [own[chosen] == min(own) for own, chosen in zip(y, model.predict(X), strict=True)]
    assert model.score(X, y) == np.mean(is_best) > 0.9
    assert model.predict([]).shape == (0,)


def test_reranker_equals_an_svm_on_the_preference_kernel():
    X, y = n_best(15, 0)
    kernel = tk.PartialTreeKernel()
    pairs = [
        (own[np.argmin(loss)], other)
        for own, loss in zip(X[:15], y, strict=False)
        for other, bad in zip(own, loss, strict=True)
        if bad
    ]
    explicit = tk.SVC(tk.PreferenceKernel(kernel), C=0.5, tol=1e-9)
    explicit.fit(pairs + [pair[::-1] for pair in pairs], np.repeat([1, 0], len(pairs)))
    scores = tk.Reranker(kernel, tol=1e-9).fit(X, y).decision_function(pairs)
    assert_allclose([a - b for a, b in scores], explicit.decision_function(pairs), atol=1e-6)


def test_reranking_perceptron_equals_its_transcription():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(12, 4, 3)), rng.integers(3, size=(12, 4)) + np.array([0, 0, 0, 3])
    random, w, history = np.random.RandomState(0), np.zeros(3), []
    for number in np.concatenate([random.permutation(12) for _ in range(5)]):
        best = X[number][y[number].argmin()]
        rival = max(X[number][y[number] > y[number].min()], key=w.__matmul__)
        w = w + (best - rival) * (w @ rival >= w @ best)
        history.append(w)
    model = tk.Reranker(tk.LinearKernel(), learner="perceptron").fit(X, y)
    assert_allclose(model.decision_function(X), X @ np.mean(history, axis=0))


@pytest.mark.parametrize("learner", ["svm", "perceptron"])
def test_the_first_pass_score_is_a_feature_in_any_unit(learner):
    X, y = n_best(20, 0)
    X = [["(A b)"] * len(own) for own in X]
    chosen = []
    for unit, shift in [(1, 0), (1e-6, 0), (1000, -1e5)]:
        base = [shift - unit * np.array(own, float) for own in y]
        model = tk.Reranker(tk.SubtreeKernel(), learner=learner).fit(X, y, base)
        assert model.score(X, y, base) == 1
        chosen.append(model.base_weight_ * unit)
    assert_allclose(chosen, chosen[0])
    with pytest.raises(ValueError, match="fitted with base_scores"):
        model.predict(X)
    assert_array_equal(model.fit(X, y, [[0.1] * len(own) for own in X]).base_weight_, 0)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([["(A b)"], ["(A b)", "(A c)"]], [[0], [1, 1]], "no pair"),
        ([["(A b)"], []], [[0], []], "list 1 holds no candidates"),
        (["(A b)"], [[0]], "list 0 must hold candidates"),
        ([["(A b)", "(A c)"]], [[0]], "list 0: .*y has length 1"),
        ([["(A b)", "(A c)"]], [[0, np.nan]], "list 0: .*NaN"),
        ([["(A b)", "(A c)"]], [], "y must have a list for each"),
    ],
)
def test_bad_lists(X, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tk.Reranker(tk.SubtreeKernel()).fit(X, y)


def test_preferences_that_contradict_each_other_take_few_steps():
    trees = ["(A a)", "(A b)", "(A b)", "(A c)", "(A c)", "(A a)"]
    model = tk.RankSVM(tk.SubsetTreeKernel(), C=1e6).fit(trees, [1, 0] * 3, [0, 0, 1, 1, 2, 2])
    assert model.n_iter_ < 5000
    assert_allclose(model.predict(trees), 0, atol=1e-2)
