"""Probabilities from decision values.

One rising curve g maps the decision values of all classes, and p(class) ∝ exp(g(value)). So the
most probable class is always the predicted one. The curve is piecewise linear, and its slopes
minimise the log loss of held-out examples. For two classes, or for one label of several, the
other side's value is 0.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from treekernels.batches import Floats, Indices

FOLDS = 5

_SEGMENTS = 8
_MIN_SLOPE = 1e-3
# Without any evidence, an example on the margin gets a probability of 0.88.
_PRIOR_SLOPE = 2.0
# The costs of a squared difference of 1 between the logarithms of two slopes: the curve's and the
# prior's, and those of neighbouring segments. They count like the log loss of a few examples.
_PRIOR_WEIGHT, _SMOOTHNESS = 0.1, 2.0
# More decision values than this add time, but no precision.
_MAX_VALUES = 2**19


@dataclass(frozen=True, eq=False)
class Calibration:
    knots: Floats  # Rising. Outside them the curve goes on straight.
    slopes: Floats  # One more than the knots. Multilabel models have a row per label.

    @classmethod
    def of_classes(cls, decisions: Floats, class_ids: Indices, weights: Floats) -> Self:
        """From held-out decisions: a column per class, or a vector for two classes."""
        rows = slice(None, None, 1 + decisions.size // max(_MAX_VALUES, 5000 * decisions[:1].size))
        decisions, class_ids, weights = decisions[rows], class_ids[rows], weights[rows]
        if decisions.ndim == 1:
            knots, values = _knots(decisions), _against_zero(decisions)
        else:
            # Lower ranks have little say in the loss.
            knots, values = _knots(np.sort(decisions)[:, -3:]), decisions
        prior = np.full(len(knots) + 1, _PRIOR_SLOPE)
        return cls(knots, _best_slopes(_spans(values, knots), class_ids, weights, prior))

    @classmethod
    def of_labels(cls, decisions: Floats, indicators: NDArray[np.bool_], weights: Floats) -> Self:
        """A curve per label. One with few examples stays near the curve of all labels together."""
        truth = indicators.astype(np.intp)
        every = np.tile(weights, truth.shape[1])
        pooled = cls.of_classes(decisions.T.ravel(), truth.T.ravel(), every)
        slopes = [
            _best_slopes(_spans(_against_zero(own), pooled.knots), has, weights, pooled.slopes, 2.0)
            for own, has in zip(decisions.T, truth.T, strict=True)
        ]
        return cls(pooled.knots, np.array(slopes))

    def probabilities(self, decisions: Floats) -> Floats:
        if self.slopes.ndim == 2:
            positive: Floats = expit((_spans(decisions, self.knots) * self.slopes).sum(axis=-1))
            return np.where(decisions > 0, positive.clip(min=np.nextafter(0.5, 1)), positive)
        values = _against_zero(decisions) if decisions.ndim == 1 else decisions
        chances = softmax(_spans(values, self.knots) @ self.slopes, axis=1)
        # Rounding must not let another class tie with the predicted one.
        rows, best = np.arange(len(values)), values.argmax(axis=1)
        tied = rows[chances.argmax(axis=1) != best]
        chances[tied, best[tied]] = np.nextafter(chances[tied].max(axis=1), 1)
        return np.asarray(chances)

    def check(self, labels: int | None) -> None:
        """Raises unless it is sound, as read from a file. `labels` counts those of multilabel."""
        shape = (len(self.knots) + 1,) if labels is None else (labels, len(self.knots) + 1)
        if not (
            self.knots.ndim == 1
            and self.slopes.shape == shape
            and self.knots.dtype == self.slopes.dtype == np.float64
            and np.isfinite(self.knots).all()
            and (np.diff(self.knots) > 0).all()
            and ((self.slopes > 0) & (self.slopes < 1e6)).all()
        ):
            raise ValueError("its calibration is malformed")


def stratified_folds(strata: Indices) -> Indices:
    """Each example's fold, or −1 if it is alone in its stratum and can never be held out.

    A fold takes a run of each stratum, since neighbouring examples are often alike.
    """
    counts, order = np.bincount(strata), np.argsort(strata, kind="stable")
    ranks = np.empty(len(strata), np.intp)
    ranks[order] = np.arange(len(strata)) - (counts.cumsum() - counts)[strata[order]]
    return np.where(counts[strata] > 1, (ranks * FOLDS // counts[strata] + strata) % FOLDS, -1)


def _against_zero(decisions: Floats) -> Floats:
    return np.column_stack([np.zeros(len(decisions)), decisions])


def _knots(values: Floats) -> Floats:
    """Equally many values lie between any two. 0 is always one, since the decision turns there."""
    shares = np.linspace(0, 1, _SEGMENTS)[1:-1]
    return np.union1d(np.quantile(values, shares).round(2) if values.size else [], [0.0])


def _spans(values: Floats, knots: Floats) -> Floats:
    """How much of each segment lies between 0 and a value. The curve is these times the slopes."""
    starts, ends = np.r_[-np.inf, knots], np.r_[knots, np.inf]
    return np.asarray(values[..., None].clip(starts, ends) - np.clip(0, starts, ends))


def _best_slopes(
    spans: Floats, truth: Indices, weights: Floats, prior: Floats, trust: float = _PRIOR_WEIGHT
) -> Floats:
    """`spans` go by example, class and segment."""
    count, classes, segments = spans.shape
    if not weights.any():
        return prior
    weights, flat = weights / weights.mean(), spans.reshape(-1, segments)
    # As in Platt's method, a right answer is not quite certain, so that slopes stay finite.
    doubt = 1 / (count + 2)
    targets = np.full((count, classes), doubt / classes)
    targets[np.arange(count), truth] += 1 - doubt
    targets *= weights[:, None]

    def loss(logs: Floats) -> tuple[Any, Floats]:
        slopes = prior * np.exp(logs)
        log_chances = log_softmax((flat @ slopes).reshape(count, classes), axis=1)
        errors = weights[:, None] * np.exp(log_chances) - targets
        bends = np.diff(logs)
        value = trust * logs @ logs + _SMOOTHNESS * bends @ bends - np.vdot(targets, log_chances)
        pull = trust * logs - _SMOOTHNESS * np.diff(np.r_[0, bends, 0])
        return value / count, (slopes * (errors.ravel() @ flat) + 2 * pull) / count

    bounds = np.log(np.array([_MIN_SLOPE, 1 / _MIN_SLOPE]) / prior[:, None])
    found = minimize(loss, np.zeros(segments), jac=True, bounds=bounds, options={"ftol": 1e-7})
    return np.asarray(prior * np.exp(found.x))
