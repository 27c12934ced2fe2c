import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from programs import LANGUAGES, program, reformatted, rules_of, write_files
from treekernels.source.grammars import grammar_of
from treekernels.source.languages import LANGUAGES as TABLES
from treekernels.source.reading import parse_source_with_spans

every_language = pytest.mark.parametrize("language", LANGUAGES)


def short(names, folder):
    return [Path(name).relative_to(folder).as_posix() for name in names]


def test_a_tree_keeps_operators_literals_and_library_names():
    tree = tk.parse_source("def f(x):\n    'Says why.'\n    return len(x) + f(2)\n", "python")
    assert tree == tk.Tree.parse(
        "(module (function_definition VAR VAR "
        "(return_statement (binary_operator:+ (call len VAR) (call OWN 2)))))"
    )


@every_language
def test_names_comments_and_layout_make_no_difference(language):
    tree = tk.parse_source(text := program(language), language)
    assert "ERROR" not in str(tree)
    assert tk.parse_source(program(language, ending="_2"), language) == tree
    assert tk.parse_source(reformatted(text, language), language) == tree
    assert tk.parse_source("\ufeff" + text.replace("\n", "\r\n"), language) == tree
    assert tk.parse_source(text.replace("+=", "-="), language) != tree


@pytest.mark.parametrize(
    ("language", "form"),
    [
        ("python", "def f(NAME):\n    return NAME(1).NAME"),
        ("python", "class NAME: pass\nNAME()"),
        ("java", "class A { int NAME; int f() { return Math.max(this.NAME, 1); } }"),
        ("java", "class NAME { NAME a = new NAME(); }"),
        ("cpp", "struct NAME { int x; }; NAME *f(NAME a) { return &a; }"),
        ("c", "#define TWICE(NAME) NAME + NAME // NAME\nint a = TWICE(1);"),
        ("javascript", "const NAME = () => `${NAME}`; x = {NAME}; NAME();"),
        ("python", "def f():\n    NAME = 1\ndef g(a):\n    return max(a)"),
        ("python", "x = f'{a:>{NAME}}'"),
        ("python", "class A:\n    def f(self, x):\n        self.NAME = x\n        self.NAME(1)"),
        ("java", "class A<NAME> { NAME a; }"),
        ("cpp", "int main() { int NAME; vector<int> a(NAME); }"),
        ("cpp", "#define NAME long\nint main() { NAME a; bitset<NAME> c; }"),
        ("cpp", "template<class NAME> NAME &f(NAME a) { return a; }"),
        ("c", "typedef struct { int a; } A, *NAME; NAME c;"),
        ("csharp", "class A<NAME> { object a = new List<NAME>(); }"),
        ("go", "package a\nfunc f[NAME any](a NAME) { NAME: for { break NAME } }"),
        ("rust", 'fn f(NAME: u8) { println!("{NAME} {NAME:?}"); }'),
        ("go", "package a\ntype NAME struct{}\nvar x NAME"),
        ("rust", "struct NAME; impl NAME { fn f() -> NAME { NAME } }"),
    ],
)
def test_any_name_of_the_authors_is_hidden(language, form):
    first, second = (tk.parse_source(form.replace("NAME", name), language) for name in ("max", "b"))
    assert first == second


@pytest.mark.parametrize(
    ("language", "form", "first", "second"),
    [
        ("python", "a[{}]", "1:", ":1"),
        ("python", "a <= b {} c", "<", "<="),
        ("python", "f({})", "1", "'1'"),
        ("python", "x = f'{{a:{}}}'", ".2f", ".3f"),
        ("c", "{} a;", "long", "long long"),
        ("c", '#define S "{}"\n', "hello", "bye"),
        ("cpp", "auto a = {}<A>(1);", "make_shared", "make_unique"),
        ("csharp", "var a = new {}<int>();", "List", "Queue"),
        ("rust", "fn f() {{ a.{}::<u8>(); }}", "sum", "product"),
    ],
)
def test_different_code_gives_different_trees(language, form, first, second):
    assert len({tk.parse_source(form.format(part), language) for part in (first, second)}) == 2


def test_parentheses_around_a_tuple_are_layout():
    assert tk.parse_source("a, b = b, a", "python") == tk.parse_source("(a, b) = (b, a)", "python")


@pytest.mark.parametrize(
    ("name", "text", "functions"),
    [
        (
            "a.cpp",
            "int& A::f() {} A::~A() {} bool operator<(A a) {} int (*h())(int) {}",
            "f ~A operator< h",
        ),
        (
            "a.js",
            "exports.b = function() {}; x = {d: () => 1}; class A { g = () => 1 }; f(() => 1)",
            "b d g",
        ),
        ("a.cs", "class A { A operator +(A a) {} int P { get { return 1; } set; } }", "+ get"),
        ("a.go", "package a\nvar f = func() { g := func() {} }", "f"),
        ("a.java", "interface A { void f(); default void g() {} }", "g"),
    ],
)
def test_each_form_of_function_is_found(name, text, functions, write):
    names = tk.read_source(write(name, text), "function").names
    assert [unit.rpartition(":")[2] for unit in names] == functions.split()


@pytest.mark.parametrize("language", TABLES)
def test_the_tables_name_kinds_that_the_grammar_has(language):
    table, rules = TABLES[language], rules_of(language)
    kinds = set(map(rules.node_kind_for_id, range(rules.node_kind_count)))
    lists = table.ignored, table.imports, table.functions, table.definitions, table.calls
    assert set(" ".join([*lists, table.names, table.type_holders]).split()) <= kinds


@given(st.sampled_from(list(LANGUAGES)), st.data())
def test_broken_code_gives_a_tree(language, data):
    text = program(language)
    start = data.draw(st.integers(0, len(text)))
    stray = data.draw(st.text("(){}[]\"'`\\#\0\n é\ud800;.", max_size=5))
    broken = text[:start] + stray + text[start + data.draw(st.integers(0, 40)) :]
    tree = tk.parse_source(broken, language)
    assert tk.Tree.parse(str(tree)) == tree


@given(st.sampled_from(list(LANGUAGES)), st.sampled_from(["\n", "\r\n", "\r"]), st.data())
def test_spans_point_into_the_text_as_it_was_given(language, line_end, data):
    plain = program(language)
    remark = data.draw(st.text("aé€😀\0\ud800\xa0\u200b", max_size=5))
    comment = f"{'#' if language == 'python' else '//'} {remark}\n"
    text = data.draw(st.sampled_from(["", "\ufeff"])) + (comment + plain).replace("\n", line_end)
    tree, spans = parse_source_with_spans(text, language)
    assert tree == tk.parse_source(plain, language)
    expected = [plain[start:stop] for start, stop in parse_source_with_spans(plain, language)[1]]
    assert [text[start:stop].replace(line_end, "\n") for start, stop in spans[1:]] == expected[1:]


def test_spans_are_in_preorder():
    tree, spans = parse_source_with_spans(text := "é = len('😀')\r\n", "python")
    assert str(tree) == '(module (assignment:= VAR (call len "😀")))'
    expected = [text, text.strip(), "é", "len('😀')", "len", "😀"]
    assert [text[start:stop] for start, stop in spans] == expected
    assert parse_source_with_spans("", "c")[1] == [(0, 0)]


def test_deep_and_empty_code():
    assert len(tk.parse_source("x = " + "-" * 20_000 + "1;", "rust").spans()) > 20_000
    assert tk.parse_source("", "python") == tk.parse_source("# nothing", "python")
    with pytest.raises(ValueError, match="limit of 200,000 nodes"):
        tk.parse_source("f(1, 2);\n" * 50_000, "javascript")


@every_language
def test_functions(language, tmp_path):
    [path] = write_files(tmp_path, {"a" + LANGUAGES[language][0]: (text := program(language))})
    lines = list(enumerate(text.splitlines(), 1))
    starts = {name: next(n for n, line in lines if name in line) for name in ("total", "divisor")}
    assert tk.read_source(path, "function").names == [
        f"{path}:{n}:{name}" for name, n in starts.items()
    ]


def test_what_is_skipped_and_why(tmp_path):
    good = program("c")
    reasons = {
        "binary.c": (bytes(range(256)) * 9, "binary"),
        "empty.c": ("/* later */", "no code"),
        "huge.c": ("int a;\n" * 300_000, "2 MB"),
        "minified.js": ("a=a+1;" * 600, "minified"),
        ".hidden.c": (good, "hidden"),
        **dict.fromkeys(["a.R", "a.py.txt", "Makefile"], (good, "suffix")),
        "zeros.c": (bytes(99), "binary"),
    }
    saved = {"a.c": good, "b.C": good.replace("\n", "\r\n").encode("utf-8-sig")}
    saved |= {"c.c": b"// caf\xe9\n" + good.encode() + b"\0", ".venv/lib/d.c": good}
    write_files(tmp_path, saved | {name: text for name, (text, _) in reasons.items()})
    found = tk.read_source(tmp_path)
    assert short(found.names, tmp_path) == ["a.c", "b.C", "c.c"]
    assert set(found.X) == {tk.parse_source(good, "c")}
    assert found.read == found.names
    reasons[".venv"] = (None, "hidden")
    assert short(dict(found.skipped), tmp_path) == sorted(reasons)
    assert all(reasons[Path(name).name][1] in reason for name, reason in found.skipped)
    index = tk.SourceIndex().fit(tmp_path)
    assert (index.read_, index.skipped_) == (found.read, found.skipped)


@pytest.mark.parametrize("unit", ["file", "function", "folder"])
@pytest.mark.parametrize("language", [None, "python"])
def test_each_file_is_read_or_skipped(unit, language, tmp_path):
    texts = {
        "ann/a.py": program("python"),
        "ann/b.c": program("c"),
        "ann/c.py": "f()",
        "di.zip": "",
    }
    texts |= {"bo/a.py": "# Later.", "bo/.x/a.py": "f()", "cy/a.pdf": "", "ed/a.py": bytes(99)}
    paths = write_files(tmp_path, texts)
    found = tk.read_source(tmp_path, unit, language)
    folders = tuple(Path(name) for name, _ in found.skipped if name.endswith("/"))
    for path in paths:
        is_skipped = path in dict(found.skipped) or any(map(Path(path).is_relative_to, folders))
        assert is_skipped != (path in found.read)


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("\ufeffbuild/\r\n*_gen.py\r\n\\", "a.py sub/d.py sub/z_gen.py"),
        ("*\n!*/\n!*.py", "a.py x_gen.py build/b.py sub/d.py sub/z_gen.py"),
        ("[a-Z]*.log\n/?.py", "x_gen.py build/b.py sub/d.py sub/z_gen.py"),
    ],
)
def test_ignore_files_count_only_in_a_checkout(rules, kept, tmp_path, monkeypatch):
    names = ["a.py", "x_gen.py", "build/b.py", "sub/d.py", "sub/e.py", "sub/z_gen.py"]
    write_files(tmp_path, dict.fromkeys(names, "f()") | {".gitignore": rules})
    write_files(tmp_path, {"sub/.gitignore": "!z_gen.py\n/e.py"})
    assert short(tk.read_source([tmp_path, tmp_path / "sub/../a.py"]).names, tmp_path) == names
    git(tmp_path, "init")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "of a hook"))
    found = tk.read_source(tmp_path)
    assert short(found.names, tmp_path) == kept.split()
    assert dict(found.skipped)[str(tmp_path / "sub/e.py")] == "git ignores it"
    assert short(tk.read_source(tmp_path / "sub").names, tmp_path) == names[3:]
    monkeypatch.delenv("GIT_DIR")
    git(tmp_path, "add", "--force", ".")
    assert short(tk.read_source(tmp_path).names, tmp_path) == names


def test_a_students_checkout_hides_nothing(tmp_path):
    paths = write_files(tmp_path, {"ann/a.py": "f()", "bo/a.py": "f()", "bo/.gitignore": "*"})
    git(tmp_path / "bo", "init")
    assert tk.read_source(tmp_path).names == paths[:2]
    git(tmp_path, "init")
    assert tk.read_source(tmp_path).names == paths[:2]


@pytest.mark.skipif(os.name == "nt", reason="it takes a shell")
def test_a_checkouts_settings_run_nothing(tmp_path):
    folder, command = tmp_path / "bo", f"touch {tmp_path / 'ran'}; false"
    paths = write_files(folder, {"a.py": "f()", ".gitignore": "b.py"})
    git(folder, "init")
    git(folder, "add", ".gitignore")
    # Git would fetch an ignore file that is neither in the folder nor among its objects.
    git(folder, "update-index", "--cacheinfo", f"100644,{'1' * 40},.gitignore")
    git(folder, "update-index", "--skip-worktree", ".gitignore")
    Path(paths[1]).unlink()
    git(folder, "config", "remote.origin.url", str(tmp_path))
    git(folder, "config", "remote.origin.promisor", "true")
    for setting in ("remote.origin.uploadpack", "core.fsmonitor", "pager.ls-files"):
        git(folder, "config", setting, command)
    assert tk.read_source(folder).names == paths[:1]
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(os.name != "nt", reason="only Windows looks for programs in the current folder")
def test_a_checkouts_own_git_is_not_run(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.py": "f()", ".git/HEAD": "", "git.exe": "no program"})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", ".")
    with pytest.warns(UserWarning, match="not on the PATH"):
        assert tk.read_source(".").names == ["a.py"]


def test_all_is_read_where_git_fails(tmp_path, monkeypatch):
    paths = write_files(tmp_path, {"a.py": "f()", ".gitignore": "*", ".git/HEAD": "broken"})
    with pytest.warns(UserWarning, match="ignoring nothing"):
        assert tk.read_source(tmp_path).names == paths[:1]
    monkeypatch.setenv("PATH", "")
    with pytest.warns(UserWarning, match="ignoring nothing"):
        assert tk.read_source(tmp_path).names == paths[:1]


@pytest.mark.skipif(os.name == "nt", reason="links take a privilege")
@pytest.mark.parametrize("unit", ["file", "folder"])
@pytest.mark.parametrize("is_expanded", [False, True])
def test_a_link_leads_only_to_code_that_is_read(unit, is_expanded, tmp_path):
    write_files(tmp_path, {"private/key.py": "secret()", "all/marks.txt": "secret()"})
    write_files(folder := tmp_path / "all", {"ann/a.py": "f()", "ann/.env.py": "secret()"})
    (folder / "bo").mkdir()
    links = {
        "bo/absolute.py": tmp_path / "private/key.py",
        "bo/relative.py": "../../private/key.py",
        "bo/chain.py": "relative.py",
        "bo/folder": "../../private",
        "bo/through.py": "folder/key.py",
        "bo/hidden.py": "../ann/.env.py",
        "bo/marks.py": "../marks.txt",
        "bo/loop.py": "loop.py",
        "cy": "../private",
        "di.py": "../private/key.py",
        "ed.py": "nowhere",
    }
    for name, target in (links | {"bo/copy.py": "../ann/a.py"}).items():
        (folder / name).symlink_to(target)
    found = tk.read_source(sorted(folder.iterdir()) if is_expanded else folder, unit)
    # A text file is read if it is named itself, but never through a link.
    assert short(found.read, folder) == ["ann/a.py", "bo/copy.py", *["marks.txt"] * is_expanded]
    assert "secret" not in str(found.X[:2])
    assert links.keys() <= set(short(dict(found.skipped), folder))
    for chosen in ("cy", "di.py"):
        assert "secret" in str(tk.read_source(folder / chosen, unit).X)


def test_submissions(tmp_path):
    texts = {"ann/a.py": "def f(): pass", "ann/lib/b.py": "f()", "bo/a.py": "def g(): pass"}
    write_files(tmp_path, texts | {"bo/c.py": "g()", "cy.py": "h()", "di/essay.pdf": ""})
    found = tk.read_source(tmp_path, "folder")
    assert short(found.names, tmp_path) == ["ann", "bo", "cy.py"]
    assert short(dict(found.skipped), tmp_path) == ["di", "di/essay.pdf"]
    assert found.X[0] == found.X[1]
    assert found.X[:2] == tk.read_source([tmp_path / "ann", tmp_path / "bo"], "folder").X
    assert found.X[:1] == tk.read_source(tmp_path / "ann", "folder").X


def test_a_language_chooses_among_a_folders_files_and_overrides_a_suffix(tmp_path):
    paths = write_files(tmp_path, {"a.py": "f()", "b.java": "class A {}", "c.txt": "int a;"})
    assert tk.read_source(tmp_path, language="java").names == paths[1:2]
    assert [tk.parse_source("int a;", "cpp")] == tk.read_source(paths[2], language="C++").X
    assert [tk.parse_source("int a;", "text")] == tk.read_source(paths[2]).X


def test_errors_say_what_to_do(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="one of python, java"):
        tk.parse_source("", "no such")
    with pytest.raises(FileNotFoundError):
        tk.read_source(tmp_path / "absent")
    monkeypatch.setitem(sys.modules, "tree_sitter_go", None)
    grammar_of.cache_clear()
    with pytest.raises(ImportError, match=r"treekernels\[code\]"):
        tk.parse_source("", "go")
