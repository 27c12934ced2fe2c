"""The heaviest fragments: of an example, of a class, or those that two trees share."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from treekernels import checks
from treekernels.batches import take
from treekernels.inspection.outputs import choose_output, kernel_scorer
from treekernels.inspection.terms import Route, Term, routes_to, terms_of
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.splitters.base import Wanted
from treekernels.running import running
from treekernels.scoring.expansion import Expansion

MAX_STEPS = 50_000_000


class Fragment(NamedTuple):
    """Where `tree` stops short of the words, its leaves are the labels of inner nodes.

    Under a string kernel it is an n-gram or a word instead, and under a linear kernel a feature.
    """

    tree: Any
    weight: float


class Fragments(list[Fragment]):
    """A list of `Fragment`, the heaviest first.

    Unless its `is_complete` is True, the search was cut off and may have missed some.
    """

    is_complete = True


def heaviest(
    terms: list[Term], column_names: list[Any] | None, n: int, sign: int, max_steps: int
) -> Fragments:
    if sign not in (-1, 0, 1):
        raise ValueError(f"sign must be 1, -1 or 0, not {sign!r}")
    wanted = Wanted(checks.count("n", n), int(sign), checks.count("max_steps", max_steps))
    if not (listable := [term for term in terms if term.splitter.lists_fragments]):
        raise ValueError(
            f"the fragments of a {type(terms[0].route.kernel).__name__} cannot be listed; "
            "`explain` gives its scores by node or by position"
        )
    found = Fragments()
    with running(1) as run:
        for term in listable:
            pairs, is_complete = term.splitter.heaviest(term.query, term.weights, wanted, run)
            found += (Fragment(name_of(key, term.route, column_names), x) for key, x in pairs)
            found.is_complete &= is_complete
    found.sort(key=lambda fragment: -abs(fragment.weight))
    del found[n:]
    if not found.is_complete:
        message = f"the search was cut off at max_steps={max_steps}: heavier fragments may exist"
        warnings.warn(message, stacklevel=3)
    return found


def name_of(feature: Any, route: Route, column_names: list[Any] | None) -> Any:
    """A column goes by the name that its encoder, its list of views or its data frame gave it."""
    if route.vectorizer is not None:
        return route.vectorizer.feature_name(feature)
    names = route.steps[-1] if route.steps else column_names
    is_named = isinstance(feature, int) and isinstance(names, list | tuple)
    return names[feature] if is_named else feature  # type: ignore[index]


def class_fragments(
    model: Any,
    label: Any = None,
    n: int = 10,
    *,
    sign: int = 0,
    problem: int | None = None,
    view: Any = None,
    max_steps: int = MAX_STEPS,
) -> Fragments:
    """The n fragments with the largest weights for a label, in the whole model.

    A weight is the fragment's entry in the weight vector of the kernel's feature space. A model
    without classes takes no label. The other arguments are as in `explain` and its `fragments`.
    """
    expansion = (scorer := kernel_scorer(model)).expansion
    mixture = choose_output(scorer, label, problem, None).mixture
    with running(scorer.n_jobs) as run:
        terms = terms_of(expansion, routes_to(expansion.kernel, view), mixture, None, run)
    return heaviest(terms, expansion.column_names, n, sign, max_steps)


def shared_fragments(
    kernel: Any, a: Any, b: Any, n: int = 10, *, view: Any = None, max_steps: int = MAX_STEPS
) -> Fragments:
    """The n fragments that add most to `kernel.pair(a, b)`.

    All of them add up to it, but for the share of other kernels and of the trees that `view`,
    which is as in `explain`, does not pick.
    """
    with running(1) as run:
        kernel, both = as_kernel(kernel)._ready_for([a, b], run)
        kernel._bind_all(both, run).pair(0, 1, run)  # Checks the parameters and both examples.
        expansion = Expansion(kernel, np.arange(1), take(both, [1]), np.ones((1, 1)), np.zeros(1))
        terms = terms_of(expansion, routes_to(kernel, view), np.ones(1), take(both, [0]), run)
    return heaviest(terms, None, n, 0, max_steps)
