"""WikiQA, TrecQA and SICK as pairs of raw texts."""

import gzip
import random
import re
from typing import NamedTuple

from harness import data_path


class Pairs(NamedTuple):
    X: list[tuple[str, str]]
    y: list[object]

    @property
    def qid(self) -> list[str]:
        return [question for question, _ in self.X]

    def answered(self) -> "Pairs":
        """Without the questions that have no right answer, which teach a ranker nothing."""
        questions = {question for question, label in zip(self.qid, self.y, strict=True) if label}
        rows = [at for at, question in enumerate(self.qid) if question in questions]
        return Pairs([self.X[at] for at in rows], [self.y[at] for at in rows])


def _rows(name: str) -> list[list[str]]:
    with gzip.open(data_path(name), "rt", encoding="utf-8") as file:
        return [line.rstrip("\r\n").split("\t") for line in file]


def _shuffled(rows: list[tuple[str, str, int]]) -> Pairs:
    """The files' order gives the answers away."""
    random.Random(0).shuffle(rows)
    return Pairs([row[:2] for row in rows], [row[2] for row in rows])


def wikiqa(part: str) -> Pairs:
    return _shuffled([(a, b, int(label)) for a, b, label in _rows(f"wikiqa/{part}.txt.gz")])


def trecqa(part: str) -> Pairs:
    """Only questions with both a right and a wrong answer, since no ranking can fail the rest."""
    rows = []
    for block in data_path(f"trecqa/{part}.xml").read_text(encoding="utf-8").split("<QApairs"):
        found = re.findall(r"<(question|positive|negative)>\n(.*)", block)
        if len({kind for kind, _ in found}) == 3:
            (_, question), *answers = ((kind, words.replace("\t", " ")) for kind, words in found)
            rows += [(question, answer, int(kind == "positive")) for kind, answer in answers]
    return _shuffled(rows)


def sick(part: str, label: str) -> Pairs:
    """`label` is "entailment" or "relatedness"."""
    rows = _rows(f"sick/{part}.tsv.gz")[1:]
    labels = [row[4] if label == "entailment" else float(row[3]) for row in rows]
    return Pairs([(row[1], row[2]) for row in rows], labels)
