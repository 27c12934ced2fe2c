"""What the tokeniser learns from training data. The core does the cutting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self, TypeVar

from treekernels import _core, checks
from treekernels.lazy import Lazy

# What fewer training utterances have than this share, the tagger cannot have learned.
_RARE = 0.002
# A script without spaces was cut into words if this share of its distinct tokens are several long.
_SHARE_OF_WORDS = 0.2

Member = TypeVar("Member")

is_mark, is_unspaced = _core.Tokeniser.is_mark, _core.Tokeniser.is_unspaced


@dataclass(eq=False, repr=False)
class Tokeniser:
    """A *mark* is a token of punctuation or emoji alone.

    One that knows no words takes marks off the edges of words, and leaves every token as typed.
    """

    words: list[str] = field(default_factory=list)  # The most common first.
    marks: list[str] = field(default_factory=list)  # Those that are common, or a whole chunk.
    final_marks: list[str] = field(default_factory=list)  # Those of them that end utterances.
    # Those inside chunks, each after the token before it.
    slot_marks: list[tuple[str, str]] = field(default_factory=list)
    inner_marks: list[str] = field(default_factory=list)  # Those that are common inside words.
    is_cased: bool = True
    unspaced: str = "runs"  # The tokens of a script without spaces: or "words", or "characters".
    # Where training spans ended inside words: between two kinds of characters, or at an affix.
    joints: list[tuple[str, str]] = field(default_factory=list)
    prefixes: list[str] = field(default_factory=list)
    suffixes: list[str] = field(default_factory=list)
    is_from_texts: bool = False
    _built: Lazy[_core.Tokeniser] = field(default_factory=Lazy, init=False)

    @property
    def core(self) -> _core.Tokeniser:
        return self._built.get(lambda: _core.Tokeniser(self))

    def having_seen(self, sentences: list[list[str]], y: Sequence[Sequence[str]]) -> Self:
        """With the words and marks of the training data. Chunks' tags are in IOB2."""

        def common(sets: Iterator[set[Member]]) -> set[Member]:
            counts = Counter(chain.from_iterable(sets))
            return {key for key, count in counts.items() if count > _RARE * len(sentences)}

        counts = Counter(chain.from_iterable(sentences))
        marks, whole_slots, in_slots = set(filter(is_mark, counts)), set(), set()
        for words, tags in zip(sentences, y, strict=True):
            for at in [at for at, word in enumerate(words) if word in marks and tags[at] != "O"]:
                in_slots.add((words[at - 1].lower() if at else "", words[at]))
                following = tags[at + 1] if at + 1 < len(tags) else "O"
                if tags[at][:1] == "B" and following[:1] != "I":
                    whole_slots.add(words[at])
        inside = {word: found for word in counts if (found := _core.Tokeniser.inner_marks(word))}
        inner = ({*"".join(map(inside.__getitem__, inside.keys() & words))} for words in sentences)
        capitals = {word for word in counts if word != word.lower()}
        return replace(
            self,
            words=sorted(counts.keys() - marks, key=lambda word: (-counts[word], word.swapcase())),
            marks=sorted(whole_slots | common(marks.intersection(words) for words in sentences)),
            final_marks=sorted(
                whole_slots | common(marks.intersection(words[-1:]) for words in sentences)
            ),
            slot_marks=sorted(in_slots),
            inner_marks=sorted(common(inner)),
            is_cased=False in common({capitals.isdisjoint(words)} for words in sentences),
            unspaced=_unspaced_tokens(counts.keys() - marks),
        )

    def known_share(self, tokens: list[str]) -> float:
        words = [token for token in tokens if not is_mark(token)]
        return sum(map(self.core.knows, words)) / max(1, len(words))

    def _check_loaded(self) -> None:
        checks.choice("unspaced", self.unspaced, ["runs", "words", "characters"])
        checks.flag("is_from_texts", self.is_from_texts)
        self.core.knows("")  # Building it checks the lists.


PLAIN = Tokeniser(unspaced="characters")


def _unspaced_tokens(words: set[str]) -> str:
    unspaced = [word for word in words if word and is_unspaced(word[0])]
    several = sum(bool(_core.Tokeniser.joints(word)) for word in unspaced)
    if not unspaced:
        return "runs"
    return "words" if several >= _SHARE_OF_WORDS * len(unspaced) else "characters"
