"""The scorers of the taggers that weigh the features of templates."""

from dataclasses import field
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.lazy import Lazy
from treekernels.memory import check_memory
from treekernels.parameters import parameters
from treekernels.scoring.expansion import Coefficients, are_finite, for_core
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.scorers.base import NBestScorer, Paths, Tagged, TagScorer, decoded_paths
from treekernels.tagging.words.classes import WordClasses
from treekernels.tagging.words.context import ContextWeights
from treekernels.tagging.words.lexicon import Lexicon
from treekernels.tagging.words.templates import FeatureSet

# The part of an SVM's margin that is worth about 1 in log-odds.
_MARGIN_UNIT = 0.1


@parameters
class FeatureScorer(TagScorer):
    lexicon: Lexicon
    known: FeatureSet
    tags: list[str]

    def _check_loaded(self) -> None:
        super()._check_loaded()
        width = self.n_columns + checks.part(self.lexicon, Lexicon).width
        if checks.part(self.known, FeatureSet).width != width:
            raise ValueError("its templates do not fit its columns")
        if not self.tags or not all(isinstance(tag, str) for tag in self.tags):
            raise ValueError("its tags are malformed")


@parameters
class ChainScorer(FeatureScorer, NBestScorer):
    """That of a CRF or a perceptron. Most weights are 0, so it holds the others by their places.

    Its table has three rows for each dimension of the word vectors, and then one for each feature.
    """

    places: NDArray[np.integer[Any]]  # Flat indices in rows × tags.
    weights: NDArray[np.float32]
    transitions: Floats  # Earlier × later tag, and last the sentence's ends; −∞ forbids.
    has_classes: bool  # Whether the lexicon's first lists are the user's.
    unit: float = 1.0  # The score that is worth about 1 in log-odds.
    context: ContextWeights | None = None
    _chain: Lazy[_core.Chain] = field(default_factory=Lazy, init=False)

    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths:
        found = self._chain.get(self._built).best_paths(*self._read(sentences, run), count, run)
        return decoded_paths(self.tags, sentences, *found)

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        ids, margins = self._chain.get(self._built).tag(
            *self._read(sentences, run), with_margins, run
        )
        return Tags(self.tags, ids, sentences.starts()), margins

    def _read(
        self, sentences: _core.Sentences, run: _core.Run
    ) -> tuple[_core.Sentences, NDArray[np.float32], Floats]:
        bonuses = self._bonuses(self.tags, "BS", self.unit)[None]
        if self.context is not None:
            bonuses = bonuses + self.context.scores(sentences, run)
        return self.lexicon.extended(sentences), self.lexicon.matrix(sentences), bonuses

    def _word_classes(self) -> WordClasses:
        return self.lexicon.finders[0] if self.has_classes else WordClasses({})

    def _built(self) -> _core.Chain:
        rows = 3 * self.lexicon.dimensions + len(self.known.encoder)
        check_memory(count := rows * len(self.tags), "its table of weights")
        dense = np.zeros(count, np.float32)
        dense[self.places] = self.weights
        return _core.Chain(self.known.encoder, dense, self.transitions.ravel())

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if not (
            self.transitions.shape == (len(self.tags) + 1,) * 2
            and (self.transitions < np.inf).all()
            and np.isfinite(self.weights).all()
            and len(self.lexicon.finders) >= checks.flag("has_classes", self.has_classes)
        ):
            raise ValueError("its weights do not fit its tags")
        if self.context is not None and len(
            checks.part(self.context, ContextWeights).groups
        ) != len(self.tags):
            raise ValueError("its weights for the embedding do not fit its tags")
        checks.positive("unit", self.unit)
        self._chain.get(self._built)


@parameters
class TokenScorer(FeatureScorer):
    """That of `SVMTagger`. Its table is built from the support tokens when it is first used."""

    features: NDArray[np.uint32]  # Support × templates.
    coefficients: Coefficients  # Outputs × support.
    intercept: Floats
    degree: int
    is_pairwise: bool
    beam: int
    _classifier: Lazy[_core.TokenClassifier] = field(default_factory=Lazy, init=False)

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        classifier = self._classifier.get(lambda: self._built(run))
        extended = self.lexicon.extended(sentences)
        # It decides token by token, so each token of a chunk gets the bonus.
        bonuses = self._bonuses(self.tags, "BIES", _MARGIN_UNIT)
        ids, margins = classifier.tag(extended, bonuses, self.known.is_backward, self.beam, run)
        return Tags(self.tags, ids, sentences.starts()), margins

    def _built(self, run: _core.Run) -> _core.TokenClassifier:
        changes = {"coefficients": for_core(self.coefficients)}
        return _core.TokenClassifier(
            self.known.encoder, SimpleNamespace(**vars(self) | changes), run
        )

    def _check_loaded(self) -> None:
        super()._check_loaded()
        checks.count("degree", self.degree)
        checks.count("beam", self.beam)
        count = len(self.tags)
        outputs = count * (count - 1) // 2 if self.is_pairwise else count
        if not (
            self.features.shape[1:] == (self.known.template_count,)
            and (self.features < len(self.known.encoder)).all()
            and self.coefficients.shape == (outputs, len(self.features))
            and self.intercept.shape == (outputs,)
            and are_finite(self.coefficients)
            and np.isfinite(self.intercept).all()
        ):
            raise ValueError("its coefficients do not fit its features and tags")
