"""Kernel models that keep the weights of their features, in place of their training utterances."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize

from treekernels._core import Tree
from treekernels.batches import items
from treekernels.kernels.string import SpectrumKernel
from treekernels.kernels.tree import PartialTreeKernel
from treekernels.learners.ranking.reranker import Reranker
from treekernels.learners.svm.svc import SVC
from treekernels.scoring.expansion import Coefficients

_Path: TypeAlias = tuple[str, ...]  # The labels from the root to a node.

# The weights of paths are rounded to this share of the largest coefficient.
_STEP = 2**-10


def condense_ngrams(classifier: object) -> bool:
    """If it is an `SVC` with a spectrum kernel, its support examples become single n-grams."""
    if not isinstance(classifier, SVC):
        return False
    expansion = classifier._expansion
    if not isinstance(kernel := expansion.kernel, SpectrumKernel):
        return False
    shortest, longest = kernel._lengths()

    def ngrams(words: Sequence[str]) -> Counter[tuple[int, tuple[str, ...]]]:
        lengths = range(shortest, min(longest, len(words)) + 1)
        return Counter(
            (n, (*words[a : a + n],)) for n in lengths for a in range(len(words) - n + 1)
        )

    if not any(counts := list(map(ngrams, items(expansion.examples)))):
        return False
    vectorizer = DictVectorizer().fit(counts)
    examples = [list(words) for _, words in vectorizer.feature_names_]
    old, new = (vectorizer.transform(rows) for rows in (counts, map(ngrams, examples)))
    old, new = map(normalize, (old, new)) if kernel.normalize else (old, new)
    # An n-gram holds only itself and shorter ones, which are sorted before it.
    weights = sparse.csr_matrix(expansion.matrix) @ old
    coefficients = spsolve_triangular(new.T.tocsr(), weights.T.toarray(), lower=False)
    _replace_support(classifier, examples, sparse.csr_matrix(coefficients.T))
    return True


def condense_paths(reranker: Reranker) -> bool:
    """If its kernel counts downward paths, its support trees become trees of no utterance."""
    expansion = reranker._expansion
    kernel = getattr(expansion.kernel, "kernel", None)
    if not isinstance(kernel, PartialTreeKernel) or kernel.normalize:
        return False
    if (kernel.max_length, kernel.leaf_weight) != (1, 1):
        return False
    [old] = expansion.coefficients.tolist()
    trees = [example["tree"] for example in items(expansion.examples)]
    trees, new = condensed_trees(trees, old, _STEP * max(map(abs, old), default=1))
    _replace_support(reranker, [{"tree": tree} for tree in trees], np.array([new]))
    return True


def _replace_support(model: SVC | Reranker, examples: list[Any], weights: Coefficients) -> None:
    support = np.arange(len(examples))
    expansion = replace(model._expansion, support=support, examples=examples, coefficients=weights)
    model.scorer_ = replace(model.scorer_, expansion=expansion)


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
