"""What words have in common: their shape, being a number, or being on one of the user's lists."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from treekernels import _core

SHAPES = ("lower", "capital", "digit")

_DIGIT = re.compile(r"\d")


def composed(text: str) -> str:
    """In NFC, so that `é` is one letter however it was typed."""
    return unicodedata.normalize("NFC", text)


def word_ids(words: Sequence[str]) -> dict[str, int]:
    """Tokens are in NFC, but a file's words may not be. Of two spellings, that in NFC counts."""
    ids = {word: index for index, word in enumerate(words)}
    return {composed(word): index for word, index in ids.items()} | ids


def shape_of(word: str) -> int:
    """Its index in `SHAPES`."""
    return 2 if _DIGIT.search(word) else int(word[:1].isupper())


def _pattern(word: str) -> str | None:
    return _DIGIT.sub("0", word) if not word.isalpha() and _DIGIT.search(word) else None


def listed_classes(classes: object) -> dict[str, list[str]]:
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

    def __init__(self, lists: dict[str, list[str]]) -> None:
        """`lists` are as `listed_classes` gives them."""
        self._lists, self._names = lists, list(lists)
        self.phrases = _core.Phrases(list(lists.items()))

    def of(self, words: Sequence[str]) -> list[str | None]:
        """`<city>` begins a member and `<city+>` continues it. A number is `<00:00>` or such."""
        lower = [word.lower() for word in words]
        found = [pattern and f"<{pattern}>" for pattern in map(_pattern, lower)]
        for number, start, end in self.phrases.find(lower) if self._names else ():
            name = self._names[number]
            found[start:end] = [f"<{name}>"] + [f"<{name}+>"] * (end - start - 1)
        return found

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self._lists,)
