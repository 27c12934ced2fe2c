"""One decision, taken apart."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treekernels._core import Tree
from treekernels.batches import Floats, is_instance
from treekernels.inspection.drawing import MAX_NOTEBOOK_NODES, draw
from treekernels.inspection.fragments import MAX_STEPS, Fragments, Source, heaviest, sources_of
from treekernels.inspection.outputs import check_model, choose_output
from treekernels.inspection.terms import find_view_path
from treekernels.running import running


@dataclass(frozen=True, eq=False)
class Explanation:
    """`score` is `node_scores.sum() + other + intercept`.

    Attributes
    ----------
    label : the class that is explained; None for a model without classes, or for a `problem`
    score : the decision value for it
    tree : the tree of the example
    node_scores : for each node in preorder, the weight of the fragments rooted there
    other : the share of the other kernels of a sum, and of the example's other trees
    intercept
    """

    label: Any
    score: float
    intercept: float
    other: float
    tree: Tree = field(repr=False)
    node_scores: Floats = field(repr=False)
    _sources: list[Source] = field(repr=False)

    def fragments(self, n: int = 10, *, sign: int = 0, max_steps: int = MAX_STEPS) -> Fragments:
        """The n fragments that weigh most in the score, as `(tree, weight)`, the heaviest first.

        Parameters
        ----------
        n : int
        sign : 0, 1 or -1
            The largest in absolute value, those for the label, or those against it.
        max_steps : int
            Past this the search stops with a warning, and the result's `is_complete` is False.
        """
        return heaviest(self._sources, n, sign, max_steps)

    def to_svg(self) -> str:
        """The tree, with nodes for the label in blue and those against it in orange."""
        return draw(self.tree, self.node_scores)

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if len(self.node_scores) <= MAX_NOTEBOOK_NODES else None


def explain(
    model: Any, x: Any, label: Any = None, *, problem: int | None = None, view: Any = None
) -> Explanation:
    """How each node and fragment of one example adds to a decision.

    Parameters
    ----------
    model : fitted kernel model
        With ST, SST or PTK, or a sum that holds one. The first call indexes its support trees.
    x : one example
    label : class or None
        None is the predicted one. The first of two classes scores minus the decision value.
    problem : int or None
        In place of a label, a row of `dual_coef_`. Where the decision is a vote ("ava", "ecoc"),
        only such a binary classifier can be explained; the columns of `code_` give their sides.
    view : key, tuple or None
        Which tree of an example with several: its view, and then its position in a forest, as in
        `("trees", 1)`. None is the first that a tree kernel reads.
    """
    check_model(model)
    expansion = model.expansion_
    find_view_path(expansion.kernel, view)
    x = x.to_dict() if is_instance(x, "pandas", "Series") else x
    [x] = model._scoring_batch([x])
    with running(model.n_jobs) as run:
        scores = expansion.scores([x], run)[0]
        output = choose_output(model, label, problem, scores)
        coefficients = output.mixture @ expansion.coefficients
        tree, sources = sources_of(expansion, coefficients, x, view, run)
        shares = [term.index.node_scores(q, weights, run) for term, q, weights in sources if q]
    node_scores = np.sum(shares, axis=0)
    score, intercept = float(output.mixture @ scores), float(output.mixture @ model.intercept_)
    other = score - intercept - float(node_scores.sum())
    is_rounding = abs(other) < 1e-11 * (np.abs(node_scores).sum() + abs(intercept))
    return Explanation(
        output.label, score, intercept, 0.0 if is_rounding else other, tree, node_scores, sources
    )
