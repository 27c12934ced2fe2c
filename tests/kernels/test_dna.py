"""FASTA, LS-GKM's models, and the command line on both."""

import gzip
import re
import warnings

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import treekernels as tk
from samples import LSGKM_MODEL as MODEL
from samples import dna_with_motif
from treekernels.cli import main
from treekernels.formats import text

FASTA = ">a first\nACGT\nacgN\n>b\n>a\nTT\n"


@pytest.mark.parametrize(
    "saved",
    [
        FASTA,
        FASTA.rstrip(),
        "\ufeff" + FASTA.replace("\n", "\r\n"),
        "; note\n\n" + FASTA.replace("\n", " \n\n").replace("CG", "C G"),
    ],
)
def test_fasta_as_people_save_it(saved, write, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 5)
    for path in (write("a.fa", saved), write("a.fa.gz", gzip.compress(saved.encode()))):
        found = tk.read_fasta(path)
        assert (found.X, found.names) == (["ACGTacgN", "", "TT"], ["a", "b", "a"])
    assert tk.read_examples(write("a.txt", saved.replace("C G", "CG"))).y.tolist() == [
        "a first",
        "b",
        "a",
    ]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "empty"),
        ("ACGT", "line 1.*header"),
        ("@a\nAC\n+\nII", "FASTQ"),
        (">a\nAC>b", "line 2.*line break"),
    ],
)
def test_what_is_no_fasta(saved, message, write):
    with pytest.raises(ValueError, match=message):
        tk.read_fasta(write("a.fa", saved))


def test_an_imported_model_scores_and_saves(write, tmp_path):
    tk.save(tk.load_lsgkm_model(write("m.txt", MODEL)), tmp_path / "m.tkm")
    scores = tk.load(tmp_path / "m.tkm").decision_function(["TTT", "CCA"])
    np.testing.assert_allclose(scores, [1.5, -2 / 3 - 0.5])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-2 CCC\n", "", "1 of its 2"),
        ("gkm_cnt", "other", "kernel_type"),
        ("CCC\n", "CC", "cut short"),
        (" ANA", " 1:2", "line 12"),
        ("gkm_cnt", "wgkm\nM 255\nH 5", "-M 254"),
        ("d 1\n", "", "lacks 'd'"),
        ("2 ANA", "nan A", "coefficients"),
        ("L 3", "x 3", "line 3"),
    ],
)
def test_a_damaged_model(old, new, message, write):
    with pytest.raises(ValueError, match=message):
        tk.load_lsgkm_model(write("m.txt", MODEL.replace(old, new)))


@pytest.mark.parametrize("name", ["t0", "t1", "t2", "t2-l10k6d4", "t3", "t4", "t5", "t6"])
def test_scores_and_optima_equal_lsgkms(name, data):
    folder = data / "lsgkm"
    model = tk.load_lsgkm_model(folder / f"{name}.model.txt")
    test, positives, negatives = (
        tk.read_fasta(folder / f"{own}.fa").X for own in ("test", "pos", "neg")
    )
    expected = np.loadtxt(folder / f"{name}.scores.txt", usecols=1)
    np.testing.assert_allclose(model.decision_function(test), expected, atol=1e-5)
    labels = [1] * len(positives) + [-1] * len(negatives)
    ours = tk.SVC(model.kernel, tol=1e-6).fit(positives + negatives, labels)
    np.testing.assert_allclose(ours.decision_function(test), expected, atol=1e-4)


def test_position_scores_equal_gkmexplains(data):
    model = tk.load_lsgkm_model(data / "lsgkm/t2.model.txt")
    lines = (data / "lsgkm/t2.explain.txt").read_text().splitlines()
    for sequence, line in zip(tk.read_fasta(data / "lsgkm/test.fa").X, lines, strict=True):
        cells = re.split("[,;]", line.split("\t")[2])
        expected = np.array(cells, float).reshape(-1, 4).sum(axis=1)
        np.testing.assert_allclose(
            tk.explain(model, sequence, 1).position_scores, expected, atol=1e-6
        )


def test_the_command_line(cli, write, tmp_path, capsys):
    X, y = dna_with_motif(60, 50)
    positives, negatives = (
        write(f"{sign}.fa", "".join(f"><s{at}>\n{X[at]}\n" for at in np.flatnonzero(y == sign)))
        for sign in (1, -1)
    )
    labelled = write("both.fa", "".join(f">{label}\n{x}\n" for x, label in zip(X, y, strict=True)))
    scores = tk.SVC(tk.GappedKmerKernel(8, informative=5)).fit(X, y).decision_function(X)
    for source in (f"{positives} --negatives {negatives}", labelled):
        cli(f"train {source} --length 8 --informative 5 -o {(path := tmp_path / 'm.tkm')}")
        rows = [own.split("\t") for own in cli(f"predict {path} {positives} --scores").splitlines()]
        assert rows[1][:2] == ["<s2>", "1"]
        np.testing.assert_allclose([float(own[2]) for own in rows], scores[y == 1], atol=0.01)
        assert f"AUC: {roc_auc_score(y, scores):.4f}\naverage" in cli(f"evaluate {path} {source}")
    assert "<h2>&lt;s0&gt;: 1</h2>" in cli(f"explain {path} {positives}")
    assert cli(f"predict {write('m.gz', gzip.compress(MODEL.encode()))} {positives}").startswith(
        "<s0>\t"
    )
    assert main(["train", str(positives), "-o", str(path)]) == 1
    assert "--negatives" in capsys.readouterr().err
    proteins = write("p.fa", ">a\nMKVLEEF\n>b\nWWPQRHI\n" * 2)
    assert "MismatchKernel" in cli(f"train {proteins} -o {path}")
    assert main(["evaluate", str(path), str(write("q.fa", ">name\nMKVLEEF\n"))]) == 1
    assert "--negatives" in capsys.readouterr().err
    matrix = tk.GappedKmerKernel()(X[::2])
    np.testing.assert_allclose(np.loadtxt(cli(f"gram {positives}").splitlines()), matrix)
    nearest = np.argsort(matrix[0])[-2]
    assert cli(f"search {positives} -k 1").split()[:3:2] == ["<s0>", f"<s{2 * nearest}>"]


def test_a_regression_model_of_lsgkm_predicts_numbers(cli, write, tmp_path):
    scores = tk.load_lsgkm_model(write("c.txt", MODEL)).decision_function(["ACGATTACAGGCA"])
    path = write("r.txt", MODEL.replace("c_svc", "epsilon_svr"))
    tk.save(tk.load_lsgkm_model(path), tmp_path / "r.tkm")
    assert not hasattr(tk.load(tmp_path / "r.tkm"), "classes_")
    fasta = write("a.fa", ">x\nACGATTACAGGCA\n")
    for model in (path, tmp_path / "r.tkm"):
        assert cli(f"predict {model} {fasta}") == f"x\t{scores[0].item()!r}\n"


@pytest.mark.parametrize("gamma", [None, 1.0])
def test_a_sequence_without_a_window_gets_no_answer(gamma, write, tmp_path, capsys):
    X, y = dna_with_motif(10, 20)
    kernel = tk.GappedKmerKernel(6, informative=4)
    model = tk.SVC(kernel.gaussian(gamma) if gamma else kernel).fit([*X, "NNNNNNN"], [*y, y[0]])
    new = [X[0], "N" * 20, "ACGTA", "ACGTANACGTA", "", "NNacgtacNN"]
    assert model.can_score(new).tolist() == [True, False, False, False, False, True]
    for call in (model.predict, model.decision_function, model.scorer_.predict):
        with pytest.raises(ValueError, match=r"example 1 has no 6 symbols of ACGT.*can_score"):
            call(new)
    tk.save(model, path := str(tmp_path / "m.tkm"))
    fasta = str(write("a.fa", "".join(f">{y[0]}\n{sequence}\n" for sequence in new[:3])))
    with warnings.catch_warnings(action="always"):
        for command in (["predict", "--scores"], ["evaluate"], ["explain"]):
            assert main([*command, path, fasta]) == 0
    out, err = capsys.readouterr()
    assert [line.split()[1:] for line in out.splitlines()[1:3]] == [["NA", "NA"]] * 2
    assert "(1 of 1)" in out
    assert (err.count("2 example(s)"), out.count("It has nothing to score")) == (2, 2)


def test_one_factor_without_a_window_leaves_a_product_nothing():
    X, y = dna_with_motif(10, 20)
    long, short = tk.GappedKmerKernel(6, informative=4), tk.GappedKmerKernel(4, informative=3)
    for kernel, expected in [
        (long * tk.SpectrumKernel(2), [False, False]),
        (long * short, [False, False]),
        (long + short, [False, True]),
    ]:
        assert tk.SVC(kernel).fit(X, y).can_score(["N" * 9, "ACGTA"]).tolist() == expected


def test_landmarks_learn_from_a_sequence_without_a_window_but_score_none(tmp_path):
    X, y = dna_with_motif(10, 20)
    mapping = tk.Nystroem(tk.GappedKmerKernel(6, informative=4), n_components=4)
    model = make_pipeline(mapping, tk.SVC(tk.RBFKernel())).fit([*X, "NN"], [*y, y[0]])
    tk.save(model, tmp_path / "m.tkm")
    new = [*X * 900, "NN"]
    for fitted in (mapping, tk.load_scorer(tmp_path / "m.tkm")):
        assert np.flatnonzero(~fitted.can_score(new)).tolist() == [9000]
    with pytest.raises(ValueError, match="example 9000 has no 6"):
        fitted.predict(new)
