"""The exact tree kernels on TREC and on harder corpora, beside another build of this package.

Each job runs in a fresh process of either build, on one thread, and their answers are compared.
Each test tree is scored once.
"""

import argparse
import pickle
import random
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import propbank
import python_source
import treekernels as tk
from harness import data_path, own_peak_megabytes, print_header, print_row, ratio

KERNELS = {"SST": tk.SubsetTreeKernel(), "PTK": tk.PartialTreeKernel()}
SPOKEN = ("conversation", "court", "interview", "podcast", "speech", "vlog")
FUNCTIONS, QUERIES = 70_000, 200

# The training trees, their labels, and the test trees as bracket strings.
Corpus = tuple[list[Any], list[Any], list[str]]


def trec() -> Corpus:
    train, test = (
        tk.read_examples(data_path(f"trec/const.{own}.tsv")) for own in ("train", "test")
    )
    return train.X, train.y.tolist(), list(map(str, test.X))


def gum(convert: Callable[[tk.Tree], tk.Tree] = lambda tree: tree) -> Corpus:
    """Whether a sentence was spoken or written."""
    files = sorted(data_path("gum").glob("*.ptb"))
    is_spoken = {
        convert(tree): path.name.split("_")[1] in SPOKEN
        for path in files
        for tree in tk.read_trees(path)
    }
    trees = random.Random(0).sample(list(is_spoken), 10_000)
    return trees[:8000], [is_spoken[own] for own in trees[:8000]], list(map(str, trees[8000:]))


def binarised(tree: tk.Tree) -> tk.Tree:
    """As in a sentiment treebank: two children under each node, and the labels 0 to 4."""
    if not tree.children:
        return tree
    label, children = str(zlib.crc32(tree.label.encode()) % 5), list(map(binarised, tree.children))
    while len(children) > 2:
        children[-2:] = [tk.Tree(label, children[-2:])]
    return children[0] if len(children) == 1 and children[0].children else tk.Tree(label, children)


def arguments_of_propbank() -> Corpus:
    trees, roles = propbank.load("train")
    return list(map(tk.Tree.parse, trees)), roles, propbank.load("dev")[0]


CORPORA: dict[str, Callable[[], Corpus]] = {
    "trec": trec,
    "gum": gum,
    "binarised": lambda: gum(binarised),
    "propbank": arguments_of_propbank,
}


def learn(corpus: str, kernel: Any, threads: int) -> tuple[float, float, Any]:
    X, y, test = CORPORA[corpus]()
    model, started = tk.SVC(kernel, C=10, n_jobs=threads), time.perf_counter()
    model.fit(X, y)
    training = time.perf_counter() - started
    model.decision_function(X[:1])  # Builds its index, as loading does.
    started = time.perf_counter()
    scores = model.decision_function(test)
    return training, time.perf_counter() - started, scores


def search(kernel: Any, threads: int) -> tuple[float, float, Any]:
    trees, _ = python_source.load("functions", FUNCTIONS + QUERIES)
    started = time.perf_counter()
    index = tk.KernelIndex(kernel, n_jobs=threads).fit(trees[:FUNCTIONS])
    index.query(trees[:1])
    indexed = time.perf_counter()
    similarities, _ = index.query(trees[FUNCTIONS:])
    return indexed - started, time.perf_counter() - indexed, similarities


def measure(python: str, corpus: str, kernel: str, threads: int = 1) -> list[Any]:
    """The seconds of training and of scoring, the peak megabytes, and the answers."""
    with tempfile.NamedTemporaryFile() as file:
        flags = ["--kernel", kernel, "--worker", file.name, "--threads", str(threads)]
        subprocess.run([python, __file__, corpus, *flags], check=True)
        return pickle.loads(Path(file.name).read_bytes())


def compare(corpus: str, kernel: str, arguments: argparse.Namespace) -> None:
    runs: list[list[Any]] = []
    pythons = [sys.executable, *filter(None, [arguments.other_python])]
    for _ in range(arguments.repeats):
        runs += (measure(python, corpus, kernel, arguments.threads) for python in pythons)
    np.testing.assert_allclose(
        runs[0][3], runs[-1][3], atol=1e-9 if corpus == "functions" else 0.01
    )
    ours, theirs = (
        np.median([own[:3] for own in runs[at :: len(pythons)]], axis=0)
        for at in (0, len(pythons) - 1)
    )
    cells = (cell for a, b in zip(ours, theirs, strict=True) for cell in (float(a), ratio(b, a)))
    print_row(corpus, kernel, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=[*CORPORA, "functions"])
    parser.add_argument("--kernel", choices=KERNELS)
    parser.add_argument("--other-python", help="a Python with the build to compare with")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        [corpus], settings = arguments.corpora, (KERNELS[arguments.kernel], arguments.threads)
        *seconds, answers = search(*settings) if corpus == "functions" else learn(corpus, *settings)
        arguments.worker.write_bytes(pickle.dumps([*seconds, own_peak_megabytes(), answers]))
        return
    columns = (own for name in ("Training, s", "Scoring, s", "Peak MB") for own in (name, "Gain"))
    print_header("Over the other build", "Corpus", "Kernel", *columns)
    for corpus in arguments.corpora:
        for kernel in [arguments.kernel] if arguments.kernel else KERNELS:
            compare(corpus, kernel, arguments)


if __name__ == "__main__":
    main()
