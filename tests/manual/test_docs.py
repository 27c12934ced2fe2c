import hashlib
import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from samples import MINILM
from treekernels.cli import _parser

ROOT = Path(__file__).parents[2]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
}
# How the product's errors tell a user to get an extra or a spaCy model.
MISSING = re.compile(r"pip install 'treekernels\[|python -m spacy download|not work on Windows")


def blocks(page, language):
    """Each comes after as many blank lines as precede it, so a traceback has the page's lines."""
    text = PAGES[page]
    found = re.finditer(rf"^( *)```{language}\n(.*?)^\1```", text, re.DOTALL | re.MULTILINE)
    return ["\n" * text.count("\n", 0, block.start(2)) + dedent(block[2]) for block in found]


def code(page, language):
    return "\n".join(block.lstrip("\n") for block in blocks(page, language))


@pytest.fixture
def run_python(request):
    """Runs a page's blocks in order, and skips at the first that lacks a model or an extra."""

    def run_python(page):
        assert "assert " in code(page, "python")
        names = {}
        for block in blocks(page, "python"):
            if MINILM in block:
                request.getfixturevalue("minilm")
            try:
                exec(compile(block, ROOT / page, "exec"), names)
            except (ImportError, ValueError) as error:
                if not MISSING.search(str(error)):
                    raise
                pytest.skip(str(error))

    return run_python


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if code(page, "python")])
def test_the_examples_of_the_manual_hold(page, run_python):
    run_python(page)


def test_no_example_escapes_the_tests_by_its_fence():
    other_name = re.compile(r"^ *(```|~~~) *(?!python$)py", re.MULTILINE | re.IGNORECASE)
    assert [page for page, text in PAGES.items() if other_name.search(text)] == []


@pytest.mark.parametrize("picture", sorted(ROOT.glob("docs/pictures/*.png")), ids=lambda x: x.name)
def test_a_picture_was_made_from_its_guide_as_it_stands(picture):
    page = f"docs/{picture.stem}.md"
    digest = hashlib.sha256(blocks(page, "python")[0].lstrip("\n").encode()).hexdigest()
    is_current = digest.encode() in picture.read_bytes()
    assert is_current, f"run: python scripts/pictures.py {picture.stem}"
    assert f"](pictures/{picture.name})" in PAGES[page]


@pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
def test_the_commands_of_the_tutorial_run(monkeypatch, run_python):
    run_python("docs/tutorial.md")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    printed = subprocess.check_output(["sh", "-ec", code("docs/tutorial.md", "sh")], text=True)
    assert "person" in printed.splitlines()
    assert "<svg" in Path("why.html").read_text(encoding="utf-8")


def test_the_other_commands_have_valid_flags():
    shell = "\n".join(code(page, "sh") for page in PAGES)
    commands = re.findall(r"\btreekernels ([^|#\n]+)", shell)
    assert len(commands) > 10
    for command in commands:
        _parser().parse_args(shlex.split(command))


def prose(text):
    return re.sub(r"```.*?```", "", text, flags=re.DOTALL)


def anchors(text):
    """As GitHub makes them from headings, and mkdocstrings from its directives."""
    headings = re.findall(r"^#+ (.+)", prose(text), re.MULTILINE)
    slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r"^::: (\S+)", text, re.MULTILINE))


def test_every_link_leads_to_a_page_and_a_heading():
    dead = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", prose(text)):
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                dead.append(f"{page}: {name}#{anchor}")
    assert dead == []


def test_the_rule_in_the_manual_is_the_one_that_cargo_tests():
    tested = ROOT / "rust/core/src/kernel/tree/tests/manual_example.rs"
    manual = code("docs/adding-a-kernel.md", "rust")
    assert tested.read_text(encoding="utf-8") in manual
    source = tested.with_name("manual_fragments.rs").read_text(encoding="utf-8")
    assert re.search(r"(?ms)^fn weights.*?^}", source)[0] in manual
