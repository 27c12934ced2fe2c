"""String, vector and smoothed tree kernels beside their peers, on one thread."""

import os
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

# Before the peers load their thread pools.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from sklearn import svm
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

import treekernels as tk
from harness import cpu_time, data_path, print_header, print_row, ratio, run_named_job
from svmlight_tk import SvmLightTk


def print_rates(job: str, peer: str, count: int, ours: float, theirs: float) -> None:
    print_row(job, count / ours / 1e6, peer, ratio(theirs, ours))


def subsequence() -> None:
    from strkernels import SubsequenceStringKernel

    corpora = {
        "1,000 TREC questions": tk.read_examples(data_path("trec/text.train.tsv")).X[:1000],
        "500 EP300 sequences": data_path("strings/EP300.train.fasta").read_text().split()[1:1000:2],
    }
    peer = SubsequenceStringKernel(maxlen=5, ssk_lambda=0.5)
    title = f"strkernels {version('strkernels')}"
    for name, texts in corpora.items():
        ours, gram = cpu_time(partial(tk.SubsequenceKernel(5, lam=0.5), texts), 3)
        X = np.array(texts)
        theirs, expected = cpu_time(partial(peer, X, X))
        # The peer compares bytes.
        plain = np.ix_(*[[text.isascii() for text in texts]] * 2)
        np.testing.assert_allclose(gram[plain], expected[plain], rtol=1e-9)
        print_rates(f"Subsequence, length 5, {name}", title, gram.size, ours, theirs)


def spectrum() -> None:
    texts = tk.read_examples(data_path("trec/text.train.tsv")).X

    def peer() -> Any:
        counter = CountVectorizer(analyzer="char", ngram_range=(5, 5), lowercase=False)
        counts = normalize(counter.fit_transform(texts))
        return (counts @ counts.T).toarray()

    ours, gram = cpu_time(lambda: tk.SpectrumKernel(5)(texts), 5)
    theirs, expected = cpu_time(peer, 5)
    np.testing.assert_allclose(gram, expected, atol=1e-12)
    job = f"Spectrum, length 5, {len(texts):,} TREC questions"
    print_rates(job, "`CountVectorizer` and a sparse product", gram.size, ours, theirs)


def smoothed(svmlight: Path) -> None:
    trees = tk.read_examples(data_path("trec/lct.train.tsv")).X
    rows, columns = trees[:1000], trees[1000:2000]
    pattern = r"LEX##(?P<word>.+)::(?P<group>.)"
    similarity = tk.WordSimilarity.from_vectors(data_path("vectors/glove-50d.txt"), pattern)
    kernel = tk.SmoothedPartialTreeKernel(similarity)
    ours, matrix = cpu_time(lambda: kernel(rows, columns), 5)
    pairs = [kernel.pair(row, column) for row, column in zip(rows, columns, strict=True)]
    np.testing.assert_allclose(np.diagonal(matrix), pairs, atol=1e-12)
    with tempfile.TemporaryDirectory() as scratch:
        peer = SvmLightTk(svmlight, Path(scratch), "PTK")
        theirs, sums = peer.weighted_row_sums(rows, columns, np.ones(len(columns)))
    plain = tk.PartialTreeKernel(max_length=5)(rows, columns)
    np.testing.assert_allclose(plain.sum(axis=1), sums, rtol=1e-4)
    job = "SPTK with GloVe, TREC `lct`, 1000 × 1000"
    print_rates(job, "SVM-light-TK's plain PTK", matrix.size, ours, theirs)


def strings(svmlight: Path) -> None:
    print_header("", "Kernel", "Million pairs a second", "Peer", "Times faster")
    subsequence()
    spectrum()
    smoothed(svmlight)


def vectors() -> None:
    import daal4py
    import sklearnex.svm

    daal4py.daalinit(1)
    train = tk.read_examples(data_path("libsvm/a9a"), n_features=123)
    test = tk.read_examples(data_path("libsvm/a9a.t"), n_features=123)

    def measure(model: Any, X: Any, queries: Any, repeats: int) -> tuple[float, float, Any]:
        fitting, _ = cpu_time(lambda: model.fit(X, train.y), repeats)
        return fitting, *cpu_time(lambda: model.decision_function(queries), repeats)

    fitting, scoring, scores = measure(tk.SVC(tk.RBFKernel(1 / 123)), train.X, test.X, 3)
    settings = {"gamma": 1 / 123, "cache_size": 1024}
    # Each peer gets the form of the rows that it is faster on.
    peers = {
        "scikit-learn": measure(svm.SVC(**settings), train.X.toarray(), test.X.toarray(), 1),
        "scikit-learn-intelex": measure(sklearnex.svm.SVC(**settings), train.X, test.X, 3),
    }
    fits, scorings, answers = zip(*peers.values(), strict=True)
    np.testing.assert_allclose([scores, scores], answers, atol=0.02)
    columns = (f"Times faster than {name} {version(name)}" for name in peers)
    print_header("", "RBF on a9a", "treekernels", *columns)
    print_row("Fit, s", fitting, *(ratio(theirs, fitting) for theirs in fits))
    rate = len(scores) / scoring
    print_row("Rows scored a second", rate, *(ratio(theirs, scoring) for theirs in scorings))


if __name__ == "__main__":
    run_named_job(strings, vectors)
