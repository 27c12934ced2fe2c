from itertools import combinations
from unicodedata import normalize

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treekernels as tk


@pytest.fixture(scope="module")
def nlp():
    return pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent").load()


def span(name, start, end):
    return {"name": name, "char_start": start, "char_end": end}


def marked(sentence, mark):
    return [" ".join(sentence.words[slice(*part)]) for part in sentence.spans_of(mark)]


def test_spans_may_overlap_be_discontinuous_or_lie_inside_a_word(nlp, monkeypatch):
    text = "Cafe\u0301 <i>loop</i> and thiazide diuretics beat antiwarfarin."
    loop, thiazide = span("group", [9, 31], [13, 40]), span("group", 22, 40)
    spans = [loop, thiazide, {"label": "drug", "start": 50, "end": 58}]
    parsed, pipe = [], nlp.pipe

    def recorded(documents, **options):
        parsed.extend(documents if options.get("as_tuples") else [])
        return pipe(documents, **options)

    monkeypatch.setattr(nlp, "pipe", recorded)
    found = tk.relation_candidates([text, "", text, text], [spans, [], [loop], spans], nlp=nlp)
    assert len(parsed) == 1
    assert [x.origin for x in found] == [
        (n, *ab) for n in (0, 3) for ab in combinations(range(3), 2)
    ]
    assert [marked(found[0], mark) for mark in ("e1", "e2")] == [
        ["loop", "diuretics"],
        ["thiazide diuretics"],
    ]
    assert marked(found[1], "e2") == ["warfarin"]
    typed = {word: kind for word, kind in zip(found[0], found[0].entities, strict=True) if kind}
    assert typed == dict.fromkeys(["loop", "thiazide", "diuretics"], "group") | {"warfarin": "drug"}
    for blind in (True, False):
        model = tk.RelationClassifier(blind=blind, C=100).fit(found[:2], ["a", "b"])
        assert model.predict(found[3:5]).tolist() == ["a", "b"]


@settings(max_examples=30)
@given(st.text("ab .é北\n", min_size=1, max_size=12).filter(str.strip), st.data())
def test_a_mark_holds_just_the_characters_of_its_span(nlp, text, data):
    bounds = [(a, z) for a, z in combinations(range(len(text) + 1), 2) if text[a:z].strip()]
    chosen = data.draw(st.lists(st.sampled_from(bounds), min_size=2, max_size=3))
    moved = [len(normalize("NFD", text[:at])) for at in range(len(text) + 1)]
    spans = [span("x", moved[a], moved[z]) for a, z in chosen]
    found = tk.relation_candidates([normalize("NFD", text)], [spans], nlp=nlp)
    for sentence, pair in zip(found, combinations(chosen, 2), strict=True):
        letters = ["".join(marked(sentence, mark)[0].split()) for mark in ("e1", "e2")]
        assert letters == ["".join(text[a:z].split()) for a, z in pair]


def test_types_choose_the_pairs_and_their_direction(nlp):
    text, spans = "Acme hired Bo in Oslo", [(0, 4, "ORG"), (11, 13, "PER"), (17, 21, "LOC")]

    def pairs(types):
        return [x.origin[1:] for x in tk.relation_candidates([text], [spans], types, nlp=nlp)]

    assert pairs([("PER", "ORG"), ("PER", "LOC")]) == [(1, 0), (1, 2)]
    assert (pairs({"ORG", "LOC"}), pairs("PER")) == ([(0, 2)], [])


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([[span("x", 0, 9)]], "text 0: the span x at 0..9 lies outside"),
        ([[span("x", 1, 2)]], "holds no word"),
        ([[span("x", np.array([0, 2]), [1])]], "as many ends as starts"),
        ([span("x", 0, 1)], "text 0: expected a list of spans"),
        ([[span("x", 0, 1)] * 1001], "the limit is 1,000"),
        ([], "1 texts, but 0 lists"),
    ],
)
def test_bad_spans(spans, message):
    with pytest.raises(ValueError, match=message):
        tk.relation_candidates(["a b"], spans)


def test_a_type_in_another_case_is_refused():
    spans = [[(0, 3, "PER"), (7, 11, "ORG")]]
    with pytest.raises(ValueError, match="types has 'org', but the spans have 'ORG'"):
        tk.relation_candidates(["Ann of Acme"], spans, ["per", "org"])
