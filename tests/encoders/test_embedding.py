"""`Embedding` with a real model: its vectors, its windows, and how model files name it."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import treekernels as tk
from treekernels import _core
from treekernels.encoders import Embedding
from treekernels.transformer import alignment, files, network

RUN = _core.Run(2)
TEXTS = ["This is an example sentence", "Où est le café ?", "", "明天北京天气 🙂"]
# The first dimensions that sentence-transformers gives with all-MiniLM-L6-v2.
EXPECTED = [
    [0.067657, 0.063496, 0.048713, 0.079305],
    [0.002629, 0.027947, 0.02381, -0.018475],
    [-0.118838, 0.048299, -0.002548, -0.011011],
    [0.030043, 0.085317, 0.086207, 0.015336],
]
words = st.sampled_from(["cat", "unbelievably", "Oslo", ",", "\u200b", "東京"])
sentences = st.lists(words, min_size=1, max_size=12).map(tuple)


def fitted(model):
    (encoder := Embedding(model)).learn([])
    return encoder


def embed(model, texts):
    return fitted(model).encode(texts, range(len(texts)), RUN)


def variant(minilm, folder, extra):
    """The same network in a folder, with these further files."""
    original = files.snapshot(minilm, None, False)
    folder.mkdir(exist_ok=True)
    shutil.copy(original / "onnx" / "model.onnx", folder)  # On Windows, a link takes a privilege.
    shutil.copy(original / "tokenizer.json", folder)
    for name, content in extra.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="module")
def narrow(minilm, tmp_path_factory):
    """Its window has room for six tokens."""
    window = {"sentence_bert_config.json": {"max_seq_length": 8}}
    return fitted(variant(minilm, tmp_path_factory.mktemp("narrow"), window))


def naive_windows(model, ids):
    """Each window alone, without padding."""
    count = max(1, -(-len(ids) // 6))
    pieces = (ids[len(ids) * at // count : len(ids) * (at + 1) // count] for at in range(count))
    return [model._run([[101, *piece, 102]])[0] for piece in pieces]


def naive_vectors(model, sentence):
    pieces = [model._ids(word) for word in sentence]
    windows = naive_windows(model, [token for word in pieces for token in word])
    whole = np.mean([states.mean(0) for states in windows], 0)
    tokens = iter(np.concatenate([states[1:-1] for states in windows]))
    each = [sum((next(tokens) for _ in word), np.zeros(384)) / max(1, len(word)) for word in pieces]
    return whole / np.linalg.norm(whole), np.array(each)


def test_vectors_are_those_of_sentence_transformers(minilm):
    assert_allclose(embed(minilm, TEXTS)[:, :4], EXPECTED, atol=1e-5)


@settings(max_examples=12)
@given(st.lists(sentences, min_size=1, max_size=4))
def test_batches_and_windows_change_nothing(narrow, given):
    wholes, each = zip(*(naive_vectors(narrow._network(), words) for words in given), strict=True)
    texts = list(map(" ".join, given))
    assert_allclose(narrow.encode(texts, range(len(texts)), RUN), wholes, atol=1e-5)
    assert_allclose(narrow.word_vectors(given, RUN), np.concatenate(each), atol=1e-4)


@settings(max_examples=8)
@given(st.lists(sentences, min_size=2, max_size=3))
def test_an_alignment_is_each_words_best_cosine(narrow, given):
    pairs = [(first, second) for first in given for second in given[::-1]]
    naive = {words: naive_vectors(narrow._network(), words) for words in given}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "_PAIRS_PER_ROUND", 2)
        patch.setattr(alignment, "_WORDS_PER_BLOCK", 3)
        found = narrow.alignments(pairs, RUN, False, False)
    for (first, second), (cosine, difference, of_first, of_second) in zip(
        pairs, found, strict=True
    ):
        (u, ours), (v, theirs) = naive[first], naive[second]
        cosines = tk.LinearKernel(normalize=True)(ours, theirs)
        assert_allclose([cosine, *difference], [u @ v, *(u - v)], atol=1e-4)
        assert_allclose([*of_first, *of_second], [*cosines.max(1), *cosines.max(0)], atol=1e-4)


def test_the_end_of_a_long_text_counts(minilm):
    a, b = embed(minilm, ["word " * 520 + end * 40 for end in ("jazz ", "football ")])
    assert a @ b < 0.99


def test_it_pools_as_the_configuration_says(minilm, tmp_path):
    steps = [
        {"type": "models.Transformer", "path": ""},
        {"type": "models.Pooling", "path": "1_Pooling"},
    ]
    modes = {"pooling_mode_cls_token": True, "pooling_mode_max_tokens": True}
    folder = variant(minilm, tmp_path, {"modules.json": steps, "1_Pooling/config.json": modes})
    [states] = naive_windows(model := fitted(minilm)._network(), model._ids("a cat"))
    assert_allclose(embed(folder, ["a cat"]), [[*states[0], *states.max(0)]], atol=1e-5)


def test_a_repeated_text_is_embedded_once_and_loading_embeds_none(minilm, monkeypatch, tmp_path):
    seen, real = [], network.Network.text_vectors
    monkeypatch.setattr(
        network.Network,
        "text_vectors",
        lambda self, t, *rest: seen.extend(t) or real(self, t, *rest),
    )
    learner, X = tk.SVC(tk.RBFKernel().of(Embedding(minilm))), ["rare jazz", "odd tables"] * 2
    for C in (1, 2):
        tk.save(learner.set_params(C=C).fit(X, [0, 1] * 2), tmp_path / "m.tkm")
    assert tk.load_scorer(tmp_path / "m.tkm").predict(["blues", "blues"]).tolist() == [0, 0]
    assert seen == ["rare jazz", "odd tables", "blues"]


def test_a_file_opens_no_folder_and_refuses_another_model(minilm, narrow, tmp_path):
    folder, path = variant(minilm, tmp_path / "mine", {}), tmp_path / "m.tkm"
    tk.save(tk.SVC(tk.RBFKernel().of(Embedding(folder))).fit(["jazz", "chair"], [0, 1]), path)
    with pytest.raises(ValueError, match="downloads nothing and opens no folder"):
        tk.load_scorer(path).predict(["blues"])
    with pytest.raises(ValueError, match="is not the one that training used"):
        tk.load_scorer(path, models={str(folder): narrow.model})
    for same in (folder, minilm):
        assert tk.load_scorer(path, models={str(folder): same}).predict(["blues"]) == [0]


def test_it_works_offline_once_cached_and_says_what_to_do_if_not(minilm, tmp_path):
    model = tk.SVC(tk.RBFKernel().of(Embedding(minilm))).fit(["jazz", "chair"], [0, 1])
    tk.save(model, path := tmp_path / "m.tkm")
    program = f"""
import sys, treekernels as tk
try:
    labels = tk.load_scorer({str(path)!r}).predict(["blues"])
    print(labels, {{"sklearn", "scipy", "torch"}} & set(sys.modules))
except ValueError as error:
    print(error)
tk.encoders.Embedding({minilm!r}).learn([])
"""

    def run(**variables):
        environment = os.environ | {"HF_HUB_OFFLINE": "1"} | variables
        return subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, text=True
        )

    cached, missing = run(), run(HF_HUB_CACHE=str(tmp_path))
    assert (cached.stdout, cached.stderr) == ("[0] set()\n", "")
    assert "name the model yourself" in missing.stdout
    assert "is not cached, and could not be downloaded" in missing.stderr


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["a", None], "example 1: expected a str"),
        (["a", "\ud800"], "example 1 is not valid text"),
        (["a" * 1_000_001], "at most 1,000,000"),
    ],
    ids=["none", "surrogate", "long"],
)
def test_wrong_texts_are_named(minilm, texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        embed(minilm, texts)


def test_an_unsuitable_folder_is_named(minilm, tmp_path):
    with pytest.raises(ValueError, match=r"needs onnx/model\.onnx"):
        fitted(tmp_path)
    with pytest.raises(ValueError, match="is missing"):
        fitted(tmp_path / "absent")
    with pytest.raises(ValueError, match="has a step Dense"):
        fitted(variant(minilm, tmp_path, {"modules.json": [{"type": "m.Dense", "path": "2"}]}))
