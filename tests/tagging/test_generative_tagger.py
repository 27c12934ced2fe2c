from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import treekernels as tk
from naive_ngrams import NaiveModel
from samples import flight_requests

PAIRS = st.tuples(st.sampled_from("abc12"), st.sampled_from(["O", "B-x", "I-x", "B-y"]))
CORPORA = st.lists(st.lists(PAIRS, max_size=6), min_size=1, max_size=8).filter(any)


@given(
    CORPORA, st.lists(st.sampled_from("abcz13"), max_size=4), st.integers(1, 4), st.integers(1, 40)
)
def test_the_m_best_equal_brute_force(corpus, query, order, m):
    X = [[word for word, _ in pairs] for pairs in corpus]
    y = tk.convert_tags([[tag for _, tag in pairs] for pairs in corpus], "IOB2")
    naive = NaiveModel(X, y, order)
    sequences = map(list, product(sorted(naive.tags), repeat=len(query)))
    valid = [tags for tags in sequences if tk.convert_tags(tags, "IOB2") == tags]
    exact = {tuple(tags): naive.log_probability(query, tags) for tags in valid}

    tagger = tk.GenerativeTagger(order).fit(X, y)
    (found,) = tagger.nbest([query], m)
    assert len({tuple(tags) for tags, _ in found}) == len(found) == min(m, len(valid))
    scores = [score for _, score in found]
    assert_allclose(scores, sorted(exact.values(), reverse=True)[:m], rtol=1e-10)
    assert_allclose(scores, [exact[tuple(tags)] for tags, _ in found], rtol=1e-10)
    assert tagger.predict([query]) == [found[0][0]]


def test_unknown_words_numbers_and_case():
    tagger = tk.GenerativeTagger().fit(*flight_requests(60)[:2])
    words = ["Show", "FLIGHTS", "from", "quito", "to", "Oslo", "leaving", "at", "about", "0"]
    (tags,) = tagger.predict([words])
    assert (tags[3], tags[5], tags[-1][-4:]) == ("B-from", "B-to", "time")
    for strange in ([], ["qq", "zz", "77:77", ""]):
        ((tags, score), *_) = tagger.nbest([strange], 3)[0]
        assert len(tags) == len(strange)
        assert -np.inf < score < 0


def test_a_class_lends_its_unseen_members_what_the_others_taught(tmp_path):
    X = [["see", "oslo"], ["see", "new", "york"], *[["see", word] for word in "abcdefgh"]] * 2
    y = [["O", "B-city"], ["O", "B-city", "I-city"], *[["O", "O"]] * 8] * 2
    query = [["see", "La", "Paz"], ["see", "a"]]
    classes = {"city": {"oslo", "New York", "la paz"}}
    tk.save(tk.GenerativeTagger(classes=classes).fit(X, y), tmp_path / "m.tkm")
    tagger = tk.load(tmp_path / "m.tkm")
    assert tagger.classes == classes
    assert tagger.predict(query) == [["O", "B-city", "I-city"], ["O", "O"]]


def test_margins_are_smallest_where_the_model_cannot_know():
    X, y, _ = flight_requests(200)
    tagger = tk.GenerativeTagger().fit(X, y)
    assert tagger.scorer_._with_margins([X[0], []])[1][0].argmin() == len(X[0]) - 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": 0}, "at least 1"),
        ({"order": 11}, "at most 10"),
        ({"classes": ["oslo"]}, "must map names"),
        ({"classes": {"city": "oslo"}}, "must be a list of words"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tk.GenerativeTagger(**settings).fit([["a"]], [["O"]])


@pytest.mark.parametrize("members", [frozenset("a"), {"a": 1}.keys(), pd.Series(["a"])])
def test_classes_of_any_collection_are_saved(members, tmp_path):
    tk.save(tk.GenerativeTagger(classes={"c": members}).fit([["a"]], [["O"]]), tmp_path / "m")
    assert list(tk.load(tmp_path / "m").classes["c"]) == ["a"]
