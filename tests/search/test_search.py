import ast
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import treekernels as tk
from samples import labelled_trees
from strategies import tree_kernels, trees
from treekernels.cli import main
from treekernels.search import index as index_module

X, _ = labelled_trees(50)
vectors = st.lists(st.lists(st.integers(-2, 2), min_size=2, max_size=2), max_size=12)


@given(st.lists(vectors, min_size=1, max_size=4), vectors, st.integers(1, 9), st.integers(-3, 4))
def test_searches_equal_the_full_matrix(additions, queries, k, threshold):
    """Whole numbers make ties exact."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_module, "_SEGMENT", 7)
        patch.setattr(index_module, "_QUERIES", 5)
        index = tk.KernelIndex(tk.LinearKernel())
        for examples in additions:
            index.add(examples)
        best, near, pairs = (
            index.query(queries, k),
            index.within(queries, threshold),
            index.pairs(threshold),
        )
    held = np.reshape([row for examples in additions for row in examples], (-1, 2))
    matrix = np.reshape(queries, (-1, 2)) @ held.T
    order = np.argsort(-matrix, kind="stable")
    assert_array_equal(best[1], order[:, :k])
    assert_array_equal(best[0], np.take_along_axis(matrix, order[:, :k], 1))
    for row, ranked, values, indices in zip(matrix, order, *near, strict=True):
        assert_array_equal(indices, ranked[row[ranked] >= threshold])
        assert_array_equal(values, row[indices])
    expected = sorted((-(a @ b), i, j) for j, b in enumerate(held) for i, a in enumerate(held[:j]))
    found = [(-value, i, j) for value, (i, j) in zip(*pairs, strict=True)]
    assert found == [pair for pair in expected if -pair[0] >= threshold]


@given(
    tree_kernels(),
    st.lists(trees(), min_size=2, max_size=6),
    st.lists(trees(), min_size=1, max_size=3),
)
def test_trees_and_means_equal_the_full_matrix(kernel, examples, queries):
    matrix, gram = kernel(queries, examples), kernel(examples)
    similarities, _ = tk.KernelIndex(kernel).fit(examples).query(queries, 3)
    assert_allclose(similarities, -np.sort(-matrix)[:, :3])
    assert_allclose(tk.mean_similarity(kernel, examples, iter(queries)), matrix.mean())
    within = gram[np.triu_indices(len(gram), 1)].mean()
    assert_allclose(tk.mean_similarity(kernel, examples), within, atol=1e-12 * gram.max())


def test_a_threshold_of_one_finds_every_copy():
    distinct = list(dict.fromkeys(X))
    _, pairs = tk.KernelIndex(tk.PartialTreeKernel()).fit(distinct * 2).pairs(1)
    assert sorted(pairs.tolist()) == [[n, n + len(distinct)] for n in range(len(distinct))]


def test_saved_extended_and_refused(tmp_path):
    whole = tk.KernelIndex(tk.SubsetTreeKernel()).fit(X)
    part = tk.KernelIndex(tk.SubsetTreeKernel()).fit(map(str, X[:4]))
    part.query(X[:1])
    tk.save(part, tmp_path / "i.tkm")
    released = tk.load(Path(__file__).parents[1] / "models" / "index-v1.tkm")
    for copy in (tk.load(tmp_path / "i.tkm"), pickle.loads(pickle.dumps(part)), released):
        with pytest.raises(ValueError, match="example 1"):
            copy.add([X[4], "(broken"])
        assert copy.add(X[4:]).n_examples_ == 50
        assert_allclose(copy.query(X[:5])[0], whole.query(X[:5])[0])
    with pytest.raises(ValueError, match="has 1 features"):
        tk.KernelIndex(tk.RBFKernel()).fit([[1, 2]]).add([[1]])


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.ndarray.tolist, sparse.csr_array])
def test_a_frame_of_vectors_is_copied_and_can_be_extended(form):
    frame = pd.DataFrame(np.eye(2), columns=["a", "b"])
    index = tk.KernelIndex(tk.LinearKernel()).fit(frame)
    frame.iloc[0, 0] = 9
    assert index.add(form(2 * np.eye(2))).query([[1, 0]], 2)[0].tolist() == [[2, 1]]


def test_the_command_on_trees(cli, write):
    corpus = write("c.mrg", "(A (B x) (C y))\n(D z)\n(A (B x) (C z))\n")
    assert cli(f"search {corpus} {write('q.mrg', '(D z)')} -k 1 --trees") == "1\t1\t2\t(D z)\n"
    rows = [line.split("\t") for line in cli(f"search {corpus} -k 1 --kernel sst").splitlines()]
    assert [(row[0], row[2]) for row in rows] == [("1", "3"), ("2", "1"), ("3", "1")]
    assert cli(f"search {corpus} --kernel sst --threshold 0.1") == "\t".join(rows[0]) + "\n"


def test_the_command_reads_source_as_similar_does(write, tmp_path, capsys):
    write("a.py", "def add(a, b):\n    return a + b\n\nclass C:\n    def f(self): pass\n")
    write("b.py", "\ufeff\r\ndef plus(x, y):\r\n    'Mine.'\r\n    return (x + y)\r\n")
    java = write("c.java", "class A { int f() { return 1; } }")
    assert main(["search", str(tmp_path), "--threshold", "0.7"]) == 0
    assert capsys.readouterr().out == f"{tmp_path / 'a.py'}:1:add\t1\t{tmp_path / 'b.py'}:2:plus\n"
    saved, kernel = tmp_path / "i.tkm", tk.PartialTreeKernel()
    tk.save(tk.KernelIndex(kernel).fit(tk.read_source(tmp_path, "function").X), saved)
    assert main(["search", str(saved), str(java), "-k", "1"]) == 0
    assert capsys.readouterr().out == f"{java}:1:f\t1\t4\n"
    tk.save(tk.KernelIndex(kernel).fit([tk.from_ast(ast.parse("def f(): pass").body[0])]), saved)
    assert main(["search", str(saved), str(java)]) == 1
    assert "read_source" in capsys.readouterr().err


def test_a_mean_keeps_its_digits_beside_a_large_tree():
    large = tk.Tree("A", [tk.Tree("B", [f"w{n}"]) for n in range(80)])
    kernel, examples = tk.SubsetTreeKernel(1, normalize=False), [large, *["(A (B w1))"] * 600]
    assert_allclose(tk.mean_similarity(kernel, examples), (600 + 3 * 600 * 599 / 2) / (601 * 300))
    with pytest.raises(ValueError, match="example 601"):
        tk.mean_similarity(kernel, [*examples, "(broken"])


def test_the_command_on_a_saved_index(cli, write, tmp_path):
    tk.save(tk.KernelIndex(tk.SpectrumKernel(1)).fit(["ab", "cd"]), tmp_path / "i.tkm")
    assert (
        cli(f"search {tmp_path / 'i.tkm'} {write('q.txt', 'dc')} -k 1 --trees") == "1\t1\t2\tcd\n"
    )


@settings(max_examples=30)
@given(
    st.integers(0, 2**32), st.integers(1, 4), st.sampled_from([1, 2.0**-70, 2.0**70]), st.booleans()
)
def test_search_by_bounds_equals_the_full_matrix(seed, k, scale, is_signed):
    """Few columns are frequent, and their values are small. Whole numbers make ties exact."""
    random = np.random.default_rng(seed)
    densities, sizes = np.repeat([[0.6, 0.02], [random.integers(1, 9), 40]], [8, 150], axis=1)
    held = random.integers(1, sizes + 1, (300, 158)) * (random.random((300, 158)) < densities)
    held = held * random.choice([-1 if is_signed else 1, 1], held.shape) * scale
    held[random.integers(300, size=30)] = held[random.integers(300, size=30)]
    held[random.integers(300)] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index_module, "_SEGMENT", 160)
        index = tk.KernelIndex(tk.LinearKernel()).fit(sparse.csr_array(held))
    matrix, owners = held @ held.T, random.integers(100, size=300)
    others = np.where(owners[:, None] == owners, -np.inf, matrix)
    searches = (matrix, index.query(held, k)), (others, index._nearest_others(k, owners))
    for allowed, (values, indices) in searches:
        assert_array_equal(indices, np.argsort(-allowed, kind="stable")[:, :k])
        assert_array_equal(values, np.take_along_axis(matrix, indices, 1))
    threshold = np.quantile(matrix, 0.98)
    expected = np.argwhere(np.triu(matrix >= threshold, 1))
    assert sorted(index.pairs(threshold)[1].tolist()) == expected.tolist()


def test_bounds_serve_encoded_and_normalised_vectors():
    random = np.random.default_rng(0)
    texts = [" ".join(map("w{}".format, random.integers(2000, size=6))) for _ in range(200)]
    for kernel in tk.LinearKernel(normalize=True), tk.LinearKernel():
        index = tk.KernelIndex(kernel.of(tk.encoders.Ngrams())).fit(texts)
        values, indices = index.query(texts[::-1], 2)
        assert_allclose(values, index.query(texts[::-1], 200)[0][:, :2])
        assert indices[:, 0].tolist() == list(range(200))[::-1]
