import os
import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

from treekernels.cli import _parser

ROOT = Path(__file__).parents[2]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def code(page, language):
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL))


def run_python(page):
    assert "assert " in code(page, "python")
    exec(compile(code(page, "python"), page, "exec"), {})


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if code(page, "python")])
def test_the_examples_of_the_manual_hold(page):
    if page == "pairs.md":
        pytest.importorskip("en_core_web_sm", reason="spaCy's English model is absent")
    run_python(page)


@pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
def test_the_commands_of_the_tutorial_run(monkeypatch):
    run_python("tutorial.md")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    printed = subprocess.check_output(["sh", "-ec", code("tutorial.md", "sh")], text=True)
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
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading():
    dead = []
    for page, text in PAGES.items():
        folder = ROOT if page == "README.md" else ROOT / "docs"
        for name, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", prose(text)):
            target = folder / (name or page)
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                dead.append(f"{page}: {name}#{anchor}")
    assert dead == []


def test_the_rule_in_the_manual_is_the_one_that_cargo_tests():
    tested = ROOT / "rust/core/src/kernel/tree/tests/manual_example.rs"
    manual = code("adding-a-kernel.md", "rust")
    assert tested.read_text(encoding="utf-8") in manual
    source = tested.with_name("manual_fragments.rs").read_text(encoding="utf-8")
    assert re.search(r"(?ms)^fn weights.*?^}", source)[0] in manual
