"""What words have in common: their shape, being a number, or being on one of the user's lists."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

SHAPES = ("lower", "capital", "digit")

_DIGIT = re.compile(r"\d")


def shape_of(word: str) -> int:
    """Its index in `SHAPES`."""
    return 2 if _DIGIT.search(word) else int(word[:1].isupper())


def listed_classes(classes: Any) -> dict[str, list[str]]:
    """The user's lists, checked, in lower case and in a form that a model file holds."""
    if not isinstance(classes, Mapping | None):
        raise TypeError(f"classes must map names to lists of words, not be {classes!r:.60}")
    for name, members in (classes or {}).items():
        is_list = isinstance(members, Collection) and not isinstance(members, str)
        if not is_list or not all(isinstance(text, str) for text in [name, *members]):
            raise TypeError(f"classes[{name!r}] must be a list of words, not {members!r:.60}")
    return {
        str(name): sorted({member.lower() for member in members})
        for name, members in (classes or {}).items()
    }


class WordClasses:
    """Finds the members of the lists in a sentence, the longest first. The earlier list wins."""

    def __init__(self, classes: Any) -> None:
        self._names: dict[tuple[str, ...], str] = {}
        for name, members in listed_classes(classes).items():
            for member in members:
                self._names.setdefault(tuple(member.split()), name)
        self._lengths = sorted(set(map(len, self._names)) - {0}, reverse=True)

    def of(self, words: Sequence[str]) -> list[str | None]:
        """`<city>` begins a member and `<city+>` continues it. A number is `<00:00>` or such."""
        lower = [word.lower() for word in words]
        found: list[str | None] = []
        while (start := len(found)) < len(lower):
            for length in self._lengths:
                member = tuple(lower[start : start + length])
                if (name := self._names.get(member)) is not None:
                    found += [f"<{name}>"] + [f"<{name}+>"] * (len(member) - 1)
                    break
            else:
                pattern, digits = _DIGIT.subn("0", lower[start])
                found.append(f"<{pattern}>" if digits else None)
        return found
