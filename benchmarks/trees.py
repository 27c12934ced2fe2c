"""Tree kernels beside SVM-light-TK 1.5: kernel values, training and scoring."""

import argparse
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

import hard_corpora
import python_source
import treekernels as tk
from harness import data_path, peak_megabytes, print_header, print_row, ratio, timed
from svmlight_tk import SvmLightTk, can_handle

KERNELS = {"SST": tk.SubsetTreeKernel(), "PTK": tk.PartialTreeKernel()}
GUM_GENRES = ("academic", "bio", "fiction", "interview", "news", "voyage")


@dataclass
class Corpus:
    train: list[tk.Tree]
    train_labels: Any
    test: list[tk.Tree]
    test_labels: Any


def trec() -> Corpus:
    files = [data_path(f"trec/const.{part}.tsv") for part in ("train", "test")]
    train, test = map(tk.read_examples, files)
    return Corpus(train.X, train.y, test.X, test.y)


def gum() -> Corpus:
    """The genre of a sentence, on a sample that the peer trains on in minutes."""
    files = [path for genre in GUM_GENRES for path in sorted(data_path("gum").glob(f"*_{genre}_*"))]
    genre_of = {tree: path.name.split("_")[1] for path in files for tree in tk.read_trees(path)}
    trees = random.Random(0).sample(list(genre_of), 2500)
    labels = np.array([genre_of[tree] for tree in trees])
    return Corpus(trees[:2000], labels[:2000], trees[2000:], labels[2000:])


def binarised() -> Corpus:
    """Whether a sentence of GUM was spoken, from binary trees with five labels."""
    trees, labels, _ = hard_corpora.gum(hard_corpora.binarised)
    kept = [number for number, tree in enumerate(trees) if can_handle(tree)][:2500]
    trees, labels = [trees[own] for own in kept], np.where(labels, "spoken", "written")[kept]
    return Corpus(trees[:2000], labels[:2000], trees[2000:], labels[2000:])


def python() -> Corpus:
    """Which of six installed packages a function is from, on functions that the peer can read."""
    pairs = zip(*python_source.load("functions", 10_000), strict=True)
    package_of = {tree: package for tree, package in pairs if can_handle(tree)}
    largest = dict(Counter(package_of.values()).most_common(6))
    trees = [tree for tree, package in package_of.items() if package in largest][:2500]
    labels = np.array([package_of[tree] for tree in trees])
    return Corpus(trees[:2000], labels[:2000], trees[2000:], labels[2000:])


def refill(name: str, trees: list[tk.Tree], gram: Any, threads: int) -> Any:
    """`kernel(trees)` without the system's cost of supplying fresh pages for the result."""
    run = tk._core.Run(threads)
    KERNELS[name]._bind_all(trees, run).fill_symmetric(gram, run)
    return gram


def measure_matrices(name: str, corpus: Corpus, peer: SvmLightTk | None) -> None:
    kernel, trees = KERNELS[name], corpus.train
    rows, columns = trees[:1000], trees[1000:2000]
    weights = np.random.default_rng(0).uniform(0.5, 1, len(columns))
    # The peer caps PTK's subsequences at 5, and computes in part in float32.
    capped = clone(kernel).set_params(max_length=5) if name == "PTK" else kernel
    rectangle, triangle, refilled, theirs = [], [], [], []
    pairs = len(trees) * (len(trees) + 1) / 2
    for _ in range(3):  # In turns, so that a change in the machine's speed meets all alike.
        seconds, matrix = timed(lambda: kernel(rows, columns, n_jobs=1))
        rectangle.append(matrix.size / seconds)
        seconds, gram = timed(lambda: kernel(trees, n_jobs=1), 1)
        triangle.append(pairs / seconds)
        refilled.append(pairs / timed(lambda out=gram: refill(name, trees, out, 1), 1)[0])
        np.testing.assert_allclose(gram[:1000, 1000:2000], matrix, rtol=1e-12)
        if peer:
            seconds, sums = peer.weighted_row_sums(rows, columns, weights)
            theirs.append(matrix.size / seconds)
            np.testing.assert_allclose(capped(rows, columns, 1) @ weights, sums, rtol=1e-4)
    peer_rate = np.median(theirs) if peer else None
    jobs = {
        "1000 × 1000": rectangle,
        "Gram triangle": triangle,
        "the same, reused memory": refilled,
    }
    for job, rates in jobs.items():
        rate = np.median(rates)
        print_row(name, f"kernel values a second, {job}", rate, peer_rate, ratio(rate, peer_rate))


def fit(name: str, corpus: Corpus, labels: Any = None, threads: int = 1) -> tk.SVC:
    model = tk.SVC(KERNELS[name], C=10, n_jobs=threads)
    return model.fit(corpus.train, corpus.train_labels if labels is None else labels)


def time_once(name: str, corpus: Corpus, labels: Any) -> list[float]:
    """The seconds of a fit, of the new model's first call, and of scoring each test tree once."""
    texts = [str(tree) for tree in corpus.test]  # The peer's time includes parsing too.
    training, model = timed(lambda: fit(name, corpus, labels), 1)
    preparing, _ = timed(lambda: model.decision_function(corpus.train[:1]), 1)
    return [training, preparing, timed(lambda: model.decision_function(texts), 1)[0]]


def measure_learning(name: str, corpus: Corpus, peer: SvmLightTk | None) -> None:
    model, texts = fit(name, corpus), [str(tree) for tree in corpus.test]
    scores = model.decision_function(texts).reshape(len(texts), -1)
    together, apart, theirs, columns = [], [], [], []
    for label in model.classes_[
        -scores.shape[1] :
    ]:  # In turns with each of the peer's classifiers.
        signs = np.where(corpus.train_labels == label, 1, -1)
        together += (time_once(name, corpus, corpus.train_labels) for _ in range(3))
        apart.append(np.median([time_once(name, corpus, signs) for _ in range(3)], axis=0))
        if peer:
            training = peer.train(corpus.train, signs, label)
            scoring, column = peer.score(label, corpus.test)
            theirs.append([training, scoring])
            columns.append(column)
    peer_accuracy = None
    if peer:
        np.testing.assert_allclose(scores, np.transpose(columns), atol=0.02)
        best = np.argmax(columns if len(columns) > 1 else [-columns[0], columns[0]], axis=0)
        peer_accuracy = 100 * np.mean(model.classes_[best] == corpus.test_labels)
    jobs = [
        ("all classes", np.median(together, 0), np.sum),
        ("two classes", np.mean(apart, 0), np.mean),
    ]
    for job, (training, _, scoring), combine in jobs:
        slow_training, slow_scoring = combine(theirs, axis=0) if peer else (None, None)
        print_row(
            name, f"training, {job}, s", training, slow_training, ratio(slow_training, training)
        )
        rates = len(texts) / scoring, slow_scoring and len(texts) / slow_scoring
        print_row(name, f"trees scored a second, {job}", *rates, ratio(*rates))
    preparing = np.median(together, 0)[1]
    print_row(name, "a model's first call, ms", 1e3 * preparing, "", "")
    accuracy = 100 * model.score(corpus.test, corpus.test_labels)
    print_row(name, "accuracy, %", accuracy, peer_accuracy, "")


def measure_threads(name: str, corpus: Corpus) -> None:
    model = fit(name, corpus)
    outs = {threads: np.ones((len(corpus.train),) * 2) for threads in (1, 2)}
    jobs = {
        "Gram matrix": lambda threads: KERNELS[name](corpus.train, n_jobs=threads),
        "the same, reused memory": lambda threads: refill(
            name, corpus.train, outs[threads], threads
        ),
        "training": lambda threads: fit(name, corpus, threads=threads).dual_coef_,
        "scoring": lambda threads: model.set_params(n_jobs=threads).decision_function(corpus.train),
    }
    for title, job in jobs.items():
        speedups = []
        for _ in range(5):
            (one, serial), (two, parallel) = (timed(lambda n=n, f=job: f(n), 1) for n in (1, 2))
            assert np.array_equal(serial, parallel)
            speedups.append(one / two)
        print_row(name, f"two threads over one, {title}", ratio(np.median(speedups), 1), "", "")


def measure_parser(corpus: Corpus, scratch: Path) -> None:
    path = scratch / "trees.mrg"
    path.write_text("".join(f"{tree}\n" for tree in corpus.train), encoding="utf-8")
    seconds, trees = timed(lambda: tk.read_trees(path), 15)
    assert trees == corpus.train
    print_row("", "`read_trees`, MB/s", path.stat().st_size / 1e6 / seconds, "", "")


def main() -> None:
    corpora = {"trec": trec, "gum": gum, "binarised": binarised, "python": python}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=corpora)
    parser.add_argument("--svmlight", type=Path, help="the folder of svm_learn and svm_classify")
    parser.add_argument("--quick", action="store_true", help="leave out the peer's training")
    parser.add_argument("--threads", action="store_true", help="only compare two threads with one")
    arguments = parser.parse_args()
    corpus = corpora[arguments.corpus]()
    nodes = len(tk._core.pack_trees(corpus.train)[0]) / len(corpus.train)
    print_header(
        f"{arguments.corpus}, {nodes:.0f} nodes a tree",
        "Kernel",
        "Job",
        "treekernels",
        "SVM-light-TK",
        "Ratio",
    )
    with tempfile.TemporaryDirectory() as scratch:
        measure_parser(corpus, Path(scratch))
    for name in KERNELS:
        if arguments.threads:
            measure_threads(name, corpus)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            peer = arguments.svmlight and SvmLightTk(arguments.svmlight, Path(scratch), name)
            measure_matrices(name, corpus, peer)
            measure_learning(name, corpus, None if arguments.quick else peer)
        print_row(name, "peak memory of training, MB", peak_megabytes(fit, name, corpus), "", "")


if __name__ == "__main__":
    main()
