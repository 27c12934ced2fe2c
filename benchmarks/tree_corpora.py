"""Four corpora of labelled trees, on which SVM-light-TK trains in minutes."""

import random
import zlib
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

import python_source
import treekernels as tk
from harness import data_path
from svmlight_tk import can_handle

KERNELS = {"SST": tk.SubsetTreeKernel(), "PTK": tk.PartialTreeKernel()}
GENRES = ("academic", "bio", "fiction", "interview", "news", "voyage")
SPOKEN = ("conversation", "court", "interview", "podcast", "speech", "vlog")
TRAINING, TEST = 2000, 500


class Corpus(NamedTuple):
    train: list[tk.Tree]
    train_labels: Any
    test: list[tk.Tree]
    test_labels: Any


def _split(trees: list[tk.Tree], label_of: dict[tk.Tree, str]) -> Corpus:
    train, test = trees[:TRAINING], trees[TRAINING:][:TEST]
    return Corpus(
        train, np.array([label_of[x] for x in train]), test, np.array([label_of[x] for x in test])
    )


def trec(name: str = "const") -> Corpus:
    train, test = (tk.read_examples(data_path(f"trec/{name}.{p}.tsv")) for p in ("train", "test"))
    return Corpus(train.X, train.y, test.X, test.y)


def gum_genres() -> dict[tk.Tree, str]:
    files = [path for genre in GENRES for path in sorted(data_path("gum").glob(f"*_{genre}_*"))]
    return {tree: path.name.split("_")[1] for path in files for tree in tk.read_trees(path)}


def gum() -> Corpus:
    """The genre of a sentence."""
    genre_of = gum_genres()
    return _split(random.Random(0).sample(list(genre_of), TRAINING + TEST), genre_of)


def _binarised(tree: tk.Tree) -> tk.Tree:
    """As in a sentiment treebank: two children under each node, and the labels 0 to 4."""
    if not tree.children:
        return tree
    label, children = str(zlib.crc32(tree.label.encode()) % 5), list(map(_binarised, tree.children))
    while len(children) > 2:
        children[-2:] = [tk.Tree(label, children[-2:])]
    return children[0] if len(children) == 1 and children[0].children else tk.Tree(label, children)


def binary_modes() -> dict[tk.Tree, str]:
    """Whether a sentence of GUM was spoken or written, for a sample of binarised trees."""
    mode_of = {
        _binarised(tree): "spoken" if path.name.split("_")[1] in SPOKEN else "written"
        for path in sorted(data_path("gum").glob("*.ptb"))
        for tree in tk.read_trees(path)
    }
    sample = random.Random(0).sample(list(mode_of), 10_000)[:8000]
    return {tree: mode_of[tree] for tree in sample if can_handle(tree)}


def binary() -> Corpus:
    mode_of = binary_modes()
    return _split(list(mode_of), mode_of)


def python_packages(count: int) -> dict[tk.Tree, str]:
    """The package of each function that the peer can read, among the first `count`."""
    pairs = zip(*python_source.load("functions", count), strict=True)
    return {tree: package for tree, package in pairs if can_handle(tree)}


def python() -> Corpus:
    """Which of six installed packages a function is from."""
    package_of = python_packages(10_000)
    largest = dict(Counter(package_of.values()).most_common(6))
    return _split([x for x, package in package_of.items() if package in largest], package_of)


CORPORA = {"TREC": trec, "GUM": gum, "Binary": binary, "Python": python}
