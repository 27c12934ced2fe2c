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

Place = tuple[Hashable, ...]

# In a place, any position of a forest.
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
    """One tree kernel on one place of the examples."""

    kernel: Kernel
    support: Members
    index: _core.Fragments

    def weights(self, coefficients: Floats) -> Floats:
        return coefficients[self.support.owners] * self.support.factors


_terms: WeakKeyDictionary[Expansion, dict[Place, list[Term]]] = WeakKeyDictionary()


def terms_at(expansion: Expansion, place: Place, run: _core.Run) -> list[Term]:
    """Each is indexed once, and kept for as long as the model."""
    known = _terms.setdefault(expansion, {})
    if place not in known:
        support = Members.of(items(expansion.examples))
        known[place] = [
            Term(kernel, own, _core.Fragments(kernel._bind_all(own.values, run), run))
            for kernel, own in _split(expansion.kernel, place, support, is_support=True)
        ]
    return known[place]


def tree_at(kernel: Any, place: Place, x: Any, run: _core.Run) -> tuple[Tree, list[float]]:
    """The tree of x at that place, and its factor in each of `terms_at`."""
    parts = [own for _, own in _split(kernel, place, Members.of([x]), is_support=False)]
    if not parts[0].values:
        raise ValueError(f"the example has no tree at {place}; choose another with view=")
    return to_trees(parts[0].values, [0], run)[0], [float(own.factors[0]) for own in parts]


def find_place(kernel: Any, view: Any) -> Place:
    """The views and forest positions that lead to a tree. None is the first."""
    places = list(dict.fromkeys(_places(kernel)))
    if not places:
        raise ValueError(
            "only SubtreeKernel, SubsetTreeKernel and PartialTreeKernel have fragments, alone or "
            f"in a sum, but the kernel is {kernel or 'precomputed'}"
        )
    wanted = () if view is None else view if isinstance(view, tuple) else (view,)
    for place in places:
        fits = [
            a == b or (a is _ANY and type(b) is int and b >= 0)
            for a, b in zip(place, wanted, strict=False)
        ]
        if len(wanted) <= len(place) and all(fits):
            return (*wanted, *(0 if step is _ANY else step for step in place[len(wanted) :]))
    shown = [tuple(0 if step is _ANY else step for step in place) for place in places]
    raise ValueError(f"no tree kernel reads the view {view!r}; they read {shown}")


def _places(kernel: Any) -> Iterator[Place]:
    if _has_fragments(kernel):
        yield ()
    elif isinstance(kernel, SumKernel):
        yield from (*_places(kernel.k1), *_places(kernel.k2))
    elif isinstance(kernel, ScaledKernel | NormalizedKernel):
        yield from _places(kernel.kernel)
    elif isinstance(kernel, ViewKernel | ForestKernel):
        step: Any = kernel.view if isinstance(kernel, ViewKernel) else _ANY
        yield from ((step, *rest) for rest in _places(kernel.kernel) if not isinstance(step, list))


def _split(
    kernel: Any, place: Place, members: Members, is_support: bool
) -> Iterator[tuple[Kernel, Members]]:
    """The tree kernels that read `place`, each with what it sees of the members."""
    if isinstance(kernel, NormalizedKernel):
        kernel = kernel._moved_inward()
    if _has_fragments(kernel) and not place:
        yield kernel, members
    elif isinstance(kernel, SumKernel):
        for part in (kernel.k1, kernel.k2):
            yield from _split(part, place, members, is_support)
    elif isinstance(kernel, ScaledKernel):
        factors = members.factors * (kernel.weight if is_support else 1)
        yield from _split(kernel.kernel, place, replace(members, factors=factors), is_support)
    elif isinstance(kernel, NormalizedKernel):
        own = as_kernel(kernel.kernel).diag(members.values) if members.values else np.empty(0)
        factors = members.factors / np.sqrt(np.where(own > 0, own, np.inf))
        yield from _split(kernel.kernel, place, replace(members, factors=factors), is_support)
    elif isinstance(kernel, ViewKernel) and place[:1] == (kernel.view,):
        values = [example[kernel.view] for example in members.values]
        yield from _split(kernel.kernel, place[1:], replace(members, values=values), is_support)
    elif isinstance(kernel, ForestKernel) and place and isinstance(place[0], int):
        trees = members.of_forests(None if is_support and kernel.mode == "all" else place[0])
        yield from _split(kernel.kernel, place[1:], trees, is_support)


def _has_fragments(kernel: object) -> TypeGuard[TreeKernel]:
    return isinstance(kernel, TreeKernel) and kernel._has_fragments
