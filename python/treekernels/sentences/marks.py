"""Named spans of words, such as the two entities of a relation."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NoReturn, TypeAlias

Marks: TypeAlias = Mapping[str, tuple[int, int]]


class FrozenDict(dict[str, Any]):
    """Unlike a `MappingProxyType`, it can be pickled and hashed."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a Sentence cannot be changed: make a new one, as `with_marks` does")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def checked_marks(marks: object, word_count: int | None = None) -> Marks:
    if not isinstance(marks, Mapping):
        raise TypeError(f"marks map names to spans, as in {{'e1': (0, 2)}}, but are {marks!r:.60}")
    spans = {}
    for name, span in marks.items():
        bounds = tuple(span) if isinstance(span, Iterable) else ()
        are_whole = len(bounds) == 2 and all(
            type(b) is int or isinstance(b, Integral) for b in bounds
        )
        if not isinstance(name, str) or not name or not are_whole:
            raise TypeError(f"a mark is a name with (start, stop), not {name!r} with {span!r:.40}")
        start, stop = spans[name] = int(bounds[0]), int(bounds[1])
        if not 0 <= start < stop or (word_count is not None and stop > word_count):
            among = "" if word_count is None else f" among {word_count}"
            raise ValueError(
                f"the mark {name!r} at ({start}, {stop}) is no span of words{among}: "
                "words count from 0, and stop is excluded"
            )
    return FrozenDict(spans)
