"""Variants and peaks, on a small genome."""

import gzip
import json
import os
import re
import sys
import warnings
from itertools import combinations

import numpy as np
import pytest

import treekernels as tk
from samples import dna_with_motif
from treekernels.cli import main
from treekernels.genome import omissions, variants
from treekernels.genome.negatives import matched_negatives
from treekernels.genome.reference import open_genome
from treekernels.genome.regions import Region

pysam = pytest.importorskip("pysam", reason="pysam is absent, as it always is on Windows")

HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
MOTIF, LENGTH = "GATTACAGG", 24_000
SUMMITS = range(1500, LENGTH, 2000)


def chromosome(seed):
    """Stretches that differ in GC and in repeats, a run of N, and a motif at each summit."""
    rng, bases = np.random.default_rng(seed), ""
    for stretch in range(LENGTH // 1000):
        gc = 0.3 if stretch % 2 else 0.2
        piece = "".join(rng.choice(list("ACGT"), 1000, p=[0.5 - gc, gc, gc, 0.5 - gc]))
        bases += piece.lower() if stretch % 4 == 1 else piece
    for at in SUMMITS:
        bases = bases[:at] + (MOTIF if bases[at].isupper() else MOTIF.lower()) + bases[at + 9 :]
    return bases[:2000] + "N" * 300 + bases[2300:]


MASKED = {f"chr{number}": chromosome(number) for number in range(1, 6)}
BASES = {name: bases.upper() for name, bases in MASKED.items()}
FASTA = "".join(
    f">{name} about it\n" + re.sub("(.{1,60})", "\\1\n", bases) for name, bases in MASKED.items()
)
PEAKS = "".join(
    f"{name}\t{at - 90}\t{at + 60}\t.\t0\t.\t1.5\t-1\t-1\t90\n" for name in BASES for at in SUMMITS
)


@pytest.fixture
def genome(write):
    return write("ref.fa", FASTA)


@pytest.fixture(scope="module")
def model():
    return tk.SVC(tk.GappedKmerKernel(6, informative=4)).fit(*dna_with_motif(20, 40))


@pytest.fixture
def saved(model, tmp_path):
    tk.save(model, path := tmp_path / "m.tkm")
    return path


@pytest.fixture
def run(capsys):
    """The exit status, and both streams."""

    def run(command):
        with warnings.catch_warnings(action="always"):
            return main(command.split()), *capsys.readouterr()

    return run


def vcf(*rows):
    return HEADER + "".join("{}\t{}\tv\t{}\t{}\t.\t.\t.\n".format(*row) for row in rows)


def substitutions(positions, shift=0, name="chr1"):
    return [(name, at + shift, BASES["chr1"][at - 1], "A") for at in positions]


@pytest.mark.parametrize("flank", [3, 50])
def test_a_delta_is_the_difference_of_two_scores(flank, model, genome, write, monkeypatch):
    monkeypatch.setattr(variants, "_BLOCK", 4)
    bases, rows, expected = BASES["chr2"], [], []
    # The two ends, a repeat, and the side of a run of N.
    for position, size in [(1, 3), (LENGTH - 2, 3), (1200, 1), (1990, 2), (700, 9)]:
        ref = bases[position - 1 :][:size]
        alts = ["CCC", "TTTACG", ref, "gat"] + ["A"] * (flank > 3)
        rows.append(("chr2", position, ref.lower(), ",".join(alts)))
        left, right = bases[: position - 1][-flank:], bases[position - 1 + size :][:flank]
        scores = model.decision_function([left + allele + right for allele in [ref, *alts]])
        expected += (scores[1:] - scores[0]).tolist()
    found = tk.variant_scores(model, write("a.vcf", vcf(*rows)), genome, flank)
    np.testing.assert_allclose(found["delta"], expected, atol=1e-12)
    second = [column[1] for name, column in found.items() if name != "delta"]
    assert second == ["chr2", 1, "v", bases[:3].lower(), "TTTACG", ""]


def test_what_gets_no_number_is_counted(model, genome, write):
    first, last = BASES["chr1"][0], BASES["chr1"][-1]
    reasons = {
        ("chr1", 1, "C" if first == "A" else "A", "G"): "REF differs from the genome",
        ("chrZ", 1, "A", "G"): "unknown chromosome",
        ("chr1", 0, first, "G"): "outside the chromosome",
        ("chr1", LENGTH, last + "A", "G"): "outside the chromosome",
        ("chr1", 2150, "N", "G"): "window of N",
        ("chr1", 2150, "A", "G"): "window of N",
        ("chr1", 1, first, "N"): "window of N",
        ("chr1", 1, first, "A" * 10_001): "allele too long",
        **{("chr1", 1, first, alt): "symbolic allele" for alt in ("<DEL>", "*", ".", "A]chr2:5]")},
        ("chr1", 1, first, "G"): "",
        ("chr1", LENGTH, last, "G"): "",
    }
    with pytest.warns(UserWarning, match="12 of 14 .*symbolic allele: 4, first in line 11; window"):
        found = tk.variant_scores(model, write("a.vcf", vcf(*reasons)), genome)
    assert found["reason"].tolist() == list(reasons.values())
    assert np.isnan(found["delta"]).tolist() == list(map(bool, reasons.values()))


def test_a_variant_that_no_whole_window_covers_gets_no_number(model, write):
    genome = write("g.fa", ">a\nGATTACAGGNACGNGATTACAGG\n")
    with pytest.warns(UserWarning, match="window of N: 1"):
        found = tk.variant_scores(model, write("a.vcf", vcf(("a", 12, "C", "T"))), genome)
    assert np.isnan(found["delta"]).all()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (substitutions(range(1, 99), shift=7), "different builds"),
        (substitutions(range(1, 99), name="1"), "says '1' where the genome says 'chr1'"),
        (substitutions(range(1, 99), name="NC_1"), "has no 'NC_1', but chr1, chr2"),
    ],
)
def test_a_file_of_another_genome_stops(rows, cause, saved, genome, write, run):
    status, out, err = run(f"variants {saved} {write('a.vcf', vcf(*rows))} --genome {genome}")
    assert (status, out) == (1, "")
    assert cause in err


def test_only_a_known_cause_stops_a_file_early(model, genome, write, monkeypatch):
    monkeypatch.setattr(variants, "_BLOCK", 10)
    monkeypatch.setattr(omissions, "_ENOUGH", 10)
    good = substitutions(range(1, 41))
    with pytest.warns(UserWarning, match="unknown chromosome: 20"):
        tk.variant_scores(model, write("a.vcf", vcf(*[("x", 1, "A", "C")] * 20, *good)), genome)
    with pytest.raises(ValueError, match="of 10 read"):
        tk.variant_scores(model, write("a.vcf", vcf(*[("1", 1, "A", "C")] * 20, *good)), genome)


def test_files_as_people_save_them(model, genome, write, tmp_path):
    text = vcf(*substitutions([5, 900]))
    expected = tk.variant_scores(model, plain := write("a.vcf", text), genome)["delta"].tolist()
    for path in [
        write("b.vcf.gz", gzip.compress(text.encode())),
        write("c.vcf", "\ufeff" + text.replace("\n", "\r\n\r\n")),
        write("d.vcf", text.replace("\t", "  ").replace("#CHROM", "CHROM")),
    ]:
        assert tk.variant_scores(model, path, genome)["delta"].tolist() == expected
    pysam.tabix_compress(str(genome), str(zipped := tmp_path / "ref.fa.gz"))
    for path in (zipped, write("crlf.fa", FASTA.replace("\n", "\r\n"))):
        assert tk.variant_scores(model, plain, path)["delta"].tolist() == expected
    genome.write_text(">first\nACGT\n" + FASTA)
    os.utime(f"{genome}.fai", (0, 0))
    with pytest.warns(UserWarning, match="older than its genome"):
        assert tk.variant_scores(model, plain, genome)["delta"].tolist() == expected
    assert tk.variant_scores(model, write("e.vcf", HEADER), zipped)["delta"].shape == (0,)


def test_what_variant_scores_refuses(model, genome, write, monkeypatch):
    good = write("a.vcf", vcf(*substitutions([5])))
    proteins = tk.SVC(tk.MismatchKernel(2)).fit(["MKVLEEF", "WWPQRHI"], [0, 1])
    for arguments, message in [
        ((model, write("b.vcf", HEADER + "chr1\t5\tA\tC\n"), genome), "line 3: expected VCF"),
        ((model, write("c.vcf", ""), genome), "empty"),
        ((model, good, write("g.fa.gz", gzip.compress(FASTA.encode()))), "bgzip"),
        ((model, good, genome, 2), "flank must be from 3"),
        ((proteins, good, genome), "one sequence of DNA"),
    ]:
        with pytest.raises(ValueError, match=message):
            tk.variant_scores(*arguments)
    monkeypatch.setitem(sys.modules, "pysam", None)
    with pytest.raises(ImportError, match=r"treekernels\[genome\]"):
        tk.variant_scores(model, good, genome)


def test_many_models_at_once(model, saved, genome, write, run, tmp_path):
    X, _ = dna_with_motif(12, 30)
    other = tk.SVC(tk.SpectrumKernel(3)).fit(X, list("abc") * 4)
    tk.save(other, tmp_path / "three.tkm")
    path = write("a.vcf", vcf(("chr1", 9, BASES["chr1"][8], "GG,<INS>")).replace("\tv\t", "\t=1\t"))
    with pytest.warns(UserWarning, match="1 of 2"):
        deltas = tk.variant_scores([model, other], path, genome)["delta"]
    command = f"variants {saved} {tmp_path / 'three.tkm'} {path} --genome {genome}"
    status, out, err = run(command)
    header, scored, symbolic = (line.split("\t") for line in out.splitlines())
    assert header[4:] == ["alt", "delta_m", *(f"delta_three_{name}" for name in "abc"), "reason"]
    assert (status, list(map(float, scored[5:9]))) == (0, deltas[0].tolist())
    assert symbolic[1:] == ["9", "'=1", BASES["chr1"][8], "<INS>", *[""] * 4, "symbolic allele"]
    assert "symbolic allele: 1" in err
    table = tmp_path / "a.jsonl.gz"
    assert run(f"{command} -o {table}")[0] == 0
    rows = list(map(json.loads, gzip.decompress(table.read_bytes()).splitlines()))
    assert [(row["pos"], row["delta_m"]) for row in rows] == [(9, deltas[0, 0]), (9, None)]


def test_bed_counts_from_0_to_a_chromosomes_end(model, saved, genome, write, run):
    bases, narrow = BASES["chr1"], "\t.\t0\t.\t1\t1\t1\t"
    rows = {
        "chr1\t0\t30": ("chr1:0-30", bases[:30]),
        f"chr1 {LENGTH - 30} {LENGTH}": (f"chr1:{LENGTH - 30}-{LENGTH}", bases[-30:]),
        # The model's sequences have 40 bases.
        f"chr1\t100\t300{narrow}50": ("chr1:130-170", bases[130:170]),
        f"chr1\t100\t300{narrow}-1": ("chr1:180-220", bases[180:220]),
        f"chr1\t0\t300{narrow}0": ("chr1:0-40", bases[:40]),
        f"chr1\t9\t{LENGTH}{narrow}{LENGTH - 10}": (f"chr1:{LENGTH - 40}-{LENGTH}", bases[-40:]),
    }
    text = "track name=x\r\n" + "\r\n".join([*rows, f"chr1\t0\t{LENGTH + 1}", "chr1\t2100\t2200"])
    status, out, err = run(f"predict {saved} {write('a.bed', text)} --genome {genome} --scores")
    *found, outside, unknown = (line.split("\t") for line in out.splitlines())
    names, sequences = zip(*rows.values(), strict=True)
    assert (status, [row[0] for row in found]) == (0, list(names))
    assert [float(row[2]) for row in found] == model.decision_function(sequences).tolist()
    assert outside[1:] == unknown[1:] == ["NA", "NA"]
    assert "outside the chromosome: 1, first in line 8" in err


def test_a_region_on_the_minus_strand(saved, genome, write, run, tmp_path):
    path = write("a.bed", "chr1\t10\t11\tx\t0\t-\n")
    assert run(f"explain {saved} {path} --genome {genome} --width 9 -o {tmp_path}/a.npz")[0] == 0
    with np.load(tmp_path / "a.onehot.npz") as file:
        assert "".join("TGCA"[at] for at in file["arr_0"][0].argmax(0)[::-1]) == BASES["chr1"][6:15]
        assert file["names"].tolist() == ["chr1:6-15(-)"]


@pytest.mark.parametrize("is_narrow", [True, False])
def test_negatives_are_matched_and_overlap_nothing(is_narrow, genome):
    peaks = [Region(name, at - 150, at + 150) for name in BASES for at in SUMMITS]
    windows = [
        Region(name, start + 100, end - 100 + (0 if is_narrow else start // 300))
        for name, start, end, _ in peaks
    ]
    with open_genome(genome) as opened:
        pairs = matched_negatives(windows, peaks, opened, 0)
        assert pairs == matched_negatives(windows, peaks, opened, 0)
        assert pairs != matched_negatives(windows, peaks, opened, 1)
    assert sorted(window for window, _ in pairs) == windows
    for a, b in combinations(peaks + [negative for _, negative in pairs], 2):
        assert a.chromosome != b.chromosome or a.end <= b.start or b.end <= a.start
    gaps = []
    for pair in pairs:
        ours, theirs = (MASKED[pair[0].chromosome][region.start : region.end] for region in pair)
        assert (pair[0].chromosome, len(ours)) == (pair[1].chromosome, len(theirs))
        assert "N" not in theirs
        for letters in ("GCgc", "acgt"):
            gaps.append(sum(ours.count(x) - theirs.count(x) for x in letters) / len(ours))
    assert np.abs(gaps).mean() < 0.005
    assert np.abs(gaps).max() < 0.05


def test_training_on_peaks(genome, write, run, tmp_path):
    peaks, path = write("p.narrowPeak", PEAKS), tmp_path / "p.tkm"
    command = f"train {peaks} --genome {genome} --length 7 --informative 6 --width 40 -o {path}"
    status, out, err = run(f"{command} --held-out chr2")
    assert (status, "drew 60 negatives for 60 peaks" in err) == (0, True)
    assert "24 examples on chr2" in out
    auc = float(re.search(r"held-out AUC: +(\S+)", out)[1])
    assert auc > 0.9
    trained = tk.load(path)
    summits = {name: {bases[at - 20 : at + 20] for at in SUMMITS} for name, bases in BASES.items()}
    positives = {
        x for x, w in zip(trained.support_vectors_, trained.dual_coef_[0], strict=True) if w > 0
    }
    assert positives <= set().union(*summits.values()) - summits["chr2"]
    assert not any(x in BASES["chr2"] for x in trained.support_vectors_)
    held = write("h.bed", "".join(re.findall("chr2.*\n", PEAKS)))
    out = run(f"evaluate {path} {held} --genome {genome}")[1]
    assert float(re.search(r"AUC: (\S+)", out)[1]) == pytest.approx(auc, abs=0.1)
    assert re.search(r"24 examples on chr\d\n", run(command)[1])
    assert "AUC" not in run(f"{command} --held-out none")[1]
    others = write("n.bed", "".join(f"{name}\t0\t40\n" for name in BASES))
    assert "13 examples on chr3" in run(f"{command} --negatives {others} --held-out chr3")[1]
    assert "there is no AUC" in run(command.replace(str(peaks), str(held)))[2]


@pytest.mark.parametrize(
    ("name", "text", "flags", "message"),
    [
        ("a.bed", PEAKS, "", "name their --genome"),
        ("a.bed", PEAKS.replace("chr", ""), "--genome {}", "'1' where the genome says 'chr1'"),
        ("a.bed", PEAKS, "--genome {} --held-out chr9", "'chr9', which has no peaks"),
        ("a.bed", PEAKS, "--genome {} --task regression", "no targets"),
        ("a.bed", "chr1\t5\t6\n", "--genome {}", "give --width"),
        ("a.bed", f"chr1\t0\t{LENGTH}\n", "--genome {}", "room for only 0"),
        ("a.bed", "chr1\t9\t5\n", "--genome {}", "line 1: the region ends before"),
        ("a.bed", "chr1,5,90\n", "--genome {}", "line 1: expected BED"),
        ("a.narrowPeak", "chr1\t5\t90\n", "--genome {}", "line 1: column 10"),
    ],
    ids=lambda value: value[:20],
)
def test_what_training_on_peaks_refuses(name, text, flags, message, genome, write, run, tmp_path):
    status, _, err = run(f"train {write(name, text)} {flags.format(genome)} -o {tmp_path}/m.tkm")
    assert status == 1
    assert message in err
