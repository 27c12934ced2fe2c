"""Tagging with the averaged structured perceptron (Collins 2002)."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.learners.base import check_part
from treekernels.memory import check_memory
from treekernels.running import PERCENT_ONLY, running
from treekernels.tagging.base import ListTagger, TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Tags, allowed_transitions, split_tags
from treekernels.tagging.taggers.templates import FeatureSet, parse_templates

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


def _default_templates(width: int) -> str:
    others = [_COLUMN_TEMPLATES.format(column) for column in range(1, width)]
    return " ".join([_WORD_TEMPLATES, *(others or [_WORD_ONLY_TEMPLATES])])


@dataclass(eq=False)
class ChainWeights:
    """The fitted model. Most weights are 0, so it holds the others with their indices."""

    known: FeatureSet
    tags: list[str]
    places: NDArray[Any]  # Flat indices in features × tags. The name is part of the file format.
    weights: NDArray[np.float32]
    transitions: Floats  # Earlier × later tag, and last the sentence's ends; −∞ forbids.
    decoder: _core.Perceptron = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not (
            self.tags
            and all(isinstance(tag, str) for tag in self.tags)
            and self.transitions.shape == (len(self.tags) + 1,) * 2
            and (self.transitions < np.inf).all()
            and np.isfinite(self.weights).all()
        ):
            raise ValueError("its weights do not fit its tags")
        # The core takes a copy.
        check_memory(count := len(self.known.encoder) * len(self.tags), "its table of weights")
        dense = np.zeros(count, np.float32)
        dense[self.places] = self.weights
        self.decoder = _core.Perceptron(self.known.encoder, dense, self.transitions.ravel())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.known, self.tags, self.places, self.weights, self.transitions)


class PerceptronTagger(ListTagger):
    """Scores whole tag sequences by features and tag bigrams, and finds the best by Viterbi.

    It learns chunks as IOBES, and considers valid sequences only.

    Parameters
    ----------
    features : str or None
        Templates without `T`. None suits words, with any further columns such as parts of speech.
    epochs : int
    random_state : int or None
        For the order of the sentences.
    n_jobs, verbose
        As in `SVC`. Training uses one thread.
    """

    _stored = (*Tagger._stored, "model_")

    def __init__(
        self,
        features: str | None = None,
        *,
        epochs: int = 10,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.epochs = epochs
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        data = TaggedSentences.of(X, y)
        text = _default_templates(data.width) if self.features is None else self.features
        templates = parse_templates(text, data.width)
        if any(view is None for atoms in templates.conjunctions for view, _ in atoms):
            raise ValueError("PerceptronTagger takes no T templates: it always weighs tag bigrams")
        tags = data.tags_in("IOBES")
        # A sentence of any length needs a valid sequence, so some tag must stand alone.
        if data.scheme and all(part and part[0] != "S" for part in split_tags(tags.names)):
            tags = replace(tags, names=[*tags.names, "O"])
        allowed = allowed_transitions(tags.names, data.scheme and "IOBES")
        random, epochs = check_random_state(self.random_state), checks.count("epochs", self.epochs)
        order = np.concatenate([random.permutation(len(tags.starts) - 1) for _ in range(epochs)])

        bar = {"total": len(order), "desc": "training", "bar_format": PERCENT_ONLY}
        with running(self.n_jobs, self.verbose, **bar) as run:
            ids = tags.ids.astype(np.uint32)
            encoder, features = _core.Encoder.fit(templates, data.sentences, ids, run)
            used, weights, transitions = _core.Perceptron.train(
                (encoder, features),
                (data.sentences, ids),
                order.astype(np.uintp),
                np.where(allowed, 0, -np.inf).ravel().tolist(),
                run,
            )
        known = FeatureSet(text, data.width, False, encoder.values(), encoder.keys(used))
        places = np.flatnonzero(weights)
        places = places.astype(np.min_scalar_type(len(weights)))
        self.model_ = ChainWeights(
            known, tags.names, places, weights[places], transitions.reshape(allowed.shape)
        )
        self.n_columns_, self.scheme_ = data.width, data.scheme
        return self

    def _best_lists(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[Tags, list[list[float]]]:
        ids, scores = self.model_.decoder.best_paths(sentences, count, run)
        return self._paths(self.model_.tags, ids, sentences, scores), scores

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        ids, margins = self.model_.decoder.tag(sentences, with_margins, run)
        return Tags(self.model_.tags, ids, sentences.starts()), margins

    def _check_loaded(self) -> None:
        super()._check_loaded()
        check_part(self.model_, ChainWeights).known.check_width(self.n_columns_)
