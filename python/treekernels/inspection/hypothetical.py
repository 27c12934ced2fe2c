"""What each symbol would add to a score, at each position of many sequences."""

from collections.abc import Iterable

import numpy as np

from treekernels.batches import Floats
from treekernels.inspection.outputs import choose_output, kernel_scorer
from treekernels.inspection.terms import Term, members_of, routes_to, terms_of
from treekernels.kernels.splitters.windows import WindowSplitter
from treekernels.running import running


def hypothetical_scores(
    model: object, X: Iterable[object], label: object = None, *, problem: int | None = None
) -> list[Floats]:
    """For each sequence, `explain(model, sequence, label).hypothetical_scores`, but much faster.

    Each is positions × the alphabet, as in `mutation_scores`. They equal gkmexplain's mode 1.

    Parameters
    ----------
    model : fitted model
        With `GappedKmerKernel` or `MismatchKernel`, its `.gaussian()`, or a sum of those.
    X : sequences
    label, problem
        As in `explain`. But without either, a model of two classes explains its
        `decision_function`, whichever class it predicts.
    """
    expansion = (scorer := kernel_scorer(model)).expansion
    routes = routes_to(expansion.kernel, None)
    mixture = choose_output(scorer, label, problem, None, prefers_positive=True).mixture
    scores: list[Floats] = []
    with running(scorer.n_jobs) as run:
        splitters = window_splitters(terms := terms_of(expansion, routes, mixture, None, run))
        if not splitters or any(route.steps != route.views for route in routes):
            raise ValueError(
                "hypothetical scores need gapped k-mer or mismatch kernels of one alphabet, and no "
                f"other kernel on their sequence, but the kernel is {expansion.kernel}"
            )
        for batch, numbers in expansion.readable(X, run):
            each = []
            for term, splitter in zip(terms, splitters, strict=True):
                queries, owners, factors = members_of(expansion, term.route, batch, run)
                if len(owners) < len(numbers):
                    raise ValueError(f"an example has no sequence at {term.route.views}")
                shares = splitter.hypothetical(queries, term.weights, run)
                each.append(map(np.multiply, shares, factors))
            scores += (sum(others, first) for first, *others in zip(*each, strict=True))
    return scores


def window_splitters(terms: list[Term]) -> list[WindowSplitter]:
    """Those of the terms; none unless all are such, and have one alphabet."""
    found = [term.splitter for term in terms if isinstance(term.splitter, WindowSplitter)]
    return found if len(found) == len(terms) and len({one.symbols for one in found}) == 1 else []
