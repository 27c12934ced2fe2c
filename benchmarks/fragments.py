"""`FragmentVectorizer` with a linear SVM, beside the exact kernels. One thread."""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

import propbank
import python_source
import treekernels as tk
from harness import data_path, in_fresh_process, print_header, print_row, ratio, timed


def linear_model(loss: str = "squared_hinge", C: float = 3) -> Any:
    learner = tk.SVC(tk.LinearKernel(), C=C, loss=loss, n_jobs=1)
    return make_pipeline(tk.FragmentVectorizer(n_jobs=1), learner)


def questions(_: argparse.Namespace) -> None:
    print_header("TREC", "Trees", "Fragments, %", "Fit, s", "Exact PTK, %", "Fit, s")
    rows = []
    for name in ("const", "grct", "fine"):
        train, test = (
            tk.read_examples(data_path(f"trec/{name}.{p}.tsv")) for p in ("train", "test")
        )
        row = []
        for model in (linear_model(), tk.SVC(tk.PartialTreeKernel(), C=10, n_jobs=1)):
            seconds, _ = timed(lambda m=model, data=train: m.fit(data.X, data.y), 3)
            row += [f"{100 * model.score(test.X, test.y):.1f}", seconds]
        rows.append(row)
        print_row(name, *row)
    ours, exact = (f"{np.mean([float(row[at]) for row in rows]):.2f}" for at in (0, 2))
    print_row("Mean", ours, "", exact, "")


def on_roles(model: Any) -> list[float]:
    """Seconds to train, trees scored a second, and two accuracies. All from bracket strings."""
    train, development, test = map(propbank.load, ("train", "dev", "test"))
    seconds, _ = timed(lambda: model.fit(*train), 1)
    accuracies = [100 * model.score(*part) for part in (development, test)]
    scoring, _ = timed(lambda: model.predict(test[0]), 3)
    return [seconds, len(test[0]) / scoring, *accuracies]


def roles(arguments: argparse.Namespace) -> None:
    command = [arguments.exact_python, __file__, "--print-exact-roles"]
    exact = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    columns = ("Fit, s", "Faster", "Trees/s", "Faster", "Development, %", "Test, %")
    print_header("PropBank's arguments", "Model", *columns)
    results = {"Exact SST, C = 10": exact}
    results["Fragments, squared hinge, C = 3"] = on_roles(linear_model())
    results["Fragments, hinge, C = 1"] = on_roles(linear_model("hinge", 1))
    for name, (seconds, rate, *accuracies) in results.items():
        speeds = seconds, ratio(exact[0], seconds), rate, ratio(rate, exact[1])
        print_row(name, *speeds, *(f"{accuracy:.2f}" for accuracy in accuracies))


def on_statements(count: int) -> tuple[float, float]:
    """Which of the three largest packages a statement is from, or that it is from another."""
    packages, trees = zip(*python_source.rows("statements", count + 5000), strict=True)
    largest = [name for name, _ in Counter(packages[:5000]).most_common(3)]
    labels = np.array([name if name in largest else "other" for name in packages])
    seconds, model = timed(lambda: linear_model().fit(trees[5000:], labels[5000:]), 1)
    return seconds, 100 * model.score(trees[:5000], labels[:5000])


def growth(_: argparse.Namespace) -> None:
    print_header("Statements, four classes", "Trees", "Fit, s", "Peak MB", "Held-out accuracy, %")
    for count in (100_000, 1_000_000):
        (seconds, accuracy), peak = in_fresh_process(on_statements, count)
        print_row(f"{count:,}", seconds, peak, accuracy)


def main() -> None:
    jobs = {job.__name__: job for job in (questions, roles, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs, nargs="+")
    parser.add_argument(
        "--exact-python",
        type=Path,
        default=sys.executable,
        help="a Python with another release, to run the exact model on PropBank",
    )
    parser.add_argument("--print-exact-roles", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.print_exact_roles:
        print(json.dumps(on_roles(tk.SVC(tk.SubsetTreeKernel(), C=10, n_jobs=1))))
        return
    for name in arguments.only or jobs:
        jobs[name](arguments)


if __name__ == "__main__":
    main()
