"""From a tagger's margins to the probability that its answer is right."""

from typing import Any

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Floats, as_batch, items
from treekernels.parameters import parameters
from treekernels.tagging.concepts.sequences import Concept, concepts_of, words_of
from treekernels.tagging.scorers.base import Tagged, TagScorer

CHUNK_EVIDENCE = 6
# A token that can take no other tag has an infinite margin.
_LARGEST_MARGIN = 1e3


@parameters
class Confidence:
    """A logistic function of some evidence. More of any kind of evidence never lowers it."""

    weights: Floats
    intercept: float

    def of(self, evidence: Floats) -> list[float]:
        return list(np.exp(-np.logaddexp(0, -evidence @ self.weights - self.intercept)).tolist())

    def check(self, width: int) -> None:
        if self.weights.shape != (width,) or not np.isfinite([*self.weights, self.intercept]).all():
            raise ValueError("its calibration is malformed")


@parameters
class CalibratedScorer(TagScorer):
    _parts = ("tagger",)

    tagger: TagScorer
    confidence: Confidence

    def chunks(self, X: Any) -> list[list[dict[str, Any]]]:
        """Each sentence's chunks, with `name`, `value`, `start`, `end` and `confidence`."""
        found, values = self._concepts(X := items(as_batch(X)))
        confidences = iter(values)
        return [
            [chunk.as_slot(words) | {"confidence": next(confidences)} for chunk in chunks]
            for words, chunks in zip(map(words_of, X), found, strict=True)
        ]

    def _concepts(self, X: Any) -> tuple[list[list[Concept]], list[float]]:
        found, evidence = judged_chunks(self, X)
        return found, self.confidence.of(evidence)

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        return self.tagger.using(self.n_jobs)._tag(sentences, with_margins, run)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        checks.part(self.confidence, Confidence).check(CHUNK_EVIDENCE)
        if checks.part(self.tagger, TagScorer).n_columns != self.n_columns:
            raise ValueError("its tagger does not fit it")


def judged_chunks(tagger: TagScorer, X: Any) -> tuple[list[list[Concept]], Floats]:
    tags, margins = tagger._with_margins(X)
    found = concepts_of(tags, are_chunks=tagger.scheme is not None)
    return found, chunk_evidence(margins, found)


def chunk_evidence(margins: list[Floats], chunks: list[list[Concept]]) -> Floats:
    """A row per chunk: the least margin of its tokens, and of those with their two neighbours."""
    least = [
        (min(leads[start:end]), min(leads[max(0, start - 1) : end + 1]))
        for leads, found in zip(map(np.ndarray.tolist, margins), chunks, strict=True)
        for _, start, end in found
    ]
    return on_three_scales(np.reshape(least, (-1, 2)))


def on_three_scales(margins: Floats) -> Floats:
    """Taggers differ in how the odds grow with the margin, so the fit may mix three shapes."""
    margins = margins.clip(0, _LARGEST_MARGIN)
    return np.hstack([margins, np.sqrt(margins), np.log1p(margins)])
