"""Vectors in all their forms, as the one sparse matrix that the core reads."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treekernels.batches import Batch, Floats, as_rows, stack
from treekernels.sparse_rows import check_rows, is_sparse


@dataclass(frozen=True)
class Features:
    starts: NDArray[np.uintp]
    columns: NDArray[np.uintp]
    values: Floats
    width: int | None = None  # Mappings have none.
    keys: list[Hashable] | None = None  # Those of a matrix's columns are their numbers.

    @property
    def names(self) -> list[bytes] | None:
        """The core gives a matrix's columns such names too, so that {3: x} means column 3."""
        if self.keys is None:
            return None
        return [key.encode() if isinstance(key, str) else b"\xff%d" % key for key in self.keys]  # type: ignore[str-format]


def to_features(batch: Batch, numbers: Sequence[int]) -> Features:
    """From a matrix, or from a list of dense rows, sparse rows or mappings."""
    if isinstance(batch, list) and (not batch or isinstance(batch[0], Mapping)):
        return from_mappings(batch, numbers)
    if isinstance(batch, list):
        batch = _stacked(batch, numbers)
    if is_sparse(batch):
        if batch.ndim != 2:
            raise ValueError("X must be a matrix with a row per example, not one vector")
        check_rows(batch)
        parts = batch.indptr, batch.indices, _as_floats(batch.data, "X")
    else:
        batch = _as_floats(as_rows(batch), "X")
        if batch.ndim != 2:
            raise ValueError(f"X must be a matrix with a row per example, not {batch.shape}")
        count, width = batch.shape
        parts = np.arange(count + 1) * width, np.tile(np.arange(width), count), batch.ravel()
    return _checked(*parts, numbers, width=batch.shape[1])


def from_mappings(mappings: list[Any], numbers: Sequence[int]) -> Features:
    for mapping, number in zip(mappings, numbers, strict=True):
        if not isinstance(mapping, Mapping):
            raise TypeError(f"example {number}: expected a mapping from features to numbers")
    values = [value for mapping in mappings for value in mapping.values()]
    if NoneType in (types := set(map(type, values))):
        # Parquet gives each mapping the keys of all, with None for those that it lacked.
        present = [{key: x for key, x in row.items() if x is not None} for row in mappings]
        return from_mappings(present, numbers)
    key_types = set(map(type, keys := list(chain.from_iterable(mappings))))
    are_sound = all(issubclass(kind, Real | np.bool_) for kind in types)
    if not are_sound or not all(issubclass(kind, str | Integral) for kind in key_types):
        _refuse_mapping(mappings, numbers)
    return _of_entries(list(map(len, mappings)), keys, values, numbers)


def of_counts(mappings: Sequence[Mapping[Any, float]], numbers: Sequence[int]) -> Features:
    """From mappings to numbers, whatever their keys."""
    values = [value for mapping in mappings for value in mapping.values()]
    keys = list(chain.from_iterable(mappings))
    return _of_entries(list(map(len, mappings)), keys, values, numbers)


def _of_entries(
    lengths: list[int], keys: list[Hashable], values: list[float], numbers: Sequence[int]
) -> Features:
    column_of = {key: column for column, key in enumerate(dict.fromkeys(keys))}
    columns = list(map(column_of.__getitem__, keys))
    return _checked(np.cumsum([0, *lengths]), columns, values, numbers, keys=list(column_of))


def _refuse_mapping(mappings: list[Any], numbers: Sequence[int]) -> None:
    for mapping, number in zip(mappings, numbers, strict=True):
        for key, value in mapping.items():
            if not isinstance(key, str | Integral) or not isinstance(value, Real | np.bool_):
                raise TypeError(
                    f"example {number}: features map strings or integers to numbers, but {key!r} "
                    f"maps to a {type(value).__name__}; to choose a view, use kernel.on(name)"
                )


def _as_floats(values: Any, subject: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        pass
    raise TypeError(f"{subject} must hold real numbers for a vector kernel, not {values!r:.60}")


def _stacked(rows: list[Any], numbers: Sequence[int]) -> Batch:
    vectors = []
    for row, number in zip(rows, numbers, strict=True):
        vector: Any = row if is_sparse(row) else _as_floats(row, f"example {number}")
        if vector.ndim == 0 or vector.shape[:-1] not in ((), (1,)):
            raise ValueError(f"example {number}: expected a vector, not shape {vector.shape}")
        vectors.append(vector if vector.ndim == 2 else vector.reshape(1, vector.shape[-1]))
        if vectors[-1].shape != vectors[0].shape:
            raise ValueError(
                f"example {number} has {vector.shape[-1]} features, "
                f"but example {numbers[0]} has {vectors[0].shape[1]}"
            )
    return stack(vectors)


def _checked(
    starts: Any, columns: Any, values: Any, numbers: Sequence[int], **rest: Any
) -> Features:
    values = np.require(values, np.float64, ["C", "A"])
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        number = numbers[int(np.searchsorted(starts, bad[0], "right")) - 1]
        raise ValueError(f"example {number}: its vector holds NaN or infinity")
    return Features(np.asarray(starts, np.uintp), np.asarray(columns, np.uintp), values, **rest)
