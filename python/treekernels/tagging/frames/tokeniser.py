"""From text as people type it to tokens like those of the training data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple, Self, TypeVar

from treekernels.tagging.words.classes import composed

# These belong to the value beside them, as in "5%", "-3" and "C#". So do signs such as "$" and "+".
_PARTS_OF_VALUES = "%‰#@&°-/\\_§"
# A point needs two letters on each side, or it belongs to an abbreviation. Numbers are never cut.
_INNER_MARK = re.compile(r"(?<=[^\W\d])[-–—/,;:!?…'](?=[^\W\d])|(?<=[^\W\d]{2})\.(?=[^\W\d]{2})")
_ABBREVIATION = re.compile(r"(?:[^\W\d]\.){2,}")
_CLITIC = re.compile(r"(?:n't|'[^\W\d]{1,2})$", re.IGNORECASE)
# What fewer training utterances have than this share, the tagger cannot have learned.
_RARE = 0.002

Member = TypeVar("Member")


class Piece(NamedTuple):
    """A token, the word that it came from, and its characters within that word."""

    text: str
    word: int
    start: int
    end: int


@dataclass(eq=False)
class Tokeniser:
    """A *mark* is a token of punctuation or emoji alone."""

    words: list[str]  # Of the training data, the most common first.
    marks: list[str]  # Those that are common, or mean something by themselves.
    final_marks: list[str]  # Those of them that end utterances.
    slot_marks: list[tuple[str, str]]  # Those inside slots, each after the token before it.
    inner_marks: list[str]  # Punctuation that is common inside words.
    is_cased: bool

    @classmethod
    def of(cls, sentences: list[list[str]], y: list[list[str]]) -> Self:
        """The tags are in IOB2."""

        def common(sets: Iterator[set[Member]]) -> set[Member]:
            counts = Counter(chain.from_iterable(sets))
            return {key for key, count in counts.items() if count > _RARE * len(sentences)}

        counts = Counter(chain.from_iterable(sentences))
        marks, whole_slots, in_slots = set(filter(is_mark, counts)), set(), set()
        for words, tags in zip(sentences, y, strict=True):
            for at in (at for at, word in enumerate(words) if word in marks and tags[at] != "O"):
                in_slots.add((words[at - 1].lower() if at else "", words[at]))
                if tags[at][0] == "B" and [*tags, "O"][at + 1][0] != "I":
                    whole_slots.add(words[at])
        inner = (
            {mark for word in words for mark in _INNER_MARK.findall(word)} for words in sentences
        )
        return cls(
            sorted(counts.keys() - marks, key=lambda word: (-counts[word], word.swapcase())),
            sorted(whole_slots | common(marks.intersection(words) for words in sentences)),
            sorted(whole_slots | common(marks.intersection(words[-1:]) for words in sentences)),
            sorted(in_slots),
            sorted(common(inner)),
            True in common({word != word.lower() for word in words} for words in sentences),
        )

    def __post_init__(self) -> None:
        words = list(map(composed, self.words))
        self._known, self._in_slots = set(words), set(self.slot_marks)
        self._by_lower = {word.lower(): word for word in reversed(words)}

    def pieces(self, words: list[str]) -> list[Piece]:
        """Marks that the training data lacks are left out, unless there is nothing else."""
        text, pieces = " ".join(words), []
        has_case = self.is_cased and not (text.islower() or text.isupper())
        for number, word in enumerate(words):
            if word in self._known:
                pieces.append(Piece(word, number, 0, len(word)))
                continue
            plain = word if word.lower() in self._by_lower else word.replace("’", "'")
            for start, end in self._spans(plain):
                token = self._usual(plain[start:end], has_case and number > 0)
                pieces.append(Piece(token, number, start, end))
        if not any(is_mark(piece.text) for piece in pieces):
            return pieces
        kept: list[Piece] = []
        last_word = max((at for at, p in enumerate(pieces) if not is_mark(p.text)), default=-1)
        for at, piece in enumerate(pieces):
            is_usual = piece.text in (self.marks if at < last_word else self.final_marks)
            pair = (kept[-1].text.lower() if kept else "", piece.text)
            if is_usual or pair in self._in_slots or last_word < 0 or not is_mark(piece.text):
                kept.append(piece)
        return kept

    def known_share(self, tokens: list[str]) -> float:
        words = [token for token in tokens if not is_mark(token)]
        return sum(word.lower() in self._by_lower for word in words) / max(1, len(words))

    def _usual(self, token: str, keeps_case: bool) -> str:
        lower = token.lower()
        if lower not in self._by_lower and _ABBREVIATION.fullmatch(token):  # "p.m." may be "pm".
            return self._by_lower.get(lower.replace(".", ""), token if self.is_cased else lower)
        if keeps_case or token in self._known:
            return token
        return self._by_lower.get(lower, token if self.is_cased else lower)

    def _spans(self, word: str) -> Iterator[tuple[int, int]]:
        if word.isalnum() or word in self.marks or any(word == mark for _, mark in self._in_slots):
            yield 0, len(word)
            return
        for start, end in pairwise(edge_cuts(word, self._by_lower)):
            inner = (start + cut for cut in self._inner_cuts(word[start:end]))
            yield from pairwise([start, *inner, end])

    def _inner_cuts(self, word: str) -> list[int]:
        if word.lower() in self._by_lower:
            return []
        if (clitic := _CLITIC.search(word, 1)) and clitic[0].lower() in self._by_lower:
            return [clitic.start()]
        has_known_parts = all(part.lower() in self._by_lower for part in _INNER_MARK.split(word))
        marks = _INNER_MARK.finditer(word)
        return [
            at for m in marks if has_known_parts or m[0] not in self.inner_marks for at in m.span()
        ]


def edge_cuts(word: str, known: Container[str] = ()) -> list[int]:
    """0, the length, and the cuts that take marks off both edges until a known word is left."""
    start, end = 0, len(word)
    while end - start > 1 and (rest := word[start:end].lower()) not in known:
        if _comes_off(rest[0]) and not (rest[0] == "." and rest[1].isdigit()):
            start += 1
        elif _comes_off(rest[-1]) and not _ABBREVIATION.fullmatch(rest):
            end -= 1
        else:
            break
    return [*range(start + 1), *range(end, len(word) + 1)]


def is_mark(token: str) -> bool:
    return bool(token) and not token.isalnum() and all(map(_is_mark_character, token))


def _comes_off(character: str) -> bool:
    return character not in _PARTS_OF_VALUES and _is_mark_character(character)


def _is_mark_character(character: str) -> bool:
    """Punctuation, a picture, or an invisible character, such as one that colours an emoji."""
    kind = unicodedata.category(character)
    return kind[0] == "P" or kind in ("So", "Sk", "Cf") or character in "~\ufe0f"
