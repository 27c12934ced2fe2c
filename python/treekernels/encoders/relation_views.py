"""What a relation classifier sees of a marked sentence."""

import copy
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Batch, items
from treekernels.encoders.base import Encoder
from treekernels.encoders.embedding import Embedding
from treekernels.parameters import parameters
from treekernels.running import progress_bar
from treekernels.sentences.relation import VIEWS, Context, Relation
from treekernels.sentences.sentence import Sentence

Vectors: TypeAlias = NDArray[np.float32]

VECTORS = "vectors"
# Word vectors are cut to so many principal components. More gain nothing, and make a fit slower.
_COMPONENTS = 96
_SENTENCES_PER_BLOCK = 1000


@parameters
class RelationViews(Encoder):
    """Gives these views of a `Sentence` that has the two marks of the training examples."""

    views: Sequence[str] = tuple(VIEWS)
    _: KW_ONLY
    blind: bool = False
    embedding: Embedding | None = None

    takes = "sentences"
    state = ("marks_", "decomposes_", "has_types_", "components_")
    # Whether its runs of letters are cut from words in NFD, as an earlier file's may be.
    decomposes_ = False
    # Whether the marks were on typed entities. If not, any others in a sentence are plain words.
    has_types_ = False
    # The mean of the word vectors, and then their principal components.
    components_ = np.empty((0, 0), np.float32)

    def learn_and_encode(
        self, examples: Batch, numbers: Sequence[int], run: _core.Run, verbose: bool
    ) -> Batch:
        self.marks_ = marks_of(sentences := items(examples), numbers)
        self.decomposes_ = False
        typed = sum(all(x.entities[x.head_of(mark)] for mark in x.marks) for x in sentences)
        self.has_types_ = typed > 0.9 * len(sentences)
        relations = self._relations(sentences)
        if self.embedding is None:
            return self._views(relations, None)
        self.embedding = copy.copy(self.embedding)
        self.embedding.learn([])
        vectors = _pooled(relations, self.embedding, run, verbose)
        self.components_ = _principal_components(vectors.reshape(-1, vectors.shape[-1]))
        return self._views(relations, vectors)

    def encode(self, examples: Batch, numbers: Sequence[int], run: _core.Run) -> Batch:
        marks_of(sentences := items(examples), numbers, self.marks_)
        relations = self._relations(sentences)
        if self.embedding is None or not relations:
            return self._views(relations, None)
        return self._views(relations, _pooled(relations, self.embedding, run))

    def check_state(self) -> None:
        if not set(self.views) <= {*VIEWS, *[VECTORS] * (self.embedding is not None)}:
            raise ValueError("it has an unknown view of relations")
        if self.embedding is not None:
            is_fitted = checks.part(self.embedding, Embedding)._is_fitted()
            components = self.components_
            if not (is_fitted and components.ndim == 2 and len(components) > 1):
                raise ValueError("its word vectors are malformed")

    def _relations(self, sentences: list[Sentence]) -> list[Relation]:
        contexts: dict[Hashable, Context] = {}
        relations = []
        for sentence in sentences:
            types = self._types(sentence)
            # The candidates of one text share these very columns.
            key = id(sentence.lemmas), types
            if key not in contexts:
                contexts[key] = Context(sentence, types, self.blind)
            relations.append(Relation(sentence, contexts[key], self.decomposes_))
        return relations

    def _types(self, sentence: Sentence) -> tuple[str, ...]:
        types = list(sentence.entities) if self.has_types_ else [""] * len(sentence)
        for mark in sentence.marks if self.blind else ():
            for start, stop in sentence.spans_of(mark):
                types[start:stop] = (kind or "entity" for kind in types[start:stop])
        return tuple(types)

    def _views(self, relations: list[Relation], vectors: Vectors | None) -> list[dict[str, object]]:
        makers = {view: VIEWS[view] for view in self.views if view != VECTORS}
        views: list[dict[str, object]] = [
            {view: make(relation) for view, make in makers.items()} for relation in relations
        ]
        if vectors is not None:
            reduced = (vectors - self.components_[0]) @ self.components_[1:].T
            reduced /= np.linalg.norm(reduced, axis=-1, keepdims=True).clip(min=1e-6)
            for example, three in zip(views, reduced, strict=True):
                example[VECTORS] = three.ravel()
        return views


def marks_of(
    examples: Sequence[object], numbers: Sequence[int], marks: list[str] | None = None
) -> list[str]:
    """The two marks that all examples must have: those given, or else the first example's."""
    for example, number in zip(examples, numbers, strict=True):
        if not isinstance(example, Sentence):
            raise TypeError(
                f"example {number}: expected a Sentence, from relation_candidates, read_sentences "
                f"or parse_text, not {type(example).__name__}. For marked texts, pass "
                "encoder=encoders.Parse(), or on the command line --parse en_core_web_sm"
            )
        marks = sorted(example.marks) if marks is None else marks
        if len(marks) != 2 or sorted(example.marks) != marks:
            wanted = f"the marks {marks}" if len(marks) == 2 else "two marks"
            raise ValueError(
                f"example {number}: it needs {wanted}, but has {sorted(example.marks)}"
            )
    return marks or []


def _pooled(
    relations: list[Relation], embedding: Embedding, run: _core.Run, verbose: bool = False
) -> Vectors:
    """By relation, the mean vectors of each mark's words, and of all from one to the other."""
    rows_of = defaultdict(list)
    for row, relation in enumerate(relations):
        rows_of[relation.context.words].append(row)
    sentences, pooled = list(rows_of), {}
    with progress_bar(verbose, total=len(sentences), desc="embedding") as advance:
        for first in range(0, len(sentences), _SENTENCES_PER_BLOCK):
            block = sentences[first : first + _SENTENCES_PER_BLOCK]
            stops = np.cumsum(list(map(len, block)))
            by_sentence = np.split(embedding.word_vectors(block, run), stops[:-1])
            for words, vectors in zip(block, by_sentence, strict=True):
                for row in rows_of[words]:
                    relation = relations[row]
                    parts = *map(relation.words_of, relation.heads), list(range(*relation.enclosed))
                    pooled[row] = [vectors[part].mean(axis=0) for part in parts]
            advance(len(block))
    return np.array([pooled[row] for row in range(len(relations))], np.float32)


def _principal_components(vectors: Vectors) -> Vectors:
    """Their mean comes first."""
    sample = vectors[:: 1 + len(vectors) // 30_000].astype(np.float64)
    directions = np.linalg.eigh(np.cov(sample.T))[1].T[::-1]
    # By rows, as a model file has them: products round differently in another order.
    return np.vstack([sample.mean(axis=0), directions[:_COMPONENTS]]).astype(np.float32, order="C")
