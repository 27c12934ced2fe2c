"""Gapped k-mers beside LS-GKM and gkmsvm-lite, and the mismatch kernel on SCOP. One thread.

Times are CPU seconds. Scoring and explaining leave loading the model out, on all sides.
"""

import argparse
import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from types import ModuleType

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np
from sklearn.metrics import roc_auc_score

import treekernels as tk
from harness import (
    command_cpu_time,
    cpu_time,
    data_path,
    in_fresh_process,
    print_header,
    print_row,
    ratio,
)
from strings_and_vectors import optional
from treekernels.batches import Floats
from treekernels.cli import main as command_line

KERNELS = {
    2: tk.GappedKmerKernel(weights="truncated"),
    3: tk.GappedKmerKernel(weights="truncated").gaussian(0.5),
    4: tk.GappedKmerKernel(weights="truncated", half_life=50),
}
RBF = 3
EXAMPLE = "tests/wgEncodeSydhTfbsGm12878Nfe2hStdAlnRep0"
# The peers are slow, so they are timed on a part of a test set.
PEERS_SHARE, EXPLAINED = 200, 50


def write_fasta(path: Path, sequences: Iterable[str]) -> Path:
    with path.open("w") as file:
        file.writelines(f">{number}\n{bases}\n" for number, bases in enumerate(sequences))
    return path


class LsGkm:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.programs, self.scratch, self.model = folder / "src", scratch, scratch / "m.model.txt"

    def run(self, program: str, *arguments: object) -> float:
        return command_cpu_time(self.programs / program, "-v", 0, *arguments)

    def train(self, kind: int, sides: list[list[str]]) -> float:
        files = [write_fasta(self.scratch / f"{at}.fa", side) for at, side in enumerate(sides)]
        return self.run("gkmtrain", "-t", kind, "-m", 2000, *files, self.scratch / "m")

    def apply(self, program: str, X: list[str]) -> tuple[float, list[list[str]]]:
        """The seconds for each sequence after the first, and the rows of its output."""
        output, seconds = self.scratch / "output", []
        for part in (X[:1], X):
            queries = write_fasta(self.scratch / "queries.fa", part)
            seconds.append(self.run(program, queries, self.model, output))
        rows = [line.split("\t") for line in output.read_text().splitlines()]
        return (seconds[1] - seconds[0]) / (len(X) - 1), rows


def corpus(name: str, lsgkm: Path) -> list[list[list[str]]]:
    """The positives and negatives, for training and for testing. LS-GKM reads N as A."""
    if name == "example":
        files = [[f"{EXAMPLE}{side}.{part}.fa" for side in ("", ".neg")] for part in ("tr", "test")]
        parts = [[tk.read_fasta(lsgkm / file).X for file in part] for part in files]
    else:
        ending = "fasta.gz" if name == "ZZZ3" else "fasta"
        read = [
            tk.read_examples(data_path(f"strings/{name}.{part}.{ending}"))
            for part in ("train", "test")
        ]
        parts = [[np.array(part.X)[part.y == side].tolist() for side in "10"] for part in read]
    return [
        [[bases.upper().replace("N", "A") for bases in side] for side in part] for part in parts
    ]


def labelled(sides: list[list[str]]) -> tuple[list[str], list[int]]:
    return sides[0] + sides[1], [1] * len(sides[0]) + [-1] * len(sides[1])


def lite_scoring(lite: ModuleType, model: Path, X: list[str], expected: Floats) -> float:
    scorer = lite.load_lsgkm_model(str(model))
    batch = np.stack([lite.one_hot_encode(bases) for bases in X])
    scorer(batch[:1])  # It compiles on first use.
    seconds, scores = cpu_time(lambda: scorer(batch).ravel())
    np.testing.assert_allclose(scores, expected, atol=1e-3)
    return seconds / len(X)


def gapped(name: str, kind: int, peer: LsGkm, arguments: argparse.Namespace) -> None:
    training, test = corpus(name, arguments.lsgkm)
    (X, y), lite = labelled(test), optional("gkmsvm")
    # It refuses sequences of different lengths. For -t 4 it gives other scores, in seconds each.
    lite = lite if kind == 2 and len(set(map(len, labelled(training)[0]))) == 1 else None
    title = f"{name}, -t {kind}, {sum(map(len, training)):,} sequences"
    print_header(title, "Job", "treekernels", "LS-GKM", "Ratio", "gkmsvm-lite", "Ratio")

    def print_rates(job: str, ours: float, theirs: float, lites: float | None) -> None:
        print_row(
            job, 1 / ours, 1 / theirs, ratio(theirs, ours), lites and 1 / lites, ratio(lites, ours)
        )

    ours, model = cpu_time(lambda: tk.SVC(KERNELS[kind]).fit(*labelled(training)))
    theirs, lites = peer.train(kind, training), None
    if lite and arguments.train_lite:
        lites = cpu_time(lambda: lite.train_gkmsvm(*training, kernel_type=kind))[0]
    print_row("Training, s", ours, theirs, ratio(theirs, ours), lites, ratio(lites, ours))

    imported = tk.load_lsgkm_model(peer.model)
    folding, _ = cpu_time(lambda: tk.load_lsgkm_model(peer.model))
    scores, sample = imported.decision_function(X), X[:: max(1, len(X) // PEERS_SHARE)]
    trained_scores = model.decision_function(X)
    np.testing.assert_allclose(trained_scores, scores, atol=3e-3)
    theirs, rows = peer.apply("gkmpredict", sample)
    expected = np.array([row[1] for row in rows], float)
    np.testing.assert_allclose(imported.decision_function(sample), expected, atol=1e-5)
    # Enough sequences to time, none of them twice. An RBF model has no table, and is slow.
    cuts = range(1 if kind == RBF else 20)
    unseen = list(dict.fromkeys(bases[cut:] + bases[:cut] for bases in X for cut in cuts))
    ours = cpu_time(lambda: imported.decision_function(unseen))[0] / len(unseen)
    print_rates(
        "Scored a second", ours, theirs, lite and lite_scoring(lite, peer.model, sample, expected)
    )
    print_row("Loading and folding, s", folding)
    print_row("AUC", *(f"{roc_auc_score(y, found):.4f}" for found in (trained_scores, scores)))
    if kind == RBF:
        return

    theirs, rows = peer.apply("gkmexplain", sample[:EXPLAINED])
    for sequence, row in zip(sample, rows, strict=False):
        expected = np.array(re.split("[,;]", row[2]), float).reshape(-1, 4).sum(axis=1)
        np.testing.assert_allclose(
            tk.explain(imported, sequence, 1).position_scores, expected, atol=1e-5
        )
    ours = cpu_time(lambda: [tk.explain(imported, bases, 1).position_scores for bases in X])[0]
    print_rates("Explained a second", ours / len(X), theirs, None)
    ours = cpu_time(lambda: [tk.mutation_scores(imported, bases) for bases in sample])[0]
    print_row("All substitutions, sequences a second", len(sample) / ours)


def published(path: Path, peer: LsGkm) -> None:
    """Scoring with a model that someone else trained."""
    peer.model, model = path, tk.load_lsgkm_model(path)
    X = labelled(corpus("ZZZ3", peer.programs.parent)[1])[0][:PEERS_SHARE]
    theirs, rows = peer.apply("gkmpredict", X)
    model.decision_function(X[:1])
    seconds, scores = cpu_time(lambda: model.decision_function(X))
    np.testing.assert_allclose(scores, np.array([row[1] for row in rows], float), atol=1e-4)
    print_header(path.name, "Job", "treekernels", "LS-GKM", "Ratio")
    print_row("Scored a second", len(X) / seconds, 1 / theirs, ratio(theirs, seconds / len(X)))


def predict(model: Path, sequences: Path) -> float:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        seconds, status = cpu_time(
            lambda: command_line(["predict", str(model), str(sequences), "--scores"])
        )
    assert status == 0
    return seconds


def memory(scratch: Path) -> None:
    data = tk.read_examples(data_path("strings/ZZZ3.train.fasta.gz"))
    tk.save(tk.SVC(KERNELS[4]).fit(data.X, data.y), model := scratch / "m.tkm")
    print_header("treekernels predict", "Sequences", "Seconds", "Peak MB")
    for count in (100_000, 1_000_000):
        sequences = write_fasta(scratch / "many.fa", islice(cycle(data.X), count))
        print_row(f"{count:,}", *in_fresh_process(predict, model, sequences))


def proteins() -> None:
    train, test = (
        tk.read_examples(data_path(f"strings/1.1.{part}.fasta")) for part in ("train", "test")
    )
    kernels = {"Spectrum, 3": tk.SpectrumKernel(3), "Mismatch, 5 and 1": tk.MismatchKernel()}
    print_header("SCOP 1.1", "Kernel", "AUC", "Fit and scoring, s")
    for name, kernel in kernels.items():
        model = tk.SVC(kernel)
        seconds, scores = cpu_time(
            lambda m=model: m.fit(train.X, train.y).decision_function(test.X)
        )
        print_row(name, f"{roc_auc_score(test.y, scores):.3f}", seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = ["example", "EP300", "ZZZ3", "published", "memory", "SCOP"]
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--model", type=Path, help="a model of LS-GKM's, for the job published")
    parser.add_argument("--lsgkm", type=Path, help="kundajelab/lsgkm, with src built")
    parser.add_argument("-t", type=int, choices=KERNELS, help="only this kernel")
    parser.add_argument("--train-lite", action="store_true", help="time gkmsvm-lite's training too")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for job in arguments.jobs:
            if job == "memory":
                memory(Path(scratch))
            elif job == "SCOP":
                proteins()
            elif not arguments.lsgkm:
                print(f"{job}: LS-GKM is absent")
            elif job == "published":
                published(arguments.model, LsGkm(arguments.lsgkm, Path(scratch)))
            else:
                for kind in [arguments.t] if arguments.t else KERNELS:
                    gapped(job, kind, LsGkm(arguments.lsgkm, Path(scratch)), arguments)


if __name__ == "__main__":
    main()
