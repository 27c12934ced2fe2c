"""Runs SVM-light-TK 1.5, given the folder that holds `svm_learn` and `svm_classify`."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

import treekernels as tk
from harness import command_cpu_time
from treekernels.batches import Floats

KERNEL_CODES = {"SST": "1", "PTK": "3"}


def can_handle(tree: tk.Tree) -> bool:
    """Whether the tree fits the tool's fixed arrays."""
    nodes = [tree]
    for node in nodes:
        nodes += node.children
    return len(nodes) <= 200 and max(len(node.children) for node in nodes) <= 10


def _label(text: str) -> str:
    """The tool has no escapes and short buffers, so other labels become digests."""
    is_plain = re.fullmatch(r"[^\s()|#\\]{1,20}", text) and text.isascii()
    return text if is_plain else hashlib.sha256(text.encode()).hexdigest()[:12]


def _brackets(tree: tk.Tree) -> str:
    return f"({_label(tree.label)} {''.join(map(_brackets, tree.children))})".replace(" )", ")")


def _example_lines(values: Iterable[float], trees: Sequence[tk.Tree]) -> str:
    pairs = zip(values, trees, strict=True)
    return "".join(f"{value:.17g} |BT| {_brackets(tree)} |ET|\n" for value, tree in pairs)


class SvmLightTk:
    """With λ = μ = 0.4, normalised. Times are CPU time, and scoring leaves out the loading."""

    def __init__(self, binaries: Path, scratch: Path, kernel: str) -> None:
        self._binaries, self._scratch = binaries, scratch
        self._flags = ["-t", "5", "-F", KERNEL_CODES[kernel], "-C", "T", "-L", ".4", "-M", ".4"]

    def train(self, trees: Sequence[tk.Tree], signs: Iterable[float], name: str) -> float:
        """Returns the seconds it took."""
        data = self._write("train.dat", _example_lines(signs, trees))
        return self._run("svm_learn", *self._flags, "-c", "10", "-m", "500", data, name)

    def score(self, name: str, trees: Sequence[tk.Tree]) -> tuple[float, Floats]:
        loading = self.classify(name, trees[:1])
        return self.classify(name, trees) - loading, np.loadtxt(self._scratch / "scores")

    def classify(self, name: str, trees: Sequence[tk.Tree]) -> float:
        """The seconds of the whole process."""
        data = self._write("test.dat", _example_lines([1] * len(trees), trees))
        return self._run("svm_classify", data, name, "scores")

    def weighted_row_sums(
        self, rows: Sequence[tk.Tree], columns: Sequence[tk.Tree], weights: Floats
    ) -> tuple[float, Floats]:
        """K(rows, columns) · weights: the tool computes every value, but prints only these."""
        self.train(columns[:2], [1, -1], "sums")
        header = (self._scratch / "sums").read_text().split("# highest feature index")[0]
        counts = (
            f"# highest feature index\n{len(columns)} # number of training documents\n"
            f"{len(columns) + 1} # number of support vectors plus 1\n0 # threshold b\n"
        )
        self._write("sums", header + counts + _example_lines(weights, columns))
        return self.score("sums", rows)

    def _write(self, name: str, text: str) -> str:
        (self._scratch / name).write_text(text, encoding="utf-8")
        return name

    def _run(self, program: str, *arguments: str) -> float:
        command = [str(self._binaries.resolve() / program), "-v", "0", *arguments]
        return command_cpu_time(*command, folder=self._scratch)
