"""Pairs of texts as two linked trees, with what else a kernel compares of them."""

import copy
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Any

import numpy as np

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, is_instance, items
from treekernels.encoders.base import Encoder, UnreadableError, as_text
from treekernels.encoders.embedding import Embedding
from treekernels.encoders.parse import Parse
from treekernels.pairs import as_pairs
from treekernels.parameters import parameters
from treekernels.sentences.parsing import SureText
from treekernels.sentences.sentence import Sentence

if TYPE_CHECKING:
    from treekernels.transformer.alignment import Alignment

_MAX_CHARACTERS = 100_000
_QUESTION = re.compile(
    r"\W*(\w+\W+)?(who|whom|whose|when|where|how|what|which)\b|.*\?\s*$", re.I | re.S
)
# Finding entities doubles the time of parsing, and serves only questions.
_LEAST_SHARE_OF_QUESTIONS = 0.02


@parameters
class Links(Encoder):
    """Gives the views of a pair that `PairKernel` reads. `docs/pairs.md` defines them.

    Parameters
    ----------
    parser, embedding
        A fitted copy holds fitted copies of these.
    symmetric : bool
        Give a list of the views of both orders.
    products : bool
        Also write out the products of words and of overlaps, for a linear kernel.
    """

    parser: Parse
    _: KW_ONLY
    embedding: Embedding | None = None
    symmetric: bool = False
    products: bool = False

    takes, state = "pairs", ("is_english_",)

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        """The focus rules apply if the parser is English, and some first texts are questions."""
        texts, owners = _texts_of(examples, numbers)
        self.parser, self.embedding = copy.copy(self.parser), copy.copy(self.embedding)
        self.is_english_: bool = self.parser.language_of(texts) == "en"
        asking = texts if self.symmetric else texts[::2]
        questions = sum(bool(_QUESTION.match(str(as_text(text)))) for text in asking)
        has_questions = questions >= _LEAST_SHARE_OF_QUESTIONS * len(asking)
        self.parser.entities = self.is_english_ and has_questions
        if self.embedding is not None:
            self.embedding.learn([])  # A wrong name is found before the parsing.
        sentences = self.parser.learn_and_encode(texts, owners, run, verbose)
        return self._views(items(sentences), numbers, run, keeps=True, verbose=verbose)

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        """A text that comes twice is parsed and embedded once."""
        return self._views(self.sentences(examples, numbers, run), numbers, run)

    def sentences(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> list[Sentence]:
        """Two for each pair."""
        return items(self.parser.encode(*_texts_of(examples, numbers), run))

    def check_state(self) -> None:
        """Its parts have checked their own."""
        checks.part(self.is_english_, bool)
        checks.part(self.parser, Parse)
        if self.embedding is not None:
            checks.part(self.embedding, Embedding)

    def _is_fitted(self) -> bool:
        parts = filter(None, (self.parser, self.embedding))
        return super()._is_fitted() and all(part._is_fitted() for part in parts)

    def _views(
        self,
        sentences: list[Sentence],
        numbers: Sequence[int],
        run: _core.Run,
        keeps: bool = False,
        verbose: bool = False,
    ) -> list[Any]:
        pairs = list(zip(sentences[::2], sentences[1::2], strict=True))
        alignments: Sequence[Alignment | None] = [None] * len(pairs)
        if self.embedding is not None:
            words = [(tuple(first), tuple(second)) for first, second in pairs]
            alignments = self.embedding.alignments(words, run, keeps, verbose)
        outputs: list[Any] = []
        for (first, second), alignment, number in zip(pairs, alignments, numbers, strict=True):
            try:
                views = self._linked(first, second, alignment)
                if self.symmetric:
                    other_way = self._linked(second, first, alignment and alignment.swapped())
            except ValueError as error:
                raise ValueError(f"example {number}: {error}") from None
            outputs.append([views, other_way] if self.symmetric else views)
        return outputs

    def _linked(self, a: Sentence, b: Sentence, alignment: "Alignment | None") -> dict[str, Any]:
        first, second, overlaps, crossed = _core.link(a, b, self.is_english_, self.products)
        views: dict[str, Any] = {}
        for name, text in (("first", first), ("second", second)):
            views[name] = text.tree
            views[f"{name} patterns"] = text.patterns
            views[f"{name} unlinked words"] = text.unlinked_words
        if alignment is not None:
            nearness = _nearness(alignment.first, first), _nearness(alignment.second, second)
            cosines = np.array([alignment.cosine, *nearness[0], *nearness[1]])
            overlaps = np.concatenate([overlaps, cosines])
            views["cosines"], views["difference"] = cosines - 0.5, alignment.difference
        views["overlaps"] = overlaps
        if self.products:
            views["crossed words"], views["overlaps"] = crossed, _with_products(overlaps - 0.5)
            if alignment is not None:
                views["difference"] = np.abs(alignment.difference)
        return views


def _nearness(cosines: Any, text: _core.LinkedText) -> tuple[float, float]:
    """The mean and the least, over its content words if it has any."""
    counted = cosines[is_content] if any(is_content := text.is_content) else cosines
    return float(counted.sum()) / len(counted), float(counted.min())


def _with_products(values: Floats) -> Floats:
    """Each value, and each product of two, which stand in for the RBF kernel."""
    framed = np.append(values * 0.5**0.5, 1)
    products = np.outer(framed * 2**0.5, framed)
    return np.asarray(products[np.tri(len(framed), dtype=bool)][:-1])


def _texts_of(examples: Batch, numbers: Sequence[int]) -> tuple[list[Any], list[int]]:
    """Two for each pair, and the number of the pair for each."""
    texts, owners, lacking = [], [], {}
    for pair, number in zip(as_pairs(examples, numbers), numbers, strict=True):
        for text in pair:
            if _is_missing(text):
                lacking[number] = True
            elif not isinstance(text, str | Sentence):
                raise TypeError(
                    f"example {number}: a pair holds texts or Sentences, not {type(text).__name__}"
                )
            elif len(text) > _MAX_CHARACTERS:
                raise ValueError(
                    f"example {number}: a text of a pair has at most {_MAX_CHARACTERS:,} "
                    f"characters, not {len(text):,}: split it into passages"
                )
            texts.append(SureText(text) if isinstance(text, str) else text)
            owners.append(number)
    if lacking:
        raise UnreadableError("an empty or missing text", list(lacking))
    return texts, owners


def _is_missing(text: object) -> bool:
    if isinstance(text, str):
        return not text.strip()
    is_nan = isinstance(text, float) and text != text
    return text is None or is_nan or is_instance(text, "pandas.api.typing", "NAType")
