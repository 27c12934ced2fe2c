"""A perceptron's mistakes, from which its plain, averaged and voted forms all follow."""

from dataclasses import dataclass, field

import numpy as np

from treekernels.batches import Floats, Indices

VARIANTS = ("plain", "averaged", "voted")


@dataclass(eq=False)
class Mistakes:
    """Each adds `step` times its example to the true class, and takes that from the rival.

    Two classes share one output, which is positive for the second.
    """

    variant: str
    class_count: int
    has_intercept: bool
    visits: int = 0  # All so far, with or without a mistake.
    examples_seen: int = 0
    # A row each: the visit from 0, the example's index in the support set, its class, its rival.
    table: Indices = field(default_factory=lambda: np.empty((0, 4), np.intp))
    steps: Floats = field(default_factory=lambda: np.empty(0))

    def check(self, support_size: int, class_count: int) -> None:
        """Raises unless the record, as read from a file, fits its model."""
        limits = [self.visits, support_size, class_count, class_count]
        if not (
            self.variant in VARIANTS
            and self.class_count == class_count
            and self.visits > 0
            and self.table.dtype.kind == "i"
            and self.table.shape == (len(self.steps), 4)
            and ((self.table >= 0) & (self.table < limits)).all()
            and np.isfinite(self.steps).all()
        ):
            raise ValueError("its record of mistakes is malformed")

    def coefficients(self, support_size: int, averaged: bool) -> tuple[Floats, Floats]:
        """Outputs × support, and the intercepts: of the last weights, or of their mean."""
        times, indices, classes, rivals = self.table.T
        steps = self.steps * (1 - times / self.visits) if averaged else self.steps
        matrix = np.zeros((self.class_count, support_size))
        np.add.at(matrix, (classes, indices), steps)
        np.add.at(matrix, (rivals, indices), -steps)
        matrix = matrix[1:] if self.class_count == 2 else matrix
        return matrix, self.has_intercept * matrix.sum(axis=1)

    def votes(self, kernel_rows: Floats) -> Floats:
        """Each class's share of the votes, where every visit's weights have one."""
        times, indices, classes, rivals = self.table.T
        lifetimes = np.diff(times, append=self.visits) / self.visits
        terms = (kernel_rows[:, indices] + self.has_intercept) * self.steps
        best, winners = np.full(terms.shape, -np.inf), np.zeros(terms.shape, np.intp)
        for label in range(self.class_count):
            scores = np.cumsum(terms * ((classes == label) * 1 - (rivals == label)), axis=1)
            winners[scores > best] = label
            np.maximum(best, scores, out=best)
        return np.column_stack([(winners == k) @ lifetimes for k in range(self.class_count)])
