import math
import pickle
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import treekernels as tk
from naive_trees import nodes
from samples import chain, labelled_trees
from strategies import trees

X, Y = labelled_trees(600)
AWKWARD = st.sampled_from(["a", "", "…", ">", ">>", "~", "a > a", "(a a)", "\\", "\\…"])


def spelled(label):
    return "\\…" if label == "…" else re.sub(r"([ ()\\])", r"\\\1", label)


def cut(node, depth):
    if not node.children or not depth:
        return spelled(node.label)
    return f"({' '.join([spelled(node.label), *(cut(c, depth - 1) for c in node.children)])})"


def chains(node, edges):
    """The paths down from the node."""
    if not edges:
        return [[node]]
    return [[node, *rest] for child in node.children for rest in chains(child, edges - 1)]


def rooted_at(node, depth):
    """`(kind, name)` for each fragment, so that two kinds with one name would show."""
    top = spelled(node.label)
    for edges in range(depth):
        yield from (("path", " > ".join(spelled(n.label) for n in p)) for p in chains(node, edges))
    yield from (("cut", cut(node, own)) for own in range(1, depth + 1) if chains(node, own))
    for left, right in zip(node.children, node.children[1:], strict=False):
        yield "neighbours", f"({top} … {spelled(left.label)} {spelled(right.label)} …)"
        yield "words", f"{spelled(left.leaves()[-1])} ~ {spelled(right.leaves()[0])}"
    for edges in range(2, depth + 2):
        ends = (path[-1] for path in chains(node, edges))
        yield from (("word", f"{top} >> {spelled(end.label)}") for end in ends if not end.children)


def counts(tree, depth):
    return Counter(fragment for node in nodes(tree) for fragment in rooted_at(node, depth))


def naive_rows(vectorizer, training, examples):
    frequencies = Counter(f for tree in training for f in counts(tree, vectorizer.depth))
    weights = {
        fragment: (1 + math.log((1 + len(training)) / (1 + count))) ** vectorizer.idf
        for fragment, count in frequencies.items()
        if count >= vectorizer.min_count
    }
    rows = []
    for tree in examples:
        found = counts(tree, vectorizer.depth).items()
        row = {f[1]: (vectorizer.binary or n) * weights[f] for f, n in found if f in weights}
        rows.append({name: value / math.hypot(*row.values()) for name, value in row.items()})
    return [name for _, name in weights], rows


vectorizers = st.builds(
    tk.FragmentVectorizer,
    st.integers(1, 4),
    binary=st.booleans(),
    idf=st.sampled_from([0, 0.5, 1]),
    min_count=st.integers(1, 2),
)
forests = st.lists(trees(max_nodes=12) | trees(AWKWARD), min_size=1, max_size=4)


@given(vectorizers, forests, forests)
def test_rows_equal_enumeration(vectorizer, training, others):
    training = [*training, training[0]]
    names, rows = naive_rows(vectorizer, training, training + others)
    fitted = vectorizer.fit_transform(training)
    columns = vectorizer.get_feature_names_out().tolist()
    assert sorted(columns) == sorted(names)
    assert len(set(columns)) == len(columns)
    matrix = vectorizer.transform(training + others)
    assert_allclose(matrix.toarray(), [[row.get(name, 0) for name in columns] for row in rows])
    assert_array_equal(fitted.toarray(), matrix[: len(training)].toarray())
    assert all((np.diff(row.indices) > 0).all() for row in matrix)


@given(vectorizers, forests, trees(max_nodes=12))
def test_explanations_equal_enumeration(vectorizer, training, x):
    training = [*training, training[0]]
    model = make_pipeline(vectorizer, tk.SVR(tk.LinearKernel(), epsilon=0))
    model.fit(training, np.sin(range(len(training))))
    weights = dict(zip(vectorizer.get_feature_names_out(), model[1].coef_[0], strict=True))
    shares = {n: v * weights[n] for n, v in naive_rows(vectorizer, training, [x])[1][0].items()}
    occurrences = counts(x, vectorizer.depth)
    by_node = [
        sum(shares.get(f[1], 0) / occurrences[f] for f in rooted_at(node, vectorizer.depth))
        for node in nodes(x)
    ]
    explanation = tk.explain(model, x)
    assert_allclose(explanation.node_scores, by_node, atol=1e-12)
    assert explanation.score == pytest.approx(model.predict([x])[0])
    assert explanation.other == pytest.approx(0, abs=1e-12)
    for found, wanted in ((explanation.fragments(3), shares), (tk.class_fragments(model), weights)):
        sizes = sorted(map(abs, wanted.values()), reverse=True)[: len(found)]
        assert_allclose([abs(weight) for _, weight in found], sizes, atol=1e-12)


def test_each_kind_of_fragment_is_drawn():
    model = make_pipeline(tk.FragmentVectorizer(), tk.SVC(tk.LinearKernel()))
    model.fit(["(VP (V saw) (NP (D a) (N cat)))", "(X y)"], [1, 0])
    drawn = {str(tree) for tree, _ in tk.class_fragments(model, 1, 1000, sign=1)}
    assert len(drawn) == len(counts(tk.Tree.parse("(VP (V saw) (NP (D a) (N cat)))"), 3))
    assert drawn >= {"(NP)", "(VP … (NP … N …) …)", "(VP (V saw) (NP D N))", "(VP … V NP …)"}
    assert drawn >= {"(VP (… cat))", "(… saw a)"}


def test_the_form_of_the_trees_and_the_threads_change_nothing():
    many = X * 15  # More than one chunk.
    expected = tk.FragmentVectorizer(n_jobs=1).fit_transform(many)
    texts = list(map(str, many))
    for given_as in (iter(texts), pd.Series(texts), [*texts[:-1], many[-1].to_nltk()]):
        assert (tk.FragmentVectorizer(n_jobs=3).fit_transform(given_as) != expected).nnz == 0
    vectorizer = pickle.loads(pickle.dumps(tk.FragmentVectorizer().fit(iter(texts))))
    assert (vectorizer.transform(iter(texts)) != expected).nnz == 0
    assert vectorizer.transform([]).shape == (0, expected.shape[1])
    assert vectorizer.transform(["(unseen words)"]).nnz == 0


def test_wide_and_deep_trees(tmp_path):
    wide = tk.Tree("A", [tk.Tree("B", [f"w{number}"]) for number in range(90_000)])
    vectorizer = tk.FragmentVectorizer(32).fit([wide, chain(3000)])
    tk.save(vectorizer, tmp_path / "v.tkm")
    loaded = tk.load(tmp_path / "v.tkm")
    assert_allclose(loaded.transform([wide, chain(3000)]).power(2).sum(axis=1), 1)
    assert str(wide) in loaded.get_feature_names_out()
    assert tk.FragmentVectorizer().fit_transform([chain(199_000)]).shape == (1, 13)


@pytest.mark.parametrize(
    ("settings", "examples", "message"),
    [
        ({}, [*X * 14, "(A b"], "example 8400, line 1, column 1: unbalanced"),
        ({}, ["play some jazz"], r"example 0, .*expected '\('"),
        ({}, ["(A b)", None], "example 1: expected a Tree"),
        ({}, pd.DataFrame({"tree": ["(A b)"]}), "one column of trees"),
        ({}, [], "no examples"),
        ({"min_count": 2}, ["(A b)"], "lower min_count"),
        ({"depth": 33}, X, "at most 32"),
        ({"idf": -1}, X, "at least 0"),
    ],
)
def test_refusals(settings, examples, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.FragmentVectorizer(**settings).fit(examples)


@given(st.integers(0, 10_000), st.integers(0, 40))
def test_an_altered_vocabulary_is_refused_or_sound(place, value):
    vectorizer = tk.FragmentVectorizer().fit(X[:1])
    pieces = vectorizer.encoder_.vocabulary_.pieces
    pieces[place % len(pieces)] = value
    try:
        names = vectorizer.get_feature_names_out()
    except ValueError:
        with pytest.raises(ValueError, match="malformed"):
            vectorizer.transform(X[:1])
    else:
        assert vectorizer.transform(X[:1]).shape == (1, len(names))


def test_it_ranks_and_searches():
    grades = [label == "HUM" for label in Y]
    ranker = make_pipeline(tk.FragmentVectorizer(), tk.RankSVM(tk.LinearKernel()))
    ranker.fit(X[:90], grades[:90], ranksvm__qid=np.arange(90) // 3)
    scores = ranker.predict(X[90:]).reshape(-1, 3)
    assert not scores.argmax(axis=1).any()
    assert tk.explain(ranker, X[90]).score == pytest.approx(scores[0, 0])
    vectors = ranker[0].transform(X[:90])
    similarities, hits = tk.KernelIndex(tk.LinearKernel()).fit(vectors).query(vectors[5:6], 2)
    assert hits[0, 0] == 5
    assert_allclose(similarities[0], np.sort((vectors @ vectors[5].T).toarray()[:, 0])[:-3:-1])
