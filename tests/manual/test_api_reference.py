import runpy
from pathlib import Path

reference = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "api_reference.py"))


def test_the_page_is_current():
    page = reference["PAGE"].read_text(encoding="utf-8")
    assert page == reference["render"](), "run python scripts/api_reference.py"


def test_every_public_name_and_member_has_a_docstring():
    things = reference["public_names"]() | reference["result_types"]()
    for name, kind in list(things.items()):
        for method, _, member in reference["members"](kind):
            things[f"{name}.{method}"] = member
    # A dataclass without a docstring is given its signature as one.
    missing = [n for n, t in things.items() if not t.__doc__ or t.__doc__.startswith(f"{n}(")]
    assert missing == []
