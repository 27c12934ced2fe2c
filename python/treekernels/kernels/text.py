"""The kernel for plain texts."""

import re
from dataclasses import KW_ONLY
from os import PathLike
from typing import ClassVar

from treekernels import _core, checks
from treekernels.batches import Batch, items, size
from treekernels.encoders.base import as_text
from treekernels.encoders.embedding import Embedding, model_of
from treekernels.encoders.ngrams import Ngrams
from treekernels.kernels.base import Grid, Kernel
from treekernels.kernels.combinations import weights_around
from treekernels.kernels.recipe import RecipeKernel
from treekernels.kernels.vector import LinearKernel
from treekernels.parameters import option, parameters

# K(x, x), at which C = 1 suits it.
_SIZE = 4.0
# A run of Thai, Lao, Burmese, Khmer, kana or Han.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{4}")


@parameters
class TextKernel(RecipeKernel):
    """Compares texts by the tf-idf of their words and characters, and by their embeddings.

    K(x, x) is 4, which suits the learners' default C. Without an embedding it is linear: training
    takes time in proportion to the texts, and scoring looks weights up. If most training texts are
    in a script without spaces, such as Chinese, it compares runs of one to three characters.

    Parameters
    ----------
    embedding : a name on the Hugging Face hub, a folder, an `encoders.Embedding`, or None
        Its vectors are scaled to length 1, and compared by the RBF kernel with gamma = 1.
    embedding_weight : float
        How many times as much as the n-grams the embedding counts.

    Examples
    --------
    >>> texts = ["Play some jazz", "Play the next song", "Book a table", "Reserve a table for two"]
    >>> model = tk.SVC(tk.TextKernel()).fit(texts, ["music", "music", "food", "food"])
    >>> model.predict(["More songs, please"]).tolist()
    ['music']
    """

    embedding: str | PathLike[str] | Embedding | None = option(None, "", flag="embedding")
    _: KW_ONLY
    embedding_weight: float = option(3.0, "how many times as much as n-grams the embedding counts")

    _name = "text"
    _outside: ClassVar = {"embedding": Embedding}

    def _build(self) -> Kernel:
        return self._with(Ngrams())

    def _build_for(self, batch: Batch) -> Kernel:
        """Without spaces, a "word" is a whole clause, and only its characters recur."""
        sample = map(as_text, items(batch)[:: 1 + size(batch) // 1000])
        votes = [bool(_UNSPACED.search(text[:1000])) for text in sample if isinstance(text, str)]
        if 2 * sum(votes) > len(votes):
            return self._with(Ngrams(None, min_characters=1, max_characters=3))
        return self._build()

    def _with(self, encoder: Ngrams) -> Kernel:
        weight = checks.non_negative("embedding_weight", self.embedding_weight)
        ngrams = LinearKernel().of(encoder)
        if self.embedding is None:
            return _SIZE * ngrams
        model = model_of(self.embedding)
        meaning = LinearKernel(normalize=True).gaussian(1.0).of(Embedding(model))
        share = _SIZE / (1 + weight)
        return share * ngrams + (share * weight) * meaning

    def _weights(self, sample: Batch, run: _core.Run) -> Grid:
        if self.embedding is None:
            return {}
        return {"embedding_weight": weights_around(3, self.embedding_weight)}

    def _learner_defaults(self) -> dict[str, float]:
        return {"C": 1.0}
