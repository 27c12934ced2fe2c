"""Named spans of words, such as the two entities of a relation."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any, NoReturn, TypeAlias, cast

Span: TypeAlias = tuple[int, int]
# A mark covers one span, or several.
Marks: TypeAlias = Mapping[str, Span | Sequence[Span]]


class FrozenDict(dict[str, Any]):
    """Unlike a `MappingProxyType`, it can be pickled and hashed."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a Sentence cannot be changed: make a new one, as `with_marks` does")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


def spans_in(covered: Span | Sequence[Span]) -> Sequence[Span]:
    """The spans of a checked mark, in their order."""
    return cast(Sequence[Span], (covered,) if isinstance(covered[0], int) else covered)


def checked_marks(marks: object, word_count: int | None = None) -> Marks:
    """A mark of one span becomes that span, and any other a sorted tuple of its spans."""
    if not isinstance(marks, Mapping):
        raise TypeError(f"marks map names to spans, as in {{'e1': (0, 2)}}, but are {marks!r:.60}")
    checked = {}
    for name, covered in marks.items():
        parts = tuple(covered) if isinstance(covered, Iterable) else covered
        are_several = isinstance(parts, tuple) and parts and isinstance(parts[0], Iterable)
        given = parts if are_several else [parts]
        spans = sorted({_checked_span(name, span, word_count) for span in given})
        for earlier, later in pairwise(spans):
            if later[0] < earlier[1]:
                raise ValueError(f"the mark {name!r} has {earlier} and {later}: join them into one")
        checked[name] = spans[0] if len(spans) == 1 else tuple(spans)
    return FrozenDict(checked)


def _checked_span(name: object, span: object, word_count: int | None) -> Span:
    bounds = tuple(span) if isinstance(span, Iterable) else ()
    are_whole = len(bounds) == 2 and all(type(b) is int or isinstance(b, Integral) for b in bounds)
    if not isinstance(name, str) or not name or not are_whole:
        raise TypeError(
            f"a mark is a name with (start, stop), or with several, not {name!r} with {span!r:.40}"
        )
    start, stop = int(bounds[0]), int(bounds[1])
    if not 0 <= start < stop or (word_count is not None and stop > word_count):
        among = "" if word_count is None else f" among {word_count}"
        raise ValueError(
            f"the mark {name!r} at ({start}, {stop}) is no span of words{among}: "
            "words count from 0, and stop is excluded"
        )
    return start, stop


def joined(spans: Iterable[Span]) -> list[Span]:
    """In their order, with those that overlap or touch made one."""
    runs: list[Span] = []
    for start, stop in sorted(spans):
        if runs and start <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(stop, runs[-1][1])
        else:
            runs.append((start, stop))
    return runs
