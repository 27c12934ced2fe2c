"""From a tagger's margins to the probability that its answer is right."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from treekernels.batches import Floats, Indices
from treekernels.learners.folds import fold_rows
from treekernels.tagging.concepts.sequences import Concept

_FOLDS, _MOST_FITS = 5, 3
_ENOUGH_SENTENCES = 1000
# A token that can take no other tag has an infinite margin.
_LARGEST_MARGIN = 1e3


@dataclass(eq=False)
class Confidence:
    """A logistic function of some evidence. More of any kind of evidence never lowers it."""

    weights: Floats
    intercept: float

    @classmethod
    def learn(cls, evidence: Floats, is_right: list[bool]) -> Self:
        """`evidence` has a row per answer that was given on held-out data."""
        if not is_right:
            return cls(np.zeros(evidence.shape[1]), 0.0)
        # Platt's targets, so that a few right answers do not promise certainty.
        right, wrong = sum(is_right), len(is_right) - sum(is_right)
        targets = np.where(is_right, (right + 1) / (right + 2), 1 / (wrong + 2))
        mean, spread = evidence.mean(axis=0), evidence.std(axis=0).clip(1e-6)
        rows = np.column_stack([(evidence - mean) / spread, np.ones(len(evidence))])

        def loss(weights: Floats) -> tuple[float, Floats]:
            scores, slopes = rows @ weights, np.r_[weights[:-1], 0]
            value = np.logaddexp(0, scores).sum() - targets @ scores + slopes @ slopes / 2
            return value, (expit(scores) - targets) @ rows + slopes

        bounds = [(0, None)] * len(mean) + [(None, None)]
        best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
        return cls(weights := best[:-1] / spread, float(best[-1] - weights @ mean))

    def of(self, evidence: Floats) -> list[float]:
        return list(expit(evidence @ self.weights + self.intercept).tolist())

    def check(self, width: int) -> None:
        if self.weights.shape != (width,) or not np.isfinite([*self.weights, self.intercept]).all():
            raise ValueError("its calibration is malformed")


CHUNK_EVIDENCE = 6


def chunk_evidence(margins: list[Floats], chunks: list[list[Concept]]) -> Floats:
    """A row per chunk: the least margin of its tokens, and of those with their two neighbours."""
    least = [
        (min(own[start:end]), min(own[max(0, start - 1) : end + 1]))
        for own, found in zip(map(np.ndarray.tolist, margins), chunks, strict=True)
        for _, start, end in found
    ]
    return on_three_scales(np.reshape(least, (-1, 2)))


def on_three_scales(margins: Floats) -> Floats:
    """Taggers differ in how the odds grow with the margin, so the fit may mix three shapes."""
    margins = margins.clip(0, _LARGEST_MARGIN)
    return np.hstack([margins, np.sqrt(margins), np.log1p(margins)])


def held_out(count: int, fit: Callable[[Indices], Any]) -> Iterator[tuple[Any, Indices]]:
    """Models that `fit` makes from four fifths of the rows, each with its unseen fifth.

    One fifth of a large corpus is enough. A small one gives up to three.
    """
    rows, given = np.random.RandomState(0).permutation(count), 0
    for seen, unseen in fold_rows(count, _FOLDS)[:_MOST_FITS]:
        try:
            model = fit(np.sort(rows[seen]))
        except ValueError:  # The whole was accepted, so these are too few for the learner.
            continue
        yield model, rows[unseen]
        if (given := given + len(unseen)) >= _ENOUGH_SENTENCES:
            return
