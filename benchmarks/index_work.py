"""What each step of docs/design.md saves: the Δ values that SST computes for a TREC question.

These are counts from the definitions, not times, so they are the same on every machine.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from statistics import fmean

import treekernels as tk
from harness import data_path, print_header, print_row

# As in the core's `Tuning`.
NODES_PER_RARE_KEY = 4096
MIN_MEMO_COUNT = 3


@dataclass(eq=False)
class Node:
    subtree: tk.Tree
    key: tuple[str, ...]
    parent: "Node | None"
    position: int


def production(tree: tk.Tree) -> tuple[str, ...]:
    return (tree.label, *(child.label for child in tree.children))


def inner_nodes(tree: tk.Tree, parent: Node | None = None, position: int = 0) -> Iterator[Node]:
    if tree.children:
        yield (node := Node(tree, production(tree), parent, position))
        for child_position, child in enumerate(tree.children):
            yield from inner_nodes(child, node, child_position)


def with_matching_ancestors(a: Node, b: Node) -> Iterator[tuple[Node, Node]]:
    yield a, b
    if a.parent and b.parent and a.position == b.position and a.parent.key == b.parent.key:
        yield from with_matching_ancestors(a.parent, b.parent)


def main() -> None:
    train, test = (tk.read_examples(data_path(f"trec/const.{n}.tsv")).X for n in ("train", "test"))
    corpus = [node for tree in train for node in inner_nodes(tree)]
    groups = defaultdict(list)
    for node in corpus:
        groups[node.key].append(node)
    max_rare_count = (len(corpus) + sum(len(tree.leaves()) for tree in train)) // NODES_PER_RARE_KEY
    common = {key for key, nodes in groups.items() if len(nodes) > max_rare_count}

    def skeleton(tree: tk.Tree) -> Hashable:
        key = production(tree)
        return (key, *map(skeleton, tree.children)) if tree.children and key in common else None

    subtrees = Counter({key: len({n.subtree for n in nodes}) for key, nodes in groups.items()})
    skeletons = Counter({key: len({skeleton(n.subtree) for n in groups[key]}) for key in common})
    frequency = Counter(skeleton(node.subtree) for node in corpus)

    def work(tree: tk.Tree) -> dict[str, int]:
        query = list(inner_nodes(tree))
        rare_pairs = [(a, b) for a in query if a.key not in common for b in groups[a.key]]
        exceptions = len({pair for a, b in rare_pairs for pair in with_matching_ancestors(a, b)})
        fresh = [node for node in query if frequency[skeleton(node.subtree)] < MIN_MEMO_COUNT]
        return {
            "All pairs of inner nodes": len(query) * len(corpus),
            "Groups": sum(len(groups[node.key]) for node in query),
            "Equal subtrees once": sum(subtrees[node.key] for node in query),
            "Skeletons and exceptions": sum(skeletons[node.key] for node in query) + exceptions,
            "Memo": sum(skeletons[node.key] for node in fresh) + exceptions,
        }

    counts = [work(tree) for tree in test]
    print_header("", "Step", "Δ values")
    for step in counts[0]:
        print_row(step, fmean(own[step] for own in counts))


if __name__ == "__main__":
    main()
