"""Values that serve as labels, beyond numbers and strings. Each is stored as its plain parts."""

import sys
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import reduce
from importlib import import_module
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from treekernels.batches import is_instance
from treekernels.formats.records import LabelSet


class _Kind(NamedTuple):
    module: str
    split: Callable[[Any], list[Any]]
    join: Callable[..., Any]


def _as_text(value: Any) -> list[Any]:
    return [str(value)]


def _fields(*names: str) -> Callable[[Any], list[Any]]:
    return lambda value: [getattr(value, name) for name in names]


def _of_pandas(name: str) -> Callable[..., Any]:
    return lambda *parts: getattr(import_module("pandas"), name)(*parts)


def _timestamp(moment: Any, zone: Any) -> Any:
    naive = _of_pandas("Timestamp")(moment)
    return naive if zone is None else naive.tz_localize("UTC").tz_convert(zone)


def _split_member(member: Enum) -> list[Any]:
    kind = type(member)
    values = {name: other.value for name, other in kind.__members__.items()}
    return [kind.__module__, kind.__qualname__, values, member.name]


# The classes that stand in for those of programs that are not running, one for each.
_stand_ins: dict[str, Any] = {}


def _member(module: str, name: str, values: dict[str, Any], member: str) -> Enum:
    """Of the program's own class if its module is loaded, since importing would run code."""
    kind: Any = reduce(
        lambda outer, part: getattr(outer, "__dict__", {}).get(part),
        name.split("."),
        sys.modules.get(module),
    )
    if not (isinstance(kind, type) and issubclass(kind, Enum) and member in kind.__members__):
        stand_in = Enum(name.rpartition(".")[2], values, module=module, qualname=name)  # type: ignore[misc]
        kind = _stand_ins.setdefault(repr((module, name, values)), stand_in)
    return kind[member]  # type: ignore[no-any-return]


_DAY, _TIME = ("year", "month", "day"), ("hour", "minute", "second", "microsecond", "tzinfo")

# By class name, a subclass before its base. These names are part of the file format.
_KINDS = {
    "Enum": _Kind("enum", _split_member, _member),
    "LabelSet": _Kind(LabelSet.__module__, list, lambda *labels: LabelSet(labels)),
    "Timestamp": _Kind("pandas", _fields("asm8", "tz"), _timestamp),
    "Timedelta": _Kind("pandas", _fields("asm8"), _of_pandas("Timedelta")),
    "Period": _Kind("pandas", _fields("start_time", "freqstr"), _of_pandas("Period")),
    "Interval": _Kind("pandas", _fields("left", "right", "closed"), _of_pandas("Interval")),
    "complex": _Kind("builtins", _fields("real", "imag"), complex),
    "range": _Kind("builtins", _fields("start", "stop", "step"), range),
    "Fraction": _Kind("fractions", _fields("numerator", "denominator"), Fraction),
    "Decimal": _Kind("decimal", _as_text, Decimal),
    "datetime": _Kind("datetime", _fields(*_DAY, *_TIME), datetime),
    "date": _Kind("datetime", _fields(*_DAY), date),
    "time": _Kind("datetime", _fields(*_TIME), time),
    "timedelta": _Kind("datetime", _fields("days", "seconds", "microseconds"), timedelta),
    "timezone": _Kind("datetime", lambda zone: [zone.utcoffset(None)], timezone),
    "ZoneInfo": _Kind("zoneinfo", _fields("key"), ZoneInfo),
    "UUID": _Kind("uuid", _as_text, UUID),
    "Path": _Kind("pathlib", _as_text, Path),
    "PurePosixPath": _Kind("pathlib", _as_text, PurePosixPath),
    "PureWindowsPath": _Kind("pathlib", _as_text, PureWindowsPath),
}


def split_label(value: Any) -> tuple[str, list[Any]] | None:
    """The name of its kind and its parts, if it is of a kind that is known here."""
    for name, kind in _KINDS.items():
        if is_instance(value, kind.module, name):
            return name, kind.split(value)
    return None


def join_label(name: str, parts: list[Any]) -> Any:
    return _KINDS[name].join(*parts)
