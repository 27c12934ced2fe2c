import csv
import re
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treekernels import Tree, read_examples
from treekernels.cli import main

A, B = '(S (, ,) (Q "))', "(S (N é;))"
QUOTED_A = '"' + A.replace('"', '""') + '"'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.tsv", f"x\t{A}\ny\t{B}\n"),
        ("windows.tsv", f"\ufeff x \t{A}\r\n\r\n\t\r\ny\t{B}"),
        ("header.tsv", f"kind\tparse\nx\t{A}\ny\t{B}\n"),
        ("tree_first.tsv", f"{A}\tx\n{B}\ty\n"),
        ("spreadsheet.tsv", f"x\t{QUOTED_A}\t\t\ny\t{B}\t\t\n"),
        ("more_columns.tsv", f"id\ttree\tLabel\n1\t{A}\tx\n2\t{B}\ty\n"),
        ("no_suffix", f"x\t{A}\ny\t{B}\n"),
        ("plain.csv", f"x,{QUOTED_A}\ny,{B}\n"),
        ("spaced.csv", f"x, {QUOTED_A}\ny, {B}\n"),
        ("semicolons.csv", f'x;{QUOTED_A}\ny;"{B}"\n'),
        ("tabs.csv", f"x\t{A}\ny\t{B}\n"),
        ("two_line_tree.csv", f'x,{QUOTED_A}\ny,"(S\n(N é;))"\n'),
    ],
)
def test_tables_as_people_save_them(write, name, content):
    examples = read_examples(write(name, content))
    assert [Tree.parse(A), Tree.parse(B)] == examples.X
    assert examples.y.tolist() == ["x", "y"]
    assert examples.qid is None


def test_texts_stay_as_they_are(write):
    texts = ['"Who said so?', "(a remark) first", "plain\u2028text", ""]
    rows = "".join(f"01\t{text}\n" for text in texts)
    for header in ("", "label\ttext\n"):
        examples = read_examples(write("texts.tsv", header + rows))
        assert (examples.X, examples.y.tolist()) == (texts, ["01"] * 4)


def test_a_label_that_looks_like_a_name_is_no_header(write):
    for rows in ("y\tgood\nn\tbad\n", "class\tA\nclass\tB\n", "y\ttext\ny\tgood\nn\tbad\n"):
        assert len(read_examples(write("a.tsv", rows)).X) == 2


def test_columns_by_name_or_place(write):
    path = write("wide.csv", "id,kind,parse,words\n1,x,(A b),b\n")
    assert [Tree.parse("(A b)")] == read_examples(path, label_column="kind").X
    assert read_examples(path, label_column=1, input_column="words").X == ["b"]
    with pytest.raises(ValueError, match="no column 'class' among 'id', 'kind'"):
        read_examples(path, label_column="class")
    with pytest.raises(ValueError, match=r"cannot tell which of the 4 columns.*label_column="):
        read_examples(path)


def test_a_field_past_the_csv_limit(write):
    tree, limit = Tree("A", ["word"] * 50_000), csv.field_size_limit()
    assert [tree] == read_examples(write("long.csv", f"x,{tree}\n")).X
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "a.tsv holds no examples"),
        ("a.tsv", "label\ttree\n", "a.tsv holds no examples"),
        ("a.tsv", "x\t(A b)\n\nyy\t(A b))\n", "a.tsv, line 3, column 9: unbalanced"),
        ("a.tsv", "x\tA b)\ny\t(A b)\n", r"line 1, column 3: expected '\('"),
        ("a.tsv", "x\t\ny\t(A b)\n", r"line 1, column 3: expected '\('"),
        ("a.tsv", "x\tunparsed\nx\t(A b)\n", r"line 1, column 3: expected '\('"),
        ("a.tsv", "x\t(A b)\n(A b)\n", "line 2: expected 2 columns"),
        ("a.tsv", "x\t(A b)\n\t(A b)\n", "line 2: the label is empty"),
        ("a.tsv", "x|(A b)\n", "one column .* delimiter="),
        ("a.csv", 'x,(A b)\ny,"(A b)\n', "line 2: malformed quoting"),
        ("a.csv", "x,(A b)\ny,(A (b)\n", r"line 2: unbalanced .*\(column 1 of field 2\)"),
        ("a.csv", "Export,\nlabel,text\nx,a cat\n", "line 2: this looks like the header"),
        ("a.mrg", "(A b)\n", "trees without labels"),
    ],
)
def test_faults_are_named(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_examples(write(name, content))


@pytest.mark.parametrize(
    ("name", "count", "kind"),
    [("const", 5401, Tree), ("fine", 5483, Tree), ("lct", 5452, Tree), ("text", 5452, str)],
)
def test_trec(data, name, count, kind):
    examples = read_examples(data / f"trec/{name}.train.tsv")
    assert len(examples.X) == len(examples.y) == count
    assert {type(example) for example in examples.X} == {kind}


TEXTS = ["play some jazz", 'book a "quiet" table', "play it again", "book two seats"]
LABELS = ["music", "food", "music", "food"]


def table(header, pattern, quote=lambda text: text.replace('"', '""')):
    rows = (
        pattern.format(n=n, text=quote(text), label=label)
        for n, (text, label) in enumerate(zip(TEXTS, LABELS, strict=True))
    )
    return "\n".join([*filter(None, [header]), *rows]) + "\n"


def as_r_does(text):
    return text.replace('"', '\\"')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table("utterance,intent", '"{text}",{label}')),
        ("a.csv", table("Intent;Utterance", '{label};"{text}"')),
        ("a.csv", table("frage,klasse", '"{text}",{label}')),
        ("a.csv", table("klasse,frage", '{label},"{text}"')),
        ("a.csv", table("", '"{text}",{label}')),
        ("a.csv", table("id,review,kind", '{n},"{text}",{label}')),
        ("a.csv", table(",text,kind", '{n},"{text}",{label}')),
        ("a.csv", table("text,intent,source", '"{text}",{label},web')),
        ("r.tsv", table('"label"\t"text"', '"{label}"\t"{text}"')),
        ("r.tsv", table("", '"{label}"\t"{text}"', as_r_does)),
        ("r.tsv", table('"label"\t"text"', '"{n}"\t"{label}"\t"{text}"', as_r_does)),
        ("r.tsv", table("id\tlabel\ttext", '{n}\t"{label}"\t"{text}"', as_r_does)),
    ],
)
def test_columns_that_are_plain_to_see(write, name, content):
    examples = read_examples(write(name, content))
    assert (examples.X, examples.y.tolist()) == (TEXTS, LABELS)


def test_numbers_are_the_labels(write):
    examples = read_examples(write("dna.csv", "bases,binds\nACGT,1\nGGTA,0\n"))
    assert (examples.X, examples.y.tolist()) == (["ACGT", "GGTA"], ["1", "0"])


def test_a_text_that_is_a_quotation_keeps_its_quotes(write):
    texts = ['"Who?"', "Nobody.", '"Said ""who""?"']
    examples = read_examples(write("a.tsv", "".join(f"x\t{text}\n" for text in texts)))
    assert [*texts[:2], 'Said "who"?'] == examples.X


@pytest.mark.parametrize(
    "content",
    [
        table("id,text", '{n},"{text}"'),
        "User says,Class name\n" + table("", '"{text}",{label}') * 5,
        table("text,intent,topic", '"{text}",{label},{label}'),
        table("greet,hello", '{label},"{text}"')
        + "music,play on\nbye,see you\n"
        + "food,a b\n" * 3,
        "".join(f"word{n} a,word{n} b\n" for n in range(30)),
    ],
)
def test_columns_that_are_not_plain_to_see(write, content, capsys):
    path = write("a.csv", content)
    assert main(f"train {path} --kernel spectrum -o {path}.tkm".split()) == 1
    assert re.search("--label-column|--input-column|--no-header", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("header", "pattern", "role", "rivals"),
    [
        ("question,sentence,label", '"{text}","{text}",{label}', "input", "'question', 'sentence'"),
        ("word1,word2,label", "a{n},b{n},{label}", "input", "'word1', 'word2'"),
        ("text,回答,label", '"{text}",今天天气很好{n},{label}', "input", "'text', '回答'"),
        ("title,text,label", '"{text}","{text}",{label}', "input", "'title', 'text'"),
        ("s1,s2,label", '"{text}","{text}",{label}', "input", "'s1', 's2'"),
        ("", '"{text}","{text}"', "input", "0, 1"),
        ("tree,lct,label", "(A b),(A c),{label}", "input", "'tree', 'lct'"),
        ("seq,alt,label", "ACGTAC,ACGTAACGTAACGT{n},{label}", "input", "'seq', 'alt'"),
        ("text,target,sentiment", '"{text}",{label},{label}', "label", "'target', 'sentiment'"),
        ("tweet,target,stance", '"{text}",{label},{label}', "label", "'target', 'stance'"),
        ("text,label,score", '"{text}",{label},{n}', "label", "'label', 'score'"),
    ],
)
def test_two_readings_are_a_question(write, header, pattern, role, rivals):
    path = write("a.csv", table(header, pattern))
    with pytest.raises(ValueError, match=f"{rivals}: name it with --{role}-column or {role}_col"):
        read_examples(path)


def test_the_columns_taken_are_told(write):
    path = write("a.csv", table("id,text,label,source", '{n},"{text}",{label},{label}'))
    assert read_examples(path).columns == (["text"], "label", None, ["id", "source"])
    with pytest.raises(ValueError, match="named twice"):
        read_examples(path, label_column="text", input_column=1)
    with pytest.raises(ValueError, match="more than one column 'text'"):
        read_examples(write("b.csv", "text,text,label\na,b,c\n"), input_column="text")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("1 1.0 +1 1.00 -1.0 -1 0.0 -0", "1 1 1 1 -1 -1 -0 -0"),
        ("TRUE True FALSE", "TRUE TRUE FALSE"),
        ("caf\u00e9 cafe\u0301", "caf\u00e9 caf\u00e9"),
        ("+1 -1 2.0", "+1 -1 2.0"),
        ("01 1 1.1 1.10 1e3 1000 10", "01 1 1.1 1.10 1e3 1000 10"),
    ],
)
def test_spellings_of_one_class(write, written, read):
    labels = written.split()
    files = {
        "a.csv": "label,text\n" + "".join(f"{label},a\n" for label in labels),
        "a.jsonl": "".join(f'{{"label": "{label}", "text": "a"}}\n' for label in labels),
        "a.klp": "".join(f"{label} |BS:s| a |ES|\n" for label in labels),
    }
    for name, content in files.items():
        assert read_examples(write(name, content)).y.tolist() == read.split()


SAVERS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.txt": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.parquet": lambda frame, path: frame.to_parquet(path, index=True),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_tables_as_pandas_saves_them(tmp_path, name):
    texts = ["two\nlines", 'a "b"\n\nc', "a\ttab", '"quoted"', "é \U0001f600 \\", None, "1.10"]
    trees = [A, B, "(S\n(N a))", *[A] * 4]
    for column, cells, X in [
        ("text", texts, [text or "" for text in texts]),
        ("tree", trees, list(map(Tree.parse, trees))),
    ]:
        for order in ([column, "label"], ["label", column]):
            SAVERS[name](pd.DataFrame({column: cells, "label": range(7)})[order], tmp_path / name)
            examples = read_examples(tmp_path / name)
            assert (examples.X, examples.y.tolist()) == (X, list("0123456"))


@given(st.lists(st.text('ab "\\\n', min_size=1, max_size=6), min_size=1, max_size=5), st.booleans())
def test_any_text_survives_a_tsv(tmp_path_factory, texts, is_first):
    path, step = tmp_path_factory.getbasetemp() / "any.tsv", 1 if is_first else -1
    with path.open("w", newline="") as file:
        rows = [("text", "label"), *((text, "x") for text in texts)]
        csv.writer(file, delimiter="\t").writerows(row[::step] for row in rows)
    assert texts == read_examples(path, content="text").X


def test_a_quoted_line_break_after_the_first_block(write):
    rows = 'x\t"opens\ny\tcloses"\n' + "x\tsome words\n" * 90_000 + 'y\t"two\nlines"\nx\n'
    with pytest.warns(UserWarning, match="skipped 1 .*line 90005"):
        texts = read_examples(write("a.tsv", rows), on_error="skip").X
    assert texts[:2] + texts[-1:] == ['"opens', 'closes"', "two\nlines"]


def test_half_an_emoji_is_replaced(write):
    assert read_examples(write("a.jsonl", r'{"text": "cut \ud83d", "label": 1}')).X == ["cut ?"]


def test_lists_are_label_sets(write):
    rows = '{"text": "a", "labels": [1, 2], "meta": {}}\n\n{"labels": [], "text": "b"}\n'
    assert read_examples(write("a.jsonl", rows)).y.tolist() == [("1", "2"), ()]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b"', "line 2: expected a whole JSON"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"label": 2}', "line 2: expected a string"),
        ("a.jsonl", '{"text": ["a"], "label": 1}', "line 1: expected a string"),
        ("a.jsonl", '{"text": "a", "label": NaN}', "line 1: the label is empty"),
        ("a.json", '[{"text": "a", "label": 1}]', "JSON object on each line"),
        ("a.csv", "eins,zwei,label\n", "holds no examples"),
        ("a.parquet", "text,label\n", "a.parquet cannot be read as Parquet"),
        ("a.xlsx", "text,label\n", r"a.xlsx cannot be read as \.xlsx"),
        ("a.tsv", "1\t1:1 5:2\n2\t1:3 2:1\n", "holds vectors: give --format svmlight"),
    ],
)
def test_faults_of_other_tables_are_named(write, name, content, message):
    with pytest.raises(ValueError, match=message):
        read_examples(write(name, content))


def test_a_workbook_of_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.create_sheet("cover").append(["Exported today"])
    for title in ("train", "test"):
        sheet = book.create_sheet(title)
        for row in ([], [None, "text", "label"], [None, title, 1.0], [], [None, 7, "b"]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="reading the sheet 'train', not 'test', 'cover'"):
        examples = read_examples(tmp_path / "a.xlsx")
    assert (examples.X, examples.y.tolist()) == (["train", "7"], ["1", "b"])


@pytest.mark.parametrize(("name", "module"), [("a.xlsx", "openpyxl"), ("a.pq", "pyarrow.parquet")])
def test_a_missing_library_names_its_extra(write, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"treekernels\[tables\]"):
        read_examples(write(name, ""))
