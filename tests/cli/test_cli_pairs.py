"""Tables with two columns of texts."""

import csv
import io

import pytest
from numpy.testing import assert_allclose

import treekernels as tk
from samples import ANSWERS
from treekernels.cli import main

pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
PAIRS, LABELS = [row[:2] for row in ANSWERS], [row[2] for row in ANSWERS]


def table(header, rows, **options):
    csv.writer(text := io.StringIO(), **options).writerows([header, *rows] if header else rows)
    return text.getvalue()


@pytest.fixture
def trained(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.csv", table(["question", "answer", "label"], ANSWERS))
    assert "PairKernel()" in cli("train train.csv --task ranking -o m.tkm")
    return tk.load_scorer("m.tkm").predict(PAIRS)


def test_a_ranker_is_that_of_python(trained, cli):
    assert_allclose(trained, tk.RankSVM(tk.PairKernel()).fit(PAIRS, LABELS).predict(PAIRS))
    assert "queries with a relevant item: 6" in " ".join(cli("evaluate m.tkm train.csv").split())
    page = cli("explain m.tkm train.csv --limit 12")
    assert page.count("<section>") == 12
    assert "<u><b>Hamlet</b></u><sup>2</sup>" in page


@pytest.mark.parametrize(
    ("header", "order"),
    [
        (["answer", "label", "question"], [1, 2, 0]),
        (["question", "candidate"], [0, 1]),
        (["premise", "hypothesis"], [0, 1]),
        (None, [0, 1]),
        (None, [0, 1, 2]),
    ],
)
def test_a_model_finds_its_columns(trained, cli, write, header, order):
    rows = [[row[at] for at in order] for row in ANSWERS]
    write("new.txt", table(header, rows, delimiter="\t"))
    assert_allclose(list(map(float, cli("predict m.tkm new.txt").split())), trained)


@pytest.mark.parametrize(
    ("header", "order", "flags"),
    [
        (["Answer", "Question", "Label"], [1, 0, 2], ""),
        (None, [2, 0, 1], ""),
        (["b", "a", "c", "label"], [1, 0, 1, 2], "--input-column a --input-column b"),
        (["a", "b", "label"], [0, 1, 2], "--kernel pair --parse en_core_web_sm"),
    ],
)
def test_training_finds_the_pair(trained, cli, write, header, order, flags):
    write("other.csv", table(header, [[row[at] for at in order] for row in ANSWERS], delimiter=";"))
    cli(f"train other.csv --task ranking {flags} -o other.tkm")
    assert_allclose(tk.load_scorer("other.tkm").predict(PAIRS), trained)


def test_classes_numbers_and_options(trained, cli, minilm):
    cli(f"train train.csv --symmetric --pair-fragments --embedding {minilm} -o m.tkm")
    model = tk.load("m.tkm")
    assert (model.kernel, model.C) == (
        tk.PairKernel(embedding=minilm, symmetric=True, fragments=True),
        1,
    )
    cli("train train.csv --task regression -o m.tkm")
    assert "Pearson" in cli("evaluate m.tkm train.csv")


def test_a_column_may_name_the_queries(trained, cli, write):
    rows = [(*row, at // 4) for at, row in enumerate(ANSWERS)]
    write("grouped.csv", table(["question", "answer", "label", "qid"], rows))
    assert "relevant item: 3" in " ".join(cli("evaluate m.tkm grouped.csv").split())


@pytest.mark.filterwarnings("default:.*got NA")
def test_a_row_without_a_text(trained, write, capsys):
    write("gap.csv", table(["question", "answer", "label"], [*ANSWERS, ("Who is it?", "", 0)]))
    assert main(["train", "gap.csv", "-o", "other.tkm"]) != 0
    error = capsys.readouterr().err
    assert "14" in error
    assert "the text in column 'answer' is empty" in error
    assert main(["predict", "m.tkm", "gap.csv"]) == 0
    printed = capsys.readouterr()
    assert printed.out.split()[12:] == ["NA"]
    assert "1 example(s) got NA" in printed.err


def test_answers_of_one_word_are_not_dropped(trained, cli, write, capsys):
    rows = [(question, answer.split()[0], label) for question, answer, label in ANSWERS]
    write("short.csv", table(["question", "answer", "label"], rows))
    assert "PairKernel()" in cli("train short.csv --task ranking -o other.tkm")
    write("named.csv", table(["Frage", "Antwort", "label"], rows))
    assert (
        main(
            [
                "train",
                "named.csv",
                "--input-column",
                "Frage",
                "--task",
                "ranking",
                "-o",
                "other.tkm",
            ]
        )
        == 1
    )
    assert "--input-column twice" in capsys.readouterr().err


def test_a_pairs_text_has_no_marks(trained):
    [score] = tk.load_scorer("m.tkm").predict([("What is <e1>?", "Write <x>a</x> or <x>b</x>.")])
    assert abs(score) < 10


def test_one_text_is_no_pair(trained, write, capsys):
    write("single.csv", table(["text", "label"], [row[1:] for row in ANSWERS]))
    assert main(["predict", "m.tkm", "single.csv"]) != 0
    assert "expected two columns of texts" in capsys.readouterr().err


def test_python_reads_pairs_on_request(write):
    path = write("pairs.csv", table(["question", "answer", "label"], ANSWERS))
    assert tk.read_examples(path, content="pair").X == PAIRS
