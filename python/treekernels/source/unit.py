"""What an index keeps of a file, a function or a submission."""

import json
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

from treekernels._core import Nodes

Source: TypeAlias = tuple[str, str]  # A unit's origin and digest.

# Far above what the largest unit takes. It keeps a forged index from filling the memory.
_MAX_UNPACKED_BYTES = 2**28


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
class SourceUnit:
    """Compressed, so that it takes less room than its source."""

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

    @classmethod
    def of(
        cls, name: str, source: Source, own_names: str, nodes: Nodes, listings: list[Listing]
    ) -> Self:
        parts = *nodes.packed(), json.dumps(listings).encode()
        packed_labels, packed_nodes, packed_listings = (zlib.compress(part, 1) for part in parts)
        return cls(name, *source, own_names, packed_labels, packed_nodes, packed_listings)

    def nodes(self) -> Nodes:
        return Nodes(_unpacked(self.packed_labels), _unpacked(self.packed_nodes))

    def listings(self) -> list[Listing]:
        return [Listing(*fields) for fields in json.loads(_unpacked(self.packed_listings))]

    def check(self) -> None:
        """Raises unless it is sound, as read from a file."""
        self.nodes()
        kinds = {tuple(map(type, listing)) for listing in self.listings()}
        texts = self.name, self.origin, self.digest, self.own_names, self.owner or ""
        if not all(isinstance(text, str) for text in texts) or kinds != {(str, int, int, str)}:
            raise ValueError("its code is malformed")


def _unpacked(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, _MAX_UNPACKED_BYTES)
    except zlib.error as error:
        raise ValueError(f"its code is malformed ({error})") from None
