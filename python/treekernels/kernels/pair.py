"""The kernel for pairs of texts."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from os import PathLike
from typing import Any, ClassVar

from treekernels import _core, checks
from treekernels.batches import Batch, items
from treekernels.encoders.embedding import Embedding, model_of
from treekernels.encoders.fragments import Fragments
from treekernels.encoders.links import Links
from treekernels.encoders.parse import Parse
from treekernels.kernels.base import Kernel
from treekernels.kernels.combinations import CombinableKernel
from treekernels.kernels.pooling import ForestKernel
from treekernels.kernels.recipe import RecipeKernel
from treekernels.kernels.tree import PartialTreeKernel
from treekernels.kernels.vector import LinearKernel, RBFKernel
from treekernels.parameters import option, parameters


@parameters
class PairKernel(RecipeKernel):
    """Compares pairs of texts, such as a question and an answer, by how their words are linked.

    An example is two texts or two `Sentence`s: a tuple, or a row of a table with two columns. The
    learners' default C suits it.

    Parameters
    ----------
    nlp : the name or folder of a spaCy model, or a loaded one
        As in `encoders.Parse`.
    embedding : a name on the Hugging Face hub, a folder, an `encoders.Embedding`, or None
        It adds how near the two texts and their words are.
    symmetric : bool
        The order of the two texts does not matter, as for paraphrases.
    fragments : bool
        Use weighted fragments in place of the partial tree kernel. Training then takes time in
        proportion to the pairs.

    Examples
    --------
    >>> pairs = [
    ...     ("Who wrote Hamlet?", "Shakespeare wrote Hamlet."),
    ...     ("Who wrote Hamlet?", "The play is long."),
    ... ]
    >>> ranker = tk.RankSVM(tk.PairKernel()).fit(pairs, [1, 0])
    >>> answers = ["The book is short.", "Jane Austen wrote Emma."]
    >>> scores = ranker.predict([("Who wrote Emma?", answer) for answer in answers])
    >>> answers[scores.argmax()]
    'Jane Austen wrote Emma.'
    """

    nlp: Any = option("en_core_web_sm", "", flag="parse")
    _: KW_ONLY
    embedding: str | PathLike[str] | Embedding | None = option(None, "", flag="embedding")
    symmetric: bool = option(False, "the order of a pair's texts does not matter")
    fragments: bool = option(
        False, "weighted fragments, for very many pairs", flag="pair_fragments"
    )

    _name = "pair"
    _outside: ClassVar = {"nlp": Parse, "embedding": Embedding}

    def _build(self) -> Kernel:
        model = model_of(self.embedding)
        links = Links(
            Parse(self.nlp),
            embedding=None if model is None else Embedding(model),
            symmetric=checks.flag("symmetric", self.symmetric),
            products=checks.flag("fragments", self.fragments),
        )
        kernel = self._linear() if self.fragments else self._exact()
        if self.embedding is not None:
            difference = LinearKernel() if self.fragments else RBFKernel(1.0)
            kernel += 4 * LinearKernel().on("cosines") + 0.7 * difference.on("difference")
        if self.symmetric:
            kernel = 0.25 * ForestKernel(kernel, mode="all")
        return kernel.of(links)

    def _exact(self) -> CombinableKernel:
        trees = PartialTreeKernel().on("first") + PartialTreeKernel().on("second")
        patterns = _bags("first patterns") * _bags("second patterns")
        words = _bags("first unlinked words") * _bags("second unlinked words")
        return 0.5 * (trees + patterns) + words + RBFKernel(0.3).on("overlaps")

    def _linear(self) -> CombinableKernel:
        trees = [LinearKernel().of(Fragments()).on(view) for view in ("first", "second")]
        words = _bags("first unlinked words") + _bags("second unlinked words")
        rest = _bags("second patterns") + words + LinearKernel().on("overlaps")
        return 0.3 * (trees[0] + trees[1] + rest) + 0.6 * _bags("crossed words")

    def _learner_defaults(self) -> dict[str, float]:
        return {"C": 1.0}


@parameters
class BagKernel(CombinableKernel):
    """The cosine of two bags. A bag is a text whose members are separated by tabs."""

    _is_linear = True

    def _bind(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> _core.Batch:
        bags = [checks.part(bag, str).encode().split(b"\t") for bag in items(batch)]
        return _core.bind_spectrum((1, 1), True, bags, numbers, run, False)


def _bags(view: str) -> CombinableKernel:
    return BagKernel().on(view)
