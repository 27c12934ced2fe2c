"""Exact search by kernel similarity."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, Indices, as_batch, chunks, concatenate, size, take
from treekernels.encoders.base import Encoding
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import as_kernel
from treekernels.kernels.intake import Intake, check_one_form, columns_to_keep, fit_kernel
from treekernels.lazy import Lazy
from treekernels.memory import check_memory
from treekernels.parameters import parameters
from treekernels.running import one_thread_at_a_time, running

# A row of kernel values is never longer than this, and `add` indexes no more than this again.
_SEGMENT = 2**16
# Sparse rows are cut at about so many entries too: `pairs` passes over the later segments.
_SEGMENT_ENTRIES = 2**22
_QUERIES = 1024
# So that a threshold of 1 finds copies, whose similarity rounding can leave just below it.
_ROUNDING = 1e-12

# Queries, indexed examples and their similarities; by query, and best first.
Hits: TypeAlias = tuple[Indices, Indices, Floats]


class _Wanted(NamedTuple):
    most: int | None = None
    floor: float = -np.inf
    only_earlier: bool = False
    # Where the queries are the indexed examples: none finds those that have its number here.
    owners: NDArray[np.uintp] | None = None


@dataclass(eq=False)
class Segment:
    """Some of the examples. After loading or merging, they are indexed when first searched."""

    examples: Batch
    index: Lazy[_core.Neighbours] = field(default_factory=Lazy, init=False, repr=False)
    intake: Lazy[Intake] = field(default_factory=Lazy, init=False, repr=False)

    def neighbours(self, kernel: Kernel, run: _core.Run) -> _core.Neighbours:
        return self.index.get(lambda: kernel._bind_all(self.examples, run).neighbours(run))


@parameters
class KernelIndex(BaseEstimator):
    """Finds the examples that are most similar to a query, exactly, without a kernel matrix.

    Examples are numbered in the order they were given. Among equals, the earliest comes first.

    Parameters
    ----------
    kernel : kernel or function f(X, Y)
    n_jobs, verbose
        As in `SVC`.

    Examples
    --------
    >>> index = tk.KernelIndex(tk.SpectrumKernel(2)).fit(["kernel", "colonel", "tree"])
    >>> similarities, rows = index.query(["kernels"], k=2)
    >>> rows.tolist()
    [[0, 1]]
    """

    kernel: Any
    _: KW_ONLY
    n_jobs: int | None = None
    verbose: bool = False

    _stored = ("kernel_", "segments_", "column_names_")

    column_names_ = None  # Those of a data frame.

    @one_thread_at_a_time
    def fit(self, X: Any, y: Any = None) -> Self:
        """Indexes these examples, and forgets any others. Encoders learn from these alone."""
        kernel = clone(as_kernel(self.kernel))
        X = X if isinstance(X, Iterator) and not kernel._encoders() else as_batch(X)
        names = columns_to_keep(kernel, X)
        if is_encoded := bool(kernel._encoders() and size(X)):
            with running(self.n_jobs) as run:
                kernel, X = fit_kernel(kernel, X, Encoding(run, True, self.verbose))
        self.segments_ = self._segments(kernel, names, [], X, is_encoded)
        self.kernel_, self.column_names_ = kernel, names
        return self

    @one_thread_at_a_time
    def add(self, X: Any) -> Self:
        """Indexes more examples. If they are refused, it stays as it was."""
        if not getattr(self, "segments_", None):
            return self.fit(X)
        self.segments_ = self._segments(self.kernel_, self.column_names_, self.segments_, X)
        return self

    @property
    def n_examples_(self) -> int:
        """How many examples it holds."""
        return sum(size(segment.examples) for segment in self.segments_)

    @property
    def n_examples_held_(self) -> int:
        """How many examples a model file of it holds: all of them."""
        return self.n_examples_

    def query(self, Q: Any, k: int = 10) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the k best examples: a row per query, best first.

        Rows are shorter if the index holds fewer than k.
        """
        check_is_fitted(self)
        return self._best_rows([self._queries(Q)], min(checks.count("k", k), self.n_examples_))

    def within(self, Q: Any, threshold: float) -> tuple[list[Floats], list[Indices]]:
        """`(similarities, indices)` of the examples at or above the threshold, best first.

        Each is a list with an array per query.
        """
        check_is_fitted(self)
        batch = self._queries(Q)
        queries, indices, values = self._search([batch], _Wanted(floor=least_similarity(threshold)))
        ends = np.searchsorted(queries, np.arange(size(batch)), "right")
        return np.split(values, ends)[:-1], np.split(indices, ends)[:-1]

    def pairs(self, threshold: float) -> tuple[Floats, Indices]:
        """`(similarities, indices)` of the pairs of its examples at or above the threshold.

        The best pair comes first. `indices` has a row `(i, j)` for each, with i < j.
        """
        check_is_fitted(self)
        batches = [segment.examples for segment in self.segments_]
        later, earlier, values = self._search(
            batches, _Wanted(None, least_similarity(threshold), True)
        )
        order = np.lexsort((later, earlier, -values))
        return values[order], np.column_stack([earlier, later])[order]

    def _nearest_others(self, k: int, owners: Indices | None = None) -> tuple[Floats, Indices]:
        """As `query`, with a row for each of its examples, which finds none of its owner's."""
        owners = np.arange(self.n_examples_) if owners is None else owners
        k = min(checks.count("k", k), len(owners) - np.bincount(owners).max(initial=0))
        batches = [segment.examples for segment in self.segments_]
        return self._best_rows(batches, int(k), owners.astype(np.uintp))

    def _best_rows(
        self, batches: list[Batch], k: int, owners: NDArray[np.uintp] | None = None
    ) -> tuple[Floats, Indices]:
        count = sum(map(size, batches))
        check_memory(2 * count * k, f"the {k:,} best of {count:,} queries")
        _, indices, values = self._search(batches if k else [], _Wanted(most=k, owners=owners))
        return values.reshape(count, k), indices.reshape(count, k)

    def _queries(self, Q: Any) -> Batch:
        batch = as_batch(Q)
        if not self.segments_:  # No encoder has learned anything, and nothing will be found.
            return batch
        with running(self.n_jobs) as run:
            intake = _intake(self.segments_[0], self.kernel_, self.column_names_)
            return intake.read(batch, range(size(batch)), run)

    def _segments(
        self,
        kernel: Kernel,
        names: list[Hashable] | None,
        old: list[Segment],
        X: Any,
        is_encoded: bool = False,
    ) -> list[Segment]:
        segments = list(old)
        with running(self.n_jobs) as run:
            for batch, numbers in chunks(X, _segment_length(X)):
                if segments and not is_encoded:
                    batch = as_batch(_intake(segments[0], kernel, names).read(batch, numbers, run))
                else:
                    check_one_form(kernel, batch)
                bound = kernel._bind(batch, numbers, run)
                if segments:  # Refuses examples that cannot be compared with those it has.
                    first = kernel._bind_all(take(segments[0].examples, [0]), run).columns(run)
                    first.fill(bound, np.empty((len(numbers), 1)), run)
                segments.append(Segment(kernel._keep(batch)))
                segments[-1].index = Lazy(bound.neighbours(run))
                # Like carries in counting, so that many small additions leave few segments.
                while len(segments) > 1 and _should_merge(*segments[-2:]):
                    segments[-2:] = [Segment(concatenate(*(s.examples for s in segments[-2:])))]
        return segments

    def _search(self, batches: list[Batch], wanted: _Wanted) -> Hits:
        parts, start, found = [], 0, 0
        bar = {"total": sum(map(size, batches)), "desc": "searching", "unit": " queries"}
        with running(self.n_jobs, self.verbose, **bar) as progress, running(self.n_jobs) as run:
            for queries, _ in (chunk for batch in batches for chunk in chunks(batch, _QUERIES)):
                numbers = range(start, start := start + size(queries))
                parts.append(self._hits(queries, numbers, wanted, run))
                found += len(parts[-1][0])
                check_memory(8 * found, f"a result of {found:,} similarities and more")
                progress.advance(len(numbers))
        return _joined(parts)

    def _hits(self, queries: Batch, numbers: range, wanted: _Wanted, run: _core.Run) -> Hits:
        if not self.segments_:
            return _joined([])
        bound, rows = self.kernel_._bind(queries, numbers, run), np.array(numbers)
        starts = accumulate((size(segment.examples) for segment in self.segments_), initial=0)
        spans = list(zip(self.segments_, pairwise(starts), strict=True))
        if wanted.owners is not None:
            # Like examples tend to stand together, and good hits early rule out more of the rest.
            spans.sort(key=lambda span: numbers.start not in range(*span[1]))
        parts: list[Hits] = []
        for segment, (start, stop) in spans:
            floors = np.full(len(rows), wanted.floor)
            if wanted.most and parts:
                parts = [_best(parts, wanted.most)]
                is_last = _ranks(parts[0][0]) == wanted.most - 1
                found, last, values = (part[is_last] for part in parts[0])
                # A later example must beat the last of the best, and an earlier one equal it.
                above = np.nextafter(values, np.inf)
                floors[found - rows[0]] = np.where(last < start, above, values)
            widths = (rows - start).clip(0) if wanted.only_earlier else np.full(len(rows), _SEGMENT)
            owners = None if (every := wanted.owners) is None else (every[rows], every[start:stop])
            if widths.any():
                counts, columns, values = segment.neighbours(self.kernel_, run).nearest(
                    bound, wanted.most or _SEGMENT, floors, widths.tolist(), owners, run
                )
                parts.append((np.repeat(rows, counts), start + columns, values))
        return _best(parts, wanted.most)

    def _check_loaded(self) -> None:
        encoders = checks.part(self.kernel_, Kernel)._encoders()
        if (self.segments_ and not all(encoder._is_fitted() for encoder in encoders)) or not all(
            isinstance(segment, Segment) and 0 < size(as_batch(segment.examples)) <= _SEGMENT
            for segment in self.segments_
        ):
            raise ValueError("its examples are malformed")


def _intake(first: Segment, kernel: Kernel, names: list[Hashable] | None) -> Intake:
    return first.intake.get(lambda: Intake(kernel, first.examples, names))


def _entries(X: Batch) -> int:
    return getattr(X, "nnz", 0)


def _segment_length(X: Batch) -> int:
    count = round(_entries(X) / _SEGMENT_ENTRIES)
    return min(_SEGMENT, math.ceil(size(X) / count)) if count else _SEGMENT


def _should_merge(earlier: Segment, later: Segment) -> bool:
    first, second = size(earlier.examples), size(later.examples)
    entries = _entries(earlier.examples) + _entries(later.examples)
    return first <= 2 * second and first + second <= _SEGMENT and entries <= _SEGMENT_ENTRIES


def least_similarity(threshold: float) -> float:
    return checks.real("threshold", threshold) - _ROUNDING * abs(threshold)


def _joined(parts: list[Hits]) -> Hits:
    nothing = (np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
    queries, indices, values = map(np.concatenate, zip(nothing, *parts, strict=True))
    return queries, indices, values


def _ranks(queries: Indices) -> Indices:
    """Of each hit among its query's. They are in order."""
    return np.arange(len(queries)) - np.searchsorted(queries, queries)


def _best(parts: list[Hits], most: int | None) -> Hits:
    queries, indices, values = _joined(parts)
    order = np.lexsort((indices, -values, queries))
    if most:
        order = order[_ranks(queries[order]) < most]
    return queries[order], indices[order], values[order]
