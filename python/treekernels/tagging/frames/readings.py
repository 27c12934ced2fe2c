"""An utterance as its user gave it, and the tokens that the tagger gets for it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from treekernels.sentences.sentence import Sentence
from treekernels.tagging.concepts.sequences import Concept, tags_of, words_of
from treekernels.tagging.frames.tokeniser import Piece, Tokeniser, edge_cuts, is_mark
from treekernels.tagging.tagged import SEQUENCES, Tokens
from treekernels.tagging.words.classes import composed

_WORD = re.compile(r"\S+")
_CLOSERS = {")": "(", "]": "[", "}": "{", "”": "“", "»": "«"}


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
            tokeniser.pieces(self.words)
            if tokeniser
            else [Piece(word, at, 0, len(word)) for at, word in enumerate(self.words)]
        )
        self.tokens = self._tokens(self._pieces)

    def for_training(self, slots: list[Concept]) -> tuple[Tokens, list[str]]:
        """Tokens and tags. Words are cut at the edges of slots, and a text at its marks too."""
        edges, pieces = [edge for slot in slots for edge in (slot.start, slot.end)], []
        for number, (word, first) in enumerate(zip(self.words, self.starts, strict=False)):
            cuts = edge_cuts(word) if self._is_text else [0, len(word)]
            cuts += {edge - first for edge in edges if 0 < edge - first < len(word)} - set(cuts)
            pieces += [Piece(word[a:z], number, a, z) for a, z in pairwise(sorted(cuts))]
        firsts = [self.starts[piece.word] + piece.start for piece in pieces]
        lasts = [self.starts[piece.word] + piece.end for piece in pieces]
        concepts = [
            Concept(name, bisect_left(firsts, start), bisect_right(lasts, end))
            for name, start, end in slots
        ]
        return self._tokens(pieces), tags_of(concepts, len(pieces))

    def over_words(self, concept: Concept) -> Concept:
        """From one that counts words, to one that counts the characters of `joined`."""
        return Concept(concept.name, self.starts[concept.start], self.starts[concept.end] - 1)

    def over_pieces(self, concept: Concept) -> Concept:
        """Likewise from one that counts pieces. Tokens that were given are never split."""
        first, last = self._pieces[concept.start], self._pieces[concept.end - 1]
        if not self._is_text:
            return self.over_words(Concept(concept.name, first.word, last.word + 1))
        starts = self.starts
        return Concept(concept.name, starts[first.word] + first.start, starts[last.word] + last.end)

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
        first, last = self._pieces[concept.start].word, self._pieces[concept.end - 1].word
        slot = Concept(concept.name, first, last + 1).as_slot(self._typed_words)
        _, start, end = self.over_pieces(concept)
        text, start, end = self._typed, self._as_typed(first, start), self._as_typed(last, end)
        if self._is_text:
            end += _closes_a_bracket(text[start:end], text[end : end + 1])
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


def _closes_a_bracket(value: str, following: str) -> bool:
    return following in _CLOSERS and value.count(_CLOSERS[following]) > value.count(following)
