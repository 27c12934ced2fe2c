"""From an utterance to its intent and slots."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any, Self

import numpy as np

from treekernels import checks
from treekernels.batches import Indices, as_batch, as_list, items, take
from treekernels.kernels.string import SpectrumKernel
from treekernels.learners.svm.svc import SVC
from treekernels.learners.targets import weighted_mean
from treekernels.parameters import parameters
from treekernels.tagging.concepts.sequences import Concept, words_of
from treekernels.tagging.frames.readings import Reading
from treekernels.tagging.frames.slots import Frame, taken_apart
from treekernels.tagging.scorers.frames import FRAME_EVIDENCE, SLOT_EVIDENCE, FrameScorer, Parses
from treekernels.tagging.tagged import TaggedSentences, Tokens, width_of
from treekernels.tagging.taggers.base import Classes, SentenceEstimator
from treekernels.tagging.taggers.calibrated import held_out, learn_confidence
from treekernels.tagging.taggers.chain import CRFTagger
from treekernels.tagging.taggers.composite import (
    Composite,
    clone_with_jobs,
    scorer_of,
    trial_of,
    with_bonus,
    with_knowledge,
)
from treekernels.tagging.taggers.generative import GenerativeTagger
from treekernels.tagging.taggers.intents import IntentTagger, fit_intents
from treekernels.tagging.taggers.recall import Recall, bonus_for
from treekernels.tagging.taggers.reranking import RerankingTagger
from treekernels.tagging.texts.tokeniser import Tokeniser
from treekernels.tagging.texts.training import tagged_texts
from treekernels.tagging.words.context import EmbeddingModel, embedding_once

# Of one held-out part. Nonsense makes up the number.
_LEAST_MISTAKES = 5


@parameters
class FrameParser(Composite, SentenceEstimator[FrameScorer]):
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
    recall, classes, similarity, embedding
        For the tagger, as in `PerceptronTagger`.
    probability : bool
        Whether to learn confidences, which takes two to four times as long.
    n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    tagger_ : the fitted tagger. If it chooses the intent, its `base_` holds the classifier too
    intent_ : the fitted classifier; None if all training frames have one intent

    Examples
    --------
    >>> frames = [
    ...     {"intent": "fly", "slots": [("to", "oslo")]},
    ...     {"intent": "play", "slots": [("genre", "jazz")]},
    ... ]
    >>> parser = tk.FrameParser().fit(["fly to oslo", "play some jazz"], frames)
    >>> frame = parser.parse("Fly to Rome!")
    >>> frame["intent"], [(slot["name"], slot["value"]) for slot in frame["slots"]]
    ('fly', [('to', 'Rome')])
    """

    _stored = ("scorer_", "tagger_", "intent_")
    _scorer_class = FrameScorer

    tagger: Any = None
    _: KW_ONLY
    intent: Any = None
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    embedding: EmbeddingModel = None
    probability: bool = True
    n_jobs: int | None = None
    verbose: bool = False

    @property
    def intents_(self) -> list[Hashable]:
        """The intents that it knows."""
        return self._scorer().intents.labels

    @property
    def recall_(self) -> float:
        """The bonus that each slot gets."""
        return self._scorer().tagger.bonus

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

    @embedding_once()
    def fit(self, X: Any, y: Any) -> Self:
        """Learns from utterances, and a frame for each.

        A slot's place is given by `start` and `end`, or by `char_start` and `char_end`. Without
        one, as in a `(name, value)` pair, it is the first free place where its value occurs, in
        the same case if it can be. In place of the slots, a list with a tag per word works too.
        """
        X = items(as_batch(X))
        readings = [Reading(utterance, number) for number, utterance in enumerate(X)]
        intents, slots = taken_apart(as_list(y), readings)
        tagged, tokeniser = _tagged(X, readings, slots)
        data = TaggedSentences.of([tokens for tokens, _ in tagged], [tags for _, tags in tagged])
        [tagger] = with_knowledge([self._part("tagger")], self)
        bonus = bonus_for(self.recall, data, trial_of(tagger, self.n_jobs))
        fit_parts = partial(self._fitted_parts, with_bonus(tagger, bonus), tokeniser)

        def fit(rows: Indices) -> FrameScorer:
            return fit_parts(take(tagged, rows), take(intents, rows))[2]

        confidences = None
        # The smaller fits come first, so that the full model is not in memory beside them.
        if checks.flag("probability", self.probability):
            evidence = [(np.empty((0, FRAME_EVIDENCE)), np.empty((0, SLOT_EVIDENCE)))]
            verdicts = []
            for scorer, rows in held_out(len(X), fit):
                parses = (scorer := scorer.using(self.n_jobs))._parse(take(X, rows), True)
                evidence.append(scorer._evidence(parses))
                verdicts += (new := _verdicts(parses, take(intents, rows), take(slots, rows)))
                # Without mistakes, as on templates, it would learn to be sure of anything.
                if (lacking := _LEAST_MISTAKES - sum(not right for right, _ in new)) > 0:
                    nonsense = [_garbled(tagged[row][0]) for row in rows[:lacking]]
                    evidence.append(scorer._evidence(parses := scorer._parse(nonsense, True)))
                    verdicts += [(False, [False] * len(found)) for found in parses.slots]
                del scorer
            of_frames, of_slots = map(np.vstack, zip(*evidence, strict=True))
            confidences = (
                learn_confidence(of_frames, [is_right for is_right, _ in verdicts]),
                learn_confidence(of_slots, [one for _, are_right in verdicts for one in are_right]),
            )
        self.tagger_, self.intent_, scorer = fit_parts(tagged, intents)
        self.scorer_ = replace(scorer, confidences=confidences)
        return self

    def predict(self, X: Any, *, details: bool = False) -> list[Frame]:
        """A frame per utterance, of plain values that `json.dumps` takes.

        With `details`, the frame and each slot have a `confidence`: the probability that it is
        wholly right, or None if the parser learned none. A slot also has `char_start` and
        `char_end`, so that it is `text[char_start:char_end]`.
        """
        return self._scorer().predict(X, details=details)

    def parse(self, utterance: Any, *, details: bool = False) -> Frame:
        """The frame of one utterance. `details` is as in `predict`."""
        return self._scorer().parse(utterance, details=details)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of frames whose intent and slots are all right."""
        parses = self._scorer()._parse(X, with_margins=False)
        verdicts = _verdicts(parses, *taken_apart(as_list(y), parses.readings))
        are_right = [is_right for is_right, _ in verdicts]
        return weighted_mean(are_right, sample_weight) if verdicts else 0.0

    def _fitted_parts(
        self,
        tagger: Any,
        tokeniser: Tokeniser,
        tagged: list[tuple[Tokens, list[str]]],
        intents: list[Hashable],
    ) -> tuple[Any, Any, FrameScorer]:
        """The tagger, the classifier, and their scorer."""
        X, y = [tokens for tokens, _ in tagged], [tags for _, tags in tagged]
        if isinstance(tagger, RerankingTagger) and isinstance(tagger.base, CRFTagger):
            joint = clone_with_jobs(tagger, self.n_jobs, self.verbose)
            base = IntentTagger(joint._first_pass(), self._part("intent"))
            joint._fit_behind(base, TaggedSentences.of(X, y), joint.recall, intents)
            tagger = joint.set_params(n_jobs=tagger.n_jobs, verbose=tagger.verbose)
            classifier, first_pass = joint.base_.intent_, joint.scorer_.base
            known, held = first_pass.intents, first_pass.held_rows
        else:
            classifier, known, held = fit_intents(self, self._part("intent"), X, intents)
            tagger = self._fitted(tagger, X, y)
        scorer, tokeniser = (
            scorer_of(tagger, width_of(X)),
            tokeniser.having_seen([*map(words_of, X)], y),
        )
        held = np.union1d(held, scorer.held_rows)
        return tagger, classifier, FrameScorer(scorer, known, tokeniser, held_rows=held)


def _tagged(
    X: list[Any], readings: list[Reading], slots: list[list[Concept]]
) -> tuple[list[tuple[Tokens, list[str]]], Tokeniser]:
    """Each utterance's tokens and tags, and a tokeniser that cuts words as the texts need."""
    rows = [row for row, utterance in enumerate(X) if isinstance(utterance, str)]
    *of_texts, tokeniser = tagged_texts([readings[row].joined for row in rows], take(slots, rows))
    known = dict(zip(rows, zip(*of_texts, strict=True), strict=True))
    tagged = [known.get(row) or readings[row].for_training(slots[row]) for row in range(len(X))]
    return tagged, tokeniser


def _garbled(tokens: Tokens) -> list[Any]:
    """As many words, none of which a parser knows."""
    return [f"zq{x}qz" if isinstance(x, str) else (f"zq{x[0]}qz", *x[1:]) for x in tokens]


def _verdicts(
    parses: Parses, intents: list[Hashable], slots: list[list[Concept]]
) -> list[tuple[bool, list[bool]]]:
    """Whether each frame is right, and each of its slots."""
    verdicts = []
    for reading, intent, found, gold_intent, gold in zip(*parses[:3], intents, slots, strict=True):
        ours = [reading.without_marks(reading.over_pieces(concept)) for concept in found]
        right = list(map(reading.without_marks, gold))
        verdicts.append((intent == gold_intent and ours == right, [slot in right for slot in ours]))
    return verdicts
