"""An utterance as its user gave it, and the tokens that the tagger gets for it."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from treekernels.sentences.sentence import Sentence
from treekernels.tagging.base import SEQUENCES
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.frames.slots import tags_of, word_starts
from treekernels.tagging.frames.tokeniser import Piece, Tokeniser, edge_cuts, is_mark

_WORD = re.compile(r"\S+")
_CLOSERS = {")": "(", "]": "[", "}": "{", "”": "“", "»": "«"}


@dataclass(frozen=True)
class Reading:
    """Its *words* are what white space separates in a text, or the tokens that were given."""

    text: str | None
    given: list[Any]
    words: list[str]
    pieces: list[Piece]

    @classmethod
    def of(cls, utterance: Any, number: int, tokeniser: Tokeniser | None) -> Self:
        """Without a tokeniser, the words are the tokens."""
        if not isinstance(utterance, str | list | tuple | np.ndarray | Sentence):
            raise TypeError(
                f"utterance {number} must be a text or a list of tokens, not {utterance!r:.40}"
            )
        text = utterance if isinstance(utterance, str) else None
        given = list(utterance) if text is None else text.split()
        if not all(
            isinstance(t, str) or (isinstance(t, SEQUENCES) and len(t) and isinstance(t[0], str))
            for t in given
        ):
            raise TypeError(f"utterance {number}: a token must be a str or a tuple of them")
        words = words_of(given)
        if tokeniser:
            return cls(text, given, words, tokeniser.pieces(words))
        return cls(text, given, words, [Piece(w, at, 0, len(w)) for at, w in enumerate(words)])

    def for_training(self, slots: list[Concept]) -> tuple[list[Any], list[str]]:
        """Tokens and tags. Words are cut at the edges of slots, and a text at its marks too."""
        starts, pieces = word_starts(self.words), []
        edges = [edge for slot in slots for edge in (slot.start, slot.end)]
        for number, (word, first) in enumerate(zip(self.words, starts, strict=False)):
            cuts = [0, len(word)] if self.text is None else edge_cuts(word)
            cuts += {edge - first for edge in edges if 0 < edge - first < len(word)} - set(cuts)
            pieces += [Piece(word[a:z], number, a, z) for a, z in pairwise(sorted(cuts))]
        firsts = [starts[piece.word] + piece.start for piece in pieces]
        lasts = [starts[piece.word] + piece.end for piece in pieces]
        concepts = [
            Concept(name, bisect_left(firsts, start), bisect_right(lasts, end))
            for name, start, end in slots
        ]
        return replace(self, pieces=pieces).tokens(), tags_of(concepts, len(pieces))

    def tokens(self) -> list[Any]:
        """A piece has the further columns of its word."""
        return [
            piece.text
            if isinstance(token := self.given[piece.word], str)
            else (piece.text, *token[1:])
            for piece in self.pieces
        ]

    def in_characters(self, concepts: list[Concept]) -> list[Concept]:
        """From those that count pieces, to the form that `place_slots` gives."""
        starts, spans = word_starts(self.words), []
        for name, start, end in concepts:
            first, last = self.pieces[start], self.pieces[end - 1]
            if self.text is None:
                spans.append(Concept(name, starts[first.word], starts[last.word + 1] - 1))
            else:
                spans.append(
                    Concept(name, starts[first.word] + first.start, starts[last.word] + last.end)
                )
        return spans

    def without_marks(self, slots: list[Concept]) -> list[Concept]:
        """So that "Rome" counts as right where a tag for the word "Rome?" is the answer."""
        text, bare = " ".join(self.words), []
        for name, start, end in slots:
            while end - start > 1 and (text[start] == " " or is_mark(text[start])):
                start += 1
            while end - start > 1 and (text[end - 1] == " " or is_mark(text[end - 1])):
                end -= 1
            bare.append(Concept(name, start, end))
        return bare

    def slots(self, concepts: list[Concept], with_offsets: bool) -> list[dict[str, Any]]:
        """Offsets count the characters of the text, or of the words joined by spaces."""
        if self.text is None:
            text, starts = " ".join(self.words), word_starts(self.words)
        else:
            text, starts = self.text, [word.start() for word in _WORD.finditer(self.text)]
        slots = []
        for concept in concepts:
            first, last = self.pieces[concept.start], self.pieces[concept.end - 1]
            slot = Concept(concept.name, first.word, last.word + 1).as_slot(self.words)
            if self.text is None:
                start, end = starts[first.word], starts[last.word + 1] - 1
            else:
                start, end = starts[first.word] + first.start, starts[last.word] + last.end
                end += _closes_a_bracket(text[start:end], text[end : end + 1])
                slot["value"] = " ".join(text[start:end].split())
            slots.append(slot | {"char_start": start, "char_end": end} if with_offsets else slot)
        return slots


def _closes_a_bracket(value: str, following: str) -> bool:
    return following in _CLOSERS and value.count(_CLOSERS[following]) > value.count(following)
