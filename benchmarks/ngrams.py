"""Scoring texts, beside fastText on the same features."""

import gzip
import os
import random
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import treekernels as tk
from harness import cpu_time, data_path, percent, print_header, print_row
from treekernels.encoders import Ngrams

Labelled = tuple[list[str], list[str]]
Predict = Callable[[list[str]], tuple[list[list[str]], object]]

WORDS, PAIRS, CHARACTERS = "Words", "Pairs of words too", "Two to four characters too"
FASTTEXT = {
    WORDS: {},
    PAIRS: {"wordNgrams": 2},
    CHARACTERS: {"wordNgrams": 2, "minn": 2, "maxn": 4},
}


def table(name: str) -> Labelled:
    examples = tk.read_examples(data_path(name))
    return list(examples.X), list(examples.y)


def snips(part: str) -> Labelled:
    with gzip.open(data_path(f"snips/{part}.tsv.gz"), "rt", encoding="utf-8") as file:
        rows = [line.strip().split("\t") for line in file]
    return [row[0] for row in rows], [row[2] for row in rows]


def reuters(part: str) -> Labelled:
    """The documents that have one label."""
    rows = [line.split() for line in data_path("reuters/cats.txt").read_text().splitlines()]
    rows = [row for row in rows if len(row) == 2 and row[0].startswith(part)]
    with tarfile.open(data_path("reuters/reuters.tar.gz")) as archive:
        files = {member.name: archive.extractfile(member) for member in archive}
        texts = {name: file.read().decode("latin-1") for name, file in files.items() if file}
    return [" ".join(texts[f"reuters/{name}"].split()) for name, _ in rows], [y for _, y in rows]


def prepared(texts: list[str]) -> list[str]:
    """fastText splits only at white space, so it is given our words, and that is not timed."""
    return [" ".join(tk._core.split_words(text)) for text in texts]


def fasttext_models(
    texts: list[str], labels: list[str], names: Iterable[str] = FASTTEXT
) -> Iterator[tuple[str, Predict]]:
    """The epochs and the rate of learning are chosen for words, on a tenth of the training set."""
    import fasttext

    lines = [f"__label__{y} {x}\n" for x, y in zip(prepared(texts), labels, strict=True)]
    random.Random(0).shuffle(lines)
    held = len(lines) // 10
    with tempfile.TemporaryDirectory() as folder:
        whole, most, rest = (str(Path(folder, name)) for name in ("whole", "most", "rest"))
        for path, part in ((whole, lines), (most, lines[held:]), (rest, lines[:held])):
            Path(path).write_text("".join(part), "utf-8")
        # Each thread gives a tenth of the vectors their first values. Predicting takes one thread.
        train = partial(fasttext.train_supervised, thread=11, verbose=0, bucket=500_000)
        schedules = [{"epoch": 5, "lr": 0.1}, {"epoch": 10, "lr": 0.5}, {"epoch": 25, "lr": 1.0}]
        best = max(schedules, key=lambda schedule: train(most, **schedule).test(rest)[1])
        for name in names:
            yield name, train(whole, **best, **FASTTEXT[name]).predict


def measure(training: Labelled, test: Labelled, copies: int) -> dict[tuple[str, str], list[object]]:
    """By features and model: the accuracy, and the microseconds a text."""
    models = {
        WORDS: ("`SpectrumKernel`", tk.SVC(tk.SpectrumKernel(1, tokens="words"))),
        PAIRS: ("`SpectrumKernel`", tk.SVC(tk.SpectrumKernel(2, min_length=1, tokens="words"))),
        CHARACTERS: ("`Ngrams`", tk.SVC(tk.LinearKernel().of(Ngrams()), **Ngrams.linear_defaults)),
    }
    (X, y), jobs, accuracies = test, {}, {}
    for features, predict in fasttext_models(*training):
        name, model = models[features]
        accuracies[features, name] = model.set_params(n_jobs=1).fit(*training).score(X, y)
        jobs[features, name] = partial(model.predict, X * copies)
        answers = np.ravel(predict(prepared(X))[0])
        accuracies[features, "fastText"] = np.mean(answers == [f"__label__{one}" for one in y])
        jobs[features, "fastText"] = partial(predict, prepared(X) * copies)
    # In turns, so that a change in the machine's speed meets all alike.
    rounds = [[cpu_time(job)[0] for job in jobs.values()] for _ in range(9)]
    times = 1e6 * np.median(rounds, axis=0) / (copies * len(X))
    return {row: [percent(accuracies[row]), time] for row, time in zip(jobs, times, strict=True)}


def main() -> None:
    short = measure(snips("train"), snips("test"), copies=10)
    long = measure(reuters("train"), reuters("test"), copies=1)
    print_header("", "Features", "Model", "SNIPS, %", "µs a text", "Reuters, %", "µs a text")
    for row in short:
        print_row(*row, *short[row], *long[row])


if __name__ == "__main__":
    main()
