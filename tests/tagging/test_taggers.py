import json
import unicodedata
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.model_selection import cross_val_score

import treekernels as tk
from estimators import TAGGERS
from samples import chunked_sentences

every_tagger = pytest.mark.parametrize("tagger", TAGGERS.values(), ids=TAGGERS)
X, Y = chunked_sentences(150)


def margins_of(tagger, sentences):
    return np.concatenate(tagger.scorer_._with_margins(sentences)[1])


@every_tagger
@pytest.mark.parametrize("scheme", ["IOB1", "IOE2", "BILOU", "BMES"])
def test_taggers_learn_and_answer_in_the_datas_scheme(tagger, scheme):
    y = tk.convert_tags(Y, scheme)
    model = clone(tagger).fit(X[:120], y[:120])
    predicted = model.predict(X[120:])
    assert predicted == tk.convert_tags(predicted, scheme)
    assert model.score(X[120:], y[120:]) > 0.95


@every_tagger
def test_threads_and_cross_validation(tagger):
    model = clone(tagger).fit(X, Y)
    queries = [[], [("unseen", "?")] * 4, *chunked_sentences(70, 1)[0]]
    expected = model.set_params(n_jobs=1).predict(queries)
    assert list(map(len, expected)) == list(map(len, queries))
    assert model.set_params(n_jobs=3).predict(iter(queries)) == expected
    assert model.predict([]) == []
    assert cross_val_score(tagger, X, Y, cv=2).min() > 0.9


@pytest.mark.parametrize("name", ["svm", "voting"])
def test_format_version_1_loads(name):
    loaded = tk.load(Path(__file__).parents[1] / "models" / f"tagger-{name}-v1.tkm")
    assert loaded.predict(X[:4]) == Y[:4]


@pytest.mark.parametrize(
    "tagger",
    [
        tk.SVMTagger(),
        tk.PerceptronTagger(),
        tk.CRFTagger(),
        tk.CalibratedTagger(),
        tk.VotingTagger(),
        tk.GenerativeTagger(),
        tk.RerankingTagger(),
    ],
)
@pytest.mark.parametrize(
    "tags",
    [
        ["0", "B-X", "I-X"],
        ["B", "M", "E"],
        ["O", "NAME", "NAME"],
        ["DT", "S", "NN"],
        ["O", "O", "O"],
        ["B", "I", "B"],
        ["O", "I-X", "I-Y"],
    ],
)
def test_odd_tags_and_empty_sentences(tagger, tags):
    model = clone(tagger).fit([["a", "b", "c"], []] * 3, [tags, []] * 3)
    assert model.predict([["a", "b", "c"], [], [("a",), ("b",), ("c",)]]) == [tags, [], tags]
    assert model.score([["a", "b", "c"]], [tags]) == (set(tags) != {"O"})


@every_tagger
@pytest.mark.parametrize("strays", [["0"], ["0", "o", "B_NP"]], ids=" ".join)
def test_stray_tags_are_named_and_never_written(tagger, strays):
    left = list(strays)
    y = [[left.pop() if tag == "O" and left else tag for tag in tags] for tags in Y[:60]]
    with pytest.warns(UserWarning, match="'0'.*read as 'O'; see sentence 5"):
        model = clone(tagger).fit(X[:60], y)
    queries = [*X[:60], *(tokens[::-1] for tokens in X[:60])]
    assert model.predict(queries) == clone(tagger).fit(X[:60], Y[:60]).predict(queries)


@every_tagger
def test_both_spellings_are_one_word(tagger):
    def spelled(form):
        return [[(unicodedata.normalize(form, f"é{w}ü"), tag) for w, tag in tokens] for tokens in X]

    fits = [clone(tagger).fit(spelled(form)[:20], Y[:20]) for form in ("NFC", "NFD")]
    first, *others = (
        margins_of(fit, spelled(form)[20:40]) for fit in fits for form in ("NFC", "NFD")
    )
    assert_allclose(others, [first] * 3)


def test_a_vote_drops_a_chunk_to_the_usual_outside_tag():
    voter = tk.VotingTagger([tk.SVMTagger()], weights="uniform")
    assert voter.fit([list("abcd")] * 6, [["B-X", "O", "O", "."]] * 6).scorer_.outside_tag == "O"


def test_a_stray_chunk_tag_leaves_plain_tags_plain():
    y = [["O", "NAME"]] * 9 + [["O", "B-NAME"]]
    with pytest.warns(UserWarning, match="'0'"):
        model = tk.PerceptronTagger().fit([["hi", "bo"]] * 11, [*y, ["0", "NAME"]])
    assert model.scheme_ is None


def test_a_tag_that_stands_for_o_is_no_chunk():
    model = tk.CalibratedTagger().fit([["a", "b"]] * 5, [["0", "B-X"]] * 5)
    assert [chunk["name"] for chunk in model.chunks([["a", "b"]])[0]] == ["X"]


@every_tagger
def test_bad_sentences_are_named(tagger):
    model = clone(tagger).fit(X[:20], Y[:20])
    with pytest.raises(
        ValueError, match=r"sentence 1, token 0: expected 2 column\(s\), but 'a' has 1"
    ):
        model.predict([[], ["a"]])
    with pytest.raises(TypeError, match="sentence 0 must be a list of tokens"):
        model.predict(["a cat"])
    with pytest.raises(ValueError, match="sentence 0 has 1 tokens, but 2 tags"):
        model.fit([["a"]], [["O", "O"]])


@pytest.mark.parametrize(
    "template", ["", "F:0", "F:0:2", "T:0", "F:2..1:0", "F:0:0:upper", "F:-99..99:0/T:-9..-1"]
)
def test_bad_templates_are_named(template):
    with pytest.raises(ValueError, match="template"):
        tk.SVMTagger(template).fit(X[:2], Y[:2])


@pytest.mark.parametrize(
    ("template", "alike", "unlike"),
    [
        ("lower", ("Кіт", "кІТ"), "кит"),
        ("prefix2", ("яб", "ябл"), "я"),
        ("suffix2:lower", ("xÉd", "éd"), "ed"),
        ("shape", ("McCoy-22", "AbCd-7"), "Abcd-7"),
    ],
)
def test_transforms(template, alike, unlike):
    tagger = tk.SVMTagger(f"F:0:0:{template}").fit(
        [[alike[0]], [unlike], ["??"]], [["x"], ["y"], ["y"]]
    )
    assert tagger.predict([[alike[1]], [unlike]]) == [["x"], ["y"]]


def test_a_conjunction_of_four():
    X, y = [list("aaab"), list("baab")], [list("xxxy"), list("xxxz")]
    assert tk.SVMTagger("F:-3:0/F:-2:0/F:-1:0/F:0:0").fit(X, y).predict(X) == y


def window(words, tags, place):
    """The features of 'F:-1..1:0 F:0:0/T:-1 T:-2', with how far outside the sentence a row is."""
    words, tags = ["^", *words, "$"], ["^^", "^", *tags]
    cells = {str(row): words[place + 1 + row] for row in (-1, 0, 1)}
    return cells | {"both": f"{cells['0']} {tags[place + 1]}", "tag": tags[place]}


def random_corpus(seed, count):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, 5, count)
    words, tags = ([rng.choice(list(s), n).tolist() for n in lengths] for s in ("abcdef", "xyz"))
    return [*words, list("abc")], [*tags, list("xyz")]


@given(
    st.integers(0, 99),
    st.sampled_from([2, 2, 1, 3]),
    st.sampled_from(["joint", "ava", "ova"]),
    st.booleans(),
)
def test_svm_tagger_gives_the_kernels_scores(seed, degree, multiclass, is_backward):
    X, y = random_corpus(seed, 12)
    kernel, tol = tk.PolynomialKernel(degree), 1e-6
    svm = tk.SVC(kernel, multiclass=multiclass, tol=tol)
    if multiclass == "joint":
        svm = tk.MulticlassSVC(kernel, slack="max", fit_intercept=False, tol=tol)
    rows = [window(*own, place) for own in zip(X, y, strict=True) for place in range(len(own[0]))]
    vectorizer = DictVectorizer().fit(rows)
    svm.fit(vectorizer.transform(rows), np.concatenate(y))

    def turned(sentences):
        return [own[::-1] if is_backward else own for own in sentences]

    tagger = tk.SVMTagger(
        "F:-1..1:0 F:0:0/T:-1 T:-2", degree=degree, multiclass=multiclass, tol=tol
    )
    tagger.set_params(direction="backward" if is_backward else "forward").fit(turned(X), turned(y))

    def decisions(tags):
        return svm.decision_function(
            vectorizer.transform([window(words, tags, p) for p in range(3)])
        )

    def total(tags):
        return decisions(tags)[range(3), ["xyz".index(tag) for tag in tags]].sum()

    words = ["a", "unseen", X[0][0]]
    [greedy] = turned(tagger.predict(turned([words])))
    scores = np.sort(decisions(greedy))
    if multiclass != "ava":  # A margin of 0 within rounding would decide a whole vote.
        [margins] = turned([margins_of(tagger, turned([words]))])
        assert_allclose(margins, scores[:, -1] - scores[:, -2], atol=1e-3)
        [widest] = turned(tagger.set_params(beam=27).predict(turned([words])))
        assert total(widest) == pytest.approx(max(map(total, product("xyz", repeat=3))), abs=1e-3)
    assert total(greedy) == pytest.approx(scores[:, -1].sum(), abs=1e-3)


def collins_features(words, tags):
    names = [*zip(words, tags, strict=True), *zip([0, *tags], [*tags, 1], strict=True)]
    return {name: names.count(name) for name in names}


@given(st.integers(0, 99), st.lists(st.sampled_from("abcq"), max_size=4))
def test_viterbi_n_best_and_margins_equal_brute_force(seed, words):
    X, y = random_corpus(seed, 6)
    tagger = tk.PerceptronTagger("F:0:0", epochs=2).fit(X, y)
    random = np.random.RandomState(0)
    order = np.concatenate([random.permutation(len(X)) for _ in range(2)])
    # The tagger breaks ties from the last token backwards.
    decode = tk.ArgmaxDecoder(
        collins_features, lambda x: [t[::-1] for t in product("xyz", repeat=len(x))]
    )
    naive = tk.StructuredPerceptron(collins_features, decode, epochs=1)
    weights = naive.fit([X[i] for i in order], [y[i] for i in order]).weights_
    scores = {
        tags: sum(weights[name] * n for name, n in collins_features(words, tags).items())
        for tags in product("xyz", repeat=len(words))
    }
    [best] = tagger.nbest([words], 20)
    assert len({tuple(tags) for tags, _ in best}) == min(20, len(scores))
    assert_allclose([score for _, score in best], sorted(scores.values())[::-1][:20], atol=1e-5)
    assert_allclose([scores[tuple(tags)] for tags, _ in best], [s for _, s in best], atol=1e-5)
    [top] = tagger.predict([words])  # Of annotations that tie, any is right.
    assert scores[tuple(top)] == pytest.approx(best[0][1], abs=1e-5)
    rivals = [max(s for t, s in scores.items() if t[p] != top[p]) for p in range(len(words))]
    assert_allclose(margins_of(tagger, [words]), best[0][1] - np.array(rivals), atol=1e-5)


def test_n_best_chunkings_are_valid_and_distinct():
    [best] = tk.PerceptronTagger().fit(X, Y).nbest([X[0] * 2], 50)
    assert len({tuple(tags) for tags, _ in best}) == 50
    assert all(tags == tk.convert_tags(tags, "IOB2") for tags, _ in best)


def test_n_best_invents_no_tag():
    [best] = tk.PerceptronTagger().fit([list("abc")], [["0", "B-X", "I-X"]]).nbest([list("ab")], 9)
    assert [tags for tags, _ in sorted(best)] == [["0", "0"], ["B-X", "I-X"]]


def test_votes_are_weighed():
    blind, good = tk.SVMTagger("F:9:0"), tk.SVMTagger()
    assert tk.VotingTagger([blind, good], weights="uniform").fit(X, Y).score(X, Y) < 0.5
    weighed = tk.VotingTagger([blind, blind, good]).fit(X, Y)
    assert weighed.weights_[2] > 0.5
    assert weighed.score(X, Y) == 1


def test_a_vote_keeps_only_chunks_that_a_majority_finds_whole():
    words = list("abcd")
    opinions = [["B-X", "I-X", "O", "B-Y"], ["O", "B-X", "I-X", "B-Y"], ["B-X", "I-X", "I-X", "O"]]
    voter = tk.VotingTagger([tk.SVMTagger()] * 3, weights="uniform").fit([words], opinions[:1])
    voter.scorer_.taggers = [tk.SVMTagger().fit([words], [tags]).scorer_ for tags in opinions]
    assert voter.predict([words]) == [["O", "O", "O", "B-Y"]]


@pytest.mark.parametrize("tagger", [None, tk.GenerativeTagger()], ids=repr)
def test_a_chunks_confidence_is_how_often_such_chunks_are_right(tagger):
    kinds = np.random.default_rng(0).choice(["B-Y", "B-Z"], 400, p=[0.7, 0.3]).tolist()
    X, y = [["sure", "or", "toss"]] * 400, [["B-X", "O", kind] for kind in kinds]
    [[sure, toss], []] = tk.CalibratedTagger(tagger).fit(X, y).chunks([X[0], []])
    assert sure == {
        "name": "X",
        "value": "sure",
        "start": 0,
        "end": 1,
        "confidence": pytest.approx(1, abs=0.05),
    }
    assert toss["confidence"] == pytest.approx(kinds.count(f"B-{toss['name']}") / 400, abs=0.1)


def test_the_commands_give_confidences(cli, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    tk.write_columns("train.txt", X, Y)
    cli("tagger train train.txt --tagger perceptron --probability -o m.tkm")
    lines = map(json.loads, cli("tagger tag m.tkm train.txt --details").splitlines())
    assert [line["chunks"] for line in lines] == tk.load("m.tkm").chunks(X)
    assert cli("tagger select m.tkm train.txt --strategy confidence -n 3").count("\n\n") == 3


@pytest.mark.parametrize("kind", ["svm", "perceptron", "crf", "voting --weights uniform"])
def test_the_tagger_commands(cli, tmp_path, monkeypatch, write, kind):
    monkeypatch.chdir(tmp_path)
    tk.write_columns("train.txt", X, Y)
    cli(f"tagger train train.txt --tagger {kind} -o m.tkm")
    write("out.txt", cli("tagger tag m.tkm train.txt"))
    assert tk.read_columns("out.txt")[1] == tk.load("m.tkm").predict(X)
    assert (
        f"FB1: {100 * tk.load('m.tkm').score(X, Y):6.2f}"
        in cli("tagger score out.txt")
        == cli("tagger score m.tkm --strict train.txt")
    )
    write("pool.txt", "d1 D\nn1 N\n\nnew ?\nodd !\n")
    assert cli("tagger tag m.tkm pool.txt").startswith("d1 D B-NP\nn1 N I-NP\n\n")
    assert cli("tagger select m.tkm pool.txt -n 1") == "new ?\nodd !\n\n"
    assert "Tagger" in cli("info m.tkm")


@pytest.mark.parametrize("tagger", [tk.PerceptronTagger(), tk.GenerativeTagger()], ids=repr)
def test_all_annotations_are_listed_or_refused(tagger):
    tagger.fit([list("abcdefghij")], [list("0123456789")])
    assert len(tagger.nbest([["a", "b"]], 10**9)[0]) == 100
    with pytest.raises(ValueError, match=r"limit.*lower the number of annotations"):
        tagger.nbest([["a"] * 40], 10**9)


def test_a_beam_without_bounds_is_refused():
    names = [f"t{number}" for number in range(60)]
    tagger = tk.SVMTagger(beam=10**9).fit([names], [names])
    assert tagger.predict([names[:2]]) == [names[:2]]
    with pytest.raises(ValueError, match=r"limit.*lower beam"):
        tagger.predict([names])


def test_the_svm_tagger_runs_until_max_iter():
    random = np.random.default_rng(0)
    noisy = [random.permutation(tags).tolist() for tags in Y]
    tagger = tk.SVMTagger("F:-1..1:1", C=10)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        clone(tagger).set_params(max_iter=1000).fit(X, noisy)
    # That takes far more than 200 passes, and any warning is an error here.
    assert tagger.fit(X, noisy).n_columns_ == 2


@pytest.mark.parametrize("scheme", ["IOB1", "IOE2"])
def test_reranking_cuts_a_very_long_sentence_into_pieces(scheme):
    tokens, tags = ([each for own in side for each in own] for side in chunked_sentences(1000, 1))
    y = tk.convert_tags([*Y[:50], tags], scheme)
    model = tk.RerankingTagger(n_best=3).fit([*X[:50], tokens], y)
    assert model.score([tokens], y[-1:]) > 0.99
    [ranked] = model.nbest([tokens], 5)
    assert len({tuple(own) for own, _ in ranked}) == 3
    assert [score for _, score in ranked] == sorted((score for _, score in ranked), reverse=True)


def test_a_sentences_weight_counts_it_that_often():
    model = tk.PerceptronTagger("F:0:0").fit(X[:5], Y[:5])
    expected = tk.chunk_scores(Y[5:9] + Y[5:6], model.predict(X[5:9] + X[5:6])).f1
    assert model.score(X[5:10], Y[5:10], sample_weight=[2, 1, 1, 1, 0]) == expected < 1
