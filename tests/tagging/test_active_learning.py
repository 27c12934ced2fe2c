from itertools import combinations

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import entropy
from sklearn.exceptions import NotFittedError

import treekernels as tk
from samples import chunked_sentences
from treekernels.tagging.annotation.diversity import diverse_batch

X, Y = chunked_sentences(200)


def test_a_classifier_asks_for_the_smallest_margins():
    learner = tk.ActiveLearner(tk.SVC(tk.LinearKernel()))
    pool = np.array([[3.0], [-0.2], [0.1], [-2.0]])
    assert len(set(learner.teach([[-1.0]], ["a"]).query(pool, 9))) == 4
    with pytest.raises(NotFittedError):
        learner.predict(pool)
    assert learner.teach([[1.0]], ["b"]).query(pool, 3).tolist() == [2, 1, 3]
    with pytest.raises(ValueError, match="NaN"):
        learner.teach([[np.nan]], ["b"])
    assert learner.teach([[2.0]], ["b"]).predict(pool).tolist() == ["b", "a", "b", "a"]


def test_a_committee_of_classifiers(questions):
    X, y = questions
    learner = tk.ActiveLearner(tk.SVC(tk.SubsetTreeKernel()), strategy="vote_entropy").teach(
        X[:9], y[:9]
    )
    opinions = [
        len(set(own)) for own in zip(*(m.predict(X) for m in learner.committee_), strict=True)
    ]
    assert [opinions[place] for place in learner.query(X, 120)] == sorted(opinions, reverse=True)
    assert max(opinions) > 1
    with pytest.raises(ValueError, match="needs a tagger"):
        learner.set_params(strategy="f_complement").teach(X, y)


def test_the_strategy_can_change_after_teaching():
    late = tk.ActiveLearner(tk.PerceptronTagger()).teach(X[:5], Y[:5])
    early = tk.ActiveLearner(tk.PerceptronTagger(), strategy="f_complement").teach(X[:5], Y[:5])
    assert (
        late.set_params(strategy="f_complement").query(X, 9).tolist() == early.query(X, 9).tolist()
    )


@pytest.mark.parametrize(
    "learner",
    [
        tk.ActiveLearner(tk.CRFTagger()),
        tk.ActiveLearner(tk.CalibratedTagger(), strategy="confidence"),
    ],
)
def test_a_batch_does_not_ask_one_question_again_and_again(learner):
    pool = [*X[:50], *[[("new", "?")]] * 9, *[[("odd", "?")]] * 9, []]
    kinds = [["B-NP"], ["B-VP"]] * 5
    learner.teach(X[:50] + [[(f"w{at}", "?")] for at in range(10)], Y[:50] + kinds)
    assert sorted(pool[at][0][0] for at in learner.query(pool, 2)) == ["new", "odd"]
    assert sorted(learner.query(pool, 999)) == list(range(len(pool)))


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=4), max_size=8), st.integers(0, 99))
def test_a_batch_takes_the_best_sentence_each_time(sentences, seed):
    doubts = [np.random.default_rng([seed, n]).random(len(own)) for n, own in enumerate(sentences)]
    tokens = [list(zip(*own, strict=True)) for own in zip(sentences, doubts, strict=True)]
    worth = {w: sum(d for own in tokens for v, d in own if v == w) ** 0.4 for w in "abc"}
    left = list(range(len(sentences)))
    for row in diverse_batch(sentences, np.concatenate([[], *doubts]), 9):
        gains = {n: sum(worth[w] * d for w, d in tokens[n]) / max(1, len(tokens[n])) for n in left}
        assert gains[row] == pytest.approx(max(gains.values()))
        left.remove(row)
        for word, doubt in tokens[row]:
            worth[word] *= 0.3**doubt
    assert left == []


def vote_entropy(outputs):
    return np.mean(
        [entropy(np.unique(votes, return_counts=True)[1]) for votes in zip(*outputs, strict=True)]
    )


def f_complement(outputs):
    scores = [tk.chunk_scores([a], [b]) for a, b in combinations(outputs, 2)]
    return sum(1 - own.f1 for own in scores if own.gold + own.predicted)


@pytest.mark.parametrize("measure", [vote_entropy, f_complement])
def test_a_committee_of_taggers_ranks_by_disagreement(measure):
    learner = tk.ActiveLearner(tk.PerceptronTagger(), strategy=measure.__name__).teach(X[:5], Y[:5])
    doubts = [measure(own) for own in zip(*(m.predict(X) for m in learner.committee_), strict=True)]
    assert max(doubts) > 0
    assert [doubts[p] for p in learner.query(X, 50)] == pytest.approx(sorted(doubts)[::-1][:50])


def test_the_simulation_draws_curves_and_a_level_line():
    # Sorted, so that the corpus's order meets each kind of phrase late.
    pool = [
        list(part)
        for part in zip(
            *sorted(zip(X, Y, strict=True), key=lambda own: len(set(own[1]))), strict=True
        )
    ]
    test, rules = chunked_sentences(60, 1), nltk.RegexpParser("NP: {<D><J>?<N>}\nS: {<NP><NP>}")
    result = tk.simulate_annotation(tk.SVMTagger(), pool, test, step=20, budget=80, baseline=rules)
    for points in result.curves.values():
        assert [cost // 20 for cost, _ in points] == [1, 2, 3, 4]
    assert result.curves["margin"][-1][1] > result.curves["corpus"][-1][1]
    assert 0.4 < result.baseline < 0.7
    assert result.cost_of(result.baseline) <= 60
    assert result.cost_of(1.1) is None
    lines = result.plot(Figure().subplots()).lines
    assert [line.get_label() for line in lines] == [
        "margin",
        "corpus order",
        "random order",
        "fixed chunker",
    ]
