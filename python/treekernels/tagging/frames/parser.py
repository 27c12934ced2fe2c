"""From an utterance to its intent and slots."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from treekernels import checks
from treekernels.batches import Floats, as_batch, as_list, items, take
from treekernels.kernels.string import SpectrumKernel
from treekernels.learners.base import check_part
from treekernels.learners.classifier import KernelClassifier
from treekernels.learners.svm.svc import SVC
from treekernels.learners.targets import weighted_mean
from treekernels.tagging.base import Tagger, best_with_margins
from treekernels.tagging.calibration.confidence import (
    Confidence,
    held_out,
)
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.composite import Composite, with_jobs, with_knowledge
from treekernels.tagging.concepts.intents import (
    IntentTagger,
    as_paths,
    distinct_tags,
    intent_scores,
    lower_words,
)
from treekernels.tagging.concepts.reranking import RerankingTagger
from treekernels.tagging.concepts.sequences import concepts_of, words_of
from treekernels.tagging.frames.parses import (
    FRAME_EVIDENCE,
    SLOT_EVIDENCE,
    Parses,
    evidence_of,
    marked,
)
from treekernels.tagging.frames.readings import Reading
from treekernels.tagging.frames.slots import Frame, taken_apart
from treekernels.tagging.frames.tokeniser import Tokeniser
from treekernels.tagging.taggers.chain import CRFTagger
from treekernels.tagging.taggers.generative import GenerativeTagger


class FrameParser(Composite):
    """Turns utterances into frames: `{"intent": ..., "slots": [...]}`.

    An utterance is a text or a list of tokens. It is tokenised as the training data was, so
    punctuation and capitals that those lack do no harm. A slot is `{"name": ..., "value": ...,
    "start": ..., "end": ...}`. Its value is in `words[start:end]`, where the words of a text are
    `text.split()`. Slots keep their order, and a name may recur.

    Parameters
    ----------
    tagger : tagger or None
        None is `RerankingTagger(CRFTagger())`, which chooses the intent and the slots together.
        Any other kind of tagger finds the slots on its own.
    intent : classifier or None
        It gets each utterance as a list of words in lower case. None is
        `SVC(SpectrumKernel(2, min_length=1), C=10)`.
    classes, similarity
        Word lists and word vectors for the tagger, as in `PerceptronTagger`.
    probability : bool
        Whether to learn confidences, which takes two to four times as long.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    tagger_ : the fitted tagger. If it chooses the intent, its `base_` holds the classifier too
    intent_ : the fitted classifier; None if all training frames have one intent
    intents_ : the intents that it knows
    """

    # A file of format version 1 has neither.
    tokeniser_: Tokeniser | None = None
    confidences_: tuple[Confidence, Confidence] | None = None  # Of frames, and of slots.

    def __init__(
        self,
        tagger: Any = None,
        *,
        intent: Any = None,
        classes: Mapping[str, Collection[str]] | None = None,
        similarity: Any = None,
        probability: bool = True,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.tagger = tagger
        self.intent = intent
        self.classes = classes
        self.similarity = similarity
        self.probability = probability
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _stored(self) -> tuple[str, ...]:
        """A first pass that holds the classifier stores it too."""
        own = () if self._joint_pass() else ("intent_",)
        return ("tagger_", *own, "intents_", "tokeniser_", "confidences_")

    def _joint_pass(self) -> IntentTagger | None:
        base = getattr(vars(self).get("tagger_"), "base_", None)
        return base if isinstance(base, IntentTagger) else None

    def _defaults(self) -> dict[str, Any]:
        intent = SVC(SpectrumKernel(2, min_length=1), C=10)
        return {"tagger": RerankingTagger(CRFTagger()), "intent": intent}

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `tagger__base__order` makes the first pass a `GenerativeTagger`."""
        if "tagger__base__order" in params and "tagger__base" not in params:
            tagger = params.get("tagger", self.tagger)
            if tagger is None or isinstance(getattr(tagger, "base", None), CRFTagger):
                params["tagger__base"] = GenerativeTagger()
        return super().set_params(**params)

    def fit(self, X: Any, y: Any) -> Self:
        """y holds a frame per utterance.

        A slot without `start` and `end`, or a `(name, value)` pair, is the first free place where
        its value occurs. In place of the slots, a list with a tag per word works too.
        """
        X, y = items(as_batch(X)), as_list(y)
        readings = [Reading(own, number) for number, own in enumerate(X)]
        intents, slots = taken_apart(y, readings)
        tagged = list(map(Reading.for_training, readings, slots))
        sentences, tags = [tokens for tokens, _ in tagged], [own for _, own in tagged]
        # The smaller fits come first, so that the full model is not in memory beside them.
        confidences = (
            self._calibrated(X, y) if checks.flag("probability", self.probability) else None
        )
        self.tagger_, self.intent_ = self._fitted_parts(sentences, tags, intents)
        self.intents_ = list(dict.fromkeys(intents))
        self.tokeniser_ = Tokeniser.of(list(map(words_of, sentences)), tags)
        self.confidences_ = confidences
        return self

    def predict(self, X: Any, *, details: bool = False) -> list[Frame]:
        """A frame per utterance, of plain values that `json.dumps` takes.

        With `details`, the frame and each slot have a `confidence`: the probability that it is
        wholly right, or None if the parser learned none. A slot also has `char_start` and
        `char_end`, so that it is `text[char_start:char_end]`.
        """
        readings = self._readings(X)
        is_judged = checks.flag("details", details) and self.confidences_ is not None
        parses = self._parse(readings, is_judged)
        frames = [
            {"intent": intent, "slots": [reading.slot(slot, details) for slot in slots]}
            for reading, intent, slots in zip(readings, parses.intents, parses.slots, strict=True)
        ]
        if details:
            self._add_confidences(frames, readings, parses)
        return frames

    def parse(self, utterance: Any, *, details: bool = False) -> Frame:
        """The frame of one utterance. `details` is as in `predict`."""
        return self.predict([utterance], details=details)[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of frames whose intent and slots are all right."""
        readings = self._readings(X)
        frames, _ = marked(readings, self._parse(readings, False), as_list(y))
        return weighted_mean(frames, sample_weight) if readings else 0.0

    def _fitted_parts(self, sentences: list[Any], tags: Any, intents: list[Any]) -> tuple[Any, Any]:
        [tagger] = with_knowledge([self._part("tagger")], self.classes, self.similarity)
        classifier, has_choice = self._part("intent"), len(set(intents)) > 1
        if not (isinstance(tagger, RerankingTagger) and isinstance(tagger.base, CRFTagger)):
            intent = (
                self._fitted(classifier, lower_words(sentences), intents) if has_choice else None
            )
            return self._fitted(tagger, sentences, tags), intent
        joint = with_jobs(clone(tagger), self.n_jobs, self.verbose)
        joint._fit(IntentTagger(joint._first_pass(), classifier), sentences, tags, intents)
        fitted = joint.set_params(n_jobs=tagger.n_jobs, verbose=tagger.verbose)
        return fitted, joint.base_.intent_

    def _calibrated(self, X: list[Any], y: list[Any]) -> tuple[Confidence, Confidence]:
        plain = copy.copy(self).set_params(probability=False)
        frames, slots = [np.empty((0, FRAME_EVIDENCE))], [np.empty((0, SLOT_EVIDENCE))]
        right_frames, right_slots = [], []
        for model, rows in held_out(len(X), lambda rows: plain.fit(take(X, rows), take(y, rows))):
            readings = model._readings(take(X, rows))
            parses = model._parse(readings, True)
            evidence, marks = (
                model._evidence(readings, parses),
                marked(readings, parses, take(y, rows)),
            )
            frames.append(evidence[0])
            slots.append(evidence[1])
            right_frames += marks[0]
            right_slots += marks[1]
        return Confidence.learn(np.vstack(frames), right_frames), Confidence.learn(
            np.vstack(slots), right_slots
        )

    def _readings(self, X: Any) -> list[Reading]:
        check_is_fitted(self, "tagger_")
        return [Reading(own, at, self.tokeniser_) for at, own in enumerate(items(as_batch(X)))]

    def _parse(self, readings: list[Reading], with_margins: bool) -> Parses:
        sentences = [own.tokens for own in readings]
        tagger, margins = with_jobs(self.tagger_, self.n_jobs, self.verbose), []
        if self._joint_pass():
            tokens = [own for batch in tagger._sentences(sentences) for own in batch.tokens()]
            tags, intents = [], []
            for proposals in tagger._reranked(tokens, is_whole=with_margins):
                tags.append(proposals[0].tags)
                intents.append(proposals[0].intent)
                if with_margins:
                    leads = best_with_margins(*as_paths([distinct_tags(proposals)]))[1]
                    margins.append(leads / tagger.base_weight_)
        else:
            intents = self._intents(sentences)
            if with_margins and isinstance(tagger, Tagger):
                tags, margins = tagger._with_margins(sentences)
            else:  # A tagger of the user's own has no margins.
                tags = tagger.predict(sentences)
                margins = [np.zeros(len(own)) for own in sentences if with_margins]
        return Parses(intents, concepts_of(Tags.of(tags)), margins)

    def _intents(self, sentences: list[Any]) -> list[Any]:
        if self.intent_ is None or not sentences:
            return self.intents_ * len(sentences)
        found = with_jobs(self.intent_, self.n_jobs).predict(lower_words(sentences))
        return list(np.asarray(found).tolist())

    def _add_confidences(
        self, frames: list[Frame], readings: list[Reading], parses: Parses
    ) -> None:
        if self.confidences_ is None:
            for answer in [*frames, *(slot for frame in frames for slot in frame["slots"])]:
                answer["confidence"] = None
            return
        evidence = self._evidence(readings, parses)
        of_frames, of_slots = map(iter, map(Confidence.of, self.confidences_, evidence))
        for frame, value in zip(frames, of_frames, strict=True):
            for slot in frame["slots"]:
                slot["confidence"] = next(of_slots)
            # A frame is right only if each of its slots is.
            frame["confidence"] = min([value, *(slot["confidence"] for slot in frame["slots"])])

    def _evidence(self, readings: list[Reading], parses: Parses) -> tuple[Floats, Floats]:
        assert self.tokeniser_ is not None
        sentences = [own.tokens for own in readings]
        scores = intent_scores(with_jobs(self.intent_, self.n_jobs), self.intents_, sentences)
        return evidence_of(readings, parses, scores, self.intents_, self.tokeniser_)

    def _check_loaded(self) -> None:
        check_part(self.tagger_, Tagger)
        if joint := self._joint_pass():
            self.intent_ = joint.intent_
        if len(check_part(self.intents_, list)) != 1 or self.intent_ is not None:
            check_part(self.intent_, KernelClassifier)
        if self.tokeniser_ is not None or self.confidences_ is not None:
            check_part(self.tokeniser_, Tokeniser)
        if self.confidences_ is not None:
            for own, width in zip(self.confidences_, (FRAME_EVIDENCE, SLOT_EVIDENCE), strict=True):
                check_part(own, Confidence).check(width)
