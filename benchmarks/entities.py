"""Taggers on WNUT-17's rare entities, on raw text, and with an embedding. One thread, CPU time."""

import argparse
import importlib.util
import re
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import frames
import treekernels as tk
from harness import cpu_time, data_path, in_fresh_process, print_header, print_row, ratio
from taggers import corpus, f1

Corpus = tuple[list[list[str]], list[list[str]]]


def wnut(part: str) -> Corpus:
    X, y = tk.read_columns(data_path(f"wnut17/{part}.conll.gz"))
    return [[word for (word,) in tokens] for tokens in X], y


def shares(gold: list[list[str]], predicted: list[list[str]]) -> list[str]:
    scores = tk.chunk_scores(gold, predicted)
    return [f"{100 * share:.1f}" for share in (scores.precision, scores.recall, scores.f1)]


def peer_features(words: list[str]) -> list[list[str]]:
    """Words in a window of five, their pairs, shapes and affixes."""
    lower = ["^", "^", *map(str.lower, words), "$", "$"]
    kinds = re.sub(r"\d+", "0", re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", " ".join(words))))
    shapes = ["^", *kinds.split(" "), "$"]
    return [
        [
            *(f"w{n}={lower[at + n]}" for n in range(5)),
            *(f"ww{n}={lower[at + n]}|{lower[at + n + 1]}" for n in (1, 2)),
            *(f"c{n}={shapes[at + n]}" for n in range(3)),
            *(f"cc{n}={shapes[at + n]}|{shapes[at + n + 1]}" for n in range(2)),
            *(f"s{n}={lower[at + 2][-n:]}" for n in (1, 2, 3, 4)),
            f"p={lower[at + 2][:3]}",
        ]
        for at in range(len(words))
    ]


def fit_peer(folder: str) -> Any:
    import pycrfsuite

    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 0.1, "max_iterations": 60}, verbose=False)
    for words, tags in zip(*wnut("train"), strict=True):
        trainer.append(peer_features(words), tags)
    trainer.train(path := str(Path(folder, "crf")))
    (peer := pycrfsuite.Tagger()).open(path)
    return peer


def peer_tags(peer: Any, X: list[list[str]], weights: list[float]) -> list[list[list[str]]]:
    """For each weight of O's probability, each token's likeliest tag. It has no bonus per chunk."""
    others, rows = [tag for tag in peer.labels() if tag != "O"], []
    for words in X:
        peer.set(peer_features(words))
        best = [max((peer.marginal(tag, at), tag) for tag in others) for at in range(len(words))]
        rows.append([(tag, p / peer.marginal("O", at)) for at, (p, tag) in enumerate(best)])
    return [[[tag if odds > w else "O" for tag, odds in row] for row in rows] for w in weights]


def accuracy(arguments: argparse.Namespace) -> None:
    train, (X, y) = wnut("train"), wnut(arguments.part)
    columns = "Bonus", "Precision", "Recall", "F1", "F1 without", "Fit, s", "Times that without"
    print_header(f"WNUT-17, {arguments.part}", "Tagger", *columns)
    for kind in (tk.CRFTagger, tk.PerceptronTagger, tk.SVMTagger, tk.GenerativeTagger):
        without, plain = cpu_time(partial(kind(recall=0, n_jobs=1).fit, *train))
        seconds, tagger = cpu_time(partial(kind(n_jobs=1).fit, *train))
        scores = *shares(y, tagger.predict(X)), shares(y, plain.predict(X))[2]
        print_row(kind.__name__, tagger.recall_, *scores, seconds, ratio(seconds, without))
    found = tk.CalibratedTagger(n_jobs=1).fit(*train).chunks(X)
    pairs = [(c["confidence"], frames.is_in(c, y[n])) for n, row in enumerate(found) for c in row]
    print(f"\nCalibration error, points: {frames.calibration_error(*zip(*pairs, strict=True))}")


def vote(arguments: argparse.Namespace) -> None:
    voter = tk.VotingTagger(embedding=arguments.embedding, n_jobs=1).fit(*wnut("train"))
    X, y = wnut(arguments.part)
    print_row("VotingTagger", voter.recall_, *shares(y, voter.predict(X)))


def speed(arguments: argparse.Namespace) -> None:
    """The texts are the test tokens, with punctuation put back on the word before it."""
    (X, y), tagger = wnut(arguments.part), tk.CRFTagger(n_jobs=1).fit(*wnut("train"))
    texts = [re.sub(r" ([.,!?:;)]+)(?= |$)", r"\1", " ".join(words)) for words in X]
    jobs: dict[str, Callable[[], object]] = {
        "CRFTagger, tokens": lambda: tagger.predict(X),
        "CRFTagger, texts": lambda: tagger.spans(texts),
    }
    with tempfile.TemporaryDirectory() as folder:
        if importlib.util.find_spec("pycrfsuite"):
            peer, (dev_X, dev_y) = fit_peer(folder), wnut("dev")
            jobs["python-crfsuite, tokens"] = lambda: [peer.tag(peer_features(x)) for x in X]
            weights = [2.0**-n for n in range(10)]
            scores = [tk.chunk_scores(dev_y, tags).f1 for tags in peer_tags(peer, dev_X, weights)]
            [lowered] = peer_tags(peer, X, [weights[scores.index(max(scores))]])
            plain = shares(y, jobs["python-crfsuite, tokens"]())
            print(f"\npython-crfsuite: {plain}; with O lowered as suits dev: {shares(y, lowered)}")
        passes = [[cpu_time(job)[0] for job in jobs.values()] for _ in range(7)]
    print_header("Speed on WNUT-17, the quickest of 7 passes", "", "Tokens a second")
    for name, seconds in zip(jobs, zip(*passes, strict=True), strict=True):
        print_row(name, sum(map(len, X)) / min(seconds))


def fit_with_embedding(model: str) -> tuple[float, Any]:
    return cpu_time(lambda: tk.CRFTagger(embedding=model, n_jobs=1).fit(*wnut("train")))


def embedding(arguments: argparse.Namespace) -> None:
    (seconds, tagger), peak = in_fresh_process(fit_with_embedding, arguments.embedding)
    X, y = wnut(arguments.part)
    tagging, tags = cpu_time(lambda: tagger.predict(X))
    columns = "Bonus", "Precision", "Recall", "F1", "Fit, s", "Peak MB", "Tokens a second"
    print_header(f"WNUT-17, {arguments.part}, with {arguments.embedding}", *columns)
    print_row(tagger.recall_, *shares(y, tags), seconds, peak, sum(map(len, X)) / tagging)


def snips(arguments: argparse.Namespace) -> None:
    X, y = frames.snips("train")
    parser = tk.FrameParser(embedding=arguments.embedding, probability=False, n_jobs=1)
    seconds, _ = cpu_time(lambda: parser.fit([text.split() for text in X], y))
    print_header("SNIPS", "Part", "Slot F1", "Intents", "Frames", "Fit, s")
    for part in ("valid", "test"):
        print_row(part, *frames.accuracy(parser, *frames.snips(part)), seconds)


def chunks(arguments: argparse.Namespace) -> None:
    """Seven members of nearly equal weight vote alike under either kind of weights."""
    train, (X, y) = corpus()
    voter = tk.VotingTagger(weights="uniform", embedding=arguments.embedding, n_jobs=1).fit(*train)
    print_header("CoNLL-2000", "Tagger", "Bonus", "F1")
    for tagger in (voter, voter.taggers_[0]):
        print_row(type(tagger).__name__, tagger.recall_, f1(y, tagger.predict(X)))


def main() -> None:
    jobs = {job.__name__: job for job in (accuracy, vote, speed, embedding, snips, chunks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--embedding", help="a model, for all jobs but accuracy and speed")
    parser.add_argument("--part", choices=["dev", "test"], default="test", help="of WNUT-17")
    arguments = parser.parse_args()
    if "embedding" in arguments.jobs and not arguments.embedding:
        parser.error("the job embedding needs --embedding")
    for name in arguments.jobs:
        jobs[name](arguments)


if __name__ == "__main__":
    main()
