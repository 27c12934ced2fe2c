"""Copied code on ConPlag, beside JPlag, and programs that do one job on POJ-104. One thread."""

import argparse
import csv
import os
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import fbeta_score, roc_auc_score
from sklearn.preprocessing import normalize

import treekernels as tk
from harness import in_fresh_process, print_header, print_row, ratio, timed

Pair = tuple[Path, Path]

VERSIONS = {"Without templates": "version_2", "Raw": "version_1"}
COMPONENTS = 32
COMMENT_OR_IMPORT = re.compile(r"//.*|/\*[\s\S]*?\*/|^\s*import .*", re.MULTILINE)
TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+(?:\s*\()?|[-+*/%&|<>=!]+|\S')
KEYWORDS = re.compile("if|else|for|while|do|return|break|continue|new|int|long|char|double|float")


def token_ngrams(paths: list[Path]) -> Any:
    """The baseline: up to four tokens, with variables made alike, under the same weights."""

    def tokens(text: str) -> list[str]:
        found = TOKEN.findall(COMMENT_OR_IMPORT.sub("", text))
        return [
            "VAR" if own.isidentifier() and not KEYWORDS.fullmatch(own) else "".join(own.split())
            for own in found
        ]

    counter = CountVectorizer(
        tokenizer=tokens, token_pattern=None, ngram_range=(1, 4), binary=True, lowercase=False
    )
    held = counter.fit_transform(path.read_text("utf-8", "replace") for path in paths)
    holders = 0.98 * held.getnnz(axis=0) + 0.02 * len(paths)
    return normalize(held.multiply(np.log((len(paths) + 20) / holders)).tocsr())


def run_jplag(jar: Path, programs: list[Path], *flags: str) -> tuple[float, dict[Pair, float]]:
    """Its CPU seconds, and the scores that it wrote. The settings are ConPlag's."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "programs")).mkdir()
        for number, program in enumerate(programs):
            shutil.copy(program, folder / f"{number}.java")
        command = ["java", "-jar", jar, "-vq", "-l", "java17", "-t", "11", "-r", f"{scratch}/out"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*command, *flags, folder], check=True, capture_output=True)
        after, scores = resource.getrusage(resource.RUSAGE_CHILDREN), {}
        for line in Path(scratch, "out", "matches_max.csv").read_text().splitlines():
            first, *rest = line.rstrip(";").split(";")
            for second, score in zip(rest[1::3], rest[2::3], strict=True):
                a, b = (programs[int(Path(own).stem)] for own in (first, second))
                scores[a, b] = scores[b, a] = float(score)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, scores


def print_detection(name: str, method: str, scores: Any, truth: Any, is_training: Any) -> None:
    """The threshold is the best on the training pairs."""

    def f_score(rows: Any, threshold: float) -> float:
        return float(fbeta_score(truth[rows], scores[rows] >= threshold, beta=1.5))

    scores, test = np.array(scores), ~is_training
    threshold = max(scores[is_training], key=lambda own: f_score(is_training, own))
    figures = roc_auc_score(truth[test], scores[test]), f_score(test, threshold), threshold
    print_row(name, method, *(f"{own:.3f}" for own in figures))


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
        programs = sorted({own for pair in pairs for own in pair})
        index = tk.SourceIndex().fit(programs)
        vectors = dict(zip(programs, token_ngrams(programs), strict=True))
        methods = {
            "SourceIndex": [index.similarity(a, b) for a, b in pairs],
            "Token n-grams": [vectors[a].multiply(vectors[b]).sum() for a, b in pairs],
        }
        if jar:
            by_problem, scores = defaultdict(set), {}
            for row, pair in zip(rows, pairs, strict=True):
                by_problem[row["problem"]].update(pair)
            for members in by_problem.values():
                scores |= run_jplag(jar, sorted(members), "-m", "0%")[1]
            methods["JPlag"] = [scores.get(pair, 0.0) for pair in pairs]
        for method, own in methods.items():
            print_detection(name, method, own, truth, is_training)


def all_pairs(programs: list[Path]) -> float:
    started = time.process_time()
    similarities, _ = tk.SourceIndex().fit(programs).pairs(0.0)
    assert len(similarities) == len(programs) * (len(programs) - 1) // 2
    return time.process_time() - started


def speed(arguments: argparse.Namespace) -> None:
    print_header("All pairs, from source", "Version", "Programs", "CPU s", "JPlag", "Ratio")
    for name, version in VERSIONS.items():
        by_name = {own.name: own for own in sorted((arguments.conplag / version).glob("*/*.java"))}
        programs, ours, theirs = list(by_name.values()), [], []
        for _ in range(3):
            ours.append(in_fresh_process(all_pairs, programs)[0])
            theirs += [run_jplag(arguments.jplag, programs)[0]] if arguments.jplag else []
        own, peer = float(np.median(ours)), float(np.median(theirs)) if theirs else None
        print_row(name, len(programs), own, peer, ratio(peer, own))


def map_at_r(nearest: Any, classes: Any) -> str:
    """Each row has as many neighbours as its class has other members."""
    are_right = classes[nearest] == classes[:, None]
    precisions = are_right.cumsum(axis=1) / np.arange(1, nearest.shape[1] + 1)
    return f"{100 * (precisions * are_right).mean():.1f}"


def poj(arguments: argparse.Namespace) -> None:
    programs = sorted((arguments.poj / "codexglue__test").glob("*/*.cpp"))
    classes = np.array([own.parent.name for own in programs])
    others = int((classes == classes[0]).sum()) - 1
    print_header("POJ-104's test set", "Method", "MAP@R", "Seconds")

    def baseline() -> Any:
        found = tk.KernelIndex(tk.LinearKernel()).fit(vectors := token_ngrams(programs))
        rows = enumerate(found.query(vectors, others + 1)[1])
        return np.array([row[row != itself][:others] for itself, row in rows])

    def ours(components: int | None, groups: Any = ()) -> Any:
        index = tk.SourceIndex(n_components=components).fit(programs, groups=groups)
        assert not index.skipped_
        return index.nearest(others)[1]

    solved = [sorted((arguments.poj / f"codexglue/{own}").iterdir())[:100] for own in range(1, 65)]
    methods = {
        "Token n-grams": baseline,
        "SourceIndex": lambda: ours(None),
        "With n_components": lambda: ours(COMPONENTS),
        "With groups too": lambda: ours(COMPONENTS, solved),
    }
    for name, job in methods.items():
        seconds, nearest = timed(job, 1)
        print_row(name, map_at_r(nearest, classes), seconds)


def ten_nearest(programs: list[Path]) -> tuple[float, float, float]:
    reading, index = timed(lambda: tk.SourceIndex().fit(programs), 1)
    searching, (_, nearest) = timed(lambda: index.nearest(10), 1)
    classes = np.array([Path(name).parent.name for name in index.names_])
    return reading, searching, float(100 * (classes[nearest] == classes[:, None]).mean())


def scale(arguments: argparse.Namespace) -> None:
    folders = sorted((arguments.poj / "codexglue").iterdir())
    programs = [own for folder in folders for own in sorted(folder.iterdir())[:500]]
    figures, peak = in_fresh_process(ten_nearest, programs)
    print_header(
        "Each one's ten nearest", "Programs", "Reading, s", "Search, s", "Same class, %", "Peak MB"
    )
    print_row(len(programs), *figures, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conplag", type=Path, help="holds labels.csv and version_1")
    parser.add_argument("--poj", type=Path, help="holds codexglue and codexglue__test")
    parser.add_argument("--jplag", type=Path, help="the jar of JPlag 2.12.1")
    jobs = {conplag: "conplag", speed: "conplag", poj: "poj", scale: "poj"}
    parser.add_argument("--only", choices=[job.__name__ for job in jobs])
    arguments = parser.parse_args()
    for job, corpus in jobs.items():
        if getattr(arguments, corpus) and arguments.only in (None, job.__name__):
            job(arguments)


if __name__ == "__main__":
    main()
