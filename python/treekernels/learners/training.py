"""The training examples of one fit, with the kernel rows that all its problems share."""

import copy
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, Indices, size, take
from treekernels.kernels.base import Kernel
from treekernels.learners.gram import BorrowedRows
from treekernels.learners.problems.duals import Dual, JointDual
from treekernels.running import PERCENT_ONLY, running
from treekernels.scoring.expansion import Coefficients, Expansion

# Coefficients are kept sparse if fewer than this share of them are not 0.
_SPARSE_SHARE = 0.25
_SAMPLE = 200
# Problems go to the core in groups, for its threads to share. A group takes about 200 MB.
_VARIABLES_PER_GROUP = 2**22


def training_run(settings: Any, problems: int = 1) -> AbstractContextManager[_core.Run]:
    bar = {"total": problems * _core.PROGRESS_UNITS, "desc": "training", "bar_format": PERCENT_ONLY}
    return running(settings.n_jobs, settings.verbose, **bar)


def _groups(duals: Iterable[Dual]) -> Iterator[list[Dual]]:
    group, variables = [], 0
    for dual in duals:
        group.append(dual)
        if (variables := variables + len(dual.items)) >= _VARIABLES_PER_GROUP:
            yield group
            group, variables = [], 0
    yield group


class TrainingSet(NamedTuple):
    kernel: Kernel | None  # None: the examples are rows of kernel values.
    examples: Batch
    column_names: list[Hashable] | None = None
    n_features: int | None = None

    def sample(self) -> tuple[Batch, list[int]]:
        """Some examples from all over it, with their rows."""
        rows = list(range(0, count := size(self.examples), 1 + count // _SAMPLE))
        return take(self.examples, rows), rows

    def sample_matrix(self, run: _core.Run) -> Floats:
        """The kernel values among the sample, once the examples are encoded."""
        examples, rows = self.sample()
        if self.kernel is None:
            return np.asarray(examples)[:, rows]
        self.kernel._bind(examples, rows, run).fill_symmetric(
            matrix := np.empty((len(rows),) * 2), run
        )
        return matrix

    def expansion(self, support: Indices, coefficients: Coefficients, bias: Floats) -> Expansion:
        """Over these rows, once the examples are encoded."""
        kept: Batch = []
        if self.kernel is not None and not isinstance(self.kernel, BorrowedRows):
            kept = self.kernel._keep(take(self.examples, support))
        return Expansion(
            self.kernel, support, kept, coefficients, bias, self.column_names, self.n_features
        )


@dataclass(frozen=True)
class Solution:
    """What the solver found for the problems of one model."""

    coefficients: Any  # A CSR matrix: problems × all the examples of the `Training`.
    intercept: Floats
    iterations: Any
    held_out: Floats  # The scores of the examples that are held out, with a column per problem.
    rows: Indices  # The examples that it learned from.
    outputs: list[Floats]  # By problem, what the solver needs to go on from here.


class Training:
    def __init__(
        self, encoded: TrainingSet, gram: _core.Gram, settings: Any, run: _core.Run
    ) -> None:
        """`settings` is the estimator, which needs `tol` and `max_iter` to solve."""
        self._data, self._gram, self._settings, self._run = encoded, gram, settings, run
        self._count = size(encoded.examples)
        # The examples that problems know as 0, 1, 2 and so on.
        self._rows = np.arange(self._count)
        self._held_out = self._rows[:0]

    def fold(self, rows: Indices, held_out: Indices, settings: Any) -> "Training":
        """For learning from some examples and scoring others, with the same kernel rows."""
        part = copy.copy(self)
        part._rows, part._held_out = self._rows[rows], self._rows[held_out]
        part._settings = settings
        return part

    def tracked(self, visits: list[int]) -> Iterator[int]:
        """Yields the visits, and reports their progress as that of one problem."""
        for part in np.array_split(visits, 100):
            yield from part.tolist()
            self._run.advance(_core.PROGRESS_UNITS // 100)

    def combine_rows(self, items: list[int], factors: list[float]) -> Floats:
        return self._gram.combine_rows(items, factors, self._run)

    def solve(self, duals: Iterable[Dual], start: Solution | None = None) -> Solution:
        """A `start` is a solution of like problems, in which each example has one variable."""
        intercept, iterations, outputs, used, weights = [], [], [], [], []
        all_converged = True
        for group in _groups(self._placed(duals, start)):
            problems = [(dual, self._stopping(len(dual.items))) for dual in group]
            for dual, found in zip(group, self._gram.solve(problems, self._run), strict=True):
                values, bias, reported, steps, converged = found
                outputs.append(reported)
                intercept.append(bias)
                iterations.append(steps)
                all_converged &= converged
                row = self._by_example(dual.items, values)
                if dual.rivals is not None:
                    row -= self._by_example(dual.rivals, values)
                used.append(np.flatnonzero(row).astype(np.int32))
                weights.append(row[used[-1]])
        parts = np.concatenate(weights), np.concatenate(used), np.cumsum([0, *map(len, used)])
        coefficients = sparse.csr_matrix(parts, (len(used), self._count))
        if not all_converged:
            self._warn()
        held_out = np.column_stack([row[len(row) - len(self._held_out) :] for row in outputs])
        biases, counts = np.array(intercept), np.array(iterations, np.int64)
        return Solution(coefficients, biases, counts, held_out + biases, self._rows, outputs)

    def solve_joint(self, dual: JointDual, start: Solution | None = None) -> Solution:
        """A `start` is a solution with the same costs, for these examples and perhaps others."""
        classes, costs = np.zeros(self._count, np.uintp), np.zeros(self._count)
        classes[self._rows], costs[self._rows] = dual.classes, dual.costs
        dual = replace(dual, classes=classes, costs=costs)
        if start is not None:
            dual = replace(dual, start=(start.coefficients.toarray() * (costs > 0)).T.ravel())
        stopping = self._stopping(self._count * dual.class_count)
        values, scores, iterations, converged = self._gram.solve_joint(dual, stopping, self._run)
        if not converged:
            self._warn()
        coefficients = values.reshape(-1, dual.class_count).T
        intercept = dual.offset * coefficients.sum(axis=1)
        held_out = scores.reshape(dual.class_count, -1).T[self._held_out]
        matrix = sparse.csr_matrix(coefficients)
        return Solution(matrix, intercept, iterations, held_out, self._rows, [])

    def model(self, solution: Solution) -> tuple[Expansion, Any]:
        """The expansion, and the solver's iterations."""
        return self.expansion(solution.coefficients, solution.intercept), solution.iterations

    def expansion(self, coefficients: Coefficients, intercept: Floats) -> Expansion:
        """Keeps the examples that any output uses."""
        matrix = sparse.csr_matrix(coefficients)
        support = np.unique(matrix.indices).astype(np.intp)
        kept = matrix[:, support]
        if kept.nnz >= _SPARSE_SHARE * len(intercept) * len(support):
            kept = kept.toarray()
        return self._data.expansion(support, kept, intercept)

    def _placed(self, duals: Iterable[Dual], start: Solution | None) -> Iterator[Dual]:
        """The problems with their items numbered among all examples."""
        rows, watched = self._rows.astype(np.uintp), self._held_out.astype(np.uintp)
        is_same_fold = start is not None and len(watched) and np.array_equal(start.rows, rows)
        for output, dual in enumerate(duals):
            rivals = None if dual.rivals is None else rows[dual.rivals]
            dual = replace(dual, items=rows[dual.items], rivals=rivals, watched=watched)
            if start is not None:
                values = start.coefficients[output].toarray()[0, dual.items]
                within = values.clip(dual.lower, dual.upper)
                resumes = is_same_fold and np.array_equal(within, values)
                outputs = start.outputs[output] if resumes else None
                dual = replace(dual, start=within, start_outputs=outputs)
            yield dual

    def _by_example(self, items: NDArray[np.uintp], values: Floats) -> NDArray[Any]:
        return np.bincount(items.astype(np.intp), values, minlength=self._count)

    def _stopping(self, variables: int) -> tuple[float, int]:
        cap = self._settings.max_iter
        cap = max(10_000_000, 1000 * variables) if cap is None else checks.count("max_iter", cap)
        return checks.positive("tol", self._settings.tol), cap

    def _warn(self) -> None:
        warnings.warn(
            f"the solver stopped before it reached tol={self._settings.tol}: "
            "raise max_iter, lower C, or normalise the kernel",
            ConvergenceWarning,
            stacklevel=4,
        )
