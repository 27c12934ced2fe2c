"""The configurations that several files test, with a task for each learner."""

import numpy as np

import treekernels as tk
from samples import labelled_trees

KERNEL = tk.SubsetTreeKernel()
LEARNERS = {
    "ova": tk.SVC(KERNEL, C=10),
    "ava": tk.SVC(KERNEL, C=10, multiclass="ava"),
    "ecoc": tk.SVC(KERNEL, C=10, multiclass="ecoc", code=np.eye(3)),
    "multilabel": tk.SVC(KERNEL, C=10),
    "joint": tk.MulticlassSVC(KERNEL, C=10),
    "svr": tk.SVR(KERNEL, C=10),
    "rank": tk.RankSVM(KERNEL),
    "rerank": tk.Reranker(KERNEL),
    "averaged": tk.KernelPerceptron(KERNEL),
    "voted": tk.KernelPerceptron(KERNEL, variant="voted"),
}
TAGGERS = {
    "svm": tk.SVMTagger(),
    "ava": tk.SVMTagger(multiclass="ava", scheme="IOE2", direction="backward", beam=3),
    "cubic": tk.SVMTagger(degree=3, multiclass="ova", scheme="IOBES"),
    "perceptron": tk.PerceptronTagger(),
    "crf": tk.CRFTagger(),
    "calibrated": tk.CalibratedTagger(tk.PerceptronTagger()),
    "generative": tk.GenerativeTagger(),
    "reranking": tk.RerankingTagger(n_best=4),
    "voting": tk.VotingTagger([tk.SVMTagger("F:0:1 T:-1"), tk.PerceptronTagger("F:0:1")]),
}


def task(name, count=90):
    X, labels = labelled_trees(count)
    grades = np.arange(count) % 3
    if name == "rerank":
        return [X[at : at + 3] for at in range(0, count, 3)], [[2, 0, 1]] * (count // 3)
    return X, {"multilabel": np.eye(3)[grades], "svr": grades, "rank": grades}.get(name, labels)


def outputs(model, X):
    return np.array(getattr(model, "decision_function", model.predict)(X))
