"""Schemes, scores and column files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk

WRITTEN = {
    "IOB1": "I-A I-A B-A O I-B-C I-A O I-A I-A I-A",
    "IOB2": "B-A I-A B-A O B-B-C B-A O B-A I-A I-A",
    "IOE1": "I-A E-A I-A O I-B-C I-A O I-A I-A I-A",
    "IOE2": "I-A E-A E-A O E-B-C E-A O I-A I-A E-A",
    "IOBES": "B-A E-A S-A O S-B-C S-A O B-A I-A E-A",
    "BILOU": "B-A L-A U-A O U-B-C U-A O B-A I-A L-A",
    "BMES": "B-A E-A S-A O S-B-C S-A O B-A M-A E-A",
    "BMEWO": "B-A E-A W-A O W-B-C W-A O B-A M-A E-A",
}
schemes = st.sampled_from(list(WRITTEN))
any_tags = st.sampled_from(["O", "0", *(p + kind for p in "BIES" for kind in ("", "-A", "-A-B"))])
corpora = st.lists(st.lists(any_tags, max_size=7), min_size=1, max_size=4)


def naive_chunks(tags):
    chunks, is_open = [], False
    for place, tag in enumerate(tags):
        if tag not in "O0":
            if not is_open or tag[0] in "BS" or chunks[-1][0] != tag[2:]:
                chunks.append([tag[2:], place, place])
            chunks[-1][2] = place
        is_open = tag[0] in "BI"
    return {tuple(chunk) for chunk in chunks}


@given(schemes, schemes)
def test_each_scheme_becomes_each_other(source, target):
    assert tk.convert_tags(WRITTEN[source].split(), target) == WRITTEN[target].split()


@given(corpora, schemes, schemes)
def test_conversions_round_trip_and_keep_the_chunks(corpus, first, second):
    valid = tk.convert_tags(corpus, first)
    assert tk.convert_tags(tk.convert_tags(valid, second), first) == valid
    for before, after in zip(corpus, tk.convert_tags(valid, "IOBES"), strict=True):
        assert naive_chunks(after) == naive_chunks(before)


@given(st.lists(st.lists(st.tuples(any_tags, any_tags), max_size=7), max_size=4))
def test_scores_count_chunks(corpus):
    gold, predicted = ([[pair[side] for pair in own] for own in corpus] for side in (0, 1))
    ours, theirs = (
        {(n, c) for n, own in enumerate(y) for c in naive_chunks(own)} for y in (gold, predicted)
    )
    scores = tk.chunk_scores(gold, predicted)
    assert (scores.gold, scores.predicted, scores.correct) == (
        len(ours),
        len(theirs),
        len(ours & theirs),
    )
    assert sum(own.correct for own in scores.per_type.values()) == scores.correct


def test_strict_scores_ignore_ill_formed_chunks():
    gold, predicted = [["B-A", "I-A", "O", "B-A"]], [["I-A", "I-A", "O", "B-A"]]
    assert tk.chunk_scores(gold, predicted).f1 == 1
    strict = tk.chunk_scores(gold, predicted, strict=True)
    assert (strict.precision, strict.recall) == (1, 0.5)
    with pytest.raises(ValueError, match="sentence 0 has 4 gold tags, but 1 tags"):
        tk.chunk_scores(gold, [["O"]])


@pytest.mark.parametrize("kind", ["", "-X"])
@pytest.mark.parametrize("strict", [False, True])
def test_the_middle_of_bmes_is_inside_its_chunk(kind, strict):
    gold, broken = ([tag if tag == "O" else tag + kind for tag in own] for own in ("BMME", "BOOE"))
    assert tk.chunk_scores([gold], [gold], strict=strict).correct == 1
    assert tk.chunk_scores([gold], [broken], strict=strict).f1 == 0
    assert tk.concept_error_rate([gold], [broken]) == 1
    assert tk.convert_tags(gold, "IOB2") == [tag + kind for tag in "BIII"]


def test_a_bare_m_without_b_and_e_is_a_plain_tag():
    assert tk.convert_tags(["M", "F", "M"], "IOBES") == ["M", "F", "M"]


def test_the_report_is_conllevals(data, cli):
    folder = data / "conll2000/conlleval-example"
    assert cli(f"tagger score {folder / 'output.txt'}") == (folder / "result.txt").read_text()


def test_column_files(write, tmp_path):
    text = "\ufeff-DOCSTART- O\r\n\r\n#  #\tB-NP \r\n5\u00a0km N I-NP\r\n \r\n\r\n. . O"
    expected = [[("#", "#"), ("5\u00a0km", "N")], [(".", ".")]], [["B-NP", "I-NP"], ["O"]]
    assert tk.read_columns(write("a.txt", text)) == expected
    for name in ("b.txt", "b.txt.gz"):
        tk.write_columns(tmp_path / name, *expected)
        assert tk.read_columns(tmp_path / name) == expected
    with pytest.raises(ValueError, match="white space"):
        tk.write_columns(tmp_path / "b.txt", [["New York"]], [["B"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [("a N O\n\nb O\n", "line 3: expected 3 columns"), ("a,N,O\n", "one column"), ("\n", "empty")],
)
def test_bad_column_files(write, text, message):
    with pytest.raises(ValueError, match=message):
        tk.read_columns(write("a.txt", text))


@pytest.mark.parametrize("separator", [" ", "\t"])
def test_comments_are_no_tokens_but_a_hash_is(write, separator):
    rows = "# # O\n#tag N B-NP\n\n".replace(" ", separator)
    text = f"# newdoc id = a\n# sent_id = 1\n# text=#\n{rows}# a remark of some words\n{rows}"
    sentences, tags = tk.read_columns(write("a.txt", text))
    assert (sentences, tags) == ([[("#", "#"), ("#tag", "N")]] * 2, [["O", "B-NP"]] * 2)


def test_tokens_with_spaces_between_tabs(write, cli):
    path = write("a.txt", "Ha Noi\tB-LOC\nla\tO\nthu do\tO\n\n")
    sentences, tags = tk.read_columns(path)
    assert sentences == [[("Ha Noi",), ("la",), ("thu do",)]]
    tk.write_columns(path.with_name("b.txt"), sentences, tags)
    assert path.with_name("b.txt").read_bytes() == path.read_bytes()
    cli(f"tagger train {path} -o {path}.tkm")
    assert cli(f"tagger tag {path}.tkm {path}").startswith("Ha Noi\tB-LOC\tB-LOC\n")
