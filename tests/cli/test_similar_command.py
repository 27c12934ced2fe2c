import csv
import io
import json
import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import treekernels as tk
from programs import program, write_files
from treekernels.cli import main


@pytest.fixture(autouse=True)
def submissions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"ann.c": program("c"), "bo.c": program("c", (1, 0), "2"), "cy.c": program("c", (2, 3))}
    write_files(Path("code"), texts)
    write_files(Path("new"), {"di.c": program("c", (2, 3), "3")})


@pytest.fixture
def cli(capsys):
    """Runs a command that must give no warning and skip nothing, and returns its output."""

    def cli(command):
        assert main(command.split()) == 0
        out, err = capsys.readouterr()
        assert "warning" not in err
        assert not err or err.endswith("; skipped 0 files\n")
        return out

    return cli


def names(printed):
    return [[Path(name).stem for name in line.split("\t")[1:]] for line in printed.splitlines()]


def test_ranked_pairs_in_each_format(cli):
    assert len(every := names(cli("similar code"))) == 3
    assert (
        names(cli("similar code --threshold 0.5"))
        == names(cli("similar code --top 1"))
        == every[:1]
    )
    [pair] = json.loads(cli("similar code --threshold 0.5 --format json"))["pairs"]
    assert (Path(pair["first"]).name, Path(pair["second"]).name) == ("ann.c", "bo.c")
    cli("similar code -o pairs.csv")
    row = next(csv.DictReader(Path("pairs.csv").read_text().splitlines()))
    assert float(row["similarity"]) == pytest.approx(pair["similarity"], abs=1e-6)
    assert names(cli("similar code --base code/ann.c --threshold 0.5")) == []
    assert len(names(cli("similar code --unit function --threshold 1"))) == 2


def test_a_kept_index_serves_new_files_after_its_own_are_gone(cli):
    cli("similar code --index kept.tkm")
    shutil.rmtree("code")
    assert names(cli("similar --index kept.tkm --against new --top 1")) == [["di", "cy"]]
    assert "3" in cli("info kept.tkm").splitlines()[-1]
    assert names(cli("similar new --index kept.tkm --threshold 1")) == [["cy", "di"]]
    for flag in ("--top 1", "--threshold 1"):
        assert names(cli(f"similar --index kept.tkm --against new {flag}")) == [["di", "cy"]]


def test_runs_that_add_at_once_lose_nothing():
    folders = [f"class{number}" for number in range(4)]
    for folder in folders:
        shutil.copytree("code", folder)
    with ThreadPoolExecutor(4) as pool:
        commands = [["similar", folder, "--index", "kept.tkm"] for folder in folders]
        assert list(pool.map(main, commands)) == [0] * 4
    assert len(tk.load("kept.tkm").names_) == 12


def test_a_query_changes_no_index_and_a_base_adds_to_the_earlier_ones(cli):
    def pairs(flags):
        return names(cli(f"similar --index kept.tkm --threshold 0.5 {flags}"))

    assert pairs("code --base code/ann.c") == []
    saved = Path("kept.tkm").read_bytes()
    assert pairs("--against new") == [["di", "cy"]]
    assert pairs("--against new --base new") == pairs("--base new") == []
    assert Path("kept.tkm").read_bytes() == saved
    assert pairs("new --base new") == pairs("") == []


@pytest.mark.filterwarnings("default:skipped")
@pytest.mark.parametrize("command", ["similar code --against new", "search code new"])
def test_a_run_ends_with_what_it_read_and_skipped(command, capsys):
    write_files(Path("code"), {f"{number}.R": "" for number in range(30)} | {"z.c": bytes(99)})
    write_files(Path("new"), {".venv/a.c": "", "a.zip": ""})
    assert main(command.split()) == 0
    *warnings, counts = capsys.readouterr().err.splitlines()
    assert counts == "treekernels: read 4 files; skipped 32 files and 1 folder"
    warnings = [line for line in warnings if "warning" in line]
    assert ["20 more" in warnings[0], "z.c" in warnings[1], ".venv" in warnings[2]] == [True] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only names that are text")
@pytest.mark.parametrize("unit", ["file", "function", "folder"])
def test_names_that_are_no_text(unit, cli):
    name = os.fsdecode(b"caf\xe9")
    write_files(Path(name), {f"{name}{number}/{name}.c": program("c") for number in (1, 2)})
    for form in ("text", "csv", "json", "html"):
        command = f"similar {name} --unit {unit} --index {name}.tkm --format {form}"
        assert cli(f"{command} -o {name}.out") == ""
        assert "xe92" in (printed := cli(command))
        assert Path(f"{name}.out").read_text() == printed
    assert len(tk.load(f"{name}.tkm").names_) == (4 if unit == "function" else 2)
    assert "caf\\xe9.c:2:total" in cli(f"search {name}")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only names that are text")
def test_other_commands_print_such_names(capfd, monkeypatch):
    monkeypatch.setattr(sys, "stdout", sys.__stdout__)
    name = os.fsdecode(b"caf\xe9")
    write_files(
        Path(), {f"{name}.tsv": "a\t(A x)\nb\t(B y)\n", f"{name}.txt": "play O\njazz B-g\n"}
    )
    for command in (
        f"tagger train {name}.txt -o {name}.tkm",
        f"train {name}.tsv -o {name}.tkm",
        f"explain {name}.tkm {name}.tsv",
        f"explain {name}.tkm {name}.tsv -o page.html",
    ):
        assert main(command.split()) == 0
    assert len(re.findall(r"saved to: +caf\\udce9.tkm", capfd.readouterr().out)) == 2
    assert "caf\\udce9.tkm" in Path("page.html").read_text("utf-8")


@pytest.mark.filterwarnings("default:skipped")
def test_too_little_to_compare_comes_with_what_was_skipped(capsys):
    write_files(Path("new"), {"ed.zip": ""})
    assert main(["similar", "new"]) == 1
    assert re.search(
        r"ed.zip.*read 1 file; skipped 1 file.*two files", capsys.readouterr().err, re.S
    )


def test_csv_has_one_line_end_on_windows(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), newline="\r\n"))
    assert main(["similar", "code", "--format", "csv"]) == 0
    assert re.findall(rb"\r*\n", written.getvalue()) == [b"\r\n"] * 4


def test_a_name_stays_text_in_a_spreadsheet(cli):
    Path("code").rename("=1+1")
    rows = list(csv.reader(cli("similar =1+1 --format csv").splitlines()))
    assert all(cell.startswith("'=1+1") for row in rows[1:] for cell in row[1:3])
    cli("similar =1+1 -o pairs.tsv")
    assert Path("pairs.tsv").read_text() == cli("similar =1+1").replace("=1+1", "'=1+1")
