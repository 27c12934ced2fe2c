"""Tags read as a sequence of concepts, and the error rate of such sequences."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from treekernels import _core
from treekernels.batches import as_batch, as_list, items
from treekernels.formats.spans import OUTSIDE
from treekernels.tagging.chunks.schemes import Chunks, Tags, split_tags

NULL = "NULL"


class Concept(NamedTuple):
    name: str
    start: int
    end: int  # One past its last token.

    def as_slot(self, words: Sequence[str]) -> dict[str, Any]:
        value = " ".join(words[self.start : self.end])
        return {"name": self.name, "value": value, "start": self.start, "end": self.end}

    def tags(self) -> list[str]:
        """Of its tokens, in IOB2."""
        suffix = self.name and f"-{self.name}"
        return [f"B{suffix}"] + [f"I{suffix}"] * (self.end - self.start - 1)


def concepts_of(lists: Sequence[Sequence[str]], are_chunks: bool = False) -> list[list[Concept]]:
    """Per sentence, NULL left out. Unless they `are_chunks`, a run of a plain tag is one too."""
    names, roles = set(chain.from_iterable(lists)), {}
    for tag, parts in zip(names, split_tags(names), strict=True):
        role, name = (parts[0], parts[1][1:]) if parts else ("I", tag)
        if name not in OUTSIDE and (parts or (tag and not are_chunks)):
            roles[tag] = name, role in "IE", role in "BI"
    return [list(map(Concept._make, spans)) for spans in _core.concept_spans(lists, roles)]


def chunks_of(tags: Tags) -> list[list[Concept]]:
    """As `concepts_of` on chunks, but it makes no object for a token."""
    chunks = Chunks(tags)
    firsts, stops = np.flatnonzero(chunks.begins), np.flatnonzero(chunks.ends) + 1
    rows = tags.starts.searchsorted(firsts, "right") - 1
    columns = rows, chunks.kinds[firsts], firsts - tags.starts[rows], stops - tags.starts[rows]
    found: list[list[Concept]] = [[] for _ in range(len(tags.starts) - 1)]
    for row, kind, start, end in zip(*(column.tolist() for column in columns), strict=True):
        if (name := chunks.suffixes[kind][1:]) not in OUTSIDE:
            found[row].append(Concept(name, start, end))
    return found


def tags_of(concepts: list[Concept], length: int) -> list[str]:
    tags = ["O"] * length
    for concept in concepts:
        tags[concept.start : concept.end] = concept.tags()
    return tags


def words_of(utterance: Any) -> list[str]:
    """A text is split at white space; of a token with columns, the first is the word."""
    tokens = utterance.split() if isinstance(utterance, str) else utterance
    return [token if isinstance(token, str) else token[0] for token in tokens]


def edit_distance(first: Sequence[Hashable], second: Sequence[Hashable]) -> int:
    if first == second:
        return 0
    row = list(range(len(second) + 1))
    for i, ours in enumerate(first, 1):
        diagonal, row[0] = row[0], i
        for j, theirs in enumerate(second, 1):
            diagonal, row[j] = row[j], min(diagonal + (ours != theirs), row[j] + 1, row[j - 1] + 1)
    return row[-1]


def concept_error_rate(gold: Any, predicted: Any, *, words: Any = None) -> float:
    """The edit distance between the sequences of concepts, over the number of gold concepts.

    It is a fraction, and insertions can take it past 1. Without any gold concept it is the number
    of predicted ones.

    Parameters
    ----------
    gold, predicted : a list of tags per utterance
    words : the utterances, or None
        With them, a concept is right only if its value, the words that it covers, is right too.
    """
    return oracle_error_rate(gold, [[(tags, 0.0)] for tags in as_list(predicted)], words=words)


def oracle_error_rate(gold: Any, nbest: Any, *, words: Any = None) -> float:
    """The concept error rate of each list's best annotation. `nbest` is what a tagger's gives."""
    truth, lists = Tags.of(gold), [[tags for tags, _ in ranked] for ranked in nbest]
    if not all(lists):
        raise ValueError(f"list {lists.index([])} holds no annotation")
    values = _values(words, truth)
    reference, errors = _sequences(truth, values), np.full(len(lists), np.inf)
    for rank in range(max(map(len, lists), default=1)):
        ranked = Tags.of(paths[min(rank, len(paths) - 1)] for paths in lists)
        ranked.check_lengths(truth.starts, "gold tags")
        errors = np.minimum(errors, list(map(edit_distance, reference, _sequences(ranked, values))))
    return float(errors.sum() / max(1, sum(map(len, reference))))


def _values(utterances: Any, tags: Tags) -> list[list[str]]:
    """No words make every value equal."""
    if utterances is None:
        return [[]] * (len(tags.starts) - 1)
    words = [words_of(utterance) for utterance in items(as_batch(utterances))]
    tags.check_lengths(np.cumsum([0, *map(len, words)]), "words")
    return words


def _sequences(tags: Tags, words: list[list[str]]) -> list[list[tuple[str, ...]]]:
    return [
        [(name, *sentence[start:end]) for name, start, end in concepts]
        for concepts, sentence in zip(concepts_of(tags.lists()), words, strict=True)
    ]
