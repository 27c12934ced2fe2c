"""The scorer of a weighted vote."""

from dataclasses import replace

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.parameters import parameters
from treekernels.running import thread_count
from treekernels.tagging.chunks.schemes import Chunks, Tags
from treekernels.tagging.scorers.base import Tagged, TagScorer
from treekernels.tagging.words.context import embedding_once


@parameters
class VotingScorer(TagScorer):
    _parts = ("taggers",)

    taggers: list[TagScorer]
    weights: Floats
    # The tag outside chunks. Without one, the vote is by token alone.
    outside_tag: str | None = None

    def _tag(self, sentences: _core.Sentences, with_margins: bool, run: _core.Run) -> Tagged:
        quiet = _core.Run(thread_count(self.n_jobs))
        members = (tagger.using(self.n_jobs) for tagger in self.taggers)
        with embedding_once():
            outputs = [member._tag(sentences, False, quiet)[0] for member in members]
        outputs = [tags.in_scheme(self.scheme and "IOBES") for tags in outputs]
        names = sorted({name for tags in outputs for name in tags.names})
        ballots = np.array([np.searchsorted(names, tags.names)[tags.ids] for tags in outputs])
        # The weight behind each tagger's tag. On a tie, the earlier tagger wins.
        backing = np.array([self.weights @ (ballots == ballot) for ballot in ballots]).round(12)
        winners = np.take_along_axis(ballots, backing.argmax(axis=0)[None], 0)[0]
        margins = backing.max(axis=0) - np.where(ballots == winners, 0, backing).max(axis=0)
        run.advance(len(outputs[0].starts) - 1)
        voted = Tags(names, winners, outputs[0].starts)
        if self.outside_tag is None:
            return voted, margins
        return self._backed_whole(voted, outputs, self.outside_tag), margins

    def _backed_whole(self, voted: Tags, outputs: list[Tags], outside: str) -> Tags:
        """A chunk with a majority also wins each of its tokens, so `voted` holds all those."""
        found = [Chunks(tags).spans() for tags in outputs]
        chunks = Chunks(voted)
        written, is_dropped = chunks.write("IOBES"), np.zeros(len(voted.ids), bool)
        for span in chunks.spans() - set.intersection(*found):
            backing = np.round(self.weights @ [span in spans for spans in found], 12)
            is_dropped[span[1] : span[2] + 1] = backing < 0.5
        ids = np.where(is_dropped, len(written.names), written.ids)
        return replace(written, names=[*written.names, outside], ids=ids)

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if self.outside_tag is not None:
            checks.part(self.outside_tag, str)
        widths = {checks.part(tagger, TagScorer).n_columns for tagger in self.taggers}
        if widths != {self.n_columns} or self.weights.shape != (len(self.taggers),):
            raise ValueError("its taggers do not fit it")
