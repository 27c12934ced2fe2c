"""Input of another kind than a model learned from is scored rightly, or refused by name."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import treekernels as tk
from samples import chunked_sentences, flight_requests, labelled_trees

WORDS = [["play", "jazz"], ["book", "table"]]
TEXTS = [" ".join(words) for words in WORDS]
SPECTRUM = tk.SpectrumKernel(1)
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
every_frame = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def scorers(kernel, X, y):
    """Every way to learn from X and then judge other examples."""
    for kind in (tk.SVC, tk.MulticlassSVC, tk.RankSVM):
        yield kind(kernel).fit(X, y).decision_function
    yield tk.KernelPerceptron(kernel, variant="voted").fit(X, y).decision_function
    yield tk.SVR(kernel).fit(X, y).predict
    yield tk.Nystroem(kernel).fit(X).transform
    yield tk.Nystroem(kernel).train(tk.SVC(tk.LinearKernel()), X, y).decision_function
    yield lambda Q: tk.KernelIndex(kernel).fit(X).query(Q, 1)[0]
    yield lambda Q: tk.KernelIndex(kernel).fit(X).add(Q).pairs(-9)[0]
    yield lambda Q: tk.mean_similarity(kernel, X, Q)
    yield lambda Q: tk.KernelPerceptron(kernel).fit(X, y).partial_fit(Q, y).dual_coef_


@pytest.mark.parametrize(
    ("kernel", "learned", "given", "message"),
    [
        (SPECTRUM, WORDS, TEXTS, "are lists of words, but these are texts: split"),
        (SPECTRUM, WORDS, [WORDS[0], TEXTS[1]], "these are texts"),
        (tk.SubsequenceKernel(), TEXTS, WORDS, "are texts, but these are lists of words"),
        (SPECTRUM, [["a", "b"], ["c"]], ["a b", "c"], "single characters, but these are texts"),
        (SPECTRUM, WORDS, [[1, 2], [3]], "these are lists of numbers"),
        (SPECTRUM, WORDS, [[("play", "V")], [("jazz", "N")]], "these are lists of tuples"),
        (tk.ForestKernel(2 * SPECTRUM), [WORDS[:1], WORDS[1:]], [TEXTS] * 2, "these are texts"),
        (SPECTRUM.on(0) ** 2, [[own] for own in WORDS], [[own] for own in TEXTS], "are texts"),
        (tk.RBFKernel(), np.eye(2), [{"a": 1}] * 2, "rows of numbers, but these are mappings"),
        (tk.LinearKernel(), [{"a": 1}, {"b": 1}], np.eye(2), "from names, but these are rows"),
    ],
)
def test_examples_of_another_kind_are_refused(kernel, learned, given, message, tmp_path):
    tk.save(tk.SVC(kernel).fit(learned, [0, 1]), tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm")
    reranker = tk.Reranker(kernel).fit([learned], [[0, 1]])
    others = loaded.predict, lambda Q: loaded.predict(iter(Q)), lambda Q: reranker.predict([Q])
    for score in [*scorers(kernel, learned, [0, 1]), *others]:
        with pytest.raises(ValueError, match=message):
            score(given)


def test_texts_and_lists_of_words_cannot_be_learned_together():
    mixed = [WORDS[0], TEXTS[1]]
    for learn in (
        lambda: tk.SVC(SPECTRUM).fit(mixed, [0, 1]),
        lambda: tk.KernelIndex(SPECTRUM).fit(mixed),
        lambda: tk.ActiveLearner(tk.SVC(SPECTRUM)).teach(mixed[:1], [0]).teach(mixed[1:], [1]),
    ):
        with pytest.raises(ValueError, match="mixes texts with lists of words"):
            learn()


@pytest.mark.parametrize("texts", [TEXTS, ["ACCA", "GGT"]])
def test_a_text_is_the_list_of_its_characters(texts):
    lists = [list(text) for text in texts]
    for learned in (texts, lists):
        model = tk.SVC(SPECTRUM).fit(learned, [0, 1])
        assert_array_equal(model.decision_function(texts), model.decision_function(lists))
        assert model.decision_function([""]) == model.decision_function([[]])


COLUMNS = dict(zip("abc", np.random.default_rng(0).normal(size=(3, 12)), strict=True))
REORDERED = {name: COLUMNS[name] for name in "cab"}
Y = np.arange(12) % 2


@every_frame
def test_a_frame_and_its_records_score_alike(frame):
    kernel, records = tk.RBFKernel(0.3), pd.DataFrame(REORDERED).to_dict("records")
    for learned in (frame(COLUMNS), records):
        for score in scorers(kernel, learned, Y):
            assert_allclose(score(records), score(frame(COLUMNS)), atol=1e-9)
    expected = kernel(frame(COLUMNS))
    for other in (records, frame(REORDERED)):
        assert_allclose(kernel(frame(COLUMNS), other), expected)
    with pytest.raises(ValueError, match=r"example 0: .* lacks 'c'"):
        tk.SVC(kernel).fit(frame(COLUMNS), Y).predict([{"a": 1, "b": 2, "C": 3}])


@every_frame
def test_reordered_columns_are_matched_or_refused(frame, tmp_path):
    with pytest.raises(ValueError, match="same order"):
        tk.SVC(tk.LinearKernel()).fit(frame(COLUMNS), Y).predict(frame(REORDERED))
    tk.save(tk.KernelIndex(tk.RBFKernel()).fit(frame(COLUMNS)), tmp_path / "m.tkm")
    index = tk.load(tmp_path / "m.tkm")
    assert_allclose(index.query(frame(REORDERED), 1)[0], 1)
    with pytest.raises(ValueError, match=r"expected the columns \['a', 'b', 'c'\]"):
        index.query(frame(dict(zip("abd", COLUMNS.values(), strict=True))))
    learner = tk.ActiveLearner(tk.SVC(tk.LinearKernel())).teach(frame(COLUMNS), Y)
    twice = clone(learner).teach(frame(COLUMNS), Y).teach(frame(COLUMNS), Y)
    assert_array_equal(learner.teach(frame(REORDERED), Y).estimator_.coef_, twice.estimator_.coef_)


def test_columns_that_are_named_by_numbers():
    X = pd.DataFrame(COLUMNS).set_axis([7, 0, 1], axis=1)
    model = tk.SVC(tk.LinearKernel()).fit(X, Y)
    for same in (X[[0, 1, 7]], X.to_dict("records")):
        assert_allclose(model.decision_function(same), model.decision_function(X))


@pytest.fixture(params=[pd.read_parquet, pl.read_parquet, pq.read_table], ids=FRAMES)
def through_parquet(request, tmp_path):
    def through_parquet(**columns):
        pq.write_table(pa.table(columns), tmp_path / "t.parquet")
        return request.param(tmp_path / "t.parquet")

    return through_parquet


def test_views_of_a_table_from_parquet(through_parquet, tmp_path):
    trees, y = labelled_trees(30)
    columns = {
        "tree": list(map(str, trees)),
        "forest": [list(map(str, tree.children)) for tree in trees],
        "words": [tree.leaves() for tree in trees],
        "pairs": [[(word, "x") for word in tree.leaves()] for tree in trees],
        "bag": [dict.fromkeys(tree.leaves(), 1.0) for tree in trees],
        "n": list(np.linspace(0, 1, 30)),
    }
    kernel = tk.SubsetTreeKernel().on("tree") + tk.ForestKernel(tk.SubtreeKernel()).on("forest")
    kernel += SPECTRUM.on("words") + SPECTRUM.on("pairs") + tk.RBFKernel().on("bag")
    kernel += tk.LinearKernel().on(["n"])
    records, table = pd.DataFrame(columns).to_dict("records"), through_parquet(**columns, y=y)
    expected = tk.SVC(kernel).fit(records, y).decision_function(records)
    tk.save(tk.SVC(kernel).fit(table, table["y"]), tmp_path / "m.tkm")
    model = tk.load(tmp_path / "m.tkm")
    for X in (table, records):
        assert_allclose(model.decision_function(X), expected, atol=1e-9)
    assert model.score(table, table["y"]) == 1
    for view, own in [("words", SPECTRUM), ("bag", tk.LinearKernel())]:
        assert_allclose(own(table[view]), own(columns[view]))


def test_sentences_from_parquet(through_parquet):
    X, y = chunked_sentences(30)
    table = through_parquet(X=X, y=y)
    model = tk.SVMTagger().fit(table["X"], table["y"])
    assert model.predict(table["X"]) == tk.SVMTagger().fit(X, y).predict(X)
    assert tk.chunk_scores(table["y"], y).f1 == 1
    with pytest.raises(TypeError, match="must be a list of tokens, not one dict"):
        model.predict(table)

    words, tags, intents = flight_requests(20)
    frames = [{"intent": i, "slots": own} for i, own in zip(intents, tags, strict=True)]
    table = through_parquet(X=words, y=frames)
    parser = tk.FrameParser(tk.GenerativeTagger())
    expected = clone(parser).fit(words, frames).predict(words)
    assert parser.fit(table["X"], table["y"]).predict(table["X"]) == expected


def test_a_pair_of_texts_is_no_query_unless_tokens_are_phrases():
    kernel, pair = tk.SpectrumKernel(1), [("New York", "Los Angeles")]
    words = [["to", "Oslo", "now"], ["a", "b", "c"]]
    index, model = tk.KernelIndex(kernel).fit(words), tk.SVC(kernel).fit(words, [0, 1])
    for call in (model.predict, index.query, index.add, lambda X: kernel(X, words)):
        with pytest.raises(ValueError, match="pair of texts"):
            call(pair)
    phrases = tk.KernelIndex(kernel).fit([["to", "New York", "now"]]).add(pair)
    assert phrases.query(pair, 1)[1].tolist() == [[1]]
    assert kernel.pair(["New York", "is"], ["New York", "was"]) == pytest.approx(0.5)
