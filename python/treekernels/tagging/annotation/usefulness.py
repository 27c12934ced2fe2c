"""Which examples are most worth annotating."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Batch, Floats, Indices, items
from treekernels.tagging.annotation.diversity import diverse_batch
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.concepts.sequences import words_of
from treekernels.tagging.scorers.base import SentenceScorer, TagScorer
from treekernels.tagging.scorers.frames import FrameScorer
from treekernels.tagging.tagged import Tokens
from treekernels.tagging.texts.offsets import peek_for_texts

STRATEGIES = ("margin", "vote_entropy", "f_complement", "confidence")
COMMITTEE_STRATEGIES = ("vote_entropy", "f_complement")


def most_useful(model: Any, committee: list[Any], pool: Batch, strategy: str, n: int) -> Indices:
    """`model` is a classifier, or the scorer of a tagger or a frame parser.

    A sentence's doubt counts per word, since words are what annotation costs.
    """
    if isinstance(model, TagScorer) and peek_for_texts(texts := items(pool))[1]:
        pool = model._read_texts(texts)[0].words()
    if not isinstance(model, SentenceScorer):
        doubts = _classifier_doubts(model, committee, pool, strategy)
    elif strategy in COMMITTEE_STRATEGIES:
        doubts = _disagreement(committee, items(pool), strategy)
    else:
        by_margin = strategy == "margin" and isinstance(model, TagScorer)
        by_token = _margin_doubts if by_margin else _expected_errors
        return diverse_batch(list(map(words_of, items(pool))), by_token(model, items(pool)), n)
    return np.argsort(-doubts, kind="stable")[:n]


def _classifier_doubts(model: Any, committee: list[Any], pool: Batch, strategy: str) -> Floats:
    if strategy != "margin":
        return _entropy(np.array([member.predict(pool) for member in committee]))
    scores = getattr(model, "decision_function", None) or model.predict_proba
    decisions = np.asarray(scores(pool))
    if decisions.ndim == 1:
        return np.asarray(-np.abs(decisions))
    return np.asarray(-np.diff(np.sort(decisions)[:, -2:])[:, 0])


def _margin_doubts(tagger: Any, pool: list[Tokens]) -> Floats:
    margins = np.concatenate([np.empty(0), *tagger._with_margins(pool)[1]]).clip(0, 1e300)
    # Learners differ in the unit of their margins, so the pool's typical one sets it.
    return np.asarray(np.exp(-3 * margins / max(1e-9, np.median(margins) if len(margins) else 1)))


def _expected_errors(model: Any, pool: list[Tokens]) -> Floats:
    """The chance that a chunk or a frame is wrong, shared among its words."""
    doubts = [np.zeros(len(words_of(sentence))) for sentence in pool]
    if isinstance(model, FrameScorer):
        for shares, frame in zip(doubts, model.predict(pool, details=True), strict=True):
            shares[:] = (1 - frame["confidence"]) / max(1, len(shares))
    else:
        for shares, chunks in zip(doubts, model.chunks(pool), strict=True):
            for chunk in chunks:
                words = shares[chunk["start"] : chunk["end"]]
                words[:] = (1 - chunk["confidence"]) / len(words)
    return np.concatenate([np.empty(0), *doubts])


def _disagreement(committee: list[Any], pool: list[Tokens], strategy: str) -> Floats:
    lengths = np.array([len(sentence) for sentence in pool], np.intp)
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)
    outputs = [Tags.of(member.predict(pool)) for member in committee]
    if strategy == "f_complement":
        return _f_complement(outputs, sentence_of, len(lengths))
    doubts = _entropy(np.array([tags.flat() for tags in outputs]))
    return np.asarray(np.bincount(sentence_of, doubts, len(lengths)) / lengths.clip(min=1))


def _entropy(ballots: NDArray[Any]) -> Floats:
    """Of each column's votes."""
    shares = np.array([(ballots == ballot).mean(axis=0) for ballot in ballots])
    return np.asarray(-np.log(shares).mean(axis=0))


def _f_complement(outputs: list[Tags], sentence_of: Indices, count: int) -> Floats:
    """Σ (1 − F1) over the pairs of members. Two that find no chunk agree."""
    total = np.zeros(count)
    for ours, theirs in combinations([Chunks(tags).spans() for tags in outputs], 2):
        disputed, found = (
            np.bincount(sentence_of[[first for _, first, _ in spans]], minlength=count)
            for spans in (ours ^ theirs, [*ours, *theirs])
        )
        total += disputed / found.clip(min=1)
    return total
