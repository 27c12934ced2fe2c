"""Concept tagging on ATIS, beside python-crfsuite."""

import argparse
import importlib.util
import tempfile
from pathlib import Path
from typing import Any

import treekernels as tk
from frames import tags_of
from harness import data_path, peak_megabytes, print_header, print_row, ratio, timed

PTK = tk.PartialTreeKernel(lam=1, mu=1, max_length=1, normalize=False)
SST = tk.SubsetTreeKernel(normalize=False)
SEQUENCE = tk.SubsequenceKernel(2, lam=0.95, normalize=False)
# The library's default, and the best of 1, 0.1, 0.01 and 0.001 on the last 500 training utterances.
CRF_PENALTIES = (1, 0.01)


def corpus() -> list[Any]:
    paths = (data_path(f"atis/atis.{part}.w-intent.iob") for part in ("train", "test"))
    return list(map(tk.read_utterances, paths))


def crf_features(words: list[str]) -> list[list[str]]:
    """Words in a window of five, the two bigrams, affixes, and being a number."""
    padded = ["^", "^", *words, "$", "$"]
    return [
        [
            *(f"w{n}={padded[at + n]}" for n in range(5)),
            *(f"ww{n}={padded[at + n]}|{padded[at + n + 1]}" for n in (1, 2)),
            f"prefix={word[:3]}",
            f"suffix={word[-3:]}",
            f"digits={word.isdigit()}",
        ]
        for at, word in enumerate(words)
    ]


class Crf:
    """L-BFGS to convergence, with an L2 penalty."""

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any) -> "Crf":
        import pycrfsuite

        trainer = pycrfsuite.Trainer("lbfgs", {"c2": self.penalty}, verbose=False)
        self.tagger = pycrfsuite.Tagger()
        for words, tags in zip(X, y, strict=True):
            trainer.append(crf_features(words), tags)
        with tempfile.TemporaryDirectory() as scratch:
            trainer.train(path := str(Path(scratch, "crf")))
            self.tagger.open(path)
        return self

    def predict(self, X: Any) -> list[list[str]]:
        return [self.tagger.tag(crf_features(words)) for words in X]


def fit_default() -> None:
    train, _ = corpus()
    tk.RerankingTagger(n_jobs=2).fit(train.X, train.tags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the first pass and the defaults")
    is_quick = parser.parse_args().quick
    train, test = corpus()
    columns = ("Error rate, %", "Below the first pass", "With values, %", "F1", "Fit, s")
    print_header("ATIS, two threads", "Tagger", *columns, "Utterances/s")
    first = tk.GenerativeTagger().fit(train.X, train.tags)
    first_rate = tk.concept_error_rate(test.tags, first.predict(test.X))

    def rates(rate: float, with_values: float) -> list[str]:
        return [f"{100 * rate:.2f}", f"{1 - rate / first_rate:.0%}", f"{100 * with_values:.2f}"]

    def report(name: str, tags: list[list[str]], fit: float, tagging: float) -> None:
        errors = (tk.concept_error_rate(test.tags, tags, words=w) for w in (None, test.X))
        f1 = f"{100 * tk.chunk_scores(test.tags, tags).f1:.2f}"
        print_row(name, *rates(*errors), f1, fit, len(test.X) / tagging)

    def measure(name: str, tagger: Any) -> float:
        fit, _ = timed(lambda: tagger.fit(train.X, train.tags), 1)
        tagging, tags = timed(lambda: tagger.predict(test.X), 3)
        report(name, tags, fit, tagging)
        return fit

    measure("First pass", tk.GenerativeTagger(n_jobs=2))
    lists = first.nbest(test.X, 10)
    oracle = (tk.oracle_error_rate(test.tags, lists, words=w) for w in (None, test.X))
    print_row("Oracle of its 10 best", *rates(*oracle), "", "", "")
    ours = measure("`RerankingTagger()`", tk.RerankingTagger(n_jobs=2))
    frames = tk.FrameParser(probability=False, n_jobs=2)
    fit, _ = timed(lambda: frames.fit(train.X, train.frames), 1)
    seconds, found = timed(lambda: frames.predict(test.X), 3)
    report("`FrameParser()`", list(map(tags_of, found, map(len, test.X))), fit, seconds)
    right = sum(f["intent"] == intent for f, intent in zip(found, test.intents, strict=True))
    whole = frames.score(test.X, test.frames)
    print_row(f"Its intents {right / len(found):.1%}, whole frames {whole:.1%}", *[""] * 6)
    if is_quick:
        return
    measure("Subsequence kernel", tk.RerankingTagger(kernel=SEQUENCE, n_jobs=2))
    measure("The default plus that", tk.RerankingTagger(kernel=PTK + SEQUENCE, n_jobs=2))
    measure("enriched, SST", tk.RerankingTagger(kernel=SST, n_jobs=2))
    for tree in ("multilevel", "flat"):
        for name, kernel in (("PTK", PTK), ("SST", SST)):
            measure(f"{tree}, {name}", tk.RerankingTagger(kernel=kernel, tree=tree, n_jobs=2))
    theirs = None
    if importlib.util.find_spec("pycrfsuite"):
        theirs = min(measure(f"python-crfsuite, c2 = {c2}", Crf(c2)) for c2 in CRF_PENALTIES)
    else:
        print_row("python-crfsuite", None, *[""] * 5)

    print(
        f"\nThe default trains {ratio(theirs, ours) or '?'} as fast as the quicker CRF, in "
        f"{peak_megabytes(fit_default):.0f} MB."
    )


if __name__ == "__main__":
    main()
