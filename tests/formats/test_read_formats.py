"""SVM-light, SVM-light-TK and KeLP files."""

import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_svmlight_file

import treekernels as tk
from treekernels import SVC, LinearKernel, MulticlassSVC, Tree, read_examples
from treekernels.formats import text


@pytest.mark.parametrize("name", ["a.dat", "a.txt", "a"])
def test_svmlight(write, name):
    path = write(name, "\ufeff# head\r\n-1 # empty\r\n\r\n+1\t3:0.5 2:1e1 # 9:9\r\n2 2:-1")
    examples = read_examples(path)
    assert examples.X.toarray().tolist() == [[0, 0, 0], [0, 10, 0.5], [0, -1, 0]]
    assert (examples.y.tolist(), examples.qid) == ([-1, 1, 2], None)
    assert read_examples(path, n_features=2).X.toarray().tolist() == [[0, 0], [0, 10], [0, -1]]
    assert read_examples(path, n_features=5).X.shape == (3, 5)
    assert read_examples(path, zero_based=True).X.shape == (3, 4)


def test_letor_over_several_blocks(write):
    examples = read_examples(write("a.txt", "0 qid:7 1:1 #doc\n" * 90_000 + "0.5 qid:3 4:2\n"))
    assert examples.X.shape == (90_001, 4)
    assert (examples.y[-2:].tolist(), examples.qid[-2:].tolist()) == ([0, 0.5], [7, 3])


def test_svmlight_tk(write):
    lines = [
        "1 |BT| (A b) |BT| |BT| (# #) |ET| 1:1 3:.5 |BV| 2:1 |EV| # remark",
        "-1|BT| (A b) |ET|",
        "+1\t|BT| |ET| |BV| 2:1",
        "1 4:2 |BV| |EV|",
    ]
    examples = read_examples(write("a.dat", "\n".join(lines)))
    assert examples.y.tolist() == [1, -1, 1, 1]
    assert [
        {"trees": [Tree("A", ["b"]), None, Tree("#", ["#"])], "vectors": [{1: 1, 3: 0.5}, {2: 1}]},
        {"trees": [Tree("A", ["b"])], "vectors": []},
        {"trees": [None], "vectors": [{}, {2: 1}]},
        {"trees": [], "vectors": [{4: 2}, {}]},
    ] == examples.X


def test_brackets_as_leaves_in_svmlight_tk(write):
    [example] = read_examples(write("a.dat", r"1 |BT| (S (L (()) (R ())) (E \()) |ET|")).X
    assert example["trees"][0].leaves() == ["(", ")", "("]


def test_kelp(write):
    views = "|BS:q| a | b |ES| |BV:bow| a:b:2 ::1 |EV| |BDV:d| 1,2 3 |EDV||BT:t| (A(b)) |ET| "
    examples = read_examples(write("a.txt", f"NUM {views}\n"))
    [example] = examples.X
    assert example.pop("d").tolist() == [1, 2, 3]
    assert example == {"q": "a | b", "bow": {"a:b": 2, ":": 1}, "t": Tree("A", ["b"])}
    assert examples.y.tolist() == ["NUM"]
    several = read_examples(write("a.klp", f"x {views}\ny z {views}\n"))
    assert several.y.tolist() == [("x",), ("y", "z")]


def test_columns_as_views(write):
    path = write("a.csv", "label,tree,text\nx,(A b),b\n")
    assert [{"text": "b", "tree": Tree("A", ["b"])}] == read_examples(
        path, input_column=["text", "tree"]
    ).X


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("1 1:1", "1 1:x", 'expected index:value.* "1:x"'),
        ("1 1:1", "1 1:0,5", "expected index:value"),
        ("1 1:1", "1 1:nan", "NaN"),
        ("1 1:1", "1 2:1 2:1", "index 2 occurs twice"),
        ("1 1:1", "1 0:1", "zero_based"),
        ("1 1:1", "1:1 2:1", "label is missing"),
        ("1 1:1", "one 1:1", "label must be a finite number"),
        ("1 1:1", "1 qid:1 1:1", "qid"),
        ("1 |BT| (A b) |ET|", "1 |BT| (A b) |BT| (A b)) |ET|", "column 24: unbalanced"),
        ("1 |BT| (A b) |ET|", "1 |BT| (A b)", r"no \|ET\|"),
        ("1 |BT| (A b) |ET|", "|BT| (A b) |ET|", "label is missing"),
        ("1 |BT| (A b) |ET|", "1 |BT| (A b) |ET| 1:1 |EV| 2:1", "nothing after"),
        ("a |BT:t| (A b) |ET|", "a |BT:t| (A b |ET|", "column 10: unbalanced"),
        ("a |BT:t| (A b) |ET|", "a |BV:v| x:nan |EV|", "'v'.*NaN"),
        ("a |BT:t| (A b) |ET|", "a |BV:v| x:1", r"no \|EV\|"),
        ("a |BT:t| (A b) |ET|", "a |BQ:s| (x) |EQ|", r"expected \|BT:"),
    ],
)
def test_a_malformed_line_is_named(write, first, second, message):
    with pytest.raises(ValueError, match=rf"bad\.dat, line 3.*{message}"):
        read_examples(write("bad.dat", f"{first}\n\n{second}\n"))


@pytest.mark.parametrize("name", ["libsvm/heart_scale", "libsvm/a9a.t", "mq2008/vali.txt"])
def test_real_vectors_equal_scikit_learn(data, name):
    X, y, qid = load_svmlight_file(data / name, zero_based=False, query_id=True)
    examples = read_examples(data / name)
    assert (examples.X != X).nnz == 0
    assert_array_equal(examples.y, y)
    assert_array_equal([] if examples.qid is None else examples.qid, qid)


def test_every_real_corpus_loads(data):
    patterns = ["trec/*.tsv", "trec/kelp/*.gz", "mq2008/*", "libsvm/*"]
    patterns += [f"svmlight-tk/*/*.{suffix}" for suffix in ("dat", "train", "test")]
    parts = (pattern.split("/", 1) for pattern in patterns)
    paths = [path for corpus, pattern in parts for path in (data / corpus).glob(pattern)]
    assert len(paths) == 30
    for path in paths:
        assert len(read_examples(path).y) > 1
    kelp = read_examples(data / "trec/kelp/TREC_10.coarse.klp.gz")
    assert [x["lct"] for x in kelp.X] == read_examples(data / "trec/lct.test.tsv").X


def test_label_sets_are_multilabel_data(write, cli):
    path = write("sets.dat", "1,2 1:1 2:1\n2 2:1\n 3:1\n1 1:1\n")
    examples = read_examples(path)
    assert examples.y.tolist() == [(1, 2), (2,), (), (1,)]
    model = SVC(LinearKernel(), C=100).fit(examples.X, examples.y)
    assert model.classes_.tolist() == [1, 2]
    assert model.predict(examples.X).tolist() == examples.y.tolist()
    assert model.score(examples.X, examples.y) == 1
    with pytest.raises(ValueError, match="sets of labels"):
        MulticlassSVC(LinearKernel()).fit(examples.X, examples.y)
    cli(f"train {path} -o {path}.tkm")
    assert cli(f"predict {path}.tkm {path}") == "1,2\n2\n\n1\n"
    assert "(4 of 4)" in cli(f"evaluate {path}.tkm {path}")


@pytest.mark.parametrize("large", [1234567890123456789, 2**63 + 1, 10**30 + 1])
def test_large_integers_stay_exact(write, large):
    examples = read_examples(write("a.dat", f"{large} qid:{large} 1:1\n-1 qid:{large - 1} 1:1\n"))
    assert (examples.y.tolist(), examples.qid.tolist()) == ([large, -1], [large, large - 1])


@pytest.mark.parametrize(
    ("name", "sound", "faulty"),
    [
        ("a.tsv", "{}\t(A b)", ["7\t(A b", "\t(A b)", "7\t(A b)\tmore"]),
        ("a.csv", "{},(A b)", ["7,(A b))", '7,"(A" b)']),
        ("a.dat", "{} 1:1", ["x 1:1 2:", "7 qid:1 1:1", "7 1:nan"]),
        ("a.dat", "{} |BT| (A b) |ET|", ["x |BT| (A b |ET|", "7 |BT| (A b)"]),
        ("a.klp", "{} |BT:t| (A b) |ET|", ["7 |BT:t| (A b |ET|", "|BT:t| (A b) |ET|"]),
    ],
)
def test_malformed_rows_can_be_skipped(write, name, sound, faulty):
    lines = [faulty[0], *map(sound.format, range(3)), *faulty, *map(sound.format, range(3, 6))]
    path = write(name, "\n".join(lines))
    format = "svmlight" if sound == "{} 1:1" else None
    with pytest.warns(UserWarning, match=rf"skipped {len(faulty) + 1} .*{name}, line \d"):
        examples = read_examples(path, format, on_error="skip")
    assert list(map(str, examples.y)) == list("012345")


@pytest.mark.parametrize("labels", ["3,7", "3, 7", "3 , 7", "3 ,7", "3,\t7", "3, 7,"])
def test_label_sets_with_spaces(write, labels):
    vectors = read_examples(write("a.txt", f"{labels}\n{labels} 1:1 5:2\n3 2:1\n"))
    assert vectors.X.toarray().tolist() == [[0] * 5, [1, 0, 0, 0, 2], [0, 1, 0, 0, 0]]
    assert vectors.y.tolist() == [(3, 7), (3, 7), (3,)]
    assert read_examples(write("a.dat", f"{labels} |BT| (A b) |ET|")).y.tolist() == [(3, 7)]
    if labels != "3,7":  # In KeLP, only spaces separate labels.
        assert read_examples(write("a.klp", f"{labels} |BS:s| a |ES|")).y.tolist() == [("3", "7")]


def test_labels_without_commas_are_no_text(write):
    with pytest.raises(ValueError, match="line 1: expected index:value"):
        read_examples(write("a.txt", "3 7 1:1 5:2\n"))


@pytest.mark.parametrize(
    "read",
    [
        tk.load_lsgkm_model,
        tk.load_svmlight_model,
        tk.read_columns,
        tk.read_conllu,
        tk.read_examples,
        tk.read_fasta,
        tk.read_spans,
        tk.read_trees,
    ],
)
def test_a_faulty_file_is_closed_while_its_error_lives(read, write, monkeypatch):
    path, streams = write("a.txt", "1 x) 3\n2\n\n" * 50), []
    monkeypatch.setattr(text, "open_bytes", lambda x: streams.append(x.open("rb")) or streams[-1])
    with pytest.raises(ValueError, match=r"a\.txt") as error:
        read(path)
    assert error.tb
    assert [stream.closed for stream in streams] == [True]
