import csv

import pytest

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
    assert "--label-column and --input-column" in capsys.readouterr().err
