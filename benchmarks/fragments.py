"""`FragmentVectorizer` with a linear SVM, beside the exact kernels. One thread, CPU seconds."""

import argparse
from collections import Counter

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

import propbank
import python_source
import treekernels as tk
from harness import cpu_time, data_path, in_fresh_process, print_header, print_row, ratio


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
    columns = ("Fragments, %", "Fit, s", "Exact PTK, %", "Fit, s", "Words, %", "Fit, s")
    print_header("TREC", "Trees", *columns)
    for name in ("const", "grct", "fine"):
        train, test = (
            tk.read_examples(data_path(f"trec/{name}.{p}.tsv")) for p in ("train", "test")
        )
        row = []
        exact = tk.SVC(tk.PartialTreeKernel(), C=10, n_jobs=1)
        for model in (linear_model(), exact, word_baseline()):
            seconds, _ = cpu_time(lambda m=model, data=train: m.fit(data.X, data.y))
            row += [f"{100 * model.score(test.X, test.y):.1f}", seconds]
        print_row(name, *row)


def roles() -> None:
    """All from bracket strings."""
    train, development, test = map(propbank.load, ("train", "dev", "test"))
    models = {
        "Exact SST, hinge, C = 10": tk.SVC(tk.SubsetTreeKernel(), C=10, n_jobs=1),
        "Fragments, squared hinge, C = 3": linear_model(),
        "Fragments, hinge, C = 1": linear_model("hinge", 1),
    }
    columns = ("Fit, s", "Faster", "Trees/s", "Faster", "Development, %", "Test, %")
    print_header("PropBank's arguments", "Model", *columns)
    exact = None
    for name, model in models.items():
        fitting, _ = cpu_time(lambda m=model: m.fit(*train))
        on_development = model.score(*development)  # This also builds the exact model's index.
        scoring, predicted = cpu_time(lambda m=model: m.predict(test[0]))
        exact = exact or (fitting, scoring)
        speeds = (
            fitting,
            ratio(exact[0], fitting),
            len(predicted) / scoring,
            ratio(exact[1], scoring),
        )
        accuracies = on_development, np.mean(predicted == test[1])
        print_row(name, *speeds, *(f"{100 * accuracy:.2f}" for accuracy in accuracies))


def on_statements(count: int) -> tuple[float, float]:
    """Which of the three largest packages a statement is from, or that it is from another."""
    packages, trees = zip(*python_source.rows("statements", count + 5000), strict=True)
    largest = [name for name, _ in Counter(packages[:5000]).most_common(3)]
    labels = np.array([name if name in largest else "other" for name in packages])
    seconds, model = cpu_time(lambda: linear_model().fit(trees[5000:], labels[5000:]))
    return seconds, 100 * model.score(trees[:5000], labels[:5000])


def growth() -> None:
    print_header("Statements, four classes", "Trees", "Fit, s", "Peak MB", "Held-out accuracy, %")
    for count in (100_000, 1_000_000):
        (seconds, accuracy), peak = in_fresh_process(on_statements, count)
        print_row(f"{count:,}", seconds, peak, accuracy)


def main() -> None:
    jobs = {job.__name__: job for job in (questions, roles, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs, nargs="+")
    for name in parser.parse_args().only or jobs:
        jobs[name]()


if __name__ == "__main__":
    main()
