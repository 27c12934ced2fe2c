"""Search, large training sets, long files and explanations."""

import argparse
import contextlib
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import python_source
import treekernels as tk
from harness import in_fresh_process, print_header, print_row, ratio, timed
from svmlight_tk import SvmLightTk, can_handle
from treekernels.cli import main as command
from trees import KERNELS, trec

FUNCTIONS, QUERIES = 70_000, 200


def top_ten(name: str) -> tuple[float, float]:
    trees, _ = python_source.load("functions", FUNCTIONS + QUERIES)
    corpus, queries = trees[:FUNCTIONS], trees[FUNCTIONS:]
    index = tk.KernelIndex(KERNELS[name], n_jobs=1)
    indexing, _ = timed(lambda: index.fit(corpus).query(queries[:1]), 1)
    searching, (similarities, indices) = timed(lambda: index.query(queries), 1)
    # Against whole rows, and against the path for single pairs, which takes no index.
    pairs = [KERNELS[name].pair(queries[0], corpus[hit]) for hit in indices[0]]
    np.testing.assert_allclose(similarities[0], pairs, rtol=1e-9)
    parts = [
        KERNELS[name](queries[:20], corpus[at : at + 5000]) for at in range(0, FUNCTIONS, 5000)
    ]
    np.testing.assert_allclose(similarities[:20], -np.sort(-np.hstack(parts))[:, :10], rtol=1e-9)
    return indexing, FUNCTIONS * QUERIES / searching


def search(arguments: argparse.Namespace, scratch: Path) -> None:
    columns = ("Indexing, s", "Values/s", "Peak MB", "SVM-light-TK's values/s", "Ratio")
    print_header(f"Top 10 among {FUNCTIONS:,} functions", "Kernel", *columns)
    sample = list(filter(can_handle, python_source.load("functions", 1000)[0]))
    for name, kernel in KERNELS.items():
        (indexing, rate), peak = in_fresh_process(top_ten, name)
        theirs = None
        if arguments.svmlight:
            rows, others, weights = sample[:200], sample[200:700], np.ones(500)
            peer = SvmLightTk(arguments.svmlight, scratch, name)
            seconds, sums = peer.weighted_row_sums(rows, others, weights)
            capped = tk.PartialTreeKernel(max_length=5) if name == "PTK" else kernel
            np.testing.assert_allclose(capped(rows, others) @ weights, sums, rtol=1e-3, atol=1e-6)
            theirs = len(rows) * len(others) / seconds
        print_row(name, indexing, rate, peak, theirs, ratio(rate, theirs))
    print(
        f"\nThe peer's sample is from the {len(sample) / 1000:.0%} of functions that it can handle."
    )


def landmarks(_: argparse.Namespace, __: Path) -> None:
    corpus, kernel = trec(), KERNELS["PTK"]
    print_header(
        "Nystroem on TREC, PTK, 2,000 landmarks", "Landmarks", "Accuracy, %, by seed", "Mean"
    )
    exact = tk.SVC(kernel, C=10).fit(corpus.train, corpus.train_labels)
    print_row("The exact model", "", 100 * exact.score(corpus.test, corpus.test_labels))
    linear = tk.SVC(tk.LinearKernel(), C=10, loss="squared_hinge")
    for strategy in ("boundary", "pivoted", "random"):
        scores = [
            100
            * tk.Nystroem(kernel, n_components=2000, landmarks=strategy, random_state=seed)
            .train(linear, corpus.train, corpus.train_labels)
            .score(corpus.test, corpus.test_labels)
            for seed in range(3)
        ]
        print_row(strategy, ", ".join(f"{score:.1f}" for score in scores), float(np.mean(scores)))


def train_on_statements(count: int, is_exact: bool) -> tuple[float, float]:
    """Which of the three largest packages a statement is from, or that it is from another."""
    trees, packages = python_source.load("statements", count + 5000)
    largest = [name for name, _ in Counter(packages[:5000]).most_common(3)]
    labels = np.array([name if name in largest else "other" for name in packages])
    X, y = trees[5000:], labels[5000:]
    if is_exact:
        seconds, model = timed(lambda: tk.SVC(KERNELS["SST"]).fit(X, y), 1)
    else:
        mapping = tk.Nystroem(KERNELS["PTK"], n_components=2000)
        linear = tk.SVC(tk.LinearKernel(), loss="squared_hinge")
        seconds, model = timed(lambda: mapping.train(linear, X, y), 1)
    return seconds, 100 * model.score(trees[:5000], labels[:5000])


def training(_: argparse.Namespace, __: Path) -> None:
    columns = ("Trees", "Seconds", "Peak MB", "Held-out accuracy, %")
    print_header("Training on statements, four classes, two threads", "Learner", *columns)
    for count, is_exact in ((20_000, False), (200_000, False), (50_000, True)):
        (seconds, accuracy), peak = in_fresh_process(train_on_statements, count, is_exact)
        print_row(
            "Exact, SST" if is_exact else "Nystroem, PTK", f"{count:,}", seconds, peak, accuracy
        )


def run_predict(model: Path, data: Path, output: Path) -> float:
    with output.open("w") as file, contextlib.redirect_stdout(file):
        return timed(lambda: command(["predict", str(model), str(data)]), 1)[0]


def streaming(_: argparse.Namespace, scratch: Path) -> None:
    print_header("`predict` on statements, SST, two threads", "Trees", "Seconds", "Peak MB")
    trees, packages = python_source.load("statements", 5000)
    model = tk.SVC(KERNELS["SST"]).fit(trees, [name == "stdlib" for name in packages])
    paths: Any = [scratch / name for name in ("model.tkm", "trees.mrg", "labels")]
    tk.save(model, paths[0])
    for count in (100_000, 1_000_000):
        with paths[1].open("w", encoding="utf-8") as file:
            file.writelines(f"{tree}\n" for _, tree in python_source.rows("statements", count))
        seconds, peak = in_fresh_process(run_predict, *paths)
        labels = paths[2].read_text().split()
        assert (len(labels), labels[:5000]) == (count, list(map(str, model.predict(trees))))
        print_row(f"{count:,}", seconds, peak)


def explaining(arguments: argparse.Namespace, scratch: Path) -> None:
    columns = ("First call, ms", "Then, ms", "SVM-light-TK's scoring, ms")
    print_header("`explain` with 10 fragments on TREC", "Kernel", *columns)
    corpus = trec()
    for name, kernel in KERNELS.items():
        model = tk.SVC(kernel, C=10, n_jobs=1).fit(corpus.train, corpus.train_labels)
        first, _ = timed(lambda m=model: tk.explain(m, corpus.test[0]).fragments(10), 1)
        seconds, found = timed(
            lambda m=model: [tk.explain(m, x).fragments(10) for x in corpus.test], 1
        )
        assert all(own.is_complete and len(own) == 10 for own in found)
        theirs = None
        if arguments.svmlight:
            peer, theirs = SvmLightTk(arguments.svmlight, scratch, name), 0.0
            for weights in model.dual_coef_:  # Its scoring of the same six classifiers.
                support = [model.support_vectors_[row] for row in np.flatnonzero(weights)]
                theirs += (
                    10
                    * peer.weighted_row_sums(corpus.test[:100], support, weights[weights != 0])[0]
                )
        print_row(name, 1000 * first, 1000 * seconds / len(found), theirs)


def main() -> None:
    jobs = {job.__name__: job for job in (search, landmarks, training, streaming, explaining)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs, nargs="+")
    parser.add_argument("--svmlight", type=Path, help="the folder of svm_learn and svm_classify")
    arguments = parser.parse_args()
    for name in arguments.only or jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](arguments, Path(scratch))


if __name__ == "__main__":
    main()
