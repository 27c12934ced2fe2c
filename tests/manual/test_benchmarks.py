import re
import runpy
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TABLE = "| Job |\n| --- |\n| 1.5 |"
PAGE = "".join(f"{name}:\n\n<!-- table: {name} -->\nOld\n<!-- end -->\n\n" for name in ("a", "ab"))


@pytest.fixture
def runner():
    spec = spec_from_file_location("run", ROOT / "benchmarks/run.py")
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


@pytest.fixture
def page(runner, tmp_path):
    runner.HERE, runner.PAGE = tmp_path, tmp_path / "page.md"
    runner.BENCHMARKS = {"a": "a.py", "ab": "ab.py --svmlight"}
    runner.PAGE.write_text(PAGE)
    (tmp_path / "a.py").write_text(f"print({TABLE!r})")
    (tmp_path / "ab.py").write_text(f"import sys; print({TABLE!r}, *sys.argv[1:])")
    return runner.PAGE


def test_the_markers_are_those_of_the_benchmarks(runner):
    markers = re.findall(r"<!-- (table: .*|end) -->", runner.PAGE.read_text("utf-8"))
    assert markers == [text for name in runner.BENCHMARKS for text in (f"table: {name}", "end")]
    assert runner.PEER_MODULES.keys() <= runner.BENCHMARKS.keys()
    for command in runner.BENCHMARKS.values():
        script, *words = command.split()
        source = (runner.HERE / script).read_text("utf-8")
        assert [word for word in words if word.lstrip("-") not in source] == []


def test_a_run_rewrites_only_its_own_table(runner, page):
    origin = f"*Benchmark `a`. Processor: {runner.processor()}.*"
    for _ in range(2):
        assert runner.main(["a"]) == 0
        assert page.read_text() == PAGE.replace("Old", f"\n{TABLE}\n\n{origin}\n", 1)


def test_a_benchmark_is_given_the_path_that_it_needs(runner, page, capsys):
    assert runner.main([]) == 1
    assert "ab is left as it was: it needs --svmlight" in capsys.readouterr().err
    assert page.read_text().count("Old") == 1
    assert runner.main(["--svmlight", "peer"]) == 0
    assert f"{TABLE} --svmlight peer" in page.read_text()


@pytest.mark.parametrize(
    ("program", "modules", "reason"),
    [
        (f"print({TABLE!r}); assert False", {}, "it failed with status 1"),
        (f"print({TABLE!r}, 'absent |')", {}, "a peer is absent"),
        ("print('Nothing to do')", {}, "it printed no table"),
        (f"print({TABLE!r})", {"a": "no_such_peer"}, "it needs the module no_such_peer"),
    ],
)
def test_an_incomplete_run_leaves_its_table(runner, page, capsys, program, modules, reason):
    (page.parent / "a.py").write_text(program)
    runner.PEER_MODULES = modules
    assert runner.main(["a", "ab", "--svmlight", "peer"]) == 1
    assert f"a is left as it was: {reason}" in capsys.readouterr().err
    first, second = page.read_text().split("ab:")
    assert first == PAGE.split("ab:")[0]
    assert TABLE in second


def test_the_chart_shows_the_ratios_of_the_page(runner):
    pytest.importorskip("matplotlib")
    chart, text = runpy.run_path(str(runner.CHART)), runner.PAGE.read_text("utf-8")
    labels = re.findall(r">([\d,]+)×<", runner.PAGE.with_suffix(".svg").read_text("utf-8"))
    expected = [
        ratio for column in chart["JOBS"] for ratio in chart["ratios"](text, column).values()
    ]
    assert len(expected) == 24
    assert labels == [f"{ratio:,.0f}" for ratio in expected]
