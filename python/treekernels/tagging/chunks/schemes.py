"""Chunks, and the schemes that write them as tags. Whole corpora are handled as arrays."""

import re
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treekernels import checks
from treekernels.batches import Indices, as_list

# In the order in which they are preferred, where tags fit several.
SCHEMES = ("IOB2", "IOB1", "IOE2", "IOE1", "IOBES", "BILOU", "BMES", "BMEWO")

# A token is inside its chunk, begins it, ends it, or is its single token.
_ROLES = "IBES"
_OTHER_SPELLINGS = {"BILOU": "IBLU", "BMES": "MBES", "BMEWO": "MBEW"}
_ROLE_OF = {"M": "I", "L": "E", "U": "S", "W": "S"}
_CHUNK_TAG = re.compile(r"([IBESM])|([IBESMLUW])(-.+)", re.DOTALL)
# The link between two tokens: none, of one type but in two chunks, or in one chunk.
_APART, _ALIKE, _CONTINUES = range(3)
# A tag may be a slip if it occurs this seldom, or has this share of the usual tag's count.
_SLIP_COUNT, _SLIP_SHARE = 3, 0.01


@dataclass
class Tags:
    """The tags of some sentences, end to end."""

    names: list[str]
    ids: NDArray[Any]  # Indices in `names`.
    starts: NDArray[Any]  # Of each sentence, and the end of the last.

    @classmethod
    def of(cls, sentences: Iterable[Any]) -> Self:
        lists = as_list(sentences)
        for number, tags in enumerate(lists):
            if isinstance(tags, str | Mapping) or not hasattr(tags, "__len__"):
                raise TypeError(f"sentence {number}: expected a list of tags, not {tags!r:.40}")
        flat = list(chain.from_iterable(lists))
        if not all(issubclass(kind, str) for kind in set(map(type, flat))):
            number = next(
                n for n, tags in enumerate(lists) if not all(isinstance(t, str) for t in tags)
            )
            raise TypeError(f"sentence {number}: tags must be strings, not {lists[number]!r:.60}")
        indices = {str(name): index for index, name in enumerate(sorted(set(flat)))}
        ids = np.fromiter(map(indices.__getitem__, flat), np.intp, len(flat))
        return cls(list(indices), ids, np.cumsum([0, *map(len, lists)]))

    def flat(self) -> NDArray[np.object_]:
        return np.asarray(np.array(self.names, object)[self.ids])

    def lists(self) -> list[list[str]]:
        names = self.names
        flat = [names[index] for index in self.ids.tolist()]
        return [flat[start:end] for start, end in pairwise(self.starts.tolist())]

    def check_lengths(self, starts: NDArray[Any], other: str) -> None:
        if len(starts) != len(self.starts):
            counts = f"{len(starts) - 1} sentences, but {len(self.starts) - 1} lists of tags"
            raise ValueError(f"there are {counts}")
        theirs, ours = np.diff(starts), np.diff(self.starts)
        if len(bad := np.flatnonzero(theirs != ours)):
            at = bad[0]
            raise ValueError(f"sentence {at} has {theirs[at]} {other}, but {ours[at]} tags")

    def compact(self) -> Self:
        """With only the names in use, each once, sorted."""
        names = sorted({self.names[index] for index in np.flatnonzero(np.bincount(self.ids))})
        indices = {name: index for index, name in enumerate(names)}
        renumbered = np.array([indices.get(name, 0) for name in self.names], np.intp)
        return replace(self, names=names, ids=renumbered[self.ids])

    def in_scheme(self, scheme: str | None) -> "Tags":
        """None leaves them as they are."""
        return self if scheme is None else Chunks(self).write(scheme)

    def scheme(self) -> str | None:
        """The scheme that changes the fewest tags. None for plain tags, such as parts of speech."""
        if not self._are_chunks():
            return None
        chunks, flat = Chunks(self), self.flat()
        return min(SCHEMES, key=lambda scheme: (chunks.write(scheme).flat() != flat).sum())

    def outside(self) -> dict[str, int]:
        """The counts of the tags that are in no chunk, the most common first."""
        counts = np.bincount(self.ids, minlength=len(self.names)).tolist()
        found = zip(self.names, counts, split_tags(self.names), strict=True)
        outside = {name: count for name, count, part in found if count and not part}
        return dict(sorted(outside.items(), key=lambda pair: (-pair[1], pair[0] != "O")))

    def without_strays(self, outside: str | None = None) -> Self:
        """Between chunks, a slip such as one `0` among the `O`s becomes the usual tag there.

        `outside` renames that tag too.
        """
        usual, *others = (counts := self.outside()) or ["O"]
        if not self._are_chunks():  # Any rare plain tag may be meant, but for a look-alike of O.
            others = [name for name in others if usual == "O" and name.strip() in ("0", "o", "O")]
            outside = None
        if strays := [name for name in others if _is_slip(counts[name], counts[usual])]:
            first = np.isin(self.flat(), strays).argmax()
            warnings.warn(
                f"{', '.join(map(repr, strays))}: no chunk's tag, and too rare to be meant, so "
                f"read as {usual!r}; see sentence {self.starts.searchsorted(first, 'right') - 1}",
                stacklevel=2,
            )
        renamed = dict.fromkeys([usual, *strays], outside or usual)
        return replace(self, names=[renamed.get(name, name) for name in self.names]).compact()

    def _are_chunks(self) -> bool:
        """One other tag may stand for O, or beside it. Any more must be few."""
        counts = self.outside()
        inside = len(self.ids) - sum(counts.values())
        if not (others := [count for name, count in counts.items() if name != "O"]):
            return True
        if "O" in counts and _is_slip(inside, others[0]):
            return False
        # A bare B, E, I or S may well be a plain tag, such as a part of speech.
        has_types = any(part and part[1] for part in split_tags(self.names))
        rest = sum(others[1:])
        return inside > rest if has_types else inside > 10 * rest and "M" not in counts


def _is_slip(count: int, usual: int) -> bool:
    return count <= min(max(_SLIP_COUNT, _SLIP_SHARE * usual), usual / 2)


def split_tags(names: Collection[str]) -> list[tuple[str, str] | None]:
    """Each tag's role and the rest, such as ("B", "-NP") or ("B", ""); None outside any chunk.

    A bare M is the middle of a chunk only beside a bare B and E. Elsewhere it is a plain tag.
    """
    has_middle = "B" in names and "E" in names
    return [_split_tag(name) if name != "M" or has_middle else None for name in names]


@lru_cache(4096)
def _split_tag(name: str) -> tuple[str, str] | None:
    tag = _CHUNK_TAG.fullmatch(name)
    return (_ROLE_OF.get(name[0], name[0]), tag[3] or "") if tag else None


class _TagSet:
    """What some tags mean, and how each scheme writes them."""

    def __init__(self, *names: str) -> None:
        parts = split_tags(names)
        self._names, self.suffixes = names, tuple(sorted({part[1] for part in parts if part}))
        numbers = {suffix: number for number, suffix in enumerate(self.suffixes)}

        def types(roles: str, otherwise: int) -> list[int]:
            return [numbers[part[1]] if part and part[0] in roles else otherwise for part in parts]

        # By tag: its type, the type that it leaves open, and the one that it can continue.
        self.table = np.array([types(_ROLES, -1), types("BI", -2), types("IE", -3)], np.intp)
        self._written: dict[str, tuple[list[str], Indices]] = {}

    def written(self, scheme: str) -> tuple[list[str], Indices]:
        """The scheme's names, and an index in those by tag, link before and link after."""
        if not isinstance(scheme, str) or scheme not in self._written:
            self._written[scheme] = self._writing(checks.choice("scheme", scheme, SCHEMES))
        return self._written[scheme]

    def _writing(self, scheme: str) -> tuple[list[str], Indices]:
        tags, before, after = np.indices((len(self._names), 3, 3))
        match scheme:
            case "IOB2":
                prefixes = before != _CONTINUES
            case "IOB1":
                prefixes = before == _ALIKE
            case "IOE2":
                prefixes = 2 * (after != _CONTINUES)
            case "IOE1":
                prefixes = 2 * (after == _ALIKE)
            case _:
                prefixes = (before != _CONTINUES) + 2 * (after != _CONTINUES)
        # L, U and W are no chunk tags without a type, so bare chunks keep E and S.
        names = [
            prefix + suffix if _CHUNK_TAG.fullmatch(prefix + suffix) else _ROLE_OF[prefix]
            for suffix in self.suffixes
            for prefix in _OTHER_SPELLINGS.get(scheme, _ROLES)
        ]
        kinds = self.table[0, tags]
        ids = np.where(kinds < 0, len(names) + tags, len(_ROLES) * kinds + prefixes)
        return [*names, *self._names], ids


# A model's tags are parsed once, however many calls it gets.
_tag_set = lru_cache(64)(_TagSet)


class Chunks:
    """Per token. Any sequence of tags is read as conlleval reads it, however ill-formed."""

    def __init__(self, tags: Tags) -> None:
        self.tags, self._set = tags, _tag_set(*tags.names)
        self.suffixes = self._set.suffixes  # One per type of chunk.
        table = self._set.table.take(tags.ids, axis=1)
        self.kinds = kinds = table[0]  # Indices in `suffixes`; −1 outside any chunk.
        self._links = links = np.empty(len(kinds) + 1, np.intp)  # Before each token, and last.
        links[1:-1] = kinds[:-1] == kinds[1:]
        links[1:-1][table[1, :-1] == table[2, 1:]] = _CONTINUES
        links[tags.starts] = _APART

    @property
    def begins(self) -> NDArray[np.bool_]:
        return np.asarray((self.kinds >= 0) & (self._links[:-1] != _CONTINUES))

    @property
    def ends(self) -> NDArray[np.bool_]:
        return np.asarray((self.kinds >= 0) & (self._links[1:] != _CONTINUES))

    def write(self, scheme: str) -> Tags:
        """Tags outside chunks stay as they are."""
        names, ids = self._set.written(scheme)
        return Tags(names, ids[self.tags.ids, self._links[:-1], self._links[1:]], self.tags.starts)

    def spans(self, scheme: str | None = None) -> set[tuple[str, int, int]]:
        """Each chunk's type, first token and last. With a scheme, only those well-formed in it."""
        firsts, lasts = np.flatnonzero(self.begins), np.flatnonzero(self.ends)
        if scheme is not None:
            faults = np.cumsum(np.r_[0, self.write(scheme).flat() != self.tags.flat()])
            is_sound = faults[firsts] == faults[lasts + 1]
            firsts, lasts = firsts[is_sound], lasts[is_sound]
        types = [self.suffixes[kind][1:] for kind in self.kinds[firsts].tolist()]
        return set(zip(types, firsts.tolist(), lasts.tolist(), strict=True))


def convert_tags(tags: Any, scheme: str) -> Any:
    """The same chunks in another scheme: IOB1, IOB2, IOE1, IOE2, IOBES, BILOU, BMES or BMEWO.

    `tags` is one sentence's list of tags, or a list of such lists. The source scheme need not be
    named. An ill-formed sequence is read as conlleval reads it, so the result is always valid.
    """
    if isinstance(tags, str):
        raise TypeError("expected a list of tags, not one str")
    tags = as_list(tags)
    is_single = all(isinstance(tag, str) for tag in tags)
    lists = Chunks(Tags.of([tags] if is_single else tags)).write(scheme).lists()
    return lists[0] if is_single else lists


def allowed_transitions(names: list[str], scheme: str | None) -> NDArray[np.bool_]:
    """Earlier × later among IOBES, IOB2 or plain tags. Last come the sentence's ends."""
    parts = [*(part if scheme else None for part in split_tags(names)), None]
    leaves_open = np.array([part[1] if part and part[0] in "BI" else None for part in parts])
    needs_open = np.array([part[1] if part and part[0] in "IE" else None for part in parts])
    may_follow_any = [scheme == "IOB2" and kind is None for kind in needs_open]
    return np.asarray((leaves_open[:, None] == needs_open) | may_follow_any)
