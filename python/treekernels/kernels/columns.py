"""Matching features by name, where a kernel reads a data frame's columns by their positions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from treekernels import data_frames
from treekernels.batches import Batch


def names_of(batch: Batch) -> list[Hashable] | None:
    return data_frames.column_names(batch) if data_frames.is_frame(batch) else None


def in_column_order(batch: Batch, names: list[Hashable]) -> Batch:
    """A frame with just those columns, reordered. Any other batch stays as it is."""
    own = names_of(batch)
    if own is None or own == names or set(own) != set(names):
        return batch
    return data_frames.select(batch, names)


def check_columns(batch: Batch, names: list[Hashable]) -> None:
    own = names_of(batch)
    if own and set(own) != set(names) and all(isinstance(name, str) for name in own + names):
        raise ValueError(f"expected the columns {names!r:.200}, but X has {own!r:.200}")


def are_records(batch: Batch, names: list[Hashable]) -> bool:
    """Whether they are mappings from those names. `{3: x}` can also mean column number 3."""
    if not isinstance(batch, list) or not batch or not isinstance(batch[0], Mapping):
        return False
    if all(isinstance(name, str) for name in names):
        keys = (key for own in batch if isinstance(own, Mapping) for key in own)
        return any(isinstance(key, str) for key in keys)
    return names != list(range(len(names)))


def rows_of(records: list[Any], names: list[Hashable], numbers: Sequence[int]) -> Batch:
    """The matrix that a frame of these records would give."""
    expected = set(names)
    for record, number in zip(records, numbers, strict=True):
        if (keys := set(record) if isinstance(record, Mapping) else set()) != expected:
            missing = [name for name in names if name not in keys]
            fault = f"lacks {missing[0]!r}" if missing else f"also has {(keys - expected).pop()!r}"
            raise ValueError(f"example {number}: expected the columns {names!r:.200}; it {fault}")
    return np.array([[record[name] for name in names] for record in records], float)
