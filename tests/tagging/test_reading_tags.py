"""The tables that read tags and find listed words, against plain definitions."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import chunks_of, concepts_of
from treekernels.tagging.words.classes import WordClasses

TAGS = ["O", *(f"{role}-{kind}" for role in "BIES" for kind in "xy")]
WORDS = st.lists(st.sampled_from("abc"), max_size=6)


def naive_chunks(tags):
    def is_joined(at):
        before, after = tags[at - 1], tags[at]
        return before[0] in "BI" and after[0] in "IE" and before[2:] == after[2:]

    cuts = [at for at in range(len(tags) + 1) if at in (0, len(tags)) or not is_joined(at)]
    return [(tags[a][2:], a, z) for a, z in pairwise(cuts) if tags[a] != "O"]


def naive_tags(chunks, length, scheme):
    tags = ["O"] * length
    for kind, start, end in chunks:
        roles = ["I"] * (end - start)
        if scheme in ("IOB2", "IOBES") or (
            scheme == "IOB1" and any((k, z) == (kind, start) for k, _, z in chunks)
        ):
            roles[0] = "B"
        if scheme in ("IOE2", "IOBES") or (
            scheme == "IOE1" and any((k, a) == (kind, end) for k, a, _ in chunks)
        ):
            roles[-1] = "S" if roles[-1] == "B" else "E"
        tags[start:end] = [f"{role}-{kind}" for role in roles]
    return tags


@given(st.lists(st.lists(st.sampled_from(TAGS), max_size=6), min_size=1, max_size=4))
def test_any_tags_are_read_as_conlleval_reads_them(corpus):
    chunks = list(map(naive_chunks, corpus))
    assert concepts_of(corpus) == chunks_of(Tags.of(corpus)) == chunks
    for scheme in ("IOB1", "IOB2", "IOE1", "IOE2", "IOBES"):
        expected = [naive_tags(c, len(t), scheme) for c, t in zip(chunks, corpus, strict=True)]
        assert tk.convert_tags(corpus, scheme) == expected


@given(st.lists(WORDS.map(lambda words: words[:3]), max_size=6), WORDS)
def test_the_longest_listed_phrase_is_found_first(phrases, words):
    expected = []
    while (at := len(expected)) < len(words):
        longest = max((len(p) for p in phrases if words[at : at + len(p)] == p), default=0)
        expected += ["<x>", *["<x+>"] * (longest - 1)] if longest else [None]
    assert WordClasses({"x": list(map(" ".join, phrases))}).of(words) == expected
