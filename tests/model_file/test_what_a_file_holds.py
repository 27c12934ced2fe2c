"""A model file holds only what scoring and explaining need, and loads with the same answers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.pipeline import make_pipeline

import treekernels as tk
from samples import labelled_trees, marked_sentences

SENTENCES, Y = marked_sentences(12)
SENTENCES = [
    replace(
        sentence,
        metadata={"patient": "SECRET"},
        misc=[{"Id": "SECRET"}] * len(sentence),
        features=["SECRET"] * len(sentence),
        other_rows=[["1-2", "SECRET"]],
    )
    for sentence in SENTENCES
]
PTK, SPECTRUM = tk.PartialTreeKernel(), tk.SpectrumKernel(1)
RECORDS = [{"parse": sentence, "note": "SECRET"} for sentence in SENTENCES]
CASES = {
    "sum": (PTK + SPECTRUM, SENTENCES),
    "string": (SPECTRUM, SENTENCES),
    "view": (PTK.on("parse"), RECORDS),
    "nested views": (PTK.on("parse").on("visit"), [{"visit": record} for record in RECORDS]),
    "forest of views": (tk.ForestKernel(PTK.on("parse")), [[record] for record in RECORDS]),
    "view of a forest of views": (
        (tk.PreferenceKernel(SPECTRUM.on("parse")) + tk.ForestKernel(PTK.on("parse"))).on("pair"),
        [{"pair": pair} for pair in zip(RECORDS, RECORDS[::-1], strict=True)],
    ),
    "encoder": ((PTK + SPECTRUM).of(tk.encoders.Parse()).on("parse"), RECORDS),
}


@pytest.mark.parametrize("learner", [tk.SVC, tk.KernelPerceptron, tk.KernelIndex, tk.Nystroem])
@pytest.mark.parametrize("name", CASES)
def test_what_no_kernel_reads_stays_out(name, learner, tmp_path):
    kernel, X = CASES[name]
    tk.save(model := learner(kernel).fit(X, Y), path := tmp_path / "m.tkm")
    assert b"SECRET" not in path.read_bytes()
    method = next(m for m in ("decision_function", "transform", "query") if hasattr(model, m))
    assert_allclose(getattr(tk.load(path), method)(X), getattr(model, method)(X))


def test_info_counts_the_examples_that_a_file_holds(cli, model, questions, tmp_path):
    pipeline = make_pipeline(tk.Nystroem(PTK, n_components=7), tk.SVC(tk.RBFKernel()))
    pipeline.fit(*questions)
    for fitted, count in [
        (model, len(model.support_)),
        (pipeline, 7 + len(pipeline[-1].support_)),
        (tk.KernelIndex(PTK).fit(SENTENCES), 12),
        (tk.FragmentVectorizer().fit(SENTENCES), 0),
        (tk.SVC("precomputed").fit(np.eye(2), [0, 1]), 0),
    ]:
        tk.save(fitted, tmp_path / "m.tkm")
        assert cli(f"info {tmp_path}/m.tkm").split()[-4:] == [
            "training",
            "examples",
            "held:",
            str(count),
        ]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "learner",
    [
        tk.KernelPerceptron(tk.LinearKernel(), variant="voted"),
        tk.KernelPerceptron(tk.LinearKernel()),
        tk.SVC(tk.LinearKernel(), multiclass="ava", probability=True),
        tk.OneClassSVM(tk.LinearKernel()),
        LogisticRegression(),
        RidgeClassifier(),
    ],
    ids=repr,
)
def test_landmarks_and_a_linear_model_load_with_all_their_answers(learner, classes, tmp_path):
    X, y = labelled_trees(60)[0], np.random.default_rng(0).integers(classes, size=40)
    model = make_pipeline(tk.Nystroem(PTK, n_components=9), learner).fit(X[:40], y)
    tk.save(model, tmp_path / "m.tkm")
    for loaded in (tk.load(tmp_path / "m.tkm"), tk.load_scorer(tmp_path / "m.tkm")):
        for method in ("predict", "decision_function", "predict_proba"):
            assert hasattr(loaded, method) == hasattr(model, method)
            if hasattr(model, method):
                assert_allclose(getattr(loaded, method)(X), getattr(model, method)(X), atol=1e-8)


def test_probabilities_that_a_file_cannot_give_are_refused(questions, tmp_path):
    learner = SGDClassifier("modified_huber", random_state=0)
    model = make_pipeline(tk.Nystroem(PTK, n_components=9), learner).fit(*questions)
    with pytest.raises(TypeError, match=r"SGDClassifier.*use pickle"):
        tk.save(model, tmp_path / "m.tkm")
    assert tk.explain(model, questions[0][0]).label == model.predict(questions[0][:1])[0]


def test_a_view_of_a_tree_kernel_keeps_no_surface_words(tmp_path):
    X = [{"parse": replace(one, words=["SECRET"] * len(one))} for one in SENTENCES]
    tk.save(tk.SVC(PTK.on("parse")).fit(X, Y), tmp_path / "m.tkm")
    assert b"SECRET" not in (tmp_path / "m.tkm").read_bytes()
