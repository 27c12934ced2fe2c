"""An utterance as its user gave it, and the tokens that the tagger gets for it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from treekernels.sentences.sentence import Sentence
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.tagged import SEQUENCES, Tokens
from treekernels.tagging.texts.offsets import closes_a_bracket
from treekernels.tagging.texts.tokeniser import Tokeniser, is_mark
from treekernels.tagging.texts.training import Bounds
from treekernels.tagging.words.classes import composed

_WORD = re.compile(r"\S+")

# A token, the word that it came from, and its start and stop within that word.
Piece: TypeAlias = tuple[str, int, int, int]


class Reading:
    """Its *words* are what white space separates in a text, or the tokens that were given.

    They are in NFC. Without a tokeniser, they are its pieces too.
    """

    def __init__(self, utterance: Any, number: int, tokeniser: Tokeniser | None = None) -> None:
        if not isinstance(utterance, str | list | tuple | np.ndarray | Sentence):
            raise TypeError(
                f"utterance {number} must be a text or a list of tokens, not {utterance!r:.40}"
            )
        self._is_text = isinstance(utterance, str)
        self._given: list[Any] = utterance.split() if isinstance(utterance, str) else [*utterance]
        if not all(
            isinstance(t, str) or (isinstance(t, SEQUENCES) and len(t) and isinstance(t[0], str))
            for t in self._given
        ):
            raise TypeError(f"utterance {number}: a token must be a str or a tuple of them")
        self._typed_words = words_of(self._given)
        if isinstance(utterance, str):
            self._typed = utterance
            self._typed_starts = [word.start() for word in _WORD.finditer(utterance)]
        else:
            self._typed, self._typed_starts = _joined(self._typed_words)
        self.words = list(map(composed, self._typed_words))
        self.joined, self.starts = _joined(self.words)
        self._pieces = (
            tokeniser.core.pieces(self.words, self._is_text)
            if tokeniser
            else [(word, at, 0, len(word)) for at, word in enumerate(self.words)]
        )
        self.tokens = self._tokens(self._pieces)

    def for_training(self, slots: list[Concept]) -> tuple[Tokens, list[str]]:
        """Given tokens and their tags. A token is cut where a slot ends inside it."""
        whole = Bounds(self.starts[:-1], [start - 1 for start in self.starts[1:]])
        bounds, tags = whole.tagged(slots)
        places = zip(*bounds, strict=True)
        pieces = [(self.joined[a:z], bisect_right(self.starts, a) - 1, 0, 0) for a, z in places]
        return self._tokens(pieces), tags

    def over_words(self, concept: Concept) -> Concept:
        """From one that counts words, to one that counts the characters of `joined`."""
        return Concept(concept.name, self.starts[concept.start], self.starts[concept.end] - 1)

    def over_pieces(self, concept: Concept) -> Concept:
        """Likewise from one that counts pieces. Tokens that were given are never split."""
        _, first, start, _ = self._pieces[concept.start]
        _, last, _, end = self._pieces[concept.end - 1]
        if not self._is_text:
            return self.over_words(Concept(concept.name, first, last + 1))
        return Concept(concept.name, self.starts[first] + start, self.starts[last] + end)

    def start_at(self, typed: int) -> int:
        """The place in `joined` of a span's start as typed, past any space; −1 if there is none."""
        return self._in_joined(len(self._typed) - len(self._typed[typed:].lstrip()), typed)

    def end_at(self, typed: int) -> int:
        """Likewise of its end."""
        return self._in_joined(len(self._typed[:typed].rstrip()), typed)

    def without_marks(self, slot: Concept) -> Concept:
        """So that "Rome" counts as right where a tag for the word "Rome?" is the answer."""
        text, (name, start, end) = self.joined, slot
        while end - start > 1 and (text[start] == " " or is_mark(text[start])):
            start += 1
        while end - start > 1 and (text[end - 1] == " " or is_mark(text[end - 1])):
            end -= 1
        return Concept(name, start, end)

    def slot(self, concept: Concept, with_offsets: bool) -> dict[str, Any]:
        """Offsets count the characters of the text, or of the tokens joined by spaces, as typed."""
        first, last = self._pieces[concept.start][1], self._pieces[concept.end - 1][1]
        slot = Concept(concept.name, first, last + 1).as_slot(self._typed_words)
        _, start, end = self.over_pieces(concept)
        text, start, end = self._typed, self._as_typed(first, start), self._as_typed(last, end)
        if self._is_text:
            end += closes_a_bracket(text[start:end], text[end : end + 1])
            slot["value"] = " ".join(text[start:end].split())
        return slot | {"char_start": start, "char_end": end} if with_offsets else slot

    def _tokens(self, pieces: list[Piece]) -> Tokens:
        """A piece has the further columns of its word."""
        return [
            text if isinstance(token := self._given[word], str) else (text, *token[1:])
            for text, word, _, _ in pieces
        ]

    def _in_joined(self, trimmed: int, given: int) -> int:
        word = bisect_right(self._typed_starts, trimmed, hi=len(self.words)) - 1
        if word < 0 or not 0 <= given <= len(self._typed):
            return -1
        head = self._typed_words[word][: trimmed - self._typed_starts[word]]
        return self.starts[word] + len(composed(head))

    def _as_typed(self, word: int, place: int) -> int:
        typed, offset = self._typed_words[word], place - self.starts[word]
        if typed != self.words[word]:  # The longest head that composes into that many characters.
            lengths = range(1, len(typed) + 1)
            offset = bisect_right(lengths, offset, key=lambda n: len(composed(typed[:n])))
        return self._typed_starts[word] + offset


def _joined(words: Sequence[str]) -> tuple[str, list[int]]:
    """By spaces. Also where each word starts, and where a further one would."""
    return " ".join(words), list(accumulate((len(word) + 1 for word in words), initial=0))
