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
        tk.read_fasta(folder / f"{part}.fa").X for part in ("test", "pos", "neg")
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
        rows = [
            line.split("\t") for line in cli(f"predict {path} {positives} --scores").splitlines()
        ]
        assert rows[1][:2] == ["<s2>", "1"]
        np.testing.assert_allclose([float(row[2]) for row in rows], scores[y == 1], atol=0.01)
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


@pytest.mark.parametrize(
    "settings", [{}, {"weights": "truncated", "half_life": 9}, {"both_strands": False}], ids=str
)
@pytest.mark.parametrize("learner", [tk.SVC, tk.SVR, tk.MulticlassSVC])
def test_a_model_leaves_for_lsgkm_with_its_scores(settings, learner, tmp_path):
    """The importer reads N as A, as LS-GKM does."""
    X, y = dna_with_motif(12, 30)
    odd = [X[0][:12] + "nN" + X[1].lower(), "ACG", "N" * 9, dna_with_motif(1, 2100)[0][0]]
    kernel, path = tk.GappedKmerKernel(6, informative=4, **settings), tmp_path / "m.txt.gz"
    for whole, examples in [(kernel.gaussian(0.7), X), (kernel, odd + X[4:])]:
        tk.save_lsgkm_model(model := learner(whole).fit(examples, y), path)
        expected = model.scorer_.decision_function(X)
        np.testing.assert_allclose(tk.load_lsgkm_model(path).decision_function(X), expected)
    header, support = gzip.decompress(path.read_bytes()).decode().split("SV\n")
    assert re.fullmatch(r"([-\d.e]+ [ACGT]{6,2047}\n)+", support)
    assert ("norc" in header) == ("both_strands" in settings)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (tk.MismatchKernel(alphabet="dna"), "only GappedKmerKernel"),
        (tk.GappedKmerKernel(13), "length outside"),
        (tk.GappedKmerKernel(7, half_life=5), "'gapped' with half_life"),
        (tk.GappedKmerKernel(7, normalize=False), "normalize=False"),
        (tk.GappedKmerKernel(7).gaussian(1), "without N"),
    ],
)
def test_what_lsgkm_cannot_score_is_not_written(kernel, message, tmp_path):
    model = tk.SVC(kernel).fit(["ACGTTGCAGGATTACAN", "TTGACCAGTAGGCCATT"], [0, 1])
    with pytest.raises(ValueError, match=message):
        tk.save_lsgkm_model(model, tmp_path / "m.txt")
    assert not list(tmp_path.iterdir())


def test_the_command_that_exports(cli, write):
    model = tk.load_lsgkm_model(path := write("m.txt", MODEL))
    again = tk.load_lsgkm_model(write("n.txt", cli(f"export {path} --to lsgkm")))
    table = dict(map(str.split, cli(f"export {path} --to deltasvm --length 4").splitlines()))
    others = {word[::-1].translate(str.maketrans("ACGT", "TGCA")) for word in table}
    assert (len(table), len(others | set(table))) == (136, 256)
    for one in (model, again):
        weights = np.array(list(table.values()), float)
        np.testing.assert_allclose(weights, one.decision_function(list(table)), atol=1e-8)
    one_strand = write("r.txt", MODEL.replace("d 1\n", "d 1\nnorc 1\n"))
    assert len(cli(f"export {one_strand} --to deltasvm").splitlines()) == 64


def test_scores_for_modisco(write, tmp_path, capsys):
    model = tk.load_lsgkm_model(path := write("m.txt", MODEL))
    X = ["ACGTNacc", "NNNN", "CCAT"] + ["TTTTCCCC"] * 100
    fasta = write("a.fa", "".join(f">s{at}\n{x}\n" for at, x in enumerate(X)))
    with warnings.catch_warnings(action="always"):
        assert main(["explain", str(path), str(fasta), "-o", str(tmp_path / "s.npz")]) == 0
    assert re.search("1 example.* zeros.*4 to 8.*modisco motifs", capsys.readouterr().err, re.S)
    with np.load(tmp_path / "s.npz") as first, np.load(tmp_path / "s.onehot.npz") as second:
        scores, one_hot, names = first["arr_0"], second["arr_0"], first["names"]
    assert (scores.shape, one_hot.shape, names[2]) == ((103, 4, 8), (103, 4, 8), "s2")
    for found, x in [(scores[0], X[0]), (scores[2, :, 2:6], X[2])]:
        np.testing.assert_allclose(found.T, tk.explain(model, x, 1).hypothetical_scores, atol=1e-6)
    assert (one_hot[0].T @ [1, 2, 3, 4]).tolist() == [1, 2, 3, 4, 0, 1, 2, 2]
    assert (one_hot[2].T @ [1, 2, 3, 4]).tolist() == [0, 0, 2, 2, 1, 4, 0, 0]
    assert not scores[1].any()
    for command, name in [("explain", "a.npy"), ("explain", "a.tsv"), ("predict", "a.npz")]:
        assert main([command, str(path), str(fasta), "-o", str(tmp_path / name)]) == 1
        assert "cannot write" in capsys.readouterr().err


def test_weights_of_classes_and_proteins_on_the_command_line(cli, write, tmp_path, capsys):
    X, y = dna_with_motif(20, 30)
    fasta = write("a.fa", "".join(f">{label}\n{x}\n" for x, label in zip(X, y, strict=True)))
    command = f"train {fasta} --length 7 -C 0.1 -o {(path := tmp_path / 'm.tkm')}"
    cli(f"{command} --class-weight 1=3")
    expected = tk.SVC(tk.GappedKmerKernel(7), C=0.1, class_weight={1: 3}).fit(X, y)
    np.testing.assert_allclose(tk.load(path).decision_function(X), expected.decision_function(X))
    for weights, message in [("2=3", "not among the labels"), ("3", "CLASS=WEIGHT")]:
        assert main([*command.split(), "--class-weight", weights]) == 1
        assert message in capsys.readouterr().err
    proteins = write("p.fa", ">a\nMKVLEEFMKVLEEF\n>b\nWWPQRHIWWPQRHI\n" * 2)
    assert "alphabet='protein'" in cli(f"train {proteins} --kernel gkm -o {path}")
