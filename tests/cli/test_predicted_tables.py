"""`predict` gives a table's rows back as they were, each with its one answer."""

import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import treekernels as tk
from treekernels.cli import main
from treekernels.formats import table_writers, text, typed_rows
from treekernels.formats.records import LabelSet

TEXTS = ["play some jazz", "book a table", "play it again", "book two seats"]
LABELS = ["music", "food", "music", "food"]
WORDS = tk.SpectrumKernel(2, min_length=1, tokens="words")
FORMATS = ["csv", "tsv", "jsonl", "parquet"]

pytestmark = pytest.mark.filterwarnings("always::UserWarning")  # Commands print them.


@pytest.fixture(autouse=True)
def texts_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tk.save(model := tk.SVC(WORDS, C=10).fit(TEXTS, LABELS), "m.tkm")
    return model


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 37)
    monkeypatch.setattr(typed_rows, "_BLOCK_ROWS", 2)
    monkeypatch.setattr(table_writers, "_ROW_GROUP_BYTES", 100)


def save(name, records):
    if name.endswith("parquet"):
        pq.write_table(pa.Table.from_pylist(records), name)
        return
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        if name.endswith("jsonl"):
            file.writelines(json.dumps(record) + "\n" for record in records)
        else:
            writer = csv.writer(file, delimiter="," if name.endswith("csv") else "\t")
            writer.writerows([records[0], *map(dict.values, records)])


def read(name):
    if name.endswith("parquet"):
        return pq.read_table(name).to_pylist()
    with Path(name).open(newline="", encoding="utf-8") as file:
        if name.endswith("jsonl"):
            return list(map(json.loads, file))
        return list(csv.DictReader(file, delimiter="," if name.endswith("csv") else "\t"))


def predicted(name, content, flags="", output=None):
    Path(name).write_bytes(content.encode())
    output = output or f"out{Path(name).suffix}"
    assert main(f"predict m.tkm {name} -o {output} {flags}".split()) == 0
    return Path(output).read_bytes().decode(errors="replace")


@pytest.mark.parametrize("source", FORMATS)
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(notes=st.lists(st.text('a0 ,;"\t\n\ré\u2028', max_size=6), min_size=1, max_size=6))
def test_every_cell_comes_back_in_every_format(source, notes, texts_model, small_blocks):
    # TSV is ambiguous where the lines of a quoted cell are whole rows as they stand.
    assume(source != "tsv" or not any("\t" in note and {*note} & {*"\r\n"} for note in notes))
    texts = [*TEXTS, "", "play\nbook"][: len(notes)]
    rows = [{"id": f"00{n}", "note": notes[n], "text": texts[n]} for n in range(len(notes))]
    save(f"in.{source}", rows)
    for target in FORMATS:
        command = f"predict m.tkm in.{source} --input-column text --scores -o out.{target}"
        assert main(command.split()) == 0
        is_typed = target in ("jsonl", "parquet")
        for row, found in zip(rows, read(f"out.{target}"), strict=True):
            answer = [None if is_typed else ""] * 2
            if row["text"]:
                score = texts_model.decision_function([row["text"]]).item()
                answer = [texts_model.predict([row["text"]])[0], score if is_typed else repr(score)]
            assert found == row | dict(zip(["prediction", "score_music"], answer, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.csv",
            '\ufeff"id";text\r\n"007"; play\r\n\r\n;\r\n=1+1;"book\r\n""it"""\r\n8;',
            '\ufeff"id";text;prediction\n"007"; play;music\n=1+1;"book\r\n""it""";food\n8;;\n',
        ),
        ("a.csv", "id,text,,\r1,play,,\r2,book", "id,text,prediction\n1,play,music\n2,book,food\n"),
        ("a.csv", "text\nplay\n\nbook\n\n", "text,prediction\nplay,music\n,\nbook,food\n"),
        ("a.tsv", '1\t"play jazz\n2\tbook it\n', '1\t"play jazz\tmusic\n2\tbook it\tfood\n'),
        (
            "a.tsv",
            '"label"\t"text"\n"1"\t"x"\t"play"\n"2"\t"x"\t"book"\n',
            '\tlabel\ttext\tprediction\n"1"\t"x"\t"play"\tmusic\n"2"\t"x"\t"book"\tfood\n',
        ),
        (
            "a.jsonl",
            '{"text":"play","n":1.10,"m":{"a":[1e400,"\\u00e9"]} }\r\n\n{}\n{"text":null}',
            '{"text":"play","n":1.10,"m":{"a":[1e400,"\\u00e9"]}, "prediction": "music"}\n'
            '{"prediction": null}\n{"text":null, "prediction": null}\n',
        ),
    ],
)
def test_rows_that_keep_their_format_are_copied_as_typed(name, content, expected):
    assert predicted(name, content) == expected


def test_parquet_keeps_its_types_and_other_formats_its_values(small_blocks):
    columns = {
        "id": pa.array([2**63 + 1, None, 3], pa.uint64()),
        "text": pa.array(["play", None, "book"]).dictionary_encode(),
        "price": pa.array([Decimal("1.10"), None, None]),
        "day": pa.array([date(2020, 1, 2), None, None]),
        "at": pa.array([datetime(2020, 1, 2, 3), None, None], pa.timestamp("ms")),
        "blob": pa.array([b"\xff\x00", None, None]),
        "nested": pa.array([{"a": [0.5, float("inf")], "b": True}, None, None]),
    }
    pq.write_table(table := pa.table(columns, metadata={"by": "me"}), "in.parquet")
    for format in FORMATS:
        assert main(f"predict m.tkm in.parquet --input-column text -o o.{format}".split()) == 0
    found = pq.read_table("o.parquet")
    assert found.drop_columns("prediction").to_pylist() == table.to_pylist()
    assert found.schema.types == [*pq.read_schema("in.parquet").types, pa.string()]
    assert found.schema.metadata == {b"by": b"me"}
    assert found["prediction"].to_pylist() == ["music", None, "food"]
    texts = ["play", "1.10", "2020-01-02", "2020-01-02T03:00:00", "/wA="]
    nested = {"a": [0.5, "inf"], "b": True}
    assert [*read("o.jsonl")[0].values()] == [2**63 + 1, *texts, nested, "music"]
    assert [*read("o.csv")[0].values()] == [str(2**63 + 1), *texts, json.dumps(nested), "music"]


LATE = (
    '{"text": "play", "n": 1, "mixed": 1, "deep": {"a": 1}, "none": {}, "cut": "\\ud83d"}\n' * 3
    + '{"text": "book", "n": 1.50, "mixed": "x", "deep": {"b": [true]}, "prediction": false}\n'
)


def test_late_keys_and_types_of_json_are_kept(small_blocks):
    last = predicted("a.jsonl", LATE, "--input-column text", "o.csv").splitlines()[-1]
    assert last == 'book,1.50,x,"{""b"": [true]}",,,false,food'
    predicted("a.jsonl", LATE, "--input-column text", "o.parquet")
    assert [[*row.values()] for row in read("o.parquet")[2:]] == [
        ["play", 1.0, "1", {"a": 1, "b": None}, "{}", "\\ud83d", None, "music"],
        ["book", 1.5, "x", {"a": None, "b": [True]}, None, None, False, "food"],
    ]
    found = predicted("a.jsonl", LATE, "--input-column text")
    assert found.endswith('"prediction": false, "prediction_2": "food"}\n')


@pytest.mark.parametrize(
    ("format", "last", "message"),
    [
        *((format, '"prediction": 1', "line 9 has the key 'prediction'") for format in FORMATS),
        ("parquet", '"n": 1.5', "'n' has"),
        ("parquet", '"n": "x"', "'n' has"),
        ("parquet", '"deep": {"b": 1}', "'deep' has"),
    ],
)
def test_from_a_pipe_they_are_refused(format, last, message, small_blocks, monkeypatch, capsys):
    lines = '{"text": "play", "n": 1, "deep": {"a": 1}}\n' * 8 + f'{{"text": "book", {last}}}\n'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert main(f"predict m.tkm - -o out.{format}".split()) == 1
    assert message in (said := capsys.readouterr().err)
    assert "not through a pipe" in said
    assert not Path(f"out.{format}").exists()


def test_names_that_are_taken(capsys):
    content = "text,Prediction,score_music_2,a,a,\nplay,1,2,3,4,5\nbook,1,2,3,4,5\n"
    header = predicted("a.csv", content, "--scores").splitlines()[0]
    assert header == "text,Prediction,score_music_2,a,a,,prediction_3,score_music_3"
    assert "these end in _3" in capsys.readouterr().err
    predicted("a.csv", content, output="o.jsonl")
    assert [*read("o.jsonl")[0]][3:] == ["a", "a_2", "column_5", "prediction_2"]


def test_a_title_is_not_answered_as_a_row(write, capsys):
    write("a.csv", "May's report,,\n,,\nid,text,note\n1,play some jazz,x\n2,book a table,y\n")
    assert main(["predict", "m.tkm", "a.csv", "-o", "o.csv"]) == 1
    assert "line 3: this looks like the header" in capsys.readouterr().err


def test_text_that_enters_a_csv_stays_text(capsys):
    tk.save(tk.SVC(WORDS).fit(TEXTS, ["=A1", "-1"] * 2), "m.tkm")
    content = '{"text": "@me play", "=k": -5}\n{"text": " +book", "=k": "-2.5"}\n'
    found = predicted("a.jsonl", content, output="o.csv")
    assert found == "text,'=k,prediction\n'@me play,-5,'=A1\n' +book,-2.5,-1\n"
    assert "4 text(s) got a ' in front" in capsys.readouterr().err


@pytest.mark.parametrize("format", FORMATS)
def test_blank_trees_have_no_answer_and_a_broken_one_leaves_the_old_file(
    format, model, questions, small_blocks, capsys
):
    tk.save(model, "m.tkm")
    trees = [str(questions[0][0]), "", " ", "", str(questions[0][1])]
    save(f"a.{format}", [{"id": str(n), "tree": tree} for n, tree in enumerate(trees)])
    command = f"predict m.tkm a.{format} --input-column tree -o o.{format}".split()
    assert main(command) == 0
    first, last = model.predict(questions[0][:2])
    assert [row["prediction"] or None for row in read(f"o.{format}")] == [first, *[None] * 3, last]
    assert "3 example(s) got no answer" in capsys.readouterr().err
    old = Path(f"o.{format}").read_bytes()
    save(f"a.{format}", [{"id": "1", "tree": tree} for tree in [*trees, "(S (a"]])
    assert main(command) == 1
    assert Path(f"o.{format}").read_bytes() == old
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize(
    ("learner", "y", "names"),
    [
        (tk.SVC(WORDS), [3, 4, 5, 3], ["score_3", "score_4", "score_5"]),
        (tk.SVC(WORDS), [LabelSet("ab"), LabelSet("b")] * 2, ["score_a", "score_b"]),
        (tk.SVC(WORDS), np.array([[1, 0], [0, 1]] * 2), ["score_0", "score_1"]),
        (tk.SVR(WORDS), [1.0, 2.0, 3.0, 4.0], []),
        (tk.OneClassSVM(WORDS), None, ["score"]),
    ],
)
@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_every_kind_of_answer_has_its_type(learner, y, names, format):
    tk.save(learner.fit(TEXTS, y), "m.tkm")
    predicted("a.txt", "\n".join(TEXTS), "--scores", f"o.{format}")
    rows = read(f"o.{format}")
    assert [*rows[0]] == ["text", "prediction", *names]
    expected = json.loads(json.dumps(learner.predict(TEXTS).tolist()))
    assert repr([row["prediction"] for row in rows]) == repr(expected)
    if names:
        scores = [[row[name] for name in names] for row in rows]
        assert scores == learner.decision_function(TEXTS).reshape(4, -1).tolist()


def test_probabilities_and_named_sequences():
    X = [f"{start}{'ACGT'[n % 4] * 3}" for start in ("AAAAAC", "GGGTGG") for n in range(10)]
    model = tk.SVC(tk.MismatchKernel(4, alphabet="dna"), probability=True).fit(
        X, ["a"] * 10 + ["g"] * 10
    )
    tk.save(model, "m.tkm")
    found = predicted("a.fa", ">x,1\nAAAAAC\n>y\nNNNNNN\n", "--probabilities", "o.csv")
    a, g = model.predict_proba(["AAAAAC"])[0].tolist()
    assert found == f'name,prediction,probability_a,probability_g\n"x,1",a,{a},{g}\ny,,,\n'


def test_other_outputs(cli, capsys):
    assert predicted("a.csv", "id,text\n1,play\n2,book\n", output="o.txt") == "music\nfood\n"
    table = "id,text,prediction\n1,play,music\n2,book,food\n"
    assert cli("predict m.tkm a.csv --output-format csv") == table
    cli("predict m.tkm a.csv -o o.csv.gz")
    assert gzip.decompress(Path("o.csv.gz").read_bytes()).decode() == table
    for flags, message in [
        ("a.csv -o a.csv", "it is also the input"),
        ("a.csv -o o.xlsx", "name a .csv"),
        ("absent.csv -o o.csv", "absent.csv: No such file"),
    ]:
        assert main(f"predict m.tkm {flags}".split()) == 1
        assert message in capsys.readouterr().err


def test_a_pipe_gets_each_row_back_before_the_next_is_sent():
    command = [sys.executable, "-m", "treekernels", "predict", "m.tkm", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--output-format", "jsonl"], **pipes) as process:
        for words, label in zip(TEXTS, LABELS, strict=True):
            print(json.dumps({"text": words}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline()) == {"text": words, "prediction": label}
