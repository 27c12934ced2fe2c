"""The heaviest fragments: of an example, of a class, or those that two trees share."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.inspection.outputs import checked_model, choose_output
from treekernels.inspection.splitter import Wanted
from treekernels.inspection.terms import Term, ViewPath, find_view_path, terms_at, view_at
from treekernels.learners.expansion import Expansion
from treekernels.running import running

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


# A term, the example to search in or None, and the weights of the term's support.
Source = tuple[Term, Any, Floats]


def heaviest(sources: list[Source], n: int, sign: int, max_steps: int) -> Fragments:
    if sign not in (-1, 0, 1):
        raise ValueError(f"sign must be 1, -1 or 0, not {sign!r}")
    wanted = Wanted(checks.count("n", n), int(sign), checks.count("max_steps", max_steps))
    if not (listable := [source for source in sources if source[0].splitter.lists_fragments]):
        raise ValueError(
            f"the fragments of a {type(sources[0][0].kernel).__name__} cannot be listed; "
            "`explain` gives its scores by node or by position"
        )
    found = Fragments()
    with running(1) as run:
        for term, x, weights in listable:
            own, is_complete = term.splitter.heaviest(x, weights, wanted, run)
            found += map(Fragment._make, own)
            found.is_complete &= is_complete
    found.sort(key=lambda fragment: -abs(fragment.weight))
    del found[n:]
    if not found.is_complete:
        message = f"the search was cut off at max_steps={max_steps}: heavier fragments may exist"
        warnings.warn(message, stacklevel=3)
    return found


def sources_of(
    expansion: Expansion, coefficients: Floats, x: Any, path: ViewPath, run: _core.Run
) -> list[Source]:
    own, factors = view_at(expansion.kernel, path, x)
    return [
        (term, own, factor * term.weights(coefficients))
        for term, factor in zip(terms_at(expansion, path, run), factors, strict=True)
    ]


def column_names(model: Any, path: ViewPath) -> list[Any] | None:
    """What to call the columns of the vectors that a linear kernel reads, if they have names."""
    if path:
        return list(path[-1]) if isinstance(path[-1], tuple) else None
    names = getattr(model, "feature_names_in_", getattr(model, "column_names_", None))
    return None if names is None else list(names)


def renamed(found: Fragments, names: list[Any] | None) -> Fragments:
    for at, (feature, weight) in enumerate(found):
        if names is not None and isinstance(feature, int):
            found[at] = Fragment(names[feature], weight)
    return found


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
    model = checked_model(model)
    coefficients = (
        choose_output(model, label, problem, None).mixture @ model.expansion_.coefficients
    )
    path = find_view_path(model.expansion_.kernel, view)
    with running(model.n_jobs) as run:
        terms = terms_at(model.expansion_, path, run)
    found = heaviest([(t, None, t.weights(coefficients)) for t in terms], n, sign, max_steps)
    return renamed(found, column_names(model, path))


def shared_fragments(
    kernel: Any, a: Any, b: Any, n: int = 10, *, view: Any = None, max_steps: int = MAX_STEPS
) -> Fragments:
    """The n fragments that add most to `kernel.pair(a, b)`.

    All of them add up to it, but for the share of other kernels and of the trees that `view`,
    which is as in `explain`, does not pick.
    """
    path = find_view_path(kernel, view)
    kernel.pair(a, b)  # Checks the parameters and both examples.
    expansion = Expansion(kernel, np.arange(1), [b], np.ones((1, 1)), np.zeros(1))
    with running(1) as run:
        return heaviest(sources_of(expansion, np.ones(1), a, path, run), n, 0, max_steps)
