"""A weighted vote of taggers (Kudo & Matsumoto 2001)."""

import copy
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from tqdm import tqdm

from treekernels import checks
from treekernels.batches import Floats, Indices, take
from treekernels.learners.folds import fold_rows
from treekernels.parameters import parameters
from treekernels.running import map_in_threads, running
from treekernels.tagging.scorers.voting import VotingScorer
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.base import Classes, Tagger
from treekernels.tagging.taggers.chain import CRFTagger, PerceptronTagger
from treekernels.tagging.taggers.composite import with_bonus, with_knowledge
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.taggers.svm import SVMTagger, default_window
from treekernels.tagging.words.context import EmbeddingModel, fitted_embedding, word_vectors

_FOLDS = 3


@parameters
class VotingTagger(Tagger[VotingScorer]):
    """Keeps each chunk that taggers with half of the weight or more find, whole.

    Plain tags, such as parts of speech, are voted on token by token.

    Parameters
    ----------
    taggers : list of taggers or None
        None is three `CRFTagger`s, a `PerceptronTagger` and three `SVMTagger`s, which differ in
        features, scheme and direction.
    weights : "cross_validation" or "uniform"
        Each tagger's score in three-fold cross-validation, which triples the training time.
    recall : "auto" or float
        As in `PerceptronTagger`. One bonus is chosen for the vote, and every member gets it.
    classes, similarity, embedding
        As in `PerceptronTagger`. They go to each tagger that takes them and has none of its own.
    n_jobs, verbose
        As in `SVC`. Taggers train side by side, each with memory of its own.

    Attributes
    ----------
    taggers_ : the fitted members
    """

    _stored = ("scorer_", "taggers_")
    _scorer_class = VotingScorer

    taggers: list[Tagger[Any]] | None = None
    _: KW_ONLY
    weights: str = "cross_validation"
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    embedding: EmbeddingModel = None
    n_jobs: int | None = None
    verbose: bool = False

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        weighing = checks.choice("weights", self.weights, ["cross_validation", "uniform"])
        X, y = data.X, data.tags.lists()
        taggers = with_knowledge(self._members(data.width), self)
        taggers = [with_bonus(tagger, bonus) for tagger in taggers]
        rows = np.flatnonzero(np.diff(data.tags.starts))
        folds = [] if weighing == "uniform" or len(rows) < _FOLDS else fold_rows(len(rows), _FOLDS)
        jobs = [(tagger, fold) for fold in [None, *folds] for tagger in taggers]

        if embedding := fitted_embedding(self.embedding):
            with running(self.n_jobs) as run:  # On all threads, where a member has only one.
                word_vectors(embedding, data.sentences, run, self.verbose)

        def train(job: tuple[Tagger[Any], tuple[Indices, Indices] | None]) -> Any:
            tagger = clone(job[0]).set_params(n_jobs=1, verbose=False)
            if job[1] is None:
                return tagger.fit(X, y)
            seen, unseen = ((take(X, rows[part]), take(y, rows[part])) for part in job[1])
            return tagger.fit(*seen).score(*unseen)

        done = map_in_threads(train, jobs, self.n_jobs)
        results = list(tqdm(done, "training", len(jobs), disable=not self.verbose))
        scores = np.reshape(results[len(taggers) :], (-1, len(taggers))).sum(axis=0)
        self.taggers_ = results[: len(taggers)]
        weights = scores / scores.sum() if scores.any() else np.ones(len(taggers)) / len(taggers)
        outside = next(iter(data.tags.outside()), None) if data.scheme else None
        members = [tagger.scorer_ for tagger in self.taggers_]
        held = np.unique(np.concatenate([member.held_rows for member in members]))
        self.scorer_ = VotingScorer(
            data.width, data.scheme, members, weights, outside, held_rows=held, bonus=bonus
        )

    def _trial(self) -> Self:
        trial = copy.copy(self)
        trial.weights = "uniform"
        return trial

    @property
    def weights_(self) -> Floats:
        """Each member's share of the vote."""
        return self._scorer().weights

    def _members(self, width: int) -> list[Tagger[Any]]:
        if self.taggers is None:
            return _default_members(width)
        if not self.taggers or not all(isinstance(tagger, Tagger) for tagger in self.taggers):
            raise TypeError(f"taggers must be a list of taggers, not {self.taggers!r}")
        return list(self.taggers)


def _default_members(width: int) -> list[Tagger[Any]]:
    near, far = (f" F:{rows}:1.." if width > 1 else "" for rows in ("-1..1", "-2..2"))
    window = f"F:-2..2:0:lower{far} F:0:0:shape F:0:0:lower:suffix3 T:-2..-1"
    window = window if width > 1 else default_window(width)
    return [
        CRFTagger(),
        CRFTagger(random_state=1),
        # Worse alone, but it errs elsewhere, since it leans on the words.
        CRFTagger(CRFTagger()._default_templates(1) + near, random_state=2),
        PerceptronTagger(),
        SVMTagger(window, scheme="IOE2", direction="backward"),
        SVMTagger(window, scheme="IOB2"),
        SVMTagger(window, scheme="IOE1", direction="backward"),
    ]
