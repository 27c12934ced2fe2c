"""Reading examples by name: their views, and the columns of a data frame."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, cast

import numpy as np

from treekernels import data_frames
from treekernels.batches import Batch, items, view_in


def names_of(batch: Batch) -> list[Hashable] | None:
    return data_frames.column_names(batch) if data_frames.is_frame(batch) else None


def in_column_order(batch: Batch, names: list[Hashable]) -> Batch:
    """A frame with just those columns, reordered. Any other batch stays as it is."""
    given = names_of(batch)
    if given is None or given == names or set(given) != set(names):
        return batch
    return cast(Batch, data_frames.select(batch, names))


def check_columns(batch: Batch, names: list[Hashable]) -> None:
    given = names_of(batch)
    if given and set(given) != set(names) and all(isinstance(name, str) for name in given + names):
        raise ValueError(f"expected the columns {names!r:.200}, but X has {given!r:.200}")


def are_records(batch: Batch, names: list[Hashable]) -> bool:
    """Whether they are mappings from those names. `{3: x}` can also mean column number 3."""
    if not isinstance(batch, list) or not batch or not isinstance(batch[0], Mapping):
        return False
    if all(isinstance(name, str) for name in names):
        keys = (key for row in batch if isinstance(row, Mapping) for key in row)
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


def column_of(batch: Batch, view: Hashable, numbers: Sequence[int]) -> list[Any]:
    """That view of each example."""
    if (values := view_in(batch, view) if data_frames.is_frame(batch) else None) is None:
        values = [_view_of(x, view, n) for x, n in zip(items(batch), numbers, strict=True)]
    for value, number in zip(values, numbers, strict=True):
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise ValueError(f"example {number}: its view {view!r} is missing (None or NaN)")
    return list(values)


def _view_of(example: Any, view: Hashable, number: int) -> Any:
    has_keys = hasattr(example, "keys")
    try:
        # Asking first keeps a defaultdict from making the view up.
        if view in example if has_keys else not isinstance(example, str):
            return example[view]
    except (LookupError, TypeError):
        pass
    found = (
        f"it has {list(example.keys())[:20]}" if has_keys else f"it is a {type(example).__name__}"
    )
    raise ValueError(f"example {number} has no view {view!r}: {found}")
