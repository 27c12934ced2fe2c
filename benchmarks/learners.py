"""Multiclass, multilabel and ranking learners on real corpora, on one thread."""

import argparse
import os
import tarfile
from collections.abc import Callable

# Before the peers load their thread pools.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

import treekernels as tk
from harness import data_path, peak_megabytes, print_header, print_row, ratio, timed
from treekernels.formats.records import Examples


def multiclass() -> None:
    kernel = tk.PartialTreeKernel()
    reductions = {
        f"`SVC`, {name}": tk.SVC(kernel, C=10, multiclass=name) for name in ("ova", "ava")
    }
    others = {
        "`SVC`, ova, C = 1": tk.SVC(kernel),
        "`SVC`, ecoc": tk.SVC(kernel, C=10, multiclass="ecoc"),
        "`MulticlassSVC`, per_class": tk.MulticlassSVC(kernel, C=10),
        "`MulticlassSVC`, max": tk.MulticlassSVC(kernel, C=10, slack="max"),
        "`KernelPerceptron`, averaged": tk.KernelPerceptron(kernel),
        "`KernelPerceptron`, voted": tk.KernelPerceptron(kernel, variant="voted"),
    }
    print_header("TREC", "Corpus", "Learner", "Accuracy, %", "Fit, s", "Over six-class ova")
    base = None
    for corpus, models in [("const", reductions | others), ("fine", reductions)]:
        train, test = (
            tk.read_examples(data_path(f"trec/{corpus}.{part}.tsv")) for part in ("train", "test")
        )
        for name, model in models.items():
            seconds, _ = timed(lambda m=model, d=train: m.fit(d.X, d.y), 3)
            base = base or seconds
            print_row(
                f"`{corpus}`",
                name,
                100 * model.score(test.X, test.y),
                seconds,
                ratio(seconds, base),
            )


def read_reuters() -> tuple[csr_matrix | np.ndarray, ...]:
    rows = [line.split() for line in data_path("reuters/cats.txt").read_text().splitlines()]
    with tarfile.open(data_path("reuters/reuters.tar.gz")) as archive:
        files = {member.name: archive.extractfile(member) for member in archive}
        texts = {name: file.read().decode("latin-1") for name, file in files.items() if file}
    labels = MultiLabelBinarizer().fit_transform([row[1:] for row in rows])
    documents = np.array([texts[f"reuters/{row[0]}"] for row in rows], object)
    trains = np.array([row[0].startswith("train") for row in rows])
    tfidf = TfidfVectorizer().fit(documents[trains])
    return tuple(
        part
        for rows in (trains, ~trains)
        for part in (tfidf.transform(documents[rows]), labels[rows])
    )


def multilabel() -> None:
    X, y, test_X, test_y = read_reuters()
    print_header("Reuters", "Loss", "Micro-F1", "LinearSVC's", "Fit, s", "LinearSVC's", "Speed")
    for loss in ("squared_hinge", "hinge"):
        models = (
            tk.SVC(tk.LinearKernel(), loss=loss),
            OneVsRestClassifier(LinearSVC(loss=loss, max_iter=10_000)),
        )
        ours, theirs = (timed(lambda m=model: m.fit(X, y), 3)[0] for model in models)
        scores = (
            f"{100 * f1_score(test_y, m.predict(test_X), average='micro'):.2f}" for m in models
        )
        print_row(loss, *scores, ours, theirs, ratio(theirs, ours))


def read_mq2008(part: str) -> Examples:
    return tk.read_examples(data_path(f"mq2008/{part}.txt"), n_features=46)


def fit_rbf_ranker() -> tk.RankSVM:
    train = read_mq2008("train")
    return tk.RankSVM(tk.RBFKernel(1 / 46)).fit(train.X, train.y, qid=train.qid)


def ranking() -> None:
    train, test = read_mq2008("train"), read_mq2008("test")
    X, differences = train.X.toarray(), []
    for query in np.unique(train.qid):
        items, grades = X[train.qid == query], train.y[train.qid == query]
        better, worse = np.nonzero(grades[:, None] > grades)
        differences.append(items[better] - items[worse])
    rows = np.concatenate(differences)
    signs = np.arange(len(rows)) % 2 * 2 - 1  # The peer needs two classes.
    rows *= signs[:, None]

    def report(name: str, fit: Callable[[], LinearSVC | tk.RankSVM], repeats: int) -> None:
        seconds, model = timed(fit, repeats)
        scores = tk.ranking_scores(test.y, model.decision_function(test.X), test.qid)
        print_row(name, *(f"{x:.4f}" for x in (scores.map, scores.mrr, scores.ndcg)), seconds)

    print_header(f"MQ2008, {len(rows):,} pairs", "Learner", "MAP", "MRR", "NDCG", "Fit, s")
    report("`LinearSVC` on differences", lambda: LinearSVC(fit_intercept=False).fit(rows, signs), 7)
    ranker = tk.RankSVM(tk.LinearKernel())
    report("`RankSVM`, linear", lambda: ranker.fit(train.X, train.y, qid=train.qid), 7)
    report("`RankSVM`, RBF", fit_rbf_ranker, 1)
    print(f"\nThe RBF fit peaks at {peak_megabytes(fit_rbf_ranker):.0f} MB.")


def main() -> None:
    jobs = {job.__name__: job for job in (multiclass, multilabel, ranking)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs)
    only = parser.parse_args().only
    for name in [only] if only else jobs:
        jobs[name]()


if __name__ == "__main__":
    main()
