import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone

import treekernels as tk
from naive import assert_every_path_is_right
from strategies import WORDS, decays, similarities, trees

words = st.sampled_from(WORDS)
word_trees = st.lists(trees(words | st.just("T"), 6), min_size=1, max_size=3)
bags = st.lists(st.lists(words, max_size=5), min_size=1, max_size=4)
VECTORS = {"cat": [1, 0], "kitten": [3, 4], "car": [-1, 0], "void": [0, 0]}


@given(similarities(), decays, decays, st.booleans(), word_trees, word_trees)
def test_smoothed_kernel_equals_enumeration(similarity, lam, weight, normalize, X, Y):
    kernel = tk.SmoothedPartialTreeKernel(
        similarity, lam=lam, leaf_weight=weight, normalize=normalize
    )
    assert_every_path_is_right(kernel, X, Y)


@given(similarities(), decays, word_trees, word_trees)
def test_semantic_kernel_equals_enumeration(similarity, lam, X, Y):
    X, Y = ([tk.Tree("T", [tree]) for tree in batch] for batch in (X, Y))
    assert_every_path_is_right(tk.SemanticTreeKernel(similarity, lam=lam, normalize=False), X, Y)


@given(
    decays,
    st.sampled_from("bc"),
    st.booleans(),
    st.lists(trees(max_nodes=10), min_size=2, max_size=6),
)
def test_shallow_kernel_equals_enumeration(lam, null, normalize, X):
    kernel = tk.ShallowSemanticTreeKernel(lam, null_label=null, normalize=normalize)
    assert_every_path_is_right(kernel, X[:2], X)


@given(similarities(), bags, bags)
def test_lexical_kernel_equals_the_double_sum(similarity, X, Y):
    assert_every_path_is_right(tk.LexicalKernel(similarity, normalize=False), X, Y)


@given(st.lists(trees(st.sampled_from("abc"), 25), min_size=1, max_size=6))
def test_exact_matching_gives_the_plain_kernels(X):
    exact = tk.WordSimilarity.from_matrix(["a", "b"], np.eye(2))
    assert_allclose(tk.SmoothedPartialTreeKernel(exact)(X), tk.PartialTreeKernel()(X))
    assert_allclose(tk.SemanticTreeKernel(exact)(X), tk.SubsetTreeKernel()(X))


def test_shallow_example():
    frame = "(PAS (SLOT (rel define)) (SLOT (A1 {})) (SLOT null))"
    kernel = tk.ShallowSemanticTreeKernel(1, normalize=False)
    assert kernel.pair(frame.format("autism"), frame.format("anorexia")) == 3


def test_similarity_of_labels():
    plain = tk.WordSimilarity.from_vectors(VECTORS)
    others = ["cat", "kitten", "car", "void", "unknown"]
    assert_allclose([plain("cat", other) for other in others], [1, 0.6, -1, 0, 0])
    assert plain("void", "void") == plain("unknown", "unknown") == 1
    tagged = tk.WordSimilarity.from_vectors(VECTORS, r"LEX##(?P<word>.+)::(?P<group>.)")
    others = ["LEX##kitten::n", "LEX##kitten::v", "LEX##cat::v", "kitten"]
    assert_allclose([tagged("LEX##cat::n", other) for other in others], [0.6, 0, 0, 0])
    assert tk.WordSimilarity.from_matrix("ab", [[4, 3], [3, 9]])("a", "b") == 0.5


def test_forms_of_bags():
    kernel = tk.LexicalKernel(tk.WordSimilarity.from_vectors(VECTORS))
    assert_allclose(
        kernel(["cat  cat", ["cat"], {"cat": 0.5}, ""], ["kitten"]).ravel(), [0.6] * 3 + [0]
    )


@pytest.mark.parametrize(
    "text",
    [
        "cat 1 0\nkitten 3 4\ncar -1 0\n",
        "\ufeff4 2\r\ncat 1.0 0 \r\n\r\nkitten 3 4e0 \r\ncar\t-1\t0\r\ncat 9 9",
    ],
)
def test_glove_and_word2vec_files(write, text):
    assert tk.WordSimilarity.from_vectors(write("v.txt", text)) == tk.WordSimilarity.from_vectors(
        VECTORS
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 0\nb 1\n", "v.txt, line 2: expected a word and 2 numbers"),
        ("a 1 0\nb 0.5 1 2\n", "v.txt, line 2: expected a word and 2 numbers"),
        ("a 1 0\nb 1 x\n", "line 2"),
        ("a 1 nan\n", "'a' holds NaN"),
        ("3 2\na 1 0\n", "promises 3"),
        ("", "holds 0 word vectors"),
    ],
)
def test_bad_vector_files(write, text, message):
    with pytest.raises(ValueError, match=message):
        tk.WordSimilarity.from_vectors(write("v.txt", text))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ab", [[1, 0], [1, 1]]), "not symmetric"),
        (("ab", [[1, 0], [0, 0]]), "greater than 0"),
        (("abc", np.eye(2)), "3 words need as many rows"),
        (("aa", np.eye(2)), "twice"),
        (("ab", np.eye(2), "(.*)"), "group named word"),
    ],
)
def test_bad_matrices(arguments, message):
    with pytest.raises(ValueError, match=message):
        tk.WordSimilarity.from_matrix(*arguments)


@pytest.mark.parametrize(
    "kind", [tk.SemanticTreeKernel, tk.SmoothedPartialTreeKernel, tk.LexicalKernel]
)
def test_unseen_words_use_their_vectors_after_loading(kind, tmp_path):
    similarity = tk.WordSimilarity.from_vectors(VECTORS)
    form = "{}" if kind is tk.LexicalKernel else "(N {})"
    model = tk.SVC(kind(similarity)).fit([form.format("cat"), form.format("car")], [1, 0])
    assert clone(model).kernel.similarity is similarity
    tk.save(model, tmp_path / "m.tkm")
    loaded = tk.load(tmp_path / "m.tkm")
    assert loaded.kernel.similarity is loaded._expansion.kernel.similarity
    for copy in (model, loaded, pickle.loads(pickle.dumps(model))):
        kitten, unknown = copy.decision_function([form.format("kitten"), form.format("zzz")])
        assert kitten > unknown + 0.1


def test_mercer_tools():
    matrix = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    assert tk.check_mercer(matrix) == pytest.approx(1 - 2**0.5)
    assert_allclose(tk.make_psd(matrix), matrix.T @ matrix)
    clipped = tk.make_psd(matrix, method="clip")
    assert_allclose(np.linalg.eigvalsh(clipped), [0, 1, 1 + 2**0.5], atol=1e-12)
    assert_allclose(tk.make_psd(clipped, "clip"), clipped, atol=1e-12)


ODD_WORDS = {" ": [0.5, 0.25], "кіт": [1.0, 0.0], "cat": [3.0, 4.0]}


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_a_word_that_is_a_space(write, header):
    lines = "".join(f"{word} {x} {y}\n" for word, (x, y) in ODD_WORDS.items())
    found = tk.WordSimilarity.from_vectors(write("v.txt", header + lines))
    assert found == tk.WordSimilarity.from_vectors(ODD_WORDS)


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_word2vecs_binary_format(write, end):
    records = [f"{word} ".encode() + np.array(v, "<f4").tobytes() for word, v in ODD_WORDS.items()]
    data = b"3 2\n" + end.join([*records[::-1], b""])
    expected = tk.WordSimilarity.from_vectors(dict(reversed(ODD_WORDS.items())))
    assert tk.WordSimilarity.from_vectors(write("v.bin", data)) == expected
    with pytest.raises(ValueError, match="not a whole word2vec file"):
        tk.WordSimilarity.from_vectors(write("v.bin", data[:-3]))


def binary_vectors(vectors, header, end):
    records = [f"{word} ".encode() + v.astype("<f4").tobytes() for word, v in vectors.items()]
    return end.join([f"{header}\n".encode() + records[0], *records[1:], b""])


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("width", [3, 50])
def test_phrases_and_wrong_headers_in_the_binary_format(write, end, width):
    # So many vectors that some begin with bytes that look like a further word.
    phrases = ["New York", "a b", "new day", "São  Paulo FC"]
    words = [*phrases, *(f"word{n}" for n in range(995)), "x y"]
    vectors = dict(zip(words, np.random.default_rng(0).normal(size=(1000, width)), strict=True))
    found = tk.WordSimilarity.from_vectors(
        write("v.bin", binary_vectors(vectors, f"1000 {width}", end))
    )
    assert found == tk.WordSimilarity.from_vectors({w: np.float32(v) for w, v in vectors.items()})
    for count, wrong in [(1000, width - 1), (1000, width + 1), (1000, 2 * width), (999, width)]:
        path = write("v.bin", binary_vectors(vectors, f"{count} {wrong}", end))
        with pytest.raises(ValueError, match=f"header is wrong: .* {count} vectors of {wrong} "):
            tk.WordSimilarity.from_vectors(path)
