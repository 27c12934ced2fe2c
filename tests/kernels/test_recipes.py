"""A kernel that an expression of other kernels defines."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

import treekernels as tk
from treekernels.encoders import Parse
from treekernels.kernels.recipe import RecipeKernel
from treekernels.model_file import registry
from treekernels.parameters import parameters

QUESTIONS = ["Who wrote Hamlet?", "Where is Oslo?", "Who is Ibsen?", "Where was Troy?"], [0, 1] * 2
NEW = ["Who was Homer?", "Where is Ithaca?"]


@parameters
class Syntax(RecipeKernel):
    nlp: object = "en_core_web_sm"
    weight: float = 2.0

    _outside = {"nlp": Parse}  # noqa: RUF012

    def _build(self):
        return self.weight * tk.PartialTreeKernel().of(Parse(self.nlp)) + tk.TextKernel()


@pytest.fixture
def nlp(monkeypatch):
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("en_core_web_sm")
    known = list(registry.kernel_classes())
    monkeypatch.setattr(registry, "kernel_classes", lambda: [*known, Syntax])
    yield spacy.load("en_core_web_sm")
    registry.class_named.cache_clear()


def test_a_recipe_does_what_its_expression_does_and_keeps_its_outside_model(nlp, tmp_path):
    kernel, path = Syntax(nlp), tmp_path / "model.tkm"
    assert clone(kernel).nlp is nlp
    model = tk.SVC(kernel).fit(*QUESTIONS)
    scores = tk.SVC(kernel._build()).fit(*QUESTIONS).decision_function(NEW)
    assert np.array_equal(model.decision_function(NEW), scores)
    assert "expression_" not in vars(kernel)
    assert kernel.set_params(weight=5).diag(NEW) - tk.TextKernel().diag(NEW) == pytest.approx(5)

    tk.save(model, path)
    assert tk.load(path).kernel == Syntax(weight=5)
    loaded = tk.load(path, models={"en_core_web_sm": nlp})
    assert loaded.kernel.nlp is nlp
    tk.save(loaded, path)
    assert np.allclose(tk.load_scorer(path).decision_function(NEW), scores)


def test_a_file_keeps_its_answers_when_the_recipe_changes(tmp_path, monkeypatch):
    model = tk.SVC(tk.TextKernel()).fit(*QUESTIONS)
    scores = model.decision_function(NEW)
    tk.save(model, tmp_path / "model.tkm")
    monkeypatch.setattr(tk.TextKernel, "_build", lambda self: tk.SpectrumKernel(2))
    for copy in (tk.load_scorer(tmp_path / "model.tkm"), pickle.loads(pickle.dumps(model))):
        assert np.allclose(copy.decision_function(NEW), scores)
