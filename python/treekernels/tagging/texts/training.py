"""Texts with spans, as tokens with tags.

A span may end inside a word. New text has no spans to show where, so each such place teaches a
rule, which then cuts training texts and new ones alike. A needless cut costs little, since a
chunk may have several tokens.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from treekernels import _core
from treekernels.batches import as_list
from treekernels.encoders.base import check_texts
from treekernels.formats.spans import Extent, checked_extents
from treekernels.tagging.concepts.sequences import Concept, tags_of
from treekernels.tagging.texts.tokeniser import PLAIN, Tokeniser
from treekernels.tagging.words.classes import composed

Spans = Sequence[Extent | Concept]  # In order, and counting characters.
Rule = TypeVar("Rule")

# Of the distinct words that a rule would cut, spans must end there in this share.
_JOINT_SHARE, _AFFIX_SHARE = 0.005, 0.05


class Bounds(NamedTuple):
    """Where a text's tokens start and stop."""

    starts: list[int]
    ends: list[int]

    def inner_edges(self, spans: Spans) -> Iterator[tuple[int, int]]:
        """The token and the character of each span's edge that lies inside a token."""
        for edge in sorted({edge for _, *edges in spans for edge in edges}):
            if (token := bisect_right(self.starts, edge - 1) - 1) >= 0 and edge < self.ends[token]:
                yield token, edge

    def tagged(self, spans: Spans) -> tuple["Bounds", list[str]]:
        """Also cut at the spans' edges, and with the tags of IOB2."""
        edges = [edge for _, edge in self.inner_edges(spans)]
        starts, ends = sorted(self.starts + edges), sorted(self.ends + edges)
        chunks = [Concept(n, bisect_left(starts, a), bisect_right(ends, z)) for n, a, z in spans]
        return Bounds(starts, ends), tags_of(chunks, len(starts))

    def tokens(self, text: str) -> list[str]:
        plain = text.replace("’", "'")  # As the tokeniser will give it.
        return [plain[start:end] for start, end in zip(*self, strict=True)]


def bounds_of(tokeniser: Tokeniser, texts: list[str]) -> list[Bounds]:
    sentences, offsets = tokeniser.core.read(texts, range(len(texts)), _core.Run(1))
    starts, ends = offsets.T.tolist()
    return [Bounds(starts[a:z], ends[a:z]) for a, z in pairwise(sentences.starts().tolist())]


def extents_of(texts: list[str], spans: object) -> list[list[Extent]]:
    check_texts(texts, range(len(texts)))
    if len(lists := as_list(spans)) != len(texts):
        raise ValueError(f"there are {len(texts)} texts, but {len(lists)} lists of spans")
    extents = []
    for number, pair in enumerate(zip(texts, lists, strict=True)):
        try:
            extents.append(checked_extents(*pair))
        except ValueError as error:
            raise ValueError(f"text {number}: {error}") from None
    return extents


def tagged_texts(
    texts: list[str], spans: Sequence[Spans]
) -> tuple[list[list[str]], list[list[str]], Tokeniser]:
    """Tokens, tags, and a tokeniser that has the rules for cuts inside words."""
    tokeniser, X, y = _learned_cuts(texts, spans), [], []
    for text, bounds, extents in zip(texts, bounds_of(tokeniser, texts), spans, strict=True):
        bounds, tags = bounds.tagged(extents)
        X.append(bounds.tokens(text))
        y.append(tags)
    return X, y, tokeniser


def _learned_cuts(texts: list[str], spans: Sequence[Spans]) -> Tokeniser:
    words: set[str] = set()
    cuts: set[tuple[str, int]] = set()
    for text, bounds, extents in zip(texts, bounds_of(PLAIN, texts), spans, strict=True):
        words.update(tokens := bounds.tokens(text))
        for token, edge in bounds.inner_edges(extents):
            cuts.add((composed(tokens[token]), len(composed(text[bounds.starts[token] : edge]))))
    tokeniser = replace(PLAIN, is_from_texts=bool(texts))
    if not cuts:
        return tokeniser
    kinds = {
        (word, at): kind
        for word in map(composed, words)
        for at, kind in _core.Tokeniser.joints(word)
    }
    unlike = [kinds[cut] for cut in cuts & kinds.keys() if len({*kinds[cut]}) == 2]
    joints = _often(Counter(unlike), Counter(kinds.values()), _JOINT_SHARE)
    # A mark comes off on both its sides, but an apostrophe stays on the ending that it begins.
    joints |= {(right, left) for left, right in joints if not {left, right} & {"'", "A"}}
    tokeniser = replace(tokeniser, joints=sorted(joints))
    return _with_affixes(tokeniser, words, [cut for cut in cuts if kinds.get(cut) not in joints])


def _with_affixes(tokeniser: Tokeniser, words: set[str], cuts: list[tuple[str, int]]) -> Tokeniser:
    """For the `cuts` that no joint explains, such as those between two letters."""
    heads: Counter[str] = Counter()
    tails: Counter[str] = Counter()
    for word, at in cuts:
        pieces = tokeniser.core.pieces([word], True)
        for part, _, start, end in pieces:
            if start < at < end:
                heads[part[: at - start].lower()] += 1
                tails[part[at - start :].lower()] += 1
    lower = {word.lower() for word in words}
    starts = Counter(w[:n] for n in set(map(len, heads)) for w in lower if n < len(w))
    ends = Counter(w[-n:] for n in set(map(len, tails)) for w in lower if n < len(w))
    prefixes, suffixes = _often(heads, starts, _AFFIX_SHARE), _often(tails, ends, _AFFIX_SHARE)
    return replace(tokeniser, prefixes=sorted(prefixes), suffixes=sorted(suffixes))


def _often(cut: Counter[Rule], met: Counter[Rule], share: float) -> set[Rule]:
    return {rule for rule, count in cut.items() if count >= share * met[rule]}
