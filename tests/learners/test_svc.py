import enum
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import treekernels as tk
from samples import labelled_trees
from strategies import tree_kernels, trees


@given(
    tree_kernels(normalize=True) | st.just(tk.SubsetTreeKernel(normalize=False)),
    st.lists(trees(), min_size=20, max_size=20),
    st.lists(trees(st.sampled_from("abc")), max_size=5),
    st.sampled_from([2, 3, 20]),
)
def test_the_scorer_equals_the_kernel_expansion(kernel, X, queries, classes):
    model = tk.SVC(kernel).fit(X, np.arange(20) % classes)
    assert model.support_vectors_ == [X[row] for row in model.support_]
    expected = kernel(queries, model.support_vectors_) @ model.dual_coef_.T + model.intercept_
    expected = expected[:, 0] if classes == 2 else expected
    assert_allclose(model.decision_function(queries), expected, atol=1e-10)


def test_a_support_set_of_several_blocks():
    rng = np.random.default_rng(0)
    X = [tk.Tree("A", [f"w{n}" for n in rng.integers(9000, size=3000)]) for _ in range(100)]
    kernel = tk.SubsetTreeKernel(leaves=True)
    model = tk.SVC(kernel).fit(X, np.arange(100) % 3)
    expected = kernel(X, model.support_vectors_) @ model.dual_coef_.T + model.intercept_
    assert_allclose(model.decision_function(X), expected, atol=1e-10)


def test_one_vs_all_is_a_binary_problem_per_class(model, questions):
    X, y = questions
    scores = model.decision_function(X)
    assert_array_equal(model.predict(X), model.classes_[scores.argmax(axis=1)])
    for column, label in enumerate(model.classes_):
        binary = clone(model).fit(X, np.array(y) == label)
        assert_allclose(binary.decision_function(X), scores[:, column], atol=1e-10)


def test_scores_do_not_depend_on_the_batch(model):
    X, _ = labelled_trees(9000, seed=1)
    scores = model.decision_function(X)
    assert_array_equal(model.decision_function(X[-3:]), scores[-3:])
    assert_array_equal(model.decision_function(map(str, X)), scores)
    assert_array_equal(model.decision_function(pd.Series(X, range(9000, 0, -1))), scores)
    assert model.predict([]).shape == (0,)
    with pytest.raises(ValueError, match="example 9000, line 1"):
        model.predict([*X, "(a"])


def test_precomputed_equals_the_kernel(model, questions):
    X, y = questions
    gram = model.kernel(X, list(X))
    precomputed = tk.SVC("precomputed", C=10).fit(np.asfortranarray(gram), y)
    assert_allclose(precomputed.decision_function(gram), model.decision_function(X), atol=1e-9)
    assert cross_val_score(precomputed, gram, y).min() > 0.9
    with pytest.raises(ValueError, match="square"):
        clone(precomputed).fit(gram[:, 1:], y)
    with pytest.raises(ValueError, match="features"):
        precomputed.predict(gram[:, 1:])


def test_weights_equal_repetition(questions):
    X, y = questions
    counts = np.arange(len(X)) % 4
    repeated = np.repeat(np.arange(len(X)), counts)
    model = tk.SVC(tk.SubsetTreeKernel(), C=0.3, tol=1e-9)
    weighted = clone(model).fit(X, y, sample_weight=counts)
    model.fit([X[row] for row in repeated], [y[row] for row in repeated])
    assert_allclose(weighted.decision_function(X), model.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("class_weight", ["balanced", {True: 1.5, False: 0.75}])
def test_class_weights_equal_sample_weights(questions, class_weight):
    X, y = questions[0], np.array(questions[1]) == "HUM"
    by_class = tk.SVC(tk.SubsetTreeKernel(), class_weight=class_weight).fit(X, y)
    by_sample = tk.SVC(tk.SubsetTreeKernel()).fit(X, y, np.where(y, 1.5, 0.75))
    assert_array_equal(by_class.dual_coef_, by_sample.dual_coef_)


Colour = enum.Enum("Colour", "RED GREEN")


@pytest.mark.parametrize(
    "y", [[7, -1], [True, False], ["кіт", "b"], [1.0, 2.0], [1, "1"], list(Colour), [b"a", b"b"]]
)
def test_any_label_type(y):
    X = ["(A b)", "(C d)"]
    model = tk.SVC(tk.SubsetTreeKernel()).fit(X, y)
    assert [(type(p), p) for p in model.predict(X).tolist()] == [(type(v), v) for v in y]
    assert model.score(X, y) == 1


def test_model_selection_on_a_list_of_trees(questions):
    model = tk.SVC(tk.SubsetTreeKernel(), C=10)
    assert cross_val_score(model, *questions).min() > 0.9
    search = GridSearchCV(model, {"kernel__lam": [30.0, 0.2]}, n_jobs=2).fit(*questions)
    assert search.best_estimator_.kernel.lam == 0.2
    assert model.kernel.lam == 0.4


def test_a_fitted_model_is_its_own(model, questions):
    X, y = list(questions[0]), questions[1]
    expected = model.decision_function(X)
    other = clone(model).fit(X, y).set_params(kernel__lam=0.9)
    X.reverse()
    for copy in (other, pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.decision_function(questions[0]), expected)
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({}, {"y": ["a", "a"]}, "only one class"),
        ({}, {"y": ["a"]}, "2 examples, but y has length 1"),
        ({}, {"y": ["a", None]}, "example 1: its label is missing"),
        ({}, {"y": pd.array(["a", None], "string")}, "example 1: its label is missing"),
        ({}, {"y": [0.5, 1.5]}, "continuous"),
        ({}, {"X": [], "y": []}, "no examples"),
        ({}, {"sample_weight": [1, 0]}, "only one class has a weight"),
        ({}, {"sample_weight": [1, -1]}, "example 1: sample_weight"),
        ({}, {"sample_weight": [1]}, "sample_weight has length 1"),
        ({"kernel__lam": 0}, {}, "lam must be greater than 0"),
        ({"kernel": "rbf"}, {}, "kernel must be"),
        ({"kernel": tk.RBFKernel}, {}, "kernel must be"),
        ({"C": 0}, {}, "C must"),
        ({"loss": "log"}, {}, "loss must"),
        ({"multiclass": "ovr"}, {}, "multiclass must"),
        ({"class_weight": {"c": 2}}, {}, "class_weight names 'c'"),
        ({"tol": 0}, {}, "tol must"),
        ({"cache_size": -1}, {}, "cache_size must"),
        ({"n_jobs": 0}, {}, "n_jobs must"),
    ],
)
def test_bad_input_is_named(parameters, arguments, message):
    model = tk.SVC(tk.SubsetTreeKernel()).set_params(**parameters)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(**{"X": ["(A b)", "(C d)"], "y": ["a", "b"], **arguments})


@pytest.mark.parametrize(
    ("kernel", "peers"), [(tk.SubsetTreeKernel(), 0.906), (tk.PartialTreeKernel(), 0.910)]
)
def test_trec_accuracy_is_the_peers(data, kernel, peers):
    train, test = (tk.read_examples(data / f"trec/const.{part}.tsv") for part in ("train", "test"))
    accuracy = tk.SVC(kernel, C=10).fit(train.X, train.y).score(test.X, test.y)
    assert accuracy == pytest.approx(peers, abs=0.004)
