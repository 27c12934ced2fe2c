import os
import pickle
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

import treekernels as tk

spacy = pytest.importorskip("spacy")
import_module("treekernels.spacy_component")

CITIES = ["Paris", "Oslo", "Rome", "Bern"]
TEXTS = [f"{verb} to {city}." for verb in ("Fly", "Sing") for city in CITIES] * 3
LABELS = [text.split()[0] for text in TEXTS]


def pipeline(model, path, **config):
    tk.save(model, path)
    nlp = spacy.blank("en")
    nlp.add_pipe("treekernels", config={"model": str(path)} | config)
    return nlp


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


@pytest.fixture(scope="module")
def tagger():
    spans = [[(text.rindex(" ") + 1, len(text) - 1, "CITY")] for text in TEXTS]
    return tk.CRFTagger().fit(TEXTS, spans)


def test_a_tagger_sets_entities_and_keeps_others(tagger, tmp_path):
    nlp = pipeline(tagger, tmp_path / "m.tkm")
    patterns = [{"label": "ACT", "pattern": "Fly"}, {"label": "NAME", "pattern": "Paris"}]
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns)
    docs = list(nlp.pipe(["Fly  to Paris.", "", "Sing to Oslo."], batch_size=2))
    expected = [[("Fly", "ACT"), ("Paris", "CITY")], [], [("Oslo", "CITY")]]
    assert list(map(entities, docs)) == expected
    assert docs[0].user_data["treekernels"] == tagger.spans([docs[0].text])[0]
    assert entities(nlp(spacy.tokens.Doc(nlp.vocab, ["Sing", "to Oslo."]))) == [
        ("to Oslo.", "CITY")
    ]


@pytest.mark.parametrize("probability", [True, False])
def test_a_classifier_sets_categories(probability, tmp_path):
    model = tk.SVC(tk.TextKernel(), probability=probability).fit(TEXTS, LABELS)
    cats = pickle.loads(pickle.dumps(pipeline(model, tmp_path / "m.tkm")))("Sing to me").cats
    expected = model.predict_proba(["Sing to me"])[0] if probability else [0, 1]
    assert cats == pytest.approx(dict(zip(["Fly", "Sing"], expected, strict=True)))


def test_a_text_without_an_answer_has_no_categories(tmp_path):
    model = tk.SVC(tk.MismatchKernel(3, alphabet="dna")).fit(["AAAAA", "CGCGC"], [1, 2])
    docs = pipeline(model, tmp_path / "m.tkm").pipe(["N", "AAAA"])
    assert [doc.cats for doc in docs] == [{}, {"1": 1, "2": 0}]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (tk.SVR(tk.SpectrumKernel(1)), ["a", "b"], "no tagger or classifier"),
        (tk.SVC(tk.SubtreeKernel()), ["(a b)", "(a c)"], "does not take one raw text"),
    ],
)
def test_other_models_are_refused(model, X, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        pipeline(model.fit(X, [0, 1]), tmp_path / "m.tkm")("a")


def test_a_saved_pipeline_loads_through_the_entry_point(tagger, tmp_path):
    nlp = pipeline(tagger, tmp_path / "m.tkm")
    (tmp_path / "m.tkm").unlink()
    nlp.to_disk(tmp_path / "pipeline")
    bare = spacy.util.load_model_from_config(nlp.config)
    with pytest.raises(FileNotFoundError, match=r"m\.tkm"):
        bare("a")
    assert entities(bare.from_bytes(nlp.to_bytes())("Fly to Rome.")) == [("Rome", "CITY")]

    # The entry point as the project declares it, however the package under test is installed.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    target = project["project"]["entry-points"]["spacy_factories"]["treekernels"]
    (info := tmp_path / "declared-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: declared\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[spacy_factories]\ntreekernels = {target}\n")
    script = (
        "import spacy, sys; nlp = spacy.load('./pipeline'); "
        "print('treekernels._core' in sys.modules, nlp('Fly to Bern.').ents, "
        "'sklearn' in sys.modules)"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}
    )
    assert printed.split() == [b"False", b"(Bern,)", b"False"]
