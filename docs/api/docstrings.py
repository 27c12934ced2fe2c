"""Tells mkdocstrings, which reads the source without running it, how this package is written."""

import inspect
import re
from typing import Any

import griffe

SECTION = re.compile(r"^(Parameters|Attributes)\n-{3,}\n((?:.+\n?|\n(?= ))*)", re.MULTILINE)
ENTRY = re.compile(r"^(\S.*?)(?: : (.*))?$((?:\n+ .*)*)", re.MULTILINE)


class Conventions(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        # The stub of the compiled core has no docstrings.
        if obj.path.split(".")[1:3] == ["_core", "Tree"]:
            obj.docstring = griffe.Docstring(griffe.dynamic_import(obj.path).__doc__ or "")
        # Our types are prose, such as `"a", "b" or None`, which griffe would parse as code.
        if obj.docstring:
            obj.docstring.value = SECTION.sub(_as_definitions, obj.docstring.value)

    def on_class_members(self, *, cls: griffe.Class, **_: Any) -> None:
        # These have a constructor only once they are imported.
        makers = {str(one.value) for one in cls.decorators} | set(map(str, cls.bases))
        if makers & {"parameters", "NamedTuple"} or cls.path == "treekernels._core.Tree":
            given = inspect.signature(griffe.dynamic_import(cls.path)).parameters.values()
            parameters = griffe.Parameters(*map(_parameter, given))
            cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))


def _as_definitions(section: re.Match[str]) -> str:
    entries = [
        f"`{names}` {kind}\n:   {' '.join(meaning.split())}"
        for names, kind, meaning in ENTRY.findall(section[2])
    ]
    return "\n\n".join([f"**{section[1]}:**", *entries, ""])


def _parameter(given: inspect.Parameter) -> griffe.Parameter:
    default = None if given.default is given.empty else repr(given.default)
    kind = griffe.ParameterKind[given.kind.name.lower()]
    return griffe.Parameter(given.name, kind=kind, default=default)
