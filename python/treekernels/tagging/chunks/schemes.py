"""Chunks, and the schemes that write them as tags. Whole corpora are handled as arrays."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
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
# A tag may be a slip if it occurs this seldom, or has this share of the usual tag's count.
_SLIP_COUNT, _SLIP_SHARE = 3, 0.01


@dataclass(frozen=True)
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
        return self if scheme is None else Chunks.of(self).write(scheme)

    def scheme(self) -> str | None:
        """The scheme that changes the fewest tags. None for plain tags, such as parts of speech."""
        if not self._are_chunks():
            return None
        chunks, flat = Chunks.of(self), self.flat()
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


def split_tags(names: Sequence[str]) -> list[tuple[str, str] | None]:
    """Each tag's role and the rest, such as ("B", "-NP") or ("B", ""); None outside any chunk.

    A bare M is the middle of a chunk only beside a bare B and E. Elsewhere it is a plain tag.
    """
    has_middle = {"B", "E"} <= set(names)
    found = (_CHUNK_TAG.fullmatch(name) if name != "M" or has_middle else None for name in names)
    return [tag and (_ROLE_OF.get(tag[0][0], tag[0][0]), tag[3] or "") for tag in found]


@dataclass(frozen=True)
class Chunks:
    """Per token. Any sequence of tags is read as conlleval reads it, however ill-formed."""

    tags: Tags
    suffixes: tuple[str, ...]  # One per type of chunk.
    kinds: Indices  # Indices in `suffixes`; −1 outside any chunk.
    begins: NDArray[np.bool_]
    ends: NDArray[np.bool_]
    # Whether the token before is in the same sentence, and of the same type.
    follows_alike: NDArray[np.bool_]

    @classmethod
    def of(cls, tags: Tags) -> Self:
        suffixes, table = _roles(*tags.names)
        kinds, opens, closes = (column[tags.ids] for column in table)
        inside = kinds >= 0
        follows_alike = inside & (kinds == _rolled(kinds, 1))
        follows_alike[tags.starts[tags.starts < len(kinds)]] = False
        continues = follows_alike & ~opens & ~_rolled(closes, 1)
        begins, ends = inside & ~continues, inside & ~_rolled(continues, -1)
        return cls(tags, suffixes, kinds, begins, ends, follows_alike)

    def write(self, scheme: str) -> Tags:
        """Tags outside chunks stay as they are."""
        begins, ends = self.begins.astype(np.intp), self.ends.astype(np.intp)
        match checks.choice("scheme", scheme, SCHEMES):
            case "IOB2":
                prefixes = begins
            case "IOB1":
                prefixes = begins * self.follows_alike
            case "IOE2":
                prefixes = 2 * ends
            case "IOE1":
                prefixes = 2 * ends * _rolled(self.follows_alike, -1)
            case _:
                prefixes = begins + 2 * ends
        names = _spelled(scheme, self.suffixes)
        ids = np.where(
            self.kinds < 0, len(names) + self.tags.ids, len(_ROLES) * self.kinds + prefixes
        )
        return Tags(names + self.tags.names, ids, self.tags.starts)

    def spans(self, scheme: str | None = None) -> set[tuple[str, int, int]]:
        """Each chunk's type, first token and last. With a scheme, only those well-formed in it."""
        firsts, lasts = np.flatnonzero(self.begins), np.flatnonzero(self.ends)
        if scheme is not None:
            faults = np.cumsum(np.r_[0, self.write(scheme).flat() != self.tags.flat()])
            is_sound = faults[firsts] == faults[lasts + 1]
            firsts, lasts = firsts[is_sound], lasts[is_sound]
        types = [self.suffixes[kind][1:] for kind in self.kinds[firsts].tolist()]
        return set(zip(types, firsts.tolist(), lasts.tolist(), strict=True))


# A model's tags are parsed once, however many calls it gets.
@lru_cache(64)
def _roles(*names: str) -> tuple[tuple[str, ...], list[NDArray[Any]]]:
    """The types' suffixes. By tag: its type, and whether it opens its chunk, and closes it."""
    parts = split_tags(names)
    suffixes = tuple(sorted({part[1] for part in parts if part}))
    kinds = np.array([suffixes.index(part[1]) if part else -1 for part in parts], np.intp)
    edges = ([bool(part and part[0] in roles) for part in parts] for roles in ("BS", "ES"))
    return suffixes, [kinds, *(np.array(flags, bool) for flags in edges)]


@lru_cache(64)
def _spelled(scheme: str, suffixes: tuple[str, ...]) -> list[str]:
    """L, U and W are no chunk tags without a type, so bare chunks keep E and S."""
    return [
        prefix + suffix if _CHUNK_TAG.fullmatch(prefix + suffix) else _ROLE_OF[prefix]
        for suffix in suffixes
        for prefix in _OTHER_SPELLINGS.get(scheme, _ROLES)
    ]


def _rolled(values: NDArray[Any], shift: int) -> NDArray[Any]:
    """`np.roll` takes longer than tagging a short sentence."""
    return np.concatenate((values[-shift:], values[:-shift]))


def convert_tags(tags: Any, scheme: str) -> Any:
    """The same chunks in another scheme: IOB1, IOB2, IOE1, IOE2, IOBES, BILOU, BMES or BMEWO.

    `tags` is one sentence's list of tags, or a list of such lists. The source scheme need not be
    named. An ill-formed sequence is read as conlleval reads it, so the result is always valid.
    """
    if isinstance(tags, str):
        raise TypeError("expected a list of tags, not one str")
    tags = as_list(tags)
    is_single = all(isinstance(tag, str) for tag in tags)
    lists = Chunks.of(Tags.of([tags] if is_single else tags)).write(scheme).lists()
    return lists[0] if is_single else lists


def allowed_transitions(names: list[str], scheme: str | None) -> NDArray[np.bool_]:
    """Earlier × later among IOBES, IOB2 or plain tags. Last come the sentence's ends."""
    parts = [*(part if scheme else None for part in split_tags(names)), None]
    leaves_open = np.array([part[1] if part and part[0] in "BI" else None for part in parts])
    needs_open = np.array([part[1] if part and part[0] in "IE" else None for part in parts])
    may_follow_any = [scheme == "IOB2" and kind is None for kind in needs_open]
    return np.asarray((leaves_open[:, None] == needs_open) | may_follow_any)
