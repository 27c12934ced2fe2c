"""Objects of the core that a model builds when it first needs them."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Built = TypeVar("Built")


class Lazy(Generic[Built]):
    """A pickle or a deep copy starts empty again."""

    def __init__(self, value: Built | None = None) -> None:
        self._value = value

    def get(self, build: Callable[[], Built]) -> Built:
        # No lock, which a fork could inherit held: threads that race build equal values.
        if self._value is None:
            self._value = build()
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Lazy, ()
