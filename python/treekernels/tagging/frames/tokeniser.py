"""From text as people type it to tokens like those of the training data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

# Punctuation that clings to words without being part of them. "$", "%", "+" and "#" are parts.
EDGE_MARKS = ".,;:!?…¡¿\"'“”‘’«»„()[]{}。、，！？؟।"
_INNER_MARK = re.compile(r"[-–—/,;:.!?…'’]")
_CLITIC = re.compile(r"(?:n't|'[^\W\d]{1,2})$", re.IGNORECASE)
# What fewer training utterances have than this share, the tagger cannot have learned.
_RARE = 0.002


class Piece(NamedTuple):
    """A token, the word that it came from, and its characters within that word."""

    text: str
    word: int
    start: int
    end: int


def peeled(words: list[str]) -> list[Piece]:
    """Each word, with the marks at its edges as tokens of their own."""
    return [
        Piece(word[start:end], number, start, end)
        for number, word in enumerate(words)
        for start, end in _peel(word, ())
    ]


@dataclass(eq=False)
class Tokeniser:
    words: list[str]  # Of the training data, the most common first.
    marks: list[str]  # Tokens of punctuation alone that it has.
    final_marks: list[str]  # Those that end its utterances.
    inner_marks: list[str]  # Punctuation inside its words.
    is_cased: bool
    _known: set[str] = field(init=False, repr=False)
    _by_lower: dict[str, str] = field(init=False, repr=False)

    @classmethod
    def of(cls, sentences: list[list[str]]) -> Self:
        def common(sets: Iterator[set[Any]]) -> list[Any]:
            counts = Counter(member for own in sets for member in own)
            return sorted(key for key, count in counts.items() if count > _RARE * len(sentences))

        counts = Counter(word for own in sentences for word in own)
        marks = set(filter(_is_mark, counts))
        return cls(
            [word for word, _ in counts.most_common() if word not in marks],
            common(marks.intersection(own) for own in sentences),
            common(marks.intersection(own[-1:]) for own in sentences),
            common(
                {m for word in own for m in _INNER_MARK.findall(word[1:-1])} for own in sentences
            ),
            True in common({word != word.lower() for word in own} for own in sentences),
        )

    def __post_init__(self) -> None:
        self._known = set(self.words)
        self._by_lower = {word.lower(): word for word in reversed(self.words)}

    def __reduce__(self) -> tuple[Any, ...]:
        marks = self.marks, self.final_marks, self.inner_marks
        return type(self), (self.words, *marks, self.is_cased)

    def pieces(self, words: list[str]) -> list[Piece]:
        """Punctuation that the training data lacks is left out."""
        text = " ".join(words)
        has_case = self.is_cased and not (text.islower() or text.isupper() or text.istitle())
        pieces = []
        for number, word in enumerate(words):
            if word in self._known and not self.is_cased:
                pieces.append(Piece(word, number, 0, len(word)))
                continue
            plain = word.replace("’", "'") if word.lower() not in self._by_lower else word
            for start, end in self._spans(plain):
                token = self._in_case(plain[start:end], has_case and number > 0)
                if token in self._known or token in self.marks or not _is_mark(token):
                    pieces.append(Piece(token, number, start, end))
        while pieces and _is_mark(last := pieces[-1].text) and last not in self.final_marks:
            pieces.pop()
        return pieces

    def known_share(self, tokens: list[str]) -> float:
        words = [token for token in tokens if not _is_mark(token)]
        return sum(word.lower() in self._by_lower for word in words) / max(1, len(words))

    def _in_case(self, token: str, keeps_case: bool) -> str:
        if keeps_case:
            return token
        return self._by_lower.get(token.lower(), token if self.is_cased else token.lower())

    def _spans(self, word: str) -> Iterator[tuple[int, int]]:
        if word.lower() in self._by_lower or word.isalnum() or word in self.marks:
            yield 0, len(word)
            return
        for start, end in _peel(word, self._by_lower):
            for cut in self._cuts(word[start:end]):
                yield start, start + cut
                start += cut
            yield start, end

    def _cuts(self, word: str) -> Iterator[int]:
        """The lengths of all pieces of a word but the last."""
        if word.lower() in self._by_lower:
            return
        if (clitic := _CLITIC.search(word, 1)) and clitic[0].lower() in self._by_lower:
            yield clitic.start()
            return
        parts = _INNER_MARK.split(word.lower())
        has_known_parts = all(part.isalpha() and part in self._by_lower for part in parts)
        start = 0
        for mark in _INNER_MARK.finditer(word, 1, len(word) - 1):
            if has_known_parts or mark[0] not in self.inner_marks:
                yield from filter(None, [mark.start() - start, 1])
                start = mark.end()


def _peel(word: str, known: Any) -> list[tuple[int, int]]:
    """Takes marks off both edges, one by one, until a known word is left."""
    start, end = 0, len(word)
    while end - start > 1 and word[start:end].lower() not in known:
        # A point before a digit belongs to the number.
        if word[start] in EDGE_MARKS and not (word[start] == "." and word[start + 1].isdigit()):
            start += 1
        elif word[end - 1] in EDGE_MARKS:
            end -= 1
        else:
            break
    cuts = [*range(start + 1), *range(end, len(word) + 1)]
    return list(pairwise(cuts))


def _is_mark(token: str) -> bool:
    """Punctuation and pictures, such as emoji. A sign of money or arithmetic carries a value."""
    if not token or token.isalnum():
        return False
    kinds = map(unicodedata.category, token)
    return all(kind[0] == "P" or kind in ("So", "Mn", "Cf") for kind in kinds)
