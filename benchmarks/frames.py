"""`FrameParser` on SNIPS and ATIS: accuracy, costs and confidence. One thread, CPU time."""

import gzip
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import treekernels as tk
from harness import cpu_time, data_path, in_fresh_process, percent, print_header, print_row


def snips(part: str) -> tuple[list[str], list[dict[str, Any]]]:
    with gzip.open(data_path(f"snips/{part}.tsv.gz"), "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    frames = [{"intent": intent.strip(), "slots": tags.split()} for _, tags, intent in rows]
    return [" ".join(words.split()) for words, _, _ in rows], frames


def atis(part: str) -> tuple[list[str], list[dict[str, Any]]]:
    data = tk.read_utterances(data_path(f"atis/atis.{part}.w-intent.iob"))
    pairs = zip(data.intents, data.tags, strict=True)
    return list(map(" ".join, data.X)), [{"intent": one, "slots": tags} for one, tags in pairs]


CORPORA = {"SNIPS": snips, "ATIS": atis}


def tags_of(frame: dict[str, Any], length: int) -> list[str]:
    tags = ["O"] * length
    for slot in frame["slots"]:
        inside = [f"I-{slot['name']}"] * (slot["end"] - slot["start"] - 1)
        tags[slot["start"] : slot["end"]] = [f"B-{slot['name']}", *inside]
    return tags


def accuracy(parser: Any, X: list[Any], y: list[dict[str, Any]]) -> list[str]:
    """Slot F1, and the shares of right intents and frames."""
    found, gold = parser.predict(X), [frame["slots"] for frame in y]
    tags = list(map(tags_of, found, map(len, gold)))
    intents = np.array([a["intent"] == b["intent"] for a, b in zip(found, y, strict=True)])
    frames = intents & [a == b for a, b in zip(tags, gold, strict=True)]
    return list(map(percent, (tk.chunk_scores(gold, tags).f1, intents.mean(), frames.mean())))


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
    flights = parser.predict(atis("test")[0], details=True)
    foreign = np.array([frame["confidence"] for frame in flights])
    columns = "Below", "SNIPS kept, %", "Right of those, %", "ATIS turned away, %"
    print_header("SNIPS's parser, when it declines frames of low confidence", *columns)
    for least in (0.3, 0.5, 0.7, 0.9):
        shares = ours >= least, np.array(are_right)[ours >= least], foreign < least
        print_row(least, *(percent(flags.mean()) for flags in shares))
    area = roc_auc_score([1] * len(ours) + [0] * len(foreign), np.r_[ours, foreign])
    print(
        f"\nIts calibration error is {calibration_error(list(ours), are_right)} points for frames, "
        f"and {calibration_error(slots, right_slots)} for slots. Its confidence tells SNIPS from "
        f"ATIS with an AUC of {area:.3f}."
    )


def fit(name: str, path: Path) -> float:
    X, y = CORPORA[name]("train")
    seconds, parser = cpu_time(lambda: tk.FrameParser(n_jobs=1).fit(list(map(str.split, X)), y))
    tk.save(parser, path)
    return seconds


def baseline(name: str) -> str:
    """The slot F1 of one CRF for all intents."""
    (X, y), (new, gold) = (
        (list(map(str.split, texts)), [frame["slots"] for frame in frames])
        for texts, frames in map(CORPORA[name], ("train", "test"))
    )
    return percent(tk.chunk_scores(gold, tk.CRFTagger().fit(X, y).predict(new)).f1)


def print_parser(name: str, path: Path) -> None:
    fitting, peak = in_fresh_process(fit, name, path)
    parser, (texts, y) = tk.load(path), CORPORA[name]("test")
    X = list(map(str.split, texts))
    rate = len(X) / cpu_time(lambda: parser.predict(X), 3)[0]
    costs = fitting, peak, path.stat().st_size / 1e6, rate
    print_row(name, baseline(name), *accuracy(parser, X, y), *costs)


def main() -> None:
    shares = "Slot F1 of `CRFTagger`", "Of `FrameParser`", "Intents, %", "Whole frames, %"
    print_header("", "Corpus", *shares, "Fit, s", "Peak MB", "File, MB", "Utterances a second")
    with tempfile.TemporaryDirectory() as scratch:
        for name in CORPORA:
            print_parser(name, Path(scratch, name))
        confidence(tk.load(Path(scratch, "SNIPS")))


if __name__ == "__main__":
    main()
