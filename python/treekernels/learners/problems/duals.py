"""The optimisation problems that the core solves, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels.batches import Floats, Indices
from treekernels.scoring.decoder import Code

LOSSES = ("hinge", "squared_hinge")


@dataclass(frozen=True)
class Dual:
    """Maximise target·β − ½‖Σ β·x‖² − ½ Σ ridge·β², within the bounds.

    Each x is an item, and Σβ = total gives an intercept; or each x is an item minus its rival.
    """

    items: NDArray[np.uintp]
    target: Floats
    lower: Floats
    upper: Floats
    ridge: Floats
    rivals: NDArray[np.uintp] | None = None
    total: float = 0.0
    start: Floats | None = None  # Coefficients within the bounds, for the solver to begin from.
    start_outputs: Floats | None = None  # Those that came with them, if only the costs differ.
    # Further items whose outputs are wanted.
    watched: NDArray[np.uintp] = field(default_factory=lambda: np.empty(0, np.uintp))

    @classmethod
    def of_margins(cls, items: Indices, signs: Floats, costs: Floats, loss: str) -> Self:
        """The dual of ½‖w‖² + Σ cost·loss(sign·f(item)). Items without cost are left out."""
        items, signs, costs = items[costs > 0], signs[costs > 0], costs[costs > 0]
        if loss == "hinge":
            reach, ridge = signs * costs, np.zeros(len(items))
        else:
            reach, ridge = signs * np.inf, 0.5 / costs
        return cls(items.astype(np.uintp), signs, reach.clip(max=0), reach.clip(min=0), ridge)

    @classmethod
    def of_code(cls, code: Code, class_ids: Indices, costs: Floats, loss: str) -> Iterator["Dual"]:
        """A problem per column of the code, whose rows `class_ids` give for each item."""
        columns = sparse.csc_array(code)
        for start, end in pairwise(columns.indptr.tolist()):
            sides = np.zeros(columns.shape[0])
            sides[columns.indices[start:end]] = columns.data[start:end]
            signs = sides[class_ids]
            items = np.flatnonzero(signs)
            yield cls.of_margins(items, signs[items], costs[items], loss)

    @classmethod
    def of_preferences(cls, better: Indices, worse: Indices, costs: Floats, loss: str) -> Self:
        """The dual of ½‖w‖² + Σ cost·loss(f(better) − f(worse))."""
        dual = cls.of_margins(better, np.ones(len(better)), costs, loss)
        return replace(dual, rivals=worse[costs > 0].astype(np.uintp))

    @classmethod
    def of_tube(cls, values: Floats, costs: Floats, epsilon: float) -> Self:
        """The dual of ½‖w‖² + Σ cost·max(0, |value − f| − ε): a variable per side of the tube."""
        items = np.flatnonzero(costs)
        signs = np.repeat([1.0, -1.0], len(items))
        items = np.tile(items, 2)
        dual = cls.of_margins(items, signs, costs[items], "hinge")
        return replace(dual, target=values[items] - signs * epsilon)

    @classmethod
    def of_one_class(cls, weights: Floats, nu: float) -> Self:
        """Minimise ½‖Σ β·x‖² with each β up to its weight, and their sum ν times the weights'."""
        items = np.flatnonzero(weights)
        upper, zeros, total = weights[items], np.zeros(len(items)), nu * float(weights.sum())
        start = (total - (upper.cumsum() - upper)).clip(0, upper)
        return cls(items.astype(np.uintp), zeros, zeros, upper, zeros, total=total, start=start)


@dataclass(frozen=True)
class JointDual:
    """The multiclass SVM as one problem. `offset` is added to every kernel value."""

    classes: NDArray[np.uintp]
    class_count: int
    costs: Floats
    shares_slack: bool
    offset: float
    start: Floats | None = None  # Feasible coefficients, by item and then by class.
