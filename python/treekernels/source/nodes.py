"""A normalised syntax tree as arrays, with each node's lines."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treekernels import _core
from treekernels._core import Tree
from treekernels.source.syntax import OWN_NAME, Syntax

Integers: TypeAlias = NDArray[np.signedinteger[Any]]

MAX_NODES = 200_000
# Far above what the largest unit takes. It keeps a forged index from filling the memory.
_MAX_UNPACKED_BYTES = 2**28


@dataclass(frozen=True, eq=False)
class Nodes:
    """In preorder."""

    labels: list[bytes]  # The distinct ones.
    table: Integers  # A column per node, and the rows that the properties below name.

    @classmethod
    def of(cls, syntax: Syntax, code: bytes) -> Self:
        sizes, parents = [1] * len(syntax.labels), syntax.parents
        for node in range(len(sizes) - 1, 0, -1):
            sizes[parents[node]] += sizes[node]
        ids = {label: number for number, label in enumerate(dict.fromkeys(syntax.labels))}
        table = np.zeros((5, len(sizes)), np.int32)
        table[0], table[1] = list(map(ids.__getitem__, syntax.labels)), sizes
        line_ends = np.flatnonzero(np.frombuffer(code, np.uint8) == ord("\n"))
        table[2] = 1 + np.searchsorted(line_ends, syntax.starts)
        table[3] = np.maximum(table[2], 1 + np.searchsorted(line_ends + 1, syntax.stops))
        # A name in another function is another variable.
        scopes, numbers = syntax.scopes, dict[tuple[int, bytes], int]()
        table[4, list(syntax.variables)] = [
            numbers.setdefault((scopes[node], name), node)
            for node, name in syntax.variables.items()
        ]
        return cls([label.encode() for label in ids], table)

    @classmethod
    def joined(cls, parts: list[Self], line_shifts: list[int]) -> Self:
        """Several files under one root."""
        labels, tables, count = [b"folder"], [np.array([[0], [1], [1], [1], [0]], np.int32)], 1
        for part, shift in zip(parts, line_shifts, strict=True):
            table = part.table + np.array([[len(labels)], [0], [shift], [shift], [0]], np.int32)
            table[4, part.variables > 0] += count
            tables.append(table)
            labels, count = labels + part.labels, count + len(part)
        whole = cls(labels, np.hstack(tables))
        whole.sizes[0], whole.last_lines[0] = count, whole.last_lines.max()
        return whole.subtree(0)

    @property
    def label_ids(self) -> Integers:
        return np.asarray(self.table[0])

    @property
    def sizes(self) -> Integers:
        return np.asarray(self.table[1])

    @property
    def first_lines(self) -> Integers:
        return np.asarray(self.table[2])

    @property
    def last_lines(self) -> Integers:
        return np.asarray(self.table[3])

    @property
    def variables(self) -> Integers:
        """The uses of one variable share a number above 0."""
        return np.asarray(self.table[4])

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def subtree(self, node: int) -> Self:
        table = self.table[:, node : node + self.sizes[node]].copy()
        used, table[0] = np.unique(table[0], return_inverse=True)
        return replace(self, labels=[self.labels[own] for own in used], table=table)

    def hiding(self, names: frozenset[bytes]) -> Self:
        """As if the author had defined these names too."""
        hidden = [OWN_NAME.encode() if own in names else own for own in self.labels]
        return replace(self, labels=hidden)

    def matching(self, pattern: re.Pattern[bytes]) -> NDArray[np.bool_]:
        """By node, whether its label begins with the pattern."""
        return np.array([bool(pattern.match(own)) for own in self.labels])[self.label_ids]

    def label_hashes(self) -> NDArray[np.uint64]:
        """By node. They are the same in all trees."""
        hashes = [zlib.crc32(own) << 32 | zlib.crc32(own[::-1] + b"!") for own in self.labels]
        return np.array(hashes, np.uint64)[self.label_ids]

    def tree(self) -> Tree:
        if len(self) > MAX_NODES:
            raise ValueError(f"it passes the limit of {MAX_NODES:,} nodes")
        lengths = np.array(list(map(len, self.labels)), np.uint32)[self.label_ids]
        text = b"".join(map(self.labels.__getitem__, self.label_ids.tolist()))
        sizes = self.sizes.astype(np.uint32)
        [tree] = _core.unpack_trees(sizes, lengths, np.frombuffer(text, np.uint8))
        return tree

    def packed(self) -> tuple[bytes, bytes]:
        return pack(b"\0".join(self.labels)), pack(self.table.astype("<i4").tobytes())

    @classmethod
    def unpacked(cls, labels: bytes, table: bytes) -> Self:
        return cls(unpack(labels).split(b"\0"), np.frombuffer(unpack(table), "<i4").reshape(5, -1))


def pack(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def unpack(data: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(data, _MAX_UNPACKED_BYTES)
    except zlib.error as error:
        raise ValueError(f"its code is malformed ({error})") from None
