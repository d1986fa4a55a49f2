"""Frames and series of polars, pandas and Arrow. Only the wanted columns are converted."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocserve.errors import invalid
from rocserve.formats.parts import is_frame
from rocserve.formats.tables import series, values
from rocserve.formats.tables.columns import Column, Columns, unnamed
from rocserve.formats.tables.selection import ColumnSelection, cells_of, positions_of
from rocserve.formats.tables.specs import ColumnSpec, per_column

_NUMPY_TYPES = (np.float64, np.float32, np.int64, np.int32, np.int8, np.bool_)


def as_column(field: str, data: Any) -> object:
    """A series, or a frame with a column for each class, converted to a request's column."""
    spec = ColumnSpec(field, (field,), (field,))
    with spec.reporting_errors():
        if not is_frame(data):
            return unnamed(_column(spec, data))
        entry = ColumnSpec(field, (field,), (field,), 0)
        parts: list[Any] = [_column(entry, _column_at(data, at)) for at in range(data.shape[1])]
        if parts and spec.takes_lists:
            return np.column_stack(parts)
        if len(parts) != 1:
            raise invalid(spec.path, f"Found a frame of {len(parts)} columns. Give one column.")
        return parts[0]


def read(frame: Any, selection: ColumnSelection) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        specs = selection.choose(frame.collect_schema().names())
        frame = frame.select(map(pl.nth, positions_of(specs))).collect()
        return per_column(specs, lambda spec: series.to_column(spec, frame[spec.column]))
    if _is_pandas(frame) and all(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    elif not is_frame(frame):
        import pyarrow as pa

        frame = pa.table(frame)
    specs = selection.choose(list(map(str, getattr(frame, "column_names", None) or frame.columns)))
    return per_column(specs, lambda spec: _column(spec, cells_of(spec, partial(_column_at, frame))))


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def _column_at(frame: Any, position: int) -> Any:
    if _is_pandas(frame):
        return frame.iloc[:, position]
    return frame.to_series(position) if isinstance(frame, pl.DataFrame) else frame.column(position)


def _column(spec: ColumnSpec, data: Any) -> Column:
    if isinstance(data, pl.Series):
        return series.to_column(spec, data)
    if _is_pandas(data) and isinstance(data.dtype, np.dtype) and data.dtype in _NUMPY_TYPES:
        return series.to_column(spec, pl.Series(data.to_numpy()))
    if _is_pandas(data) and data.dtype == object:
        return _of_objects(spec, data)
    import pyarrow as pa

    from rocserve.formats.tables import arrow_columns

    try:
        array = pa.array(data) if _is_pandas(data) or hasattr(data, "__arrow_c_array__") else pa.chunked_array(data)
    except (TypeError, ValueError, NotImplementedError):
        if not _is_pandas(data):
            raise
        return _of_objects(spec, data)
    chunks = getattr(array, "chunks", [array]) or [pa.nulls(0, array.type)]
    return arrow_columns.to_column(spec, [arrow_columns.to_series(spec, chunk) for chunk in chunks])


def _of_objects(spec: ColumnSpec, data: Any) -> Column:
    """A pandas series of Python objects, whose types may be mixed, converted to a column."""
    cells = [values.of_object(cell) for cell in data.astype(object).where(data.notna(), None).tolist()]
    if set(map(type, cells)) <= {str, type(None)}:
        return series.to_column(spec, pl.Series(cells, dtype=pl.String))
    return values.to_column(spec, cells)
