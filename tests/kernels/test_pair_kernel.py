"""Links between two texts against their definition, and `PairKernel` in every learner."""

import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import treekernels as tk
from samples import ANSWERS
from treekernels import _core
from treekernels.encoders import parse

X, Y = [row[:2] for row in ANSWERS], [row[2] for row in ANSWERS]
NEW = [
    ("Who founded Oslo?", "Oslo was founded by Harald Hardrada."),
    ("Who founded Oslo?", "Oslo is a green city."),
]
WORDS = {"Dogs": "NOUN", "dog": "NOUN", "ran": "VERB", "the": "DET", "no": "DET", "2": "NUM"}
WORDS |= {".": "PUNCT", "é": "X", "big": "ADJ"}
LEMMAS = {"Dogs": "dog", "ran": "run"}


@st.composite
def sentences(draw):
    words = draw(st.lists(st.sampled_from(list(WORDS)), min_size=1, max_size=6))
    heads = [draw(st.none() | st.integers(0, at - 1)) if at else None for at in range(len(words))]
    relations = [draw(st.sampled_from(["nsubj", "dep"])) for _ in words]
    tags = [WORDS[word] for word in words]
    lemmas = [LEMMAS.get(word, word) for word in words]
    return tk.Sentence(words, lemmas, tags, heads, relations, universal_tags=tags)


def naive_views(text, other):
    """The tree, the two bags and the overlaps, as docs/pairs.md defines them."""
    everywhere = range(len(text))
    known = {word.lower() for word in (*other.words, *other.lemmas)}
    linked = [at for at in everywhere if {text.words[at].lower(), text.lemmas[at]} & known]
    content = [at for at in everywhere if text.tags[at] not in ("DET", "PUNCT")]
    words = [at for at in everywhere if text.words[at] != "."]
    marks = ["-REL" * (at in linked and at in content) for at in everywhere]
    lemmas = ["*" if mark else lemma for lemma, mark in zip(text.lemmas, marks, strict=True)]
    tags, relations = (list(map(str.__add__, c, marks)) for c in (text.tags, text.relations))
    tree = tk.Sentence(text.words, lemmas, tags, text.heads, relations).tree()
    symbols = [lemmas[at] + "*" * (at in linked and at not in content) for at in everywhere]
    runs = map(" ".join, zip(["START", *symbols], [*symbols, "END"], strict=True))
    unlinked = {text.lemmas[at] for at in everywhere if at not in linked}

    def share(ours, theirs):
        return sum(item in theirs for item in ours) / max(1, len(ours))

    def lists(s):
        rows = list(zip(s.words, s.lemmas, s.tags, s.heads, strict=True))
        spaced = [f" {word.lower()} " for word, _, tag, _ in rows if tag not in ("DET", "PUNCT")]
        return (
            [s.lemmas[at : at + 2] for at in range(len(s) - 1)],
            [(lemma, s.lemmas[h]) for word, lemma, _, h in rows if h is not None and word != "."],
            [word[at : at + 3] for word in spaced for at in range(len(word) - 2)],
        )

    overlaps = [
        share(words, linked),
        share(content, linked),
        *map(share, lists(text), lists(other)),
        math.log1p(len(words)) / 4,
        1 / (1 + len(set(content) - set(linked))),
        "no" in text.words,
        any(text.heads[at] is None and at in linked for at in words),
        share([at for at in content if text.relations[at] == "nsubj"], linked),
        any(text.tags[at] == "NUM" and at not in linked for at in words),
    ]
    return tree, {"", *symbols, *runs}, {"", *unlinked}, overlaps


@given(st.tuples(sentences(), sentences()), st.tuples(sentences(), sentences()))
def test_the_kernel_is_its_definition(x, z):
    ours, theirs = ([naive_views(a, b), naive_views(b, a)] for a, b in (x, z))
    first, second, overlaps, _ = _core.link(*x, True, False)
    assert [first.tree, second.tree] == [ours[0][0], ours[1][0]]
    assert_allclose(overlaps, [*ours[0][3], *ours[1][3], 0, 0])

    def cosines(part):
        bags = [(a[part], b[part]) for a, b in zip(ours, theirs, strict=True)]
        return math.prod(len(a & b) / math.sqrt(len(a) * len(b)) for a, b in bags)

    trees = sum(tk.PartialTreeKernel().pair(ours[side][0], theirs[side][0]) for side in (0, 1))
    distance = math.dist(ours[0][3] + ours[1][3], theirs[0][3] + theirs[1][3])
    expected = 0.5 * (trees + cosines(1)) + cosines(2) + math.exp(-0.3 * distance**2)
    assert tk.PairKernel("en_absent").pair(x, z) == pytest.approx(expected)


@given(sentences(), sentences(), sentences())
def test_a_symmetric_kernel_is_the_mean_of_both_orders(a, b, c):
    plain = tk.PairKernel("en_absent")([(a, b), (b, a)], [(a, c), (c, a)])
    symmetric = tk.PairKernel("en_absent", symmetric=True)
    assert symmetric.pair((a, b), (a, c)) == pytest.approx(plain.mean())


@pytest.fixture(scope="module")
def english():
    return pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")


@pytest.fixture(scope="module")
def ranker(english):
    return tk.RankSVM(tk.PairKernel()).fit(X, Y)


@pytest.mark.parametrize(
    ("question", "focus"),
    [
        ("Who sold them?", "Mary Smith"),
        ("In what year were they sold?", "1990"),
        ("where were they sold", "France"),
        ("How many cars were sold?", "12"),
        ("Did Mary Smith say who sold them?", ""),
        ("How were they sold?", ""),
        ("The woman who sold them left.", ""),
    ],
)
def test_the_focus_is_what_a_question_asks_for(ranker, question, focus):
    answer = tk.explain(ranker, (question, "Mary Smith sold 12 cars in France in 1990.")).texts[1]
    assert " ".join(answer.words[at] for at in answer.focus) == focus


def test_other_languages_have_no_focus(english):
    german = {"spacy_model": "de_core_news_sm"}
    pairs = [
        [
            tk.Sentence(
                s.words,
                s.lemmas,
                s.tags,
                s.heads,
                s.relations,
                entities=s.entities,
                metadata=german,
            )
            for s in tk.parse_text(pair)
        ]
        for pair in X[:4]
    ]
    model = tk.SVC(tk.PairKernel("de_core_news_sm")).fit(pairs, Y[:4])
    assert [text.focus for text in tk.explain(model, pairs[0]).texts] == [[], []]


@pytest.mark.parametrize("learner", [tk.SVC, tk.SVR, tk.RankSVM])
@pytest.mark.parametrize(
    "options", ["", "symmetric", "fragments", "embedding", "embedding symmetric fragments"]
)
def test_a_model_answers_and_explains_as_its_file_does(
    english, learner, options, request, tmp_path
):
    settings = dict.fromkeys(options.split(), True)
    if "embedding" in settings:
        settings["embedding"] = request.getfixturevalue("minilm")
    model = learner(tk.PairKernel(**settings)).fit(X, Y)
    answer = "decision_function" if learner is tk.SVC else "predict"
    scores = getattr(model, answer)(NEW)
    assert scores[0] > scores[1]
    tk.save(model, path := tmp_path / "m.tkm")
    assert tk.load(path).kernel == model.kernel
    for copy in (tk.load_scorer(path), pickle.loads(pickle.dumps(model))):
        assert_allclose(getattr(copy, answer)(NEW), scores, atol=1e-12)
    swapped = getattr(model, answer)([pair[::-1] for pair in NEW])
    assert np.allclose(swapped, scores, atol=1e-5) == ("symmetric" in settings)

    why = tk.explain(tk.load_scorer(path), NEW[0], 1 if learner is tk.SVC else None)
    words = sum(text.scores.sum() for text in why.texts)
    assert why.score == pytest.approx(scores[0], abs=1e-5)
    assert words + sum(why.other_scores.values()) + why.intercept == pytest.approx(why.score)
    assert ("embedding" in why.other_scores) == ("embedding" in settings)
    assert [word for word, _ in why.word_scores][3:5] == ["?", "Oslo"]


def test_fragments_train_on_the_linear_solver():
    assert all(leaf._is_linear for leaf in _leaves(tk.PairKernel(embedding="any", fragments=True)))


def _leaves(kernel):
    parts = kernel._parts().values()
    return [leaf for part in parts for leaf in _leaves(part)] if parts else [kernel]


def test_the_first_text_is_the_query(ranker):
    explicit = tk.RankSVM(tk.PairKernel()).fit(X, Y, qid=[question for question, _ in X])
    assert_allclose(ranker.predict(NEW), explicit.predict(NEW))
    assert ranker.score(NEW, [1, 0]) == 1


def test_each_text_is_parsed_once(ranker, monkeypatch):
    seen, real = [], parse.parse_numbered
    monkeypatch.setattr(parse, "parse_numbered", lambda t, *rest: seen.extend(t) or real(t, *rest))
    ranker.predict(NEW + NEW[::-1])
    assert len(seen) == 3


def test_every_container_gives_the_same(ranker):
    expected, columns = ranker.predict(NEW), ["question", "answer"]
    parsed = [tk.parse_text(pair) for pair in NEW]
    for same in (np.array(NEW), iter(NEW), parsed, pl.DataFrame(NEW, columns, orient="row")):
        assert_allclose(ranker.predict(same), expected)
    named = tk.RankSVM(tk.PairKernel()).fit(pd.DataFrame(X, columns=columns), Y)
    frame = pd.DataFrame(NEW, columns=columns).assign(id=[1, 2])[["id", "answer", "question"]]
    renamed = frame.drop(columns="id").rename(columns={"answer": "candidate"})
    for same in (frame, frame.to_dict("records"), renamed, NEW):
        assert_allclose(named.predict(same), expected)
    assert tk.explain(named, frame.iloc[0]).score == pytest.approx(expected[0])


def test_a_pair_is_explained_within_a_view_and_a_sum(english):
    rows = [{"texts": pair, "place": [at % 3]} for at, pair in enumerate(X)]
    model = tk.SVR(tk.PairKernel().on("texts") + tk.LinearKernel().on("place")).fit(rows, Y)
    assert tk.explain(model, rows[0]).texts[0].words[0] == "Who"


@pytest.mark.parametrize("blank", ["", " \n", None, math.nan, pd.NA])
def test_a_missing_text_is_named(ranker, blank):
    pairs = [NEW[0], (NEW[0][0], blank), (blank, blank)]
    with pytest.raises(ValueError, match="example 1 has an empty or missing text"):
        ranker.predict(pairs)
    assert ranker.can_score(pairs).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ("ab", "example 1: expected a pair of texts, not one str"),
        (("a", "b", "c"), "not 3 values"),
        (("a", 3), "example 1: a pair holds texts or Sentences, not int"),
        (("a", "b " * 50_001), "at most 100,000 characters"),
    ],
    ids=["text", "three", "number", "long"],
)
def test_wrong_input_is_named(ranker, example, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ranker.predict([NEW[0], example])


def test_brackets_and_markup_stay_text(ranker):
    page = tk.explain(ranker, ("(a (b c))", "a <script>x & b")).to_html()
    assert "<script" not in page
    assert "&amp;" in page
