import os
import re
import shutil
from pathlib import Path

import pytest

from programs import program, write_files
from treekernels.cli import main

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = '// </script><script>document.title = "run"</script><!-- <img src=x> {{data}}'


@pytest.fixture(autouse=True)
def submissions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {
        "Zoë/first.c": f"{MARKUP}\n{program('c', (0,))}",
        "Zoë/second.c": program("c", (1,)),
        "Bruno/whole.c": program("c", (1, 0), "2"),
        "Cyrus/other.c": program("c", (2, 3)),
    }
    write_files(Path("school"), texts)


@pytest.fixture(scope="module")
def browser():
    if not BROWSER or os.name == "nt":
        pytest.skip("there is no Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser):
    Path("school/Bruno").rename("school/<b>Bruno")
    assert main(["similar", "school", "--unit", "folder", "-o", "report.html"]) == 0
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request))
    page.goto(Path("report.html").resolve().as_uri())
    yield page
    assert (page.title(), page.locator("b, img").count(), problems) == ("Similar code", 0, [])


def test_matches_give_the_lines_that_the_panes_show(page):
    assert sum(int(x or 0) for x in page.locator("#histogram span").all_inner_texts()) == 3
    assert "too small to tell" in page.locator("#notes").inner_text()
    left, right = page.locator(".code").all()
    assert right.locator(".line").first.inner_text() == MARKUP

    def colour(pane, text):
        return pane.get_by_text(text).evaluate("line => line.style.background")

    assert colour(left, "while") == colour(right, "while") != colour(left, "for (") != ""
    for button in page.locator("#matches button").all():
        button.click()
        places = re.findall(r"(\w+\.c) (\d+)–(\d+)", button.inner_text())
        for pane, place in zip((left, right), places, strict=True):
            lines = pane.locator(".chosen")
            name = lines.first.evaluate("line => line.parentNode.firstChild.textContent")
            numbers = (line.get_attribute("data-number") for line in (lines.first, lines.last))
            assert (name, *numbers) == place
    left.get_by_text("for (").click()
    assert "for (" in "".join(right.locator(".chosen").all_inner_texts())


def test_search_anonymous_names_and_printing(page):
    assert page.locator("#pairs button").count() == 3
    page.locator("#search").fill("cyr zoe")
    page.locator("#pairs button").click()
    assert page.locator("h3").all_inner_texts() == ["school/Cyrus", "school/Zoë"]
    page.locator("#anonymous").check()
    assert page.locator("h3").all_inner_texts() == ["student 3", "student 2"]
    assert not re.search("Zoë|Bruno|Cyrus|school|first.c", page.locator("body").inner_text())
    page.set_viewport_size({"width": 900, "height": 200})
    page.emulate_media(media="print")
    assert not page.locator("#overview").is_visible()
    for pane in page.locator(".code").all():
        assert pane.evaluate(
            "x => x.scrollHeight <= x.clientHeight && x.scrollWidth <= x.clientWidth"
        )


@pytest.mark.filterwarnings("default:skipped")
@pytest.mark.parametrize("unit", ["file", "function", "folder"])
def test_an_anonymous_report_holds_no_name(unit, capsys):
    Path("school/Cyrus/Cyrus.pdf").touch()
    command = f"similar school --unit {unit} --threshold 0.3 --anonymous".split()
    assert main([*command, "--format", "html"]) == 0
    printed = capsys.readouterr().out
    assert "student 2" in printed
    assert not re.search(r"Zo\\u|Bruno|Cyrus|school|whole\.c", printed)
    assert main(command) == 1
    assert "-o report.html" in capsys.readouterr().err
