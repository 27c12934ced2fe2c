"""The two marks of a relation in their sentence, and the views that a classifier has of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import TypeAlias
from unicodedata import normalize

from treekernels._core import Tree
from treekernels.sentences.marks import Span
from treekernels.sentences.sentence import Sentence

View: TypeAlias = Tree | list[str] | dict[str, int]

_HIDDEN_LEMMA, _HIDDEN_TAG = "@entity", "ENTITY"
_SEPARATORS = frozenset(",;/()[]，、；（）")
# How many words before and after the marks are compared.
_REACH = 30


class Context:
    """What all pairs of marks in one sentence share. `types` has each word's type of entity."""

    def __init__(self, sentence: Sentence, types: Sequence[str], is_blind: bool) -> None:
        self.given, self.types, self.is_blind = sentence, types, is_blind
        self.seen = sentence
        if is_blind:
            self.seen = sentence._changed(
                lemmas=self._hidden(sentence.lemmas, _HIDDEN_LEMMA),
                tags=self._hidden(sentence.tags, _HIDDEN_TAG),
            )
        self.lemmas = [lemma.lower() for lemma in self.seen.lemmas]
        self.bag = _bag(self.lemmas)
        # The lemmas, where a list of hidden entities is a single one; and each word's place there.
        self.units: list[str] = []
        self.unit_of: list[int] = []
        while (start := len(self.unit_of)) < len(sentence):
            stop = self._end_of_list(start) if is_blind and types[start] else start + 1
            self.unit_of += [len(self.units)] * (stop - start)
            self.units.append(self.lemmas[start])

    @cached_property
    def words(self) -> tuple[str, ...]:
        """For an embedding, to which a type says more than a made-up word would."""
        pairs = zip(self.given.words, self.types, strict=True)
        return tuple(kind if kind and self.is_blind else word for word, kind in pairs)

    @cached_property
    def mentions(self) -> dict[str, list[int]]:
        """The positions of each lemma among the entities' words."""
        positions = defaultdict(list)
        for word, kind in enumerate(self.types):
            if kind:
                positions[self.given.lemmas[word].lower()].append(word)
        return positions

    def _hidden(self, column: Sequence[str], mask: str) -> tuple[str, ...]:
        return tuple(mask if kind else cell for cell, kind in zip(column, self.types, strict=True))

    def _end_of_list(self, start: int) -> int:
        stop = start
        for word in range(start, len(self.types)):
            if self.types[word]:
                stop = word + 1
            elif self.given.relations[word] != "cc" and self.lemmas[word] not in _SEPARATORS:
                break
        return stop


class Relation:
    """Saved models hold its views, so a view may be added but never changed."""

    def __init__(self, sentence: Sentence, context: Context, decomposes: bool) -> None:
        self.sentence, self.context, self._decomposes = sentence, context, decomposes
        # By name, in the order of the names. An extent runs from a mark's first word to its last.
        self.heads = {name: sentence.head_of(name) for name in sorted(sentence.marks)}
        self.extents = {
            name: (sentence.spans_of(name)[0][0], sentence.spans_of(name)[-1][1])
            for name in self.heads
        }
        self.left, self.right = sorted(self.heads, key=self.extents.__getitem__)

    def words_of(self, mark: str) -> list[int]:
        return [word for span in self.sentence.spans_of(mark) for word in range(*span)]

    @property
    def enclosed(self) -> Span:
        return self.extents[self.left][0], max(stop for _, stop in self.extents.values())

    def path(self) -> Tree:
        heads = {name: (head, head + 1) for name, head in self.heads.items()}
        return self.context.seen._changed(marks=heads).tree(keep="path")

    def walk(self) -> list[str]:
        """The same path as a sequence of lemmas, and of relations with their directions."""
        rising, falling = map(self._ancestors, self.heads.values())
        top = None
        while rising and falling and rising[-1] == falling[-1]:
            top, _ = rising.pop(), falling.pop()
        names = {head: f"<{name}>" for name, head in self.heads.items()}
        lemmas, relations = self.context.lemmas, self.sentence.relations
        steps: list[str] = []
        for word in rising:
            steps += names.get(word, lemmas[word]), f"{relations[word]}>"
        steps.append("ROOT" if top is None else names.get(top, lemmas[top]))
        for word in reversed(falling):
            steps += f"<{relations[word]}", names.get(word, lemmas[word])
        return steps

    def between(self) -> list[str]:
        unit_of, units = self.context.unit_of, self.context.units
        start, stop = unit_of[self.extents[self.left][1] - 1], unit_of[self.extents[self.right][0]]
        if start < stop or not self.context.is_blind:
            return [f"<{self.left}>", *units[start + 1 : stop], f"<{self.right}>"]
        # Both are in one list. If that is all of it, it may be "between X and Y".
        lemmas = (x for x, unit in zip(self.context.lemmas, unit_of, strict=True) if unit == stop)
        members = [lemma for lemma, _ in groupby(lemmas)]
        return [f"<{self.left}+{self.right}>", *(members if len(members) <= 3 else ["<list>"])]

    def before(self) -> list[str]:
        first = self.context.unit_of[self.enclosed[0]]
        return ["<start>", *self.context.units[max(0, first - _REACH) : first], "<mark>"]

    def after(self) -> list[str]:
        first = self.context.unit_of[self.enclosed[1] - 1] + 1
        return ["<mark>", *self.context.units[first : first + _REACH], "<end>"]

    def beside(self) -> dict[str, int]:
        """One, two and three lemmas on each side of each mark."""
        between = self.between()
        sides = self.before()[::-1], between, between[::-1], self.after()
        return _bag(
            f"side {side}: {' '.join(lemmas[:length])}"
            for side, lemmas in enumerate(sides)
            for length in (2, 3, 4)
        )

    def pair(self) -> dict[str, int]:
        """The entities' types, how far apart they are, and where their names recur."""
        context, lemmas = self.context, self.sentence.lemmas
        if not all(types := [context.types[head] for head in self.heads.values()]):
            return {}
        start, stop = sorted(self.heads.values())
        first, last = context.unit_of[start], context.unit_of[stop]
        names = {tuple(lemmas[word].lower() for word in self.words_of(x)) for x in self.heads}
        others = sum(bool(kind) for kind, _ in groupby(context.types[start:stop])) - 1
        features = [
            f"types {' and '.join(types)}",
            f"same name: {len(names) == 1}",
            f"distance under {2 ** (last - first).bit_length()}",
            f"entities between: {min(3, others * (first < last))}",
            f"steps: {min(8, len(self.walk()) // 2)}",
        ]
        for (name, head), kind in zip(self.heads.items(), types, strict=True):
            places = context.mentions[lemmas[head].lower()]
            is_beyond = places[-1] > stop if head == start else places[0] < start
            features += [
                f"{name} is of type {kind}",
                f"{name} recurs between: {any(start < word < stop for word in places)}",
                f"{name} recurs past the other: {is_beyond}",
            ]
        return _bag(features)

    def entities(self) -> dict[str, int]:
        return _bag(f"{name} is {self.context.lemmas[head]}" for name, head in self.heads.items())

    def spelling(self) -> dict[str, int]:
        features = []
        for name, head in self.heads.items():
            lemma, tag = self.context.lemmas[head], self.context.seen.tags[head]
            padded = f"<{normalize('NFD', lemma) if self._decomposes else lemma}>"
            pieces = [padded[at : at + 4] for at in range(max(1, len(padded) - 3))]
            features += [f"{name} has {piece}" for piece in (*pieces, padded[-3:], tag)]
        return _bag(features)

    def neighbours(self) -> dict[str, int]:
        lemmas, features = self.context.lemmas, []
        for name, head in self.heads.items():
            (start, stop), governor = self.extents[name], self.sentence.heads[head]
            above = "" if governor is None else lemmas[governor]
            features += [
                f"{name} follows {lemmas[start - 1] if start else ''}",
                f"{name} precedes {''.join(lemmas[stop : stop + 1])}",
                f"{name} is {self.sentence.relations[head]} of {above}",
            ]
        return _bag(features)

    def _ancestors(self, word: int) -> list[int]:
        words = [word]
        while (head := self.sentence.heads[words[-1]]) is not None:
            words.append(head)
        return words


VIEWS: dict[str, Callable[[Relation], View]] = {
    "path": Relation.path,
    "walk": Relation.walk,
    "between": Relation.between,
    "before": Relation.before,
    "after": Relation.after,
    "beside": Relation.beside,
    "pair": Relation.pair,
    "entities": Relation.entities,
    "spelling": Relation.spelling,
    "context": Relation.neighbours,
    "words": lambda relation: relation.context.bag,
    "first": lambda relation: [relation.context.lemmas[next(iter(relation.heads.values()))]],
    "second": lambda relation: [relation.context.lemmas[next(reversed(relation.heads.values()))]],
}


def _bag(features: Iterable[str]) -> dict[str, int]:
    return dict.fromkeys(features, 1)
