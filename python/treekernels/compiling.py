"""Turning a classifier's tree kernels into tables of fragments, and measuring what that loses."""

import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, Indices, as_batch, items, size, take
from treekernels.conversion import to_trees
from treekernels.inspection.outputs import kernel_scorer
from treekernels.kernels.base import Kernel, Members
from treekernels.kernels.summands import Path, follow, summands
from treekernels.kernels.tree import TreeKernel
from treekernels.running import running
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.compiled import CompiledExpansion, CompiledScorer, Recheck
from treekernels.scoring.expansion import Expansion, for_core
from treekernels.sentences.styles import style_of

MIN_SAMPLE, MIN_DISTINCT, MAX_SAMPLE = 400, 100, 4000
MIN_GAIN = 1.2
# The share of labels that may change with the recheck.
_RECHECKED_LIMIT = 0.001
_MAX_TRIES = 8
# The share of the sample's errors that the recheck's margin covers. The very largest is an outlier,
# and would send twice as many examples to the exact model.
_COVERED = 0.995


class _Goal(NamedTuple):
    limit: float  # The share of labels that may change without the recheck.
    aim: float  # Lower, since a sample tells that share only roughly.
    first_threshold: float  # Over the standard deviation of the scores.


_TWO_CLASSES, _MORE_CLASSES = _Goal(0.01, 0.006, 0.02), _Goal(0.015, 0.01, 0.004)


class _NotCompiled(Exception):
    """Says why."""


def compile_model(
    model: Any,
    sample: Any,
    recheck: bool = True,
    *,
    threshold: float | None = None,
    max_memory: float = 512,
) -> CompiledScorer:
    """A classifier that scores from a table of its heaviest fragments: faster, and nearly exactly.

    The result is a scorer, whose `report_` has the measured agreement, share rechecked and gain.
    Where compiling would not pay or not agree, it warns and keeps the exact model, or without
    `recheck` raises `ValueError`.

    Parameters
    ----------
    model : fitted classifier, scorer, pipeline or search
        With ST, SST or PTK, alone or in a sum, and behind any encoder. It is not changed.
    sample : at least 400 examples, without labels
        Like those that it will score. Half choose the threshold, and half measure the error.
    recheck : bool
        Send examples near the boundary to the exact model. If False, no training example is kept.
    threshold : float or None
        The least that a fragment must add to a typical score, in place of the one that is chosen,
        and whatever the gain. At 0 the table is exact, but only small trees fit in memory.
    max_memory : float
        The limit for finding one table's fragments, in MB.
    """
    recheck, max_memory = checks.flag("recheck", recheck), checks.positive("max_memory", max_memory)
    threshold = None if threshold is None else checks.non_negative("threshold", threshold)
    scorer = _exact_classifier(model)
    if (count := size(batch := as_batch(sample))) < MIN_SAMPLE:
        raise ValueError(
            f"a sample of {count} is too small to tell how often the labels would agree: give at "
            f"least {MIN_SAMPLE} examples like those that the model will score, without labels"
        )
    expansion: Expansion
    try:
        with running(scorer.n_jobs) as run:
            compiler = Compiler(scorer, recheck, max_memory, run)
            expansion, report = compiler.compile(batch, threshold)
    except _NotCompiled as reason:
        if not recheck:
            advice = "use the exact model, or try with the recheck"
            raise ValueError(f"cannot compile without the recheck: {reason}; {advice}") from None
        warnings.warn(f"the exact model is kept: {reason}", stacklevel=2)
        expansion = scorer.expansion
        report = {"compiled": False, "reason": str(reason), "agreement": 1.0}
        report |= {"rechecked": 1.0, "gain": 1.0}
    state = _arguments(replace(scorer, expansion=expansion), ClassScorer)
    return CompiledScorer(**state, report_=report).using(scorer.n_jobs)


def _arguments(value: object, kind: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(kind) if field.init}


def _exact_classifier(model: Any) -> ClassScorer:
    if not isinstance(scorer := kernel_scorer(model), ClassScorer):
        raise TypeError(f"only a classifier can be compiled, not a {type(model).__name__}")
    if not isinstance(expansion := scorer.expansion, CompiledExpansion):
        return scorer
    if expansion.recheck is None:
        raise ValueError("this model is compiled, and has no examples left: give the exact one")
    exact = Expansion(**_arguments(expansion, Expansion))
    return replace(scorer, expansion=exact).using(scorer.n_jobs)


class _Half(NamedTuple):
    examples: Batch  # Encoded.
    exact: Floats  # Their outputs.
    scores: Floats  # The same, as they would be if all were unseen.
    seconds: float  # Which the exact outputs took.
    is_support: NDArray[np.bool_]  # All False unless the sample is the training set.


class _Trial(NamedTuple):
    expansion: CompiledExpansion
    threshold: float
    errors: Floats


class Compiler:
    def __init__(
        self, scorer: ClassScorer, rechecks: bool, max_memory: float, run: _core.Run
    ) -> None:
        self.scorer, self.exact, self.rechecks, self.run = scorer, scorer.expansion, rechecks, run
        self.max_memory = max_memory
        self.goal = _TWO_CLASSES if len(scorer.classes_) == 2 else _MORE_CLASSES
        self.compiled: dict[Path, tuple[TreeKernel, Members]] = {}
        self.kept: dict[Path, Kernel] = {}
        if self.exact.kernel is None:
            raise _NotCompiled("its kernel is precomputed")
        self.kernel = self.exact.kernel
        for path, kernel, members in summands(self.kernel, self.exact.examples, run):
            if isinstance(kernel, TreeKernel) and kernel._has_fragments:
                trees = to_trees(items(members.values), members.owners.tolist(), run)
                self.compiled[path] = kernel, members._replace(values=trees)
            else:
                self.kept[path] = kernel
        if not self.compiled:
            raise _NotCompiled(f"{self.kernel!r} is not ST, SST or PTK, nor a sum that has one")
        if not rechecks and (self.kept or scorer.n_examples_held_ > size(self.exact.examples)):
            part = next(iter(self.kept.values()), "an encoder")
            raise _NotCompiled(f"{part} needs the training examples")

    def at(self, threshold: float) -> CompiledExpansion | None:
        """With no recheck yet. None if it passes the memory limit."""
        listings, coefficients = {}, for_core(self.exact.coefficients)
        limit = min(int(self.max_memory * 2**20), 2**40)
        for path, (kernel, (trees, owners, factors)) in self.compiled.items():
            support = items(trees), owners.tolist(), factors.tolist(), len(self.exact.support)
            rule = kernel._name, kernel._settings
            found = _core.CompiledTable.mine(
                rule, support, coefficients, threshold, limit, self.run
            )
            if found is None:
                return None
            listings[path] = found
        state = _arguments(self.exact, Expansion)
        if not self.rechecks:
            state["support"], state["examples"] = np.arange(0), take(self.exact.examples, [])
            state["style"] = style_of(next(iter(items(self.exact.examples)), None))
            state["coefficients"] = np.empty((len(self.exact.intercept), 0))
        return CompiledExpansion(**state, listings=listings, exact_paths=[*self.kept], recheck=None)

    def compile(self, batch: Batch, threshold: float | None) -> tuple[Expansion, dict[str, Any]]:
        halves = self._halves(batch)
        # If one half proves to be harder than the other, it chooses instead.
        for choosing, measuring in (halves, halves[::-1]):
            expansion, chosen, earlier_errors = self._choose(choosing, threshold)
            errors, seconds = self._errors(expansion, measuring)
            recheck = self._recheck(earlier_errors) if self.rechecks else None
            changed, expected = self._changes(measuring.scores, errors, recheck)
            limit, rechecked = _RECHECKED_LIMIT if recheck else self.goal.limit, 0.0
            if expected <= limit and changed <= 2 * limit + 1 / len(errors):
                break
        else:
            raise _NotCompiled(f"{max(changed, expected):.1%} of the labels would change")
        if self.rechecks:
            expansion.recheck = self._recheck(np.concatenate([earlier_errors, errors]))
            expansion._folded = self.exact._folded
            rechecked = float(expansion.recheck(measuring.scores + errors).mean())
        gain = measuring.seconds / (seconds + rechecked * measuring.seconds)
        if gain < MIN_GAIN and threshold is None:
            raise _NotCompiled(f"it would not pay, at {gain:.2f} times the exact model's speed")
        return expansion, {
            "compiled": True,
            "agreement": 1 - changed,
            "rechecked": rechecked,
            "gain": gain,
            "largest_error": float(np.abs(errors).max()),
            "measured_on": len(errors),
            "threshold": chosen,
            "fragments": sum(len(arrays[2]) for arrays in expansion.listings.values()),
        }

    def _halves(self, batch: Batch) -> list[_Half]:
        rows = np.random.default_rng(0).permutation(size(batch))[:MAX_SAMPLE]
        halves = [self._half(batch, np.sort(half)) for half in np.array_split(rows, 2)]
        scores = np.concatenate([half.scores[~half.is_support] for half in halves])
        if (distinct := len(np.unique(scores, axis=0))) < MIN_DISTINCT or any(
            half.is_support.all() for half in halves
        ):
            raise ValueError(
                f"the sample is too small to tell how often the labels would agree: the model sees "
                f"{distinct} different examples in it besides its own, and needs {MIN_DISTINCT}"
            )
        if any(half.is_support.any() for half in halves):
            message = "the sample has training examples, so the report's figures are estimates"
            warnings.warn(f"{message}: give unseen examples to have them counted", stacklevel=4)
        return halves

    def _half(self, batch: Batch, rows: Indices) -> _Half:
        numbers = rows.tolist()
        examples = self.exact.read_whole(take(batch, numbers), numbers, self.run)
        self.exact._fold(self.kernel, self.run)
        scores, seconds = _timed(lambda run: self.exact.scores_of_read([(examples, numbers)], run))
        if (is_support := self._are_support(examples)).mean() < 0.1:
            return _Half(examples, scores, scores, seconds, np.zeros(len(rows), bool))
        # Training pushed its examples out to the margin. Unseen, the support examples would lie
        # anywhere within it.
        factors = np.where(is_support, np.random.default_rng(0).random(len(rows)), 1)
        return _Half(examples, scores, scores * factors[:, None], seconds, is_support)

    def _are_support(self, examples: Batch) -> NDArray[np.bool_]:
        """Whether all the trees that tables read of each are among the support's."""
        is_support = np.ones(size(examples), bool)
        for path, (_, support) in self.compiled.items():
            values, owners, _ = follow(self.kernel, path, examples, False, self.run)[1]
            trees = to_trees(items(values), owners.tolist(), self.run)
            is_known = np.fromiter(map(set(items(support.values)).__contains__, trees), bool)
            is_support[owners[~is_known]] = False
        return is_support

    def _choose(self, half: _Half, given: float | None) -> _Trial:
        """Lowers the threshold until few labels change, or until that stops paying or fitting."""
        spread = float(half.exact.std(axis=0).mean())
        first = self.goal.first_threshold * spread
        threshold, best = first if given is None else given, None
        for _ in range(_MAX_TRIES):
            if (expansion := self.at(threshold)) is None:
                if best or given is not None:
                    break
                threshold *= 8
                continue
            errors, seconds = self._errors(expansion, half)
            best = _Trial(expansion, threshold, errors)
            # Errors of thrice the size reach thrice as many examples, which steadies the estimate.
            excess = self._changes(half.scores, 3 * errors, None)[1] / (3 * self.goal.aim)
            if given is not None or excess <= 1.1 or seconds > half.seconds:
                break
            # Errors fall a little more slowly than the threshold.
            threshold /= min(8, 1.1 * excess**1.3)
        if best is None:
            raise _NotCompiled(f"its fragments pass the memory limit of {self.max_memory:g} MB")
        return best

    def _errors(self, expansion: CompiledExpansion, half: _Half) -> tuple[Floats, float]:
        """With the seconds that the tables took."""
        expansion.estimates(take(half.examples, [0]), self.run)  # Builds them.
        estimates, seconds = _timed(lambda run: expansion.estimates(half.examples, run))
        errors, seen = estimates - half.exact, half.is_support
        # A support example has fragments that an unseen one would not find in the model.
        errors[seen] = np.resize(errors[~seen], errors[seen].shape)
        return errors, seconds

    def _changes(
        self, scores: Floats, errors: Floats, recheck: Recheck | None
    ) -> tuple[float, float]:
        """The share of labels that change, and the share to expect.

        Few change, so a count is rough. The expected share gives each example others' errors too.
        """

        def labels(outputs: Floats) -> NDArray[Any]:
            decisions = self.scorer._decisions(outputs).reshape(len(outputs), -1)
            stand_alone = self.scorer.labels != "one" or decisions.shape[1] == 1
            return decisions > 0 if stand_alone else decisions.argmax(axis=1, keepdims=True)

        exact, shares = labels(scores), []
        for shift in range(32):
            differs = labels(estimates := scores + np.roll(errors, shift, axis=0)) != exact
            rows = np.flatnonzero(differs.any(axis=1))
            mended = recheck(estimates[rows]).sum() if recheck and len(rows) else 0
            shares.append((len(rows) - mended) / len(scores))
        return float(shares[0]), float(np.mean(shares))

    def _recheck(self, errors: Floats) -> Recheck:
        margin = float(np.quantile(np.abs(errors).max(axis=1), _COVERED, method="higher"))
        return Recheck(margin, self.scorer.decoder, self.scorer.labels != "one")


def _timed(job: Callable[[_core.Run], Floats]) -> tuple[Floats, float]:
    """On one thread and by its own clock, which other work on the machine does not advance."""
    clock = time.thread_time if sys.platform != "win32" else time.perf_counter  # Too coarse there.
    with running(1) as run:
        started = clock()
        return job(run), max(clock() - started, 1e-9)
