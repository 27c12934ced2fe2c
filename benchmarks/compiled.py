"""Compiled and exact scoring beside SVM-light-TK 1.5, in CPU time on one thread.

The corpora are those of `trees.py`. Some trees train, others are the sample, and others again are
scored. The peer scores a few of those with our model, written in its format.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, mode
from typing import Any, NamedTuple

import numpy as np

import hard_corpora
import python_source
import treekernels as tk
import trees
from harness import command_cpu_time, cpu_time, data_path, print_header, print_row, ratio, shown
from svmlight_tk import SvmLightTk, can_handle

SAMPLE, UNSEEN, PEER_TREES, TREC_PART = 1000, 4000, 100, 900
COLUMNS = [
    *("Kernel", "Classes", "Labels counted", "SVM-light-TK", "Exact", "Compiled", "Same, %"),
    *("With the recheck", "Same, %", "Rechecked, %", "Compiling over fitting"),
]
PROCESS_COLUMNS = ["Kernel", "Trees", "SVM-light-TK, s", "Exact", "Compiled"]


class Split(NamedTuple):
    train: list[tk.Tree]
    labels: Any
    sample: list[str]
    unseen: list[str]


def _with_others(corpus: trees.Corpus, others: list[tk.Tree]) -> list[Split]:
    known = {*corpus.train, *corpus.test}
    rest = [tree for tree in dict.fromkeys(others) if tree not in known]
    random.Random(0).shuffle(rest)
    texts = list(map(str, [*rest[:SAMPLE], *corpus.test, *rest[SAMPLE:]]))
    return [Split(corpus.train, corpus.train_labels, texts[:SAMPLE], texts[SAMPLE:][:UNSEEN])]


def trec() -> list[Split]:
    """Its test set is small, so all its trees are pooled, and six parts are unseen in turn."""
    corpus, splits = trees.trec(), []
    X, y = corpus.train + corpus.test, np.concatenate([corpus.train_labels, corpus.test_labels])
    order = np.random.default_rng(0).permutation(len(X))
    for turn in range(6):
        unseen, sample, train = np.split(np.roll(order, turn * TREC_PART), [TREC_PART, 1600])
        texts = ([str(X[row]) for row in rows] for rows in (sample, unseen))
        splits.append(Split([X[row] for row in train], y[train], *texts))
    return splits


def gum() -> list[Split]:
    paths = (path for genre in trees.GUM_GENRES for path in data_path("gum").glob(f"*_{genre}_*"))
    return _with_others(trees.gum(), [x for path in sorted(paths) for x in tk.read_trees(path)])


def binarised() -> list[Split]:
    others = hard_corpora.gum(hard_corpora.binarised)[0]
    return _with_others(trees.binarised(), list(filter(can_handle, others)))


def python() -> list[Split]:
    corpus = trees.python()
    pairs, packages = (
        zip(*python_source.load("functions", 25_000), strict=True),
        {*corpus.train_labels},
    )
    return _with_others(
        corpus, [x for x, package in pairs if package in packages and can_handle(x)]
    )


def measure(name: str, split: Split, labels: Any, peer: SvmLightTk | None) -> Counter[str]:
    """Seconds and counts. Each model scores each tree once, after a first call on the sample."""
    found: Any = Counter(trees=len(split.unseen))
    estimator = tk.SVC(trees.KERNELS[name], C=10, n_jobs=1)
    found["fit"], model = cpu_time(lambda: estimator.fit(split.train, labels))
    scorers = {"exact": model}
    for way, recheck in {"table": False, "recheck": True}.items():
        seconds, scorers[way] = cpu_time(lambda r=recheck: tk.compile_model(model, split.sample, r))
        found["compiling"] = max(found["compiling"], seconds)
    answers = {}
    for way, scorer in scorers.items():
        scorer.predict(split.sample)
        found[way], answers[way] = cpu_time(lambda one=scorer: one.predict(split.unseen))
        found[f"same {way}"] = int((answers[way] == answers["exact"]).sum())
    found["rechecked"] = scorers["recheck"].report_["rechecked"] * found["trees"]
    if peer:
        few = list(map(tk.Tree.parse, split.unseen[:: len(split.unseen) // PEER_TREES]))
        few = list(filter(can_handle, few))
        scores = model.decision_function(few).reshape(len(few), -1) - model.intercept_
        for weights, ours in zip(model.dual_coef_, scores.T, strict=True):
            support = [split.train[row] for row in model.support_[weights != 0]]
            seconds, sums = peer.weighted_row_sums(few, support, weights[weights != 0])
            np.testing.assert_allclose(ours, sums, atol=0.02)
            found["peer"] += seconds * found["trees"] / len(few)
    return found


def jobs(splits: list[Split]) -> Iterator[tuple[str, list[tuple[Split, Any]]]]:
    """For two classes, each class against the rest in turn; in cross-validation, one a fold."""
    classes = np.unique(splits[0].labels)
    turns = range(1 if len(classes) == 2 else len(classes))
    taken = [(splits[turn % len(splits)], classes[turn]) for turn in turns]
    yield "two", [(split, split.labels == label) for split, label in taken]
    if len(classes) > 2:
        yield "six", [(split, split.labels) for split in splits]


def measure_processes(name: str, peer: SvmLightTk | None, folder: Path) -> None:
    """With starting and loading, for TREC's largest class against the rest."""
    corpus = trees.trec()
    model = trees.fit(name, corpus, corpus.train_labels == mode(corpus.train_labels))
    tk.save(model, folder / "exact")
    tk.save(tk.compile_model(model, corpus.test, recheck=False), folder / "compiled")
    if peer:
        support = [corpus.train[row] for row in model.support_]
        peer.weighted_row_sums(corpus.test[:2], support, model.dual_coef_[0])
    for count in (10, 500):
        (data := folder / "new.mrg").write_text("".join(f"{x}\n" for x in corpus.test[:count]))
        command = [sys.executable, "-m", "treekernels", "predict", "-j", 1]
        ours = [
            median(command_cpu_time(*command, folder / file, data) for _ in range(5))
            for file in ("exact", "compiled")
        ]
        theirs = peer and peer.classify("sums", corpus.test[:count])
        print_row(name, count, theirs, *(f"{shown(x)} ({ratio(theirs, x)})" for x in ours))


def main() -> None:
    corpora: dict[str, Callable[[], list[Split]]] = {
        corpus.__name__: corpus for corpus in (trec, gum, binarised, python)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=[*corpora, "process"])
    parser.add_argument("--svmlight", type=Path, help="the folder of svm_learn and svm_classify")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        print_header(corpus, *(PROCESS_COLUMNS if corpus == "process" else COLUMNS))
        splits = corpora[corpus]() if corpus in corpora else []
        for name in trees.KERNELS:
            with tempfile.TemporaryDirectory() as scratch:
                peer = arguments.svmlight and SvmLightTk(arguments.svmlight, Path(scratch), name)
                if not splits:
                    measure_processes(name, peer, Path(scratch))
                    continue
                for classes, problems in jobs(splits):
                    total = sum((measure(name, *problem, peer) for problem in problems), Counter())
                    print_row(name, classes, *cells(total))


def cells(total: Counter[str]) -> Iterator[object]:
    count, peer = total["trees"], total["peer"] or None
    yield from (f"{count:,}", peer and count / peer)
    for way in ("exact", "table", "recheck"):
        yield f"{shown(count / total[way])} ({ratio(peer, total[way])})".removesuffix(" ()")
        yield from [f"{100 * total[f'same {way}'] / count:.2f}"] if way != "exact" else []
    yield from (
        f"{100 * total['rechecked'] / count:.0f}",
        f"{total['compiling'] / total['fit']:.2f}",
    )


if __name__ == "__main__":
    main()
