"""An utterance as its user gave it, and the tokens that the tagger gets for it."""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import numpy as np

from treekernels.sentences.sentence import Sentence
from treekernels.tagging.base import SEQUENCES
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.frames.slots import tags_of
from treekernels.tagging.frames.tokeniser import Piece, Tokeniser, peeled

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
    def of(
        cls, utterance: Any, number: int, tokeniser: Tokeniser | None, peels: bool = False
    ) -> Self:
        """Without a tokeniser the words are the tokens; with `peels`, a text's marks are too."""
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
            pieces = tokeniser.pieces(words)
        elif peels and text is not None:
            pieces = peeled(words)
        else:
            pieces = [Piece(word, at, 0, len(word)) for at, word in enumerate(words)]
        return cls(text, given, words, pieces)

    def tokens(self) -> list[Any]:
        """A piece has the further columns of its word."""
        return [
            piece.text
            if isinstance(token := self.given[piece.word], str)
            else (piece.text, *token[1:])
            for piece in self.pieces
        ]

    def tags(self, slots: dict[Concept, tuple[int, int]]) -> list[str]:
        """Of its pieces, from slots of its words and the marks around their values."""
        concepts = []
        for (name, start, end), (before, after) in slots.items():
            last = len(self.words[end - 1]) - after
            inside = [
                at
                for at, piece in enumerate(self.pieces)
                if (piece.word, piece.end) > (start, before - (not before))
                and (piece.word, piece.start) < (end - 1, last + (not after))
            ]
            concepts.append(Concept(name, inside[0], inside[-1] + 1))
        return tags_of(concepts, len(self.pieces))

    def in_words(self, concept: Concept) -> Concept:
        """From one that counts pieces."""
        first, last = self.pieces[concept.start], self.pieces[concept.end - 1]
        return Concept(concept.name, first.word, last.word + 1)

    def slots(self, concepts: list[Concept], with_offsets: bool) -> list[dict[str, Any]]:
        """Offsets count the characters of the text, or of the words joined by spaces."""
        if self.text is None:
            text, starts = " ".join(self.words), [0, *accumulate(len(w) + 1 for w in self.words)]
        else:
            text, starts = self.text, [word.start() for word in _WORD.finditer(self.text)]
        slots = []
        for concept in concepts:
            slot = self.in_words(concept).as_slot(self.words)
            first, last = self.pieces[concept.start], self.pieces[concept.end - 1]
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
