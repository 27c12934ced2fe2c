"""Chunkers on CoNLL-2000 and baseNP, beside YamCha and python-crfsuite, on one thread."""

import argparse
import importlib.util
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import nltk
from sklearn.metrics import roc_auc_score

import treekernels as tk
from frames import calibration_error, is_in
from harness import data_path, peak_megabytes, print_header, print_row, ratio, timed

FILES = {
    "CoNLL-2000": ("conll2000/train.txt", "conll2000/test.txt"),
    "baseNP": ("conll2000/basenp/train.dat", "conll2000/basenp/test.dat"),
}


def corpus(name: str = "CoNLL-2000") -> list[Any]:
    return [tk.read_columns(data_path(path)) for path in FILES[name]]


def f1(gold: Any, predicted: Any) -> str:
    return f"{100 * tk.chunk_scores(gold, predicted).f1:.2f}"


def fit_and_save(path: Path) -> None:
    tk.save(tk.SVMTagger(n_jobs=1).fit(*corpus()[0]), path)


def accuracy(arguments: argparse.Namespace, _: Path) -> None:
    similarity = arguments.vectors and tk.WordSimilarity.from_vectors(arguments.vectors)
    print_header("Accuracy", "Corpus", "Tagger", "F1")
    for name in FILES:
        train, (X, y) = corpus(name)
        seconds, voter = timed(lambda t=train: tk.VotingTagger(similarity=similarity).fit(*t), 1)
        for member in voter.taggers_:
            kind = " ".join(getattr(member, own, "") for own in ("scheme", "direction"))
            print_row(name, f"{type(member).__name__} {kind}", f1(y, member.predict(X)))
        print_row(name, f"The vote, fitted in {seconds:.0f} s", f1(y, voter.predict(X)))


def confidence(*_: Any) -> None:
    train, (X, y) = corpus()
    print_header("Chunks of CoNLL-2000", "Tagger", "Calibration error, points", "AUC")
    for tagger in (tk.CRFTagger(), tk.PerceptronTagger(), tk.SVMTagger()):
        found = tk.CalibratedTagger(tagger).fit(*train).chunks(X)
        values = [chunk["confidence"] for own in found for chunk in own]
        are_right = [
            is_in(chunk, tags) for own, tags in zip(found, y, strict=True) for chunk in own
        ]
        area = f"{roc_auc_score(are_right, values):.3f}"
        print_row(repr(tagger), calibration_error(values, are_right), area)


def run_yamcha(prefix: Path, scratch: Path, train: Any, test: Any) -> tuple[float, float, str]:
    """Seconds to train, seconds to tag in its approximate mode less loading, and F1."""

    def run(*command: object) -> tuple[float, bytes]:
        words = list(map(str, command))
        return timed(
            lambda: subprocess.check_output(words, cwd=scratch, stderr=subprocess.DEVNULL), 1
        )

    tk.write_columns(scratch / "train", *train)
    tk.write_columns(scratch / "test", *test)
    tk.write_columns(scratch / "one", test[0][:1], test[1][:1])
    tools = prefix.resolve() / "libexec/yamcha"
    training, _ = run("make", "-f", tools / "Makefile", "CORPUS=train", "MODEL=exact", "train")
    run("perl", tools / "mkmodel", "-t", tools, "-e", "exact.txtmodel.gz", "fast.model")
    program = prefix.resolve() / "bin/yamcha", "-m", "fast.model"
    tagging, output = min(run(*program, "test") for _ in range(3))
    (scratch / "output").write_bytes(output)
    return (
        training,
        tagging - run(*program, "one")[0],
        f1(test[1], tk.read_columns(scratch / "output")[1]),
    )


def svm(arguments: argparse.Namespace, scratch: Path) -> None:
    whole, (X, y) = corpus()
    train, tokens = [part[:2000] for part in whole], sum(map(len, X))
    print_header(
        "SVMTagger, first 2,000 sentences", "Tagger", "F1", "Fit, s", "Ratio", "Tokens/s", "Ratio"
    )
    their_fit = their_tagging = None
    if arguments.yamcha:
        their_fit, their_tagging, score = run_yamcha(arguments.yamcha, scratch, train, (X, y))
        print_row("YamCha, approximate", score, their_fit, "", tokens / their_tagging, "")
    else:
        print_row("YamCha", None, "", "", "", "")
    for multiclass in ("joint", "ava", "ova"):
        tagger = tk.SVMTagger(multiclass=multiclass, n_jobs=1)
        fit, _ = timed(lambda t=tagger: t.fit(*train), 3)
        tagging, tags = timed(lambda t=tagger: t.predict(X))
        print_row(
            multiclass,
            f1(y, tags),
            fit,
            ratio(their_fit, fit),
            tokens / tagging,
            ratio(their_tagging, tagging),
        )

    path = scratch / "whole.tkm"
    seconds, peak = timed(lambda: peak_megabytes(fit_and_save, path), 1)
    tagger = tk.load(path).set_params(n_jobs=1)
    first, _ = timed(lambda: tagger.predict(X[:1]), 1)
    print(
        f"\nThe whole set: a process of {seconds:.0f} s and {peak:.0f} MB, a file of "
        f"{path.stat().st_size / 1e6:.1f} MB, {first:.1f} s to build the table, "
        f"{tokens / timed(lambda: tagger.predict(X))[0]:,.0f} tokens/s."
    )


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


def perceptron(_: argparse.Namespace, scratch: Path) -> None:
    train, (X, y) = corpus()
    tokens, path = sum(map(len, X)), str(scratch / "crf")
    print_header("Perceptrons, from words", "Tagger", "F1", "Fit, s", "Ratio", "Tokens/s", "Ratio")
    their_fit = their_tagging = None
    if importlib.util.find_spec("pycrfsuite"):
        import pycrfsuite

        def fit_peer() -> None:
            trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
            for sentence, tags in zip(*train, strict=True):
                trainer.append(crf_features(sentence), tags)
            trainer.train(path)

        their_fit, _ = timed(fit_peer, 3)
        peer = pycrfsuite.Tagger()
        peer.open(path)
        their_tagging, tags = timed(lambda: [peer.tag(crf_features(sentence)) for sentence in X])
        print_row("python-crfsuite", f1(y, tags), their_fit, "", tokens / their_tagging, "")
    else:
        print_row("python-crfsuite", None, "", "", "", "")
    tagger = tk.PerceptronTagger(n_jobs=1)
    fit, _ = timed(lambda: tagger.fit(*train), 3)
    tagging, tags = timed(lambda: tagger.predict(X), 9)
    print_row(
        "`PerceptronTagger`",
        f1(y, tags),
        fit,
        ratio(their_fit, fit),
        tokens / tagging,
        ratio(their_tagging, tagging),
    )


def active(arguments: argparse.Namespace, _: Path) -> None:
    rules = nltk.RegexpParser(
        r"NP: {<DT|PRP\$|POS|\$>?<JJ.*|CD|NN.*>*<CD|NN.*>}" "\n{<PRP|WP|WDT|EX>}"
    )
    strategies = ("margin", "corpus", "random")
    for tagger in (tk.PerceptronTagger(), tk.CRFTagger()):
        result = tk.simulate_annotation(
            tagger, *corpus("baseNP"), strategies=strategies, baseline=rules
        )
        goals = result.curves["corpus"][-1][1], result.baseline
        columns = f"For F1 {100 * goals[0]:.2f}", f"For the rules' {100 * goals[1]:.2f}"
        print_header(f"Words to annotate on baseNP, {tagger!r}", "Strategy", *columns)
        for name in strategies:
            print_row(name, *(result.cost_of(score, name) or "more" for score in goals))
    if arguments.chart:
        result.plot().figure.savefig(arguments.chart)


def main() -> None:
    jobs = {job.__name__: job for job in (svm, perceptron, active, accuracy, confidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs)
    parser.add_argument("--yamcha", type=Path, help="the prefix that YamCha 0.33 is installed in")
    parser.add_argument("--vectors", help="a GloVe or word2vec file, for the accuracy")
    parser.add_argument("--chart", type=Path, help="where to draw the learning curves")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else jobs:
        with tempfile.TemporaryDirectory() as scratch:
            jobs[name](arguments, Path(scratch))


if __name__ == "__main__":
    main()
