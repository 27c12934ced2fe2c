"""Data frames and series of pandas, polars and Arrow, through narwhals."""

import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np


def _narwhals() -> Any:
    import narwhals.stable.v2

    return narwhals.stable.v2


def _may_be_foreign(value: object) -> bool:
    """Asking narwhals about anything else would import it for nothing."""
    return not type(value).__module__.startswith(("builtins", "numpy", "treekernels"))


def is_frame(value: object) -> bool:
    return _may_be_foreign(value) and _narwhals().dependencies.is_into_dataframe(value)


def is_series(value: object) -> bool:
    return _may_be_foreign(value) and _narwhals().dependencies.is_into_series(value)


def is_pandas(frame: object) -> bool:
    return bool(_narwhals().dependencies.is_pandas_like_dataframe(frame))


def as_frame_or_series(value: Any) -> Any:
    """Arrow's record batches and arrays as the tables and columns that narwhals knows."""
    if arrow := sys.modules.get("pyarrow"):
        if isinstance(value, arrow.RecordBatch):
            return arrow.table(value)
        if isinstance(value, arrow.Array):
            return arrow.chunked_array([value])
    return value


def _wrapped(frame: Any) -> Any:
    return _narwhals().from_native(frame, eager_only=True)


def column_names(frame: Any) -> list[Hashable]:
    # pandas allows a name twice, which narwhals refuses.
    return list(frame.columns if is_pandas(frame) else _wrapped(frame).columns)


def cells_of(series: Any) -> list[Any]:
    return list(_narwhals().from_native(series, series_only=True).to_list())


def column(frame: Any, name: Hashable) -> list[Any]:
    """A missing cell is None or NaN."""
    if is_pandas(frame):
        return list(frame[name].to_numpy(object, na_value=np.nan).tolist())
    return cells_of(frame[name])


def records(frame: Any) -> list[Mapping[Hashable, Any]]:
    return list(frame.to_dict("records") if is_pandas(frame) else _wrapped(frame).rows(named=True))


def select(frame: Any, names: list[Hashable]) -> Any:
    return frame[names] if is_pandas(frame) else _wrapped(frame).select(names).to_native()


def take_rows(frame: Any, rows: slice | Sequence[int] | np.ndarray[Any, Any]) -> Any:
    return frame.iloc[rows] if is_pandas(frame) else _wrapped(frame)[rows].to_native()


def to_matrix(frame: Any) -> np.ndarray[Any, Any]:
    return np.asarray((frame if is_pandas(frame) else _wrapped(frame)).to_numpy())


def stacked(first: Any, second: Any) -> Any:
    """Columns are matched by name. Frames of two libraries become the first one's."""
    if is_pandas(first) and is_pandas(second):
        return sys.modules["pandas"].concat([first, second])
    names = column_names(first)
    columns = {name: column(first, name) + column(second, name) for name in names}
    library = _narwhals().get_native_namespace(_wrapped(first))
    return _narwhals().from_dict(columns, backend=library).to_native()
