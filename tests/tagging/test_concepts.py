import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV

import treekernels as tk
from samples import flight_requests

WORDS = ["list", "flights", "to", "New", "York", "at", "9"]
TAGS = ["O", "O", "O", "B-city", "I-city", "O", "B-time"]
X, Y, INTENTS = flight_requests(120)
FRAMES = [{"intent": intent, "slots": tags} for intent, tags in zip(INTENTS, Y, strict=True)]
UNSEEN = flight_requests(40, seed=1)[:2]


@pytest.mark.parametrize("scheme", ["IOB2", "IOE1", "BILOU"])
def test_flat_and_multilevel_trees(scheme):
    flat, multilevel = (
        str(tk.concept_tree(WORDS, tk.convert_tags(TAGS, scheme), style))
        for style in ("flat", "multilevel")
    )
    assert flat == (
        "(ROOT (NULL list) (NULL flights) (NULL to) "
        "(B-city New) (I-city York) (NULL at) (B-time 9))"
    )
    assert multilevel == (
        "(ROOT (NULL (B list) (I flights) (I to)) "
        "(city (B New) (I York)) (NULL (B at)) (time (B 9)))"
    )


def test_the_enriched_tree():
    tokens = [("to", "IN"), ("Oslo", "NNP"), ("9", "CD")]
    tree = tk.concept_tree(tokens, ["O", "B-to.city", "B-time"], classes={"town": ["oslo"]})
    oslo = "(B oslo osl- -slo length=4 class=<town> shape=capital 1=NNP)"
    around_oslo = "(EARLIER) (BEFORE10 to) (BEFORE2 to) (AFTER3 9)"
    nine = "(B 9 9- -9 length=1 class=<0> shape=digit 1=CD)"
    assert tree == tk.Tree.parse(
        f"""(ROOT (NULL (B to to- -to length=2 1=IN))
        (to.city {oslo} {around_oslo}) (role=to {around_oslo}) (type=city {oslo})
        (time {nine} (EARLIER concept=to.city role=to type=city)
              (BEFORE10 to oslo) (BEFORE2 to oslo) (AFTER3))
        (type=time {nine}))"""
    )
    assert tk.concept_tree([], []) == tk.Tree("ROOT")
    with pytest.raises(ValueError, match="7 words, but 6 tags"):
        tk.concept_tree(WORDS, TAGS[1:])
    with pytest.raises(TypeError, match="not one str"):
        tk.concept_tree("to oslo", ["O", "B-city"])


@given(st.lists(st.tuples(*[st.sampled_from(["a", "b", "NULL"])] * 2), max_size=6))
def test_the_error_rate_is_an_edit_distance(pairs):
    @cache
    def distance(a, b):
        if not a or not b:
            return len(a + b)
        skips = distance(a[1:], b), distance(a, b[1:])
        return min(1 + min(skips), (a[0] != b[0]) + distance(a[1:], b[1:]))

    gold, found = ([pair[side] for pair in pairs] for side in (0, 1))
    a, b = (tuple(name for name in names if name != "NULL") for names in (gold, found))
    rate = tk.concept_error_rate(*([[f"B-{name}" for name in names]] for names in (gold, found)))
    assert rate == distance(a, b) / max(1, len(a))


def test_values_plain_tags_and_the_oracle():
    short = ["O", "O", "O", "B-city", "O", "O", "B-time"]
    assert tk.concept_error_rate([TAGS], [short]) == 0
    assert tk.concept_error_rate([TAGS], [short], words=[" ".join(WORDS)]) == 0.5
    assert tk.concept_error_rate([["city", "city", "O"]], [["O", "city", "time"]]) == 1
    lists = [[(["O"] * 7, 0), (short, -1)], [(["O"], 0)]]
    assert tk.oracle_error_rate([TAGS, ["B-x"]], lists) == 1 / 3
    with pytest.raises(ValueError, match="sentence 0 has 7 gold tags, but 1 tags"):
        tk.concept_error_rate([TAGS], [["O"]])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": tk.SubsequenceKernel(3, lam=0.9), "C": 100},
        {"kernel": 2 * tk.PartialTreeKernel(1, mu=1, max_length=1, normalize=False)},
        {"kernel": lambda a, b: tk.PartialTreeKernel(1, mu=1, max_length=1)(a, b), "C": 100},
        {"kernel": tk.SpectrumKernel(4).on("sequence"), "C": 100, "n_best": 2},
        {"base": tk.PerceptronTagger()},
    ],
)
def test_reranking_mends_what_the_first_pass_cannot_see(settings):
    tagger = tk.RerankingTagger(**settings).fit(X, Y)
    assert tk.concept_error_rate(UNSEEN[1], tagger.base_.predict(UNSEEN[0])) > 0.1
    assert tk.concept_error_rate(UNSEEN[1], tagger.predict(UNSEEN[0])) == 0
    (found,) = tagger.nbest(UNSEEN[0][:1], 2)
    assert found[0][0] == UNSEEN[1][0]
    assert found[0][1] > found[1][1]


class Forgetful(BaseEstimator):
    """A first pass of a user's own, which insists on never tagging what it learned from."""

    def fit(self, X, y):
        self.seen_ = {words[0] for words in X}
        return self

    def nbest(self, X, n):
        assert self.seen_.isdisjoint(words[0] for words in X)
        return [[(["O", "O"], 0.0), (["O", "B-x"], -1.0)]] * len(X)


def test_training_lists_are_jackknifed():
    sentences = [[f"w{n}", "ab"[n % 2]] for n in range(40)]
    tags = [["O", "O"], ["O", "B-x"]] * 20
    tagger = tk.RerankingTagger(Forgetful(), C=10).fit(sentences, tags)
    assert tagger.predict([["new", "a"], ["new", "b"]]) == tags[:2]


class Stubborn(BaseEstimator):
    """A first pass that proposes the concept only for the word "new"."""

    def fit(self, X, y):
        return self

    def nbest(self, X, n):
        return [[(["O", "O"], 0.0), (["O", "B-x"], 0.0)][: 1 + (words[0] == "new")] for words in X]


def test_gold_is_learned_where_the_first_pass_misses_it():
    sentences = [[f"w{n}", "b"] for n in range(10)]
    tagger = tk.RerankingTagger(Stubborn()).fit(sentences, [["O", "B-x"]] * 10)
    assert tagger.predict([["new", "b"], ["w0", "b"]]) == [["O", "B-x"], ["O", "O"]]


def test_the_first_pass_needs_only_fit_and_nbest():
    class Guesser:
        def fit(self, X, y):
            return self

        def nbest(self, X, n):
            return [[(["O", "O"], 0.0), (["O", "B-x"], -1.0)] for _ in X]

    tagger = tk.RerankingTagger(Guesser()).fit([["a", "b"]] * 10, [["O", "B-x"]] * 10)
    assert tagger.predict([["a", "b"]]) == [["O", "B-x"]]


def test_search_reaches_into_the_defaults():
    grid = {"tagger__base__order": [2], "tagger__kernel__lam": [0.8], "intent__C": [5]}
    assert GridSearchCV(tk.FrameParser(), grid, cv=2).fit(X, FRAMES).best_score_ > 0.9
    with pytest.raises(TypeError, match="base must be a tagger with nbest"):
        tk.RerankingTagger(tk.SVMTagger()).fit(X, Y)


def test_frames_are_json_and_can_be_learned_from():
    parser = tk.FrameParser().fit(X, FRAMES)
    text = "show fares from New York to rome landing at about 7"
    assert json.loads(json.dumps(parser.parse(text))) == {
        "intent": "fares",
        "slots": [
            {"name": "from", "value": "New York", "start": 3, "end": 5},
            {"name": "to", "value": "rome", "start": 6, "end": 7},
            {"name": "landing_time", "value": "7", "start": 10, "end": 11},
        ],
    }
    queries = [text, "", "qq zz", *UNSEEN[0]]
    expected = parser.predict(queries)
    assert expected[1]["slots"] == []
    assert clone(parser).set_params(n_jobs=1).fit(X, parser.predict(X)).predict(queries) == expected
    assert parser.predict([]) == []


def test_format_version_1_loads():
    parser = tk.load(Path(__file__).parents[1] / "models" / "frames-v1.tkm")
    assert parser.score(X[:6], FRAMES[:6]) == 1


@pytest.mark.parametrize(
    "slots",
    [
        [("city", "oslo"), ("city", "oslo")],
        [{"name": "city", "value": "Oslo"}, {"name": "city", "start": 0, "end": 1}],
        ["B-city", "O", "B-city"],
    ],
)
def test_repeated_slots_are_all_kept(slots):
    parser = tk.FrameParser().fit(["oslo or oslo"], [{"intent": 7, "slots": slots}])
    frame = parser.parse("oslo or oslo")
    assert (frame["intent"], [slot["start"] for slot in frame["slots"]]) == (7, [0, 2])


def learned_slots(text, slots):
    parser = tk.FrameParser(tk.SVMTagger(), probability=False)
    frame = parser.fit([text] * 3, [{"intent": "a", "slots": slots}] * 3).parse(text, details=True)
    assert parser.score([text], [frame]) == parser.score([text], [frame | {"slots": slots}]) == 1
    return [(slot["name"], slot["char_start"], slot["char_end"]) for slot in frame["slots"]]


@pytest.mark.parametrize(
    ("text", "slots", "expected"),
    [
        ("weather in Gary IN", [("state", "IN")], [("state", 16, 18)]),
        ("weather in Gary, IN?", {"state": "IN"}, [("state", 17, 19)]),
        ("IN or In", [("a", "in"), ("state", "IN")], [("state", 0, 2), ("a", 6, 8)]),
        ("a-b or b", [("x", "b")], [("x", 7, 8)]),
        (" 2  for 2", [{"name": "n", "value": 2, "char_start": 8}], [("n", 8, 9)]),
        (" 2  for 2", [{"name": "n", "value": "2", "char_end": 9}], [("n", 8, 9)]),
        (" 2  for 2", [{"name": "n", "char_start": 2.0, "char_end": 8.0}], [("n", 4, 7)]),
        ("2 for 2", [{"name": "n", "value": "2", "start": 2}], [("n", 6, 7)]),
        ("2 for 2", [{"name": "n", "value": "2", "start": None, "end": 3}], [("n", 6, 7)]),
        (["2", "for", "2"], [{"name": "n", "char_start": 6, "char_end": 7}], [("n", 6, 7)]),
        ("none or nan", {"a": None, "b": float("nan"), "c": "", "d": pd.NA}, []),
        ("none or nan", None, []),
        ("3.0 for 2", {"a": 3.0, "b": 2.0}, [("a", 0, 3), ("b", 8, 9)]),
        ("none or nan", [{"name": "x", "value": None, "start": 1, "end": 2}], [("x", 5, 7)]),
        ("to oslo", ["0", "B-city"], [("city", 3, 7)]),
    ],
)
def test_a_slot_is_learned_where_it_was_meant(text, slots, expected):
    assert learned_slots(text, slots) == expected


def test_a_stray_tag_is_no_slot():
    frames = [FRAMES[0] | {"slots": ["0", *Y[0][1:]]}, *FRAMES[1:9]]
    with pytest.warns(UserWarning, match="'0'"):
        parser = tk.FrameParser(tk.SVMTagger(), probability=False).fit(X[:9], frames)
    assert parser.predict(X) == clone(parser).fit(X[:9], FRAMES[:9]).predict(X)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"slots": []}, 'must have an "intent"'),
        ({"intent": ("a", "b"), "slots": []}, "must have one intent"),
        ({"intent": "a", "slots": [("null", "oslo")]}, "no slot may be named null"),
        ({"intent": "a", "slots": ["O"]}, "2 words, but 1 tags"),
        ({"intent": "a", "slots": [("city", "rome")]}, "not in the utterance"),
        ({"intent": "a", "slots": [{"name": "c", "start": 1, "end": 3}]}, "not in the utterance"),
        ({"intent": "a", "slots": [{"name": "c", "value": "oslo", "char_start": 0}]}, "not in the"),
        ({"intent": "a", "slots": [{"name": "c", "char_start": 3, "char_end": 9}]}, "not in the"),
        ({"intent": "a", "slots": [{"name": "c", "value": "oslo", "start": "1"}]}, "integers"),
        ({"intent": "a", "slots": [("c", "os")]}, "cuts a word"),
        ({"intent": "a", "slots": [(3, 7, "city")]}, 'needs a "name"'),
        ({"intent": "a", "slots": [{"value": "oslo"}]}, 'needs a "name"'),
    ],
)
def test_bad_frames(frame, message):
    with pytest.raises((TypeError, ValueError), match=f"frame 0.*{message}"):
        tk.FrameParser().fit(["to oslo"], [frame])


def test_a_missing_intent_is_named():
    with pytest.raises(ValueError, match="frame 9 has no intent"):
        tk.FrameParser().fit(X[:10], [*FRAMES[:9], FRAMES[9] | {"intent": None}])


def test_frames_are_no_tags():
    with pytest.raises(TypeError, match="expected a list of tags"):
        tk.concept_error_rate(FRAMES, FRAMES)


def test_the_longest_value_finds_its_place_first():
    frame = {"intent": "a", "slots": [("to", "york"), ("from", "new york")]}
    parser = tk.FrameParser(tk.GenerativeTagger(n_jobs=1), n_jobs=2).fit(
        ["new york to york"], [frame]
    )
    assert [slot["start"] for slot in parser.parse("new york to york")["slots"]] == [0, 3]
    assert parser.tagger_.n_jobs == 1
