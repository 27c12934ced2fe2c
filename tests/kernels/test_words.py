"""How a text is split into words, and that two spellings in Unicode are one word."""

import re
import string
import sys
import unicodedata
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import treekernels as tk
from treekernels import _core

MARKS = re.escape(string.punctuation) + "\u2010-\u205e¡¿«»،؛؟।॥、-〃〈-】！，：；？（）"
INNER_MARK = r"(?:['’_-]|(?<=\d)[.,:](?=\d))"
WORD = re.compile(rf"[^\s{MARKS}]+(?:{INNER_MARK}[^\s{MARKS}]+)*|\S")

nfc, nfd = partial(unicodedata.normalize, "NFC"), partial(unicodedata.normalize, "NFD")

# Digits and other numerals, odd capitals, accents, and what NFC joins, splits or replaces.
AWKWARD = "aB7٣²  \n\x1c\u2000'’_-.,:=…ΣİJé\u0301\u0323\u030c\u0338\u037e\u0958\u1100\u1161\u0f73"
texts = st.text(AWKWARD, max_size=12)


def naive_words(text):
    return [nfc(word.lower()) for word in WORD.findall(nfc(text))]


@given(texts)
@example("Don't pay 3.5, or 1,000.a sci-fi--b_ ΟΔΟΣ. J\u030c =\u0338b")
def test_words_equal_their_definition(text):
    assert _core.split_words(text) == naive_words(text)
    assert _core.word_spans(nfc(text)) == [word.span() for word in WORD.finditer(nfc(text))]
    spelled = [nfc(text[start:stop]) for start, stop in _core.word_spans(text)]
    assert spelled == WORD.findall(nfc(text))


@given(st.text("aB7 \n\x1c\0'_-.,:=", max_size=12))
@example("'a 1.2.3,a:4 a-b--c_ 1-2 .5 x'")
def test_a_text_of_ascii_is_split_alike(text):
    assert _core.split_words(text) == naive_words(text)


def test_every_character_is_of_the_right_class():
    # Python and the core may know different versions of Unicode, which agree on old characters.
    characters = map(chr, range(min(sys.maxunicode, 0x1FFFF)))
    old = (c for c in characters if unicodedata.ucd_3_2_0.category(c) not in ("Cn", "Cs", "Co"))
    text = " ".join(f"a{c}b {c}.1" for c in old)
    assert _core.split_words(text) == naive_words(text)


@given(st.lists(texts, min_size=1, max_size=3))
def test_the_core_splits_texts_as_it_binds_them(X):
    def values(examples, words):
        run, numbers, matrix = _core.Run(1), range(len(X)), np.empty((len(X), len(X)))
        for bind in (
            partial(_core.bind_spectrum, (1, 2)),
            partial(_core.bind_subsequence, (1, 3), 0.5),
        ):
            bind(False, examples, numbers, run, words).fill_symmetric(matrix, run)
            yield from matrix.ravel()
        yield from _core.subsequence_shares((1, 2), 0.5, examples, [1] * (len(X) - 1), run, words)

    tokens = [[word.encode() for word in naive_words(text)] for text in X]
    assert_array_equal(list(values(X, True)), list(values(tokens, False)))


@given(texts, texts)
def test_labels_are_composed_one_by_one(label, leaf):
    tree = tk.Tree(label, [leaf])
    assert (tree.label, tree.leaves()) == (nfc(label), [nfc(leaf)])
    labels = [label.encode(), leaf.encode()]
    sizes, lengths = np.uint32([2, 1]), np.uint32(list(map(len, labels)))
    assert _core.unpack_trees(sizes, lengths, np.frombuffer(b"".join(labels), np.uint8)) == [tree]


SIMILARITY = {"café": [1, 0], "thé": [3, 4]}


@pytest.mark.parametrize(
    ("kernel", "form"),
    [
        (tk.PartialTreeKernel(), "(N {})".format),
        (tk.SubsetTreeKernel(), lambda word: tk.Tree(word, [word])),
        (tk.SpectrumKernel(2), str),
        (tk.SubsequenceKernel(), str),
        (tk.SpectrumKernel(1, tokens="words"), str.upper),
        (tk.SpectrumKernel(1), lambda word: [word, (word, 1)]),
        (tk.LinearKernel(), lambda word: {word: 1}),
        (tk.LexicalKernel(tk.WordSimilarity.from_vectors(SIMILARITY)), lambda word: [word]),
    ],
)
def test_both_spellings_are_one_word_to_every_kernel(kernel, form):
    X = [form("café"), form(nfd("café")), form(nfd("thé"))]
    expected = kernel([form("café"), form("café"), form("thé")])
    assert_allclose(kernel(X), expected)
    assert_allclose(kernel(X[1:], X[:1]), expected[1:, :1])


@pytest.mark.parametrize("kind", [tk.SpectrumKernel, tk.SubsequenceKernel])
@pytest.mark.parametrize(
    ("tokens", "symbols"), [("characters", "thé"), ("code points", nfd("thé"))]
)
def test_an_explanation_has_a_score_for_each_symbol_that_was_compared(kind, tokens, symbols):
    model = tk.SVC(kind(2, tokens=tokens)).fit([nfd("thé"), "eau"], [1, 0])
    why = tk.explain(model, nfd("thé"))
    assert (why.symbols, len(why.position_scores)) == (symbols, len(symbols))
    assert why.position_scores.sum() + why.intercept == pytest.approx(why.score)


def test_a_sentence_is_in_nfc():
    sentence = tk.Sentence([nfd("Thé")], [nfd("thé")], "N", [None], ["root"])
    assert (sentence.words, sentence.lemmas) == (("Thé",), ("thé",))


def test_both_spellings_are_one_word_to_a_similarity():
    decomposed = {nfd(word): vector for word, vector in SIMILARITY.items()}
    similarity = tk.WordSimilarity.from_vectors(decomposed, r"(?P<word>\w+)")
    assert similarity.words == ["café", "thé"]
    assert similarity(nfd("café"), "thé") == pytest.approx(0.6)
    assert similarity(nfd("né"), "né") == 1
    both = tk.WordSimilarity.from_vectors({nfd("thé"): [0, 1], **SIMILARITY})
    assert both == tk.WordSimilarity.from_vectors(SIMILARITY)
    matrix = [[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]]
    assert tk.WordSimilarity.from_matrix([nfd("é"), "a", "é"], matrix)("a", nfd("é")) == 0.3


def test_both_spellings_are_one_token_to_a_tagger():
    X, y = [["un", nfd("café")], ["un", "cafe"]] * 3, [["O", "B-x"], ["O", "O"]] * 3
    tagger = tk.PerceptronTagger().fit(X, y)
    assert tagger.predict([["un", "café"], ["un", nfd("café")], ["un", "cafe"]]) == [y[0], *y[:2]]
