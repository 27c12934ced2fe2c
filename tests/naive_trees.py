"""Tree kernels as dot products over all fragments, written out. Slow and plainly right."""

import math
from collections import Counter
from decimal import Decimal
from functools import cache
from itertools import combinations, product

import treekernels as tk


def nodes(tree):
    yield tree
    for child in tree.children:
        yield from nodes(child)


def _complete_subtrees(node, kernel):
    if node.children:
        yield node, math.sqrt(kernel.lam) ** sum(bool(n.children) for n in nodes(node))


def _production_fragments(node, kernel):
    """Each child is either cut off at its label, or grown into a fragment of its own."""
    if node.children:
        options = [[(c.label, 1.0), *_production_fragments(c, kernel)] for c in node.children]
        for choice in product(*options):
            weight = math.sqrt(kernel.lam) * math.prod(weight for _, weight in choice)
            yield (node.label, *(part for part, _ in choice)), weight


def _subset_fragments(node, kernel):
    if kernel.leaves and not node.children:
        yield node.label, math.sqrt(kernel.lam)
    yield from _production_fragments(node, kernel)


def _partial_fragments(node, kernel):
    children, root_mu = node.children, math.sqrt(kernel.mu)
    yield (node.label,), root_mu * kernel.lam * (1 if children else math.sqrt(kernel.leaf_weight))
    for length in range(1, (getattr(kernel, "max_length", None) or len(children)) + 1):
        for slots in combinations(range(len(children)), length):
            decay = kernel.lam ** (slots[-1] - slots[0] + 1 - length)
            for choice in product(*(_partial_fragments(children[s], kernel) for s in slots)):
                weight = root_mu * decay * math.prod(weight for _, weight in choice)
                yield (node.label, *(part for part, _ in choice)), weight


def _shallow_fragments(node, kernel):
    """Production fragments with at least one word, and with none that is the null label."""
    if is_preterminal(node):
        if node.children[0].label != kernel.null_label:
            yield node, math.sqrt(kernel.lam)
        return
    options = [[(c.label, 1.0), *_shallow_fragments(c, kernel)] for c in node.children]
    for choice in list(product(*options))[1:]:
        weight = math.sqrt(kernel.lam) * math.prod(weight for _, weight in choice)
        yield (node.label, *(part for part, _ in choice)), weight


def _semantic_fragments(node, kernel):
    """A preterminal's fragment is marked, so that its word can match by similarity."""
    if node.children:
        options = [[(c.label, 1.0), *_semantic_fragments(c, kernel)] for c in node.children]
        for choice in product(*options):
            weight = math.sqrt(kernel.lam) * math.prod(weight for _, weight in choice)
            parts = [Word(c.label) for c in node.children] if is_preterminal(node) else None
            yield (node.label, *(parts or (part for part, _ in choice))), weight


class Word(str):
    __slots__ = ()

    def __hash__(self):
        return hash((str(self), "word"))

    def __eq__(self, other):
        return isinstance(other, Word) and str(self) == str(other)


def is_preterminal(node):
    return len(node.children) == 1 and not node.children[0].children


def _agreement(kernel, a, b):
    """The product of σ over two fragments of one shape."""
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return math.prod(_agreement(kernel, *pair) for pair in zip(a, b, strict=True))
    if isinstance(a, tuple) or isinstance(b, tuple):
        return 0
    is_smoothed = isinstance(kernel, tk.SmoothedPartialTreeKernel)
    if is_smoothed or (isinstance(a, Word) and isinstance(b, Word)):
        return kernel.similarity(str(a), str(b))
    return str(a) == str(b)


FRAGMENTS = {
    tk.ShallowSemanticTreeKernel: _shallow_fragments,
    tk.SemanticTreeKernel: _semantic_fragments,
    tk.SmoothedPartialTreeKernel: _partial_fragments,
    tk.SubtreeKernel: _complete_subtrees,
    tk.SubsetTreeKernel: _subset_fragments,
    tk.PartialTreeKernel: _partial_fragments,
}


def features(kernel, tree):
    weights = Counter()
    for node in nodes(tree):
        for fragment, weight in FRAGMENTS[type(kernel)](node, kernel):
            weights[fragment] += weight
    return weights


def normalised(raw, a, b):
    own = raw(a, a) * raw(b, b)
    return float(raw(a, b) / type(own)(Decimal(own).sqrt())) if own > 0 else 0.0


def by_enumeration(kernel, a, b):
    def raw(a, b):
        theirs = features(kernel, b)
        if hasattr(kernel, "similarity"):
            pairs = product(features(kernel, a).items(), theirs.items())
            return float(sum(u * v * _agreement(kernel, f, g) for (f, u), (g, v) in pairs))
        return float(sum(weight * theirs[part] for part, weight in features(kernel, a).items()))

    return normalised(raw, a, b) if kernel.normalize else raw(a, b)


def by_recursion(kernel, a, b):
    """SST and PTK from their Δ, in decimals that cannot overflow: for trees too big to list."""
    lam = Decimal(kernel.lam)

    @cache
    def subset(m, n):
        productions = [[node.label, *(c.label for c in node.children)] for node in (m, n)]
        if not m.children or productions[0] != productions[1]:
            return Decimal(0)
        return lam * math.prod(
            1 + subset(*pair) for pair in zip(m.children, n.children, strict=True)
        )

    @cache
    def partial(m, n):
        if m.label != n.label:
            return Decimal(0)
        cells = {
            (i, j): delta
            for (i, c), (j, d) in product(enumerate(m.children), enumerate(n.children))
            if (delta := partial(c, d))
        }
        total, ending_at = Decimal(0), cells
        for _ in range(min(len(m.children), kernel.max_length or math.inf)):
            total += sum(ending_at.values())
            longer = {
                (i, j): delta
                * sum(
                    value * lam ** (i - u + j - v - 2)
                    for (u, v), value in ending_at.items()
                    if u < i and v < j
                )
                for (i, j), delta in cells.items()
            }
            ending_at = {cell: value for cell, value in longer.items() if value}
        leaves = math.prod(Decimal(kernel.leaf_weight).sqrt() for t in (m, n) if not t.children)
        return Decimal(kernel.mu) * (lam * lam * leaves + total)

    delta = partial if isinstance(kernel, tk.PartialTreeKernel) else subset

    def raw(a, b):
        pairs = product(Counter(nodes(a)).items(), Counter(nodes(b)).items())
        return sum(i * j * delta(m, n) for (m, i), (n, j) in pairs)

    return normalised(raw, a, b) if kernel.normalize else float(raw(a, b))
