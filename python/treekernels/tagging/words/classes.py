"""What words have in common: their shape, being a number, or being on one of the user's lists."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence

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
        self._names = {
            tuple(composed(member).split()): name
            for name in reversed(lists)
            for member in lists[name]
        }
        self.singles = {phrase[0]: name for phrase, name in self._names.items() if len(phrase) == 1}
        # By first word, so that most words cost one look.
        self._lengths: dict[str, list[int]] = {}
        for phrase in sorted((key for key in self._names if len(key) > 1), key=len, reverse=True):
            if len(phrase) not in (lengths := self._lengths.setdefault(phrase[0], [])):
                lengths.append(len(phrase))

    def phrases(self, lower: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """The name, start and end of each member of several words. They go before `singles`."""
        end, lengths = 0, self._lengths
        for start, word in enumerate(lower[:-1] if lengths else ()):
            if word in lengths and start >= end:
                for length in lengths[word]:
                    if (phrase := tuple(lower[start : start + length])) in self._names:
                        yield self._names[phrase], start, (end := start + len(phrase))
                        break

    def of(self, words: Sequence[str]) -> list[str | None]:
        """`<city>` begins a member and `<city+>` continues it. A number is `<00:00>` or such."""
        lower = [word.lower() for word in words]
        names = (self.singles.get(word, _pattern(word)) for word in lower)
        found = [None if name is None else f"<{name}>" for name in names]
        for name, start, end in self.phrases(lower):
            found[start:end] = [f"<{name}>"] + [f"<{name}+>"] * (end - start - 1)
        return found
