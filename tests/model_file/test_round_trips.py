"""Every estimator survives save, load, pickle and clone."""

import inspect
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline

import treekernels as tk
from estimators import KERNEL, LEARNERS, TAGGERS, task
from samples import (
    chunked_sentences,
    flight_requests,
    labelled_trees,
    marked_sentences,
    svmlight_model,
)
from treekernels.kernels.base import Kernel

TREES, SENTENCES = labelled_trees(30), chunked_sentences(40)
WORDS, TAGS, INTENTS = flight_requests(30)
FRAMES = [{"intent": intent, "slots": tags} for intent, tags in zip(INTENTS, TAGS, strict=True)]
BLOCKS = tk.BlockFeatures(Counter)

# An estimator, X and y.
CASES = {
    **{name: (learner, *task(name)) for name, learner in LEARNERS.items()},
    **{f"{name} tagger": (tagger, *SENTENCES) for name, tagger in TAGGERS.items()},
    "frames": (tk.FrameParser(), WORDS, FRAMES),
    "index": (tk.KernelIndex(KERNEL), *TREES),
    "nystroem": (tk.Nystroem(KERNEL, n_components=8), *TREES),
    "fragments": (tk.FragmentVectorizer(), *TREES),
    "outliers": (tk.OneClassSVM(KERNEL), *TREES),
    "probabilities": (tk.SVC(KERNEL, probability=True), *TREES),
    "joint probabilities": (tk.MulticlassSVC(KERNEL, probability=True), *TREES),
    "tuned": (tk.TunedSVC(KERNEL, cv=2, probability=True), *TREES),
    "relations": (tk.RelationClassifier(), *marked_sentences(30)),
    "active": (tk.ActiveLearner(tk.SVC(KERNEL)), *TREES),
    "active committee": (tk.ActiveLearner(tk.SVMTagger(), strategy="f_complement"), *SENTENCES),
    "structured": (
        tk.StructuredPerceptron(BLOCKS, tk.ArgmaxDecoder(BLOCKS, ["fares", "flights"])),
        WORDS,
        INTENTS,
    ),
}


def fitted_clone(estimator, X, y):
    fresh = clone(estimator)
    return (fresh.teach if isinstance(fresh, tk.ActiveLearner) else fresh.fit)(X, y)


def answers(model, X):
    calls = {"predict": (), "decision_function": (), "transform": (), "query": (5,), "nbest": (3,)}
    calls["predict_proba"] = ()
    found = {
        name: getattr(model, name)(X, *rest) for name, rest in calls.items() if hasattr(model, name)
    }
    assert found
    return {name: own.toarray() if sparse.issparse(own) else own for name, own in found.items()}


@pytest.fixture
def reloaded(tmp_path):
    def reloaded(model):
        tk.save(model, tmp_path / "m.tkm")
        return tk.load(tmp_path / "m.tkm")

    return reloaded


def test_no_estimator_is_left_out():
    classes = filter(inspect.isclass, (getattr(tk, name) for name in tk.__all__))
    public = {c for c in classes if issubclass(c, BaseEstimator) and not issubclass(c, Kernel)}
    public.remove(tk.SourceIndex)  # It takes files, and has its round trips in its own tests.
    assert public == {type(estimator) for estimator, _, _ in CASES.values()}


@pytest.mark.parametrize("name", CASES)
def test_copies_answer_alike(name, reloaded):
    estimator, X, y = CASES[name]
    model = fitted_clone(estimator, X[:-6], y[:-6])
    expected = answers(model, X)  # First, so that the model has built what it builds lazily.
    for copy in (pickle.loads(pickle.dumps(model)), fitted_clone(model, X[:-6], y[:-6])):
        assert_equal(answers(copy, X), expected)
    if isinstance(model, tk.StructuredPerceptron):
        with pytest.raises(TypeError, match="pickle"):
            reloaded(model)
    else:
        assert_equal(answers(reloaded(model), X), expected)


def test_copies_of_an_imported_model_answer_alike(write, reloaded):
    model, X = tk.load_svmlight_model(write("m", svmlight_model())), ["(A (B c))", "(A (B d))"]
    expected = answers(model, X)
    for copy in (reloaded(model), pickle.loads(pickle.dumps(model)), clone(model)):
        assert_equal(answers(copy, X), expected)


# A model file keeps a DataFrame of vectors as a matrix.
@pytest.mark.filterwarnings("ignore:X has feature names")
@pytest.mark.parametrize("kernel", [tk.LinearKernel(), tk.LinearKernel().on(["b", "a"])], ids=repr)
@pytest.mark.parametrize("taught", [1, 4])
def test_a_loaded_active_learner_learns_on(kernel, taught, reloaded):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 2)), columns=["a", "b"])
    y = [0, 1] * 4
    learner = tk.ActiveLearner(tk.SVC(kernel)).teach(X[:taught], y[:taught])
    copy = reloaded(learner).teach(X[taught:], y[taught:])
    assert_equal(answers(copy, X), answers(learner.teach(X[taught:], y[taught:]), X))


@pytest.mark.parametrize(
    "name",
    [name for name, case in CASES.items() if hasattr(case[0], "score") and "active" not in name],
)
def test_a_pipeline_scores_with_metadata_routing(name):
    estimator, X, y = CASES[name]
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(clone(estimator)).fit(X, y)
        assert pipeline.score(X, y) == pipeline[-1].score(X, y) > 0


@pytest.mark.parametrize("name", [name for name in CASES if name != "structured"])
def test_one_model_gives_one_file(name, tmp_path):
    files = set()
    for _ in range(2):
        tk.save(fitted_clone(*CASES[name]), tmp_path / "m.tkm")
        files.add((tmp_path / "m.tkm").read_bytes())
    assert len(files) == 1
