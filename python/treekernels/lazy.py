"""What a model builds when it first needs it."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Built = TypeVar("Built")


class kept(Generic[Built]):
    """`cached_property` without the lock of Python 3.11, which a fork could inherit held."""

    def __init__(self, work: Callable[[Any], Built]) -> None:
        self._work, self.__doc__ = work, work.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Built:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._work.__name__] = self._work(instance)
        return value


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
