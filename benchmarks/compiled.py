"""Compiled and exact scoring beside SVM-light-TK 1.5, in CPU time on one thread.

Some trees train, others are the sample, and others again are scored. The peer scores a few of
those with our model, written in its format.
"""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np

import tree_corpora
import treekernels as tk
from harness import (
    command_cpu_time,
    cpu_time,
    percent,
    print_header,
    print_row,
    run_named_job,
    with_ratio,
)
from svmlight_tk import SvmLightTk, can_handle
from tree_corpora import KERNELS, Corpus
from trees import fit

SAMPLE, UNSEEN, PEER_TREES, TREC_PART = 1000, 4000, 100, 900
COLUMNS = [
    *("Corpus", "Classes", "Labels counted", "Exact", "Compiled, no recheck", "Same, %"),
    *("With the recheck", "Same, %", "Rechecked, %", "Compiling over fitting"),
]


class Split(NamedTuple):
    train: list[tk.Tree]
    labels: Any
    sample: list[str]
    unseen: list[str]


def _with_others(corpus: Corpus, others: Iterable[tk.Tree]) -> list[Split]:
    known = {*corpus.train, *corpus.test}
    rest = [tree for tree in dict.fromkeys(others) if tree not in known]
    random.Random(0).shuffle(rest)
    texts = list(map(str, [*rest[:SAMPLE], *corpus.test, *rest[SAMPLE:]]))
    return [Split(corpus.train, corpus.train_labels, texts[:SAMPLE], texts[SAMPLE:][:UNSEEN])]


def trec() -> list[Split]:
    """Its test set is small, so all its trees are pooled, and six parts are unseen in turn."""
    corpus, splits = tree_corpora.trec(), []
    X, y = corpus.train + corpus.test, np.concatenate([corpus.train_labels, corpus.test_labels])
    order = np.random.default_rng(0).permutation(len(X))
    for turn in range(6):
        unseen, sample, train = np.split(np.roll(order, turn * TREC_PART), [TREC_PART, 1600])
        texts = ([str(X[row]) for row in rows] for rows in (sample, unseen))
        splits.append(Split([X[row] for row in train], y[train], *texts))
    return splits


def gum() -> list[Split]:
    return _with_others(tree_corpora.gum(), tree_corpora.gum_genres())


def binary() -> list[Split]:
    return _with_others(tree_corpora.binary(), tree_corpora.binary_modes())


def python() -> list[Split]:
    corpus, package_of = tree_corpora.python(), tree_corpora.python_packages(25_000)
    packages = set(corpus.train_labels)
    return _with_others(corpus, (x for x, package in package_of.items() if package in packages))


def measure(name: str, split: Split, labels: Any, peer: SvmLightTk | None) -> Counter[str]:
    """Seconds and counts. Each model scores each tree once, after a first call on the sample."""
    found: Any = Counter(trees=len(split.unseen))
    estimator = tk.SVC(KERNELS[name], C=10, n_jobs=1)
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


def cells(total: Counter[str]) -> Iterator[object]:
    count, peer = total["trees"], total["peer"] or None
    yield f"{count:,}"
    yield with_ratio(count / total["exact"], peer, total["exact"])
    for way in ("table", "recheck"):
        yield with_ratio(count / total[way], peer, total[way])
        yield percent(total[f"same {way}"] / count, 2)
    yield percent(total["rechecked"] / count, 0)
    yield f"{total['compiling'] / total['fit']:.2f}"


def scoring(svmlight: Path | None = None) -> None:
    peer_note = "In brackets: times faster than SVM-light-TK" if svmlight else "The peer is absent"
    print_header(f"Trees scored a second. {peer_note}", *COLUMNS)
    for title, read in {"TREC": trec, "GUM": gum, "Binary": binary, "Python": python}.items():
        splits = read()
        for name in KERNELS:
            with tempfile.TemporaryDirectory() as scratch:
                peer = svmlight and SvmLightTk(svmlight, Path(scratch), name)
                for classes, problems in jobs(splits):
                    total = sum((measure(name, *problem, peer) for problem in problems), Counter())
                    print_row(f"{title}, {name}", classes, *cells(total))


def print_processes(name: str, peer: SvmLightTk, folder: Path) -> None:
    corpus = tree_corpora.trec()
    model = fit(name, corpus, corpus.train_labels == mode(corpus.train_labels))
    tk.save(model, folder / "exact")
    tk.save(tk.compile_model(model, corpus.test, recheck=False), folder / "compiled")
    support = [corpus.train[row] for row in model.support_]
    peer.weighted_row_sums(corpus.test[:2], support, model.dual_coef_[0])
    for count in (10, 500):
        (data := folder / "new.mrg").write_text("".join(f"{x}\n" for x in corpus.test[:count]))
        command = [sys.executable, "-m", "treekernels", "predict", "-j", 1]
        runs = [partial(peer.classify, "sums", corpus.test[:count])]
        runs += (
            partial(command_cpu_time, *command, folder / x, data) for x in ("exact", "compiled")
        )
        # In turns, so that a change in the machine's speed meets all alike.
        theirs, *ours = np.median([[run() for run in runs] for _ in range(5)], axis=0)
        print_row(name, count, theirs, *(with_ratio(seconds, theirs, seconds) for seconds in ours))


def process(svmlight: Path) -> None:
    """With starting and loading, for TREC's largest class against the rest."""
    title = "CPU seconds of a whole process. In brackets: the peer's time over ours"
    print_header(title, "Kernel", "Trees", "SVM-light-TK", "Exact", "Compiled, no recheck")
    for name in KERNELS:
        with tempfile.TemporaryDirectory() as scratch:
            print_processes(name, SvmLightTk(svmlight, Path(scratch), name), Path(scratch))


if __name__ == "__main__":
    run_named_job(scoring, process)
