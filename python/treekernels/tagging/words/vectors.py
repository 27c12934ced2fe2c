"""Word vectors in the small form that taggers use, and that their model files hold."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Floats, Indices
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.tagging.words.classes import word_ids

_DIMENSIONS = 128
_CLUSTER_COUNTS = (32, 256)
# Axes and clusters are found on this many words, and the others are then placed among them.
_SAMPLE = 20_000
_CLUSTER_ROUNDS = 10

# A vote, a jackknife or an active learner fits many taggers on the same vectors.
_made: "WeakKeyDictionary[WordSimilarity, WordVectors]" = WeakKeyDictionary()


@dataclass(eq=False, repr=False)
class WordVectors:
    """Each word's main components, a byte each, and its clusters from coarse to fine."""

    words: list[str]
    components: NDArray[np.int8]
    unit: float  # Times this, the components make vectors whose mean squared length is 1.
    clusters: NDArray[np.uint8]
    _rows: dict[str, int] = field(init=False)

    @classmethod
    def of(cls, similarity: object) -> "WordVectors | None":
        if similarity is None or isinstance(similarity, cls):
            return similarity
        if (made := _made.get(similarity := checked_similarity(similarity))) is None:
            made = _made[similarity] = cls._reduced(similarity.words, similarity.rows)
        return made

    @classmethod
    def _reduced(cls, words: list[str], rows: Floats) -> Self:
        from sklearn.utils.extmath import randomized_svd

        if not words:
            raise ValueError("similarity knows no words: all its vectors are zero")
        sample = np.random.RandomState(0).permutation(len(rows))[:_SAMPLE]
        mean = rows[sample].mean(axis=0)
        dimensions = min(_DIMENSIONS, len(sample), rows.shape[1])
        axes = randomized_svd(rows[sample] - mean, dimensions, random_state=0)[2].T
        vectors = rows @ axes - mean @ axes
        largest, length = np.abs(vectors).max(), np.sqrt((vectors**2).sum() / len(vectors))
        clusters = [_clusters(vectors, sample, count) for count in _CLUSTER_COUNTS]
        return cls(
            words,
            np.round(127 * vectors / (largest or 1)).astype(np.int8),
            float(largest / (length or 1) / 127),
            np.column_stack(clusters).astype(np.uint8),
        )

    def __post_init__(self) -> None:
        self._rows = word_ids(self.words)
        if not (
            self.components.ndim == self.clusters.ndim == 2
            and 0 < len(self.words) == len(self.components) == len(self.clusters)
            and self.components.dtype == np.int8
            and 0 <= self.unit < np.inf
        ):
            raise ValueError("its vectors do not fit its words")

    def matrix(self, words: Iterable[str]) -> NDArray[np.float32]:
        """A row per word; zeros for an unknown one."""
        rows = np.fromiter(map(self._row, words), np.intp)
        return np.asarray(self.components[rows] * np.float32(self.unit) * (rows >= 0)[:, None], "f")

    def clusters_of(self, word: str) -> list[str]:
        """Names such as "0:17", for cluster 17 of the coarsest kind. An unknown word has none."""
        numbers = self.clusters[row].tolist() if (row := self._row(word)) >= 0 else []
        return [f"{kind}:{number}" for kind, number in enumerate(numbers)]

    def _row(self, word: str) -> int:
        return self._rows[word] if word in self._rows else self._rows.get(word.lower(), -1)

    def __repr__(self) -> str:
        return f"WordVectors({len(self.words):,} words)"

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _clusters(vectors: Floats, sample: Indices, count: int) -> NDArray[np.intp]:
    """k-means by the cosine, which scikit-learn lacks. Few words get fewer clusters."""
    points = vectors[sample]
    centres = points[: min(count, -(-len(points) // 2))].copy()
    for _ in range(_CLUSTER_ROUNDS):
        np.add.at(centres, _nearest(points, centres), points)
    blocks = np.array_split(vectors, -(-len(vectors) // _SAMPLE))
    return np.concatenate([_nearest(block, centres) for block in blocks])


def _nearest(points: Floats, centres: Floats) -> NDArray[np.intp]:
    """Also scales the centres to length 1, so that the points added next outweigh them."""
    centres /= np.linalg.norm(centres, axis=1, keepdims=True).clip(1e-12)
    return np.asarray((points @ centres.T).argmax(axis=1))
