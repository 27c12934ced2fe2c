"""A first pass proposes annotations, and a kernel model chooses (Dinarelli et al. 2008)."""

import math
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state

from treekernels import _core, checks
from treekernels.batches import Floats, Indices, take
from treekernels.kernels.tree import PartialTreeKernel
from treekernels.learners.base import check_part
from treekernels.learners.folds import fold_rows
from treekernels.learners.ranking.reranker import Reranker
from treekernels.running import map_in_threads
from treekernels.tagging.base import ListTagger, TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.composite import Composite, with_jobs, with_knowledge
from treekernels.tagging.concepts.intents import IntentTagger, Proposal, as_paths, distinct_tags
from treekernels.tagging.concepts.lists import (
    Views,
    annotations_of,
    fit_on,
    held_out_trial,
    in_reach,
    on_views,
    scores_of,
)
from treekernels.tagging.concepts.pieces import MAX_TOKENS, joined, pieces_of
from treekernels.tagging.concepts.sequences import concepts_of
from treekernels.tagging.concepts.trees import STYLES
from treekernels.tagging.taggers.generative import GenerativeTagger
from treekernels.tagging.words.vectors import WordVectors

_FOLDS = 10
# Far below the margin of 1. A finer one takes longer and chooses the same annotations.
_TOLERANCE = 0.1
_SENTENCES_PER_STEP = 512
# An `IntentTagger` is slower to fit, so it gets fewer folds.
_FRAME_FOLDS = 5
# Its scores are log-odds, and the kernel judges only the frames that are this near its best. Where
# a slot's name depends on far words, as a city's role does in ATIS, it must look further.
_REACHES = (4.0, 30.0)
# A fifth of fewer cannot tell the two apart, and with more the wide one's trees take gigabytes.
_LEAST_SENTENCES, _MOST_WORDS = 500, 80_000


class RerankingTagger(Composite, ListTagger):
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
    classes : mapping or None
        Lists of words or phrases, by name, for the first pass and the kernel.
    similarity : WordSimilarity or None
        In an enriched tree, each word gets its clusters. A first pass that takes vectors gets them.
    random_state : int or None
        For the folds, and the fifth of the lists that the first pass's weight is chosen on.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    base_ : the first pass, fitted on all the data
    reranker_ : the `Reranker`; None if no training list had a better and a worse annotation
    base_weight_ : the weight of the first pass's score, beside the reranker's
    """

    _stored = (
        *Tagger._stored,
        "base_",
        "reranker_",
        "base_weight_",
        "tree_",
        "vectors_",
        "reach_",
        "decomposes_",
    )

    # A file of format version 1 has neither.
    vectors_: WordVectors | None = None
    reach_: float | None = None
    # Whether its trees' affixes are cut from words in NFD, as an earlier file's may be.
    decomposes_ = False

    def __init__(
        self,
        base: Any = None,
        *,
        kernel: Any = None,
        tree: str = "enriched",
        n_best: int = 10,
        C: float = 0.05,
        classes: Mapping[str, Collection[str]] | None = None,
        similarity: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.base = base
        self.kernel = kernel
        self.tree = tree
        self.n_best = n_best
        self.C = C
        self.classes = classes
        self.similarity = similarity
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _defaults(self) -> dict[str, Any]:
        # Not normalised, so that what two annotations share cancels in their difference.
        paths = PartialTreeKernel(lam=1.0, mu=1.0, max_length=1, normalize=False)
        return {"base": GenerativeTagger(), "kernel": paths}

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        self._fit(self._first_pass(), X, y)
        return self

    def _first_pass(self) -> Any:
        if not hasattr(base := self._part("base"), "nbest"):
            raise TypeError(
                f"base must be a tagger with nbest, such as GenerativeTagger(), not {base!r}"
            )
        # The trees use the vectors even if the first pass does not.
        similarity = self.similarity if hasattr(base, "similarity") else None
        return with_knowledge([base], self.classes, similarity)[0]

    def _fit(self, base: Any, X: Any, y: Any, intents: list[Any] | None = None) -> None:
        """With `intents` and an `IntentTagger`, it learns to choose the intent too."""
        style, count = checks.choice("tree", self.tree, STYLES), checks.count("n_best", self.n_best)
        kernel = on_views(self._part("kernel"))
        reranker = Reranker(kernel, C=checks.positive("C", self.C), tol=_TOLERANCE)
        reranker.set_params(n_jobs=self.n_jobs, verbose=self.verbose)
        data = TaggedSentences.of(X, y)
        tokens, tags = data.sentences.tokens(), data.tags.lists()
        whole = [_plain(tokens), tags, *([intents] if intents else [])]

        pieces = list(map(pieces_of, tags))
        owners = np.repeat(np.arange(len(pieces)), list(map(len, pieces)))
        tokens, tags = _cut(tokens, pieces), _cut(tags, pieces)
        rows = np.flatnonzero([0 < len(own) <= MAX_TOKENS for own in tags])
        rows = check_random_state(self.random_state).permutation(rows)
        tokens, tags = take(tokens, rows), take(tags, rows)
        intents = take(intents, owners[rows]) if intents else None
        proposed = self._jackknifed(base, count, tokens, tags, intents)
        fitted = self._fitted(base, *whole)  # Only now, so that the folds have the memory.
        gold = list(zip(concepts_of(Tags.of(tags)), intents or [None] * len(tags), strict=True))
        views = Views(fitted, kernel, style, vectors := WordVectors.of(self.similarity))
        is_midsize = len(tags) >= _LEAST_SENTENCES and sum(map(len, tags)) <= _MOST_WORDS
        trials = []
        for reach in (_REACHES if is_midsize else _REACHES[:1]) if intents else [None]:
            nbest = [in_reach(proposals, reach) for proposals in proposed]
            found = annotations_of(nbest)
            lists = list(map(views.training_list, tokens, found, gold, scores_of(nbest)))
            weight, errors = held_out_trial(reranker, lists)
            # A wider reach scores more slowly, so it must save more errors than chance would.
            trials.append((errors + len(trials) * math.sqrt(errors), reach, weight, lists))
        _, self.reach_, self.base_weight_, lists = min(trials, key=lambda trial: trial[0])
        self.reranker_ = reranker if fit_on(reranker, lists) else None
        reranker.set_params(n_jobs=None, verbose=False)
        self.base_, self.tree_, self.vectors_, self.decomposes_ = fitted, style, vectors, False
        self.n_columns_, self.scheme_ = data.width, data.scheme

    def _jackknifed(
        self, base: Any, count: int, tokens: list[Any], y: list[list[str]], intents: Any
    ) -> list[list[Proposal]]:
        if len(X := _plain(tokens)) < 2:
            return [[Proposal(tags, 0.0, intents[0] if intents else None)] for tags in y]

        def propose(fold: tuple[Indices, Indices]) -> list[list[Proposal]]:
            data = (take(part, fold[0]) for part in (X, y, intents) if part)
            tagger = with_jobs(clone(base, safe=False), 1).fit(*data)
            return _proposals(tagger, take(X, fold[1]), count)

        folds = fold_rows(len(X), _FRAME_FOLDS if intents else _FOLDS)
        return [own for lists in map_in_threads(propose, folds, self.n_jobs) for own in lists]

    def _best_lists(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[Tags, list[list[float]]]:
        base, tokens = with_jobs(self.base_, self.n_jobs), sentences.tokens()
        count = min(count, checks.count("n_best", self.n_best))
        pieces = [
            pieces_of(base.nbest(_plain([own]), 1)[0][0][0])
            if len(own) > MAX_TOKENS
            else [slice(None)]
            for own in tokens
        ]
        ranked = (distinct_tags(own)[:count] for own in self._reranked(_cut(tokens, pieces)))
        lists = []
        for own in pieces:
            lists.append(joined(list(islice(ranked, len(own))), count, self.scheme_ is not None))
            run.advance(1)
        return as_paths(lists)

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        """Margins are in the first pass's unit, which changes less from one fit to the next."""
        tags, margins = super()._tag(sentences, with_margins, run)
        return tags, margins / self.base_weight_

    def _reranked(self, sentences: list[Any], is_whole: bool = True) -> Iterator[list[Proposal]]:
        """Each sentence's proposals with their final scores, the best first.

        Unless `is_whole`, a list may lack those that are out of reach, which saves time.
        """
        count, reach = checks.count("n_best", self.n_best), None if is_whole else self.reach_
        base, reranker = (with_jobs(part, self.n_jobs) for part in (self.base_, self.reranker_))
        views = reranker and Views(
            base, reranker.expansion_.kernel, self.tree_, self.vectors_, self.decomposes_
        )
        for start in range(0, len(sentences), _SENTENCES_PER_STEP):
            tokens = sentences[start : start + _SENTENCES_PER_STEP]
            nbest = _proposals(base, _plain(tokens), count, reach)
            totals = [self.base_weight_ * own for own in scores_of(nbest)]
            rivals = [in_reach(own, self.reach_) for own in nbest]
            rows = [row for row, own in enumerate(rivals) if len(own) > 1]
            if views and rows:
                lists = list(map(views.of, take(tokens, rows), annotations_of(take(rivals, rows))))
                for row, judged in zip(rows, reranker.decision_function(lists), strict=True):
                    # Those out of reach stay behind all the others.
                    totals[row] += judged.min()
                    totals[row][: len(judged)] += judged - judged.min()
            for own, total in zip(nbest, totals, strict=True):
                pairs = sorted(zip(own, total.tolist(), strict=True), key=lambda pair: -pair[1])
                yield [Proposal(old.tags, score, old.intent) for old, score in pairs]

    def _check_loaded(self) -> None:
        super()._check_loaded()
        checks.positive("base_weight_", self.base_weight_)
        if self.reach_ is not None:
            checks.positive("reach_", self.reach_)
        if self.vectors_ is not None:
            check_part(self.vectors_, WordVectors)
        checks.choice("tree_", self.tree_, STYLES)
        check_part(self.base_, ListTagger)
        if (
            self.reranker_ is not None
            and check_part(self.reranker_, Reranker).expansion_.kernel is None
        ):
            raise ValueError("its reranker has no kernel")


def _plain(sentences: list[list[tuple[str, ...]]]) -> list[Any]:
    """A first pass of the user's own may expect bare words."""
    return [[token[0] if len(token) == 1 else token for token in own] for own in sentences]


def _cut(sentences: list[Any], pieces: list[list[slice]]) -> list[Any]:
    return [own[piece] for own, cuts in zip(sentences, pieces, strict=True) for piece in cuts]


def _proposals(
    base: Any, X: list[Any], count: int, reach: float | None = None
) -> list[list[Proposal]]:
    if isinstance(base, IntentTagger):
        return base.proposals(X, count, reach or np.inf)
    return [[Proposal(*pair) for pair in own] for own in base.nbest(X, count)]
