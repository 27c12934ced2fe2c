"""The API pages list names after `:::`, and the site fills in their docstrings."""

import inspect
import pkgutil
import re
from pathlib import Path
from typing import get_args

import treekernels
import treekernels.dask

PAGES = sorted((Path(__file__).parents[2] / "docs" / "api").glob("*.md"))
NAMES = [
    name
    for page in PAGES
    for name in re.findall(r"^::: (\S+)", page.read_text(encoding="utf-8"), re.MULTILINE)
]
LISTED = {name: pkgutil.resolve_name(name) for name in NAMES}
# Annotations name these, but users need not know them.
INTERNAL = {"Rows", "SparseRows"}


def is_ours(thing):
    return inspect.isclass(thing) and thing.__module__.startswith("treekernels")


def members(kind):
    """The public methods and properties that the package defines, inherited ones too."""
    bases = reversed(kind.__mro__) if inspect.isclass(kind) else ()
    owners = {name: base for base in bases for name in vars(base)}
    for name, owner in owners.items():
        is_public = name == "__call__" or not name.startswith("_")
        # scikit-learn plants its set_*_request methods on our classes.
        if is_public and is_ours(owner) and not name.endswith("_request"):
            member = getattr(owner, name)
            if inspect.isroutine(member) or isinstance(member, property):
                yield name, member


def listed_with_members():
    return LISTED | {
        f"{name}.{own}": member for name, kind in LISTED.items() for own, member in members(kind)
    }


def classes_in(annotation):
    if is_ours(annotation):
        yield annotation
    for part in get_args(annotation):
        yield from classes_in(part)


def test_every_public_name_is_listed_once():
    public = [
        *(f"treekernels.{name}" for name in treekernels.__all__ if name != "encoders"),
        *(f"treekernels.encoders.{name}" for name in dir(treekernels.encoders)),
        *(f"treekernels.dask.{name}" for name in treekernels.dask.__all__),
    ]
    assert [name for name in public if NAMES.count(name) != 1] == []


def test_every_class_that_a_listed_call_returns_is_listed():
    returned = {
        kind
        for call in filter(inspect.isfunction, listed_with_members().values())
        for kind in classes_in(call.__annotations__.get("return"))
    }
    assert LISTED["treekernels.inspection.explanation.Explanation"] in returned
    assert {kind.__name__ for kind in returned - set(LISTED.values())} <= INTERNAL


def test_every_listed_name_and_member_has_a_docstring():
    # A dataclass without a docstring is given its signature as one.
    missing = [
        name
        for name, thing in listed_with_members().items()
        if not thing.__doc__ or thing.__doc__.startswith(f"{name.rpartition('.')[2]}(")
    ]
    assert missing == []
