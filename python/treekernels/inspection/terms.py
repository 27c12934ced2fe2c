"""A model's kernel as a sum, and the terms of that sum whose scores can be split."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from treekernels import _core
from treekernels.batches import EACH_MEMBER, Batch, Floats
from treekernels.encoders.base import Encoder
from treekernels.kernels.base import Kernel, Members
from treekernels.kernels.splitters.base import PartKind, Splitter
from treekernels.kernels.splitters.recursive import TableFragments
from treekernels.kernels.summands import Path, follow
from treekernels.scoring.expansion import Expansion


@dataclass(frozen=True)
class Route:
    """The way from a whole kernel to one of its basic kernels."""

    address: tuple[int, ...]  # Which part is taken at each level.
    # From a raw example to what that kernel reads: views, positions in forests, and encoders.
    steps: tuple[Hashable, ...]
    kernel: Kernel
    splitter: type[Splitter]

    @property
    def views(self) -> tuple[Hashable, ...]:
        """`("question", 0)` is `x["question"][0]`."""
        return tuple(step for step in self.steps if not isinstance(step, Encoder))

    @property
    def vectorizer(self) -> Encoder | None:
        """The encoder that gave its features, if one did."""
        last = self.steps[-1] if self.steps and self.splitter.kind == "features" else None
        return last if isinstance(last, Encoder) else None

    @property
    def place(self) -> tuple[tuple[Hashable, ...], PartKind]:
        """The steps to the value whose parts get its scores, and the kind of those parts."""
        if self.vectorizer is None or type(self.vectorizer).origins is Encoder.origins:
            return self.steps, self.splitter.kind
        return self.steps[:-1], "nodes" if self.vectorizer.takes == "trees" else "symbols"

    def rank(self) -> tuple[int, bool]:
        """Of a sum, trees are explained before sequences, and those before vectors."""
        kind = self.place[1]
        is_silent = kind == "nodes" and not self.splitter.lists_fragments
        return ["nodes", "symbols", "features"].index(kind), is_silent


@dataclass(frozen=True)
class Term:
    route: Route
    splitter: Splitter
    query: Batch | None  # What its kernel reads of the example that is explained.
    weights: Floats  # Of what it reads of the support examples, or of a table's outputs.


def routes_to(kernel: Kernel | None, view: Any) -> list[Route]:
    """Those that score the same parts of that view. None is the first in rank."""
    if not (routes := sorted(_routes(kernel) if kernel else [], key=Route.rank)):
        raise ValueError(
            "only the tree, fragment, spectrum, subsequence, gapped k-mer, mismatch and linear "
            f"kernels can be explained, alone or in a sum, but the kernel is "
            f"{kernel or 'precomputed'}"
        )
    view = (tuple(view),) if isinstance(view, list) else view
    wanted = () if view is None else view if isinstance(view, tuple) else (view,)
    if not (found := [placed for route in routes if (placed := _placed(route, wanted))]):
        shown = dict.fromkeys(placed.views for route in routes if (placed := _placed(route, ())))
        raise ValueError(
            f"no kernel that can be explained reads the view {view!r}; they read {list(shown)}"
        )
    return [route for route in found if route.place == found[0].place]


def terms_of(
    expansion: Expansion,
    routes: list[Route],
    mixture: Floats,
    example: Batch | None,
    run: _core.Run,
) -> list[Term]:
    """`mixture` weighs the outputs, and `example` is a batch of one that is encoded."""
    terms, indexes, kernel = [], expansion.indexes.get(dict), expansion.kernel
    assert kernel is not None
    splitter: Splitter
    for route in routes:
        path, query = _path(kernel, route), None
        if table := expansion.table_for(path, example, run):
            splitter, weights = TableFragments(table), mixture
        else:
            if (key := (route.address, route.views)) not in indexes:
                _, support = follow(kernel, path, expansion.examples, True, run)
                indexes[key] = support, route.splitter(route.kernel, support.values, run)
            support, splitter = indexes[key]
            weights = (mixture @ expansion.matrix)[support.owners] * support.factors
        if example is not None:
            query, _, factors = members_of(expansion, route, example, run)
            if not len(factors):
                raise ValueError(
                    f"the example has no tree at {route.views}; choose another with view="
                )
            weights = weights * factors[0]
        terms.append(Term(route, splitter, query, weights))
    return terms


def members_of(expansion: Expansion, route: Route, examples: Batch, run: _core.Run) -> Members:
    """What the route's kernel reads of these encoded examples."""
    kernel = expansion.kernel
    assert kernel is not None
    return follow(kernel, _path(kernel, route), examples, False, run)[1]


def _routes(kernel: Kernel) -> Iterator[Route]:
    if splitter := kernel._splitter():
        yield Route((), (), kernel, splitter)
    elif kernel._is_additive:
        for index, part in enumerate(kernel._parts().values()):
            for inner in _routes(part):
                yield replace(
                    inner, address=(index, *inner.address), steps=(*kernel._step(), *inner.steps)
                )


def _placed(route: Route, wanted: tuple[Hashable, ...]) -> Route | None:
    """With a position for each forest, if it leads to the views or the encoder that are wanted."""
    steps, rest = [], list(wanted)
    for step in route.steps:
        if isinstance(step, Encoder):
            rest = [] if step.name and rest == [step.name] else rest
        elif step is EACH_MEMBER:
            if type(step := rest.pop(0) if rest else 0) is not int or step < 0:
                return None
        elif rest and rest.pop(0) != step:
            return None
        steps.append(step)
    return None if rest else replace(route, steps=tuple(steps))


def _path(kernel: Kernel, route: Route) -> Path:
    path, steps = [], iter(route.steps)
    for index in route.address:
        step = next(steps) if kernel._step() else None
        path.append((index, cast(int, step) if kernel._step() == (EACH_MEMBER,) else 0))
        kernel = list(kernel._parts().values())[index]
    return tuple(path)
