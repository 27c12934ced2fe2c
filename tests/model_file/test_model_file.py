import hashlib
import json
import os
from collections import namedtuple
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path, PureWindowsPath
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import treekernels as tk
from samples import chain

X = ["(A b)", r"(C \( я)", chain(300)]
Colour = Enum("Colour", "RED GREEN BLUE")
Mood = Enum("Mood", {"GLAD": "g", "SAD": "s", "CALM": "c"}, type=str)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tkm"


def round_trip(model, path):
    tk.save(model, path)
    return tk.load(path)


def test_a_model_loads_whole(model, questions, path):
    loaded = round_trip(model, path)
    assert loaded.get_params() == model.get_params()
    assert loaded.support_vectors_ == model.support_vectors_
    for name in ("classes_", "support_", "dual_coef_", "intercept_", "n_iter_"):
        assert_array_equal(getattr(loaded, name), getattr(model, name), strict=True)
    X = questions[0]
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))
    with safetensors.safe_open(path, "np") as file:
        assert json.loads(file.metadata()["parameters"])["kernel"]["lam"] == 0.4


@pytest.mark.parametrize(
    "y",
    [
        [3, 1, 2],
        [True, False, True],
        ["1", "кіт", "a\nb"],
        [1, "1", 2.5],
        np.array([1, 2, 3], ">i2"),
        np.array([1, 2, 3], np.float32),
        np.array(["a", "b", "c"], object),
        np.array(["2001", "2002", "2003"], "datetime64[D]"),
        list(Colour),
        list(Mood),
        [2**70, 2**63, 1],
        [2**63 + 1, 2**63, -1],
        [Fraction(1, 3), Decimal("0.10"), UUID(int=1)],
        [date(2020, 1, 2), time(3, 4), timedelta(5)],
        [datetime(2020, 1, 2, tzinfo=zone) for zone in (None, UTC, ZoneInfo("Asia/Tokyo"))],
        [Path("a"), PureWindowsPath("b"), frozenset("c")],
        pd.Series(pd.cut([1, 5, 9], 3)),
        pd.Series(pd.period_range("2020-01", periods=3, freq="M")),
        pd.Series(pd.date_range("2020", periods=3, tz="Europe/Rome")),
    ],
)
def test_label_types_and_class_weight_keys_survive(y, path):
    model = tk.SVC(tk.SubtreeKernel(np.float32(0.5)), class_weight=dict.fromkeys(y, 2)).fit(X, y)
    loaded = round_trip(model, path)
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert loaded.classes_.dtype.name == model.classes_.dtype.name
    assert repr(loaded.class_weight) == repr(model.class_weight)
    assert loaded.kernel == model.kernel


def test_labels_of_classes_that_the_loading_program_lacks(path):
    pair, hidden = namedtuple("Pair", "a b"), Enum("Hidden", "A B")
    y = np.fromiter([pair(1, 2), *hidden], object)
    first, *members = round_trip(tk.SVC(tk.SubtreeKernel()).fit(X, y), path).predict(X)
    assert first == y[0]
    assert [(member.name, member.value) for member in members] == [("A", 1), ("B", 2)]


def test_a_precomputed_model_loads(path):
    model = tk.SVC("precomputed").fit(np.eye(3), [0, 1, 2])
    assert round_trip(model, path).predict(np.eye(3)).tolist() == [0, 1, 2]


def test_format_version_1_loads():
    model = tk.load(Path(__file__).parents[1] / "models" / "svc-v1.tkm")
    assert model.kernel == tk.PartialTreeKernel(0.5, max_length=3)
    assert model.class_weight == {"x": 2.0}
    queries = ["(A b)", "(C d e)", "(E (F g))"]
    assert model.predict(queries).tolist() == ["x", "y", "z"]
    expected = model.kernel(queries, model.support_vectors_) @ model.dual_coef_.T
    assert_allclose(model.decision_function(queries), expected + model.intercept_)


def test_every_truncation_and_altered_byte_is_noticed(path):
    tk.save(tk.SVC(tk.SubtreeKernel()).fit(X[:2], [0, 1]), path)
    sound = path.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"cannot load .*model\.tkm"):
                tk.load(path)


def rewrite(path, change):
    """Changes a file and signs it again, as `docs/formats.md` describes."""
    with safetensors.safe_open(path, "np") as file:
        metadata = file.metadata() | {"checksum": "0" * 64}
    tensors = safetensors.numpy.load(path.read_bytes())
    change(tensors, metadata)
    data = safetensors.numpy.save(tensors, metadata)
    path.write_bytes(data.replace(b"0" * 64, hashlib.sha256(data).hexdigest().encode(), 1))


def in_structure(old, new):
    def change(tensors, _):
        text = tensors["structure"].tobytes()
        assert old in text
        tensors["structure"] = np.frombuffer(text.replace(old, new), np.uint8)

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, metadata: metadata.update(format_version="99"), "upgrade treekernels"),
        (lambda tensors, _: tensors["trees.sizes"].fill(2), "trees are damaged"),
        (lambda tensors, _: tensors["int64"].fill(-1), "do not fit"),
        (lambda tensors, _: tensors["float64"].fill(np.nan), "do not fit"),
        (lambda tensors, _: tensors.pop("float64"), "malformed"),
        (in_structure(b'"trees":[0,', b'"trees":[1,'), "out of range"),
        (in_structure(b'"PartialTreeKernel"', b'"Popen"'), "Popen"),
        (in_structure(b'"n_iter_"', b'"predict"'), "no attribute predict"),
        (in_structure(b'"lam":0.4', b'"lam":-1'), "lam must"),
    ],
)
def test_a_sound_checksum_is_not_trusted(model, path, change, message):
    tk.save(model, path)
    rewrite(path, change)
    with pytest.raises(ValueError, match=message):
        tk.load(path)


def test_a_failed_save_leaves_the_old_file(model, path, monkeypatch):
    def fill_disk(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        tk.save(clone(model), path)
    with pytest.raises(TypeError, match=r"cannot hold a object; use pickle"):
        tk.save(clone(model).fit(X[:2], [object(), object()]), path)
    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(OSError, match=r"No space .*model\.tkm"):
        tk.save(model, path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [
        ("model.tkm", b"old")
    ]


def every_kernel():
    words = tk.WordSimilarity.from_vectors({"b": [1, 0], "c": [1, 1]}, "(?P<word>.)")
    trees = tk.SmoothedPartialTreeKernel(words) + tk.SemanticTreeKernel(words)
    trees += tk.ShallowSemanticTreeKernel() * tk.SubtreeKernel()
    texts = tk.SubsequenceKernel() + tk.SpectrumKernel(1) + tk.LexicalKernel(words, split="spaces")
    vectors = tk.LinearKernel() + 0.5 * tk.RBFKernel() + tk.PolynomialKernel() ** 2
    kernel = tk.ForestKernel(trees).on("trees") + texts.on("text")
    kernel += tk.PreferenceKernel(vectors.normalized()).on("pair")
    X = [
        {"trees": [f"(A {word})", None], "text": word, "pair": (sparse.eye(1, 2, k=k), [3, k])}
        for k, word in enumerate("bc")
    ]
    return tk.SVC(kernel).fit(X, ["x", "y"]), X


def test_every_kernel_of_format_version_1_loads():
    model, X = every_kernel()
    loaded = tk.load(Path(__file__).parents[1] / "models" / "kernels-v1.tkm")
    assert loaded.kernel == model.kernel
    assert_allclose(loaded.decision_function(X), model.decision_function(X), atol=0.01)


def model_of_version_2():
    frame = pd.DataFrame(np.eye(12), columns=range(12, 0, -1))
    y = [Fraction(1, number) for number in range(1, 13)]
    return tk.SVC(tk.LinearKernel(), multiclass="ava").fit(frame, y), frame


def test_format_version_2_loads():
    model, frame = model_of_version_2()
    loaded = tk.load(Path(__file__).parents[1] / "models" / "sparse-v2.tkm")
    assert_allclose(loaded.dual_coef_, model.dual_coef_, atol=0.01)
    assert loaded.predict(frame.sort_index(axis=1)).tolist() == model.predict(frame).tolist()
    sets = tk.load(Path(__file__).parents[1] / "models" / "label-sets-v2.tkm")
    assert sets.predict(np.eye(2)).tolist() == [("a", "b"), ("b",)]
