"""scikit-learn's contract on trees, where its own checks cannot go, and saving."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from samples import labelled_trees

KERNEL = tk.SubsetTreeKernel()
LEARNERS = {
    "ova": tk.SVC(KERNEL, C=10),
    "ava": tk.SVC(KERNEL, C=10, multiclass="ava"),
    "ecoc": tk.SVC(KERNEL, C=10, multiclass="ecoc", code=np.eye(3)),
    "multilabel": tk.SVC(KERNEL, C=10),
    "joint": tk.MulticlassSVC(KERNEL, C=10),
    "svr": tk.SVR(KERNEL, C=10),
    "rank": tk.RankSVM(KERNEL),
    "rerank": tk.Reranker(KERNEL),
    "averaged": tk.KernelPerceptron(KERNEL),
    "voted": tk.KernelPerceptron(KERNEL, variant="voted"),
}
every_learner = pytest.mark.parametrize("name", LEARNERS)


def task(name, count=90):
    X, labels = labelled_trees(count)
    grades = np.arange(count) % 3
    if name == "rerank":
        return [X[at : at + 3] for at in range(0, count, 3)], [[2, 0, 1]] * (count // 3)
    return X, {"multilabel": np.eye(3)[grades], "svr": grades, "rank": grades}.get(name, labels)


def outputs(model, X):
    return np.array(getattr(model, "decision_function", model.predict)(X))


@every_learner
def test_save_load_pickle_and_clone(name, tmp_path):
    X, y = task(name)
    model = clone(LEARNERS[name])
    with pytest.raises(NotFittedError):
        model.predict(X)
    assert model.fit(X, y) is model
    tk.save(model, tmp_path / "m.tkm")
    copies = [tk.load(tmp_path / "m.tkm"), pickle.loads(pickle.dumps(model))]
    for copy in [*copies, clone(model).set_params(n_jobs=1, cache_size=0.01).fit(X, y)]:
        assert_array_equal(outputs(copy, X), outputs(model, X))
        assert_array_equal(copy.predict(X), model.predict(X))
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
    loaded = tk.load(Path(__file__).parent / "models" / f"{name}-v1.tkm")
    assert_allclose(outputs(loaded, X), outputs(clone(LEARNERS[name]).fit(X, y), X), atol=0.01)
