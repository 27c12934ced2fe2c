"""A sentence with its dependency parse."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self
from unicodedata import normalize

from treekernels import _core, checks
from treekernels._core import Tree
from treekernels.sentences.marks import FrozenDict, Marks, Span, checked_marks, spans_in
from treekernels.sentences.styles import STYLES

_TEXT_COLUMNS = ("words", "lemmas", "tags", "relations")
# With the value of each word where the column is not given.
_OPTIONAL_COLUMNS = {"entities": "", "universal_tags": "_", "features": "_", "enhanced": "_"}
_EMPTY = FrozenDict()


@dataclass(frozen=True, repr=False)
class Sentence:
    """A parsed sentence, from `read_sentences` or `parse_text`. It cannot be changed.

    Wherever a tree is expected it stands for `.tree()`, and wherever tokens are, for its words.

    Attributes
    ----------
    words, lemmas, tags, relations : a string per word; words and lemmas are put in NFC
    heads : for each word the position of its head, from 0; None for a root
    misc : for each word a mapping, such as `{"SpaceAfter": "No"}`
    metadata : a mapping of the comments, such as `{"sent_id": "1"}`
    marks : a mapping from names to spans `(start, stop)`, which count from 0 and exclude `stop`;
        a mark of several spans has a tuple of them
    entities : for each word the type of its named entity, or ""
    universal_tags, features, enhanced : CoNLL-U's columns UPOS, FEATS and DEPS, as they were
    other_rows : the cells of CoNLL-U's multiword ranges and empty nodes
    origin : from `relation_candidates`, the number of its text, and those of e1 and e2 among the
        text's spans; otherwise None
    """

    words: Sequence[str]
    lemmas: Sequence[str]
    tags: Sequence[str]
    heads: Sequence[int | None]
    relations: Sequence[str]
    _: KW_ONLY
    misc: Sequence[Mapping[str, str]] = ()
    metadata: Mapping[str, str] = _EMPTY
    marks: Marks = _EMPTY
    entities: Sequence[str] = ()
    universal_tags: Sequence[str] = ()
    features: Sequence[str] = ()
    enhanced: Sequence[str] = ()
    other_rows: Sequence[Sequence[str]] = ()
    origin: tuple[int, int, int] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.words, str) or not (count := len(self.words)):
            raise ValueError("a sentence needs a list of one word or more")
        columns: dict[str, Any] = {name: tuple(getattr(self, name)) for name in _TEXT_COLUMNS}
        columns |= {
            name: tuple(getattr(self, name)) or (blank,) * count
            for name, blank in _OPTIONAL_COLUMNS.items()
        }
        for name, column in columns.items():
            if not all(issubclass(kind, str) for kind in set(map(type, column))):
                raise TypeError(f"a sentence's {name} must be strings")
        for name in ("words", "lemmas"):
            columns[name] = tuple(map(partial(normalize, "NFC"), columns[name]))
        columns["heads"] = _core.checked_heads(self.heads, count)
        columns["misc"] = tuple(map(_frozen, self.misc)) or (_EMPTY,) * count
        for name, column in columns.items():
            if len(column) != count:
                raise ValueError(f"a sentence of {count} words has {len(column)} {name}")
        self.__dict__.update(
            columns,
            metadata=_frozen(self.metadata),
            marks=checked_marks(self.marks, count),
            other_rows=tuple(map(tuple, self.other_rows)),
            origin=self.origin and tuple(self.origin),
        )

    def with_marks(self, marks: Marks) -> Self:
        """The same sentence with these marks in place of its own. The two share their memory."""
        return self._changed(marks=checked_marks(marks, len(self.words)))

    def _changed(self, **attributes: object) -> Self:
        """Unlike `dataclasses.replace`, it checks and copies nothing."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), **attributes)
        return changed

    def spans_of(self, mark: str) -> Sequence[Span]:
        """The spans that a mark covers, be they one or several, in their order."""
        return spans_in(self.marks[mark])

    def head_of(self, mark: str) -> int:
        """The position of the marked word that is nearest to the root; of several, the last."""
        return _core.head_of(self.heads, self.marks[mark])

    def tree(self, style: str = "grct", keep: str = "all") -> Tree:
        """The dependency tree. The head of each marked span has `MARK##name` in place of its tag.

        Parameters
        ----------
        style : "grct", "lct" or "loct"
            As in `read_conllu`.
        keep : "all", "path" or "enclosed"
            Every word; the shortest path between the marks' heads; or the words from the first
            mark to the last, with those that connect them.
        """
        checks.choice("style", style, STYLES)
        if checks.choice("keep", keep, ("all", "path", "enclosed")) != "all" and not self.marks:
            raise ValueError(f"keep={keep!r} cuts around marks, but the sentence has none")
        return _core.dependency_tree(self, style, keep)[0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        words = list(self.words)
        for name in self.marks:
            for start, stop in self.spans_of(name):
                words[start] = f"<{name}>{words[start]}"
                words[stop - 1] += f"</{name}>"
        return f"Sentence({' '.join(words)!r})"


def _frozen(mapping: Mapping[str, str]) -> FrozenDict:
    return mapping if isinstance(mapping, FrozenDict) else FrozenDict(mapping)
