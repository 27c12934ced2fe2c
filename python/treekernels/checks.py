"""Checks of single parameters. Each returns the value as a plain Python type.

They run in every call, so they try the plain type first: an abstract one is slow to test.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

import numpy as np

Part = TypeVar("Part")

_MAX_COUNT = 2**62


def real(name: str, value: object) -> float:
    if not isinstance(value, (float, Real)) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    return float(value)


def positive(name: str, value: object) -> float:
    if (number := real(name, value)) <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value}")
    return number


def non_negative(name: str, value: object) -> float:
    if (number := real(name, value)) < 0:
        raise ValueError(f"{name} must be at least 0, not {value}")
    return number


def count(name: str, value: object) -> int:
    if not isinstance(value, (int, Integral)) or isinstance(value, bool):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    if not 1 <= int(value) <= _MAX_COUNT:
        raise ValueError(f"{name} must be at least 1 and at most 2**62, not {value}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def part(value: object, kind: type[Part]) -> Part:
    """Raises unless a part of a model, as read from a file, is of that kind."""
    if not isinstance(value, kind):
        raise ValueError(f"it holds a {type(value).__name__} in place of a {kind.__name__}")
    return value
