"""Two features of code that no small fragment of its tree shows. Each is a 64-bit hash."""

import re
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels.source.nodes import Integers, Nodes

Hashes: TypeAlias = NDArray[np.uint64]

_LOOP = re.compile(rb"(for|foreach|enhanced_for|while|do|loop)_(statement|expression|in_st|range)")
_STATEMENT = re.compile(rb"\w*statement")
_MAX_LOOP_DEPTH = 4
_MAX_POSITION = 3


def contexts_of(nodes: Nodes) -> tuple[Hashes, Integers]:
    """Each occurrence of a feature, and the node that it belongs to."""
    labels, (parents, positions) = nodes.label_hashes(), _places(nodes.sizes)
    flows, uses = _flows(nodes, labels, parents, positions)
    nested, expressions = _nested(nodes, labels, parents, positions)
    return np.concatenate([flows, nested]), np.concatenate([uses, expressions])


def _flows(
    nodes: Nodes, labels: Hashes, parents: Integers, positions: Integers
) -> tuple[Hashes, Integers]:
    """Where a variable is used, paired with where it is used next: assigned, then compared."""
    uses = np.flatnonzero(nodes.variables)
    uses = uses[np.argsort(nodes.variables[uses], kind="stable")]
    above = _mixed(labels[parents[parents[uses]]], labels[parents[uses]])
    places = _mixed(above, positions[uses].clip(max=_MAX_POSITION))
    is_same = nodes.variables[uses[:-1]] == nodes.variables[uses[1:]]
    return _mixed(places[:-1], places[1:])[is_same], uses[1:][is_same]


def _nested(
    nodes: Nodes, labels: Hashes, parents: Integers, positions: Integers
) -> tuple[Hashes, Integers]:
    """An expression's production, paired with the number of loops around it."""
    productions = labels.copy()
    np.add.at(productions, parents[1:], _mixed(labels, positions)[1:])
    depths = _depths(np.flatnonzero(nodes.matching(_LOOP)), nodes.sizes)
    expressions = np.flatnonzero((nodes.sizes > 1) & ~nodes.matching(_STATEMENT))
    return _mixed(productions, depths.clip(max=_MAX_LOOP_DEPTH))[expressions], expressions


def _depths(among: Integers, sizes: Integers) -> Integers:
    """By node, how many of these nodes are above it."""
    opened = np.bincount(among + 1, minlength=len(sizes) + 1)
    return (opened - np.bincount(among + sizes[among], minlength=len(sizes) + 1)).cumsum()[:-1]


def _places(sizes: Integers) -> tuple[Integers, Integers]:
    """Each node's parent, and its position among that one's children. The root is its own."""
    count, nodes = len(sizes), np.arange(len(sizes))
    keys = _depths(nodes, sizes) * count + nodes
    by_level = np.argsort(keys)
    # A parent is the last node before its child on the level above.
    ranks = np.searchsorted(keys[by_level], keys[by_level] - count) - 1
    parents, positions = np.empty((2, count), np.intp)
    parents[by_level] = by_level[ranks.clip(min=0)]
    positions[by_level] = nodes - np.searchsorted(ranks, ranks)
    return parents, positions


def _mixed(first: Hashes, second: Hashes | Integers) -> Hashes:
    mixed = (first * np.uint64(0x9E3779B97F4A7C15) ^ second.astype(np.uint64)) + np.uint64(1)
    mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93)
    return np.asarray(mixed ^ mixed >> np.uint64(29))
