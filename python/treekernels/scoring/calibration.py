"""Probabilities from decision values.

One rising curve g maps the decision values of all classes, and p(class) ∝ exp(g(value)). So the
most probable class is always the predicted one. The curve is piecewise linear. For two classes,
or for one label of several, the other side's value is 0.

Only a model that favours some classes on purpose may predict a less probable one. Its `favour` is
taken off the values first.
"""

from dataclasses import dataclass

import numpy as np

from treekernels.batches import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    knots: Floats  # Rising. Outside them the curve goes on straight.
    slopes: Floats  # One more than the knots. Multilabel models have a row per label.
    favour: Floats | None = None  # One for each decision value.

    def probabilities(self, decisions: Floats) -> Floats:
        if self.favour is not None:
            decisions = decisions - self.favour
        if self.slopes.ndim == 2:
            odds = (spans_of(decisions, self.knots) * self.slopes).sum(axis=-1)
            positive: Floats = np.exp(-np.logaddexp(0, -odds))
            return np.where(decisions > 0, positive.clip(min=np.nextafter(0.5, 1)), positive)
        values = against_zero(decisions) if decisions.ndim == 1 else decisions
        curve = spans_of(values, self.knots) @ self.slopes
        chances = np.exp(curve - curve.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        # Rounding must not let another class tie with the predicted one.
        rows, best = np.arange(len(values)), values.argmax(axis=1)
        tied = rows[chances.argmax(axis=1) != best]
        chances[tied, best[tied]] = np.nextafter(chances[tied].max(axis=1), 1)
        return np.asarray(chances)

    def check(self, labels: int | None, outputs: int) -> None:
        """Raises unless it is sound, as read from a file. `labels` counts those of multilabel."""
        shape = (len(self.knots) + 1,) if labels is None else (labels, len(self.knots) + 1)
        favour = np.zeros(outputs) if self.favour is None else self.favour
        if not (
            self.knots.ndim == 1
            and self.slopes.shape == shape
            and self.knots.dtype == self.slopes.dtype == np.float64
            and np.isfinite(self.knots).all()
            and favour.shape == (outputs,)
            and np.isfinite(favour).all()
            and (np.diff(self.knots) > 0).all()
            and ((self.slopes > 0) & (self.slopes < 1e6)).all()
        ):
            raise ValueError("its calibration is malformed")


def against_zero(decisions: Floats) -> Floats:
    return np.column_stack([np.zeros(len(decisions)), decisions])


def spans_of(values: Floats, knots: Floats) -> Floats:
    """How much of each segment lies between 0 and a value. The curve is these times the slopes."""
    starts, ends = np.r_[-np.inf, knots], np.r_[knots, np.inf]
    return np.asarray(values[..., None].clip(starts, ends) - np.clip(0, starts, ends))
