"""Flags that each set one parameter. A flag that is left out keeps that parameter's default."""

from argparse import Namespace
from collections.abc import Container, Iterable
from typing import Any, TypeAlias

# argparse's settings, by the parameter that each flag sets.
Flags: TypeAlias = dict[str, dict[str, Any]]


def _flag(parameter: str) -> str:
    return "-C" if parameter == "C" else "--" + parameter.replace("_", "-")


def add_flags(parser: Any, flags: Flags) -> None:
    for parameter, settings in flags.items():
        parser.add_argument(_flag(parameter), default=None, **settings)


def given_flags(arguments: Namespace, flags: Flags) -> dict[str, Any]:
    return {name: value for name in flags if (value := getattr(arguments, name)) is not None}


def refuse_unused(given: Iterable[str], accepted: Container[str], target: str) -> None:
    if unused := [name for name in given if name not in accepted]:
        raise ValueError(f"{_flag(unused[0])} does not apply to {target}")
