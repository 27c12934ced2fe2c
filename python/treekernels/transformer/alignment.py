"""How near two texts are, whole and word by word."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from treekernels.transformer.network import Advance, Network
from treekernels.transformer.pooling import Vectors, unit_length

Words: TypeAlias = tuple[str, ...]

# The vectors of a text's words are large, and are held only until its last pair.
_PAIRS_PER_ROUND = 512
_WORDS_PER_BLOCK = 1024


class Alignment(NamedTuple):
    cosine: float
    difference: Vectors  # Of the texts' vectors, which have length 1.
    # For each word of a text, its largest cosine with a word of the other.
    first: Vectors
    second: Vectors

    def swapped(self) -> "Alignment":
        return Alignment(self.cosine, -self.difference, self.second, self.first)


def align(
    network: Network, pairs: Sequence[tuple[Words, Words]], threads: int, advance: Advance
) -> list[Alignment]:
    """Each distinct text is embedded once."""
    last_round = {text: at // _PAIRS_PER_ROUND for at, pair in enumerate(pairs) for text in pair}
    held: dict[Words, tuple[Vectors, Vectors]] = {}
    alignments = []
    for number, start in enumerate(range(0, len(pairs), _PAIRS_PER_ROUND)):
        some = pairs[start : start + _PAIRS_PER_ROUND]
        new = list(dict.fromkeys(text for pair in some for text in pair if text not in held))
        wholes, words = network.sentence_vectors(new, threads, advance)
        for text, whole, parts in zip(new, unit_length(wholes), words, strict=True):
            held[text] = whole, unit_length(parts)
        alignments += [_aligned(*held[first], *held[second]) for first, second in some]
        held = {text: vectors for text, vectors in held.items() if last_round[text] > number}
    return alignments


def _aligned(
    first: Vectors, first_words: Vectors, second: Vectors, second_words: Vectors
) -> Alignment:
    of_first, of_second = [], []
    for start in range(0, len(first_words), _WORDS_PER_BLOCK):
        cosines = first_words[start : start + _WORDS_PER_BLOCK] @ second_words.T
        of_first.append(cosines.max(1))
        of_second.append(cosines.max(0))
    nearest = np.concatenate(of_first), np.max(of_second, axis=0)
    return Alignment(float(first @ second), first - second, *nearest)
