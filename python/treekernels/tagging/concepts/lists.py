"""Lists of annotations as a kernel reads them, and the kernel model that learns from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.combinations import ViewKernel
from treekernels.learners.ranking.reranker import Reranker
from treekernels.tagging.base import ListTagger
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.intents import Proposal
from treekernels.tagging.concepts.pieces import MAX_TOKENS
from treekernels.tagging.concepts.sequences import Concept, concepts_of
from treekernels.tagging.concepts.trees import Utterance
from treekernels.tagging.words.classes import WordClasses, listed_classes
from treekernels.tagging.words.vectors import WordVectors

_HELD_OUT = 0.2

# The concepts, and perhaps the intent.
_Annotation = tuple[list[Concept], Any]


@dataclass(frozen=True)
class TrainingList:
    """One training utterance's annotations. The gold one ends it if the first pass missed it."""

    candidates: list[dict[str, Any]]
    losses: list[int]
    first_scores: Floats


class Views:
    """Turns annotations into what a kernel reads."""

    def __init__(
        self,
        base: Any,
        kernel: Kernel,
        style: str,
        vectors: WordVectors | None,
        decomposes: bool = False,
    ) -> None:
        if isinstance(base, ListTagger):
            self._classes = base._word_classes()
        else:
            self._classes = WordClasses(listed_classes(getattr(base, "classes", None)))
        self._vectors, self._decomposes = vectors, decomposes
        self._names, self._style = kernel._views() or [], style

    def of(self, tokens: Any, annotations: list[_Annotation]) -> list[dict[str, Any]]:
        utterance = Utterance(tokens, self._classes, self._vectors, self._decomposes)
        names = self._names
        return [
            {
                "tree": utterance.tree(concepts, self._style, intent) if "tree" in names else None,
                "sequence": utterance.sequence(concepts) if "sequence" in names else None,
            }
            for concepts, intent in annotations
        ]

    def training_list(
        self, tokens: Any, found: list[_Annotation], gold: _Annotation, scores: Floats
    ) -> TrainingList:
        annotations = found if gold in found else [*found, gold]
        losses = [errors_between(gold[0], own) + (intent != gold[1]) for own, intent in annotations]
        # A lone annotation teaches nothing, so it needs no tree.
        return TrainingList(
            self.of(tokens, annotations if len(annotations) > 1 else []), losses, scores
        )


def on_views(kernel: Any) -> Kernel:
    """The same expression, with each part on the view that suits it."""
    if isinstance(kernel, ViewKernel):
        return kernel
    parameters = as_kernel(kernel).get_params(deep=False)
    if parts := {name: parameters[name] for name in ("kernel", "k1", "k2") if name in parameters}:
        return type(kernel)(**parameters | {n: on_views(part) for n, part in parts.items()})  # type: ignore[no-any-return]
    return ViewKernel(kernel, view="sequence" if as_kernel(kernel)._takes() == "texts" else "tree")


def in_reach(proposals: list[Proposal], reach: float | None) -> list[Proposal]:
    if reach is None:
        return proposals
    if len(proposals[0].tags) > MAX_TOKENS:  # Its pieces would not agree on one intent.
        return proposals[:1]
    return [own for own in proposals if proposals[0].score - own.score < reach]


def annotations_of(nbest: list[list[Proposal]]) -> list[list[_Annotation]]:
    found = iter(concepts_of(Tags.of(proposal.tags for own in nbest for proposal in own)))
    return [[(next(found), proposal.intent) for proposal in own] for own in nbest]


def scores_of(nbest: list[list[Proposal]]) -> list[Floats]:
    return [np.array([proposal.score for proposal in own]) for own in nbest]


def errors_between(gold: list[Concept], found: list[Concept]) -> int:
    """The missing concepts plus the extra ones."""
    return len(set(gold) ^ set(found))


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
    first = [own.first_scores for own in lists]
    ours, theirs = (np.mean([np.ptp(scores) for scores in side]) for side in (judged, first))
    if not ours or not theirs:
        return 1.0
    weights = ours / theirs * 2.0 ** np.arange(-8, 8.1, 0.125)
    totals = sum(
        np.array(own.losses)[(scores + weights[:, None] * own.first_scores).argmax(axis=1)]
        for own, scores in zip(lists, judged, strict=True)
    )
    # The curve is a noisy staircase, so judge each weight together with its neighbours.
    smooth = np.convolve(np.pad(totals, 8, "edge"), np.bartlett(17), "valid").round(6)
    # Among equals the largest, which overrules the first pass no more than it must.
    return float(weights[np.flatnonzero(smooth == smooth.min())[-1]])
