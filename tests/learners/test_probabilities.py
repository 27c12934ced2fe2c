import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

import treekernels as tk
from treekernels.learners.svm.calibration import calibrate_classes
from treekernels.scoring.calibration import Calibration

RBF = tk.RBFKernel(0.05)
MODELS = [
    tk.SVC(RBF),
    tk.SVC(RBF, class_weight={0: 3}),
    tk.SVC(tk.LinearKernel(), loss="squared_hinge"),
    tk.SVC(RBF, multiclass="ava"),
    tk.SVC(RBF, multiclass="ecoc"),
    tk.MulticlassSVC(RBF),
    tk.MulticlassSVC(tk.LinearKernel(), C=0.1, slack="max"),
]


def noisy(classes):
    X, y = make_classification(2000, 8, n_informative=5, n_classes=classes, random_state=0)
    return X[:500], y[:500], X[500:], y[500:]


def temperature_scaling(plain, X, y, others):
    """The usual calibration that keeps every prediction: one factor on the decision values."""

    def chances(decisions, factor):
        columns = np.column_stack([-decisions, decisions]) if decisions.ndim == 1 else decisions
        return softmax(factor * columns, axis=1)

    held_out = cross_val_predict(plain, X, y, method="decision_function")
    best = minimize_scalar(lambda factor: log_loss(y, chances(held_out, factor)), bounds=(0, 20))
    return chances(clone(plain).fit(X, y).decision_function(others), best.x)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("plain", MODELS, ids=repr)
def test_probabilities_are_good_and_change_no_prediction(plain, classes):
    X, y, others, truth = noisy(classes)
    model = clone(plain).set_params(probability=True).fit(X, y)
    chances = model.predict_proba(others)
    assert_array_equal(
        model.decision_function(others), clone(plain).fit(X, y).decision_function(others)
    )
    assert_array_equal(chances.argmax(axis=1), model.predict(others))
    assert_allclose(chances.sum(axis=1), 1)
    loss = log_loss(truth, chances)
    assert loss < 1.05 * log_loss(truth, temperature_scaling(plain, X, y, others))
    # Platt's sigmoid also moves the threshold, which ours must keep. With two classes under RBF it
    # changes 1.5% of these predictions, and 4% with a class weight. There temperature scaling falls
    # behind it about as far as we do: by 4 to 5%, and by 17%.
    allowed = 1.2 if plain.class_weight else 1.07 if classes == 2 else 1.05
    platt = CalibratedClassifierCV(plain, ensemble=False).fit(X, y)
    assert loss < allowed * log_loss(truth, platt.predict_proba(others))


def test_a_known_curve_is_found():
    random = np.random.default_rng(0)
    decisions = random.normal(size=(20_000, 3))
    chances = softmax(np.where(decisions > 0, 3, 0.7) * decisions, axis=1)
    truth = (random.random((20_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    found = calibrate_classes(decisions, truth, np.ones(20_000)).probabilities(decisions)
    assert np.abs(found - chances).mean() < 0.01


@given(st.lists(st.sampled_from([-1e6, -1, -1e-300, 0, 1e-300, 1, 1 + 2e-16, 1e6]), min_size=3))
def test_rounding_never_changes_the_most_probable(values):
    decisions, knots = np.array(values), np.array([0.0, 1.0])
    single, by_label = np.full(3, 1e-3), np.full((len(values), 3), 1e-3)
    assert Calibration(knots, single).probabilities(decisions[None]).argmax() == decisions.argmax()
    assert_array_equal(Calibration(knots, single).probabilities(decisions).argmax(1), decisions > 0)
    assert_array_equal(
        Calibration(knots, by_label).probabilities(decisions[None])[0] > 0.5, decisions > 0
    )


def test_labels_without_signal_get_no_confidence():
    """Calibrated on its training examples' own scores, this model would be 0.38 from even odds.

    One draw of labels shows some signal by chance: over 20 draws Platt's sigmoid is 0.02 to 0.06
    from even odds, and 0.04 on average. So the bound is on a mean.
    """
    distances = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(600, 5)), random.integers(2, size=300)
        model = tk.SVC(tk.RBFKernel(1.0), C=100, probability=True).fit(X[:300], y)
        distances.append(np.abs(model.predict_proba(X[300:]) - 0.5).mean())
    assert np.mean(distances) < 0.05


def test_multilabel():
    X, y, others, truth = noisy(4)

    def labels(y):
        return np.column_stack([y < 2, y % 2, y == 3, np.zeros(len(y))]).astype(int)

    model = tk.SVC(RBF, C=3, probability=True).fit(X, labels(y))
    chances = model.predict_proba(others)
    assert_array_equal(chances > 0.5, model.predict(others))
    assert_allclose(chances.mean(axis=0), labels(truth).mean(axis=0), atol=0.05)


@pytest.mark.parametrize("y", ["ab", "abc", "aab", "aabbc", "aaaaaabbbbbbc"])
@pytest.mark.parametrize("plain", [MODELS[0], MODELS[3], MODELS[5]], ids=repr)
def test_classes_with_fewer_examples_than_folds(plain, y):
    X = 3.0 * np.array([[ord(label), 0.01 * at] for at, label in enumerate(y)]) - 290
    model = clone(plain).set_params(C=10, probability=True).fit(X, list(y))
    chances = model.predict_proba(X)
    assert "".join(model.classes_[chances.argmax(axis=1)]) == y
    assert chances.min() > 0


def test_a_weight_of_zero_removes_an_example():
    X, y, others, _ = noisy(2)
    model = tk.SVC(RBF, probability=True, tol=1e-8)
    weighted = clone(model).fit(X, y, np.arange(500) < 400).predict_proba(others)
    assert_allclose(weighted, model.fit(X[:400], y[:400]).predict_proba(others), atol=1e-6)


def test_a_model_without_probabilities_says_so():
    X, y, _, _ = noisy(2)
    model = tk.SVC(RBF, probability=True).fit(X, y).set_params(probability=False).fit(X, y)
    assert not hasattr(model, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=True"):
        model.set_params(probability=True).predict_proba(X)
