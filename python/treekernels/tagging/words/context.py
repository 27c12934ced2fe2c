"""The vectors that an embedding model gives words in their sentence, and weights for them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import accumulate
from os import PathLike
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.encoders.embedding import Embedding, model_of

EmbeddingModel: TypeAlias = str | PathLike[str] | Embedding | None
Vectors: TypeAlias = NDArray[np.float32]


@dataclass
class _Shared:
    """What the folds and members of one fit, or the members of one vote, have in common."""

    embeddings: dict[str | PathLike[str], Embedding] = field(default_factory=dict)
    vectors: dict[tuple[str, tuple[str, ...]], Vectors] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


_shared: ContextVar[_Shared | None] = ContextVar("shared", default=None)


@contextmanager
def embedding_once() -> Iterator[None]:
    """Until the outermost such block ends, no sentence is embedded twice."""
    token = _shared.set(_shared.get() or _Shared())
    try:
        yield
    finally:
        _shared.reset(token)


def fitted_embedding(model: EmbeddingModel) -> Embedding | None:
    if model is None:
        return None
    name, shared = model_of(model), _shared.get() or _Shared()
    if not isinstance(name, str | PathLike):
        raise TypeError(f"embedding must be a name on the hub or a folder, not {model!r:.60}")
    with shared.lock:
        if name not in shared.embeddings:
            (embedding := Embedding(name)).learn([])
            shared.embeddings[name] = embedding
        return shared.embeddings[name]


def word_vectors(
    embedding: Embedding, sentences: _core.Sentences, run: _core.Run, verbose: bool = False
) -> Vectors:
    """A row per token, in an array that the caller may change."""
    if (shared := _shared.get()) is None:
        return embedding.word_vectors(sentences.words(), run, verbose)
    keys = [(embedding.fingerprint_, tuple(words)) for words in sentences.words()]
    with shared.lock:
        new = [key for key in dict.fromkeys(keys) if key not in shared.vectors]
        found = embedding.word_vectors([words for _, words in new], run, verbose)
        parts = np.split(found, list(accumulate(len(words) for _, words in new)))
        shared.vectors.update(zip(new, parts, strict=False))
    return np.concatenate([found[:0], *map(shared.vectors.__getitem__, keys)])


def standardise(vectors: Vectors) -> tuple[Vectors, float]:
    """Changes them to a mean of 0 and a mean squared length of 1. Gives the mean and the factor."""
    vectors -= (mean := vectors.mean(axis=0, dtype=float).astype(np.float32))
    squares = np.einsum("ij,ij->i", vectors, vectors).mean(dtype=float)
    vectors *= (factor := float(squares or 1) ** -0.5)
    return mean, factor


@dataclass(eq=False, repr=False)
class ContextWeights:
    """A tag adds the weights of its two groups: its type, and its role in a chunk."""

    embedding: Embedding
    mean: Vectors
    weights: Vectors  # Groups × dimensions.
    groups: NDArray[np.uint32]  # Tags × 2.

    def scores(self, sentences: _core.Sentences, run: _core.Run) -> Floats:
        """Tokens × tags."""
        vectors = word_vectors(self.embedding, sentences, run)
        vectors -= self.mean
        sums = vectors @ self.weights.T
        kinds, roles = self.groups.T
        return np.ascontiguousarray(sums.take(kinds, axis=1) + sums.take(roles, axis=1), float)

    def _check_loaded(self) -> None:
        checks.part(self.embedding, Embedding)
        if not (
            self.weights.shape[1:] == self.mean.shape
            and self.mean.ndim == 1
            and self.groups.shape[1:] == (2,)
            and self.groups.dtype == np.uint32
            and (self.groups < len(self.weights)).all()
            and np.isfinite(self.weights).all()
            and np.isfinite(self.mean).all()
        ):
            raise ValueError("its weights for the embedding are malformed")
