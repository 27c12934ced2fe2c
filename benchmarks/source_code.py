"""Copied code on ConPlag, IR-Plag and Code Jam, and like programs on POJ-104. One thread."""

import argparse
import csv
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from random import Random

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import fbeta_score, roc_auc_score
from sklearn.preprocessing import normalize

import treekernels as tk
from harness import command_cpu_time, cpu_time, in_fresh_process, print_header, print_row, ratio
from planted import DISGUISES, Class, Solutions
from treekernels.batches import Floats
from treekernels.source.features import Features
from treekernels.source.projection import Projection

Pair = tuple[Path, Path]
Mask = NDArray[np.bool_]

VERSIONS = {"Without templates": "version_2", "Raw": "version_1"}
COMPONENTS = 32
COMMENT_OR_IMPORT = re.compile(r"//.*|/\*[\s\S]*?\*/|^\s*import .*", re.MULTILINE)
TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+(?:\s*\()?|[-+*/%&|<>=!]+|\S')
DEFINED = re.compile(r"[\w\]>*&][ *&]+(\w+)\s*\([^;(){}]*\)[\w\s,.]*\{")
KEYWORDS = re.compile("if|else|for|while|do|return|break|continue|new|int|long|char|double|float")


def tokens(text: str) -> list[str]:
    text = COMMENT_OR_IMPORT.sub("", text)
    defined = {f"{name}(" for name in DEFINED.findall(text) if not KEYWORDS.fullmatch(name)}
    found = ("".join(token.split()) for token in TOKEN.findall(text))
    hidden = ("OWN(" if token in defined else token for token in found)
    return ["VAR" if t.isidentifier() and not KEYWORDS.fullmatch(t) else t for t in hidden]


class TokenNgrams:
    """The baseline: up to four tokens, without the author's own names, under our weights.

    It has the methods of our `Features`, so that our `Projection` takes either.
    """

    def __init__(self, programs: Sequence[Path], votes: Floats | None = None) -> None:
        self._counter = CountVectorizer(
            input="filename",
            decode_error="replace",
            lowercase=False,
            tokenizer=tokens,
            token_pattern=None,
            ngram_range=(1, 4),
            binary=True,
        )
        self._held = self._counter.fit_transform(programs)
        self.frequencies, self.unit_count = self._held.getnnz(axis=0), len(programs)
        holders = self.frequencies if votes is None else votes / votes.mean() @ self._held
        holders = 0.98 * holders.clip(1) + 0.02 * len(programs)
        self._weights = np.log((len(programs) + 20) / holders)

    def vectors(self, rows: Sequence[int]) -> csr_matrix:
        return self._weighted(self._held[rows])

    def vectors_of(self, programs: Sequence[Path]) -> csr_matrix:
        return self._weighted(self._counter.transform(programs))

    def _weighted(self, held: csr_matrix) -> csr_matrix:
        return normalize(held.multiply(self._weights).tocsr())


def our_scores(pairs: list[Pair]) -> dict[str, list[float]]:
    """By each method, with weights from the programs of these pairs."""
    programs = sorted({program for pair in pairs for program in pair})
    index = tk.SourceIndex(n_jobs=1).fit(programs)
    assert index.names_ == list(map(str, programs))
    ngrams = TokenNgrams(programs, index._searchable()[1].features.votes)
    vectors = dict(zip(programs, ngrams.vectors(range(len(programs))), strict=True))
    return {
        "`SourceIndex`": [index.similarity(a, b) for a, b in pairs],
        "Token n-grams": [vectors[a].multiply(vectors[b]).sum() for a, b in pairs],
    }


def run_jplag(jar: Path, programs: list[Path], *flags: str) -> tuple[float, dict[Pair, float]]:
    """Its CPU seconds, and the scores that it wrote. The settings are ConPlag's."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "programs")).mkdir()
        for number, program in enumerate(programs):
            shutil.copy(program, folder / f"{number}.java")
        command = ["java", "-jar", jar, "-vq", "-l", "java17", "-t", "11", "-r", f"{scratch}/out"]
        seconds, scores = command_cpu_time(*command, *flags, folder), {}
        for line in Path(scratch, "out", "matches_max.csv").read_text().splitlines():
            first, *rest = line.rstrip(";").split(";")
            for second, score in zip(rest[1::3], rest[2::3], strict=True):
                a, b = (programs[int(Path(name).stem)] for name in (first, second))
                scores[a, b] = scores[b, a] = float(score)
    return seconds, scores


def print_detection(name: str, method: str, scores: Floats, truth: Mask, is_training: Mask) -> None:
    """The threshold is the best on the training pairs."""

    def f_score(rows: Mask, threshold: float) -> float:
        return float(fbeta_score(truth[rows], scores[rows] >= threshold, beta=1.5))

    test = ~is_training
    threshold = max(scores[is_training], key=lambda score: f_score(is_training, score))
    figures = roc_auc_score(truth[test], scores[test]), f_score(test, threshold), threshold
    print_row(name, method, *(f"{figure:.3f}" for figure in figures))


def labelled_pairs(folder: Path, version: str, rows: list[dict[str, str]]) -> list[Pair]:
    """A program is stored once for each of its pairs. Here its first equal copy stands for it."""
    first_copies: dict[tuple[str, bytes], Path] = {}

    def program(row: dict[str, str], side: str) -> Path:
        path = folder / version / f"{row['sub1']}_{row['sub2']}" / f"{row[side]}.java"
        return first_copies.setdefault((path.name, path.read_bytes()), path)

    return [(program(row, "sub1"), program(row, "sub2")) for row in rows]


def conplag(arguments: argparse.Namespace) -> None:
    folder, jar = arguments.conplag, arguments.jplag
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    truth = np.array([row["verdict"] == "1" for row in rows])
    training = set((folder / "train_pairs.csv").read_text().split())
    is_training = np.array([f"{row['sub1']}_{row['sub2']}" in training for row in rows])
    print_header("ConPlag's test pairs", "Version", "Method", "AUC", "F1.5", "Threshold")
    for name, version in VERSIONS.items():
        pairs = labelled_pairs(folder, version, rows)
        methods = our_scores(pairs)
        if jar:
            by_problem, scores = defaultdict(set), {}
            for row, pair in zip(rows, pairs, strict=True):
                by_problem[row["problem"]].update(pair)
            for members in by_problem.values():
                scores |= run_jplag(jar, sorted(members), "-m", "0%")[1]
            methods["JPlag"] = [scores.get(pair, 0.0) for pair in pairs]
        for method, found in methods.items():
            print_detection(name, method, np.array(found), truth, is_training)


def irplag(arguments: argparse.Namespace) -> None:
    """Each case's original against its copies and its independent solutions, a case at a time."""
    truth, methods, is_development = [], defaultdict(list), []
    for case in sorted(arguments.irplag.glob("case-*")):
        [original] = case.glob("original/*.java")
        others = sorted(case.glob("*plagiarized/**/*.java"))
        truth += [other.is_relative_to(case / "plagiarized") for other in others]
        is_development += [case.name <= "case-03"] * len(others)
        pairs = [(original, other) for other in others]
        for method, scores in our_scores(pairs).items():
            methods[method] += scores
        if arguments.jplag:
            found = run_jplag(arguments.jplag, [original, *others], "-m", "0%")[1]
            methods["JPlag"] += [found.get(pair, 0.0) for pair in pairs]
    print_header("", "AUC on IR-Plag", "Exercises 1 to 3", "4 to 7", f"All {len(truth)} pairs")
    parts = (first := np.array(is_development)), ~first, first | ~first
    for method, scores in methods.items():
        areas = (roc_auc_score(np.array(truth)[part], np.array(scores)[part]) for part in parts)
        print_row(method, *(f"{area:.3f}" for area in areas))


def index_of(students: list[list[str]]) -> tk.SourceIndex:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"{number:03}") for number in range(len(students))]
        for folder, texts in zip(folders, students, strict=True):
            folder.mkdir()
            for number, text in enumerate(texts):
                (folder / f"{number}.java").write_text(text, "utf-8")
        return tk.SourceIndex("folder", n_jobs=1).fit(folders)


def flagged_pairs(index: tk.SourceIndex) -> set[tuple[int, int]]:
    rows = {name: row for row, name in enumerate(index.names_)}
    pairs = index.compare(top=len(rows) ** 2).pairs
    return {(rows[pair.first.name], rows[pair.second.name]) for pair in pairs if pair.flags}


def print_flagged(name: str, classes: list[Class]) -> None:
    """By the default flags, and by a fixed similarity."""
    copies = sum(len(one.copies) for one in classes)
    others = sum(len(one.students) * (len(one.students) - 1) // 2 for one in classes) - copies
    indices, cells = [index_of(one.students) for one in classes], []
    for flag in flagged_pairs, lambda index: set(map(tuple, index.pairs(0.35)[1].tolist())):
        found = list(zip(map(flag, indices), classes, strict=True))
        right = sum(len(pairs & one.copies) for pairs, one in found)
        wrong = sum(len(pairs - one.copies) for pairs, one in found)
        cells += [f"{right} of {copies}" if copies else "", f"{wrong / others:.1%}"]
    print_row(name, *cells)


FLAGGED = "Copies flagged", "Other pairs flagged", "Copies from 0.35", "Other pairs from 0.35"


def planted(arguments: argparse.Namespace) -> None:
    solutions, random = Solutions(arguments.codejam, not arguments.development), Random(0)
    print_header("Copies planted among Code Jam's solutions", "Class", *FLAGGED)
    for disguise in DISGUISES:
        print_flagged(disguise, [solutions.with_copies(disguise, 30, 4, random) for _ in range(5)])
    for size in (5, 10, 15, 30, 60):
        classes = [solutions.independent(size, random) for _ in range(300 // size)]
        print_flagged(f"{size} independent", classes)
    rings, truth, scores = [solutions.with_ring(30, 25, random) for _ in range(10)], [], []
    print_flagged("25 of 30 copy one source", rings)
    for ring in rings:
        index, pairs = index_of(ring.students), list(combinations(range(30), 2))
        truth += [pair in ring.copies for pair in pairs]
        scores += [index.similarity(index.names_[a], index.names_[b]) for a, b in pairs]
    print(f"\nAUC where 25 of 30 copy one source: {roc_auc_score(truth, scores):.3f}")


def beginners(arguments: argparse.Namespace) -> None:
    """Classes of IR-Plag's independent solutions, of which each case has 15."""
    print_header("Classes of IR-Plag's solutions", "Class", *FLAGGED)
    cases, random = sorted(arguments.irplag.glob("case-*")), Random(0)
    paths = (sorted(case.glob("non-plagiarized/*/*.java")) for case in cases)
    solutions = [[[path.read_text("utf-8", "replace")] for path in some] for some in paths]
    for size, repeats in (5, 10), (10, 3), (15, 1):
        classes = [Class(random.sample(some, size), set()) for some in solutions * repeats]
        print_flagged(f"{size} independent", classes)
    classes = []
    for case, some in zip(cases, solutions, strict=True):
        [original] = case.glob("original/*.java")
        for copy in sorted(case.glob("plagiarized/*/01/*.java")):
            pair = [[path.read_text("utf-8", "replace")] for path in (original, copy)]
            classes.append(Class([*pair, *some], {(0, 1)}))
    print_flagged("15 independent, the original and one real copy", classes)


def speed(arguments: argparse.Namespace) -> None:
    """Whole processes on both sides, each of which writes a report."""
    print_header("CPU seconds", "ConPlag", "Programs", "`treekernels similar`", "JPlag", "Ratio")
    for name, version in VERSIONS.items():
        copies = sorted((arguments.conplag / version).glob("*/*.java"))
        programs = list({copy.name: copy for copy in copies}.values())
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "programs")).mkdir()
            for program in programs:
                shutil.copy(program, folder)
            command = "similar", folder, "-o", Path(scratch, "report.html")
            ours = command_cpu_time(sys.executable, "-m", "treekernels", *command)
        theirs = run_jplag(arguments.jplag, programs)[0] if arguments.jplag else None
        print_row(name, len(programs), ours, theirs, ratio(theirs, ours))


def map_at_r(vectors: csr_matrix | Floats, classes: NDArray[np.str_]) -> str:
    """Each program gets as many neighbours as its class has other members."""
    others = int((classes == classes[0]).sum()) - 1
    found = tk.KernelIndex(tk.LinearKernel()).fit(vectors).query(vectors, others + 1)[1]
    nearest = np.array([row[row != itself][:others] for itself, row in enumerate(found)])
    are_right = classes[nearest] == classes[:, None]
    precisions = are_right.cumsum(axis=1) / np.arange(1, others + 1)
    return f"{100 * (precisions * are_right).mean():.1f}"


def poj(arguments: argparse.Namespace) -> None:
    """Both kinds of features go through the weights and the projection of `SourceIndex`."""
    test = sorted((arguments.poj / "codexglue__test").glob("*/*.cpp"))
    classes = np.array([program.parent.name for program in test])
    folders = (arguments.poj / f"codexglue/{number}" for number in range(1, 65))
    solved = [sorted(folder.iterdir())[:100] for folder in folders]
    methods = {
        "Token n-grams": (list, TokenNgrams),
        "`SourceIndex`": (
            lambda paths: tk.SourceIndex().fit(paths)._units,
            lambda units: Features(units, [], 1),
        ),
    }
    columns = ("Cosine", f"{COMPONENTS} components", "With groups too")
    print_header("MAP@R on POJ-104's test set", "Features", "Fitted on", *columns)
    for name, (read, fit) in methods.items():
        queries, groups = read(test), list(map(read, solved))
        assert len(queries) == len(test)
        training = [program for group in groups for program in group]
        for setting, programs in {"Training programs": training, "Test programs": queries}.items():
            features = fit(programs)
            vectors = features.vectors_of(queries)
            projected = (Projection(features, COMPONENTS, known)(vectors) for known in ([], groups))
            print_row(name, setting, *(map_at_r(space, classes) for space in (vectors, *projected)))


def ten_nearest(programs: list[Path]) -> tuple[float, float]:
    reading, index = cpu_time(lambda: tk.SourceIndex(n_jobs=1).fit(programs))
    return reading, cpu_time(lambda: index.nearest(10))[0]


def scale(arguments: argparse.Namespace) -> None:
    folders = sorted((arguments.poj / "codexglue").iterdir())
    programs = [program for folder in folders for program in sorted(folder.iterdir())[:500]]
    seconds, peak = in_fresh_process(ten_nearest, programs)
    print_header("", "Programs", "Reading, s", "Each one's ten nearest, s", "Peak MB")
    print_row(f"{len(programs):,}", *seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conplag", type=Path, help="holds labels.csv and version_1")
    parser.add_argument("--irplag", type=Path, help="holds case-01 to case-07")
    parser.add_argument("--codejam", type=Path, help="googlejam4_src, with a folder per problem")
    about = "use the half of Code Jam on which settings are chosen"
    parser.add_argument("--development", action="store_true", help=about)
    parser.add_argument("--poj", type=Path, help="holds codexglue and codexglue__test")
    parser.add_argument("--jplag", type=Path, help="the jar of JPlag 2.12.1")
    jobs = {conplag: "conplag", speed: "conplag", irplag: "irplag", beginners: "irplag"}
    jobs |= {planted: "codejam", poj: "poj", scale: "poj"}
    parser.add_argument("--only", choices=[job.__name__ for job in jobs])
    arguments = parser.parse_args()
    for job, corpus in jobs.items():
        if getattr(arguments, corpus) and arguments.only in (None, job.__name__):
            job(arguments)


if __name__ == "__main__":
    main()
