"""A weighted vote of taggers (Kudo & Matsumoto 2001)."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from tqdm import tqdm

from treekernels import _core, checks
from treekernels.batches import Floats, as_batch, items, take
from treekernels.learners.base import check_part
from treekernels.learners.folds import fold_rows
from treekernels.running import map_in_threads, thread_count
from treekernels.tagging.base import TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.composite import with_knowledge
from treekernels.tagging.taggers.chain import CRFTagger, PerceptronTagger
from treekernels.tagging.taggers.svm import SVMTagger

_FOLDS = 3


class VotingTagger(Tagger):
    """Keeps each chunk that taggers with half of the weight or more find, whole.

    Plain tags, such as parts of speech, are voted on token by token.

    Parameters
    ----------
    taggers : list of taggers or None
        None is three `CRFTagger`s, a `PerceptronTagger` and three `SVMTagger`s, which differ in
        features, scheme and direction.
    weights : "cross_validation" or "uniform"
        Each tagger's score in three-fold cross-validation, which triples the training time.
    classes, similarity
        As in `PerceptronTagger`. They go to each tagger that takes them and has none of its own.
    n_jobs, verbose
        As in `SVC`. Taggers train side by side, each with memory of its own.

    Attributes
    ----------
    taggers_, weights_
    """

    _stored = (*Tagger._stored, "taggers_", "weights_", "outside_")

    # The tag outside chunks. Without one, as in format version 1, the vote is by token alone.
    outside_: str | None = None

    def __init__(
        self,
        taggers: list[Tagger] | None = None,
        *,
        weights: str = "cross_validation",
        classes: Mapping[str, Collection[str]] | None = None,
        similarity: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.taggers = taggers
        self.weights = weights
        self.classes = classes
        self.similarity = similarity
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        is_uniform = (
            checks.choice("weights", self.weights, ["cross_validation", "uniform"]) == "uniform"
        )
        data = TaggedSentences.of(X := items(as_batch(X)), y)
        y = data.tags.lists()
        taggers = with_knowledge(self._members(data.width), self.classes, self.similarity)
        rows = np.flatnonzero(np.diff(data.tags.starts))
        folds = [] if is_uniform or len(rows) < _FOLDS else fold_rows(len(rows), _FOLDS)
        jobs = [(tagger, fold) for fold in [None, *folds] for tagger in taggers]

        def train(job: tuple[Tagger, Any]) -> Any:
            tagger = clone(job[0]).set_params(n_jobs=1, verbose=False)
            if job[1] is None:
                return tagger.fit(X, y)
            seen, unseen = ((take(X, rows[part]), take(y, rows[part])) for part in job[1])
            return tagger.fit(*seen).score(*unseen)

        done = map_in_threads(train, jobs, self.n_jobs)
        results = list(tqdm(done, "training", len(jobs), disable=not self.verbose))
        scores = np.reshape(results[len(taggers) :], (-1, len(taggers))).sum(axis=0)
        self.taggers_ = results[: len(taggers)]
        self.weights_ = (
            scores / scores.sum() if scores.any() else np.full(len(taggers), 1 / len(taggers))
        )
        self.outside_ = next(iter(data.tags.outside()), None) if data.scheme else None
        self.n_columns_, self.scheme_ = data.width, data.scheme
        return self

    def _members(self, width: int) -> list[Tagger]:
        if self.taggers is None:
            return _default_members(width)
        if not self.taggers or not all(isinstance(tagger, Tagger) for tagger in self.taggers):
            raise TypeError(f"taggers must be a list of taggers, not {self.taggers!r}")
        return list(self.taggers)

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        quiet = _core.Run(thread_count(self.n_jobs))
        outputs = [tagger._tag(sentences, False, quiet)[0] for tagger in self.taggers_]
        outputs = [tags.in_scheme(self.scheme_ and "IOBES") for tags in outputs]
        names = sorted({name for tags in outputs for name in tags.names})
        ballots = np.array([np.searchsorted(names, tags.names)[tags.ids] for tags in outputs])
        # The weight behind each tagger's tag. On a tie, the earlier tagger wins.
        backing = np.array([self.weights_ @ (ballots == own) for own in ballots]).round(12)
        winners = np.take_along_axis(ballots, backing.argmax(axis=0)[None], 0)[0]
        margins = backing.max(axis=0) - np.where(ballots == winners, 0, backing).max(axis=0)
        run.advance(len(outputs[0].starts) - 1)
        voted = Tags(names, winners, outputs[0].starts)
        if self.outside_ is None:
            return voted, margins
        return self._backed_whole(voted, outputs, self.outside_), margins

    def _backed_whole(self, voted: Tags, outputs: list[Tags], outside: str) -> Tags:
        """A chunk with a majority also wins each of its tokens, so `voted` holds all those."""
        found = [Chunks.of(tags).spans() for tags in outputs]
        chunks = Chunks.of(voted)
        written, is_dropped = chunks.write("IOBES"), np.zeros(len(voted.ids), bool)
        for span in chunks.spans() - set.intersection(*found):
            backing = round(self.weights_ @ [span in own for own in found], 12)
            is_dropped[span[1] : span[2] + 1] = backing < 0.5
        ids = np.where(is_dropped, len(written.names), written.ids)
        return replace(written, names=[*written.names, outside], ids=ids)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.outside_ is not None:
            check_part(self.outside_, str)
        widths = {check_part(tagger, Tagger).n_columns_ for tagger in self.taggers_}
        if widths != {self.n_columns_} or self.weights_.shape != (len(self.taggers_),):
            raise ValueError("its taggers do not fit it")


def _default_members(width: int) -> list[Tagger]:
    near, far = (f" F:{rows}:1.." if width > 1 else "" for rows in ("-1..1", "-2..2"))
    window = f"F:-2..2:0:lower{far} F:0:0:shape F:0:0:lower:suffix3 T:-2..-1"
    return [
        CRFTagger(),
        CRFTagger(random_state=1),
        # Worse alone, but it errs elsewhere, since it leans on the words.
        CRFTagger(CRFTagger()._default_templates(1) + near, random_state=2),
        PerceptronTagger(),
        SVMTagger(window, scheme="IOE2", direction="backward"),
        SVMTagger(window, scheme="IOB2"),
        SVMTagger(window, scheme="IOE1", direction="backward"),
    ]
