"""Probabilities and tuning, beside scikit-learn's wrappers around the same `SVC`. One thread."""

import argparse
import warnings

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from harness import data_path, print_header, print_row, ratio, timed
from trees import KERNELS

PEERS = {
    "Sigmoid": {},
    "Sigmoid, one model": {"ensemble": False},
    "Temperature, one model": {"method": "temperature", "ensemble": False},
}

Labelled = tuple[list[tk.Tree], np.ndarray]


def read(name: str, part: str) -> Labelled:
    data = tk.read_examples(data_path(f"trec/{name}.{part}.tsv"))
    return data.X, data.y


def fit(model: BaseEstimator, train: Labelled, repeats: int) -> tuple[float, BaseEstimator]:
    return timed(lambda: clone(model).fit(*train), repeats)


def probabilities() -> None:
    columns = ("Plain fit, s", "With them", "Log loss", *PEERS)
    print_header("Probabilities on TREC", "Trees", "Kernel", *columns)
    for name in ("const", "fine"):
        train, (X, y) = read(name, "train"), read(name, "test")
        for kind, kernel in KERNELS.items():
            svc = tk.SVC(kernel, C=10, n_jobs=1)
            plain_seconds, plain = fit(svc, train, 5)
            seconds, ours = fit(clone(svc).set_params(probability=True), train, 5)
            assert (ours.classes_[ours.predict_proba(X).argmax(axis=1)] == plain.predict(X)).all()
            with warnings.catch_warnings(action="ignore"):  # Of classes with few examples.
                peers = [CalibratedClassifierCV(svc, **how).fit(*train) for how in PEERS.values()]
            losses = [log_loss(y, m.predict_proba(X), labels=m.classes_) for m in (ours, *peers)]
            print_row(name, kind, plain_seconds, ratio(seconds, plain_seconds), *losses)


def tuning() -> None:
    columns = ("Settings", "Seconds", "GridSearchCV, s", "Faster", "Largest error, points")
    columns += ("Chosen", "Test, %", "C = 10, %")
    print_header("Tuning on TREC, default grid", "Kernel", *columns)
    train, test = read("const", "train"), read("const", "test")
    for kind, kernel in KERNELS.items():
        seconds, ours = fit(tk.TunedSVC(kernel, n_jobs=1), train, 1)
        grid = [{name: [value] for name, value in p.items()} for p in ours.cv_results_["params"]]
        their_seconds, theirs = fit(GridSearchCV(tk.SVC(kernel, n_jobs=1), grid), train, 1)
        assert ours.best_params_ == theirs.best_params_
        errors = np.abs(ours.cv_results_["mean_test_score"] - theirs.cv_results_["mean_test_score"])
        assert errors[ours.best_index_] < 5e-4
        scores = (100 * m.score(*test) for m in (ours, tk.SVC(kernel, C=10).fit(*train)))
        speeds = seconds, their_seconds, ratio(their_seconds, seconds)
        print_row(kind, len(grid), *speeds, 100 * errors.max(), ours.best_params_, *scores)


def main() -> None:
    jobs = {job.__name__: job for job in (probabilities, tuning)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs, nargs="+")
    for name in parser.parse_args().only or jobs:
        jobs[name]()


if __name__ == "__main__":
    main()
