"""Writes docs/api.md from the docstrings of the installed package."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import treekernels
import treekernels.dask

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

`python scripts/api_reference.py` writes this page from the docstrings. Kernels and estimators also
have the methods that they inherit from scikit-learn, such as `get_params` and `set_params`."""
TOPICS = {
    "formats": "Trees and files",
    "kernels": "Kernels",
    "learners": "Learners",
    "model_file": "Saving",
    "tagging": "Tagging",
    "inspection": "Explaining",
    "search": "Searching",
    "dask": "Dask",
}


def public_names() -> dict[str, Any]:
    names = {name: getattr(treekernels, name) for name in treekernels.__all__}
    return names | {f"dask.{n}": getattr(treekernels.dask, n) for n in treekernels.dask.__all__}


def members(kind: Any) -> Iterator[tuple[str, type, Any]]:
    """The package's own public methods and properties, each with the class that defines it."""
    bases = kind.__mro__ if inspect.isclass(kind) else ()
    owners = {name: base for base in reversed(bases) for name in vars(base)}
    for name, owner in sorted(owners.items()):
        is_public = name == "__call__" or not name.startswith("_")
        # scikit-learn plants its set_*_request methods on our classes.
        is_ours = owner.__module__.startswith("treekernels") and not name.endswith("_request")
        if is_public and is_ours:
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


def _topic(thing: Any) -> str:
    return "formats" if thing is treekernels.Tree else thing.__module__.split(".")[1]


def _link(name: str) -> str:
    return f"[`{name}`](#{name.lower().replace('.', '')})"


def _entry(name: str, thing: Any, described: dict[tuple[type, str], str]) -> list[str]:
    """An inherited method is described once, under the first class that has it."""
    own: list[str] = []
    shared: dict[str, list[str]] = {}
    for method, owner, member in members(thing):
        first = described.setdefault((owner, method), name)
        if first == name:
            own += [f"#### `{name}.{_signature(method, member)}`", _prose(member)]
        else:
            shared.setdefault(first, []).append(f"`{method}`")
    links = [f"As in {_link(first)}: {', '.join(methods)}." for first, methods in shared.items()]
    return [f"### {name}", f"`{_signature(name, thing)}`", _prose(thing), *links, *own]


def render() -> str:
    names = dict(sorted(public_names().items(), key=lambda item: item[0].lower()))
    index, blocks = ["| Topic | Names |", "|---|---|"], []
    topics: dict[str, list[str]] = {title: [] for title in TOPICS.values()}
    for name, thing in names.items():
        topics[TOPICS[_topic(thing)]].append(name)
    described: dict[tuple[type, str], str] = {}
    for title, listed in topics.items():
        index.append(f"| {title} | {', '.join(map(_link, listed))} |")
        blocks.append(f"## {title}")
        for name in listed:
            blocks += _entry(name, names[name], described)
    return "\n\n".join(filter(None, [INTRODUCTION, "\n".join(index), *blocks])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
