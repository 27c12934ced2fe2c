"""Kernel models that keep the weights of their features, in place of their training utterances."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from treekernels._core import Tree

_Path: TypeAlias = tuple[str, ...]  # The labels from the root to a node.


def condensed_trees(
    trees: Iterable[Tree], coefficients: Iterable[float], step: float
) -> tuple[list[Tree], list[float]]:
    """Other trees and coefficients that score alike under PTK with `max_length=1`, unnormalised.

    That kernel counts downward paths, so a model is a weight for each path from the root. Those are
    rounded to multiples of `step`. The paths of one length and weight then make one tree.
    """
    nodes: defaultdict[tuple[_Path, Tree], float] = defaultdict(float)
    for tree, coefficient in zip(trees, coefficients, strict=True):
        nodes[(), tree] += coefficient
    weights: list[defaultdict[_Path, float]] = []  # By length.
    while nodes:
        parents, nodes = nodes, defaultdict(float)
        weights.append(defaultdict(float))
        for (above, node), weight in parents.items():
            weights[-1][path := (*above, node.label)] += weight
            # What the annotations of one utterance share has cancelled.
            for child in node.children if abs(weight) > 1e-9 * step else ():
                nodes[path, child] += weight

    found: list[tuple[Tree, float]] = []
    while weights:
        by_weight = defaultdict(list)
        for path, weight in sorted(weights.pop().items()):
            if steps := round(weight / step):
                by_weight[steps * step, path[0]].append(path)
        for (weight, _), paths in by_weight.items():
            level = {path: Tree(path[-1]) for path in paths}
            for shorter in reversed(weights):
                children = defaultdict(list)
                for path, node in level.items():
                    children[path[:-1]].append(node)
                level = {path: Tree(path[-1], nodes) for path, nodes in children.items()}
                for path in level:
                    shorter[path] -= weight
            found += [(tree, weight) for tree in level.values()]
    return [tree for tree, _ in found], [weight for _, weight in found]
