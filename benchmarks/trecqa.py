"""TrecQA's questions and answers as pairs of trees in which shared words are marked."""

import re
from dataclasses import dataclass
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import treekernels as tk


@dataclass
class Candidates:
    pairs: list[list[tk.Tree]]
    is_answer: list[int]
    qid: list[int]
    shared: list[set[str]]  # The content words of the question that the answer has too.
    words: list[set[str]]  # All those of the answer.


def _content_words(rows: list[list[str]]) -> set[str]:
    return {word.lower() for word in rows[0] if word[0].isalnum()} - ENGLISH_STOP_WORDS


def _tree(rows: list[list[str]], shared: set[str]) -> tk.Tree:
    """Each relation over its word's tag and its dependents. An entity type stands for the tag."""
    words, tags, relations, heads, entities = rows[:5]

    def node(place: int) -> tk.Tree:
        mark = "REL-" if words[place].lower() in shared else ""
        tag = tags[place] if entities[place] == "-" else entities[place][:-2]
        word = tk.Tree(mark + tag, [words[place].lower()])
        below = [other for other, head in enumerate(heads) if int(head) == place + 1]
        children = [word if other == place else node(other) for other in sorted([*below, place])]
        return tk.Tree(mark + relations[place], children)

    return tk.Tree("TOP", [node(place) for place, head in enumerate(heads) if head == "0"])


def read_trecqa(path: Path) -> Candidates:
    """Only questions with both a right and a wrong answer, since no ranking can fail the rest."""
    data = Candidates([], [], [], [], [])
    for qid, block in enumerate(path.read_text(encoding="utf-8").split("<QApairs")):
        parts = re.findall(r"<(question|positive|negative)>\n(.*?)</\1>", block, re.DOTALL)
        if len({kind for kind, _ in parts}) < 3:
            continue
        question, *answers = ([row.split("\t") for row in text.splitlines()] for _, text in parts)
        for (kind, _), answer in zip(parts[1:], answers, strict=True):
            shared = _content_words(question) & _content_words(answer)
            data.pairs.append([_tree(question, shared), _tree(answer, shared)])
            data.is_answer.append(int(kind == "positive"))
            data.qid.append(qid)
            data.shared.append(shared)
            data.words.append(_content_words(answer))
    return data
