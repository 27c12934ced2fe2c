"""Concept tagging on ATIS, beside python-crfsuite."""

import tempfile
from pathlib import Path
from typing import Any

import treekernels as tk
from harness import data_path, percent, print_header, print_row

# The best of 1, 0.1, 0.01 and 0.001 on the last 500 training utterances.
CRF_PENALTY = 0.01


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


def crf_tags(train: Any, X: list[list[str]]) -> list[list[str]]:
    """L-BFGS to convergence, with an L2 penalty."""
    import pycrfsuite

    trainer = pycrfsuite.Trainer("lbfgs", {"c2": CRF_PENALTY}, verbose=False)
    for words, tags in zip(train.X, train.tags, strict=True):
        trainer.append(crf_features(words), tags)
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(path := str(Path(scratch, "crf")))
        (tagger := pycrfsuite.Tagger()).open(path)
        return [tagger.tag(crf_features(words)) for words in X]


def main() -> None:
    train, test = corpus()

    def report(name: str, tags: list[list[str]]) -> None:
        errors = (tk.concept_error_rate(test.tags, tags, words=w) for w in (None, test.X))
        print_row(name, *(percent(x, 2) for x in (*errors, tk.chunk_scores(test.tags, tags).f1)))

    print_header("", "Tagger", "Concept error rate, %", "With values, %", "F1")
    report("python-crfsuite", crf_tags(train, test.X))
    first = tk.GenerativeTagger().fit(train.X, train.tags)
    report("`GenerativeTagger()`, the first pass", first.predict(test.X))
    report("`RerankingTagger()`", tk.RerankingTagger().fit(train.X, train.tags).predict(test.X))
    lists = first.nbest(test.X, 10)
    oracle = (tk.oracle_error_rate(test.tags, lists, words=w) for w in (None, test.X))
    print_row("An oracle that picks from the same ten", *(percent(x, 2) for x in oracle), "")


if __name__ == "__main__":
    main()
