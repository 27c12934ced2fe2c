"""Flags that each set one parameter. A flag that is left out keeps that parameter's default."""

import re
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Container, Iterable, Mapping
from dataclasses import MISSING, Field, fields
from types import NoneType, UnionType
from typing import Any, Literal, TypeAlias, get_args, get_origin

# argparse's settings, by the parameter that each flag sets.
Flags: TypeAlias = dict[str, dict[str, Any]]


def _flag(parameter: str) -> str:
    return "-C" if parameter == "C" else "--" + parameter.replace("_", "-")


def options_of(kind: Any) -> dict[str, Field[Any]]:
    """The parameters that a kernel or an encoder made with `option`, by their flags' names."""
    return {one.metadata["flag"] or one.name: one for one in fields(kind) if one.metadata}


def flags_of(kinds: Mapping[str, Any]) -> Flags:
    """A flag serves every class with a parameter of its name. One without help exists already."""
    users: dict[str, dict[str, Field[Any]]] = {}
    for name, kind in kinds.items():
        for flag, option in options_of(kind).items():
            if option.metadata["help"]:
                users.setdefault(flag, {})[name] = option
    return {flag: _settings(options) for flag, options in users.items()}


def _settings(options: dict[str, Field[Any]]) -> dict[str, Any]:
    by_default: dict[str, list[str]] = {}
    for name, option in options.items():
        default = "" if option.default in (None, MISSING) else f": {option.default}"
        by_default.setdefault(default, []).append(name)
    uses = "; ".join(", ".join(names) + default for default, names in by_default.items())
    name, first = next(iter(options.items()))
    about = first.metadata["help"].replace("%", "%%")
    settings = {"help": about if first.metadata["flag"] == name else f"{about} ({uses})"}
    kind: Any = first.type
    if get_origin(kind) is UnionType:
        kind = next(member for member in get_args(kind) if member is not NoneType)
    if get_origin(kind) is Literal:
        return settings | {"choices": get_args(kind)}
    if kind is bool:
        return settings | {"action": BooleanOptionalAction}
    if kind in (int, float):
        return settings | {"type": kind, "metavar": "N" if kind is int else "X"}
    capitals = re.search(r"\b[A-Z]{4,}\b", about)  # As in "a FILE of word vectors".
    return settings | {"metavar": capitals[0] if capitals else "TEXT"}


def build(kind: Any, settings: Mapping[str, Any]) -> Any:
    """A kernel or an encoder, from the values of the flags that are given."""
    options = options_of(kind)
    for flag, option in options.items():
        if option.default is MISSING and flag not in settings:
            raise ValueError(f"{kind.__name__} needs {_flag(flag)}: {option.metadata['help']}")
    return kind(**{options[flag].name: settings[flag] for flag in options if flag in settings})


def add_flags(parser: Any, flags: Flags) -> None:
    for parameter, settings in flags.items():
        parser.add_argument(_flag(parameter), default=None, **settings)


def given_flags(arguments: Namespace, flags: Flags) -> dict[str, Any]:
    return {name: value for name in flags if (value := getattr(arguments, name)) is not None}


def refuse_unused(given: Iterable[str], accepted: Container[str], target: str) -> None:
    if unused := [name for name in given if name not in accepted]:
        raise ValueError(f"{_flag(unused[0])} does not apply to {target}")
