import math
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

import treekernels as tk
from naive_trees import FRAGMENTS, by_enumeration, features, nodes
from samples import labelled_trees
from strategies import WORDS, similarities, tree_kernels, trees

X, Y = labelled_trees(60)
SST, PTK = tk.SubsetTreeKernel(), tk.PartialTreeKernel()


def as_tree(fragment):
    if isinstance(fragment, tuple):
        return tk.Tree(fragment[0], map(as_tree, fragment[1:]))
    return tk.Tree(fragment) if isinstance(fragment, str) else fragment


def scale(kernel, tree):
    length = math.hypot(*features(kernel, tree).values())
    return 1 if not kernel.normalize else length and 1 / length


def vector(kernel, examples, coefficients):
    total = Counter()
    for tree, coefficient in zip(examples, coefficients, strict=True):
        factor = coefficient * scale(kernel, tree)
        total.update({as_tree(f): factor * w for f, w in features(kernel, tree).items()})
    return total


def assert_heaviest(found, weights, n, sign=0):
    assert found.is_complete
    noise = 1e-9 * max(map(abs, weights.values()), default=0) + 1e-13
    found = [fragment for fragment in found if abs(fragment.weight) > noise]
    wanted = [abs(w) for w in weights.values() if abs(w) > noise and w * sign >= 0]
    assert_allclose([abs(w) for _, w in found], sorted(wanted, reverse=True)[:n], atol=noise)
    assert_allclose([w for _, w in found], [weights[tree] for tree, _ in found], atol=noise)
    assert len({tree for tree, _ in found}) == len(found)


@given(
    tree_kernels(),
    st.lists(trees(), min_size=2, max_size=5),
    trees(),
    st.sampled_from([1, 3, 1000]),
    st.sampled_from([0, 1, -1]),
)
def test_explanations_equal_enumeration(kernel, examples, x, n, sign):
    model = tk.SVR(kernel, epsilon=0).fit(examples, np.sin(range(len(examples))))
    weights = vector(kernel, model.support_vectors_, model.dual_coef_[0])
    own = vector(kernel, [x], [1])
    explanation = tk.explain(model, x)

    rooted = (FRAGMENTS[type(kernel)](node, kernel) for node in nodes(x))
    by_node = [scale(kernel, x) * sum(w * weights[as_tree(f)] for f, w in at) for at in rooted]
    assert_allclose(explanation.node_scores, by_node, atol=1e-9)
    assert explanation.score == model.predict([x])[0]
    assert explanation.other == pytest.approx(0, abs=1e-10)
    shares = {fragment: w * weights[fragment] for fragment, w in own.items()}
    assert_heaviest(explanation.fragments(n, sign=sign), shares, n, sign)
    assert_heaviest(tk.class_fragments(model, n=n, sign=sign), weights, n, sign)


@given(st.data(), st.lists(trees(st.sampled_from(WORDS), 6), min_size=3, max_size=4), st.booleans())
def test_node_scores_of_kernels_whose_fragments_cannot_be_listed(data, examples, normalize):
    kind = data.draw(st.sampled_from([tk.SmoothedPartialTreeKernel, tk.SemanticTreeKernel, None]))
    raw = kind(data.draw(similarities())) if kind else tk.ShallowSemanticTreeKernel(null_label="T")
    raw.set_params(normalize=False)
    x, *examples = examples
    model = tk.SVR(clone(raw).set_params(normalize=normalize), epsilon=0)
    model.fit(examples, np.sin(range(len(examples))))
    expected = np.zeros(len(list(nodes(x))))
    for other, coefficient in zip(model.support_vectors_, model.dual_coef_[0], strict=True):
        square = by_enumeration(raw, x, x) * by_enumeration(raw, other, other) if normalize else 1
        # A subtree's kernel value, less those of its children, is that of its root's fragments.
        for place, node in enumerate(nodes(x)):
            below = sum(by_enumeration(raw, child, other) for child in node.children)
            own = by_enumeration(raw, node, other) - below
            expected[place] += coefficient * own / math.sqrt(square) if square > 0 else 0
    explanation = tk.explain(model, x)
    assert_allclose(explanation.node_scores, expected, atol=1e-9)
    assert explanation.other == pytest.approx(0, abs=1e-9)
    with pytest.raises(ValueError, match="cannot be listed"):
        explanation.fragments()


@given(tree_kernels(), trees(max_nodes=10), trees(max_nodes=10), st.sampled_from([2, 10_000]))
def test_shared_fragments_equal_enumeration(kernel, a, b, n):
    first, second = vector(kernel, [a], [1]), vector(kernel, [b], [1])
    shares = {fragment: w * second[fragment] for fragment, w in first.items()}
    assert_heaviest(tk.shared_fragments(kernel, a, b, n), shares, n)


@pytest.mark.parametrize(
    "learner", [tk.SVC(PTK), tk.MulticlassSVC(PTK), tk.KernelPerceptron(SST, fit_intercept=True)]
)
@pytest.mark.parametrize("labels", [Y, [label == "HUM" for label in Y]])
def test_the_score_is_the_labels_decision_value(learner, labels):
    model = learner.fit(X, labels)
    decisions = model.decision_function(X[:1])[0]
    decisions = decisions if np.ndim(decisions) else [-decisions, decisions]
    for label, decision in zip(model.classes_, decisions, strict=True):
        own = tk.explain(model, str(X[0]), label)
        assert own.other == 0
        assert_allclose([own.score, own.node_scores.sum() + own.intercept], decision)
    assert tk.explain(model, X[0]).label == model.predict(X[:1])[0]
    with pytest.raises(ValueError, match="label must be one of"):
        tk.explain(model, X[0], "nothing")


def test_sums_views_and_forests():
    rows = [{"t": x, "f": [x.children[0], X[0]], "v": [n % 3]} for n, x in enumerate(X)]
    on_tree = 2 * SST.on("t") + (PTK + 0.5 * SST).normalized().on("t")
    forest, rest = tk.ForestKernel(PTK, mode="all").on("f"), tk.RBFKernel().on("v") * SST.on("t")
    model = tk.SVC(rest + on_tree + forest).fit(pd.DataFrame(rows), Y)

    def share(kernel):
        return (kernel(rows[:1], model.support_vectors_) @ model.dual_coef_[0])[0]

    first = tk.explain(model, pd.DataFrame(rows).iloc[0], "HUM")
    assert_allclose([first.node_scores.sum(), first.other], [share(on_tree), share(rest + forest)])
    members = [tk.explain(model, rows[0], "HUM", view=("f", place)) for place in (0, 1)]
    assert [member.tree for member in members] == rows[0]["f"]
    assert_allclose(sum(member.node_scores.sum() for member in members), share(forest))
    for view, message in (("v", "reads the view"), (("f", 2), "has no tree at")):
        with pytest.raises(ValueError, match=message):
            tk.explain(model, rows[0], view=view)


def test_a_vote_is_refused_but_its_classifiers_are_not():
    model = tk.SVC(SST, multiclass="ava").fit(X, Y)
    with pytest.raises(ValueError, match="is a vote"):
        tk.explain(model, X[0])
    expected = SST(X[:1], model.support_vectors_) @ model.dual_coef_[2] + model.intercept_[2]
    assert_allclose(tk.explain(model, X[0], problem=2).score, expected)
    with pytest.raises(ValueError, match="is a vote"):
        tk.explain(tk.KernelPerceptron(SST, variant="voted").fit(X, Y), X[0])
    with pytest.raises(ValueError, match="can be explained"):
        tk.explain(tk.SVC(SST * SST).fit(X, Y), X[0])


def test_a_search_that_is_cut_off_says_so(model):
    with pytest.warns(UserWarning, match="cut off"):
        assert not tk.explain(model, X[0]).fragments(100, max_steps=10).is_complete


def test_trees_whose_raw_values_overflow():
    wide = [tk.Tree("r", [tk.Tree(f"p{n}", [word]) for n in range(3000)]) for word in "ab"]
    explanation = tk.explain(tk.SVC(SST).fit(wide, [0, 1]), wide[1])
    assert_allclose([explanation.score, explanation.node_scores[0]], 1)


def test_drawings_keep_labels_as_text(cli, write, tmp_path):
    labels = ["<b>&", '"><script>', "a\x00b"]
    tree = tk.Tree(labels[0], labels[1:])
    model = tk.SVC(PTK).fit([tree, X[0]], ["<i>", "other"])
    for drawing in (tree._repr_svg_(), tk.explain(model, tree)._repr_svg_()):
        texts = ElementTree.fromstring(drawing).findall(".//{*}text")
        assert [text.text for text in texts] == [*labels[:2], "a\\x00b"]
    assert tk.Tree("wide", ["x"] * 3000)._repr_svg_() is None

    tk.save(model, tmp_path / "m.tkm")
    page = cli(f"explain {tmp_path / 'm.tkm'} {write('t.mrg', str(tree))} -n 2")
    assert "Example 1: &lt;i&gt;" in page
    assert page.count("<figure") == 2
    assert not any(markup in page for markup in ("<script", "<i>", "src=", "href="))


def test_an_imported_model(data):
    folder = data / "svmlight-tk" / "examples"
    model = tk.load_svmlight_model(folder / "Cplus.model")
    x = tk.read_examples(folder / "test.dat").X[0]
    explanation = tk.explain(model, x, 1)
    assert explanation.score == model.decision_function([x])[0]
    assert explanation.tree == x["trees"][0]
    assert explanation.fragments(3)


def test_a_sums_own_weight_counts_as_a_scaled_part_does(questions):
    first, second = tk.SubsetTreeKernel(), tk.PartialTreeKernel()
    kernels = (first + second).set_params(k2_weight=3), first + 3 * second
    ours, plain = (tk.explain(tk.SVC(k).fit(*questions), questions[0][0]) for k in kernels)
    assert ours.other == 0
    assert ours.node_scores == pytest.approx(plain.node_scores)
