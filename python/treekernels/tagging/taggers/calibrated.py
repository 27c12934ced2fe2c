"""Chunks with the probability that they are right."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from treekernels.batches import Floats, Indices, take
from treekernels.learners.folds import fold_rows
from treekernels.parameters import parameters
from treekernels.tagging.concepts.sequences import concepts_of
from treekernels.tagging.scorers.confidence import (
    CHUNK_EVIDENCE,
    CalibratedScorer,
    Confidence,
    judged_chunks,
)
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.base import Classes, Scoring, Tagger
from treekernels.tagging.taggers.chain import CRFTagger
from treekernels.tagging.taggers.composite import Composite, trial_of, with_bonus, with_knowledge
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.words.context import EmbeddingModel

_FOLDS, _MOST_FITS = 5, 3
_ENOUGH_SENTENCES = 1000


@parameters
class CalibratedTagger(Composite, Tagger[CalibratedScorer]):
    """A tagger that also says how likely each chunk is to be right, in type and extent.

    It learns that from a second fit on four fifths of the data, or from three if those are few.

    Parameters
    ----------
    tagger : tagger or None
        None is `CRFTagger()`.
    recall, classes, similarity, embedding
        For the tagger, as in `PerceptronTagger`.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    tagger_ : the tagger, fitted on all the data
    """

    _stored = ("scorer_", "tagger_")
    _scorer_class = CalibratedScorer

    tagger: Tagger[Any] | None = None
    _: KW_ONLY
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    embedding: EmbeddingModel = None
    n_jobs: int | None = None
    verbose: bool = False

    def _defaults(self) -> dict[str, Any]:
        return {"tagger": CRFTagger()}

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        tagger, X, y = with_bonus(self._tagger(), bonus), data.X, data.tags.lists()
        gold = concepts_of(y, are_chunks=data.scheme is not None)

        def fit(rows: Indices) -> Any:
            return self._fitted(tagger, take(X, rows), take(y, rows)).scorer_

        fitted = self._fitted(tagger, X, y)
        evidence, is_right = [np.empty((0, CHUNK_EVIDENCE))], []
        for scorer, rows in held_out(len(X), fit):
            found, judged = judged_chunks(scorer.using(self.n_jobs), take(X, rows))
            evidence.append(judged)
            for chunks, right in zip(found, take(gold, rows), strict=True):
                is_right += [chunk in right for chunk in chunks]
        model = fitted.scorer_, learn_confidence(np.vstack(evidence), is_right)
        self.tagger_, held = fitted, fitted.scorer_.held_rows
        self.scorer_ = CalibratedScorer(
            data.width, data.scheme, *model, held_rows=held, bonus=bonus
        )

    def _tagger(self) -> Any:
        if not isinstance(tagger := self._part("tagger"), Tagger):
            raise TypeError(f"tagger must be a tagger, such as CRFTagger(), not {tagger!r}")
        return with_knowledge([tagger], self)[0]

    def _trial(self) -> Any:
        return trial_of(self._tagger(), self.n_jobs)

    def chunks(self, X: Any) -> list[list[dict[str, Any]]]:
        """Each sentence's chunks, with `name`, `value`, `start`, `end` and `confidence`.

        The value is `words[start:end]`, joined by spaces. A run of one plain tag is one chunk.
        """
        return self._scorer().chunks(X)


def held_out(count: int, fit: Callable[[Indices], Scoring]) -> Iterator[tuple[Scoring, Indices]]:
    """Scorers that `fit` makes from four fifths of the rows, each with its unseen fifth.

    One fifth of a large corpus is enough. A small one gives up to three.
    """
    rows, given = np.random.RandomState(0).permutation(count), 0
    for seen, unseen in fold_rows(count, _FOLDS)[:_MOST_FITS]:
        try:
            scorer = fit(np.sort(rows[seen]))
        except ValueError:  # These are too few for the learner, or the whole fit will say why.
            continue
        yield scorer, rows[unseen]
        if (given := given + len(unseen)) >= _ENOUGH_SENTENCES:
            return


def learn_confidence(evidence: Floats, is_right: list[bool]) -> Confidence:
    """`evidence` has a row per answer that was given on held-out data."""
    if not is_right:
        return Confidence(np.zeros(evidence.shape[1]), 0.0)
    # Platt's targets, so that a few right answers do not promise certainty.
    right, wrong = sum(is_right), len(is_right) - sum(is_right)
    targets = np.where(is_right, (right + 1) / (right + 2), 1 / (wrong + 2))
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0).clip(1e-6)
    rows = np.column_stack([(evidence - mean) / spread, np.ones(len(evidence))])

    def loss(weights: Floats) -> tuple[float, Floats]:
        scores, slopes = rows @ weights, np.r_[weights[:-1], 0]
        value = np.logaddexp(0, scores).sum() - targets @ scores + slopes @ slopes / 2
        return value, (expit(scores) - targets) @ rows + slopes

    bounds = [(0, None)] * len(mean) + [(None, None)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return Confidence(weights := best[:-1] / spread, float(best[-1] - weights @ mean))
