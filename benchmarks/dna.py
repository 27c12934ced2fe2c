"""Gapped k-mers beside LS-GKM, and both window kernels on SCOP. One thread.

Times are CPU seconds. Scoring and explaining leave loading the model out, on all sides.
"""

import gzip
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

import treekernels as tk
from harness import (
    command_cpu_time,
    cpu_time,
    data_path,
    print_header,
    print_row,
    run_named_job,
    with_ratio,
)
from treekernels.cli import main as command_line

KERNELS = {
    2: tk.GappedKmerKernel(weights="truncated"),
    3: tk.GappedKmerKernel(weights="truncated").gaussian(0.5),
    4: tk.GappedKmerKernel(weights="truncated", half_life=50),
}
RBF = 3
EXAMPLE_NAME = "LS-GKM's example"
EXAMPLE = "tests/wgEncodeSydhTfbsGm12878Nfe2hStdAlnRep0"
# The peer is slow, so it is timed on a part of a test set.
PEERS_SHARE, EXPLAINED, HYPOTHETICAL = 200, 50, 20
VARIANTS = 1_000_000
PEER_NOTE = "In brackets: times faster than LS-GKM"
COMMAND = sys.executable, "-m", "treekernels"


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

    def apply(self, program: str, X: list[str], *flags: object) -> tuple[float, list[list[str]]]:
        """The seconds for each sequence after the first, and the rows of its output."""
        output, seconds = self.scratch / "output", []
        for part in (X[:1], X):
            queries = write_fasta(self.scratch / "queries.fa", part)
            seconds.append(self.run(program, *flags, queries, self.model, output))
        rows = [line.split("\t") for line in output.read_text().splitlines()]
        return (seconds[1] - seconds[0]) / (len(X) - 1), rows


def corpus(name: str, lsgkm: Path) -> list[list[list[str]]]:
    """The positives and negatives, for training and for testing. LS-GKM reads N as A."""
    if name == EXAMPLE_NAME:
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


def numbers(field: str) -> np.ndarray:
    """`gkmexplain` gives four for each position."""
    return np.array(re.split("[,;]", field), float).reshape(-1, 4)


def rate(ours: float, theirs: float) -> str:
    """From each side's seconds for one item."""
    return with_ratio(1 / ours, theirs, ours)


def explaining(model: tk.SVC, X: list[str], sample: list[str], peer: LsGkm) -> str:
    theirs, rows = peer.apply("gkmexplain", sample)
    for bases, row in zip(sample, rows, strict=True):
        found = tk.explain(model, bases, 1).position_scores
        np.testing.assert_allclose(found, numbers(row[2]).sum(axis=1), atol=1e-5)
    seconds, _ = cpu_time(lambda: [tk.explain(model, bases, 1).position_scores for bases in X])
    return rate(seconds / len(X), theirs)


def gapped(train: list[list[str]], test: list[list[str]], kind: int, peer: LsGkm) -> list[str]:
    X, y = labelled(test)
    fitting, model = cpu_time(lambda: tk.SVC(KERNELS[kind]).fit(*labelled(train)))
    their_fitting = peer.train(kind, train)
    imported, scores = tk.load_lsgkm_model(peer.model), model.decision_function(X)
    np.testing.assert_allclose(scores, imported.decision_function(X), atol=3e-3)
    theirs, rows = peer.apply("gkmpredict", sample := X[:: max(1, len(X) // PEERS_SHARE)])
    expected = [float(row[1]) for row in rows]
    np.testing.assert_allclose(imported.decision_function(sample), expected, atol=1e-5)
    # Enough sequences to time, none of them twice. An RBF model has no table, and is slow.
    cuts = range(1 if kind == RBF else 20)
    unseen = list(dict.fromkeys(bases[cut:] + bases[:cut] for bases in X for cut in cuts))
    scoring, _ = cpu_time(lambda: imported.decision_function(unseen))
    return [
        with_ratio(fitting, their_fitting, fitting),
        rate(scoring / len(unseen), theirs),
        "" if kind == RBF else explaining(imported, X, sample[:EXPLAINED], peer),
        f"{roc_auc_score(y, scores):.4f}",
    ]


def training(lsgkm: Path) -> None:
    columns = "Kernel", "Training, s", "Sequences scored a second", "Explained a second", "AUC"
    print_header(PEER_NOTE, "Training set", *columns)
    for name, kinds in {EXAMPLE_NAME: (2, 4), "EP300": KERNELS, "ZZZ3": (2, 4)}.items():
        train, test = corpus(name, lsgkm)
        for kind in kinds:
            with tempfile.TemporaryDirectory() as scratch:
                cells = gapped(train, test, kind, LsGkm(lsgkm, Path(scratch)))
            title = f"`-t {kind}`" + ", RBF" * (kind == RBF)
            print_row(f"{name}, {sum(map(len, train)):,}", title, *cells)


def applying(X: list[str], peer: LsGkm) -> list[str]:
    """Scoring in a batch and one a call, and hypothetical scores by Python and by the command."""
    model = tk.load_lsgkm_model(peer.model)
    theirs, rows = peer.apply("gkmpredict", X[:PEERS_SHARE])
    model.decision_function(X[:1])
    seconds, scores = cpu_time(lambda: model.decision_function(X))
    np.testing.assert_allclose(scores[:PEERS_SHARE], [float(row[1]) for row in rows], atol=1e-4)
    singly, _ = cpu_time(lambda: [model.decision_function([x]) for x in X[:100]])
    cells = [rate(seconds / len(X), theirs), rate(singly / 100, theirs)]

    theirs, rows = peer.apply("gkmexplain", X[:HYPOTHETICAL], "-m", 1)
    for found, row in zip(tk.hypothetical_scores(model, X[:HYPOTHETICAL]), rows, strict=True):
        np.testing.assert_allclose(found, numbers(row[2]), atol=1e-6)
    some = X if isinstance(model.kernel, tk.GappedKmerKernel) else X[:100]
    seconds, _ = cpu_time(lambda: tk.hypothetical_scores(model, some))
    fasta, output = write_fasta(peer.scratch / "all.fa", some), peer.scratch / "scores.npz"
    whole = command_cpu_time(*COMMAND, "explain", peer.model, fasta, "-o", output)
    return [*cells, rate(seconds / len(some), theirs), rate(whole / len(some), theirs)]


def random_genome(path: Path) -> dict[str, str]:
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    genome = {
        f"chr{number}": letters[rng.integers(4, size=50_000_000, dtype=np.uint8)].tobytes().decode()
        for number in range(1, 5)
    }
    with path.open("w") as file:
        for name, bases in genome.items():
            file.write(f">{name}\n")
            file.writelines(bases[at : at + 80] + "\n" for at in range(0, len(bases), 80))
    return genome


def variant_rows(genome: dict[str, str]) -> Iterator[tuple[str, int, str, str]]:
    """Evenly spread. One in ten is an insertion or a deletion."""
    for name, bases in genome.items():
        for number, at in enumerate(range(60, len(bases), len(genome) * len(bases) // VARIANTS)):
            ref = bases[at : at + (4 if number % 20 == 1 else 1)]
            other = "CGTA"["ACGT".index(ref[0])]
            yield name, at, ref, {1: ref[0], 2: ref + "GAT"}.get(number % 20, other)


def variants(peer: LsGkm) -> str:
    reference, vcf, output = (peer.scratch / x for x in ("random.fa", "in.vcf.gz", "deltas.tsv"))
    genome = random_genome(reference)
    with gzip.open(vcf, "wt", compresslevel=1) as file:
        for name, at, ref, alt in variant_rows(genome):
            file.write(f"{name}\t{at + 1}\t.\t{ref}\t{alt}\t.\t.\t.\n")
    arguments = "variants", peer.model, vcf, "--genome", reference, "-o", output
    seconds, status = cpu_time(lambda: command_line(list(map(str, arguments))))
    assert status == 0
    alleles = [
        genome[name][at - 50 : at] + allele + genome[name][at + len(ref) : at + len(ref) + 50]
        for name, at, ref, alt in islice(variant_rows(genome), PEERS_SHARE // 2)
        for allele in (ref, alt)
    ]
    theirs, scored = peer.apply("gkmpredict", alleles)
    scores = np.array([row[1] for row in scored], float)
    deltas = np.loadtxt(output, skiprows=1, usecols=5, max_rows=len(alleles) // 2)
    np.testing.assert_allclose(deltas, scores[1::2] - scores[::2], atol=2e-5)
    return rate(seconds / VARIANTS, 2 * theirs)


def published(lsgkm: Path, gkmexplain: Path) -> None:
    """With models that others trained."""
    rbf = gkmexplain / "talgata/params_t3_l6_k5_d1_g2_c10_w3.model.txt"
    models = {
        "Nanog": gkmexplain / "Nanog_H1ESC/lsgkm_defaultsettings_t2.model.txt",
        "NFE2": lsgkm / f"{EXAMPLE}.model.txt",
        "TAL1 and GATA1, RBF": rbf,
    }
    columns = "Scored", "One a call", "Hypothetical scores", "The same by the command", "Variants"
    print_header(f"Sequences or variants a second. {PEER_NOTE}", "Model", *columns)
    X, _ = labelled(corpus("ZZZ3", lsgkm)[1])
    for name, path in models.items():
        with tempfile.TemporaryDirectory() as scratch:
            (peer := LsGkm(lsgkm, Path(scratch))).model = path
            print_row(name, *applying(X, peer), "" if path == rbf else variants(peer))


def proteins() -> None:
    train, test = (
        tk.read_examples(data_path(f"strings/1.1.{part}.fasta")) for part in ("train", "test")
    )
    fastsk = tk.GappedKmerKernel(8, informative=4, max_mismatches=4, alphabet="protein")
    kernels = {
        "`SpectrumKernel(3)`": tk.SpectrumKernel(3),
        "`MismatchKernel(5)`, one mismatch": tk.MismatchKernel(5),
        "The same with two": tk.MismatchKernel(5, mismatches=2),
        "`GappedKmerKernel`, 4 informative of 8": fastsk,
    }
    print_header("", "Kernel", "AUC of `SVC`", "Its fit and scoring, s", "With FastSK's learner")
    for name, kernel in kernels.items():
        model = tk.SVC(kernel)
        seconds, scores = cpu_time(
            lambda m=model: m.fit(train.X, train.y).decision_function(test.X)
        )
        # FastSK's learner takes an example's kernel values as its features.
        linear = CalibratedClassifierCV(LinearSVC(C=0.01), cv=5).fit(kernel(train.X), train.y)
        theirs = linear.predict_proba(kernel(test.X, train.X))[:, 1]
        aucs = [f"{roc_auc_score(test.y, found):.3f}" for found in (scores, theirs)]
        print_row(name, aucs[0], seconds, aucs[1])


if __name__ == "__main__":
    run_named_job(training, published, proteins)
