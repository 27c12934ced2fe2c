"""A model says what it takes, each row gets one answer, and no column is chosen in silence."""

import io
import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import treekernels as tk
from treekernels.cli import main

TEXTS = ["play some jazz", "book a table", "play it again", "book two seats"]
LABELS = ["music", "food", "music", "food"]
WORDS = tk.SpectrumKernel(2, min_length=1, tokens="words")
PAIRS = "question,sentence,label\n" + "".join(
    f"what now,{text},{label}\n" for text, label in zip(TEXTS, LABELS, strict=True)
)


@pytest.fixture(autouse=True)
def texts_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tk.save(model := tk.SVC(WORDS, C=10).fit(TEXTS, LABELS), "texts.tkm")
    return model


@pytest.fixture
def said(capsys):
    """Runs a command, and returns its standard error."""

    def said(command, status=0):
        assert main(command.split()) == status
        return capsys.readouterr().err

    return said


def scores(printed):
    return [float(line.split("\t")[-1]) for line in printed.splitlines()]


@pytest.mark.parametrize(
    "lines",
    [
        ["> play jazz", "book", "table"],
        ["play\tjazz", "book a table"],
        ["play jazz", "book\ta\ttable"],
        ["play\tjazz"],
        ["(play jazz)", "book"],
        ["book 10:30", "play"],
        ["# play", "42", "book, please"],
        ["", "play", " ", "book", ""],
        ['"play', 'book"'],
        ["{play} jazz", "book"],
        ["text", "book"],
        ["play |BT| jazz", "book"],
    ],
)
def test_each_line_is_one_text(cli, write, monkeypatch, texts_model, lines):
    content = write("new.txt", "".join(f"{line}\r\n" for line in lines)).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for name in ("new.txt", "-"):
        printed = cli(f"predict texts.tkm {name} --scores")
        assert scores(printed) == texts_model.decision_function(lines).tolist()
    assert cli("explain texts.tkm new.txt").count("<h2>Example") == len(lines)
    write("corpus.tsv", "".join(f"x\t{text}\n" for text in TEXTS))
    hits = cli("search corpus.tsv new.txt -k 1").splitlines()
    assert [int(hit.split()[0]) for hit in hits] == list(range(1, len(lines) + 1))
    assert len(cli("gram corpus.tsv new.txt").splitlines()) == len(TEXTS)


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("", "{label}\t{text}"),
        ("", "{text}\t{label}"),
        ("", "{n}\t{text}"),
        ("id\ttext\n", "q{n}\t{text}"),
        ("text\tnote\n", "{text}\tx"),
        ("text,label\n", "{text},{label}"),
        ("", '{{"id": {n}, "text": "{text}"}}'),
    ],
)
def test_a_table_without_a_suffix(cli, write, texts_model, header, pattern):
    rows = (pattern.format(n=n, text=TEXTS[n], label=LABELS[n]) for n in range(4))
    write("new", header + "\n".join(rows))
    printed = cli("predict texts.tkm new --scores")
    assert scores(printed) == texts_model.decision_function(TEXTS).tolist()


@pytest.mark.filterwarnings("default")
def test_a_tab_in_every_line_is_pointed_out(said, write):
    write("new.txt", "play\tjazz\nbook\ta table\n")
    assert "is one text, tabs and all" in said("predict texts.tkm new.txt")
    assert said("predict texts.tkm new.txt --format text") == ""


def test_a_blank_cell_gets_its_answer(cli, said, write, texts_model, model):
    frame = pd.DataFrame({"text": ["play", None, "book"]})
    frame.to_parquet("a.parquet")
    frame.to_excel("a.xlsx", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_csv("a.tsv", sep="\t", index=False)
    write("a.csv", "text\r\nplay\r\n\r\nbook\r\n\r\n")
    write("bare.csv", "play,\n,\nbook,\n")
    expected = texts_model.decision_function(["play", "", "book"]).tolist()
    for name in ("a.parquet", "a.xlsx", "a.jsonl", "a.tsv", "a.csv", "bare.csv"):
        assert scores(cli(f"predict texts.tkm {name} --scores")) == expected
    tk.save(model, "trees.tkm")
    write("trees.csv", "tree\n(A b)\n\n(A c)\n")
    assert "trees.csv, line 3" in said("predict trees.tkm trees.csv", 1)


@pytest.mark.parametrize("line", ["# play", json.dumps({"text": "play"})])
def test_a_pipe_of_texts_is_answered_at_once(line):
    command = [sys.executable, "-m", "treekernels", "predict", "texts.tkm", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        print(line, file=job.stdin, flush=True)
        assert job.stdout.readline() == "music\n"


@pytest.mark.parametrize(("top", "row"), [("body", "{text}"), ("name,body", "q{n},{text}")])
def test_a_header_of_unknown_names_gets_no_answer(cli, said, write, top, row):
    write("a.csv", "\n".join([top, *(row.format(n=n, text=TEXTS[n]) for n in range(4))]))
    assert "--header or --no-header" in said("predict texts.tkm a.csv", 1)
    assert cli("predict texts.tkm a.csv --header").split() == LABELS


def test_the_columns_taken_are_told(said, write):
    write("a.csv", PAIRS)
    # Without a kernel for single texts, the two columns would be taken for a pair.
    asked = said("train a.csv --kernel spectrum -o m.tkm", 1)
    assert "'question', 'sentence': name it with --input-column" in asked
    assert said("train a.csv --input-column sentence -o m.tkm") == (
        "treekernels: reading a.csv: inputs from column 'sentence'; labels from column 'label'; "
        "not column 'question'\n"
    )
    assert "name it with --input-column" in said("predict m.tkm a.csv", 1)


@pytest.mark.parametrize(
    ("flags", "kernel"),
    [
        (
            "question --input-column sentence --kernel text",
            tk.TextKernel().on("question") + tk.TextKernel().on("sentence"),
        ),
        (
            "0 --input-column 1 --kernel spectrum",
            tk.SpectrumKernel().on(0) + tk.SpectrumKernel().on(1),
        ),
    ],
)
def test_several_input_columns_are_all_used(cli, write, flags, kernel):
    write("a.csv", PAIRS)
    cli(f"train a.csv --input-column {flags} -o m.tkm")
    assert tk.load("m.tkm").kernel == kernel
    assert cli("predict m.tkm a.csv").split() == LABELS


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict texts.tkm a.csv --input-column 0 --input-column 1", "--input-column once"),
        ("gram a.csv --input-column 0 --input-column 0", "named twice"),
        ("train a.csv -o m --label-column 0 --label-column 2", "--label-column once"),
        (
            "gram a.csv --kernel spectrum:question --input-column question --input-column sentence",
            "the kernel reads the columns 'question', but",
        ),
    ],
)
def test_no_column_is_dropped(said, write, command, message):
    write("a.csv", PAIRS)
    assert message in said(command, 1)


@pytest.mark.filterwarnings("default")
def test_one_class_under_two_spellings(cli, said, write):
    def table(name, labels):
        write(name, "label,text\n" + "".join(map("{},{}\n".format, labels.split(), TEXTS)))

    table("a.csv", "1 0.0 1.0 0.0")
    cli("train a.csv -o m.tkm")
    assert tk.load("m.tkm").classes_.tolist() == ["0.0", "1"]
    table("b.csv", "+1 0 1.00 0")
    assert "(4 of 4)" in cli("evaluate m.tkm b.csv")
    table("c.csv", "01 0 01 0")
    assert "the model has no class 01" in said("evaluate m.tkm c.csv")
    table("d.csv", "1.1 1.10 1.1 1.10")
    assert "'1.1' and '1.10' are two classes" in said("train d.csv -o m.tkm")
    assert "(4 of 4)" in cli("evaluate m.tkm d.csv")


@pytest.mark.parametrize(
    ("letters", "length", "kernel"),
    [
        ("ACGT", 30, tk.GappedKmerKernel()),
        ("ACGT", 8, tk.MismatchKernel(alphabet="dna")),
        ("ACGU", 30, tk.MismatchKernel(alphabet="ACGU")),
        ("acdefghiklmnpqrstvwy", 12, tk.MismatchKernel()),
    ],
)
def test_a_table_of_sequences_is_no_text(cli, write, letters, length, kernel):
    generator = random.Random(0)
    X = ["".join(generator.choices(letters, k=length)) for _ in range(10)]
    write("a.csv", "name,bases,label\n" + "".join(f"s{n},{X[n]} ,{n % 2}\n" for n in range(10)))
    cli("train a.csv -o m.tkm")
    assert tk.load("m.tkm").kernel == kernel
    write("other_case.txt", "\n".join(X).swapcase())
    write("fasta.txt", "".join(f">s\n{x}\n" for x in X))
    expected = scores(cli("predict m.tkm a.csv --scores"))
    for name in ("other_case.txt", "fasta.txt"):
        np.testing.assert_allclose(scores(cli(f"predict m.tkm {name} --scores")), expected)


@pytest.mark.parametrize(
    ("first", "others", "kind"),
    [
        ("e1 e2 i", "e1 e2", tk.RelationClassifier),
        ("e1 e2 i", "e1 e2 i", tk.RelationClassifier),
        ("head tail i", "head tail", tk.RelationClassifier),
        ("b i", "", tk.SVC),
    ],
)
def test_no_single_row_decides_on_relations(cli, write, first, others, kind):
    def sentence(label, marks):
        notes = [f"Entity={name}" for name in marks.split()] + ["_"] * 3
        rows = (f"{n + 1}\t{label}\t_\tX\tX\t_\t{n}\tdep\t_\t{notes[n]}\n" for n in range(3))
        return f"# label = {label}\n{''.join(rows)}\n"

    write("a.conllu", "".join(map(sentence, "abababab", [first] + [others] * 7)))
    cli("train a.conllu -o m.tkm")
    assert type(tk.load("m.tkm")) is kind


PROGRAMS = [
    "def f(xs):\n    for x in xs:\n\n        print(x)\n",
    'class A:\n\tdef g(self):\n\t\treturn "a"\n',
] * 2


@pytest.fixture
def programs_model(write):
    for number, (program, label) in enumerate(zip(PROGRAMS, LABELS, strict=True)):
        Path("src", label).mkdir(parents=True, exist_ok=True)
        write(f"src/{label}/{number}.py", program.replace("\n", "\r\n"))
    kernel = tk.PartialTreeKernel().of(tk.encoders.Source("python"))
    tk.save(model := tk.SVC(kernel, C=10).fit(PROGRAMS, LABELS), "programs.tkm")
    return model


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
def test_a_program_in_a_cell_keeps_its_layout(cli, programs_model, name, separator):
    pd.DataFrame({"code": PROGRAMS, "label": LABELS}).to_csv(name, sep=separator)
    assert "Source(language='python')" in cli(f"train {name} --source python -o m.tkm")
    expected = programs_model.decision_function(PROGRAMS).tolist()
    assert scores(cli(f"predict m.tkm {name} --scores")) == expected


@pytest.mark.filterwarnings("default")
@pytest.mark.usefixtures("programs_model")
def test_each_source_file_gets_a_named_answer(write, capsys, monkeypatch):
    def run(command):
        assert main(command.split()) == 0
        out, err = capsys.readouterr()
        return [line.replace("\\", "/").split("\t") for line in out.splitlines()], err

    write("src/Other.java", "class A {}")
    files = ["src/food/1.py", "src/food/3.py", "src/music/0.py", "src/music/2.py"]
    answers = [[name, name.split("/")[1]] for name in files]
    rows, told = run("predict programs.tkm src")
    assert rows == answers
    assert "Other.java" in told
    assert "read 4 files; skipped 1 file" in told
    assert run("predict programs.tkm src/food src/music/0.py")[0] == answers[:3]
    assert run("predict programs.tkm src/food/1.py")[0] == answers[:1]
    assert run("search src --source python -k 1")[0][0] == [files[0], "1", files[1]]
    assert np.shape(run("gram src src/food --source python")[0]) == (4, 2)
    run("train src/food --negatives src/music --source python -o m.tkm")
    assert "(4 of 4)" in run("evaluate m.tkm src/food --negatives src/music")[0][0][0]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PROGRAMS[1].encode())))
    assert run("predict programs.tkm -")[0] == [["food"]]


@pytest.mark.usefixtures("programs_model")
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train src --source python -o m.tkm", "give a table, or else --negatives"),
        ("evaluate programs.tkm src", "give a table, or else --negatives"),
        ("predict texts.tkm src", "name one file of examples"),
        ("gram src", "--source"),
        ("gram src --source python --parse x", "not both"),
    ],
)
def test_folders_that_cannot_be_read(said, command, message):
    assert message in said(command, 1)
