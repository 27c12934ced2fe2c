"""Dependency parses as trees, in the three styles of Croce, Moschitti & Basili (2011)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from treekernels import checks
from treekernels._core import Tree

STYLES = ("grct", "lct", "loct")


class Token(NamedTuple):
    lemma: str
    tag: str
    relation: str
    head: int | None  # Its position in the sentence; None for a root.


class CycleError(ValueError):
    def __init__(self, position: int) -> None:
        super().__init__(f"the heads form a cycle: word {position + 1} never reaches a root")
        self.position = position


def dependency_tree(tokens: Sequence[Token], style: str) -> Tree:
    """Several roots get one more above them, labelled ROOT."""
    dependents: list[list[int]] = [[] for _ in tokens]
    roots: list[int] = []
    for position, token in enumerate(tokens):
        (roots if token.head is None else dependents[token.head]).append(position)
    top_down = list(roots)
    for position in top_down:  # It grows as it goes.
        top_down += dependents[position]
    if len(top_down) < len(tokens):
        raise CycleError(min(set(range(len(tokens))) - set(top_down)))

    trees: dict[int, Tree] = {}
    for position in reversed(top_down):
        token = tokens[position]
        word = f"LEX##{token.lemma.lower()}::{token.tag[:1].lower()}"
        tag, relation = f"POS##{token.tag}", f"SYNT##{token.relation}"
        below = [trees.pop(dependent) for dependent in dependents[position]]
        if style == "grct":
            below.insert(sum(other < position for other in dependents[position]), Tree(tag, [word]))
            trees[position] = Tree(relation, below)
        else:
            trees[position] = Tree(word, [*below, tag, relation] if style == "lct" else below)
    return trees[roots[0]] if len(roots) == 1 else Tree("ROOT", [trees[root] for root in roots])


def check_style(style: str, like: Tree | None) -> None:
    """Refuses to build trees that would share next to nothing with `like`."""
    if like is None:
        return
    top = like.children[0] if like.label == "ROOT" and like.children else like
    has_relations = any(child.label.startswith("SYNT##") for child in top.children)
    own = {"SYNT": "grct", "LEX": "lct" if has_relations else "loct"}.get(top.label.split("##")[0])
    if own not in (None, style):
        raise ValueError(f"the model's trees are in the style {own}: pass --style {own}")


def from_spacy(sentence: Any, style: str = "grct") -> Tree:
    """The dependency tree of a parsed spaCy `Span` or `Doc`, as `read_conllu` would give it."""
    checks.choice("style", style, STYLES)
    if not hasattr(sentence, "vocab") or not hasattr(sentence, "sents"):
        raise TypeError(f"expected a spaCy Span or Doc, not {type(sentence).__name__}")
    if not len(sentence) or not all(word.dep_ for word in sentence):
        raise ValueError("the sentence is empty or has no dependency parse: run a spaCy parser")
    positions = {word.i: position for position, word in enumerate(sentence)}
    tokens = [
        Token(
            word.lemma_ or word.text,
            word.tag_ or word.pos_ or "_",
            "root" if word.dep_ == "ROOT" else word.dep_,
            None if word.head.i == word.i else positions.get(word.head.i),
        )
        for word in sentence
    ]
    return dependency_tree(tokens, style)
