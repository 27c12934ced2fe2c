"""A model's kernel as a sum, and the terms of that sum whose scores can be split."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from treekernels import _core
from treekernels.batches import Batch, Floats, Indices, items, size
from treekernels.inspection.splitter import Splitter
from treekernels.inspection.splitters import splitter_for
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import NormalizedKernel, ScaledKernel, SumKernel, ViewKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.tree import TreeKernel
from treekernels.learners.expansion import Expansion

# The views that lead from an example to one of its trees, texts or vectors:
# `("question", 0)` is `x["question"][0]`.
ViewPath = tuple[Hashable, ...]

# In a path, any position of a forest.
_ANY = object()


@dataclass(frozen=True)
class Members:
    """Parts of some examples: whose each is, and the factor on its kernel values."""

    values: Batch
    owners: Indices
    factors: Floats

    @classmethod
    def of(cls, examples: Batch) -> "Members":
        return cls(examples, np.arange(size(examples)), np.ones(size(examples)))

    def of_forests(self, position: int | None) -> "Members":
        """The members at that position, or all."""
        span = slice(None) if position is None else slice(position, position + 1)
        found = [
            (row, m)
            for row, own in enumerate(items(self.values))
            for m in own[span]
            if m is not None
        ]
        rows = [row for row, _ in found]
        return Members([member for _, member in found], self.owners[rows], self.factors[rows])


@dataclass(frozen=True)
class Term:
    """One basic kernel on one view of the examples."""

    kernel: Kernel
    support: Members
    splitter: Splitter

    def weights(self, coefficients: Floats) -> Floats:
        return coefficients[self.support.owners] * self.support.factors


_terms: WeakKeyDictionary[Expansion, dict[ViewPath, list[Term]]] = WeakKeyDictionary()


def terms_at(expansion: Expansion, path: ViewPath, run: _core.Run) -> list[Term]:
    """Each is indexed once, and kept for as long as the model."""
    known = _terms.setdefault(expansion, {})
    if path not in known:
        found = _alike(_split(expansion.kernel, path, Members.of(expansion.examples), True))
        known[path] = [Term(part, own, kind(part, own.values, run)) for part, own, kind in found]
    return known[path]


def view_at(kernel: Any, path: ViewPath, x: Any) -> tuple[Any, list[float]]:
    """What x has at that path, and its factor in each of `terms_at`."""
    parts = [own for _, own, _ in _alike(_split(kernel, path, Members.of([x]), False))]
    if not parts[0].values:
        raise ValueError(f"the example has no tree at {path}; choose another with view=")
    return parts[0].values[0], [float(own.factors[0]) for own in parts]


def _alike(found: Iterator[tuple[Kernel, Members]]) -> list[tuple[Kernel, Members, type[Splitter]]]:
    """Those that cut an example into the same parts as the first in rank does."""
    terms = [(kernel, own, kind) for kernel, own in found if (kind := splitter_for(kernel))]
    parts = min(terms, key=lambda term: _rank(term[0]))[2].parts
    return [term for term in terms if term[2].parts == parts]


def _rank(kernel: Kernel) -> int:
    """Of a sum, trees are explained before sequences, and those before vectors."""
    if isinstance(kernel, TreeKernel) and kernel._has_fragments:
        return 0
    kind = splitter_for(kernel)
    return 1 + ["nodes", "symbols", "features"].index(kind.parts) if kind else 4


def find_view_path(kernel: Any, view: Any) -> ViewPath:
    """The views and forest positions that lead to what is explained. None is the first in rank."""
    ranked = sorted(_view_paths(kernel), key=lambda found: _rank(found[1]))
    if not (paths := list(dict.fromkeys(path for path, _ in ranked))):
        raise ValueError(
            "only the tree, fragment, spectrum, subsequence, gapped k-mer, mismatch and linear "
            f"kernels can be explained, alone or in a sum, but the kernel is "
            f"{kernel or 'precomputed'}"
        )
    view = (tuple(view),) if isinstance(view, list) else view
    wanted = () if view is None else view if isinstance(view, tuple) else (view,)
    for path in paths:
        fits = [
            a == b or (a is _ANY and type(b) is int and b >= 0)
            for a, b in zip(path, wanted, strict=False)
        ]
        if len(wanted) <= len(path) and all(fits):
            return (*wanted, *(0 if step is _ANY else step for step in path[len(wanted) :]))
    shown = [tuple(0 if step is _ANY else step for step in path) for path in paths]
    raise ValueError(f"no kernel that can be explained reads the view {view!r}; they read {shown}")


def _view_paths(kernel: Any) -> Iterator[tuple[ViewPath, Kernel]]:
    if splitter_for(kernel):
        yield (), kernel
    elif isinstance(kernel, SumKernel):
        yield from (*_view_paths(kernel.k1), *_view_paths(kernel.k2))
    elif isinstance(kernel, ScaledKernel | NormalizedKernel):
        yield from _view_paths(kernel.kernel)
    elif isinstance(kernel, ViewKernel | ForestKernel):
        step = _step(kernel) if isinstance(kernel, ViewKernel) else _ANY
        yield from (((step, *rest), part) for rest, part in _view_paths(kernel.kernel))


def _step(kernel: ViewKernel) -> Hashable:
    return tuple(kernel.view) if isinstance(kernel.view, list) else kernel.view


def _split(
    kernel: Any, path: ViewPath, members: Members, is_support: bool
) -> Iterator[tuple[Kernel, Members]]:
    """The basic kernels that read `path`, each with what it sees of the members."""
    if isinstance(kernel, NormalizedKernel):
        kernel = kernel._moved_inward()
    if splitter_for(kernel) and not path:
        yield kernel, members
    elif isinstance(kernel, SumKernel):
        for part in (kernel.k1, kernel.k2):
            yield from _split(part, path, members, is_support)
    elif isinstance(kernel, ScaledKernel):
        factors = members.factors * (kernel.weight if is_support else 1)
        yield from _split(kernel.kernel, path, replace(members, factors=factors), is_support)
    elif isinstance(kernel, NormalizedKernel):
        own = as_kernel(kernel.kernel).diag(members.values) if size(members.values) else np.empty(0)
        factors = members.factors / np.sqrt(np.where(own > 0, own, np.inf))
        yield from _split(kernel.kernel, path, replace(members, factors=factors), is_support)
    elif isinstance(kernel, ViewKernel) and path[:1] == (_step(kernel),):
        values = kernel._viewed(members.values, range(size(members.values)))
        yield from _split(kernel.kernel, path[1:], replace(members, values=values), is_support)
    elif isinstance(kernel, ForestKernel) and path and isinstance(path[0], int):
        trees = members.of_forests(None if is_support and kernel.mode == "all" else path[0])
        yield from _split(kernel.kernel, path[1:], trees, is_support)
