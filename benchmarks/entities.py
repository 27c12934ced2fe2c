"""Taggers on WNUT-17's rare entities, on raw text, and with an embedding. One thread, CPU time."""

import re
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

import frames
import treekernels as tk
from harness import (
    cpu_time,
    data_path,
    in_fresh_process,
    percent,
    print_header,
    print_row,
    ratio,
    run_named_job,
    with_ratio,
)
from taggers import corpus, f1
from treekernels import _core

MINILM = "Xenova/all-MiniLM-L6-v2"
Corpus = tuple[list[list[str]], list[list[str]]]
# For each token, its best tag other than O, and how far that leads O.
Leads = Callable[[list[list[str]]], list[tuple[str, float]]]


def corpus_of(part: str) -> Corpus:
    X, y = tk.read_columns(data_path(f"wnut17/{part}.conll.gz"))
    return [[word for (word,) in tokens] for tokens in X], y


def shares(gold: list[list[str]], predicted: list[list[str]]) -> list[str]:
    scores = tk.chunk_scores(gold, predicted)
    return list(map(percent, (scores.precision, scores.recall, scores.f1)))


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
    for words, tags in zip(*corpus_of("train"), strict=True):
        trainer.append(peer_features(words), tags)
    trainer.train(path := str(Path(folder, "crf")))
    (peer := pycrfsuite.Tagger()).open(path)
    return peer


def peer_leads(peer: Any, X: list[list[str]]) -> list[tuple[str, float]]:
    others, leads = [tag for tag in peer.labels() if tag != "O"], []
    for words in X:
        peer.set(peer_features(words))
        for at in range(len(words)):
            probability, tag = max((peer.marginal(tag, at), tag) for tag in others)
            leads.append((tag, np.log(probability / peer.marginal("O", at))))
    return leads


def fit_linear_baseline() -> Leads:
    """A linear SVM on each token, with the peer's features and the token's vector in context."""
    (embedding := tk.encoders.Embedding(MINILM)).learn([])
    X, y = corpus_of("train")
    counter = CountVectorizer(analyzer=list).fit(chain.from_iterable(map(peer_features, X)))

    def features(X: list[list[str]]) -> sparse.csr_matrix:
        vectors = embedding.word_vectors(X, _core.Run(1), False)
        vectors = 4 * normalize(vectors)
        counts = counter.transform(chain.from_iterable(map(peer_features, X)))
        return sparse.hstack([counts, sparse.csr_matrix(vectors)], format="csr")

    model = LinearSVC(C=0.05, dual=True, tol=0.1, random_state=0).fit(features(X), [*chain(*y)])

    def leads(X: list[list[str]]) -> list[tuple[str, float]]:
        scores, is_other = model.decision_function(features(X)), model.classes_ != "O"
        scores = scores[:, is_other] - scores[:, ~is_other]
        return list(zip(model.classes_[is_other][scores.argmax(1)], scores.max(1), strict=True))

    return leads


def print_baseline(name: str, leads: Leads) -> None:
    """Its bonus is for each token, and is the best on the development set."""

    def tags(found: list[tuple[str, float]], bonus: float, gold: list[list[str]]) -> Any:
        flat = (str(tag) if lead + bonus > 0 else "O" for tag, lead in found)
        return [list(islice(flat, len(row))) for row in gold]

    (dev, dev_y), (test, y) = ((leads(X), y) for X, y in map(corpus_of, ("dev", "test")))
    bonuses = np.arange(0, 6, 0.25).tolist()
    bonus = max(bonuses, key=lambda bonus: tk.chunk_scores(dev_y, tags(dev, bonus, dev_y)).f1)
    print_row(name, bonus, *shares(y, tags(test, bonus, y)), shares(y, tags(test, 0, y))[2], "")


def fit_with_embedding() -> tuple[float, Any]:
    return cpu_time(lambda: tk.CRFTagger(embedding=MINILM, n_jobs=1).fit(*corpus_of("train")))


def calibration_error(tagger: Any, X: list[list[str]], y: list[list[str]]) -> str:
    found = zip(tagger.chunks(X), y, strict=True)
    pairs = [
        (chunk["confidence"], frames.is_in(chunk, tags)) for row, tags in found for chunk in row
    ]
    return frames.calibration_error(*zip(*pairs, strict=True))


def rare() -> None:
    train, (X, y) = corpus_of("train"), corpus_of("test")
    columns = "Bonus", "Precision", "Recall", "F1", "F1 without a bonus", "Fit, s"
    print_header("", "WNUT-17's test set", *columns)
    for kind in (tk.CRFTagger, tk.PerceptronTagger, tk.SVMTagger, tk.GenerativeTagger):
        without, plain = cpu_time(partial(kind(recall=0, n_jobs=1).fit, *train), 3)
        seconds, tagger = cpu_time(partial(kind(n_jobs=1).fit, *train), 3)
        scores = *shares(y, tagger.predict(X)), shares(y, plain.predict(X))[2]
        cost = with_ratio(seconds, seconds, without)
        print_row(f"`{kind.__name__}()`", tagger.recall_, *scores, cost)
    with tempfile.TemporaryDirectory() as folder:
        print_baseline("python-crfsuite", partial(peer_leads, fit_peer(folder)))
    (seconds, tagger), peak = in_fresh_process(fit_with_embedding)
    plain = tk.CRFTagger(embedding=MINILM, recall=0).fit(*train)
    scores = *shares(y, tagger.predict(X)), shares(y, plain.predict(X))[2]
    print_row("`CRFTagger(embedding=MiniLM)`", tagger.recall_, *scores, seconds)
    print_baseline("`LinearSVC` with the same vectors", fit_linear_baseline())
    print(f"\nThe fit with the embedding peaks at {peak:,.0f} MB.")

    held_out = [part[2500:] for part in train]
    print_header("", "Calibration error, points", "The last 894 training sentences", "The test set")
    for recall in ("auto", 0):
        taggers = [tk.CalibratedTagger(recall=recall) for _ in range(2)]
        within = calibration_error(taggers[0].fit(*(part[:2500] for part in train)), *held_out)
        across = calibration_error(taggers[1].fit(*train), X, y)
        print_row(f"`CalibratedTagger(recall={recall!r})`", within, across)


def speed() -> None:
    """The texts are the test tokens, with punctuation put back on the word before it."""
    (X, _), tagger = corpus_of("test"), tk.CRFTagger(n_jobs=1).fit(*corpus_of("train"))
    texts = [re.sub(r" ([.,!?:;)]+)(?= |$)", r"\1", " ".join(words)) for words in X]
    with tempfile.TemporaryDirectory() as folder:
        peer = fit_peer(folder)
        jobs: dict[str, Callable[[], object]] = {
            "python-crfsuite, from tokens": lambda: [peer.tag(peer_features(x)) for x in X],
            "`CRFTagger`, from tokens": lambda: tagger.predict(X),
            "`CRFTagger`, from raw text to offsets": lambda: tagger.spans(texts),
        }
        seconds = np.median([[cpu_time(job)[0] for job in jobs.values()] for _ in range(9)], axis=0)
    print_header("", "Tagging WNUT-17's test set", "Tokens a second", "Times the peer's rate")
    for name, own in zip(jobs, seconds.tolist(), strict=True):
        print_row(name, sum(map(len, X)) / own, ratio(seconds[0], own))


def slots() -> None:
    (texts, y), test = frames.snips("train"), frames.snips("test")
    print_header("", "SNIPS's test set", "Slot F1", "Intents, %", "Whole frames, %", "Fit, s")
    parser = tk.FrameParser(embedding=MINILM, probability=False, n_jobs=1)
    seconds, _ = cpu_time(lambda: parser.fit([text.split() for text in texts], y))
    name = "`FrameParser(embedding=MiniLM, probability=False)`"
    print_row(name, *frames.accuracy(parser, *test), seconds)


def chunks() -> None:
    """Equal weights take a third of the time of the default's."""
    train, (X, y) = corpus()
    voter = tk.VotingTagger(weights="uniform", embedding=MINILM, n_jobs=1).fit(*train)
    print_header("", "CoNLL-2000, with MiniLM", "F1")
    print_row('`VotingTagger(weights="uniform")`', f1(y, voter.predict(X)))
    print_row("`CRFTagger()`", f1(y, voter.taggers_[0].predict(X)))


if __name__ == "__main__":
    run_named_job(rare, speed, slots, chunks)
