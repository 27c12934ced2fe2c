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

    @classmethod
    def of(
        cls,
        name: str,
        source: tuple[str, str],
        own_names: set[bytes],
        nodes: Nodes,
        listings: list[Listing],
    ) -> Self:
        """`source` is the origin and the digest."""
        names = b" ".join(sorted(own_names)).decode()
        return cls(name, *source, names, *nodes.packed(), pack(json.dumps(listings).encode()))

    def nodes(self) -> Nodes:
        return Nodes.unpacked(self.packed_labels, self.packed_nodes)

    def listings(self) -> list[Listing]:
        return [Listing(*own) for own in json.loads(unpack(self.packed_listings))]

    def check(self) -> None:
        """Raises unless it is sound, as read from a file."""
        (nodes := self.nodes()).tree()
        kinds = {tuple(map(type, own)) for own in self.listings()}
        texts = self.name, self.origin, self.digest, self.own_names
        are_texts = all(isinstance(own, str) for own in texts)
        if not are_texts or kinds != {(str, int, int, str)} or nodes.table.min() < 0:
            raise ValueError("its code is malformed")
