"""What an index keeps of a file, a function or a submission."""

import json
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

from treekernels._core import MAX_NODES, Nodes, Syntax, join_files
from treekernels.source.grammars import syntax_of, version_of
from treekernels.source.texts import Code

Source: TypeAlias = tuple[str, str]  # A unit's origin and digest.

# Far above what the largest unit takes. It keeps a forged index from filling the memory.
_MAX_UNPACKED_BYTES = 2**28
# Compressing less takes longer than it is worth.
_MIN_COMPRESSED_BYTES = 1000


class Listing(NamedTuple):
    """A file's text, or a part of it."""

    path: str
    first_line: int
    # The lines of a submission are counted through all its files. This many come before the file.
    shift: int
    text: str

    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")


@dataclass(frozen=True, eq=False)
class WholeFile:
    """The functions of a file share its text, so that they can be read again."""

    packed_text: bytes = field(repr=False)

    def text(self) -> str:
        return _unpacked(self.packed_text).decode()


@dataclass(frozen=True, eq=False)
class SourceUnit:
    """Its nodes and its text are compressed."""

    name: str
    # The absolute path of the file or submission that it came from, and a digest of what that held.
    origin: str
    digest: str
    # The names that are hidden in it, separated by spaces.
    own_names: str = field(repr=False)
    packed_labels: bytes = field(repr=False)
    packed_nodes: bytes = field(repr=False)
    packed_listings: bytes = field(repr=False)
    # False once another function of its file has been removed from the index.
    is_whole: bool = True
    # Whose it is, such as a student's folder. Units of one owner are not compared with each other.
    owner: str | None = None
    # The `version_of` each file's language, separated by semicolons. Older indices have none.
    versions: str = field(default="", repr=False)
    whole_file: WholeFile | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        name: str,
        source: Source,
        own_names: str,
        nodes: Nodes,
        listings: list[Listing],
        files: list[Code],
        whole_file: WholeFile | None = None,
    ) -> Self:
        parts = *nodes.packed(), json.dumps(listings).encode()
        labels, table, texts = map(_packed, parts)
        versions = ";".join(version_of(file.language) or file.language for file in files)
        return cls(
            name, *source, own_names, labels, table, texts, versions=versions, whole_file=whole_file
        )

    def nodes(self) -> Nodes:
        return Nodes(_unpacked(self.packed_labels), _unpacked(self.packed_nodes))

    def listings(self) -> list[Listing]:
        return [Listing(*fields) for fields in json.loads(_unpacked(self.packed_listings))]

    def check(self) -> None:
        """Raises unless it is sound, as read from a file."""
        self.nodes()
        kinds = {tuple(map(type, listing)) for listing in self.listings()}
        texts = self.name, self.origin, self.digest, self.own_names, self.owner or "", self.versions
        if not all(isinstance(text, str) for text in texts) or kinds != {(str, int, int, str)}:
            raise ValueError("its code is malformed")
        if not isinstance(self.whole_file, WholeFile | None):
            raise ValueError("its code is malformed")


def joined_unit(name: str, source: Source, files: list[Code], syntaxes: list[Syntax]) -> SourceUnit:
    """A file, or a submission. Raises a `ValueError` that says why it is to be skipped."""
    _check_size(syntaxes)
    listings, shift = [], 0
    for file in files:
        listings.append(Listing(file.name, 1, shift, file.text))
        shift += file.text.removesuffix("\n").count("\n") + 1
    parts = list(zip(syntaxes, (listing.shift for listing in listings), strict=True))
    return SourceUnit.of(name, source, *join_files(parts), listings, files)


def function_units(path: str, source: Source, file: Code, syntax: Syntax) -> list[SourceUnit]:
    """Each is named `path:line:name`."""
    _check_size([syntax])
    units, lines, seen = [], file.text.split("\n"), Counter[str]()
    whole = WholeFile(_packed(file.text.encode()))
    for function, hidden, nodes in syntax.functions():
        first, last = nodes.lines()
        seen[name := f"{path}:{first}:{function}"] += 1
        name += f"#{seen[name]}" if seen[name] > 1 else ""
        listing = Listing(file.name, first, 0, "\n".join(lines[first - 1 : last]))
        units.append(SourceUnit.of(name, source, hidden, nodes, [listing], [file], whole))
    if not units:
        raise ValueError("it holds no functions")
    return units


def syntaxes_of(files: list[Code]) -> list[Syntax]:
    """It stops once they are too large for one unit."""
    syntaxes, size = [], 0
    for file in files:
        syntaxes.append(syntax_of(file.text, file.language))
        if (size := size + len(syntaxes[-1])) >= MAX_NODES:
            break
    return syntaxes


def _check_size(syntaxes: list[Syntax]) -> None:
    if not syntaxes:
        raise ValueError("it holds no source file that can be read")
    if (size := sum(map(len, syntaxes))) >= MAX_NODES:
        raise ValueError(f"it is too large: the limit is {MAX_NODES:,} nodes")
    if size == len(syntaxes):
        raise ValueError("it holds no code")


def _packed(data: bytes) -> bytes:
    return zlib.compress(data, 1 if len(data) >= _MIN_COMPRESSED_BYTES else 0)


def _unpacked(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, _MAX_UNPACKED_BYTES)
    except zlib.error as error:
        raise ValueError(f"its code is malformed ({error})") from None
