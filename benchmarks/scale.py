"""Search, large training sets and explanations."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import python_source
import treekernels as tk
from harness import (
    cpu_time,
    in_fresh_process,
    percent,
    print_header,
    print_row,
    run_named_job,
    timed,
    with_ratio,
)
from python_source import HELD_OUT
from svmlight_tk import SvmLightTk, can_handle
from tree_corpora import KERNELS, trec

FUNCTIONS, QUERIES = 70_000, 200


def top_ten(name: str) -> tuple[float, float]:
    trees, _ = python_source.load("functions", FUNCTIONS + QUERIES)
    corpus, queries = trees[:FUNCTIONS], trees[FUNCTIONS:]
    index = tk.KernelIndex(KERNELS[name], n_jobs=1)
    indexing, _ = cpu_time(lambda: index.fit(corpus).query(queries[:1]))
    searching, (similarities, indices) = cpu_time(lambda: index.query(queries))
    # Against whole rows, and against the path for single pairs, which takes no index.
    pairs = [KERNELS[name].pair(queries[0], corpus[hit]) for hit in indices[0]]
    np.testing.assert_allclose(similarities[0], pairs, rtol=1e-9)
    parts = [
        KERNELS[name](queries[:20], corpus[at : at + 5000]) for at in range(0, FUNCTIONS, 5000)
    ]
    np.testing.assert_allclose(similarities[:20], -np.sort(-np.hstack(parts))[:, :10], rtol=1e-9)
    return indexing, searching / QUERIES


def search(svmlight: Path) -> None:
    columns = "Indexing, s", "A query, ms", "SVM-light-TK at its rate, ms", "Peak MB"
    print_header("", "Kernel", *columns)
    sample = list(filter(can_handle, python_source.load("functions", 1000)[0]))
    rows, others, weights = sample[:200], sample[200:700], np.ones(500)
    for name, kernel in KERNELS.items():
        (indexing, ours), peak = in_fresh_process(top_ten, name)
        with tempfile.TemporaryDirectory() as scratch:
            peer = SvmLightTk(svmlight, Path(scratch), name)
            seconds, sums = peer.weighted_row_sums(rows, others, weights)
        capped = tk.PartialTreeKernel(max_length=5) if name == "PTK" else kernel
        np.testing.assert_allclose(capped(rows, others) @ weights, sums, rtol=1e-3, atol=1e-6)
        theirs = FUNCTIONS * seconds / (len(rows) * len(others))
        print_row(name, indexing, with_ratio(1000 * ours, theirs, ours), 1000 * theirs, peak)


def landmarks() -> None:
    corpus, kernel = trec(), KERNELS["PTK"]
    train, test = (corpus.train, corpus.train_labels), (corpus.test, corpus.test_labels)
    print_header("", "Model", "Accuracy, %")
    print_row("Exact", percent(tk.SVC(kernel, C=10).fit(*train).score(*test)))
    linear = tk.SVC(tk.LinearKernel(), C=10, loss="squared_hinge")
    for strategy in ("boundary", "pivoted", "random"):
        mapping = partial(tk.Nystroem, kernel, n_components=2000, landmarks=strategy)
        models = (mapping(random_state=seed).train(linear, *train) for seed in range(3))
        print_row(f'`landmarks="{strategy}"`', percent(np.mean([m.score(*test) for m in models])))


def train_on_statements(count: int, is_exact: bool) -> tuple[float, float]:
    trees, packages = python_source.load("statements", HELD_OUT + count)
    labels = python_source.four_classes(packages)
    X, y = trees[HELD_OUT:], labels[HELD_OUT:]
    if is_exact:
        seconds, model = timed(lambda: tk.SVC(KERNELS["SST"], n_jobs=2).fit(X, y), 1)
    else:
        mapping = tk.Nystroem(KERNELS["PTK"], n_components=2000, n_jobs=2)
        linear = tk.SVC(tk.LinearKernel(), loss="squared_hinge", n_jobs=2)
        seconds, model = timed(lambda: mapping.train(linear, X, y), 1)
    return seconds, model.score(trees[:HELD_OUT], labels[:HELD_OUT])


def training() -> None:
    print_header("", "Model", "Statements", "Fit, s", "Peak MB", "Held-out accuracy, %")
    for count, is_exact in ((50_000, True), (20_000, False), (200_000, False)):
        (seconds, accuracy), peak = in_fresh_process(train_on_statements, count, is_exact)
        name = "Exact, SST" if is_exact else "`Nystroem`, PTK"
        print_row(name, f"{count:,}", seconds, peak, percent(accuracy))


def explain_all(model: tk.SVC, trees: list[tk.Tree]) -> None:
    for tree in trees:
        fragments = tk.explain(model, tree).fragments(10)
        assert (fragments.is_complete, len(fragments)) == (True, 10)


def explaining(svmlight: Path) -> None:
    print_header("", "Kernel", "First call, ms", "Then, ms", "SVM-light-TK's scoring alone, ms")
    corpus = trec()
    few = corpus.test[:100]
    for name, kernel in KERNELS.items():
        model = tk.SVC(kernel, C=10, n_jobs=1).fit(corpus.train, corpus.train_labels)
        first, _ = cpu_time(partial(explain_all, model, corpus.test[:1]))
        ours, _ = cpu_time(partial(explain_all, model, corpus.test))
        with tempfile.TemporaryDirectory() as scratch:
            peer, theirs = SvmLightTk(svmlight, Path(scratch), name), 0.0
            for weights in model.dual_coef_:  # Its scoring of the same six classifiers.
                support = [model.support_vectors_[row] for row in np.flatnonzero(weights)]
                theirs += peer.weighted_row_sums(few, support, weights[weights != 0])[0]
        print_row(name, 1000 * first, 1000 * ours / len(corpus.test), 1000 * theirs / len(few))


if __name__ == "__main__":
    run_named_job(search, training, landmarks, explaining)
