"""A first pass proposes annotations, and a kernel model chooses (Dinarelli et al. 2008)."""

import math
from collections.abc import Hashable
from dataclasses import KW_ONLY
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from treekernels import checks
from treekernels.batches import Indices, take
from treekernels.kernels.tree import PartialTreeKernel
from treekernels.learners.folds import fold_rows
from treekernels.learners.ranking.reranker import Reranker
from treekernels.parameters import parameters
from treekernels.running import map_in_threads
from treekernels.tagging.concepts.pieces import MAX_TOKENS, cut, pieces_of
from treekernels.tagging.concepts.sequences import concepts_of
from treekernels.tagging.concepts.trees import STYLES
from treekernels.tagging.scorers.base import Proposal
from treekernels.tagging.scorers.reranking import (
    RerankingScorer,
    Views,
    annotations_of,
    in_reach,
    scores_of,
)
from treekernels.tagging.tagged import Rows, TaggedSentences, as_given
from treekernels.tagging.taggers.base import Classes, ListTagger
from treekernels.tagging.taggers.composite import (
    Composite,
    clone_with_jobs,
    scorer_of,
    trial_of,
    with_bonus,
    with_knowledge,
)
from treekernels.tagging.taggers.condensing import condense_paths
from treekernels.tagging.taggers.generative import GenerativeTagger
from treekernels.tagging.taggers.lists import (
    TrainingList,
    fit_on,
    held_out_trial,
    on_views,
    support_lists,
)
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.words.context import EmbeddingModel
from treekernels.tagging.words.vectors import WordVectors

_FOLDS = 10
# Far below the margin of 1. A finer one takes longer and chooses the same annotations.
_TOLERANCE = 0.1
# An `IntentTagger` is slower to fit, so it gets fewer folds.
_FRAME_FOLDS = 5
# Its scores are log-odds, and the kernel judges only the frames that are this near its best. Where
# a slot's name depends on far words, as a city's role does in ATIS, it must look further.
_REACHES = (4.0, 30.0)
# A fifth of fewer cannot tell the two apart, and with more the wide one's trees take gigabytes.
_LEAST_SENTENCES, _MOST_WORDS = 500, 80_000


@parameters
class RerankingTagger(Composite, ListTagger[RerankingScorer]):
    """Re-ranks the n best annotations of a first pass with a kernel on their structure.

    The lists that it learns from are jackknifed: each tenth of the training data is tagged by a
    first pass fitted on the rest. So they hold the mistakes that it will meet in use.

    Parameters
    ----------
    base : tagger with `nbest`, or None
        None is `GenerativeTagger()`.
    kernel : kernel or None
        Its string kernels get the sequence of words and concepts, and its other parts the tree.
        None is `PartialTreeKernel(lam=1, mu=1, max_length=1, normalize=False)`.
    tree : "enriched", "multilevel" or "flat"
        See `concept_tree`.
    n_best : int
        The annotations to choose among, and so the most that `nbest` gives.
    C : float
        Of the `Reranker`.
    recall : "auto" or float
        For the first pass, as in `PerceptronTagger`.
    classes : mapping or None
        Lists of words or phrases, by name, for the first pass and the kernel.
    similarity : WordSimilarity or None
        In an enriched tree, each word gets its clusters. A first pass that takes vectors gets them.
    embedding : a name on the Hugging Face hub, a folder, or None
        For a first pass that takes one, such as `CRFTagger`.
    random_state : int or None
        For the folds, and the fifth of the lists that the first pass's weight is chosen on.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    base_ : the first pass, fitted on all the data
    reranker_ : the `Reranker`; None if no training list had a better and a worse annotation
    """

    _stored = ("scorer_", "base_", "reranker_")
    _scorer_class = RerankingScorer

    base: Any = None
    _: KW_ONLY
    kernel: Any = None
    tree: str = "enriched"
    n_best: int = 10
    C: float = 0.05
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    embedding: EmbeddingModel = None
    random_state: int | None = 0
    n_jobs: int | None = None
    verbose: bool = False

    def _defaults(self) -> dict[str, Any]:
        # Not normalised, so that what two annotations share cancels in their difference.
        paths = PartialTreeKernel(lam=1.0, mu=1.0, max_length=1, normalize=False)
        return {"base": GenerativeTagger(), "kernel": paths}

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        self._fit_behind(self._first_pass(), data, bonus)

    def _trial(self) -> Any:
        """The bonus acts in the first pass, which is far quicker to fit."""
        return trial_of(self._first_pass(), self.n_jobs)

    @property
    def base_weight_(self) -> float:
        """The weight of the first pass's score, beside the reranker's."""
        return self._scorer().base_weight

    def _first_pass(self) -> Any:
        if not hasattr(base := self._part("base"), "nbest"):
            raise TypeError(
                f"base must be a tagger with nbest, such as GenerativeTagger(), not {base!r}"
            )
        # The trees use the vectors even if the first pass does not.
        return with_knowledge([base], self, "" if hasattr(base, "similarity") else "similarity")[0]

    def _fit_behind(
        self, base: Any, data: TaggedSentences, bonus: float, intents: list[Hashable] | None = None
    ) -> None:
        """With `intents` and an `IntentTagger`, it learns to choose the intent too."""
        style, count = checks.choice("tree", self.tree, STYLES), checks.count("n_best", self.n_best)
        kernel, C = on_views(self._part("kernel")), checks.positive("C", self.C)
        reranker = Reranker(kernel, C=C, tol=_TOLERANCE, n_jobs=self.n_jobs, verbose=self.verbose)
        vectors = WordVectors.of(self.similarity)
        tokens, tags = data.sentences.tokens(), data.tags.lists()
        whole = [as_given(tokens), tags, *([intents] if intents else [])]

        pieces = list(map(pieces_of, tags))
        tokens, tags = cut(tokens, pieces), cut(tags, pieces)
        rows = np.flatnonzero([0 < len(piece) <= MAX_TOKENS for piece in tags])
        rows = check_random_state(self.random_state).permutation(rows)
        owners = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))[rows]
        tokens, tags, intents = (
            take(tokens, rows),
            take(tags, rows),
            intents and take(intents, owners),
        )
        # The kernel would learn to undo a bonus, so its lists have none.
        proposed = self._jackknifed(with_bonus(base, 0.0), count, tokens, tags, intents)
        # Only now, so that the folds have the memory.
        fitted = self._fitted(with_bonus(base, bonus), *whole)
        first_pass = scorer_of(fitted, data.width)

        views = Views(kernel._views() or [], style, first_pass._word_classes(), vectors)
        gold = list(zip(concepts_of(tags), intents or [None] * len(tags), strict=True))
        is_midsize = len(tags) >= _LEAST_SENTENCES and sum(map(len, tags)) <= _MOST_WORDS
        trials: list[tuple[float, float | None, float, list[TrainingList]]] = []
        for reach in (_REACHES if is_midsize else _REACHES[:1]) if intents else [None]:
            nbest = [in_reach(proposals, reach) for proposals in proposed]
            found, scores = annotations_of(nbest), scores_of(nbest)
            lists = list(map(partial(TrainingList.of, views), tokens, found, gold, scores))
            weight, errors = held_out_trial(reranker, lists)
            # A wider reach scores more slowly, so it must save more errors than chance would.
            trials.append((errors + len(trials) * math.sqrt(errors), reach, weight, lists))
        _, reach, weight, lists = min(trials, key=lambda trial: trial[0])

        held, judge = first_pass.held_rows, None
        if fit_on(reranker, lists):
            if not condense_paths(reranker):
                held = np.union1d(held, owners[support_lists(reranker, lists)])
            judge = reranker.set_params(n_jobs=None, verbose=False)
        model = first_pass, judge and judge.scorer_, weight, style, count, vectors, reach
        self.base_, self.reranker_ = fitted, judge
        self.scorer_ = RerankingScorer(data.width, data.scheme, *model, held_rows=held, bonus=bonus)

    def _jackknifed(
        self,
        base: Any,
        count: int,
        X: list[Rows],
        y: list[list[str]],
        intents: list[Hashable] | None,
    ) -> list[list[Proposal]]:
        if len(X) < 2:
            return [[Proposal(tags, 0.0, intents[0] if intents else None)] for tags in y]
        data = [part for part in (as_given(X), y, intents) if part]

        def propose(fold: tuple[Indices, Indices]) -> Any:
            tagger = clone_with_jobs(base, 1).fit(*(take(part, fold[0]) for part in data))
            return scorer_of(tagger, len(X[0][0])).using(1)._proposals(take(X, fold[1]), count)

        folds = fold_rows(len(X), _FRAME_FOLDS if intents else _FOLDS)
        return [found for lists in map_in_threads(propose, folds, self.n_jobs) for found in lists]
