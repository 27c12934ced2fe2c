from itertools import combinations

import nltk
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import entropy
from sklearn.exceptions import NotFittedError

import treekernels as tk
from samples import chunked_sentences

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
