"""`FrameParser` on SNIPS's test set: accuracy, raw text, confidence, memory and speed."""

import argparse
import gzip
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import treekernels as tk
from harness import data_path, own_peak_megabytes, print_header, print_row, ratio, timed

TYPINGS = {
    "As in the corpus": lambda text: text,
    "With a full stop": lambda text: f"{text}.",
    "And a capital first letter": lambda text: f"{text.capitalize()}.",
    "In capitals, with an exclamation mark": lambda text: f"{text.upper()}!",
}


def snips(part: str) -> tuple[list[str], list[dict[str, Any]]]:
    with gzip.open(data_path(f"snips/{part}.tsv.gz"), "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    frames = [{"intent": intent.strip(), "slots": tags.split()} for _, tags, intent in rows]
    return [" ".join(words.split()) for words, _, _ in rows], frames


def tags_of(frame: dict[str, Any], length: int) -> list[str]:
    tags = ["O"] * length
    for slot in frame["slots"]:
        inside = [f"I-{slot['name']}"] * (slot["end"] - slot["start"] - 1)
        tags[slot["start"] : slot["end"]] = [f"B-{slot['name']}", *inside]
    return tags


def accuracy(parser: Any, X: list[str], y: list[dict[str, Any]]) -> list[str]:
    """Slot F1, and the shares of right intents and frames."""
    found, gold = parser.predict(X), [frame["slots"] for frame in y]
    tags = list(map(tags_of, found, map(len, gold)))
    intents = np.array([a["intent"] == b["intent"] for a, b in zip(found, y, strict=True)])
    frames = intents & [a == b for a, b in zip(tags, gold, strict=True)]
    return [
        f"{100 * share:.1f}"
        for share in (tk.chunk_scores(gold, tags).f1, intents.mean(), frames.mean())
    ]


def is_in(slot: dict[str, Any], gold: list[str]) -> bool:
    """Whether some IOB2 tags have this slot or chunk."""
    span, goes_on = slice(slot["start"], slot["end"]), [*gold, "O"][slot["end"]].startswith("I")
    return not goes_on and tags_of({"slots": [slot]}, len(gold))[span] == gold[span]


def calibration_error(confidences: list[float], are_right: list[bool]) -> str:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = (10 * np.array(confidences)).astype(int).clip(max=9)
    gaps = np.bincount(bins, np.subtract(confidences, are_right, dtype=float))
    return f"{100 * np.abs(gaps).sum() / len(bins):.1f}"


def confidence(parser: Any) -> None:
    X, y = snips("test")
    found = parser.predict(X, details=True)
    are_right, slots, right_slots = [], [], []
    for frame, gold in zip(found, y, strict=True):
        tags = tags_of(frame, len(gold["slots"]))
        are_right.append((frame["intent"], tags) == (gold["intent"], gold["slots"]))
        slots += [slot["confidence"] for slot in frame["slots"]]
        right_slots += [is_in(slot, gold["slots"]) for slot in frame["slots"]]
    ours = np.array([frame["confidence"] for frame in found])
    flights = tk.read_utterances(data_path("atis/atis.test.w-intent.iob")).X
    foreign = np.array([frame["confidence"] for frame in parser.predict(flights, details=True)])
    area = roc_auc_score([1] * len(ours) + [0] * len(foreign), np.r_[ours, foreign])
    print(
        f"\nCalibration error, points: frames {calibration_error(list(ours), are_right)}, slots "
        f"{calibration_error(slots, right_slots)}. AUC of SNIPS against ATIS: {area:.3f}."
    )
    print_header("Declining", "Below", "SNIPS kept, %", "Right of those, %", "ATIS turned away, %")
    for least in (0.3, 0.5, 0.7, 0.9):
        shares = ours >= least, np.array(are_right)[ours >= least], foreign < least
        print_row(str(least), *(f"{100 * flags.mean():.1f}" for flags in shares))


def train(path: Path, vectors: str | None) -> list[float]:
    settings = {"similarity": tk.WordSimilarity.from_vectors(vectors)} if vectors else {}
    X, y = snips("train")
    seconds, parser = timed(lambda: tk.FrameParser(**settings).fit([x.split() for x in X], y), 1)
    peak = own_peak_megabytes()
    tk.save(parser, path)
    return [seconds, peak, path.stat().st_size / 1e6]


def use(path: Path, _: str | None) -> list[Any]:
    X, y = snips("test")
    # A release before scorers has only `load`.
    load = "load_scorer" if hasattr(tk, "load_scorer") else "load"
    program = f"import treekernels as tk; tk.{load}({str(path)!r})"
    command = [sys.executable, "-c", f"{program}.parse({X[0]!r})"]
    first, _ = timed(lambda: subprocess.run(command, check=True), 3)
    parser = tk.load(path).set_params(n_jobs=1)
    rate = len(X) / timed(lambda: parser.predict(X), 3)[0]
    return [first, rate, *(accuracy(parser, list(map(typed, X)), y) for typed in TYPINGS.values())]


def measure(python: str, path: Path, vectors: str | None) -> list[Any]:
    """Training and use each get a fresh process."""
    flags, results = ["--model", str(path), *(["--vectors", vectors] if vectors else [])], []
    for job in ("train", "use"):
        results += pickle.loads(
            subprocess.check_output([python, __file__, "--worker", job, *flags])
        )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--other-python", help="a Python with the build to compare with")
    parser.add_argument("--vectors", help="a GloVe or word2vec file for this build")
    parser.add_argument("--worker", choices=["train", "use"], help=argparse.SUPPRESS)
    parser.add_argument("--model", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.worker:
        job = train if arguments.worker == "train" else use
        sys.stdout.buffer.write(pickle.dumps(job(arguments.model, arguments.vectors)))
        return
    with tempfile.TemporaryDirectory() as scratch:
        ours = measure(sys.executable, path := Path(scratch, "ours.tkm"), arguments.vectors)
        theirs = [None] * len(ours)
        if arguments.other_python:
            theirs = measure(arguments.other_python, Path(scratch, "theirs.tkm"), None)
        names = ["Fit, s", "Its peak MB", "File, MB", "First answer in a new process, s"]
        names += ["Utterances a second"]
        print_header("SNIPS", "", "This build", "The other", "Ratio")
        for name, a, b in zip(names, ours, theirs, strict=False):
            print_row(name, a, b, ratio(a, b) if b else "")
        for name, a, b in zip(TYPINGS, ours[len(names) :], theirs[len(names) :], strict=True):
            print_row(f"{name}: slot F1, intents, frames", ", ".join(a), b and ", ".join(b), "")
        model = tk.load(path)
        print_row("On the development set", ", ".join(accuracy(model, *snips("valid"))), "", "")
        confidence(model)


if __name__ == "__main__":
    main()
