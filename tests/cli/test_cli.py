import io
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import treekernels as tk
from released import FOLDER
from samples import COLUMNS_TAKEN
from treekernels.cli import main


@pytest.fixture
def files(tmp_path, monkeypatch, write, questions, model):
    monkeypatch.chdir(tmp_path)
    write("train.tsv", "".join(f"{y}\t{x}\n" for x, y in zip(*questions, strict=True)))
    write("trees.mrg", "\n".join(str(x).replace(" (VP", "\n (VP") for x in questions[0]))
    tk.save(model, "model.tkm")


pytestmark = pytest.mark.usefixtures("files")


def test_train_equals_the_library(cli, model):
    assert "classes:         3" in cli("train train.tsv --kernel ptk -o new.tkm")
    assert_array_equal(tk.load("new.tkm").dual_coef_, model.dual_coef_)


def test_flags_reach_the_model(cli):
    cli("train train.tsv --kernel sst --lam 0.7 --leaves -C 3 --loss squared_hinge -o new.tkm")
    info = cli("info new.tkm")
    for shown in ("lam=0.7, leaves=True", "3.0", "squared_hinge", "HUM, LOC, NUM"):
        assert shown in info


@pytest.mark.parametrize("name", ["train.tsv", "trees.mrg"])
def test_predict_from_a_file_or_standard_input(cli, name, model, questions, monkeypatch, tmp_path):
    assert cli(f"predict model.tkm {name}").split() == questions[1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    scores = np.loadtxt(cli("predict model.tkm - --scores").splitlines(), usecols=(1, 2, 3))
    assert_array_equal(scores, model.decision_function(questions[0]))


def test_predict_answers_before_its_input_ends(questions):
    command = [sys.executable, "-m", "treekernels", "predict", "model.tkm", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        for tree, label in list(zip(*questions, strict=True))[:3]:
            print(tree, file=job.stdin, flush=True)
            assert job.stdout.readline() == label + "\n"
    assert job.returncode == 0


def test_evaluate(cli, write, questions):
    X = questions[0]
    write("test.tsv", f"HUM\t{X[0]}\nHUM\t{X[1]}\nLOC\t{X[1]}\nNUM\t{X[2]}\n")
    report = cli("evaluate model.tkm test.tsv")
    assert report.startswith("accuracy: 75.00% (3 of 4)\nmacro F1: 77.78%")
    assert re.search(r"HUM +100.00% +50.00% +66.67% +2", report)


def test_evaluate_a_model_of_numeric_classes(cli, write):
    tk.save(tk.SVC(tk.SubtreeKernel()).fit(["(A b)", "(C d)"], [1, -1]), "signs.tkm")
    write("test.tsv", "+1\t(A b)\n-1\t(C d)\n")
    assert "(2 of 2)" in cli("evaluate signs.tkm test.tsv")


# An old index of functions warns of this as it loads, as tests/source checks.
@pytest.mark.filterwarnings("ignore:the index holds only the lines")
def test_info_on_every_kind_of_file(cli, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    for path in FOLDER.glob("*-v2.tkm"):
        assert re.fullmatch(r"(?s)model: +\w+\n.*examples held: +\d+\n", cli(f"info {path}"))
    for part in (model.scorer_, model.kernel, tk.load_scorer(FOLDER / "tagger-crf-v2.tkm")):
        tk.save(part, "part.tkm")
        assert " at 0x" not in (printed := cli("info part.tkm"))
        assert ("lam" in printed) == (part in (model.scorer_, model.kernel))


def test_help_names_what_a_flag_takes(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    printed = capsys.readouterr().out
    for flag in ("--parse MODEL", "--source LANGUAGE", "--similarity FILE", "--depth N"):
        assert flag in printed


def test_gram(cli, questions):
    X = questions[0]
    printed = cli("gram trees.mrg --kernel sst --no-normalize")
    assert_array_equal(np.loadtxt(printed.splitlines()), tk.SubsetTreeKernel(normalize=False)(X))
    cli("gram trees.mrg train.tsv -o gram.npy")
    assert_array_equal(np.load("gram.npy"), tk.PartialTreeKernel()(X, list(X)))


def test_progress_shows_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for command in ("train train.tsv -o new.tkm", "predict new.tkm trees.mrg", "gram trees.mrg"):
        assert main(command.split()) == 0
        assert re.search(r"100%|120 examples", capsys.readouterr().err)
    assert not tk.load("new.tkm").verbose


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.tsv -o new.tkm", "missing.tsv: No such file"),
        ("train empty.tsv -o new.tkm", "empty.tsv holds no examples"),
        ("train broken.tsv -o new.tkm", "broken.tsv, line 2, column 3: unbalanced"),
        ("train trees.mrg -o new.tkm", "without labels"),
        ("train train.tsv -o new.tkm --lam 0", "lam must be greater than 0"),
        ("train train.tsv -o new.tkm --kernel sst --mu 1", "--mu does not apply to sst"),
        ("train train.tsv -o nowhere/new.tkm", "there is no folder nowhere"),
        ("train train.tsv -o train.tsv", "also the input"),
        ("predict train.tsv trees.mrg", "not a treekernels model file"),
        ("predict model.tkm model.tkm", "is not utf-8 text"),
    ],
)
def test_bad_input_gives_one_message(command, message, write, capsys):
    write("empty.tsv", "")
    write("broken.tsv", "a\t(A b)\nb\t(A b\n")
    assert main(command.split()) == 1
    out, err = capsys.readouterr()
    assert out == ""
    # The columns that it took are named before the rows are read, and so before their error.
    assert re.fullmatch(f"({COLUMNS_TAKEN})?treekernels: error: .*{message}.*\n", err)


def test_the_demo_beats_its_baseline(cli):
    report = cli("demo")
    accuracy, baseline = map(float, re.findall(r"([\d.]+)%", report))
    assert accuracy > 2 * baseline
    assert "trees a second" in report
    same, others = map(int, re.findall(r"labels unchanged: +(\d+) of (\d+)", report)[0])
    assert same >= 0.99 * others
    assert "The model says asyncio" in report
    assert "(Await)" in report


TK_ROWS = "1 |BT| (A b) |ET| 1:1 |EV|\n-1 |BT| (A c) |ET| 2:1 |EV|\n"
KELP_ROWS = "".join(f"{y} |BT:t| (A {y}) |ET| |BV:v| {y}:1 |EV| |BS:s| {y} |ES|\n" for y in "xy")
SST, LINEAR = tk.SubsetTreeKernel(), tk.LinearKernel()


@pytest.mark.parametrize(
    ("name", "rows", "flags", "kernel"),
    [
        ("a.dat", "+1 1:1\n-1 2:1\n", "", LINEAR),
        ("a.dat", "+1 1:1\n-1 2:1\n", "--kernel rbf --gamma 2", tk.RBFKernel(2)),
        ("a.tsv", "x\t(b\ny\t(c\n", "--kernel spectrum --length 2", tk.SpectrumKernel(2)),
        (
            "a.dat",
            TK_ROWS,
            "--kernel sst+0.5*linear",
            tk.ForestKernel(SST).on("trees") + 0.5 * tk.ForestKernel(LINEAR).on("vectors"),
        ),
        (
            "a.klp",
            KELP_ROWS,
            "--kernel sst*subsequence+linear:v",
            SST.on("t") * tk.SubsequenceKernel().on("s") + LINEAR.on("v"),
        ),
        (
            "a.csv",
            "label,trees,text\nx,(A b),b\ny,(A c),c\n",
            "--kernel sst:trees+subsequence:text",
            SST.on("trees") + tk.SubsequenceKernel().on("text"),
        ),
    ],
)
def test_every_format_and_combination(cli, write, name, rows, flags, kernel):
    write(name, rows)
    cli(f"train {name} {flags} -o new.tkm")
    assert tk.load("new.tkm").kernel == kernel
    assert "(2 of 2)" in cli(f"evaluate new.tkm {name}")
    assert len(cli(f"gram {name} {flags}").split()) == 4


def test_a_test_file_of_another_width(cli, write):
    write("a.dat", "+1 1:1\n-1 2:1\n")
    write("b.dat", "0 1:1 7:1\n")
    cli("train a.dat -o new.tkm")
    assert cli("predict new.tkm b.dat") == "1\n"
    assert cli("gram b.dat a.dat") == "1.0\t0.0\n"


def test_word_vectors_and_conllu(cli, write):
    write("v.txt", "cat 1 0\nkitten 1 0.1\ncar 0 1\n")
    write("a.tsv", "pet\t(LEX##cat::n)\nthing\t(LEX##car::n)\n")
    write("a.conllu", "1\tKitten\t_\tNOUN\t_\t_\t0\troot\t_\t_\n")
    words = "--similarity v.txt --word-pattern LEX##(?P<word>.+)::."
    cli(f"train a.tsv --kernel sptk {words} -o new.tkm")
    assert cli("predict new.tkm a.conllu --style loct") == "pet\n"


@pytest.mark.parametrize("method", ["ava", "ecoc --decoding hamming", "joint --slack max"])
def test_multiclass_methods(cli, method):
    cli(f"train train.tsv --multiclass {method} -o new.tkm")
    assert "(120 of 120)" in cli("evaluate new.tkm train.tsv")
    assert method.split()[-1] in cli("info new.tkm")


def test_regression(cli, write):
    write("a.tsv", "1.5\t(A b)\n-2\t(C d)\n")
    cli("train a.tsv --task regression --epsilon 0.25 -o new.tkm")
    assert np.loadtxt(cli("predict new.tkm a.tsv").split()) == pytest.approx([1.25, -1.75])
    assert re.match(r"MAE: +0.25\n", cli("evaluate new.tkm a.tsv"))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("a.txt", "1 qid:1 1:2\n0 qid:1 1:1\n2 qid:2 1:-1\n1 qid:2 1:-2\n"),
        ("a.csv", "qid,label,tree\nq,1,(A b)\nq,0,(A c)\nr,2,(B b)\nr,1,(B c)\n"),
    ],
)
def test_ranking(cli, write, name, rows):
    write(name, rows)
    cli(f"train {name} --task ranking -o new.tkm")
    scores = np.loadtxt(cli(f"predict new.tkm {name}").split())
    assert (scores[::2] > scores[1::2]).all()
    assert re.fullmatch(r"MAP: +1\nMRR: +1\nNDCG: +1\n.*: 2\n", cli(f"evaluate new.tkm {name}"))


def test_unlabelled_text_keeps_its_commas(cli, write):
    write("a.tsv", "x\taaa, b\ny\tb\n")
    write("texts", "aaa, b\nb\n")
    cli("train a.tsv --kernel spectrum --length 1 -o new.tkm.gz")
    assert cli("predict new.tkm.gz texts") == "x\ny\n"


@pytest.fixture
def texts(write, questions):
    """Questions as a spreadsheet holds them."""
    rows = [
        (" ".join(x.leaves()).capitalize() + ", then?", y) for x, y in zip(*questions, strict=True)
    ]
    write("texts.csv", "utterance,intent\r\n" + "".join(f'"{x}",{y}\r\n' for x, y in rows))
    return [x for x, _ in rows], [y for _, y in rows]


def test_from_texts_to_probabilities_and_a_page(cli, texts, write):
    report = cli("train texts.csv --probability -o new.tkm")
    assert "TextKernel()" in report
    write("new.txt", "WHO is <b>, then?\nwhere\n")
    lines = cli("predict new.tkm new.txt --probabilities").splitlines()
    assert [line.split()[0] for line in lines] == ["HUM", "LOC"]
    expected = tk.load("new.tkm").predict_proba(["WHO is <b>, then?", "where"])
    assert_array_equal(np.loadtxt(lines, usecols=(1, 2, 3)), expected)
    page = cli("explain new.tkm new.txt")
    assert ">WHO is &lt;b&gt;, then?" in re.sub("</?span.*?>", "", page)
    assert "<code>who</code>" in page


@pytest.mark.parametrize(
    ("flags", "kernel"),
    [
        ("--tokens characters", tk.SpectrumKernel(5, min_length=1)),
        ("--length 3", tk.SpectrumKernel(3, min_length=1, tokens="words")),
        ("--kernel spectrum", tk.SpectrumKernel()),
        ("--kernel subsequence --tokens words", tk.SubsequenceKernel(tokens="words")),
        ("--kernel spectrum --gaussian 2", tk.SpectrumKernel().gaussian(2)),
    ],
)
def test_the_kernel_for_texts(cli, texts, flags, kernel):
    cli(f"train texts.csv {flags} -o new.tkm")
    assert tk.load("new.tkm").kernel == kernel
    assert cli("predict new.tkm texts.csv").split() == texts[1]


def test_a_column_without_any_text_is_refused(write, capsys):
    write("empty.csv", "text,label\n,a\n,b\n")
    assert main(["train", "empty.csv", "-o", "new.tkm"]) != 0
    assert "every text of empty.csv is empty" in capsys.readouterr().err


def test_an_empty_text_keeps_its_row(cli, texts, write):
    cli("train texts.csv -o new.tkm")
    write("new.csv", 'text\nwho\n""\n\nwhere\n\n')
    assert cli("predict new.tkm new.csv").split()[::3] == ["HUM", "LOC"]


def test_texts_without_spaces_are_read_by_characters(cli, write):
    write("chinese.tsv", "a\t今天天气很好\nb\t播放一些音乐\n")
    cli("train chinese.tsv -o new.tkm")
    assert cli("predict new.tkm " + str(write("new.txt", "好冷\n音响\n"))).split() == ["a", "b"]


def test_fragments(cli, questions):
    X, y = questions
    cli("train train.tsv --kernel fragments --depth 2 --idf 1 -o new.tkm")
    vectors = tk.FragmentVectorizer(2, idf=1).fit_transform(X)
    expected = tk.SVC(tk.LinearKernel(), C=3, loss="squared_hinge").fit(vectors, y)
    scores = np.loadtxt(cli("predict new.tkm trees.mrg --scores").splitlines(), usecols=(1, 2, 3))
    assert scores == pytest.approx(expected.decision_function(vectors), abs=1e-9)
    assert cli("explain new.tkm trees.mrg --limit 200 -n 2").count("<svg") == 3 * len(X)
    gram = np.loadtxt(cli("gram trees.mrg --kernel fragments --depth 2 --idf 1").splitlines())
    assert gram == pytest.approx((vectors @ vectors.T).toarray())
    assert cli("search trees.mrg trees.mrg --kernel fragments -k 1").startswith("1\t1\t1\n")


def test_tuning_prints_its_table_and_keeps_what_flags_set(cli, questions):
    report = cli("train train.tsv --tune --mu 0.3 --loss squared_hinge -o new.tkm")
    header, *rows = (line.split() for line in report.split("\n\n")[0].splitlines())
    assert (header, len(rows)) == (["C", "lam", "accuracy", "±"], 12)
    [best] = [row for row in rows if row[-1] == "best"]
    model = tk.load("new.tkm")
    assert [model.C, model.kernel.lam] == list(map(float, best[:2]))
    assert (model.kernel.mu, model.loss) == (0.3, "squared_hinge")


def test_outliers(cli, questions):
    cli("train trees.mrg --task outliers --nu 0.2 -o new.tkm")
    expected = tk.OneClassSVM(tk.PartialTreeKernel(), nu=0.2).fit(questions[0])
    printed = np.loadtxt(cli("predict new.tkm trees.mrg --scores").splitlines())
    assert_array_equal(printed[:, 0], expected.predict(questions[0]))
    assert_array_equal(printed[:, 1], expected.decision_function(questions[0]))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict model.tkm trees.mrg --probabilities", "train with --probability"),
        ("train train.tsv --tokens words --kernel ptk -o new.tkm", "--tokens does not apply"),
        ("train train.tsv --tune --multiclass joint -o new.tkm", "--tune applies"),
        ("train texts.csv --kernel linear -o new.tkm", "the kernel takes vectors"),
        ("train texts.csv --kernel fragments -o new.tkm", "expected '('"),
    ],
)
def test_flags_that_do_not_fit(command, message, texts, capsys):
    assert main(command.split()) != 0
    assert message in capsys.readouterr().err
