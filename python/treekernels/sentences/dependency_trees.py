"""Dependency parses as trees, in the three styles of Croce, Moschitti & Basili (2011)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from treekernels._core import Tree
from treekernels.sentences.marks import Marks

STYLES = ("grct", "lct", "loct")
CUTS = ("all", "path", "enclosed")

# Each word's head, by its position; None for a root.
Heads: TypeAlias = Sequence[int | None]


class CycleError(ValueError):
    def __init__(self, position: int) -> None:
        super().__init__(f"the heads form a cycle: word {position + 1} never reaches a root")
        self.position = position


def depths_of(heads: Heads) -> tuple[int, ...]:
    """How far each word is from its root."""
    roots, dependents = _dependents(heads, range(len(heads)))
    depths, top_down = [-1] * len(heads), list(roots)
    for word in top_down:  # It grows as it goes.
        head = heads[word]
        depths[word] = 0 if head is None else depths[head] + 1
        top_down += dependents[word]
    if len(top_down) < len(heads):
        raise CycleError(depths.index(-1))
    return tuple(depths)


def head_of(span: tuple[int, int], depths: Sequence[int]) -> int:
    """The span's word that is nearest to the root; of several, the last."""
    return min(reversed(range(*span)), key=depths.__getitem__)


def kept_words(keep: str, heads: Heads, depths: Sequence[int], marks: Marks) -> Iterable[int]:
    if keep == "all":
        return range(len(heads))
    if not marks:
        raise ValueError(f"keep={keep!r} cuts around marks, but the sentence has none")
    if keep == "path":
        kept = {head_of(span, depths) for span in marks.values()}
    else:
        kept = set(range(min(marks.values())[0], max(stop for _, stop in marks.values())))
    # Climbs a level at a time, until all have met or are roots.
    by_depth: dict[int, set[int]] = {}
    for word in kept:
        by_depth.setdefault(depths[word], set()).add(word)
    climbing: set[int] = set()
    for depth in range(max(by_depth), -1, -1):
        climbing |= by_depth.pop(depth, set())
        kept |= climbing
        if len(climbing) == 1 and not by_depth:
            break
        climbing = {head for word in climbing if (head := heads[word]) is not None}
    return sorted(kept)


def dependency_tree(
    columns: tuple[Sequence[str], Sequence[str], Sequence[str]],
    heads: Heads,
    style: str,
    words: Iterable[int],
    marked: Mapping[int, str],
) -> Tree:
    """`columns` are lemmas, tags and relations. Several roots get one more above them."""
    (lemmas, tags, relations), (roots, dependents) = columns, _dependents(heads, words)
    top_down = list(roots)
    for position in top_down:
        top_down += dependents[position]
    trees: dict[int, Tree] = {}
    for position in reversed(top_down):
        word = f"LEX##{lemmas[position].lower()}::{tags[position][:1].lower()}"
        tag = f"MARK##{marked[position]}" if position in marked else f"POS##{tags[position]}"
        relation = f"SYNT##{relations[position]}"
        below: list[Tree | str] = [trees.pop(dependent) for dependent in dependents[position]]
        if style == "grct":
            below.insert(sum(other < position for other in dependents[position]), Tree(tag, [word]))
            trees[position] = Tree(relation, below)
        elif style == "lct":
            trees[position] = Tree(word, [*below, tag, relation])
        else:
            trees[position] = Tree(word, [*below, tag] if position in marked else below)
    return trees[roots[0]] if len(roots) == 1 else Tree("ROOT", [trees[root] for root in roots])


def _dependents(heads: Heads, words: Iterable[int]) -> tuple[list[int], dict[int, list[int]]]:
    """Among these words: those without a head, and each one's dependents."""
    roots: list[int] = []
    dependents: dict[int, list[int]] = {word: [] for word in words}
    for word in dependents:
        head = heads[word]
        (roots if head is None else dependents.get(head, roots)).append(word)
    return roots, dependents


def check_style(style: str, like: Tree | None) -> None:
    """Refuses to build trees that would share next to nothing with `like`."""
    if like is None:
        return
    top = like.children[0] if like.label == "ROOT" and like.children else like
    has_relations = any(child.label.startswith("SYNT##") for child in top.children)
    by_root = {"SYNT": "grct", "LEX": "lct" if has_relations else "loct"}
    if (found := by_root.get(top.label.split("##")[0], style)) != style:
        raise ValueError(f"the model's trees are in the style {found}: pass --style {found}")
