"""What an index keeps of a file, a function or a submission."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from treekernels.source.nodes import Nodes, pack, unpack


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
    # The file or submission that it came from, and a digest of what that held.
    origin: str
    digest: str
    packed_labels: bytes = field(repr=False)
    packed_nodes: bytes = field(repr=False)
    packed_listings: bytes = field(repr=False)
    # False once another function of its file has been removed from the index.
    is_whole: bool = True

    @classmethod
    def of(cls, name: str, origin: str, digest: str, nodes: Nodes, listings: list[Listing]) -> Self:
        return cls(name, origin, digest, *nodes.packed(), pack(json.dumps(listings).encode()))

    def nodes(self) -> Nodes:
        return Nodes.unpacked(self.packed_labels, self.packed_nodes)

    def listings(self) -> list[Listing]:
        return [Listing(*own) for own in json.loads(unpack(self.packed_listings))]

    def check(self) -> None:
        """Raises unless it is sound, as read from a file."""
        (nodes := self.nodes()).tree()
        kinds = {tuple(map(type, own)) for own in self.listings()}
        are_texts = all(isinstance(own, str) for own in (self.name, self.origin, self.digest))
        if not are_texts or kinds != {(str, int, int, str)} or nodes.table.min() < 0:
            raise ValueError("its code is malformed")
