"""`FragmentVectorizer` with a linear SVM, beside the exact kernels. One thread, CPU seconds."""

from functools import partial

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

import propbank
import python_source
import treekernels as tk
from harness import (
    cpu_time,
    in_fresh_process,
    percent,
    print_header,
    print_row,
    run_named_job,
    with_ratio,
)
from python_source import HELD_OUT
from tree_corpora import trec


def linear_model(loss: str = "squared_hinge", C: float = 3) -> Pipeline:
    learner = tk.SVC(tk.LinearKernel(), C=C, loss=loss, n_jobs=1)
    return make_pipeline(tk.FragmentVectorizer(n_jobs=1), learner)


def word_baseline() -> Pipeline:
    """No tree: tf-idf of its words and their pairs, with the fragments' loss and C."""
    words = TfidfVectorizer(
        tokenizer=tk.Tree.leaves, token_pattern=None, lowercase=False, ngram_range=(1, 2)
    )
    return make_pipeline(words, LinearSVC(C=3))


def questions() -> None:
    columns = ("Fragments, %", "Fit, s", "Exact PTK, %", "Fit, s", "Leaves alone, %", "Fit, s")
    print_header("", "TREC's trees", *columns)
    for name in ("const", "grct", "fine"):
        corpus, cells = trec(name), []
        exact = tk.SVC(tk.PartialTreeKernel(), C=10, n_jobs=1)
        for model in (linear_model(), exact, word_baseline()):
            seconds, _ = cpu_time(partial(model.fit, corpus.train, corpus.train_labels))
            cells += [percent(model.score(corpus.test, corpus.test_labels)), seconds]
        print_row(f"`{name}`", *cells)


def roles() -> None:
    """All from bracket strings."""
    train, development, test = map(propbank.load, ("train", "dev", "test"))
    models = {
        "Exact SST": tk.SVC(tk.SubsetTreeKernel(), C=10, n_jobs=1),
        "Fragments": linear_model(),
        "Fragments with the hinge and C = 1": linear_model("hinge", 1),
    }
    print_header("", "Model", "Fit, s", "Trees scored a second", "Development, %", "Test, %")
    exact_fitting = exact_scoring = None
    for name, model in models.items():
        fitting, _ = cpu_time(partial(model.fit, *train))
        on_development = model.score(*development)  # This also builds the exact model's index.
        scoring, predicted = cpu_time(partial(model.predict, test[0]))
        print_row(
            name,
            with_ratio(fitting, exact_fitting, fitting),
            with_ratio(len(predicted) / scoring, exact_scoring, scoring),
            percent(on_development, 2),
            percent(np.mean(predicted == test[1]), 2),
        )
        exact_fitting, exact_scoring = exact_fitting or fitting, exact_scoring or scoring


def on_statements(count: int) -> tuple[float, float]:
    packages, trees = zip(*python_source.rows("statements", HELD_OUT + count), strict=True)
    labels = python_source.four_classes(packages)
    seconds, model = cpu_time(lambda: linear_model().fit(trees[HELD_OUT:], labels[HELD_OUT:]))
    return seconds, model.score(trees[:HELD_OUT], labels[:HELD_OUT])


def growth() -> None:
    print_header("", "Statements", "Fit, s", "Peak MB", "Held-out accuracy, %")
    for count in (100_000, 1_000_000):
        (seconds, accuracy), peak = in_fresh_process(on_statements, count)
        print_row(f"{count:,}", seconds, peak, percent(accuracy))


if __name__ == "__main__":
    run_named_job(questions, roles, growth)
