"""Chunkers on CoNLL-2000 and baseNP, beside YamCha and python-crfsuite, on one thread."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import treekernels as tk
from frames import calibration_error, is_in
from harness import (
    command_cpu_time,
    cpu_time,
    data_path,
    print_header,
    print_row,
    run_named_job,
    with_ratio,
)

FILES = {
    "CoNLL-2000": ("conll2000/train.txt", "conll2000/test.txt"),
    "baseNP": ("conll2000/basenp/train.dat", "conll2000/basenp/test.dat"),
}
# By their places in the default vote.
MEMBERS = {
    "`CRFTagger()`": 0,
    "`PerceptronTagger()`": 3,
    "`SVMTagger`, IOE2, backwards": 4,
    "`SVMTagger`, IOB2, forwards": 5,
}
SPEED_COLUMNS = "Tagger", "F1", "Fit, s", "Tokens a second"


def corpus(name: str = "CoNLL-2000") -> list[Any]:
    return [tk.read_columns(data_path(path)) for path in FILES[name]]


def f1(gold: Any, predicted: Any) -> str:
    return f"{100 * tk.chunk_scores(gold, predicted).f1:.2f}"


def accuracy() -> None:
    columns = []
    for train, (X, y) in map(corpus, FILES):
        voter = tk.VotingTagger().fit(*train)
        taggers = voter, *(voter.taggers_[place] for place in MEMBERS.values())
        columns.append([f1(y, tagger.predict(X)) for tagger in taggers])
    print_header("", "F1", *FILES)
    for row in zip(["`VotingTagger()`", *MEMBERS], *columns, strict=True):
        print_row(*row)


def confidence() -> None:
    train, (X, y) = corpus()
    print_header("", "`CalibratedTagger` around", "Calibration error, points")
    for kind in (tk.CRFTagger, tk.PerceptronTagger, tk.SVMTagger):
        found = tk.CalibratedTagger(kind()).fit(*train).chunks(X)
        values = [chunk["confidence"] for chunks in found for chunk in chunks]
        are_right = [is_in(c, tags) for chunks, tags in zip(found, y, strict=True) for c in chunks]
        print_row(f"`{kind.__name__}()`", calibration_error(values, are_right))


def print_speed(name: str, tagger: Any, train: Any, test: Any, peer: tuple[float, float]) -> None:
    """`peer` holds its seconds of training and of tagging."""
    fitting, _ = cpu_time(partial(tagger.set_params(n_jobs=1).fit, *train))
    tagging, tags = cpu_time(partial(tagger.predict, test[0]), 5)
    rate = with_ratio(sum(map(len, tags)) / tagging, peer[1], tagging)
    print_row(name, f1(test[1], tags), with_ratio(fitting, peer[0], fitting), rate)


def run_yamcha(prefix: Path, scratch: Path, train: Any, test: Any) -> tuple[float, float, str]:
    """Seconds to train, seconds to tag in its approximate mode less loading, and F1."""
    run, tools = partial(command_cpu_time, folder=scratch), prefix.resolve() / "libexec/yamcha"
    tk.write_columns(scratch / "train", *train)
    tk.write_columns(scratch / "test", *test)
    tk.write_columns(scratch / "one", test[0][:1], test[1][:1])
    training = run("make", "-f", tools / "Makefile", "CORPUS=train", "MODEL=exact", "train")
    run("perl", tools / "mkmodel", "-t", tools, "-e", "exact.txtmodel.gz", "fast.model")
    program = prefix.resolve() / "bin/yamcha", "-m", "fast.model", "-o", "output"
    loading, tagging = (min(run(*program, file) for _ in range(3)) for file in ("one", "test"))
    return training, tagging - loading, f1(test[1], tk.read_columns(scratch / "output")[1])


def svm(yamcha: Path) -> None:
    whole, test = corpus()
    train = [part[:2000] for part in whole]
    with tempfile.TemporaryDirectory() as scratch:
        fitting, tagging, score = run_yamcha(yamcha, Path(scratch), train, test)
    print_header("", *SPEED_COLUMNS)
    print_row("YamCha 0.33", score, fitting, sum(map(len, test[0])) / tagging)
    taggers = {
        '`SVMTagger(multiclass="ava", tol=0.001)`': tk.SVMTagger(multiclass="ava", tol=0.001),
        "`SVMTagger(tol=0.001)`": tk.SVMTagger(tol=0.001),
        "`SVMTagger()`": tk.SVMTagger(),
    }
    for name, tagger in taggers.items():
        print_speed(name, tagger, train, test, (fitting, tagging))


def crf_features(sentence: Any) -> list[list[str]]:
    """Words and parts of speech in a window of five, their n-grams, and suffixes."""
    words, tags = (["^", "^", *column, "$", "$"] for column in zip(*sentence, strict=True))
    words = [word.lower() for word in words]
    return [
        [
            *(f"w{n}={words[at + n]}" for n in range(5)),
            *(f"ww{n}={words[at + n]}|{words[at + n + 1]}" for n in (1, 2)),
            *(f"p{n}={tags[at + n]}" for n in range(5)),
            *(f"pp{n}={tags[at + n]}|{tags[at + n + 1]}" for n in range(4)),
            *(f"ppp{n}={tags[at + n]}|{tags[at + n + 1]}|{tags[at + n + 2]}" for n in range(3)),
            *(f"s{n}={words[at + 2][-n:]}" for n in (2, 3)),
        ]
        for at in range(len(sentence))
    ]


def perceptron() -> None:
    import pycrfsuite

    train, (X, y) = corpus()

    def fit_peer(path: str) -> None:
        trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
        for sentence, tags in zip(*train, strict=True):
            trainer.append(crf_features(sentence), tags)
        trainer.train(path)

    with tempfile.TemporaryDirectory() as scratch:
        fitting, _ = cpu_time(partial(fit_peer, path := str(Path(scratch, "crf"))))
        (peer := pycrfsuite.Tagger()).open(path)
        tagging, tags = cpu_time(lambda: [peer.tag(crf_features(sentence)) for sentence in X], 5)
    print_header("", *SPEED_COLUMNS)
    print_row("python-crfsuite", f1(y, tags), fitting, sum(map(len, X)) / tagging)
    print_speed("`PerceptronTagger()`", tk.PerceptronTagger(), train, (X, y), (fitting, tagging))


def active() -> None:
    print_header("", "Learner", "Goal, F1", "Words needed in random order", "Chosen by margin")
    for kind in (tk.CRFTagger, tk.PerceptronTagger):
        result = tk.simulate_annotation(kind(), *corpus("baseNP"))
        goal = result.curves["corpus"][-1][1]
        costs = (result.cost_of(goal, strategy) for strategy in ("random", "margin"))
        cells = (f"{cost:,}" if cost else "more" for cost in costs)
        print_row(f"`{kind.__name__}()`", f"{100 * goal:.2f}", *cells)


if __name__ == "__main__":
    run_named_job(accuracy, svm, perceptron, confidence, active)
