"""Writes docs/api.md from the docstrings of the installed package."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, get_args, get_type_hints

import treekernels
import treekernels.dask
import treekernels.encoders

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python scripts/api_reference.py` writes this page from the docstrings. Estimators also
have the methods that they inherit from scikit-learn, such as `get_params` and `set_params`.
The types under Results are returned to you, and are not importable from `treekernels`."""
# Annotations name these, but users need not know them.
INTERNAL = [
    "Calibration",
    "CombinableKernel",
    "Decoder",
    "Expansion",
    "Kernel",
    "Mistakes",
    "Rows",
    "SparseRows",
    "Table",
]
TOPICS = {
    "formats": "Trees and files",
    "sentences": "Sentences",
    "focus": "Sentences",
    "kernels": "Kernels",
    "encoders": "Encoders",
    "learners": "Learners",
    "compiling": "Compiling",
    "model_file": "Saving",
    "tagging": "Tagging",
    "inspection": "Explaining",
    "search": "Searching",
    "source": "Source code",
    "dask": "Dask",
    "results": "Results",
}


def public_names() -> dict[str, Any]:
    names = {name: getattr(treekernels, name) for name in treekernels.__all__}
    encoders = names.pop("encoders")
    names |= {f"encoders.{name}": getattr(encoders, name) for name in dir(encoders)}
    return names | {f"dask.{n}": getattr(treekernels.dask, n) for n in treekernels.dask.__all__}


@cache
def result_types() -> dict[str, type]:
    """The classes that users meet in what public calls return, by their annotations."""
    public = public_names()
    pending = [hint for thing in public.values() for hint in _results_of(thing)]
    found: dict[str, type] = {}
    for hint in pending:  # It grows as it goes.
        pending += get_args(hint)
        is_ours = inspect.isclass(hint) and hint.__module__.startswith("treekernels")
        if is_ours and hint.__name__ not in {*public, *found, *INTERNAL}:
            found[hint.__name__] = hint
            pending += _results_of(hint)
            pending += [get_type_hints(hint)[name] for name in _fields(hint)]
            pending += [item for b in getattr(hint, "__orig_bases__", ()) for item in get_args(b)]
    return found


def _result_of(function: Any) -> Any:
    """Its other annotations may name classes that are imported for type checkers alone."""
    result = SimpleNamespace(__annotations__={"return": function.__annotations__.get("return")})
    return get_type_hints(result, inspect.unwrap(function).__globals__)["return"]


def _results_of(thing: Any) -> list[Any]:
    calls = [thing, *(member for _, _, member in members(thing))]
    return [_result_of(call) for call in calls if inspect.isfunction(call)]


def _fields(kind: Any) -> list[str]:
    names = [f.name for f in fields(kind)] if is_dataclass(kind) else getattr(kind, "_fields", [])
    return [name for name in names if not name.startswith("_")]


def members(kind: Any) -> Iterator[tuple[str, type, Any]]:
    """The package's own public methods and properties, each with the class that defines it."""
    bases = kind.__mro__ if inspect.isclass(kind) else ()
    owners = {name: base for base in reversed(bases) for name in vars(base)}
    for name, owner in sorted(owners.items()):
        is_public = name == "__call__" or not name.startswith("_")
        # scikit-learn plants its set_*_request methods on our classes.
        is_ours = owner.__module__.startswith("treekernels") and not name.endswith("_request")
        if is_public and is_ours and name not in _fields(kind):
            member = getattr(owner, name)
            if inspect.isroutine(member) or inspect.isdatadescriptor(member):
                yield name, owner, member


def _signature(name: str, thing: Any) -> str:
    """Without annotations, whose text depends on the versions of Python and NumPy."""
    if not callable(thing):
        return name
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def _prose(thing: Any) -> str:
    """The docstring as Markdown, in which a section of parameters is a list."""
    text = inspect.cleandoc(thing.__doc__ or "")
    head, *sections = re.split(r"\n\n(\w+)\n-{3,}\n", text)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        head += f"\n\n{title}:\n"
        for names, kind, more in re.findall(r"(?m)^(\S.*?)(?: : (.*))?$((?:\n .*)*)", body):
            about = ". ".join(filter(None, [kind, " ".join(more.split())]))
            head += f"\n- `{names}`: {about}".removesuffix(": ")
    return head


def _topic(name: str, thing: Any) -> str:
    if name not in public_names():
        return "results"
    return "formats" if thing is treekernels.Tree else thing.__module__.split(".")[1]


def _link(name: str) -> str:
    return f"[`{name}`](#{name.lower().replace('.', '')})"


def _returns(thing: Any) -> list[str]:
    result = _result_of(thing) if inspect.isfunction(thing) else None
    return [f"Returns {_link(name)}." for name, kind in result_types().items() if kind is result]


def _entry(name: str, thing: Any, described: dict[tuple[type, str], str]) -> list[str]:
    """An inherited method is described once, under the first class that has it."""
    own: list[str] = []
    shared: dict[str, list[str]] = {}
    for method, owner, member in members(thing):
        first = described.setdefault((owner, method), name)
        if first == name:
            heading = f"#### `{name}.{_signature(method, member)}`"
            own += [heading, _prose(member), *_returns(member)]
        else:
            shared.setdefault(first, []).append(f"`{method}`")
    links = [f"As in {_link(first)}: {', '.join(methods)}." for first, methods in shared.items()]
    if name in public_names():
        head = f"`{_signature(name, thing)}`"
    else:
        listed = ", ".join(f"`{field}`" for field in _fields(thing))
        head = listed and f"Fields: {listed}."
    return [f"### {name}", head, _prose(thing), *_returns(thing), *links, *own]


def render() -> str:
    names = public_names() | result_types()
    index, blocks = ["| Topic | Names |", "|---|---|"], []
    topics: dict[str, list[str]] = {title: [] for title in TOPICS.values()}
    for name in sorted(names, key=str.lower):
        topics[TOPICS[_topic(name, names[name])]].append(name)
    described: dict[tuple[type, str], str] = {}
    for title, listed in topics.items():
        index.append(f"| {title} | {', '.join(map(_link, listed))} |")
        blocks.append(f"## {title}")
        for name in listed:
            blocks += _entry(name, names[name], described)
    return "\n\n".join(filter(None, [INTRODUCTION, "\n".join(index), *blocks])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
