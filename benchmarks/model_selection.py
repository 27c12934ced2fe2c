"""Probabilities and tuning, beside scikit-learn's wrappers around the same `SVC`. One thread."""

import warnings

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from harness import percent, print_header, print_row, ratio, run_named_job, timed, with_ratio
from tree_corpora import KERNELS, Corpus, trec

PEERS = {
    "The peer's default": {},
    'The peer with `method="temperature"`': {"method": "temperature", "ensemble": False},
}


def fit(model: BaseEstimator, corpus: Corpus, repeats: int = 1) -> tuple[float, BaseEstimator]:
    return timed(lambda: clone(model).fit(corpus.train, corpus.train_labels), repeats)


def probabilities() -> None:
    columns = "Classes", "Kernel", "`probability=True`", *PEERS, "Our time over a plain fit's"
    print_header("Log loss", *columns)
    for corpus in (trec("const"), trec("fine")):
        X, y = corpus.test, corpus.test_labels
        for name, kernel in KERNELS.items():
            svc = tk.SVC(kernel, C=10, n_jobs=1)
            plain_seconds, plain = fit(svc, corpus, 5)
            seconds, ours = fit(clone(svc).set_params(probability=True), corpus, 5)
            assert (ours.classes_[ours.predict_proba(X).argmax(axis=1)] == plain.predict(X)).all()
            with warnings.catch_warnings(action="ignore"):  # Of classes with few examples.
                peers = [fit(CalibratedClassifierCV(svc, **x), corpus)[1] for x in PEERS.values()]
            losses = [log_loss(y, m.predict_proba(X), labels=m.classes_) for m in (ours, *peers)]
            print_row(len(ours.classes_), name, *losses, ratio(seconds, plain_seconds))


def tuning() -> None:
    columns = "Settings", "`TunedSVC`, s", "`GridSearchCV`, s", "Test, %", "Untuned with C = 10, %"
    print_header("", "Kernel", *columns)
    corpus = trec()
    for name, kernel in KERNELS.items():
        seconds, ours = fit(tk.TunedSVC(kernel, n_jobs=1), corpus)
        grid = [{key: [value] for key, value in p.items()} for p in ours.cv_results_["params"]]
        their_seconds, theirs = fit(GridSearchCV(tk.SVC(kernel, n_jobs=1), grid), corpus)
        assert ours.best_params_ == theirs.best_params_
        np.testing.assert_allclose(ours.best_score_, theirs.best_score_, atol=5e-4)
        _, untuned = fit(tk.SVC(kernel, C=10), corpus)
        scores = (percent(m.score(corpus.test, corpus.test_labels)) for m in (ours, untuned))
        speeds = with_ratio(seconds, their_seconds, seconds), their_seconds
        print_row(name, len(grid), *speeds, *scores)


if __name__ == "__main__":
    run_named_job(probabilities, tuning)
