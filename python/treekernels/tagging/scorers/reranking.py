"""The scorer in which a first pass proposes annotations, and a kernel model chooses."""

from collections.abc import Hashable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple, TypeAlias

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Floats, take
from treekernels.parameters import parameters
from treekernels.scoring.kernel import ListScorer
from treekernels.tagging.concepts.pieces import MAX_TOKENS, cut, joined, pieces_of
from treekernels.tagging.concepts.sequences import Concept, concepts_of
from treekernels.tagging.concepts.trees import STYLES, Utterance
from treekernels.tagging.scorers.base import (
    NBestScorer,
    Paths,
    Proposal,
    Tagged,
    as_paths,
    distinct_tags,
)
from treekernels.tagging.tagged import Rows
from treekernels.tagging.words.classes import WordClasses
from treekernels.tagging.words.vectors import WordVectors

_SENTENCES_PER_STEP = 512

Annotation: TypeAlias = tuple[list[Concept], Hashable]  # The concepts, and perhaps the intent.
Candidate: TypeAlias = dict[str, _core.Tree | list[str] | None]


class Views(NamedTuple):
    """Turns annotations into what a kernel reads."""

    names: list[Hashable]
    style: str
    classes: WordClasses
    vectors: WordVectors | None
    decomposes: bool = False

    def of(self, tokens: Rows, annotations: list[Annotation]) -> list[Candidate]:
        utterance = Utterance(tokens, self.classes, self.vectors, self.decomposes)
        names = self.names
        return [
            {
                "tree": utterance.tree(concepts, self.style, intent) if "tree" in names else None,
                "sequence": utterance.sequence(concepts) if "sequence" in names else None,
            }
            for concepts, intent in annotations
        ]


@parameters
class RerankingScorer(NBestScorer):
    _parts = ("base",)

    base: NBestScorer
    reranker: ListScorer | None
    base_weight: float
    tree: str
    n_best: int
    vectors: WordVectors | None = None
    reach: float | None = None  # The kernel judges only the proposals this near the best.
    decomposes: bool = False  # Whether its trees hold the affixes of words in NFD.

    def __post_init__(self) -> None:
        kernel = self.reranker.expansion.kernel if self.reranker else None
        names = kernel._views() if kernel else None
        classes = self.base._word_classes()
        self._views = Views(names or [], self.tree, classes, self.vectors, self.decomposes)

    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths:
        base, X, count = self.base.using(self.n_jobs), sentences.tokens(), min(count, self.n_best)
        pieces = [
            pieces_of(base.nbest([tokens], 1)[0][0][0])
            if len(tokens) > MAX_TOKENS
            else [slice(None)]
            for tokens in X
        ]
        ranked = (distinct_tags(proposals)[:count] for proposals in self._reranked(cut(X, pieces)))
        lists = []
        for slices in pieces:
            lists.append(joined(list(islice(ranked, len(slices))), count, self.scheme is not None))
            run.advance(1)
        return as_paths(lists)

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        """Margins are in the first pass's unit, which changes less from one fit to the next."""
        tags, margins = super()._tag(sentences, with_margins, run)
        return tags, margins / self.base_weight

    def _reranked(self, sentences: list[Rows], is_whole: bool = True) -> Iterator[list[Proposal]]:
        """Each sentence's proposals with their final scores, the best first.

        Unless `is_whole`, a list may lack those that are out of reach, which saves time.
        """
        reach = np.inf if is_whole or self.reach is None else self.reach
        for start in range(0, len(sentences), _SENTENCES_PER_STEP):
            X = sentences[start : start + _SENTENCES_PER_STEP]
            nbest = self.base.using(self.n_jobs)._proposals(X, self.n_best, reach)
            totals = [[self.base_weight * one.score for one in proposals] for proposals in nbest]
            rivals = [in_reach(proposals, self.reach) for proposals in nbest]
            rows = [row for row, proposals in enumerate(rivals) if len(proposals) > 1]
            if self.reranker and rows:
                lists = list(map(self._views.of, take(X, rows), annotations_of(take(rivals, rows))))
                found = self.reranker.using(self.n_jobs).decision_function(lists)
                for row, judged in zip(rows, map(np.ndarray.tolist, found), strict=True):
                    # Those out of reach stay behind all the others.
                    pairs = zip_longest(totals[row], judged, fillvalue=min(judged))
                    totals[row] = [total + score for total, score in pairs]
            for proposals, total in zip(nbest, totals, strict=True):
                ranked = sorted(zip(proposals, total, strict=True), key=lambda pair: -pair[1])
                yield [Proposal(old.tags, score, old.intent) for old, score in ranked]

    def _check_loaded(self) -> None:
        super()._check_loaded()
        checks.positive("base_weight", self.base_weight)
        checks.choice("tree", self.tree, STYLES)
        checks.count("n_best", self.n_best)
        checks.part(self.base, NBestScorer)
        if self.reach is not None:
            checks.positive("reach", self.reach)
        if self.vectors is not None:
            checks.part(self.vectors, WordVectors)
        if (
            self.reranker is not None
            and not checks.part(self.reranker, ListScorer).expansion.kernel
        ):
            raise ValueError("its reranker has no kernel")


def in_reach(proposals: list[Proposal], reach: float | None) -> list[Proposal]:
    if reach is None:
        return proposals
    if len(proposals[0].tags) > MAX_TOKENS:  # Its pieces would not agree on one intent.
        return proposals[:1]
    return [rival for rival in proposals if proposals[0].score - rival.score < reach]


def annotations_of(nbest: list[list[Proposal]]) -> list[list[Annotation]]:
    found = iter(concepts_of([proposal.tags for ranked in nbest for proposal in ranked]))
    return [[(next(found), proposal.intent) for proposal in ranked] for ranked in nbest]


def scores_of(nbest: list[list[Proposal]]) -> list[Floats]:
    return [np.array([proposal.score for proposal in ranked]) for ranked in nbest]
