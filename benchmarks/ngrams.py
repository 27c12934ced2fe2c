"""Scoring texts, beside fastText on the same features."""

import gzip
import os
import random
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

import treekernels as tk
from harness import cpu_time, data_path, print_header, print_row, ratio
from treekernels.encoders import Ngrams

Labelled = tuple[list[str], list[str]]
Predict = Callable[[list[str]], tuple[list[list[str]], object]]

FASTTEXT = {
    "fastText, words": {},
    "fastText, words and pairs": {"wordNgrams": 2},
    "fastText, with characters too": {"wordNgrams": 2, "minn": 2, "maxn": 4},
    "fastText, words, 10 dimensions": {"dim": 10},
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


def beside_fasttext(corpus: str, training: Labelled, test: Labelled, copies: int) -> None:
    models = {
        "Spectrum, words": tk.SVC(tk.SpectrumKernel(1, tokens="words")),
        "Spectrum, words and pairs": tk.SVC(tk.SpectrumKernel(2, min_length=1, tokens="words")),
        "`Ngrams`": tk.SVC(tk.LinearKernel().of(Ngrams()), **Ngrams.linear_defaults),
    }
    (X, y), jobs, accuracies = test, {}, {}
    for name, model in models.items():
        accuracies[name] = model.set_params(n_jobs=1).fit(*training).score(X, y)
        jobs[name] = partial(model.predict, X * copies)
    for name, predict in fasttext_models(*training) if find_spec("fasttext") else ():
        answers, _ = predict(prepared(X))
        accuracies[name] = np.mean(np.ravel(answers) == [f"__label__{label}" for label in y])
        jobs[name] = partial(predict, prepared(X) * copies)
    # In turns, so that a change in the machine's speed meets all alike.
    rounds = [[cpu_time(job)[0] for job in jobs.values()] for _ in range(9)]
    times = dict(zip(jobs, 1e6 * np.median(rounds, axis=0) / (copies * len(X)), strict=True))
    print_header(corpus, "Model", "Accuracy, %", "µs a text", "Times fastText's rate on words")
    for name in [*models, *FASTTEXT]:
        accuracy, time = 100 * accuracies[name] if name in jobs else None, times.get(name)
        print_row(name, accuracy, time, ratio(times.get("fastText, words"), time))


if __name__ == "__main__":
    beside_fasttext("SNIPS", snips("train"), snips("test"), copies=10)
    beside_fasttext("Reuters", reuters("train"), reuters("test"), copies=1)
