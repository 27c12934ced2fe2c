"""A weighted vote of taggers (Kudo & Matsumoto 2001)."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import KFold
from tqdm import tqdm

from treekernels import _core, checks
from treekernels.batches import Floats, as_batch, as_list, items, take
from treekernels.learners.base import check_part
from treekernels.running import map_in_threads, thread_count
from treekernels.tagging.base import TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.taggers.svm import SVMTagger

_FOLDS = 3


class VotingTagger(Tagger):
    """Converts its taggers' outputs to IOBES, and gives each token the tag with the most weight.

    The result is read as chunks again, so it is always a valid sequence.

    Parameters
    ----------
    taggers : list of taggers or None
        None is `SVMTagger` in IOB1, IOB2, IOE1 and IOE2, forward and backward.
    weights : "cross_validation" or "uniform"
        Each tagger's score in three-fold cross-validation, which triples the training time.
    n_jobs, verbose
        As in `SVC`. Taggers train side by side, each with memory of its own.

    Attributes
    ----------
    taggers_, weights_
    """

    _stored = (*Tagger._stored, "taggers_", "weights_")

    def __init__(
        self,
        taggers: list[Tagger] | None = None,
        *,
        weights: str = "cross_validation",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.taggers = taggers
        self.weights = weights
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        is_uniform = (
            checks.choice("weights", self.weights, ["cross_validation", "uniform"]) == "uniform"
        )
        X, y = items(as_batch(X)), as_list(y)
        data, taggers = TaggedSentences.of(X, y), self._members()
        rows = np.flatnonzero(np.diff(data.tags.starts))
        folds = [] if is_uniform or len(rows) < _FOLDS else list(KFold(_FOLDS).split(rows))
        jobs = [(tagger, fold) for fold in [None, *folds] for tagger in taggers]

        def train(job: tuple[Tagger, Any]) -> Any:
            tagger = clone(job[0]).set_params(n_jobs=1, verbose=False)
            if job[1] is None:
                return tagger.fit(X, y)
            seen, unseen = ((take(X, rows[part]), take(y, rows[part])) for part in job[1])
            return tagger.fit(*seen).score(*unseen)

        done = map_in_threads(train, jobs, self.n_jobs)
        results = list(tqdm(done, "training", len(jobs), disable=not self.verbose))
        scores = np.reshape(results[len(taggers) :], (-1, len(taggers))).sum(axis=0)
        self.taggers_ = results[: len(taggers)]
        self.weights_ = (
            scores / scores.sum() if scores.any() else np.full(len(taggers), 1 / len(taggers))
        )
        self.n_columns_, self.scheme_ = data.width, data.scheme
        return self

    def _members(self) -> list[Tagger]:
        if self.taggers is None:
            schemes, directions = ("IOE2", "IOB2", "IOE1", "IOB1"), ("backward", "forward")
            return [SVMTagger(scheme=s, direction=d) for s in schemes for d in directions]
        if not self.taggers or not all(isinstance(tagger, Tagger) for tagger in self.taggers):
            raise TypeError(f"taggers must be a list of taggers, not {self.taggers!r}")
        return list(self.taggers)

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        quiet = _core.Run(thread_count(self.n_jobs))
        outputs = [tagger._tag(sentences, False, quiet)[0] for tagger in self.taggers_]
        outputs = [tags.in_scheme(self.scheme_ and "IOBES") for tags in outputs]
        names = sorted({name for tags in outputs for name in tags.names})
        ballots = np.array([np.searchsorted(names, tags.names)[tags.ids] for tags in outputs])
        # The weight behind each tagger's tag. On a tie, the earlier tagger wins.
        backing = np.array([self.weights_ @ (ballots == own) for own in ballots]).round(12)
        winners = np.take_along_axis(ballots, backing.argmax(axis=0)[None], 0)[0]
        margins = backing.max(axis=0) - np.where(ballots == winners, 0, backing).max(axis=0)
        run.advance(len(outputs[0].starts) - 1)
        return Tags(names, winners, outputs[0].starts), margins

    def _check_loaded(self) -> None:
        super()._check_loaded()
        widths = {check_part(tagger, Tagger).n_columns_ for tagger in self.taggers_}
        if widths != {self.n_columns_} or self.weights_.shape != (len(self.taggers_),):
            raise ValueError("its taggers do not fit it")
