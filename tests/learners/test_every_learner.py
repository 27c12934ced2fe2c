"""scikit-learn's contract on trees, where its own checks cannot go."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from estimators import LEARNERS, outputs, task

every_learner = pytest.mark.parametrize("name", LEARNERS)


@every_learner
def test_fit_and_predict(name):
    X, y = task(name)
    model = clone(LEARNERS[name])
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert model.fit(X, y) is model
    cramped = clone(model).set_params(n_jobs=1, cache_size=0.01).fit(X, y)
    assert_array_equal(outputs(cramped, X), outputs(model, X))
    assert len(model.predict([])) == 0
    if is_classifier(model) and name != "multilabel":
        assert_array_equal(model.predict(X), model.classes_[outputs(model, X).argmax(axis=1)])


@every_learner
def test_grid_search_over_the_kernel(name):
    search = GridSearchCV(LEARNERS[name], {"kernel__lam": [0.1, 0.2]}, cv=3).fit(*task(name))
    assert search.best_score_ > 0.85


@every_learner
def test_a_weight_of_zero_removes_an_example(name):
    X, y = task(name)
    kept = len(X) - 6
    weighted = clone(LEARNERS[name]).fit(X, y, sample_weight=np.arange(len(X)) < kept)
    assert_allclose(outputs(weighted, X), outputs(clone(weighted).fit(X[:kept], y[:kept]), X))


@every_learner
def test_progress_reaches_its_end(name, capsys):
    clone(LEARNERS[name]).set_params(verbose=True).fit(*task(name))
    assert "training: 100%" in capsys.readouterr().err


@every_learner
def test_format_version_1_loads(name):
    X, y = task(name, 6)
    loaded = tk.load(Path(__file__).parents[1] / "models" / f"{name}-v1.tkm")
    assert_allclose(outputs(loaded, X), outputs(clone(LEARNERS[name]).fit(X, y), X), atol=0.01)
