import gzip

import pytest

from treekernels import Tree, read_trees

TEXT = "(A b) (C\n\t(D é))\n\n( (E f) )\n"
TREES = [Tree.parse(text) for text in ["(A b)", "(C (D é))", "(E f)"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.mrg", TEXT),
        ("windows.mrg", "\ufeff" + TEXT.replace("\n", "\r\n")),
        ("mac.mrg", TEXT.replace("\n", "\r").strip()),
        ("zipped.mrg.gz", gzip.compress(TEXT.encode(), mtime=0)),
    ],
)
def test_files_as_people_save_them(write, name, content):
    assert read_trees(write(name, content)) == TREES


def test_other_encodings_must_be_named(write):
    path = write("old.mrg", TEXT.encode("latin-1"))
    with pytest.raises(ValueError, match=r"old\.mrg is not utf-8 .* encoding="):
        read_trees(path)
    assert read_trees(path, encoding="latin-1") == TREES


def test_a_fault_is_located_in_a_file_of_many_pieces(write):
    sound = TEXT * 50_000
    assert read_trees(write("long.mrg", sound)) == TREES * 50_000
    with pytest.raises(ValueError, match=r"long\.mrg, line 200001, column 3: unbalanced"):
        read_trees(write("long.mrg", sound + "  (A (b c)\n(D e)\n"))


@pytest.mark.parametrize(
    "broken", ["(X (Y z)\n", "(X\n  (Y z)\n  (Y z)\n", "(X y))\n", "stray words\n", "(X ())\n"]
)
def test_skipping_keeps_the_sound_trees(write, broken):
    path = write("broken.mrg", TEXT + broken + TEXT)
    with pytest.warns(UserWarning, match="skipped 1 malformed tree.* line 5"):
        assert read_trees(path, on_error="skip") == TREES * 2


@pytest.mark.parametrize(("broken", "ending"), [("(X (Y z)\n", ""), ("(X\n", "(Y ())")])
def test_skipping_does_not_follow_every_unclosed_tree_to_its_end(write, broken, ending):
    # That would take an hour.
    path = write("unclosed.mrg", (broken * 1000 + "(A b)\n") * 1000 + ending)
    with pytest.warns(UserWarning, match=f"skipped {10**6 + bool(ending)} malformed .* line 1,"):
        assert read_trees(path, on_error="skip") == TREES[:1] * 1000


def test_empty_and_truncated_files(write):
    with pytest.raises(ValueError, match=r"empty\.mrg holds no trees"):
        read_trees(write("empty.mrg", "\n \n"))
    with pytest.raises(ValueError, match=r"cut\.gz is not a whole gzip file"):
        read_trees(write("cut.gz", gzip.compress(TEXT.encode())[:-9]))


def test_stripping(write):
    path = write("wsj.mrg", "(S (NP-SBJ-1 (-NONE- *T*-1)) (VP=2 (V re-run) (-LRB- -LRB-)))")
    for options, expected in [
        ({"strip_tags": True}, "(S (NP (-NONE- *T*-1)) (VP (V re-run) (-LRB- -LRB-)))"),
        ({"strip_traces": True}, "(S (VP=2 (V re-run) (-LRB- -LRB-)))"),
    ]:
        assert read_trees(path, **options) == [Tree.parse(expected)]


def test_gum(data):
    assert sum(len(read_trees(path)) for path in (data / "gum").glob("*.ptb")) == 13_263


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_threads_share_a_long_file(write, n_jobs):
    texts = [f"(S\n (A w\\){n}) (B \\\\) (C {'x' * (n % 90)}\\(y))" for n in range(6000)]
    assert read_trees(write("t", "\n".join(texts)), n_jobs=n_jobs) == list(map(Tree.parse, texts))
    for at, broken, line in ((2000, "(a))", 4001), (3000, "(a", 6001), (10, "stray", 21)):
        path = write("t", "\n".join([*texts[:at], broken, *texts[at:], ")x" * (broken != "(a")]))
        with pytest.raises(ValueError, match=f"line {line}, "):
            read_trees(path, n_jobs=n_jobs)
