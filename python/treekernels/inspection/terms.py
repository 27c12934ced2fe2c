"""A model's kernel as a sum, and the terms of that sum which have fragments."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeGuard
from weakref import WeakKeyDictionary

import numpy as np

from treekernels import _core
from treekernels._core import Tree
from treekernels.batches import Floats, Indices, items
from treekernels.conversion import to_trees
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import NormalizedKernel, ScaledKernel, SumKernel, ViewKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.tree import TreeKernel
from treekernels.learners.expansion import Expansion

# The views that lead from an example to one of its trees: `("question", 0)` is `x["question"][0]`.
ViewPath = tuple[Hashable, ...]

# In a path, any position of a forest.
_ANY = object()


@dataclass(frozen=True)
class Members:
    """Parts of some examples: whose each is, and the factor on its kernel values."""

    values: list[Any]
    owners: Indices
    factors: Floats

    @classmethod
    def of(cls, examples: list[Any]) -> "Members":
        return cls(examples, np.arange(len(examples)), np.ones(len(examples)))

    def of_forests(self, position: int | None) -> "Members":
        """The members at that position, or all."""
        span = slice(None) if position is None else slice(position, position + 1)
        found = [
            (row, m) for row, own in enumerate(self.values) for m in own[span] if m is not None
        ]
        rows = [row for row, _ in found]
        return Members([member for _, member in found], self.owners[rows], self.factors[rows])


@dataclass(frozen=True)
class Term:
    """One tree kernel on one of the examples' trees."""

    kernel: Kernel
    support: Members
    index: _core.Fragments

    def weights(self, coefficients: Floats) -> Floats:
        return coefficients[self.support.owners] * self.support.factors


_terms: WeakKeyDictionary[Expansion, dict[ViewPath, list[Term]]] = WeakKeyDictionary()


def terms_at(expansion: Expansion, path: ViewPath, run: _core.Run) -> list[Term]:
    """Each is indexed once, and kept for as long as the model."""
    known = _terms.setdefault(expansion, {})
    if path not in known:
        support = Members.of(items(expansion.examples))
        known[path] = [
            Term(kernel, own, _core.Fragments(kernel._bind_all(own.values, run), run))
            for kernel, own in _split(expansion.kernel, path, support, is_support=True)
        ]
    return known[path]


def tree_at(kernel: Any, path: ViewPath, x: Any, run: _core.Run) -> tuple[Tree, list[float]]:
    """The tree of x at that path, and its factor in each of `terms_at`."""
    parts = [own for _, own in _split(kernel, path, Members.of([x]), is_support=False)]
    if not parts[0].values:
        raise ValueError(f"the example has no tree at {path}; choose another with view=")
    return to_trees(parts[0].values, [0], run)[0], [float(own.factors[0]) for own in parts]


def find_view_path(kernel: Any, view: Any) -> ViewPath:
    """The views and forest positions that lead to a tree. None is the first."""
    paths = list(dict.fromkeys(_view_paths(kernel)))
    if not paths:
        raise ValueError(
            "only SubtreeKernel, SubsetTreeKernel and PartialTreeKernel have fragments, alone or "
            f"in a sum, but the kernel is {kernel or 'precomputed'}"
        )
    wanted = () if view is None else view if isinstance(view, tuple) else (view,)
    for path in paths:
        fits = [
            a == b or (a is _ANY and type(b) is int and b >= 0)
            for a, b in zip(path, wanted, strict=False)
        ]
        if len(wanted) <= len(path) and all(fits):
            return (*wanted, *(0 if step is _ANY else step for step in path[len(wanted) :]))
    shown = [tuple(0 if step is _ANY else step for step in path) for path in paths]
    raise ValueError(f"no tree kernel reads the view {view!r}; they read {shown}")


def _view_paths(kernel: Any) -> Iterator[ViewPath]:
    if _has_fragments(kernel):
        yield ()
    elif isinstance(kernel, SumKernel):
        yield from (*_view_paths(kernel.k1), *_view_paths(kernel.k2))
    elif isinstance(kernel, ScaledKernel | NormalizedKernel):
        yield from _view_paths(kernel.kernel)
    elif isinstance(kernel, ViewKernel | ForestKernel):
        step: Any = kernel.view if isinstance(kernel, ViewKernel) else _ANY
        yield from (
            (step, *rest) for rest in _view_paths(kernel.kernel) if not isinstance(step, list)
        )


def _split(
    kernel: Any, path: ViewPath, members: Members, is_support: bool
) -> Iterator[tuple[Kernel, Members]]:
    """The tree kernels that read `path`, each with what it sees of the members."""
    if isinstance(kernel, NormalizedKernel):
        kernel = kernel._moved_inward()
    if _has_fragments(kernel) and not path:
        yield kernel, members
    elif isinstance(kernel, SumKernel):
        for part in (kernel.k1, kernel.k2):
            yield from _split(part, path, members, is_support)
    elif isinstance(kernel, ScaledKernel):
        factors = members.factors * (kernel.weight if is_support else 1)
        yield from _split(kernel.kernel, path, replace(members, factors=factors), is_support)
    elif isinstance(kernel, NormalizedKernel):
        own = as_kernel(kernel.kernel).diag(members.values) if members.values else np.empty(0)
        factors = members.factors / np.sqrt(np.where(own > 0, own, np.inf))
        yield from _split(kernel.kernel, path, replace(members, factors=factors), is_support)
    elif isinstance(kernel, ViewKernel) and path[:1] == (kernel.view,):
        values = [example[kernel.view] for example in members.values]
        yield from _split(kernel.kernel, path[1:], replace(members, values=values), is_support)
    elif isinstance(kernel, ForestKernel) and path and isinstance(path[0], int):
        trees = members.of_forests(None if is_support and kernel.mode == "all" else path[0])
        yield from _split(kernel.kernel, path[1:], trees, is_support)


def _has_fragments(kernel: object) -> TypeGuard[TreeKernel]:
    return isinstance(kernel, TreeKernel) and kernel._has_fragments
