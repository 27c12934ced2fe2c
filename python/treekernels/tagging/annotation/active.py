"""Choosing what to annotate next."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from treekernels import checks
from treekernels.batches import (
    Batch,
    Indices,
    as_batch,
    as_list,
    concatenate,
    private_copy,
    size,
    take,
)
from treekernels.data_frames import is_frame
from treekernels.kernels.base import Kernel
from treekernels.kernels.columns import check_columns, in_column_order, names_of
from treekernels.learners.base import check_part
from treekernels.parameters import parameters
from treekernels.running import one_thread_at_a_time
from treekernels.tagging.annotation.usefulness import COMMITTEE_STRATEGIES, STRATEGIES, most_useful
from treekernels.tagging.taggers.base import SentenceEstimator, Tagger
from treekernels.tagging.taggers.calibrated import CalibratedTagger
from treekernels.tagging.taggers.frames import FrameParser


@parameters
class ActiveLearner(BaseEstimator):
    """Refits a classifier or a tagger on all that it is taught, and says what to annotate next.

    Parameters
    ----------
    estimator : classifier, tagger or FrameParser
    strategy : "margin", "vote_entropy", "f_complement" or "confidence"
        The smallest margin; where a committee disagrees most, by the entropy of its votes or, for
        chunkers, by 1 − F1 between its members (Ngai & Yarowsky 2000); or the least confidence of
        a `CalibratedTagger`. By margin or confidence, a tagger's batch is also diverse.
        A `FrameParser` goes by its confidence under either.
    n_members : int
        The committee is this many copies, each fitted on a random two thirds of the examples.
    random_state : int or None

    Attributes
    ----------
    estimator_ : the estimator, fitted on all examples so far
    """

    _stored = ("X_", "y_", "estimator_", "committee_", "column_names_")

    estimator: Any
    _: KW_ONLY
    strategy: str = "margin"
    n_members: int = 3
    random_state: int | None = 0

    @property
    def n_examples_held_(self) -> int:
        """How many examples a model file of it holds: all, since it fits on them again."""
        return len(getattr(self, "y_", ()))

    @one_thread_at_a_time
    def teach(self, X: Any, y: Any) -> Self:
        """Adds annotated examples. If they are refused, it stays as it was."""
        self._check_strategy()
        X, y = self._in_order(X), as_list(y)
        if size(X) != len(y):
            raise ValueError(f"there are {size(X)} examples, but y has length {len(y)}")
        kernel = getattr(self.estimator, "kernel", None)
        # Only what is read is kept: no other views, and no comments of sentences.
        X = private_copy(X, kernel._reads() if isinstance(kernel, Kernel) else None)
        names = getattr(self, "column_names_", None) if hasattr(self, "X_") else names_of(X)
        X = concatenate(self.X_, X) if hasattr(self, "X_") else take(X, range(len(y)))
        y = getattr(self, "y_", []) + y
        # A classifier must wait for its second class.
        if isinstance(self.estimator, SentenceEstimator) or len(set(y)) > 1:
            estimator = clone(self.estimator).fit(X, y)
            self.committee_ = self._committee(X, y)
            self.estimator_ = estimator
        if isinstance(self.estimator, FrameParser):  # A frame's other keys are not needed.
            y = [{"intent": frame["intent"], "slots": frame["slots"]} for frame in y]
        self.X_: Batch = X
        self.column_names_ = names
        self.y_: list[Any] = y
        return self

    def query(self, pool: Any, n: int = 1) -> Indices:
        """The indices in `pool` of the n most useful examples, best first; random ones at first."""
        pool, n = self._in_order(pool), checks.count("n", n)
        if not hasattr(self, "estimator_") or size(pool) == 0:
            return np.asarray(check_random_state(self.random_state).permutation(size(pool))[:n])
        self._check_strategy()
        self.committee_ = self.committee_ or self._committee(self.X_, self.y_)  # A new strategy.
        model = self.estimator_
        model = model._scorer() if isinstance(model, SentenceEstimator) else model
        return most_useful(model, self.committee_, pool, self.strategy, n)

    def predict(self, X: Any) -> Any:
        """The predictions of the estimator, as it has been taught so far."""
        return self._fitted().predict(self._in_order(X))

    def score(self, X: Any, y: Any) -> float:
        """The estimator's own score."""
        return float(self._fitted().score(self._in_order(X), y))

    def _in_order(self, X: Any) -> Batch:
        """A model file holds a frame as a matrix, so its columns must keep their positions."""
        batch = as_batch(X)
        if (names := getattr(self, "column_names_", None)) is None:
            return batch
        if not is_frame(self.X_):
            check_columns(batch, names)
        return in_column_order(batch, names)

    def _check_strategy(self) -> None:
        is_tagger = isinstance(self.estimator, Tagger)
        if checks.choice("strategy", self.strategy, STRATEGIES) == "f_complement" and not is_tagger:
            raise ValueError("f_complement compares chunkings, so it needs a tagger")
        if isinstance(self.estimator, FrameParser):
            if self.strategy in COMMITTEE_STRATEGIES or not self.estimator.probability:
                raise ValueError(
                    "a FrameParser needs the strategy confidence, and probability=True"
                )
        elif self.strategy == "confidence" and not isinstance(self.estimator, CalibratedTagger):
            raise ValueError("the strategy confidence needs a CalibratedTagger or a FrameParser")

    def _fitted(self) -> Any:
        if not hasattr(self, "estimator_"):
            raise NotFittedError("teach it first; a classifier needs examples of two classes")
        return self.estimator_

    def _committee(self, X: Batch, y: list[Any]) -> list[Any]:
        if self.strategy not in COMMITTEE_STRATEGIES:
            return []
        if checks.count("n_members", self.n_members) < 2:
            raise ValueError("n_members must be at least 2")
        random = check_random_state(self.random_state)
        # Each member sees two thirds of every class, or of the sentences that are not empty.
        keys = [bool(len(answer)) for answer in y] if isinstance(self.estimator, Tagger) else y
        strata: dict[Any, list[int]] = {}
        for row, key in enumerate(keys):
            strata.setdefault(key, []).append(row)
        members = []
        for _ in range(self.n_members):
            parts = [random.permutation(rows)[: -(-2 * len(rows) // 3)] for rows in strata.values()]
            rows = np.sort(np.concatenate(parts))
            members.append(clone(self.estimator).fit(take(X, rows), take(y, rows)))
        return members

    def _check_loaded(self) -> None:
        if size(as_batch(self.X_)) != len(check_part(self.y_, list)):
            raise ValueError("its examples do not fit its labels")
        if hasattr(self, "estimator_"):
            for member in [self.estimator_, *check_part(self.committee_, list)]:
                check_part(member, BaseEstimator)
