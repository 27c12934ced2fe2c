"""Multiclass, multilabel and ranking learners on real corpora, on one thread."""

import os
import tarfile
from functools import partial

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
from harness import cpu_time, data_path, percent, print_header, print_row, run_named_job, with_ratio
from tree_corpora import trec


def multiclass() -> None:
    kernel = tk.PartialTreeKernel()
    models = {
        "`SVC`, one against all": tk.SVC(kernel, C=10, multiclass="ova"),
        "The same with C = 1": tk.SVC(kernel, multiclass="ova"),
        '`SVC`, `multiclass="ava"`': tk.SVC(kernel, C=10, multiclass="ava"),
        '`SVC`, `multiclass="ecoc"`': tk.SVC(kernel, C=10, multiclass="ecoc"),
        "`MulticlassSVC`": tk.MulticlassSVC(kernel, C=10),
        "`KernelPerceptron`": tk.KernelPerceptron(kernel),
    }
    corpora = trec("const"), trec("fine")
    print_header("", "Learner", "6 classes, %", "Fit, s", "50 classes, %", "Fit, s")
    for name, model in models.items():
        cells = []
        for corpus in corpora:
            seconds, _ = cpu_time(partial(model.fit, corpus.train, corpus.train_labels))
            cells += [percent(model.score(corpus.test, corpus.test_labels)), seconds]
        print_row(name, *cells)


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
    models = (
        tk.SVC(tk.LinearKernel(), loss="squared_hinge"),
        OneVsRestClassifier(LinearSVC(max_iter=10_000)),
    )
    ours, theirs = (cpu_time(partial(model.fit, X, y), 3)[0] for model in models)
    scores = (percent(f1_score(test_y, m.predict(test_X), average="micro"), 2) for m in models)
    job = f"Reuters, {y.shape[1]} labels, by `SVC`: micro-F1"
    print_row(job, *scores, with_ratio(ours, theirs, ours), theirs)


def ranking() -> None:
    train, test = (
        tk.read_examples(data_path(f"mq2008/{part}.txt"), n_features=46)
        for part in ("train", "test")
    )
    X, differences = train.X.toarray(), []
    for query in np.unique(train.qid):
        items, grades = X[train.qid == query], train.y[train.qid == query]
        better, worse = np.nonzero(grades[:, None] > grades)
        differences.append(items[better] - items[worse])
    rows = np.concatenate(differences)
    signs = np.arange(len(rows)) % 2 * 2 - 1  # The peer needs two classes.
    rows *= signs[:, None]
    ranker, peer = tk.RankSVM(tk.LinearKernel()), LinearSVC(fit_intercept=False)
    ours, _ = cpu_time(lambda: ranker.fit(train.X, train.y, qid=train.qid), 5)
    theirs, _ = cpu_time(lambda: peer.fit(rows, signs), 5)
    found = (
        tk.ranking_scores(test.y, m.decision_function(test.X), test.qid) for m in (ranker, peer)
    )
    job = f"MQ2008, {len(rows):,} pairs, by `RankSVM`: MAP"
    print_row(job, *(f"{one.map:.4f}" for one in found), with_ratio(ours, theirs, ours), theirs)


def linear() -> None:
    print_header("", "Job", "Ours", "`LinearSVC`", "Our fit, s", "Its fit, s")
    multilabel()
    ranking()


if __name__ == "__main__":
    run_named_job(multiclass, linear)
