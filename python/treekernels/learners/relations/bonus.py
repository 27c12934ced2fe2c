"""A model that favours relations over the class of none, and its probabilities."""

from dataclasses import replace

import numpy as np

from treekernels.batches import Floats, Indices
from treekernels.learners.svm.calibration import calibrate_classes
from treekernels.scoring.calibration import Calibration, against_zero
from treekernels.scoring.classes import ClassScorer


def favour_of(bonus: float, other: int, class_count: int) -> Floats:
    """What the bonus adds to each decision value. Two classes share one."""
    favour: Floats = -bonus * (np.arange(class_count) == other)
    return np.diff(favour) if class_count == 2 else favour


def with_favour(scorer: ClassScorer, favour: Floats) -> ClassScorer:
    """It goes into the intercept, so that explanations and compiled models have it too."""
    intercept = scorer.expansion.intercept + favour
    return replace(scorer, expansion=replace(scorer.expansion, intercept=intercept))


def calibrate_favoured(
    decisions: Floats, truth: Indices, weights: Floats, favour: Floats, other: int
) -> Calibration:
    """From held-out decisions without the favour, for those with it.

    The relations that are found are too sure with all of the favour, and mostly not sure enough
    with none. So it keeps the share at which their mean probability is their precision.
    """
    favoured = decisions + favour
    predicted = (against_zero(favoured) if favoured.ndim == 1 else favoured).argmax(axis=1)
    found = np.flatnonzero(predicted != other)

    def keeping(share: float) -> Calibration:
        curve = calibrate_classes(decisions + share * favour, truth, weights)
        return replace(curve, favour=(1 - share) * favour)

    def excess(calibration: Calibration) -> float:
        chances = calibration.probabilities(favoured)[found, predicted[found]]
        return float(weights[found] @ (chances - (predicted == truth)[found]))

    low, high = excess(without := keeping(0)), excess(keeping(1))
    return keeping(low / (low - high)) if low < 0 < high else without
