"""Choosing what to annotate next."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from treekernels import checks
from treekernels.batches import (
    Batch,
    Floats,
    Indices,
    as_batch,
    as_list,
    concatenate,
    items,
    size,
    take,
)
from treekernels.data_frames import is_frame
from treekernels.kernels.base import Kernel
from treekernels.kernels.columns import check_columns, in_column_order, names_of
from treekernels.learners.base import check_part
from treekernels.running import one_thread_at_a_time
from treekernels.tagging.annotation.diversity import diverse_batch
from treekernels.tagging.base import Tagger
from treekernels.tagging.calibration.tagger import CalibratedTagger
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.concepts.sequences import words_of
from treekernels.tagging.frames.parser import FrameParser

STRATEGIES = ("margin", "vote_entropy", "f_complement", "confidence")
COMMITTEE_STRATEGIES = ("vote_entropy", "f_complement")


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

    column_names_: list[Hashable] | None = None

    def __init__(
        self, estimator: Any, *, strategy: str = "margin", n_members: int = 3, random_state: Any = 0
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.n_members = n_members
        self.random_state = random_state

    @one_thread_at_a_time
    def teach(self, X: Any, y: Any) -> Self:
        """Adds annotated examples. If they are refused, it stays as it was."""
        is_tagger = self._checked_is_tagger()
        X, y = self._in_order(X), as_list(y)
        if size(X) != len(y):
            raise ValueError(f"there are {size(X)} examples, but y has length {len(y)}")
        kernel = getattr(self.estimator, "kernel", None)
        if isinstance(kernel, Kernel) and kernel._views():
            X = items(X)  # A model file would not hold the names of a DataFrame's columns.
        names = self.column_names_ if hasattr(self, "X_") else names_of(X)
        X = concatenate(self.X_, X) if hasattr(self, "X_") else take(X, range(len(y)))
        y = getattr(self, "y_", []) + y
        if (
            is_tagger or isinstance(self.estimator, FrameParser) or len(set(y)) > 1
        ):  # A classifier must wait for its second class.
            estimator = clone(self.estimator).fit(X, y)
            self.committee_ = self._committee(X, y)
            self.estimator_ = estimator
        self.X_: Batch = X
        self.column_names_ = names
        self.y_: list[Any] = y
        return self

    def query(self, pool: Any, n: int = 1) -> Indices:
        """The indices in `pool` of the n most useful examples, best first; random ones at first."""
        pool, n = self._in_order(pool), checks.count("n", n)
        if not hasattr(self, "estimator_") or size(pool) == 0:
            return np.asarray(check_random_state(self.random_state).permutation(size(pool))[:n])
        self._checked_is_tagger()
        self.committee_ = self.committee_ or self._committee(self.X_, self.y_)  # A new strategy.
        return most_useful(self.estimator_, self.committee_, pool, self.strategy, n)

    def predict(self, X: Any) -> Any:
        """By the estimator as taught so far."""
        return self._fitted().predict(self._in_order(X))

    def score(self, X: Any, y: Any) -> float:
        """The estimator's own score."""
        return float(self._fitted().score(self._in_order(X), y))

    def _in_order(self, X: Any) -> Batch:
        """A model file holds a frame as a matrix, so its columns must keep their positions."""
        batch = as_batch(X)
        if self.column_names_ is None:
            return batch
        if not is_frame(self.X_):
            check_columns(batch, self.column_names_)
        return in_column_order(batch, self.column_names_)

    def _checked_is_tagger(self) -> bool:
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
        return is_tagger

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
        keys = [bool(len(tags)) for tags in y] if isinstance(self.estimator, Tagger) else y
        strata: dict[Any, list[int]] = {}
        for row, key in enumerate(keys):
            strata.setdefault(key, []).append(row)
        members = []
        for _ in range(self.n_members):
            parts = [random.permutation(own)[: -(-2 * len(own) // 3)] for own in strata.values()]
            rows = np.sort(np.concatenate(parts))
            members.append(clone(self.estimator).fit(take(X, rows), take(y, rows)))
        return members

    def _check_loaded(self) -> None:
        if size(as_batch(self.X_)) != len(check_part(self.y_, list)):
            raise ValueError("its examples do not fit its labels")
        if hasattr(self, "estimator_"):
            for member in [self.estimator_, *check_part(self.committee_, list)]:
                check_part(member, BaseEstimator)


def most_useful(estimator: Any, committee: list[Any], pool: Any, strategy: str, n: int) -> Indices:
    """A sentence's doubt counts per word, since words are what annotation costs."""
    if not isinstance(estimator, Tagger | FrameParser):
        doubts = _classifier_doubts(estimator, committee, pool, strategy)
    elif strategy in COMMITTEE_STRATEGIES:
        doubts = _disagreement(committee, pool, strategy)
    else:
        by_margin = strategy == "margin" and isinstance(estimator, Tagger)
        by_token = _margin_doubts if by_margin else _expected_errors
        return diverse_batch(list(map(words_of, pool)), by_token(estimator, pool), n)
    return np.argsort(-doubts, kind="stable")[:n]


def _classifier_doubts(estimator: Any, committee: list[Any], pool: Batch, strategy: str) -> Floats:
    if strategy != "margin":
        return _entropy(np.array([member.predict(pool) for member in committee]))
    scores = getattr(estimator, "decision_function", None) or estimator.predict_proba
    decisions = np.asarray(scores(pool))
    if decisions.ndim == 1:
        return np.asarray(-np.abs(decisions))
    return np.asarray(-np.diff(np.sort(decisions)[:, -2:])[:, 0])


def _margin_doubts(tagger: Any, pool: Any) -> Floats:
    margins = tagger._margins(pool).clip(0, 1e300)
    # Learners differ in the unit of their margins, so the pool's typical one sets it.
    return np.asarray(np.exp(-3 * margins / max(1e-9, np.median(margins) if len(margins) else 1)))


def _expected_errors(model: Any, pool: Any) -> Floats:
    """The chance that a chunk or a frame is wrong, shared among its words."""
    doubts = [np.zeros(len(words_of(sentence))) for sentence in pool]
    if isinstance(model, FrameParser):
        for own, frame in zip(doubts, model.predict(pool, details=True), strict=True):
            own[:] = (1 - frame["confidence"]) / max(1, len(own))
    else:
        for own, chunks in zip(doubts, model.chunks(pool), strict=True):
            for chunk in chunks:
                words = own[chunk["start"] : chunk["end"]]
                words[:] = (1 - chunk["confidence"]) / len(words)
    return np.concatenate([np.empty(0), *doubts])


def _disagreement(committee: list[Any], pool: Any, strategy: str) -> Floats:
    lengths = np.array([len(sentence) for sentence in pool], np.intp)
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)
    outputs = [Tags.of(member.predict(pool)) for member in committee]
    if strategy == "f_complement":
        return _f_complement(outputs, sentence_of, len(lengths))
    doubts = _entropy(np.array([tags.flat() for tags in outputs]))
    return np.asarray(np.bincount(sentence_of, doubts, len(lengths)) / lengths.clip(min=1))


def _entropy(ballots: Any) -> Floats:
    """Of each column's votes."""
    shares = np.array([(ballots == own).mean(axis=0) for own in ballots])
    return np.asarray(-np.log(shares).mean(axis=0))


def _f_complement(outputs: list[Tags], sentence_of: Indices, count: int) -> Floats:
    """Σ (1 − F1) over the pairs of members. Two that find no chunk agree."""
    total = np.zeros(count)
    for ours, theirs in combinations([Chunks.of(tags).spans() for tags in outputs], 2):
        disputed, found = (
            np.bincount(sentence_of[[first for _, first, _ in spans]], minlength=count)
            for spans in (ours ^ theirs, [*ours, *theirs])
        )
        total += disputed / found.clip(min=1)
    return total
