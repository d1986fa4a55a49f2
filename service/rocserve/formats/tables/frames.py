"""Frames and series of polars, pandas and Arrow. Only the wanted columns are converted."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocserve.errors import invalid
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import pointers, series, values
from rocserve.formats.tables.columns import Column, Columns, unnamed
from rocserve.formats.tables.objects import as_json
from rocserve.formats.tables.parts import Part
from rocserve.formats.tables.uses import ColumnRequest
from rocserve.formats.tables.wanted import ColumnSelection

_NUMPY_TYPES = (np.float64, np.float32, np.int64, np.int32, np.int8, np.bool_)


def part(frame: Any, title: str) -> Part:
    if not (isinstance(frame, pl.LazyFrame) or _is_frame(frame) or hasattr(frame, "__arrow_c_stream__")):
        remedy = "Pass its columns as keywords." if isinstance(frame, dict) else "Give a path or a DataFrame."
        raise invalid((), f"Found a {type(frame).__name__} where a table belongs. {remedy}")
    return Part(title, frame=partial(_read, frame))


def as_column(field: str, data: Any) -> object:
    """A series, or a frame with a column for each class, converted to a request's column."""
    use = ColumnRequest(field, (field,), (field,))
    with use.reporting_errors():
        if not _is_frame(data):
            return unnamed(_column(use, data))
        entry = ColumnRequest(field, (field,), (field,), 0)
        parts: list[Any] = [_column(entry, _column_at(data, at)) for at in range(data.shape[1])]
        if parts and use.takes_lists:
            return np.column_stack(parts)
        if len(parts) != 1:
            raise invalid(use.path, f"Found a frame of {len(parts)} columns. Give one column.")
        return parts[0]


def _read(frame: Any, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        names = frame.collect_schema().names()
    else:
        if _is_pandas(frame) and all(name is not None and name not in frame for name in frame.index.names):
            frame = frame.reset_index()
        elif not _is_frame(frame):
            import pyarrow as pa

            frame = pa.table(frame)
        names = list(map(str, getattr(frame, "column_names", None) or frame.columns))
    picks = wanted.choose(names)
    if isinstance(frame, pl.LazyFrame):
        taken = {names[pick.position] for pick in picks.values()}
        frame = frame.select(pl.nth(at) if name in taken else pl.lit(None).alias(name) for at, name in enumerate(names))
        frame = frame.collect()
    columns = {}
    for use, pick in picks.items():
        with use.reporting_errors():
            columns[use] = _column(use, pick.cells(partial(_column_at, frame)), pick.steps)
    return columns


def _is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and len(getattr(data, "shape", ())) == 2


def _is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def _column_at(frame: Any, position: int) -> Any:
    if _is_pandas(frame):
        return frame.iloc[:, position]
    return frame.to_series(position) if isinstance(frame, pl.DataFrame) else frame.column(position)


def _column(use: ColumnRequest, data: Any, steps: pointers.Steps = ()) -> Column:
    if isinstance(data, pl.Series):
        return series.to_column(use, data, steps)
    if _is_pandas(data) and isinstance(data.dtype, np.dtype) and data.dtype in _NUMPY_TYPES:
        return series.to_column(use, pl.Series(data.to_numpy()), steps)
    if _is_pandas(data) and data.dtype == object:
        return _of_objects(use, data, steps)
    import pyarrow as pa

    from rocserve.formats.tables import arrow_columns

    try:
        array = pa.array(data) if _is_pandas(data) or hasattr(data, "__arrow_c_array__") else pa.chunked_array(data)
    except (TypeError, ValueError, NotImplementedError):
        if not _is_pandas(data):
            raise
        return _of_objects(use, data, steps)
    chunks = getattr(array, "chunks", [array]) or [pa.nulls(0, array.type)]
    return arrow_columns.to_column(use, [arrow_columns.to_series(use, chunk) for chunk in chunks], steps)


def _of_objects(use: ColumnRequest, data: Any, steps: pointers.Steps) -> Column:
    """A pandas series of Python objects, whose types may be mixed, converted to a column."""
    cells = [as_json(cell) for cell in data.astype(object).where(data.notna(), None).tolist()]
    if set(map(type, cells)) <= {str, type(None)}:
        return series.to_column(use, pl.Series(cells, dtype=pl.String), steps)
    return values.to_column(use, pointers.follow(cells, steps))
