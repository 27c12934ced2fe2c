"""The slopes of a calibration's curve, which minimise the log loss of held-out examples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from treekernels.batches import Floats
from treekernels.scoring.calibration import Calibration, against_zero, spans_of

_SEGMENTS = 8
_MIN_SLOPE = 1e-3
# Without any evidence, an example on the margin gets a probability of 0.88.
_PRIOR_SLOPE = 2.0
# The costs of a squared difference of 1 between the logarithms of two slopes: the curve's and the
# prior's, and those of neighbouring segments. They count like the log loss of a few examples.
_PRIOR_WEIGHT, _SMOOTHNESS = 0.1, 2.0
# More decision values than this add time, but no precision.
_MAX_VALUES = 2**19


def calibrate_classes(decisions: Floats, class_ids: NDArray[Any], weights: Floats) -> Calibration:
    """From held-out decisions: a column per class, or a vector for two classes."""
    rows = slice(None, None, 1 + decisions.size // max(_MAX_VALUES, 5000 * decisions[:1].size))
    decisions, class_ids, weights = decisions[rows], class_ids[rows], weights[rows]
    if decisions.ndim == 1:
        knots, values = _knots(decisions), against_zero(decisions)
    else:
        # Lower ranks have little say in the loss.
        knots, values = _knots(np.sort(decisions)[:, -3:]), decisions
    prior = np.full(len(knots) + 1, _PRIOR_SLOPE)
    return Calibration(knots, _best_slopes(spans_of(values, knots), class_ids, weights, prior))


def calibrate_labels(decisions: Floats, indicators: NDArray[Any], weights: Floats) -> Calibration:
    """A curve per label. One with few examples stays near the curve of all labels together."""
    truth = indicators.astype(np.intp)
    every = np.tile(weights, truth.shape[1])
    pooled = calibrate_classes(decisions.T.ravel(), truth.T.ravel(), every)
    slopes = [
        _best_slopes(spans_of(against_zero(values), pooled.knots), has, weights, pooled.slopes, 2.0)
        for values, has in zip(decisions.T, truth.T, strict=True)
    ]
    return Calibration(pooled.knots, np.array(slopes))


def _knots(values: Floats) -> Floats:
    """Equally many values lie between any two. 0 is always one, since the decision turns there."""
    shares = np.linspace(0, 1, _SEGMENTS)[1:-1]
    return np.union1d(np.quantile(values, shares).round(2) if values.size else [], [0.0])


def _best_slopes(
    spans: Floats, truth: NDArray[Any], weights: Floats, prior: Floats, trust: float = _PRIOR_WEIGHT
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
