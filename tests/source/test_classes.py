"""A class as it arrives: zip files, notebooks, encodings, vendored folders, and who owns what."""

import io
import json
import pickle
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from programs import program, write_files
from released import FOLDER
from treekernels.cli import main
from treekernels.source import archives, grammars, rereading

WORK, OTHER = program("python"), program("python", (2, 3))


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def posix(names):
    return [Path(name).as_posix() for name in names]


def owners(paths, unit="file", **options):
    """The last part of each one's name, or None for a project."""
    index = tk.SourceIndex(unit, **options).fit(paths)
    found = {x.origin if unit == "folder" else x.owner for x in index._units}
    return None if found == {None} else " ".join(sorted(Path(owner).name for owner in found))


MOODLE = {
    "Zoë Li_101_assignsubmission_file_/hw.zip": zipped({"hw/a.py": WORK, "hw/b.py": OTHER}),
    "Zoë Li_101_assignsubmission_onlinetext_/onlinetext.html": "<p>Done.</p>",
    "Bo_102_assignsubmission_file/a.py": WORK,
    "Bo_102_assignsubmission_file/b.py": OTHER,
}
FLAT_MOODLE = {
    "Zoë Li_101_assignsubmission_file_a.py": WORK,
    "Zoë Li_101_assignsubmission_file_b.py": OTHER,
    "Bo_102_assignsubmission_file_hw.zip": zipped({"a.py": WORK, "b.py": OTHER}),
}
CANVAS = {
    "lizoe_101_7001_a.py": WORK,
    "lizoe_101_7002_b-1.py": OTHER,
    "bo_LATE_102_7003_hw.zip": zipped(
        {"src\\a.py": WORK, "src\\b.py": OTHER, "__MACOSX/a.py": "f()"}
    ),
}
WRAPPED = {f"all/{x}.zip": zipped({"a.py": WORK, "b.py": OTHER}) for x in ("bo", "zoe")}


@pytest.mark.parametrize("is_unpacked", [False, True])
@pytest.mark.parametrize(
    ("members", "students"),
    [
        (MOODLE, "Bo_102 Zoë Li_101"),
        (FLAT_MOODLE, "Bo_102 Zoë Li_101"),
        (CANVAS, "bo_102 lizoe_101"),
        (WRAPPED, "bo.zip zoe.zip"),
    ],
)
def test_an_export_gives_its_students(members, students, is_unpacked):
    root = "export" if is_unpacked else "export.zip"
    write_files(*((Path(root), members) if is_unpacked else (Path(), {root: zipped(members)})))
    for unit in ("file", "function", "folder"):
        assert owners(root, unit) == students
    index = tk.SourceIndex("folder").fit(root)
    assert index.similarity(*index.names_) == pytest.approx(1)
    assert len(index.read_) == 4


def test_what_a_zip_file_cannot_give_is_named_and_spoils_nothing_else(monkeypatch):
    deep = zipped({"a.py": WORK})
    for _ in range(4):
        deep = zipped({"z.zip": deep})
    locked = bytearray(zipped({"a.py": WORK}))
    locked[locked.rindex(b"PK\1\2") + 8] |= 1
    link = zipfile.ZipInfo("link.py")
    link.external_attr = 0o120777 << 16
    members = {
        "../../up.py": WORK,
        "/root.py": WORK,
        "big.py": "a\n" * 1_000_001,
        "cut.zip": deep[:-30],
        "deep.zip": deep,
        "locked.zip": bytes(locked),
        "many.zip": zipped({f"{number}.py": "" for number in range(21)}),
        "rare.zip": zipped({"a.py": WORK}, zipfile.ZIP_BZIP2),
        "spoiled.zip": zipped({"a.py": "f(1)"}, zipfile.ZIP_STORED).replace(b"f(1)", b"f(2)"),
        link: "up.py",
    }
    monkeypatch.setattr(archives, "MAX_ENTRIES", 20)
    found = tk.read_source(write_files(Path(), {"all.zip": zipped(members)}))
    assert posix(found.names) == ["all.zip/root.py", "all.zip/up.py"]
    causes = ["2 MB", "no zip", "4 deep", "link", "encrypted", "entries", "rare", "damaged"]
    assert all(x in reason for x, (_, reason) in zip(causes, found.skipped, strict=True))
    assert list(Path().iterdir()) == [Path("all.zip")]


@pytest.mark.parametrize(("limit", "cause"), [("CODE", "too much code"), ("UNPACKED", "unpack to")])
def test_zip_files_unpack_only_so_much(limit, cause, monkeypatch):
    monkeypatch.setattr(archives, f"MAX_{limit}_BYTES", 50_000)
    members = {f"{number}.py": "f()\n" * 3000 for number in range(9)}
    found = tk.read_source(write_files(Path(), {"a.zip": zipped(members)}))
    assert len(found.names) < 5
    assert cause in found.skipped[0][1]


@given(st.data())
def test_a_damaged_zip_file_is_read_or_skipped(data):
    damaged = bytearray(zipped({"é/a.py": "f()", "b.zip": zipped({"c.py": "g()"})}))
    for _ in range(3):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    found = tk.read_source(write_files(Path(), {"a.zip": bytes(damaged)}))
    assert found.read or found.skipped


def notebook(cells, language="python"):
    cells = [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]
    cells[0]["outputs"] = [{"data": {"image/png": "A" * 3_000_000}}]
    cells.insert(1, {"cell_type": "markdown", "source": "It's mine."})
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": language}}})


@pytest.mark.parametrize(
    "scratch", ["x = [1, 2,", "print(df.head()", '"""to do', "what's (the mean", "f({1: [2)"]
)
def test_what_never_closes_hides_no_later_code(scratch):
    write_files(Path("all"), {"a.ipynb": notebook([scratch, WORK]), "b.py": f"{scratch}\n{WORK}"})
    Path("whole.py").write_text(WORK)
    assert tk.read_source("all", "function").X == 2 * tk.read_source("whole.py", "function").X != []


def test_a_long_string_ends_with_its_cell():
    documented = 'def f(x):\n    """It\'s a # sum."""\n    return x + 1\n'
    write_files(Path("all"), {"a.ipynb": notebook(['"""to do', documented])})
    Path("whole.py").write_text(documented)
    assert tk.read_source("all", "function").X == tk.read_source("whole.py", "function").X != []


def test_a_notebook_equals_its_code():
    cells = [
        "%matplotlib inline\n!pip install x\n" + WORK,
        "%%bash\nls -l",
        "%%time\n%time f(a\n% b)",
    ]
    texts = {"a.ipynb": notebook(cells), "b.ipynb": notebook(["x <- 1"], "R"), "c.ipynb": "[]"}
    write_files(Path("all"), texts)
    found = tk.read_source("all")
    expected = tk.parse_source(WORK + "f(a % b)", "python"), tk.parse_source("y <- 1", "r")
    assert tuple(found.X) == expected
    assert "no notebook" in found.skipped[0][1]
    assert found.X[:1] == tk.read_source("all", language="python").X


@pytest.mark.parametrize(
    ("encoding", "ending"),
    [
        *(("latin-1", ending) for ending in ("é", "ñ", "ção", "Größe", "ø", "à")),
        *((f"utf-{form}", "é") for form in ("8", "8-sig", "16", "16-le", "16-be")),
        ("utf-16", "总和"),
        ("cp1251", "сумма"),
        ("cp1250", "łączny"),
        ("gbk", "总和"),
        ("shift_jis", "の合計"),
    ],
)
@pytest.mark.parametrize("language", ["python", "java"])
def test_any_encoding_gives_the_same_tree(encoding, ending, language):
    text = program(language, ending=ending).replace("\n", "\r\n")
    found = tk.read_source(write_files(Path(), {"a": text.encode(encoding)}), language=language)
    assert [tk.parse_source(program(language), language)] == found.X


def test_other_text_is_compared_by_its_tokens():
    script = "f <- function(NAME) {\n  if (NAME > 2) sum(NAME) else rev(1:NAME)\n}\n"
    texts = {"a.R": script.replace("NAME", "x"), "c.R": "for (i in y) print(i * 3)", "d.txt": "So."}
    texts["b.R"] = "# Mine.\n" + script.replace("NAME", "count").replace(" ", "  ")
    write_files(Path("all"), texts)
    for index in (tk.SourceIndex(include="*.r"), tk.SourceIndex(language="R")):
        a, b, c = index.fit("all").names_
        assert index.similarity(a, b) == pytest.approx(1)
        assert index.similarity(a, c) < 0.2
        assert index.matches(a, b)[0][:2] == ((1, 3), (2, 4))
    assert len(tk.read_source(sorted(Path("all").iterdir())).names) == 4


@pytest.mark.parametrize("is_zipped", [False, True])
def test_vendored_and_excluded_files_are_left_out(is_zipped):
    names = ["a.py", "a_pb2.py", "my/pyvenv.cfg", "my/bin/b.py", "tests/c.py", "tests/data/d.py"]
    texts = dict.fromkeys([*names, "venv/e.py", "x/node_modules/f.js", "tests/pyvenv.cfg"], "f()")
    root = "all.zip" if is_zipped else "all"
    write_files(*((Path(), {root: zipped(texts)}) if is_zipped else (Path(root), texts)))

    def read(**options):
        return " ".join(Path(name).stem for name in tk.read_source(root, **options).names)

    assert read() == "a a_pb2 c d"
    assert read(exclude=["*_pb2.py", "tests/data/"]) == "a c"
    assert read(exclude="tests/**/*.py") == "a a_pb2 c"
    assert read(include="venv", exclude="tests") == "a a_pb2 e"
    assert read(exclude=root) == read()
    with pytest.raises(TypeError, match="exclude must be a pattern"):
        read(exclude=3)


def folders(*names):
    return [f"{name}/{file}.py" for name in names for file in "ab"]


YEARS = folders("y25/ann", "y25/bo", "y26/cy", "y26/di")


@pytest.mark.parametrize(
    ("files", "paths", "of_files", "of_folders"),
    [
        (folders("x/ann", "x/bo", "x/cy"), "x", "ann bo cy", "ann bo cy"),
        (folders("ann", "bo"), "ann bo", "ann bo", "ann bo"),
        (YEARS, "y25 y26", "ann bo cy di", "ann bo cy di"),
        (folders("ann/src", "ann/test", "bo/lib", "bo/app"), "ann bo", "ann bo", "ann bo"),
        (folders("ann/sort", "ann/add", "bo/sort", "bo/add"), "ann bo", "ann bo", "ann bo"),
        (folders("2025", "2026"), "2025 2026", None, "2025 2026"),
        (folders("x/src", "x/tests"), "x", None, "x"),
        ([*folders("x/tree", "x/graph"), "x/pyproject.toml"], "x", None, "graph tree"),
        ([*folders("x/y/tree", "x/y/graph"), "x/.git/HEAD"], "x/y", None, "graph tree"),
        ([f"x/{x}/{n}.py" for x in ("sort", "add") for n in range(9)], "x", None, "add sort"),
        (folders("x/hw1", "x/hw2", "x/hw3"), "x", None, "hw1 hw2 hw3"),
    ],
)
def test_a_class_is_told_from_a_project(files, paths, of_files, of_folders):
    write_files(Path(), dict.fromkeys(files, "f()"))
    assert (owners(paths.split()), owners(paths.split(), "folder")) == (of_files, of_folders)


@pytest.mark.filterwarnings("default:skipped")
def test_the_layout_can_be_given_and_is_said(capsys):
    write_files(Path(), dict.fromkeys(YEARS, WORK))
    assert owners(["y25", "y26"], "folder", layout="submissions") == "y25 y26"
    assert owners(["y25/ann", "y25/bo"], layout="class") == "a.py a.py b.py b.py"
    assert owners("y25", layout="project") is None
    with pytest.raises(ValueError, match="layout"):
        owners("y25", layout="school")

    def run(flags):
        assert main(f"similar --threshold 0.9 --format json {flags}".split()) == 0
        out, err = capsys.readouterr()
        return len(json.loads(out)["pairs"]), err

    count, said = run("y25 y26")
    assert (count, "read y25, y26 as classes of 4" in said) == (28 - 4, True)
    count, said = run("y25 --layout project")
    assert (count, "read y25 as one project" in said) == (6, True)
    assert run("y25 y26 --exclude b.py")[0] == 6
    assert run("y25 --against y26 --unit folder")[0] == 4 + 1


def test_what_is_added_to_a_class_keeps_its_owner():
    write_files(Path(), dict.fromkeys(folders("x/ann", "x/bo"), WORK))
    index = tk.SourceIndex().fit("x")
    write_files(Path(), dict.fromkeys(["x/ann/a.py", *folders("x/cy")], OTHER))
    index.add("x/cy").add("x/ann/a.py")
    assert index._corpus.owners.tolist() == [0, 0, 1, 1, 2, 2]


def test_threads_change_nothing():
    write_files(
        Path("all"), {f"{number}.py": f"f({number})" * (number % 9) for number in range(300)}
    )
    assert tk.read_source("all", n_jobs=3) == tk.read_source("all", n_jobs=1)


@pytest.mark.parametrize("unit", ["file", "function", "folder"])
def test_an_index_from_another_grammar_is_read_again(unit, monkeypatch):
    texts = {"ann/a.c": program("c"), "ann/b.py": WORK, "bo/a.c": program("c", (1, 2))}
    write_files(Path("all"), texts)
    write_files(Path("base"), {"a.c": program("c", (2,))})
    fresh = tk.SourceIndex(unit).fit("all", "base")
    with monkeypatch.context() as patch:
        patch.setattr(
            grammars,
            "grammar_of",
            lambda x, real=grammars.grammar_of: real(re.sub("^c$", "cpp", x)),
        )
        patch.setattr("treekernels.source.unit.version_of", lambda language: f"{language} 0.1 1")
        tk.save(old := tk.SourceIndex(unit).fit("all", "base"), "old.tkm")
    assert [x.packed_labels for x in old._units] != [x.packed_labels for x in fresh._units]
    Path("all").rename("gone")
    for kept in (tk.load("old.tkm"), pickle.loads(pickle.dumps(old))):
        assert (kept.names_, [*kept._corpus.owners]) == (fresh.names_, [*fresh._corpus.owners])
        np.testing.assert_equal(kept.pairs(0), fresh.pairs(0))
    monkeypatch.setattr(rereading, "version_of", lambda _: None)
    assert tk.load("old.tkm").names_ == old.names_


def test_a_removed_function_stays_removed(monkeypatch):
    index = tk.SourceIndex("function").fit(write_files(Path(), {"a.py": WORK}))
    tk.save(index.remove(index.names_[0]), "old.tkm")
    monkeypatch.setattr(rereading, "version_of", lambda _: "another")
    assert tk.load("old.tkm").names_ == index.names_


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "class A:\n    def f(self):\n        return g('''\nx''')\ndef g(a): return a"),
        ("a.java", "class A {\n A() { g(); }\n int g() { return 1; } }"),
        ("a.js", "class A {\n f() { g(); }\n}\nx = {\n g: () => 1,\n};\nconst h = () => 2;"),
        ("a.cs", "class A {\n int P {\n  get { return g(); }\n }\n int g() => 1; }"),
        ("a.cpp", "struct A {\n A() : a(1) {}\n};\nint f() { return 1; } int g() { A b; }"),
    ],
)
def test_a_functions_lines_give_its_tree(name, text):
    for unit in tk.SourceIndex("function").fit(write_files(Path(), {name: text}))._units:
        with pytest.warns(UserWarning, match="only the lines of 1 "):
            [[new]] = rereading.up_to_date(
                [[replace(unit, versions="", whole_file=None)]], "function", None
            )
        assert (new.nodes().tree(), new.nodes().lines()) == (
            unit.nodes().tree(),
            unit.nodes().lines(),
        )


def test_an_old_index_of_functions_says_what_it_lacks():
    with pytest.warns(UserWarning, match="only the lines of 8 of its functions"):
        tk.load(FOLDER / "source-functions-v2.tkm")
