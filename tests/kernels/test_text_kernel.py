"""`TextKernel`. `tests/encoders/test_every_encoder.py` has it without an embedding."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import treekernels as tk
from estimators import LEARNERS, outputs
from treekernels.encoders import Embedding, Ngrams, Parse

FORMS = ["Who wrote {}?", "Where is the town of {}?", "How many people saw {} today?"]
TEXTS = [form.format(noun) for noun in ("Hamlet", "Oslo", "Troy", "Emma") for form in FORMS]
Y = ["a", "b", "c"] * 4
NEW = ["Who was the author?", "Where is Bergen?"]
LINEAR = tk.LinearKernel()


def test_its_values(minilm):
    ngrams, cosines = LINEAR.of(Ngrams())(TEXTS), LINEAR.of(Embedding(minilm))(TEXTS)
    meaning = np.exp(2 * cosines - 2)
    assert_allclose(tk.TextKernel()(TEXTS), 4 * ngrams)
    assert_allclose(tk.TextKernel(minilm)(TEXTS), ngrams + 3 * meaning, atol=1e-5)
    even = tk.TextKernel(minilm, embedding_weight=1)
    assert_allclose(even(TEXTS), 2 * ngrams + 2 * meaning, atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "is_unspaced"),
    [
        (["今天天气很好", "播放一些音乐 mp3", "ok"], True),
        (["これはペンです", "สวัสดีครับ"], True),
        (["今天 天气 很 好", "播放 一些 音乐"], False),
        (["what is 今天天气", "play music", "stop"], False),
    ],
)
def test_a_script_without_spaces_is_read_by_characters(texts, is_unspaced):
    encoder = Ngrams(None, min_characters=1, max_characters=3) if is_unspaced else Ngrams()
    assert_allclose(tk.TextKernel()(texts), 4 * LINEAR.of(encoder)(texts))


@pytest.mark.parametrize("name", ["ova", "joint", "svr", "rank"])
def test_a_model_with_an_embedding_answers_as_its_file_does(name, minilm, tmp_path):
    y = Y if name in ("ova", "joint") else np.arange(12) % 3
    model = clone(LEARNERS[name]).set_params(kernel=tk.TextKernel(minilm)).fit(TEXTS, y)
    tk.save(model, path := tmp_path / "m.tkm")
    assert tk.load(path).kernel == model.kernel
    assert_allclose(outputs(tk.load_scorer(path), NEW), outputs(model, NEW), atol=1e-6)


def test_it_takes_the_encoder_for_its_model(minilm, tmp_path):
    tk.save(model := tk.SVC(tk.TextKernel(Embedding(minilm))).fit(TEXTS, Y), tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm")
    assert loaded.kernel == tk.TextKernel(minilm)
    assert_allclose(loaded.decision_function(NEW), model.decision_function(NEW), atol=1e-6)


def test_a_file_opens_no_folder_that_the_user_did_not_name(minilm, cli, write, tmp_path):
    source, _ = Embedding(minilm)._find(None)
    folder, path = tmp_path / "minilm", tmp_path / "m.tkm"
    shutil.copytree(source, folder)
    tk.save(model := tk.SVC(tk.TextKernel(folder)).fit(TEXTS, Y), path)
    with pytest.raises(ValueError, match="models="):
        tk.load_scorer(path).predict(NEW)
    with pytest.raises(ValueError, match="models="):
        tk.load(path).fit(TEXTS, Y)
    new = write("new.txt", NEW[0])
    assert cli(f"predict {path} {new} --embedding {folder}").split()[0] == "a"
    loaded = tk.load(path, models={str(folder): minilm})
    assert loaded.kernel.embedding == minilm
    assert_allclose(loaded.decision_function(NEW), model.decision_function(NEW), atol=1e-6)


def test_a_sum_with_trees_is_tuned_explained_and_searched(minilm):
    pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    kernel = tk.TextKernel(minilm) + tk.SubsetTreeKernel().of(Parse())
    search = tk.TunedSVC(kernel, cv=2).fit(TEXTS, Y)
    tuned = ("k1__embedding_weight", "k2_weight", "k2__lam")
    assert set(search.best_params_) == {"C", *(f"kernel__{name}" for name in tuned)}
    assert search.predict(NEW).tolist() == ["a", "b"]
    assert_allclose(
        search.decision_function(tk.parse_text(NEW)), search.decision_function(NEW), atol=1e-6
    )
    for x in (NEW[1], tk.parse_text(NEW)[1]):
        words, tree = tk.explain(search, x, view="ngrams"), tk.explain(search, x)
        assert [word for word, _ in words.word_scores] == NEW[1].split()
        assert max(words.word_scores, key=lambda pair: pair[1])[0] == "Where"
        assert tree.node_scores.sum() > 0
    assert tk.KernelIndex(kernel).fit(TEXTS).query(["Who penned Emma?"], 1)[1].tolist() == [[9]]


@pytest.mark.parametrize(
    ("flags", "make"),
    [
        ("", lambda name: tk.TextKernel(name)),
        ("--embedding-weight 1", lambda name: tk.TextKernel(name, embedding_weight=1)),
        ("--kernel rbf", lambda name: tk.RBFKernel().of(Embedding(name))),
    ],
)
def test_train_takes_an_embedding(flags, make, minilm, cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a.csv", "text,label\n" + "".join(f"{x},{y}\n" for x, y in zip(TEXTS, Y, strict=True)))
    cli(f"train a.csv --embedding {minilm} {flags} -o m.tkm")
    assert tk.load("m.tkm").kernel == make(minilm)
    write("new.txt", "\n".join(NEW))
    assert [line[0] for line in cli("predict m.tkm new.txt").splitlines()] == ["a", "b"]


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (tk.TextKernel(embedding_weight=-1), TEXTS, "embedding_weight"),
        (tk.TextKernel(), [*TEXTS[:11], None], "example 11: expected a str"),
        (tk.TextKernel(), np.eye(12), "example 0: expected a str"),
        (tk.TextKernel(True), TEXTS, "a name on the hub or a folder"),
        (tk.TextKernel("./absent/minilm"), TEXTS, "folder ./absent/minilm is missing"),
        (tk.TextKernel(__file__), TEXTS, "is a file: give the folder"),
    ],
)
def test_bad_input_is_named(kernel, X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.SVC(kernel).fit(X, Y)
