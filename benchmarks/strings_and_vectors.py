"""String, vector and smoothed tree kernels beside their peers, on one thread."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path
from typing import Any

# Before the peers load their thread pools.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn import svm
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import treekernels as tk
from harness import data_path, print_header, print_row, ratio, timed
from svmlight_tk import SvmLightTk


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def print_rates(job: str, peer: str, count: float, ours: float, theirs: float | None) -> None:
    print_row(job, count / ours, peer, theirs and count / theirs, ratio(theirs, ours))


def subsequence(_: argparse.Namespace) -> None:
    strkernels = optional("strkernels")
    corpora = {
        "TREC text": tk.read_examples(data_path("trec/text.train.tsv")).X[:1000],
        "EP300": data_path("strings/EP300.train.fasta").read_text().split()[1::2][:500],
    }
    for name, strings in corpora.items():
        ours, gram = timed(lambda X=strings: tk.SubsequenceKernel(5, lam=0.5)(X), 3)
        theirs = None
        if strkernels:
            peer, X = (
                strkernels.SubsequenceStringKernel(maxlen=5, ssk_lambda=0.5),
                np.array(strings),
            )
            theirs, expected = timed(lambda k=peer, X=X: k(X, X), 1)
            # The peer compares bytes.
            plain = np.ix_(*[[text.isascii() for text in strings]] * 2)
            np.testing.assert_allclose(gram[plain], expected[plain], rtol=1e-9)
        print_rates(f"Subsequence, {name}, pairs/s", "strkernels", gram.size, ours, theirs)


def spectrum(_: argparse.Namespace) -> None:
    texts = tk.read_examples(data_path("trec/text.train.tsv")).X

    def peer() -> Any:
        counter = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False)
        counts = normalize(counter.fit_transform(texts))
        return (counts @ counts.T).toarray()

    ours, gram = timed(lambda: tk.SpectrumKernel(5)(texts))
    theirs, expected = timed(peer)
    np.testing.assert_allclose(gram, expected, atol=1e-12)
    print_rates("Spectrum, TREC text, pairs/s", "CountVectorizer", gram.size, ours, theirs)


def rbf(_: argparse.Namespace) -> None:
    train = tk.read_examples(data_path("libsvm/a9a"))
    test = tk.read_examples(data_path("libsvm/a9a.t"), n_features=123)
    model = tk.SVC(tk.RBFKernel(1 / 123))
    fitting, _ = timed(lambda: model.fit(train.X, train.y), 3)
    scoring, scores = timed(lambda: model.decision_function(test.X), 3)
    beta = model.dual_coef_[0]
    outputs = model.decision_function(model.support_vectors_) - model.intercept_
    print_row(
        "RBF on a9a, dual objective", f"{beta @ outputs / 2 - abs(beta).sum():.3f}", "", "", ""
    )

    intelex = optional("sklearnex.svm")
    if intelex:
        importlib.import_module("daal4py").daalinit(1)
    for name, library, repeats in [("scikit-learn", svm, 1), ("scikit-learn-intelex", intelex, 3)]:
        their_fitting = their_scoring = None
        if library:
            peer, X, queries = library.SVC(gamma=1 / 123, cache_size=1024), train.X, test.X
            if library is svm:  # Each peer gets the form that it is faster on.
                X, queries = X.toarray(), queries.toarray()
            their_fitting, _ = timed(lambda m=peer, X=X: m.fit(X, train.y), repeats)
            their_scoring, expected = timed(
                lambda m=peer, X=queries: m.decision_function(X), repeats
            )
            np.testing.assert_allclose(scores, expected, atol=0.02)
        print_row("RBF on a9a, fit, s", fitting, name, their_fitting, ratio(their_fitting, fitting))
        print_rates("RBF on a9a, rows scored/s", name, len(scores), scoring, their_scoring)


def smoothed(arguments: argparse.Namespace) -> None:
    trees = tk.read_examples(data_path("trec/lct.train.tsv")).X
    rows, columns = trees[:1000], trees[1000:2000]
    pattern = r"LEX##(?P<word>.+)::(?P<group>.)"
    similarity = tk.WordSimilarity.from_vectors(data_path("vectors/glove-50d.txt"), pattern)
    kernel = tk.SmoothedPartialTreeKernel(similarity)
    ours, matrix = timed(lambda: kernel(rows, columns))
    pairs = [kernel.pair(row, column) for row, column in zip(rows, columns, strict=True)]
    np.testing.assert_allclose(np.diagonal(matrix), pairs, atol=1e-12)
    theirs = None
    if arguments.svmlight:
        with tempfile.TemporaryDirectory() as scratch:
            peer = SvmLightTk(arguments.svmlight, Path(scratch), "PTK")
            theirs, sums = peer.weighted_row_sums(rows, columns, np.ones(len(columns)))
        plain = tk.PartialTreeKernel(max_length=5)(rows, columns)
        np.testing.assert_allclose(plain.sum(axis=1), sums, rtol=1e-4)
    print_rates("SPTK, TREC `lct`, pairs/s", "SVM-light-TK's PTK", matrix.size, ours, theirs)


def main() -> None:
    jobs = {job.__name__: job for job in (subsequence, spectrum, smoothed, rbf)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs)
    parser.add_argument("--svmlight", type=Path, help="the folder of svm_learn and svm_classify")
    arguments = parser.parse_args()
    print_header("Strings and vectors", "Job", "treekernels", "Peer", "Its figure", "Ratio")
    for name in [arguments.only] if arguments.only else jobs:
        jobs[name](arguments)


if __name__ == "__main__":
    main()
