"""Word lists, word vectors and the CRF's memory."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import treekernels as tk
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.words.lexicon import Lexicon

RANDOM = np.random.default_rng(0)
WORDS = ["".join(RANDOM.choice(list("abcdefgh"), 6)) for _ in range(600)]
KINDS = ["city", "song"] * 300
X = [["get", word] for word in WORDS]
Y = [["O", f"B-{kind}"] for kind in KINDS]
CLASSES = {"city": WORDS[::2], "song": WORDS[1::2]}
VECTORS = {
    word: RANDOM.normal(size=200) * 0.02 + np.eye(200)[at % 2] for at, word in enumerate(WORDS)
}
KNOWLEDGE = {"classes": CLASSES, "similarity": tk.WordSimilarity.from_vectors(VECTORS)}
TAGGERS = [
    tk.SVMTagger(),
    tk.PerceptronTagger("F:0:0.."),
    tk.CRFTagger(),
    tk.CalibratedTagger(),
    tk.RerankingTagger(),
    tk.VotingTagger(weights="uniform"),
]


@pytest.mark.parametrize("name", KNOWLEDGE)
@pytest.mark.parametrize("tagger", TAGGERS, ids=lambda own: type(own).__name__)
def test_unseen_words_are_tagged_by_what_is_known_of_them(tagger, name, tmp_path):
    assert clone(tagger).fit(X[:400], Y[:400]).score(X[400:], Y[400:]) < 0.7
    model = clone(tagger).set_params(**{name: KNOWLEDGE[name]}).fit(X[:400], Y[:400])
    assert model.score(X[400:], Y[400:]) > 0.95
    tk.save(model, path := tmp_path / "m.tkm")
    loaded, queries = tk.load(path), [*X[400:], [], ["unknown"]]
    assert loaded.predict(queries) == model.predict(queries)
    assert clone(loaded).fit(X[:400], Y[:400]).predict(queries) == model.predict(queries)


@pytest.mark.parametrize("name", KNOWLEDGE)
def test_a_frame_parser_hands_them_on(name, tmp_path):
    frames = [{"intent": "get", "slots": tags} for tags in Y]
    parser = tk.FrameParser(probability=False, **{name: KNOWLEDGE[name]})
    tk.save(parser.fit(X[:100], frames[:100]), path := tmp_path / "m.tkm")
    assert tk.load(path).score([f"Get {word.title()}." for word in WORDS], frames) > 0.95
    assert path.stat().st_size < KNOWLEDGE["similarity"].rows.nbytes / 2


def test_what_cannot_be_used_is_refused():
    with pytest.raises(TypeError, match="must be a WordSimilarity"):
        tk.CRFTagger(similarity=VECTORS).fit(X, Y)
    with pytest.raises(ValueError, match="takes no similarity"):
        tk.VotingTagger([tk.GenerativeTagger()], similarity=KNOWLEDGE["similarity"]).fit(X, Y)
    with pytest.raises(ValueError, match=r"within 0\.\.0"):
        tk.CRFTagger("F:0:1").fit(X, Y)


@pytest.fixture(scope="module")
def with_vectors():
    X = [WORDS[at : at + 3] for at in range(30)]
    y = [KINDS[at : at + 3] for at in range(30)]
    return tk.PerceptronTagger("F:0:0:shape", similarity=KNOWLEDGE["similarity"]).fit(X, y)


@given(st.lists(st.lists(st.sampled_from([*WORDS[:4], "unknown"]), max_size=4), max_size=3))
def test_a_score_sums_the_vectors_of_each_word_and_its_neighbours(with_vectors, sentences):
    model, vectors = with_vectors.scorer_, with_vectors.scorer_.lexicon.vectors
    table = np.zeros((3 * model.lexicon.dimensions + 1) * 2)
    table[model.places] = model.weights
    table = table.reshape(-1, 2)
    for words, nbest in zip(sentences, with_vectors.nbest(sentences, 3), strict=True):
        rows = vectors.matrix(["", *words, ""])
        for tags, score in nbest if words else []:
            ids = list(map(model.tags.index, tags))
            total = model.transitions[[2, *ids], [*ids, 2]].sum()
            total += sum(
                np.r_[rows[at : at + 3].ravel(), 1] @ table[:, n] for at, n in enumerate(ids)
            )
            assert score == pytest.approx(total, abs=1e-4)


def test_training_sentences_are_looked_up_without_themselves():
    sentences = [["to", "new", "york"], ["to", "new", "york"], ["to", "la", "paz"]]
    data = TaggedSentences.of(sentences, [["O", "B-to.city", "I-to.city"]] * 3)
    lexicon, training = Lexicon().remembering(data)
    assert training.tokens()[0][:2] == [("to", "", "S 2"), ("new", "B2 city", "S 1")]
    assert training.tokens()[2][1] == ("la", "", "")
    assert lexicon.extended(data.sentences).tokens()[2][1] == ("la", "B2 city", "S 1")


def test_the_command_takes_them(cli, write, tmp_path):
    tk.write_columns(data := tmp_path / "train.txt", X[:100], Y[:100])
    rows = (" ".join([word, *map(str, vector[:4])]) for word, vector in VECTORS.items())
    vectors, cities = write("v.txt", "\n".join(rows)), write("c.txt", "\n".join(CLASSES["city"]))
    for flags in (f"--similarity {vectors}", f"--classes city={cities}"):
        cli(f"tagger train {data} --tagger crf {flags} -o {tmp_path}/m.tkm")
        assert tk.load(tmp_path / "m.tkm").score(X[100:], Y[100:]) > 0.95
