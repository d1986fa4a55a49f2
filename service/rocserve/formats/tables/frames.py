"""Frames and series of polars, pandas and Arrow. Only the wanted columns are converted."""

from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.tables import pointers, series, values
from rocserve.formats.tables.columns import POLARS_ERRORS, Column, Columns, unnamed
from rocserve.formats.tables.parts import Part
from rocserve.formats.tables.uses import Use
from rocserve.formats.tables.wanted import Wanted
from rocserve.refusal import invalid


def part(frame: Any, title: str) -> Part:
    if not (isinstance(frame, pl.LazyFrame) or _is_frame(frame) or hasattr(frame, "__arrow_c_stream__")):
        remedy = "Pass its columns as keywords." if isinstance(frame, dict) else "Give a path or a DataFrame."
        raise invalid((), f"Found a {type(frame).__name__} where a table belongs. {remedy}")
    return Part(title, frame=partial(_read, frame))


def as_column(field: str, data: Any) -> object:
    """A series, or a frame with a column per class."""
    use = Use(field, (field,), (field,))
    with use.refusing():
        if not _is_frame(data):
            return unnamed(_column(use, data))
        entry = Use(field, (field,), (field,), 0)
        parts: list[Any] = [_column(entry, _column_at(data, at)) for at in range(data.shape[1])]
        if parts and use.takes_lists:
            return np.column_stack(parts)
        if len(parts) != 1:
            raise invalid(use.path, f"Found a frame of {len(parts)} columns. Give one column.")
        return parts[0]


def _read(frame: Any, wanted: Wanted, allowance: Allowance) -> Columns:
    if isinstance(frame, pl.LazyFrame):
        names = frame.collect_schema().names()
    else:
        if _is_pandas(frame) and all(name is not None and name not in frame for name in frame.index.names):
            frame = frame.reset_index()
        elif not _is_frame(frame):
            frame = pl.DataFrame(frame)
        names = list(map(str, getattr(frame, "column_names", None) or frame.columns))
    picks = wanted.choose(names)
    if isinstance(frame, pl.LazyFrame):
        taken = {names[pick.position] for pick in picks.values()}
        frame = frame.select(pl.nth(at) if name in taken else pl.lit(None).alias(name) for at, name in enumerate(names))
        frame = frame.collect()
    columns = {}
    for use, pick in picks.items():
        with use.refusing():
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


def _column(use: Use, data: Any, steps: pointers.Steps = ()) -> Column:
    if not _is_pandas(data):
        return series.to_column(use, pl.Series(data), steps)
    # Objects may be of mixed types, and pandas' own types need pyarrow, which may be missing.
    converted = None
    if data.dtype != object:
        with suppress(ImportError, TypeError, ValueError, NotImplementedError, *POLARS_ERRORS):
            converted = pl.Series(data.rename("values"))
    if converted is not None:
        return series.to_column(use, converted, steps)
    cells = [_as_json(cell) for cell in data.astype(object).where(data.notna(), None).tolist()]
    if set(map(type, cells)) <= {str, type(None)}:
        return series.to_column(use, pl.Series(cells, dtype=pl.String), steps)
    return values.to_column(use, pointers.follow(cells, steps))


def _as_json(value: Any) -> object:
    """An object in a cell as one of JSON's values: a date or a UUID as its text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {str(key): _as_json(entry) for key, entry in value.items()}
    if isinstance(value, Decimal):
        return float(value)
    return value if isinstance(value, str | int | float | None) else str(value)
