"""Taggers that score whole tag sequences by features and tag bigrams."""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from treekernels import _core, checks
from treekernels.parameters import parameters
from treekernels.running import PERCENT_ONLY, running
from treekernels.tagging.chunks.schemes import allowed_transitions, split_tags
from treekernels.tagging.scorers.features import ChainScorer
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.base import Classes, ListTagger
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.words.context import (
    ContextWeights,
    EmbeddingModel,
    fitted_embedding,
    standardise,
    word_vectors,
)
from treekernels.tagging.words.lexicon import Lexicon
from treekernels.tagging.words.templates import FeatureSet, Templates, parse_templates

_WORD_TEMPLATES = (
    "F:-2..2:0:lower F:-1,1:0:lower/F:0:0:lower F:0:0:shape F:0:0:lower:suffix2 F:0:0:lower:suffix3"
)
# Words alone must also say what a column of tags would.
_WORD_ONLY_TEMPLATES = (
    "F:-1,1:0:shape F:-1,1:0:lower:suffix3 F:0:0:suffix1 F:0:0:lower:prefix3 F:0:0:lower:suffix4"
)
_COLUMN_TEMPLATES = (
    "F:-2..2:{0} F:-2:{0}/F:-1:{0} F:-1,1:{0}/F:0:{0} F:1:{0}/F:2:{0} "
    "F:-2:{0}/F:-1:{0}/F:0:{0} F:-1:{0}/F:0:{0}/F:1:{0} F:0:{0}/F:1:{0}/F:2:{0} "
    "F:0:0:lower/F:-1..1:{0}"
)

# The CRF is regularised, so it gains from more features. The perceptron does not.
_CRF_WORD_TEMPLATES = (
    "F:-2:0:lower/F:-1:0:lower F:1:0:lower/F:2:0:lower F:-1,1:0:shape F:-1,1:0:lower:suffix3 "
    "F:0:0:lower:prefix3 F:0:0:lower:suffix4"
)
_CRF_WORD_ONLY_TEMPLATES = "F:-4,-3,3,4:0:lower F:-1:0:lower/F:1:0:lower F:-1,1:0:shape/F:0:0:shape"
_CRF_COLUMN_TEMPLATES = (
    "F:-3,3:{0} F:-1:{0}/F:1:{0} F:-1,1:0:lower/F:0:{0} F:-1:0:lower/F:-1:{0} F:1:0:lower/F:1:{0} "
    "F:-1:0:lower/F:0:{0}/F:1:{0} F:-1:{0}/F:0:0:lower/F:1:{0} F:-1:{0}/F:0:{0}/F:1:0:lower"
)
_CONTEXT_RATE = 4.5  # The step for an embedding's vectors, beside a feature's.
# A CRF is as accurate without a large corpus's lone conjunctions, and without tiny weights.
_LARGE_CORPUS, _LEAST_WEIGHT = 50_000, 0.03
_PERCEPTRON_UNIT = 2.0  # Its score that is worth about 1 in log-odds.
_HIDDEN = 2**32 - 1


class _Likelihood(NamedTuple):
    """The core's `Rule::Likelihood` says what these are."""

    seed: int
    token_dropout: float
    rate: float = 0.09
    dropout: float = 0.2
    sharing: float = 0.45
    margin: float = 2.0


def _for_width(width: int, always: str, word_only: str, per_column: str) -> str:
    others = [per_column.format(column) for column in range(1, width)]
    return " ".join([always, *(others or [word_only])])


@parameters
class ChainTagger(ListTagger[ChainScorer], ABC):
    """It learns chunks as IOBES, considers valid sequences only, and finds the best by Viterbi."""

    _scorer_class = ChainScorer

    features: str | None = None
    _: KW_ONLY
    epochs: int = 10
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    embedding: EmbeddingModel = None
    random_state: int | None = 0
    n_jobs: int | None = None
    verbose: bool = False

    @abstractmethod
    def _default_templates(self, width: int) -> str: ...

    @abstractmethod
    def _lexicon(self, data: TaggedSentences) -> tuple[Lexicon, _core.Sentences]:
        """Also gives the training set with the lexicon's columns."""

    @abstractmethod
    def _likelihood(self, random: RandomState) -> _Likelihood | None:
        """None trains a perceptron."""

    def _templates(self, width: int) -> str:
        return self._default_templates(width) if self.features is None else self.features

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        lexicon, sentences = self._lexicon(data)
        text = lexicon.templates(self._templates(data.width), data.width)
        templates = parse_templates(text, width := data.width + lexicon.width)
        if any(view is None for atoms in templates.conjunctions for view, _ in atoms):
            name = type(self).__name__
            raise ValueError(f"{name} takes no T templates: it always weighs tag bigrams")
        tags = data.tags_in("IOBES")
        # A sentence of any length needs a valid sequence, so some tag must stand alone.
        if data.scheme and all(part and part[0] != "S" for part in split_tags(tags.names)):
            tags = replace(tags, names=[*tags.names, "O"])
        allowed = allowed_transitions(tags.names, data.scheme and "IOBES")
        random, epochs = check_random_state(self.random_state), checks.count("epochs", self.epochs)
        order = np.concatenate([random.permutation(len(tags.starts) - 1) for _ in range(epochs)])

        groups, vectors = _groups(tags.names, data.scheme), np.empty((len(tags.ids), 0), np.float32)
        if embedding := fitted_embedding(self.embedding):
            with running(self.n_jobs) as run:
                vectors = word_vectors(embedding, data.sentences, run, self.verbose)
            mean, factor = standardise(vectors)

        bar = {"total": len(order), "desc": "training", "bar_format": PERCENT_ONLY}
        with running(self.n_jobs, self.verbose, **bar) as run:
            ids = tags.ids.astype(np.uint32)
            encoder, features = _core.Encoder.fit(templates, sentences, ids, run)
            if (likelihood := self._likelihood(random)) and len(ids) > _LARGE_CORPUS:
                _hide_lone_conjunctions(features, templates)
            used, weights, transitions, of_context = _core.Chain.train(
                (encoder, features, lexicon.matrix(sentences)),
                (vectors, _CONTEXT_RATE),
                (sentences, ids, groups.tolist()),
                order.astype(np.uintp),
                np.where(allowed, 0, -np.inf).ravel().tolist(),
                likelihood,
                run,
            )
        of_vectors, of_features = np.split(
            weights.reshape(-1, len(tags.names)), [3 * lexicon.dimensions]
        )
        if likelihood:
            of_features[np.abs(of_features) < _LEAST_WEIGHT] = 0
        kept = np.flatnonzero(of_features.any(axis=1))
        known, sorting = FeatureSet.of((text, width, False), encoder, features, used[kept])
        weights = np.vstack([of_vectors, of_features[kept[sorting]]]).ravel()
        places = np.flatnonzero(weights)
        places = places.astype(np.min_scalar_type(len(weights)))
        weights, transitions = weights[places], transitions.reshape(allowed.shape)
        model = known, tags.names, places, weights, transitions, bool(self.classes)
        unit = 1.0 if likelihood else _PERCEPTRON_UNIT
        context = None
        if embedding:
            of_context = factor * of_context.reshape(-1, len(mean))
            context = ContextWeights(embedding, mean, of_context, groups)
        self.scorer_ = ChainScorer(
            data.width, data.scheme, lexicon, *model, unit, context, bonus=bonus
        )


def _groups(names: list[str], scheme: str | None) -> NDArray[np.uint32]:
    """For each tag, a number for its type and one for its role. Other tags are a type each."""
    parts = split_tags(names) if scheme else [None] * len(names)
    keys = [
        (f"type{part[1]}", part[0]) if part else (f"tag {name}", "O")
        for name, part in zip(names, parts, strict=True)
    ]
    return np.unique(keys, return_inverse=True)[1].reshape(-1, 2).astype(np.uint32)


def _hide_lone_conjunctions(features: NDArray[np.uint32], templates: Templates) -> None:
    """Those that occur once are half of all features, and seldom occur again."""
    is_lone = np.bincount(features) == 1
    by_template = features.reshape(-1, len(templates.conjunctions)).T
    for column, atoms in zip(by_template, templates.conjunctions, strict=True):
        if len(atoms) > 1:
            column[is_lone[column]] = _HIDDEN


class PerceptronTagger(ChainTagger):
    """The averaged structured perceptron (Collins 2002), and the fastest tagger.

    It scores whole tag sequences by features and tag bigrams, and finds the best by Viterbi.

    Parameters
    ----------
    features : str or None
        Templates without `T`. None suits words, with any further columns such as parts of speech.
    epochs : int
    recall : "auto" or float
        A bonus for each chunk, roughly in log-odds, which finds more of them at a lower precision.
        "auto" chooses it by F1 on held-out sentences, if chunks cover under a third of the tokens.
    classes : mapping or None
        Lists of words or phrases, by name: `{"city": ["boston", "new york"]}`.
    similarity : WordSimilarity or None
        The vectors of each word and its two neighbours become features.
    embedding : a name on the Hugging Face hub, a folder, or None
        The model of `encoders.Embedding`. The vector that it gives each word in its sentence
        becomes features. It needs the `embed` extra.
    random_state : int or None
        For the order of the sentences.
    n_jobs, verbose
        As in `SVC`. Training uses one thread.
    """

    def _default_templates(self, width: int) -> str:
        return _for_width(width, _WORD_TEMPLATES, _WORD_ONLY_TEMPLATES, _COLUMN_TEMPLATES)

    def _lexicon(self, data: TaggedSentences) -> tuple[Lexicon, _core.Sentences]:
        lexicon = Lexicon.of(self.classes, self.similarity)
        return lexicon, lexicon.extended(data.sentences)

    def _likelihood(self, random: RandomState) -> None:
        return None


class CRFTagger(ChainTagger):
    """A conditional random field (Lafferty et al. 2001), and the most accurate single tagger.

    Beside its templates, it sees whether a phrase was a chunk in training, and how rare a word was.

    Parameters
    ----------
    features, epochs, recall, classes, similarity, embedding, random_state, n_jobs, verbose
        As in `PerceptronTagger`.

    Examples
    --------
    >>> texts = ["I live in Paris.", "We flew to New York.", "No news today."]
    >>> tagger = tk.CRFTagger().fit(texts, [[(10, 15, "city")], [(11, 19, "city")], []])
    >>> tagger.spans(["They live in Paris!"])
    [[{'name': 'city', 'value': 'Paris', 'char_start': 13, 'char_end': 18}]]
    """

    def _default_templates(self, width: int) -> str:
        more = _for_width(
            width, _CRF_WORD_TEMPLATES, _CRF_WORD_ONLY_TEMPLATES, _CRF_COLUMN_TEMPLATES
        )
        return (
            f"{_for_width(width, _WORD_TEMPLATES, _WORD_ONLY_TEMPLATES, _COLUMN_TEMPLATES)} {more}"
        )

    def _lexicon(self, data: TaggedSentences) -> tuple[Lexicon, _core.Sentences]:
        return Lexicon.of(self.classes, self.similarity).remembering(data)

    def _likelihood(self, random: RandomState) -> _Likelihood:
        return _Likelihood(int(random.randint(2**31)), 0.0 if self.embedding is None else 0.15)
