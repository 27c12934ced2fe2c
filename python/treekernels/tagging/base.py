"""What all taggers share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, ClassVar, TypeAlias

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treekernels import _core, checks
from treekernels.batches import Floats, as_batch, chunks, items
from treekernels.learners.base import StructuredEstimator
from treekernels.learners.targets import sample_weights
from treekernels.running import running
from treekernels.tagging.chunks.metrics import paired_tags
from treekernels.tagging.chunks.schemes import SCHEMES, Chunks, Tags
from treekernels.tagging.words.classes import WordClasses

NBest: TypeAlias = list[list[tuple[list[str], float]]]

# What a token with several columns may be.
SEQUENCES = (list, tuple, np.ndarray)

_SENTENCES_PER_CHUNK = 4096
# A margin is judged among this many annotations.
MARGIN_RIVALS = 10


@dataclass(frozen=True)
class TaggedSentences:
    """Checked training data."""

    sentences: _core.Sentences
    width: int
    tags: Tags
    scheme: str | None

    @classmethod
    def of(cls, X: Any, y: Any) -> "TaggedSentences":
        batch, tags = items(as_batch(X)), Tags.of(y)
        first = next(chain.from_iterable(batch), None)
        if first is None:
            raise ValueError("X holds no tokens")
        width = max(1, len(first)) if isinstance(first, SEQUENCES) else 1
        sentences = _core.Sentences(batch, width, 0)
        tags.check_lengths(sentences.starts(), "tokens")
        tags = tags.without_strays()
        return cls(sentences, width, tags, tags.scheme())

    def tags_in(self, scheme: str) -> Tags:
        checks.choice("scheme", scheme, SCHEMES)
        return self.tags.in_scheme(self.scheme and scheme).compact()


class Tagger(StructuredEstimator, ABC):
    """No `ClassifierMixin`: model selection would try to stratify lists of tags."""

    _stored: ClassVar[tuple[str, ...]] = ("n_columns_", "scheme_")

    n_jobs: int | None
    verbose: bool
    n_columns_: int
    scheme_: str | None

    def predict(self, X: Any) -> list[list[str]]:
        """A list of tags per sentence, in the scheme of the training data."""
        tagged = self._tagged(X, with_margins=False)
        return [own for tags, _ in tagged for own in tags.in_scheme(self.scheme_).lists()]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Chunk F1 from 0 to 1; for plain tags, such as parts of speech, the accuracy.

        A sentence's weight applies to each of its chunks or tokens.
        """
        gold, predicted = paired_tags(y, self.predict(X))
        weights = sample_weights(sample_weight, len(gold.starts) - 1)
        weights = np.repeat(weights, np.diff(gold.starts))
        if self.scheme_ is None:
            right, total = weights[gold.flat() == predicted.flat()].sum(), weights.sum()
        else:
            ours, theirs = Chunks.of(gold).spans(), Chunks.of(predicted).spans()
            right = 2 * math.fsum(weights[first] for _, first, _ in ours & theirs)
            total = math.fsum(weights[first] for _, first, _ in [*ours, *theirs])
        return float(right / total) if total else 0.0

    @abstractmethod
    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        """Tags in any scheme and, if asked for, each one's lead over the next best."""

    def _sentences(self, X: Any) -> Iterator[_core.Sentences]:
        check_is_fitted(self, "n_columns_")
        for batch, numbers in chunks(X, _SENTENCES_PER_CHUNK):
            yield _core.Sentences(items(batch), self.n_columns_, numbers[0])

    def _tagged(self, X: Any, with_margins: bool) -> Iterator[tuple[Tags, Floats]]:
        total = len(X) if isinstance(X, list) else None
        with running(self.n_jobs, self.verbose, total=total, desc="tagging") as run:
            for sentences in self._sentences(X):
                yield self._tag(sentences, with_margins, run)

    def _with_margins(self, X: Any) -> tuple[list[list[str]], list[Floats]]:
        """Each sentence's tags, and its tokens' margins."""
        lists, margins = [], []
        for tags, own in self._tagged(X, with_margins=True):
            lists += tags.in_scheme(self.scheme_).lists()
            margins += np.split(own, tags.starts[1:])[:-1]
        return lists, margins

    def _margins(self, X: Any) -> Floats:
        """Of all tokens, end to end."""
        return np.concatenate([np.empty(0), *(m for _, m in self._tagged(X, with_margins=True))])

    def _check_loaded(self) -> None:
        checks.count("n_columns_", self.n_columns_)
        if self.scheme_ is not None:
            checks.choice("scheme_", self.scheme_, SCHEMES)


class ListTagger(Tagger):
    """A tagger that ranks whole annotations."""

    def nbest(self, X: Any, n: int) -> NBest:
        """For each sentence, its n best `(tags, score)`, best first; fewer if it has no more."""
        lists, count = [], checks.count("n", n)
        with running(self.n_jobs) as run:
            for sentences in self._sentences(X):
                tags, scores = self._best_lists(sentences, count, run)
                paths = iter(tags.in_scheme(self.scheme_).lists())
                lists += [list(zip(islice(paths, len(own)), own, strict=True)) for own in scores]
        return lists

    @abstractmethod
    def _best_lists(
        self, sentences: _core.Sentences, count: int, run: _core.Run
    ) -> tuple[Tags, list[list[float]]]:
        """All lists' annotations end to end, in any scheme, and each list's scores."""

    def _word_classes(self) -> WordClasses:
        """The user's word lists, ready to be searched, for a re-ranker's trees."""
        return WordClasses({})

    @staticmethod
    def _paths(
        names: list[str], ids: Any, sentences: _core.Sentences, scores: list[list[float]]
    ) -> Tags:
        lengths = np.repeat(np.diff(sentences.starts()), [len(own) for own in scores])
        return Tags(names, ids, np.r_[0, np.cumsum(lengths)])

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        tags, scores = self._best_lists(sentences, MARGIN_RIVALS if with_margins else 1, run)
        return best_with_margins(tags, scores) if with_margins else (tags, np.empty(0))


def best_with_margins(tags: Tags, scores: list[list[float]]) -> tuple[Tags, Floats]:
    """Each list's first. A token's margin is the lead over the best that tags it otherwise.

    Where none on the list does, it is the lead over the list's last.
    """
    best, margins, first = [np.empty(0, np.intp)], [np.empty(0)], 0
    for own in scores:
        ids = tags.ids[tags.starts[first] : tags.starts[first + len(own)]]
        paths, leads = ids.reshape(len(own), -1), own[0] - np.array(own)
        best.append(paths[0])
        margins.append(np.where(paths != paths[0], leads[:, None], leads[-1]).min(axis=0))
        first += len(own)
    starts = np.cumsum(list(map(len, best)))
    return Tags(tags.names, np.concatenate(best), starts), np.concatenate(margins)
