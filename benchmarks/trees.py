"""Tree kernels beside SVM-light-TK 1.5: kernel values, training and scoring."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

import treekernels as tk
from harness import (
    cpu_time,
    peak_megabytes,
    percent,
    print_header,
    print_row,
    run_named_job,
    timed,
    with_ratio,
)
from svmlight_tk import SvmLightTk
from tree_corpora import CORPORA, KERNELS, Corpus

COLUMNS = [
    *("Corpus", "Million kernel values a second", "The same in a Gram matrix"),
    *("Training two classes, s", "Training all, s", "Trees scored a second, two classes"),
    *("Scored, all classes", "First call, ms", "Accuracy, %", "Peak MB"),
]


def matrices(name: str, trees: list[tk.Tree], peer: SvmLightTk | None) -> list[str]:
    kernel, rows, columns = KERNELS[name], trees[:1000], trees[1000:2000]
    weights = np.random.default_rng(0).uniform(0.5, 1, len(columns))
    # The peer caps PTK's subsequences at 5, and computes in part in float32.
    capped = clone(kernel).set_params(max_length=5) if name == "PTK" else kernel
    rectangle, triangle, theirs = [], [], []
    for _ in range(3):  # In turns, so that a change in the machine's speed meets all alike.
        seconds, matrix = cpu_time(lambda: kernel(rows, columns, n_jobs=1), 5)
        rectangle.append(matrix.size / seconds)
        seconds, gram = cpu_time(lambda: kernel(trees, n_jobs=1))
        triangle.append(len(trees) * (len(trees) + 1) / 2 / seconds)
        np.testing.assert_allclose(gram[:1000, 1000:2000], matrix, rtol=1e-12)
        if peer:
            seconds, sums = peer.weighted_row_sums(rows, columns, weights)
            theirs.append(matrix.size / seconds)
            np.testing.assert_allclose(capped(rows, columns, 1) @ weights, sums, rtol=1e-4)
    rates = np.median([rectangle, triangle], axis=1)
    return [with_ratio(rate / 1e6, rate, peer and np.median(theirs)) for rate in rates]


def fit(name: str, corpus: Corpus, labels: Any = None, threads: int = 1) -> tk.SVC:
    model = tk.SVC(KERNELS[name], C=10, n_jobs=threads)
    return model.fit(corpus.train, corpus.train_labels if labels is None else labels)


def time_once(name: str, corpus: Corpus, labels: Any) -> list[float]:
    """The seconds of a fit, of the new model's first call, and of scoring each test tree once."""
    texts = [str(tree) for tree in corpus.test]  # The peer's time includes parsing too.
    training, model = cpu_time(lambda: fit(name, corpus, labels))
    preparing, _ = cpu_time(lambda: model.decision_function(corpus.train[:1]))
    return [training, preparing, cpu_time(lambda: model.decision_function(texts))[0]]


def learning(name: str, corpus: Corpus, peer: SvmLightTk | None) -> list[object]:
    model, count = fit(name, corpus), len(corpus.test)
    scores = model.decision_function(corpus.test).reshape(count, -1)
    together, apart, theirs = [], [], []
    # In turns with each of the peer's classifiers. Two classes have only one.
    for label, ours in zip(model.classes_[-scores.shape[1] :], scores.T, strict=True):
        signs = np.where(corpus.train_labels == label, 1, -1)
        together += (time_once(name, corpus, corpus.train_labels) for _ in range(3))
        apart.append(np.median([time_once(name, corpus, signs) for _ in range(3)], axis=0))
        if peer:
            training = peer.train(corpus.train, signs, label)
            scoring, expected = peer.score(label, corpus.test)
            np.testing.assert_allclose(ours, expected, atol=0.02)
            theirs.append([training, scoring])
    fit_two, _, score_two = np.mean(apart, axis=0)
    fit_all, first_call, score_all = np.median(together, axis=0)
    their_fit, their_score = np.sum(theirs, axis=0) if peer else (None, None)
    return [
        with_ratio(fit_two, their_fit, fit_two * len(apart)),
        with_ratio(fit_all, their_fit, fit_all),
        with_ratio(count / score_two, their_score, score_two * len(apart)),
        with_ratio(count / score_all, their_score, score_all),
        1000 * first_call,
        percent(model.score(corpus.test, corpus.test_labels)),
    ]


def compare(titles: list[str], svmlight: Path | None) -> None:
    peer_note = "In brackets: times faster than SVM-light-TK"
    print_header(peer_note if svmlight else "SVM-light-TK is absent", *COLUMNS)
    for title in titles:
        corpus = CORPORA[title]()
        for name in KERNELS:
            with tempfile.TemporaryDirectory() as scratch:
                peer = svmlight and SvmLightTk(svmlight, Path(scratch), name)
                cells = *matrices(name, corpus.train, peer), *learning(name, corpus, peer)
            print_row(f"{title}, {name}", *cells, peak_megabytes(fit, name, corpus))


def trec(svmlight: Path | None = None) -> None:
    compare(["TREC"], svmlight)


def harder(svmlight: Path | None = None) -> None:
    compare(["GUM", "Binary", "Python"], svmlight)


def gain(job: Callable[[int], Any]) -> str:
    """Of two threads over one, by the clock."""
    gains = []
    for _ in range(5):
        (one, serial), (two, parallel) = (timed(partial(job, count), 1) for count in (1, 2))
        assert np.array_equal(serial, parallel)
        gains.append(one / two)
    return f"{np.median(gains):.1f}×"


def gains(name: str, corpus: Corpus) -> list[str]:
    model = fit(name, corpus)
    return [
        gain(lambda count: KERNELS[name](corpus.train, n_jobs=count)),
        gain(lambda count: fit(name, corpus, threads=count).dual_coef_),
        gain(lambda count: model.set_params(n_jobs=count).decision_function(corpus.train)),
    ]


def threads() -> None:
    print_header("", "Corpus", "Gram matrix", "Training all classes", "Scoring")
    for title in ("TREC", "GUM", "Binary"):
        corpus = CORPORA[title]()
        for name in KERNELS:
            print_row(f"{title}, {name}", *gains(name, corpus))


if __name__ == "__main__":
    run_named_job(trec, harder, threads)
