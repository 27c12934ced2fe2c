"""An annotation of an utterance as a tree, or as a sequence, for a kernel to judge."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any
from unicodedata import normalize

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.concepts.sequences import NULL, Concept, concepts_of
from treekernels.tagging.tagged import width_of
from treekernels.tagging.words.classes import SHAPES, WordClasses, listed_classes, shape_of
from treekernels.tagging.words.vectors import WordVectors

STYLES = ("enriched", "multilevel", "flat")

# A word in a narrow window is also in the wider ones, so the nearer it is, the more it counts.
_BEFORE, _AFTER = (10, 2), (3,)
_EARLIER_CONCEPTS = 2
_AFFIX_LENGTH, _LONG_WORD = 3, 5


class Utterance:
    """Builds the trees of its annotations, which share the nodes that they agree on."""

    def __init__(
        self,
        tokens: Sequence[tuple[str, ...]],
        classes: WordClasses,
        vectors: WordVectors | None = None,
        decomposes: bool = False,
    ) -> None:
        self._tokens, self._vectors, self._decomposes = tokens, vectors, decomposes
        self._words = [token[0] for token in tokens]
        self._lower = [word.lower() for word in self._words]
        self._classes = classes.of(self._words)
        self._nodes: dict[tuple[Concept, tuple[str, ...]], list[Tree]] = {}
        self._word_nodes: dict[tuple[int, bool], Tree] = {}
        self._surroundings: dict[tuple[int, int], list[Tree]] = {}

    def tree(self, concepts: list[Concept], style: str, intent: Hashable = None) -> Tree:
        nodes = [] if intent is None else [self._intent_node(intent, concepts)]
        earlier: tuple[str, ...] = ()
        for concept in self._with_nulls(concepts):
            if (concept, earlier) not in self._nodes:
                self._nodes[concept, earlier] = self._nodes_of(concept, earlier, style)
            nodes += self._nodes[concept, earlier]
            if concept.name != NULL:
                earlier = (*earlier, concept.name)[-_EARLIER_CONCEPTS:]
        return Tree("ROOT", nodes)

    def sequence(self, concepts: list[Concept]) -> list[str]:
        """The words, each after its class, with a symbol before and after each concept."""
        pairs = zip(self._classes, self._lower, strict=True)
        runs = [[name, word] if name else [word] for name, word in pairs]
        for name, start, end in reversed(concepts):
            runs[start:end] = [[f"[ {name}"], *runs[start:end], [f"{name} ]"]]
        return [symbol for run in runs for symbol in run]

    def _intent_node(self, intent: Hashable, concepts: list[Concept]) -> Tree:
        """Over the words, with each slot as its name, and over the neighbouring pairs of those."""
        pattern = list(self._lower)
        for name, start, end in reversed(concepts):
            pattern[start:end] = [f"concept={name}"]
        pairs = map(" ".join, pairwise(["^", *pattern, "$"]))
        return Tree(f"intent={intent}", [*pattern, *pairs])

    def _with_nulls(self, concepts: list[Concept]) -> Iterator[Concept]:
        covered = 0
        for concept in concepts:
            if concept.start > covered:
                yield Concept(NULL, covered, concept.start)
            yield concept
            covered = concept.end
        if covered < len(self._words):
            yield Concept(NULL, covered, len(self._words))

    def _nodes_of(self, concept: Concept, earlier: Sequence[str], style: str) -> list[Tree]:
        name, start, end = concept
        if style == "flat":
            tags = [NULL] * (end - start) if name == NULL else concept.tags()
            return [Tree(tag, [self._words[at]]) for at, tag in enumerate(tags, start)]
        if style == "multilevel":
            words = [Tree("BI"[at > start], [self._words[at]]) for at in range(start, end)]
            return [Tree(name, words)]
        words = [self._word_node(at, at > start) for at in range(start, end)]
        if name == NULL:
            return [Tree(name, words)]
        before = [label for other in earlier for label in (f"concept={other}", *_parts(other))]
        context = [Tree("EARLIER", before), *self._surrounding(start, end)]
        # The context tells a role, and the words a type. So a rare concept learns from its kin.
        *roles, kind = _parts(name)
        return [
            Tree(name, [*words, *context]),
            *(Tree(role, context) for role in roles),
            Tree(kind, words),
        ]

    def _surrounding(self, start: int, end: int) -> list[Tree]:
        if (start, end) not in self._surroundings:
            self._surroundings[start, end] = [
                *(Tree(f"BEFORE{n}", self._lower[max(0, start - n) : start]) for n in _BEFORE),
                *(Tree(f"AFTER{n}", self._lower[end : end + n]) for n in _AFTER),
            ]
        return self._surroundings[start, end]

    def _word_node(self, at: int, is_inside: bool) -> Tree:
        if (at, is_inside) not in self._word_nodes:
            self._word_nodes[at, is_inside] = Tree("BI"[is_inside], self._features(at))
        return self._word_nodes[at, is_inside]

    def _features(self, at: int) -> list[str]:
        """Most words have no class and are in lower case, which would tell nothing."""
        word = normalize("NFD", self._lower[at]) if self._decomposes else self._lower[at]
        features = [word, f"{word[:_AFFIX_LENGTH]}-", f"-{word[-_AFFIX_LENGTH:]}"]
        features.append(f"length={min(len(word), _LONG_WORD)}")
        if name := self._classes[at]:
            features.append(f"class={name}")
        if shape := shape_of(self._words[at]):
            features.append(f"shape={SHAPES[shape]}")
        if self._vectors:
            features += [f"cluster={name}" for name in self._vectors.clusters_of(self._words[at])]
        return features + [f"{n}={cell}" for n, cell in enumerate(self._tokens[at][1:], 1)]


@lru_cache(4096)
def _parts(name: str) -> tuple[str, ...]:
    """`from.city` is the role `from` and the type `city`."""
    *roles, kind = name.split(".")
    return *(f"role={role}" for role in roles), f"type={kind}"


def concept_tree(words: Any, tags: Any, style: str = "enriched", *, classes: Any = None) -> Tree:
    """The tree of one annotated utterance. Words outside all concepts are under NULL.

    Parameters
    ----------
    words : list of tokens
        Strings, or tuples of a word and further columns.
    tags : list of str
        In any scheme.
    style : "flat", "multilevel" or "enriched"
        A root over each word's tag. A root over concepts, each over a B or I node per word. Or
        that with more nodes: each word's affixes, length, class, shape and columns; for each
        concept the words near it and the concepts before it; and the parts of a dotted name.
    classes : mapping or None
        As in `GenerativeTagger`.
    """
    checks.choice("style", style, STYLES)
    words = words if isinstance(words, str) else list(words)
    sentences, given = _core.Sentences([words], width_of([words]) or 1, 0), Tags.of([tags])
    given.check_lengths(sentences.starts(), "words")
    return Utterance(sentences.tokens()[0], WordClasses(listed_classes(classes))).tree(
        concepts_of(given.lists())[0], style
    )
