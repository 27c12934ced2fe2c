"""The lists of annotations that a re-ranker learns from."""

from typing import Any, NamedTuple, Self

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import ViewKernel
from treekernels.learners.ranking.reranker import Reranker
from treekernels.tagging.scorers.reranking import Annotation, Candidate, Views
from treekernels.tagging.tagged import Rows

_HELD_OUT = 0.2


class TrainingList(NamedTuple):
    """One training utterance's annotations. The gold one ends it if the first pass missed it."""

    candidates: list[Candidate]
    losses: list[int]  # The missing concepts, the extra ones, and a wrong intent.
    first_scores: Floats

    @classmethod
    def of(
        cls, views: Views, tokens: Rows, found: list[Annotation], gold: Annotation, scores: Floats
    ) -> Self:
        annotations = found if gold in found else [*found, gold]
        losses = [len({*gold[0]} ^ {*slots}) + (label != gold[1]) for slots, label in annotations]
        # A lone annotation teaches nothing, so it needs no tree.
        return cls(views.of(tokens, annotations) if len(annotations) > 1 else [], losses, scores)


def on_views(kernel: Any) -> Kernel:
    """The same expression, with each part on the view that suits it."""
    if isinstance(kernel, ViewKernel):
        return kernel
    parameters = as_kernel(kernel).get_params(deep=False)
    if parts := {name: parameters[name] for name in ("kernel", "k1", "k2") if name in parameters}:
        return type(kernel)(**parameters | {n: on_views(part) for n, part in parts.items()})  # type: ignore[no-any-return]
    return ViewKernel(kernel, view="sequence" if as_kernel(kernel)._takes() == "texts" else "tree")


def held_out_trial(reranker: Reranker, lists: list[TrainingList]) -> tuple[float, int]:
    """The best weight for the first pass, and the errors that it then leaves on held-out lists.

    The lists come shuffled, and the first fifth is held out.
    """
    cut = int(_HELD_OUT * len(lists))
    held_out, rest = lists[:cut], lists[cut:]
    if not (any(map(_has_pair, held_out)) and any(map(_has_pair, rest))):
        held_out = rest = lists  # Too few to hold any out.
    errors = sum(options.losses[0] for options in held_out if not options.candidates)
    if not fit_on(reranker, rest):
        return 1.0, errors
    held_out = [options for options in held_out if options.candidates]
    proposed = [options.candidates[: len(options.first_scores)] for options in held_out]
    weight = _best_weight(held_out, judged := reranker.decision_function(proposed))
    for options, scores in zip(held_out, judged, strict=True):
        errors += options.losses[np.argmax(scores + weight * options.first_scores)]
    return weight, errors


def fit_on(reranker: Reranker, lists: list[TrainingList]) -> bool:
    """False if no list has a better and a worse annotation.

    The kernel model never sees the first pass's scores. With them, it would learn from the few
    lists that the first pass gets wrong, and little from the rest.
    """
    if lists := list(filter(_has_pair, lists)):
        reranker.fit([each.candidates for each in lists], [each.losses for each in lists])
    return bool(lists)


def support_lists(reranker: Reranker, lists: list[TrainingList]) -> Indices:
    """The numbers of the lists that its support annotations came from."""
    sizes = [len(options.candidates) * _has_pair(options) for options in lists]
    return np.repeat(np.arange(len(lists)), sizes)[reranker.support_]


def _has_pair(options: TrainingList) -> bool:
    return min(options.losses) < max(options.losses)


def _best_weight(lists: list[TrainingList], judged: list[Floats]) -> float:
    first = [options.first_scores for options in lists]
    ours, theirs = (np.mean([np.ptp(scores) for scores in side]) for side in (judged, first))
    if not ours or not theirs:
        return 1.0
    weights = ours / theirs * 2.0 ** np.arange(-8, 8.1, 0.125)
    totals = sum(
        np.array(losses)[(scores + weights[:, None] * first_scores).argmax(axis=1)]
        for (_, losses, first_scores), scores in zip(lists, judged, strict=True)
    )
    # The curve is a noisy staircase, so judge each weight together with its neighbours.
    smooth = np.convolve(np.pad(totals, 8, "edge"), np.bartlett(17), "valid").round(6)
    # Among equals the largest, which overrules the first pass no more than it must.
    return float(weights[np.flatnonzero(smooth == smooth.min())[-1]])
