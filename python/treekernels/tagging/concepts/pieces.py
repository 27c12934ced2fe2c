"""Very long sentences, cut between chunks into pieces that are re-ranked one by one.

Comparing two annotations costs the square of their length, and the few best annotations of a long
sentence differ in too few places to choose among.
"""

from itertools import pairwise
from typing import TypeVar

import numpy as np

from treekernels.tagging.chunks.schemes import Chunks, Tags

MAX_TOKENS = 200

Member = TypeVar("Member")


def pieces_of(tags: list[str]) -> list[slice]:
    """A piece is longer than `MAX_TOKENS` only if one chunk is."""
    if len(tags) <= MAX_TOKENS:
        return [slice(len(tags))]
    chunks = Chunks(Tags.of([tags]))
    boundaries = [*np.flatnonzero(chunks.begins | (chunks.kinds < 0)).tolist(), len(tags)]
    cuts = [0]
    for boundary, following in pairwise(boundaries):
        if boundary > cuts[-1] and following - cuts[-1] > MAX_TOKENS:
            cuts.append(boundary)
    return [slice(start, end) for start, end in pairwise([*cuts, len(tags)])]


def cut(sentences: list[list[Member]], pieces: list[list[slice]]) -> list[list[Member]]:
    return [whole[piece] for whole, cuts in zip(sentences, pieces, strict=True) for piece in cuts]


def joined(
    pieces: list[list[tuple[list[str], float]]], count: int, is_chunked: bool
) -> list[tuple[list[str], float]]:
    """The best annotations of a sentence, from those of its pieces. Their scores add up."""
    if len(pieces) == 1:
        return pieces[0]
    best: list[tuple[list[str], float]] = [([], 0.0)]
    for ranked in pieces:
        # In IOB2, a chunk that opens a piece stays apart from one that ends the piece before.
        paths = (
            Tags.of(tags for tags, _ in ranked).in_scheme("IOB2" if is_chunked else None).lists()
        )
        options = [
            (total + score, head, tail)
            for head, total in best
            for tail, (_, score) in zip(paths, ranked, strict=True)
        ]
        options.sort(key=lambda option: -option[0])
        best = [(head + tail, total) for total, head, tail in options[:count]]
    return best
