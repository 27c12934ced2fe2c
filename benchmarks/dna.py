"""Gapped k-mers beside LS-GKM and gkmsvm-lite, and both window kernels on SCOP. One thread.

Times are CPU seconds. Scoring and explaining leave loading the model out, on all sides.
"""

import argparse
import gzip
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import cycle, islice
from pathlib import Path
from types import ModuleType

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["NUMBA_NUM_THREADS"] = "1"

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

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
from treekernels.genome.negatives import matched_negatives
from treekernels.genome.reference import open_genome
from treekernels.genome.regions import Region

KERNELS = {
    2: tk.GappedKmerKernel(weights="truncated"),
    3: tk.GappedKmerKernel(weights="truncated").gaussian(0.5),
    4: tk.GappedKmerKernel(weights="truncated", half_life=50),
}
RBF = 3
EXAMPLE = "tests/wgEncodeSydhTfbsGm12878Nfe2hStdAlnRep0"
# The peers are slow, so they are timed on a part of a test set.
PEERS_SHARE, EXPLAINED, HYPOTHETICAL = 200, 50, 20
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
    """Scoring, and hypothetical scores, with a model that someone else trained."""
    peer.model, model = path, tk.load_lsgkm_model(path)
    X = labelled(corpus("ZZZ3", peer.programs.parent)[1])[0]
    theirs, rows = peer.apply("gkmpredict", X[:PEERS_SHARE])
    model.decision_function(X[:1])
    seconds, scores = cpu_time(lambda: model.decision_function(X))
    np.testing.assert_allclose(scores[:PEERS_SHARE], [float(row[1]) for row in rows], atol=1e-4)
    print_header(path.name, "Job", "treekernels", "LS-GKM", "Ratio")
    print_row("Scored a second", len(X) / seconds, 1 / theirs, ratio(theirs, seconds / len(X)))
    ours = cpu_time(lambda: [model.decision_function([x]) for x in X[:100]])[0] / 100
    print_row("The same, one a call", 1 / ours, 1 / theirs, ratio(theirs, ours))

    theirs, rows = peer.apply("gkmexplain", X[:HYPOTHETICAL], "-m", 1)
    for found, row in zip(tk.hypothetical_scores(model, X[:HYPOTHETICAL]), rows, strict=True):
        expected = np.array(re.split("[,;]", row[2]), float).reshape(-1, 4)
        np.testing.assert_allclose(found, expected, atol=1e-6)
    X = X if isinstance(model.kernel, tk.GappedKmerKernel) else X[:100]
    ours = cpu_time(lambda: tk.hypothetical_scores(model, X))[0] / len(X)
    print_row("Hypothetical scores, sequences a second", 1 / ours, 1 / theirs, ratio(theirs, ours))
    fasta, output = write_fasta(peer.scratch / "all.fa", X), peer.scratch / "scores.npz"
    ours = command_cpu_time(*COMMAND, "explain", path, fasta, "-o", output) / len(X)
    print_row(f"The whole command on {len(X):,}", 1 / ours, 1 / theirs, ratio(theirs, ours))


def random_genome(path: Path) -> dict[str, str]:
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACGT", np.uint8)
    genome = {
        f"chr{number}": letters[rng.integers(4, size=50_000_000, dtype=np.uint8)].tobytes().decode()
        for number in range(1, 5)
    }
    write_genome(path, genome)
    return genome


def write_genome(path: Path, genome: dict[str, str]) -> None:
    with path.open("w") as file:
        for name, bases in genome.items():
            file.write(f">{name}\n")
            file.writelines(bases[at : at + 80] + "\n" for at in range(0, len(bases), 80))


def variants(path: Path, peer: LsGkm) -> None:
    """Evenly spread over 200 million random bases. One in ten is an insertion or a deletion."""
    peer.model, scratch = path, peer.scratch
    genome, output = random_genome(reference := scratch / "random.fa"), scratch / "deltas.tsv"

    def rows(count: int) -> Iterator[tuple[str, int, str, str]]:
        for name, bases in genome.items():
            for number, at in enumerate(range(60, len(bases), len(genome) * len(bases) // count)):
                ref = bases[at : at + (4 if number % 20 == 1 else 1)]
                other = "CGTA"["ACGT".index(ref[0])]
                yield name, at, ref, {1: ref[0], 2: ref + "GAT"}.get(number % 20, other)

    print_header(f"Variants, {path.name}", "Variants", "A second", "gkmpredict", "Ratio", "Peak MB")
    for count in (100_000, 1_000_000):
        with gzip.open(vcf := scratch / "in.vcf.gz", "wt", compresslevel=1) as file:
            file.writelines(f"{c}\t{at + 1}\t.\t{r}\t{a}\t.\t.\t.\n" for c, at, r, a in rows(count))
        arguments = "variants", path, vcf, "--genome", reference, "-o", output
        seconds, megabytes = in_fresh_process(run_command, *arguments)
        alleles = [
            genome[name][at - 50 : at] + allele + genome[name][at + len(ref) : at + len(ref) + 50]
            for name, at, ref, alt in islice(rows(count), PEERS_SHARE // 2)
            for allele in (ref, alt)
        ]
        theirs, scored = peer.apply("gkmpredict", alleles)
        scores = np.array([row[1] for row in scored], float)
        deltas = np.loadtxt(output, skiprows=1, usecols=5, max_rows=len(alleles) // 2)
        np.testing.assert_allclose(deltas, scores[1::2] - scores[::2], atol=2e-5)
        speedup = ratio(2 * theirs, seconds / count)
        print_row(f"{count:,}", count / seconds, 0.5 / theirs, speedup, megabytes)


def peaks(folder: Path, scratch: Path) -> None:
    """Nanog's test peaks, planted among its training negatives, which keep their repeats."""
    positives = tk.read_fasta(folder / "positives_test.fa").X
    background, rng = tk.read_fasta(folder / "negatives_train.fa").X, np.random.default_rng(0)
    genome, step = {f"chr{number}": "" for number in range(10)}, len(background) // len(positives)
    with (bed := scratch / "peaks.bed").open("w") as file:
        for number, bases in enumerate(positives):
            start = len(genome[name := f"chr{number % 10}"])
            file.write(f"{name}\t{start}\t{start + len(bases)}\n")
            genome[name] += bases + "".join(background[number * step :][:step])
    write_genome(reference := scratch / "mosaic.fa", genome)
    print("\n## Peaks\n", flush=True)
    command_line(["train", str(bed), "--genome", str(reference), "-o", str(scratch / "p.tkm")])

    lengths = {name: len(bases) for name, bases in random_genome(reference).items()}
    starts = [(name, at) for name in lengths for at in rng.integers(lengths[name] - 200, size=2500)]
    windows = [Region(name, int(at), int(at) + 200) for name, at in starts]
    Path(f"{reference}.fai").unlink()
    with open_genome(reference) as opened:
        seconds, _ = cpu_time(lambda: matched_negatives(windows, windows, opened, 0))
    print(
        f"Negatives for {len(windows):,} peaks in {sum(lengths.values()):,} bases: {seconds:.1f} s"
    )


def run_command(*arguments: object) -> float:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        seconds, status = cpu_time(lambda: command_line(list(map(str, arguments))))
    assert status == 0
    return seconds


def memory(scratch: Path) -> None:
    data = tk.read_examples(data_path("strings/ZZZ3.train.fasta.gz"))
    tk.save(tk.SVC(KERNELS[4]).fit(data.X, data.y), model := scratch / "m.tkm")
    print_header("treekernels predict", "Sequences", "Seconds", "Peak MB")
    for count in (100_000, 1_000_000):
        sequences = write_fasta(scratch / "many.fa", islice(cycle(data.X), count))
        print_row(
            f"{count:,}", *in_fresh_process(run_command, "predict", model, sequences, "--scores")
        )


def proteins() -> None:
    train, test = (
        tk.read_examples(data_path(f"strings/1.1.{part}.fasta")) for part in ("train", "test")
    )
    kernels = {"Spectrum, 3": tk.SpectrumKernel(3), "Mismatch, 5 and 1": tk.MismatchKernel()}
    kernels["Mismatch, 5 and 2"] = tk.MismatchKernel(mismatches=2)
    fastsk = tk.GappedKmerKernel(8, informative=4, max_mismatches=4, alphabet="protein")
    kernels["Gapped, 8 and 4"] = fastsk
    print_header("SCOP 1.1", "Kernel", "AUC", "Fit and scoring, s", "Matrix, s", "AUC as FastSK")
    for name, kernel in kernels.items():
        model = tk.SVC(kernel)
        seconds, scores = cpu_time(
            lambda m=model: m.fit(train.X, train.y).decision_function(test.X)
        )
        of_matrix, matrix = cpu_time(lambda k=kernel: k(train.X))
        # FastSK's learner takes an example's kernel values as its features.
        linear = CalibratedClassifierCV(LinearSVC(C=0.01), cv=5).fit(matrix, train.y)
        theirs = linear.predict_proba(kernel(test.X, train.X))[:, 1]
        aucs = [f"{roc_auc_score(test.y, found):.3f}" for found in (scores, theirs)]
        print_row(name, aucs[0], seconds, of_matrix, aucs[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = ["example", "EP300", "ZZZ3", "published", "variants", "peaks", "memory", "SCOP"]
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument(
        "--model", type=Path, help="a model of LS-GKM's, for published and variants"
    )
    parser.add_argument("--nanog", type=Path, help="gkmexplain's folder Nanog_H1ESC, for peaks")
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
            elif job == "peaks":
                peaks(arguments.nanog, Path(scratch))
            elif not arguments.lsgkm:
                print(f"{job}: LS-GKM is absent")
            elif job in ("published", "variants"):
                measure = published if job == "published" else variants
                measure(arguments.model, LsGkm(arguments.lsgkm, Path(scratch)))
            else:
                for kind in [arguments.t] if arguments.t else KERNELS:
                    gapped(job, kind, LsGkm(arguments.lsgkm, Path(scratch)), arguments)


if __name__ == "__main__":
    main()
