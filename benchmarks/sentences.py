"""Word similarity on SemEval-2010, roles on PropBank, and the speed of the cuts. One thread."""

import argparse
import os
import sys
from collections.abc import Iterator, Mapping
from itertools import cycle, islice, permutations
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "examples"))

from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import semantic_roles
import treekernels as tk
from harness import data_path, print_header, print_row, ratio, timed
from treekernels.formats.records import Examples

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
CANDIDATES = 1_000_000


def semeval() -> list[Examples]:
    return [tk.read_examples(data_path(f"semeval/{part}.conllu.gz")) for part in ("train", "test")]


def print_relations(name: str, model: BaseEstimator) -> None:
    train, test = semeval()
    fitting, _ = timed(lambda: model.fit(train.X, train.y), 1)
    scoring, predicted = timed(lambda: model.predict(test.X), 1)
    print_row(name, f"{tk.relation_f1(test.y, predicted):.2%}", fitting, len(test.X) / scoring)


def word_vectors() -> None:
    from sentence_transformers import SentenceTransformer

    train, test = semeval()
    lemmas = [[lemma.lower() for lemma in sentence.lemmas] for sentence in [*train.X, *test.X]]
    similarity = tk.WordSimilarity.from_function(SentenceTransformer(EMBEDDER).encode, lemmas)
    print_header("SemEval", "Model", "F1", "Fit, s", "Sentences a second")
    print_relations("With word vectors", tk.RelationClassifier(similarity=similarity))

    paths, new_paths = (
        [sentence.tree(keep="path") for sentence in part.X] for part in (train, test)
    )
    seconds = {}
    for width in (50, 384):
        vectors = dict(zip(similarity.words, similarity.rows[:, :width], strict=True))
        of_labels = tk.WordSimilarity.from_vectors(vectors, r"LEX##(?P<word>.+)::(?P<group>.)")
        kernel = tk.SmoothedPartialTreeKernel(of_labels, lam=0.8, leaf_weight=3)
        fitting, model = timed(lambda k=kernel: tk.SVC(k).fit(paths, train.y), 3)
        scoring, _ = timed(lambda m=model: m.predict(new_paths), 3)
        seconds[width] = fitting, scoring, timed(lambda k=kernel: k(paths), 3)[0]
    print_header("SPTK on the paths", "Job", "50 dimensions, s", "384, s", "Ratio")
    for job, narrow, wide in zip(("Fit", "Scoring", "Gram matrix"), *seconds.values(), strict=True):
        print_row(job, narrow, wide, ratio(wide, narrow))


def roles() -> None:
    train, dev, test = (
        semantic_roles.read(str(data_path(f"propbank/{part}.jsonl.gz")))
        for part in ("train", "dev", "test")
    )
    fitting, model = timed(lambda: semantic_roles.RoleLabeller(train), 1)
    # The baseline has the example's features, without its cut tree.
    baseline = make_pipeline(TfidfVectorizer(analyzer=flat_features), LinearSVC())
    baseline.fit(*semantic_roles.all_arguments(train))
    print_header(f"PropBank, fitted in {fitting:.0f} s", "Set", "Baseline", "Gold spans", "F1")
    for name, part in {"Development": dev, "Test": test}.items():
        arguments = semantic_roles.all_arguments(part)
        figures = [labeller.score(*arguments) for labeller in (baseline, model.labeller)]
        figures.append(semantic_roles.f1(part, model.predict(part)))
        print_row(name, *(f"{figure:.2%}" for figure in figures))


def flat_features(example: tk.Tree) -> list[str]:
    features = [leaf.label for leaf in example.children[:-1]]
    return [*features, *(example.label + feature for feature in features)]


def cuts() -> None:
    def candidates(
        lengths: Mapping[object, int],
    ) -> Iterator[tuple[object, dict[str, tuple[int, int]]]]:
        pairs = (
            (whole, {"e1": (a, a + 1), "e2": (b, b + 1)})
            for whole, length in cycle(lengths.items())
            for a, b in permutations(range(0, length, 4), 2)
        )
        return islice(pairs, CANDIDATES)

    sentences = {sentence: len(sentence) for sentence in semeval()[0].X}
    predicates = semantic_roles.read(str(data_path("propbank/dev.jsonl.gz")))
    trees = {predicate.tree: len(predicate.words) for predicate in predicates}
    jobs = {
        "Sentence.tree, path": (sentences, lambda s, marks: s.with_marks(marks).tree(keep="path")),
        "Sentence.tree, enclosed": (
            sentences,
            lambda s, marks: s.with_marks(marks).tree(keep="enclosed"),
        ),
        "focus_tree, enclosed": (trees, tk.focus_tree),
    }
    print_header("A million pairs of words", "Cut", "Seconds")
    for name, (lengths, cut) in jobs.items():
        seconds, count = timed(
            lambda f=cut, n=lengths: sum(bool(f(*pair).children) for pair in candidates(n)), 1
        )
        assert count == CANDIDATES
        print_row(name, seconds)


def main() -> None:
    jobs = {job.__name__: job for job in (word_vectors, roles, cuts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=jobs)
    only = parser.parse_args().only
    for name in [only] if only else jobs:
        jobs[name]()


if __name__ == "__main__":
    main()
