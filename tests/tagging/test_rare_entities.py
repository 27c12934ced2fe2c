"""The bonus per chunk, affixes, and the vectors of words in their context."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import treekernels as tk
from samples import chunked_sentences, rare_entities
from treekernels.encoders import Embedding

X, Y = rare_entities(450)
NEW = rare_entities(300, seed=1)
TAGGERS = [
    tk.CRFTagger(),
    tk.PerceptronTagger(),
    tk.SVMTagger(),
    tk.GenerativeTagger(),
    tk.RerankingTagger(tk.CRFTagger(epochs=3), n_best=2),
    tk.VotingTagger([tk.CRFTagger(), tk.PerceptronTagger(), tk.CRFTagger("F:-1:0")]),
]


def scores(tagger):
    return tk.chunk_scores(NEW[1], tagger.predict(NEW[0]))


@pytest.mark.parametrize("tagger", TAGGERS, ids=lambda tagger: type(tagger).__name__)
def test_the_chosen_bonus_finds_rare_entities(tagger, tmp_path):
    plain, chosen = (clone(tagger).set_params(recall=r).fit(X, Y) for r in (0, "auto"))
    assert plain.recall_ == 0 < chosen.recall_
    assert scores(chosen).f1 > scores(plain).f1 + 0.05
    tk.save(chosen, tmp_path / "m.tkm")
    assert scores(tk.load_scorer(tmp_path / "m.tkm")) == scores(chosen)


def test_a_frame_parser_chooses_a_bonus():
    frames = [{"intent": None, "slots": tags} for tags in Y]
    parsers = [tk.FrameParser(recall=r, probability=False).fit(X, frames) for r in (0, "auto")]
    assert parsers[1].recall_ > 0
    assert scores(parsers[1].tagger_).f1 > scores(parsers[0].tagger_).f1 + 0.05


def test_confidences_stay_calibrated_under_a_bonus():
    tagger = tk.CalibratedTagger().fit(X, Y)
    confidences = [chunk["confidence"] for chunks in tagger.chunks(NEW[0]) for chunk in chunks]
    assert tagger.recall_ == tagger.tagger_.recall_ > 0
    assert np.mean(confidences) == pytest.approx(scores(tagger).precision, abs=0.1)


@pytest.mark.parametrize("tagger", [tk.CRFTagger(), tk.GenerativeTagger()], ids=repr)
def test_a_bonus_adds_to_an_annotations_score_for_each_chunk(tagger):
    lists = [
        clone(tagger).set_params(recall=bonus).fit(X[:60], Y[:60]).nbest([X[0][:3]], 99)[0]
        for bonus in (0, 1.5)
    ]
    plain = {tuple(tags): score + 1.5 * tags.count("B-x") for tags, score in lists[0]}
    assert_allclose([score for _, score in lists[1]], sorted(plain.values())[::-1], atol=1e-5)
    assert_allclose(*zip(*[(plain[tuple(t)], s) for t, s in lists[1]], strict=True), atol=1e-5)


def test_no_bonus_where_chunks_are_common_or_all_found():
    assert tk.CRFTagger().fit(*chunked_sentences(100)).recall_ == 0
    easy = [["O", "B-x" if word == "met" else "O", *"OOO"] for word in ["met", "saw"] * 60]
    words = [[word, f"n{row}", *"abc"] for row, word in enumerate(["met", "saw"] * 60)]
    assert tk.CRFTagger().fit(words, easy).recall_ == 0


@pytest.mark.parametrize("recall", ["high", None, float("nan")])
def test_a_bad_recall_is_named(recall):
    with pytest.raises((TypeError, ValueError), match="recall"):
        tk.CRFTagger(recall=recall).fit(X[:3], Y[:3])


@pytest.mark.parametrize("tagger", [*TAGGERS[:4], tk.VotingTagger(weights="uniform")], ids=repr)
def test_every_tagger_reads_the_affixes_of_bare_words(tagger):
    stems = [a + b for a in "bcdfg" for b in ("ala", "emi", "oru", "ipo")]
    endings = {"mycin": "B-drug", "ness": "O"}
    words = [[stem + ending] for stem in stems for ending in endings]
    model = clone(tagger).fit(words, [[tag] for _ in stems for tag in endings.values()])
    assert model.predict([["zuzumycin"], ["zuzuness"]]) == [["B-drug"], ["O"]]


def test_training_and_tagging_weigh_an_embedding_alike(monkeypatch):
    """Only the vectors tell the tags apart, and they are far from a mean of 0 and a length of 1."""

    def word_vectors(_, sentences, *__):
        rows = [50 + 9 * np.eye(37)[int(word) % 4] for words in sentences for word in words]
        return np.array(rows, np.float32).reshape(-1, 37)

    monkeypatch.setattr(Embedding, "learn", lambda self, _: setattr(self, "fingerprint_", ""))
    monkeypatch.setattr(Embedding, "word_vectors", word_vectors)
    X = np.random.default_rng(0).permutation(900).reshape(-1, 3)
    y = [[["O", "B-x", "B-y", "B-z"][number % 4] for number in row] for row in X]
    words = X.astype(str).tolist()
    for kind in (tk.CRFTagger, tk.PerceptronTagger):
        tagger = kind("F:9:0", embedding="any").fit(words[:200], y[:200])
        assert tagger.predict([[], *words[200:]]) == [[], *y[200:]]


KINDS = {"city": "paris oslo rome berlin madrid vienna", "food": "rice soup bread pasta pizza cake"}
WORDS = [["i", "like", word] for words in KINDS.values() for word in words.split()]
TAGS = [["O", "O", f"B-{kind}"] for kind, words in KINDS.items() for _ in words.split()]


@pytest.mark.parametrize(
    "model",
    [tk.CRFTagger(), tk.VotingTagger(), tk.CalibratedTagger(), tk.FrameParser()],
    ids=repr,
)
def test_an_embedding_tells_new_words_apart_and_runs_once(model, minilm, monkeypatch, tmp_path):
    embedded, word_vectors = [], Embedding.word_vectors

    def counted(self, sentences, *arguments):
        embedded.extend(set(map(tuple, sentences)))
        return word_vectors(self, sentences, *arguments)

    monkeypatch.setattr(Embedding, "word_vectors", counted)
    y = [{"intent": None, "slots": t} for t in TAGS] if hasattr(model, "parse") else TAGS
    tk.save(clone(model).set_params(embedding=minilm).fit(WORDS, y), path := tmp_path / "m.tkm")
    # Only a frame parser embeds more: nonsense of its own, from which it learns to doubt.
    nonsense = {x for x in embedded if hasattr(model, "parse") and x[:2] == ("zqiqz", "zqlikeqz")}
    assert sorted(embedded) == sorted([*map(tuple, WORDS), *nonsense])
    embedded.clear()
    found = tk.load_scorer(path).spans(["I like Lisbon.", "I like cheese!", ""])
    assert [[span["name"] for span in spans] for spans in found] == [["city"], ["food"], []]
    assert len(embedded) == 3
    assert tk.load(path).embedding == minilm


def test_an_embeddings_folder_is_opened_only_if_it_is_named(minilm, tmp_path, cli, write):
    folder = shutil.copytree(Embedding(minilm)._find(None)[0], tmp_path / "mini")
    model = tk.CRFTagger(embedding=Embedding(folder)).fit(WORDS, TAGS)
    tk.save(model, path := tmp_path / "m.tkm")
    with pytest.raises(ValueError, match="models="):
        tk.load_scorer(path).predict(WORDS)
    name = tk.load(path).embedding
    assert tk.load(path, models={name: folder}).predict(WORDS) == TAGS
    data = write("a.txt", "i\nlike\nlisbon\n")
    assert "lisbon B-city" in cli(f"tagger tag {path} {data} --models {name}={folder}")


def test_a_tagger_that_takes_no_embedding_says_so():
    with pytest.raises(ValueError, match="takes no embedding: use CRFTagger"):
        tk.RerankingTagger(embedding="any").fit(WORDS, TAGS)
