"""Pipelines and searches save, explain and run from the command line."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import treekernels as tk
from samples import labelled_trees

X, Y = labelled_trees(30)
LINEAR = tk.LinearKernel()


def fragments(*rest):
    return make_pipeline(tk.FragmentVectorizer(2), *rest)


MODELS = {
    "linear": fragments(tk.SVC(LINEAR, probability=True)),
    "rbf": fragments(tk.MulticlassSVC(tk.RBFKernel())),
    "landmarks": fragments(tk.Nystroem(tk.RBFKernel(), n_components=9), tk.SVC(LINEAR)),
    "nested": Pipeline([("a", fragments()), ("b", "passthrough"), ("c", tk.SVC(LINEAR))]),
    "tuned step": fragments(tk.TunedSVC(LINEAR, cv=2)),
    "search": GridSearchCV(fragments(tk.SVC(LINEAR)), {"fragmentvectorizer__depth": [1, 2]}, cv=2),
    "tuned": tk.TunedSVC(tk.SubsetTreeKernel(), cv=2),
}


@pytest.mark.parametrize("name", MODELS)
def test_it_saves_and_scores_from_the_command_line(name, cli, write, tmp_path):
    model, path = MODELS[name].fit(X[:24], Y[:24]), tmp_path / "m.tkm"
    tk.save(model, path)
    assert_array_equal(tk.load(path).decision_function(X), model.decision_function(X))
    printed = cli(f"predict {path} {write('x.mrg', chr(10).join(map(str, X)))} --scores")
    scores = np.loadtxt(printed.splitlines(), usecols=(1, 2, 3))
    assert_allclose(scores, model.decision_function(X), atol=1e-9)
    assert "HUM, LOC, NUM" in cli(f"info {path}")
    if name not in ("rbf", "landmarks"):
        explanation = tk.explain(tk.load(path), X[-1])
        assert explanation.node_scores.sum() + explanation.intercept == pytest.approx(
            max(scores[-1])
        )


def test_a_refit_pipeline_is_explained_anew():
    model = fragments(tk.SVC(LINEAR, C=10))
    for labels in (Y, Y[::-1]):
        assert tk.explain(model.fit(X, labels), X[0]).label == labels[0]


def test_a_foreign_part_is_named(tmp_path):
    model = fragments(MaxAbsScaler(), tk.SVC(LINEAR)).fit(X, Y)
    with pytest.raises(TypeError, match=r"step 'maxabsscaler' is a MaxAbsScaler.*pickle"):
        tk.save(model, tmp_path / "m.tkm")
    with pytest.raises(TypeError, match="maxabsscaler, svc do not fold"):
        tk.explain(model, X[0])
    with pytest.raises(NotFittedError):
        tk.save(fragments(tk.SVC(LINEAR)), tmp_path / "m.tkm")
    search = GridSearchCV(tk.SVC(tk.SubtreeKernel()), {"C": [1]}, refit=False).fit(X, Y)
    with pytest.raises(ValueError, match="refit=True"):
        tk.save(search, tmp_path / "m.tkm")
    assert not list(tmp_path.iterdir())


def test_a_pipeline_of_format_version_2_loads():
    loaded = tk.load(Path(__file__).parents[1] / "models" / "pipeline-v2.tkm")
    fresh = MODELS["linear"].fit(X[:9], Y[:9])
    assert_allclose(loaded.decision_function(X), fresh.decision_function(X), atol=1e-2)
    assert_allclose(loaded.predict_proba(X), fresh.predict_proba(X), atol=0.05)
