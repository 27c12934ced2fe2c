"""What the scorers of all taggers share."""

import copy
from abc import abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from itertools import accumulate, islice, pairwise
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Floats, Indices, chunks, items
from treekernels.formats.spans import Span
from treekernels.parameters import parameters
from treekernels.running import answering
from treekernels.scoring.base import Scorer
from treekernels.tagging.chunks.schemes import SCHEMES, Tags, split_tags
from treekernels.tagging.concepts.sequences import Concept, chunks_of, concepts_of
from treekernels.tagging.tagged import Rows, as_given
from treekernels.tagging.texts.offsets import peek_for_texts, spans_of
from treekernels.tagging.texts.tokeniser import PLAIN, Tokeniser
from treekernels.tagging.words.classes import WordClasses, listed_classes

NBest: TypeAlias = list[list[tuple[list[str], float]]]
# Tags in any scheme and, if asked for, each one's lead over the next best.
Tagged: TypeAlias = tuple[Tags, Floats]
# All lists' annotations end to end, in any scheme, and each list's scores.
Paths: TypeAlias = tuple[Tags, list[list[float]]]

_SENTENCES_PER_CHUNK = 4096
# A margin is judged among this many annotations.
MARGIN_RIVALS = 10


class Proposal(NamedTuple):
    tags: list[str]
    score: float
    intent: Hashable = None  # None from a first pass that knows no intents.


@dataclass(eq=False, repr=False, kw_only=True)
class SentenceScorer(Scorer):
    # The training sentences whose words can be read from it. Its parts may hold the same ones.
    held_rows: Indices = field(default_factory=lambda: np.empty(0, np.intp))

    @property
    def n_examples_held_(self) -> int:
        """How many training sentences it holds, whole or as what its kernel reads of them."""
        return len(np.unique(self.held_rows))

    @abstractmethod
    def spans(self, texts: Any) -> list[list[Span]]: ...


@parameters
class TagScorer(SentenceScorer):
    # The attributes that hold the scorers through which its bonus acts.
    _parts: ClassVar[tuple[str, ...]] = ()

    n_columns: int
    scheme: str | None
    _: KW_ONLY
    tokeniser: Tokeniser | None = None  # Without one, a text is cut at spaces and outer marks.
    bonus: float = 0.0  # For each chunk, roughly in log-odds.

    def predict(self, X: Any) -> list[list[Any]]:
        """Each sentence's tags, in the scheme of the training data; or each text's spans."""
        X, has_texts = peek_for_texts(X)
        if has_texts:
            return self.spans(X)
        return [tags for part, _ in self._tagged(X, with_margins=False) for tags in part.lists()]

    def spans(self, texts: Any) -> list[list[Span]]:
        """Each text's chunks, with `name`, `value`, `char_start` and `char_end`."""
        found: list[list[Span]] = []
        with answering(texts, self.n_jobs, self.verbose, "tagging") as run:
            for batch, numbers in chunks(texts, _SENTENCES_PER_CHUNK):
                sentences, offsets = self._read_texts(batch := items(batch), numbers[0])
                concepts, confidences = self.using(self.n_jobs)._concepts(sentences)
                found += spans_of(batch, concepts, confidences, sentences, offsets)
                run.advance(len(batch))
        return found

    def with_bonus(self, more: float) -> Self:
        """The same model with a larger bonus for each chunk."""
        scorer = copy.copy(self)
        scorer.bonus += more
        for name in self._parts:
            parts = getattr(self, name)
            raised = [part.with_bonus(more) for part in (parts if type(parts) is list else [parts])]
            setattr(scorer, name, raised if type(parts) is list else raised[0])
        return scorer

    def _read_texts(
        self, texts: list[str], first: int = 0
    ) -> tuple[_core.Sentences, NDArray[np.int64]]:
        """The tokens, and the start and stop of each. `first` numbers the first text."""
        if self.n_columns != 1:
            raise TypeError(
                f"sentence {first} must be a list of tokens: this tagger reads "
                f"{self.n_columns} columns, and a text has only words. For texts, train on words"
            )
        with answering(texts, self.n_jobs) as run:
            return (self.tokeniser or PLAIN).core.read(texts, range(first, first + len(texts)), run)

    def _concepts(self, X: Any) -> tuple[list[list[Concept]], list[float] | None]:
        """Each sentence's chunks, and all their confidences if it has any."""
        parts = (part for part, _ in self._tagged(X, with_margins=False))
        read = chunks_of if self.scheme else lambda tags: concepts_of(tags.lists())
        return [concepts for part in parts for concepts in read(part)], None

    @abstractmethod
    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged: ...

    def _sentences(self, X: Any) -> Iterator[_core.Sentences]:
        if isinstance(X, _core.Sentences):
            yield X
            return
        for batch, numbers in chunks(X, _SENTENCES_PER_CHUNK):
            yield _core.Sentences(items(batch), self.n_columns, numbers[0])

    def _tagged(self, X: Any, with_margins: bool) -> Iterator[Tagged]:
        with answering(X, self.n_jobs, self.verbose, "tagging") as run:
            for sentences in self._sentences(X):
                tags, margins = self._tag(sentences, with_margins, run)
                yield tags.in_scheme(self.scheme), margins

    def _with_margins(self, X: Any) -> tuple[list[list[str]], list[Floats]]:
        """Each sentence's tags, and its tokens' margins."""
        lists, margins = [], []
        for tags, leads in self._tagged(X, with_margins=True):
            lists += tags.lists()
            margins += np.split(leads, tags.starts[1:])[:-1]
        return lists, margins

    def _check_loaded(self) -> None:
        checks.count("n_columns", self.n_columns)
        if self.scheme is not None:
            checks.choice("scheme", self.scheme, SCHEMES)
        if self.tokeniser is not None:
            checks.part(self.tokeniser, Tokeniser)
        checks.real("bonus", self.bonus)

    def _bonuses(self, tags: list[str], roles: str, unit: float = 1.0) -> Floats:
        """By tag: the bonus, in the unit of its scores, for those that have one of the roles."""
        if not (self.bonus and self.scheme):
            return np.zeros(len(tags))
        return np.where(_have_roles(roles, *tags), unit * self.bonus, 0.0)


@lru_cache(64)
def _have_roles(roles: str, *tags: str) -> NDArray[np.bool_]:
    return np.array([bool(part and part[0] in roles) for part in split_tags(tags)])


class NBestScorer(TagScorer):
    """That of a tagger that ranks whole annotations."""

    def nbest(self, X: Any, n: int) -> NBest:
        """For each sentence, its n best `(tags, score)`, best first; fewer if it has no more."""
        lists, count = [], checks.count("n", n)
        with answering(X, self.n_jobs) as run:
            for sentences in self._sentences(X):
                tags, scores = self._best_lists(sentences, count, run)
                paths = iter(tags.in_scheme(self.scheme).lists())
                lists += [list(zip(islice(paths, len(row)), row, strict=True)) for row in scores]
        return lists

    @abstractmethod
    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths: ...

    def _proposals(self, X: list[Rows], count: int, reach: float = np.inf) -> list[list[Proposal]]:
        """For a re-ranker, the best first. Those `reach` behind that may be left out."""
        return [[Proposal(*pair) for pair in ranked] for ranked in self.nbest(X, count)]

    def _word_classes(self) -> WordClasses:
        """The user's word lists, ready to be searched, for a re-ranker's trees."""
        return WordClasses({})

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        tags, scores = self._best_lists(sentences, MARGIN_RIVALS if with_margins else 1, run)
        return best_with_margins(tags, scores) if with_margins else (tags, np.empty(0))


@parameters
class ForeignScorer(NBestScorer):
    """Answers by a fitted tagger of the user's own, which has no margins."""

    tagger: Any

    def _best_lists(self, sentences: _core.Sentences, count: int, run: _core.Run) -> Paths:
        return as_paths(self.tagger.nbest(as_given(sentences.tokens()), count))

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        tags = Tags.of(self.tagger.predict(as_given(sentences.tokens())))
        return tags, np.zeros(len(tags.ids))

    def _word_classes(self) -> WordClasses:
        return WordClasses(listed_classes(getattr(self.tagger, "classes", None)))


def decoded_paths(
    names: list[str], sentences: _core.Sentences, ids: NDArray[np.uint32], scores: list[list[float]]
) -> Paths:
    spans = zip(pairwise(sentences.starts().tolist()), scores, strict=True)
    lengths = (end - start for (start, end), ranked in spans for _ in ranked)
    return Tags(names, ids, np.fromiter(accumulate(lengths, initial=0), np.intp)), scores


def as_paths(lists: NBest) -> Paths:
    paths = Tags.of(tags for ranked in lists for tags, _ in ranked)
    return paths, [[score for _, score in ranked] for ranked in lists]


def distinct_tags(proposals: list[Proposal]) -> list[tuple[list[str], float]]:
    """Without their intents. Of those that differ in the intent alone, the first counts."""
    first: dict[tuple[str, ...], tuple[list[str], float]] = {}
    for tags, score, _ in proposals:
        first.setdefault(tuple(tags), (tags, score))
    return list(first.values())


def best_with_margins(tags: Tags, scores: list[list[float]]) -> Tagged:
    """Each list's first. A token's margin is the lead over the best that tags it otherwise.

    Where none on the list does, it is the lead over the list's last.
    """
    best, margins, first = [np.empty(0, np.intp)], [np.empty(0)], 0
    for ranked in scores:
        ids = tags.ids[tags.starts[first] : tags.starts[first + len(ranked)]]
        paths, leads = ids.reshape(len(ranked), -1), ranked[0] - np.array(ranked)
        best.append(paths[0])
        margins.append(np.where(paths != paths[0], leads[:, None], leads[-1]).min(axis=0))
        first += len(ranked)
    starts = np.cumsum(list(map(len, best)))
    return Tags(tags.names, np.concatenate(best), starts), np.concatenate(margins)
