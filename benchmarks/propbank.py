"""PropBank's arguments as minimal trees: the argument whole, and the spine to the predicate."""

import gzip
import json

import treekernels as tk
from harness import data_path


def _cut(tree: tk.Tree, start: int, argument: range, predicate: int) -> tk.Tree | None:
    """What is kept of a subtree whose first word has the number `start`."""
    words = range(start, start + len(tree.leaves()))
    if words == range(predicate, predicate + 1) and not tree.children[0].children:
        return tk.Tree(f"PRED-{tree.label}", tree.children)
    if words[0] in argument and words[-1] in argument and predicate not in words:
        return tk.Tree(f"ARG-{tree.label}", tree.children)
    if predicate not in words and (words.stop <= argument.start or argument.stop <= start):
        return None
    kept = []
    for child in tree.children:
        kept.append(_cut(child, start, argument, predicate))
        start += len(child.leaves())
    return tk.Tree(tree.label, filter(None, kept))


def _minimal(tree: tk.Tree, argument: range, predicate: int) -> str:
    cut = _cut(tree, 0, argument, predicate)
    assert cut is not None
    while len(cut.children) == 1 and not cut.label.startswith("PRED-"):
        cut = cut.children[0]
    return str(cut)


def load(part: str) -> tuple[list[str], list[str]]:
    """Bracket strings and roles. `part` is "train", "dev" or "test"."""
    trees, roles = [], []
    with gzip.open(data_path(f"propbank/{part}.jsonl.gz"), "rt", encoding="utf-8") as file:
        for sentence in map(json.loads, file):
            tree = tk.Tree.parse(sentence["tree"])
            for predicate in sentence["predicates"]:
                for role, start, stop in predicate["arguments"]:
                    trees.append(_minimal(tree, range(start, stop), predicate["at"]))
                    roles.append(role)
    return trees, roles
