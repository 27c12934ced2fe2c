"""A real cluster of two worker processes on loopback."""

import os
import time
from collections import Counter
from functools import partial

import dask.array
import dask.bag
import dask.dataframe
import joblib
import nltk
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import treekernels as tk
import treekernels.dask as tkd
from samples import labelled_trees

X, Y = labelled_trees(200, seed=1)
PTK = tk.PartialTreeKernel()


@pytest.fixture(scope="module")
def client():
    # Even without a dashboard it serves HTTP, by default on a port that another cluster may hold.
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    settings["scheduler_kwargs"] = {"dashboard": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def logged_arrival(folder):
    with (folder / "arrivals").open("a") as log:
        print(os.getpid(), file=log)
    return Tracer(folder)


class Tracer:
    """Notes each process that unpickles it."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return logged_arrival, (self.folder,)


def die_once(marker, part):
    """Kills the worker that runs it, the first time."""
    if not marker.exists():
        marker.touch()
        os._exit(1)
    return part


def slowly(part):
    time.sleep(0.02)
    return part


def test_bags_and_frames_give_the_local_results(client, model):
    bag = dask.bag.from_sequence(X, npartitions=7)
    assert tkd.predict(model, bag).compute() == model.predict(X).tolist()
    assert_array_equal(tkd.decision_function(model, bag).compute(), model.decision_function(X))
    assert tkd.predict(model, bag.filter(lambda _: False)).compute() == []

    frame = pd.DataFrame({"tree": list(map(str, X)), "n": range(200)}, index=range(5, 205))
    viewed = tk.SVC(PTK.on("tree") + tk.RBFKernel().on(["n"])).fit(frame, Y)
    spread = dask.dataframe.from_pandas(frame, npartitions=5)
    assert tkd.predict(viewed, spread).compute().tolist() == viewed.predict(frame).tolist()
    scores = tkd.decision_function(model, spread["tree"]).compute()
    expected = pd.DataFrame(model.decision_function(X), frame.index, model.classes_)
    pd.testing.assert_frame_equal(scores, expected, check_column_type=False)
    with pytest.raises(TypeError, match="must be a Dask bag"):
        tkd.predict(model, X)


def test_a_pipeline_and_empty_partitions(client):
    pipeline = make_pipeline(tk.Nystroem(PTK, n_components=9), RidgeClassifier()).fit(X, Y)
    series = dask.dataframe.from_pandas(pd.Series(map(str, X)), npartitions=4)
    first = series.map_partitions(lambda part: part[part.index < 50])
    assert tkd.predict(pipeline, first).compute().tolist() == pipeline.predict(X[:50]).tolist()


def test_a_worker_gets_the_model_once(client, questions, tmp_path):
    model = tk.SVC(PTK).fit(*questions)
    model.tracer = Tracer(tmp_path)
    tkd.predict(model, dask.bag.from_sequence(X, npartitions=40).map_partitions(slowly)).compute()
    arrivals = Counter(map(int, (tmp_path / "arrivals").read_text().split()))
    assert [arrivals[pid] for pid in client.run(os.getpid).values()] == [1, 1]


def test_blockwise_matrices(client):
    assert_allclose(tkd.kernel_matrix(PTK, X, block_size=60).compute(), PTK(X), rtol=1e-12)
    matrix = tkd.kernel_matrix(PTK, dask.bag.from_sequence(X, npartitions=3), X[:50], block_size=20)
    assert matrix.chunks[1] == (20, 20, 10)
    assert_allclose(matrix.compute(), PTK(X, X[:50]), rtol=1e-12)


def test_grid_search(client):
    search = GridSearchCV(tk.SVC(PTK), {"kernel__lam": [0.1, 0.5], "C": [0.01, 1]}, cv=2)
    with joblib.parallel_config(backend="dask"):
        spread = clone(search).set_params(n_jobs=-1).fit(X, Y)
    local = search.fit(X, Y)
    assert_array_equal(spread.cv_results_["mean_test_score"], local.cv_results_["mean_test_score"])


@pytest.mark.parametrize("job", ["predict", "matrix"])
def test_a_worker_that_dies_midway_loses_nothing(client, model, tmp_path, job):
    client.wait_for_workers(2)
    before, kill = set(client.run(os.getpid).values()), partial(die_once, tmp_path / "died")
    if job == "predict":
        bag = dask.bag.from_sequence(X, npartitions=20).map_partitions(slowly)
        parts = tkd.predict(model, bag).to_delayed()
        parts[10] = dask.delayed(kill)(parts[10])
        assert dask.bag.from_delayed(parts).compute() == model.predict(X).tolist()
    else:
        matrix = tkd.kernel_matrix(PTK, X, block_size=40)
        assert_allclose(matrix.map_blocks(kill, meta=matrix._meta).compute(), PTK(X), rtol=1e-12)
    assert before - set(client.run(os.getpid).values())


@pytest.mark.parametrize(
    ("kernel", "cells"),
    [
        (tk.SpectrumKernel(1), [tree.leaves() for tree in X]),
        (tk.LinearKernel(), [Counter(tree.leaves()) for tree in X]),
        (PTK, [nltk.Tree("S", [" ".join(tree.leaves()[:2]), tree.leaves()[0]]) for tree in X]),
    ],
)
def test_cells_that_are_not_text_stay_what_they_are(client, kernel, cells):
    frame = pd.DataFrame({"x": pd.Series(cells, dtype=object), "n": range(200)})
    model = tk.SVC(kernel.on("x")).fit(frame, Y)
    bag = dask.bag.from_sequence(frame.to_dict("records"), npartitions=3)
    for spread in (dask.dataframe.from_pandas(frame, npartitions=3), bag.to_dataframe()):
        scores = tkd.decision_function(model, spread[spread.n >= 0]).compute()
        assert_allclose(scores, model.decision_function(frame))
        assert_allclose(tkd.kernel_matrix(kernel, spread["x"]).compute(), kernel(cells))


def test_lists_that_dask_has_made_text_for_good_are_refused(client):
    series = dask.dataframe.from_pandas(pd.Series([["a", "b"], ["c"]]), npartitions=1).persist()
    with pytest.raises(ValueError, match="convert-string"):
        tkd.kernel_matrix(tk.SpectrumKernel(1), series).compute()


@pytest.mark.parametrize(
    "cell",
    [
        ["what's", "rain"],
        ["what's"],
        ['"it\'s"', "a\nb"],
        [("what's", "WP"), ("up", None)],
        ("what's",),
        {"what's": 1e-07},
        Counter(["a"]),
        [3, 1],
        list(np.array(["a", "b"])),
        np.array(["what's", "rain"] * 600),
        np.array([0.5, 1.0]),
        [tk.Tree.parse("(A b)")],
        tk.Sentence(["I'm"], ["be"], ["V"], [None], ["root"]),
    ],
    ids=lambda cell: f"{cell!s:.20}",
)
def test_whatever_python_has_printed_is_refused(cell):
    with pytest.raises(ValueError, match="convert-string"):
        tkd._checked(pd.Series([str(cell), None, "[]"], dtype="string"))


@pytest.mark.parametrize(
    "text",
    ["[12]", "[]", "(1,000)", "['Tis the season]", "('Yes', he said)", '["a", "b"]', "print('a')"],
)
def test_texts_in_brackets_are_not_refused(text):
    for cells in ([text], [text, "['a', 'b']", "plain"]):
        assert tkd._checked(pd.Series(cells)).tolist() == cells


def test_later_changes_leave_lazy_results_alone():
    kernel, trees = clone(PTK), list(X)
    model = tk.SVC(kernel).fit(X, Y)
    labels = tkd.predict(model, dask.bag.from_sequence(X, npartitions=2))
    matrix = tkd.kernel_matrix(kernel, trees)
    model.fit(X, Y[::-1])
    kernel.set_params(lam=1)
    trees.reverse()
    assert labels.compute(scheduler="sync") == Y
    assert_allclose(matrix.compute(scheduler="sync"), PTK(X))


def test_arrays(client):
    points, kernel = np.random.default_rng(0).normal(size=(20, 4)), tk.RBFKernel()
    spread, model = dask.array.from_array(points, (10, 2)), tk.SVC(kernel).fit(points, Y[:20])
    assert_allclose(tkd.kernel_matrix(kernel, spread).compute(), kernel(points))
    assert_array_equal(tkd.predict(model, spread).compute(), model.predict(points))
    assert_allclose(tkd.decision_function(model, spread).compute(), model.decision_function(points))


def test_the_manuals_recipe_for_text_files(client, write, tmp_path):
    texts = [" ".join(tree.leaves()) for tree in X]
    write("texts-1.txt", "\r\n\r\n".join(texts) + "\r\n")
    model = tk.SVC(tk.SpectrumKernel()).fit(texts, Y)
    lines = dask.bag.read_text(tmp_path / "texts-*.txt", encoding="utf-8-sig")
    scores = tkd.decision_function(model, lines.str.strip().filter(bool)).compute()
    assert_array_equal(scores, model.decision_function(texts))


def test_probabilities(client):
    model = make_pipeline(
        tk.FragmentVectorizer(), tk.TunedSVC(tk.LinearKernel(), cv=2, probability=True)
    )
    expected, texts = model.fit(X, Y).predict_proba(X), list(map(str, X))
    bag = dask.bag.from_sequence(texts, npartitions=3)
    assert_allclose(tkd.predict_proba(model, bag).compute(), expected)
    frame = tkd.predict_proba(model, dask.dataframe.from_pandas(pd.Series(texts), 3)).compute()
    assert_allclose(frame[model.classes_], expected)
    with pytest.raises(TypeError, match="probability=True"):
        tkd.predict_proba(tk.SVC(PTK).fit(X, Y), bag)
