"""Chunks with the probability that they are right."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treekernels import _core
from treekernels.batches import Floats, as_batch, items, take
from treekernels.learners.base import check_part
from treekernels.tagging.base import TaggedSentences, Tagger
from treekernels.tagging.calibration.confidence import (
    CHUNK_EVIDENCE,
    Confidence,
    chunk_evidence,
    held_out,
)
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.composite import Composite, with_jobs, with_knowledge
from treekernels.tagging.concepts.sequences import Concept, concepts_of, words_of
from treekernels.tagging.taggers.chain import CRFTagger


class CalibratedTagger(Composite, Tagger):
    """A tagger that also says how likely each chunk is to be right, in type and extent.

    It learns that from a second fit on four fifths of the data, or from three if those are few.

    Parameters
    ----------
    tagger : tagger or None
        None is `CRFTagger()`.
    classes, similarity
        Word lists and word vectors for the tagger, as in `PerceptronTagger`.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    tagger_ : the tagger, fitted on all the data
    """

    _stored = (*Tagger._stored, "tagger_", "confidence_")

    def __init__(
        self,
        tagger: Any = None,
        *,
        classes: Mapping[str, Collection[str]] | None = None,
        similarity: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.tagger = tagger
        self.classes = classes
        self.similarity = similarity
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _defaults(self) -> dict[str, Any]:
        return {"tagger": CRFTagger()}

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        if not isinstance(tagger := self._part("tagger"), Tagger):
            raise TypeError(f"tagger must be a tagger, such as CRFTagger(), not {tagger!r}")
        [tagger] = with_knowledge([tagger], self.classes, self.similarity)
        data = TaggedSentences.of(X := items(as_batch(X)), y)
        y = data.tags.lists()
        fitted = self._fitted(tagger, X, y)
        evidence, is_right = [np.empty((0, CHUNK_EVIDENCE))], []
        for model, rows in held_out(len(X), lambda r: self._fitted(tagger, take(X, r), take(y, r))):
            found, own = self._judged(model, take(X, rows))
            evidence.append(own)
            for ours, gold in zip(found, self._chunks(take(y, rows), model), strict=True):
                is_right += [chunk in gold for chunk in ours]
        self.tagger_, self.confidence_ = fitted, Confidence.learn(np.vstack(evidence), is_right)
        self.n_columns_, self.scheme_ = fitted.n_columns_, fitted.scheme_
        return self

    def chunks(self, X: Any) -> list[list[dict[str, Any]]]:
        """Each sentence's chunks, with `name`, `value`, `start`, `end` and `confidence`.

        The value is `words[start:end]`, joined by spaces. A run of one plain tag is one chunk.
        """
        check_is_fitted(self)
        X = items(as_batch(X))
        found, evidence = self._judged(self.tagger_, X)
        confidences = iter(self.confidence_.of(evidence))
        return [
            [chunk.as_slot(words) | {"confidence": next(confidences)} for chunk in own]
            for words, own in zip(map(words_of, X), found, strict=True)
        ]

    @staticmethod
    def _chunks(tags: list[list[str]], tagger: Tagger) -> list[list[Concept]]:
        return concepts_of(Tags.of(tags), are_chunks=tagger.scheme_ is not None)

    def _judged(self, tagger: Tagger, X: Any) -> tuple[list[list[Concept]], Floats]:
        tags, margins = with_jobs(tagger, self.n_jobs)._with_margins(X)
        found = self._chunks(tags, tagger)
        return found, chunk_evidence(margins, found)

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        tagger: Tagger = with_jobs(self.tagger_, self.n_jobs)
        return tagger._tag(sentences, with_margins, run)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        check_part(self.confidence_, Confidence).check(CHUNK_EVIDENCE)
        if check_part(self.tagger_, Tagger).n_columns_ != self.n_columns_:
            raise ValueError("its tagger does not fit it")
