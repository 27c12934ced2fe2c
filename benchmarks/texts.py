"""`TextKernel` beside the usual baselines: its accuracy, and its speed beside fastText."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import treekernels as tk
from harness import cpu_time, print_header, print_row, ratio, run_named_job
from ngrams import CHARACTERS, WORDS, Labelled, fasttext_models, prepared, snips, table
from treekernels.encoders import Embedding, Parse

MINILM = "Xenova/all-MiniLM-L6-v2"
DRAWS = 5

TFIDF = make_union(
    TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S", sublinear_tf=True),
    TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
)
LINEAR_SVC = GridSearchCV(LinearSVC(dual=True, tol=0.1, random_state=0), {"C": [0.5, 1.5]}, cv=3)


def corpora() -> dict[str, tuple[Labelled, Labelled]]:
    return {
        "Banking77": (table("banking77/train.csv.gz"), table("banking77/test.csv.gz")),
        "TREC": (table("trec/text.train.tsv"), table("trec/text.test.tsv")),
        "SNIPS": (snips("train"), snips("test")),
    }


def subset(examples: Labelled, rows: np.ndarray) -> Labelled:
    return [examples[0][row] for row in rows], [examples[1][row] for row in rows]


def ten_a_class(examples: Labelled) -> Iterator[Labelled]:
    labels = np.array(examples[1])
    for seed in range(DRAWS):
        order = np.random.default_rng(seed).permutation(len(labels))
        each = [order[labels[order] == label][:10] for label in np.unique(labels)]
        yield subset(examples, np.concatenate(each))


def models(texts: list[str], has_trees: bool) -> dict[str, BaseEstimator]:
    # The vectors are kept, so that our models do not embed these texts again either.
    rows = Embedding(MINILM).learn_and_encode(texts, range(len(texts)), tk._core.Run(1), False)
    vector_of = dict(zip(texts, rows, strict=True))
    vectors = FunctionTransformer(lambda batch: np.array([vector_of[text] for text in batch]))
    doubled = FunctionTransformer(lambda batch: 2 * vectors.transform(batch))
    logistic = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [10, 100]}, cv=3)
    found = {
        "`TextKernel()`": tk.SVC(tk.TextKernel()),
        "tf-idf, `LinearSVC`": make_pipeline(TFIDF, LINEAR_SVC),
        "`TextKernel(MiniLM)`": tk.SVC(tk.TextKernel(MINILM)),
        "MiniLM alone, logistic regression": make_pipeline(vectors, logistic),
        "MiniLM alone, RBF with C = 4": tk.SVC(tk.RBFKernel().of(Embedding(MINILM)), C=4),
        "MiniLM and tf-idf, `LinearSVC`": make_pipeline(make_union(TFIDF, doubled), LINEAR_SVC),
    }
    trees = tk.PartialTreeKernel().of(Parse())
    for name, embedding in [("", None), ("MiniLM", MINILM)] if has_trees else []:
        found[f"`TextKernel({name})` + PTK"] = tk.SVC(tk.TextKernel(embedding) + trees)
    return found


def accuracy() -> None:
    found = corpora()
    (banking, banking_test), (trec, trec_test) = found["Banking77"], found["TREC"]
    jobs = {
        "Banking77, ten a class": (list(ten_a_class(banking)), banking_test),
        "Banking77, all": ([banking], banking_test),
        "TREC": ([trec], trec_test),
    }
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus, (draws, test) in jobs.items():
        texts = [text for part in (*draws, test) for text in part[0]]
        for name, model in models(texts, has_trees=corpus == "TREC").items():
            scores = [100 * clone(model).fit(*draw).score(*test) for draw in draws]
            spread = f" ± {np.std(scores):.1f}" if len(draws) > 1 else ""
            rows[name][corpus] = f"{np.mean(scores):.1f}{spread}"
    print_header("", "Test accuracy, %", *jobs)
    for name, cells in rows.items():
        print_row(name, *(cells.get(corpus, "") for corpus in jobs))


def speed() -> None:
    columns = "Times faster than fastText on words", "Than fastText with characters too"
    print_header("", "`TextKernel()` on", "Fit, s", "µs a text", *columns)
    for corpus, (training, (X, _)) in corpora().items():
        fitting, model = cpu_time(partial(tk.SVC(tk.TextKernel(), n_jobs=1).fit, *training))
        texts = X * (10_000 // len(X))
        jobs = [partial(model.predict, texts)]
        for _, predict in fasttext_models(*training, [WORDS, CHARACTERS]):
            jobs.append(partial(predict, prepared(texts)))
        # In turns, so that a change in the machine's speed meets all alike.
        ours, *theirs = np.median([[cpu_time(job)[0] for job in jobs] for _ in range(9)], axis=0)
        print_row(corpus, fitting, 1e6 * ours / len(texts), *(ratio(x, ours) for x in theirs))


if __name__ == "__main__":
    run_named_job(accuracy, speed)
