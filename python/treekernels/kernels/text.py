"""The kernel for plain texts."""

from dataclasses import KW_ONLY
from os import PathLike
from typing import ClassVar

from treekernels import _core, checks
from treekernels.batches import Batch
from treekernels.encoders.embedding import Embedding
from treekernels.encoders.ngrams import Ngrams
from treekernels.kernels.base import Grid, Kernel
from treekernels.kernels.combinations import weights_around
from treekernels.kernels.recipe import RecipeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.parameters import option, parameters

# K(x, x), at which C = 1 suits it.
_SIZE = 4.0


@parameters
class TextKernel(RecipeKernel):
    """Compares texts by the tf-idf of their words and characters, and by their embeddings.

    K(x, x) is 4, which suits the learners' default C. Without an embedding it is linear: training
    takes time in proportion to the texts, and scoring looks weights up.

    Parameters
    ----------
    embedding : a name on the Hugging Face hub, a folder, or None
        The model of `encoders.Embedding`. Its vectors are scaled to length 1, and compared by the
        RBF kernel with gamma = 1.
    embedding_weight : float
        How many times as much as the n-grams the embedding counts.
    """

    embedding: str | PathLike[str] | None = option(None, "", flag="embedding")
    _: KW_ONLY
    embedding_weight: float = option(3.0, "how many times as much as n-grams the embedding counts")

    _name = "text"
    _outside: ClassVar = {"embedding": Embedding}

    def _build(self) -> Kernel:
        weight = checks.non_negative("embedding_weight", self.embedding_weight)
        ngrams = LinearKernel().of(Ngrams())
        if self.embedding is None:
            return _SIZE * ngrams
        meaning = LinearKernel(normalize=True).gaussian(1.0).of(Embedding(self.embedding))
        share = _SIZE / (1 + weight)
        return share * ngrams + (share * weight) * meaning

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        if self.embedding is None:
            return {}
        return {"embedding_weight": weights_around(3, self.embedding_weight)}

    def _learner_defaults(self) -> dict[str, float]:
        return {"C": 1.0}
