"""`Ngrams` with its defaults, beside scikit-learn's tf-idf of words and characters."""

import gzip
import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import treekernels as tk
from harness import cpu_time, data_path, print_header, print_row
from treekernels.encoders import Ngrams


def table(name: str) -> tuple[list[str], list[str]]:
    examples = tk.read_examples(data_path(name))
    return list(examples.X), list(examples.y)


def snips(part: str) -> tuple[list[str], list[str]]:
    with gzip.open(data_path(f"snips/{part}.tsv.gz"), "rt", encoding="utf-8") as file:
        rows = [line.strip().split("\t") for line in file]
    return [row[0] for row in rows], [row[2] for row in rows]


def main() -> None:
    corpora = {
        "Banking77": (table("banking77/train.csv.gz"), table("banking77/test.csv.gz")),
        "TREC": (table("trec/text.train.tsv"), table("trec/text.test.tsv")),
        "SNIPS": (snips("train"), snips("test")),
    }
    tfidf = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S", sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    )
    linear = LinearSVC(dual=True, tol=0.1, random_state=0)
    models = (
        tk.SVC(tk.LinearKernel().of(Ngrams()), **Ngrams.linear_defaults),
        make_pipeline(tfidf, GridSearchCV(linear, {"C": [0.5, 1.5]}, cv=3)),
    )
    print_header("Texts", "Corpus", "Ngrams, %", "µs a text", "scikit-learn, %", "µs a text")
    for name, (training, (X, y)) in corpora.items():
        cells = []
        for model in models:
            accuracy = model.fit(*training).score(X, y)
            seconds, _ = cpu_time(lambda model=model, texts=X * 5: model.predict(texts))
            cells += [100 * accuracy, 1e6 * seconds / (5 * len(X))]
        print_row(name, *cells)


if __name__ == "__main__":
    main()
