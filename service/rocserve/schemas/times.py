"""A column of times, from numbers, texts or a typed column."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from types import NoneType
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from rocserve.refusal import echo
from rocserve.schemas.cells import CellError, as_column, describe, first_true, plain
from rocserve.schemas.columns import NAME_OR_NULL, Checked
from rocserve.schemas.quantities import Floats, to_floats

# The starts of the years 1900 and 3001.
EARLIEST, LATEST = -2_208_988_800, 32_535_216_000
REMEDY = "Send ISO 8601, as in 2026-03-01T12:00:00Z, or seconds since 1970."

# As seconds, numbers such as 20260301 would all lie within a few weeks of 1970.
_COMPACT_DATES = 19_700_101, 30_001_231
# Years, spreadsheets' serial dates and months such as 202603; and hours such as 26030112.
_SERIALS = (1_000, 1_000_000), (10_000_000, 100_000_000)
_HOUR = 3_600


@dataclass(frozen=True, eq=False)
class Times:
    """Seconds since 1970, with NaN for null. Where `is_local`, they are those of a wall clock in no zone yet."""

    seconds: Floats
    is_local: NDArray[np.bool_] | bool

    def __len__(self) -> int:
        return len(self.seconds)


def to_times(value: object) -> Times:
    if isinstance(value, Times):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind == "M" and value.ndim == 1:
        return _in_range(Times((value.astype("M8[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"), True))
    if type(value).__module__.startswith("polars."):
        return _of_series(value)
    column = as_column(value)
    if isinstance(column, np.ndarray):
        if column.size and (column.dtype.kind == "b" or column.ndim > 1):
            raise _no_time(column[0].tolist(), 0)
        return _of_numbers(to_floats(column))
    types = set(map(type, column))
    if types <= {int, float, NoneType}:
        return _of_numbers(to_floats(column))
    return _of_texts(column if types <= {str, NoneType} else [_spelled(cell, row) for row, cell in enumerate(column)])


def to_time(value: object) -> Times:
    """A single time, as a column of one."""
    try:
        time = to_times([value])
    except CellError as error:
        raise CellError((), str(error)) from None
    if np.isnan(time.seconds[0]):
        raise CellError((), f"Found {describe(value)}. {REMEDY}")
    return time


def _no_time(value: object, row: int) -> CellError:
    return CellError((row,), f"Found {describe(value)} where a time belongs. {REMEDY}")


def _spelled(value: Any, row: int) -> str | None:
    value = value.astype(str).item() if isinstance(value, np.datetime64) else plain(value)
    if not isinstance(value, str | date | int | float | NoneType) or isinstance(value, bool):
        raise _no_time(value, row)
    return None if value is None or value != value or value == "NaT" else str(value)


def _of_series(series: Any) -> Times:
    import polars as pl

    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Null:
        return _of_numbers(series.cast(pl.Float64).to_numpy())
    if dtype in (pl.Date, pl.Datetime):
        seconds = series.dt.epoch("s").cast(pl.Float64).to_numpy()
        return _in_range(Times(seconds, not getattr(dtype, "time_zone", None)))
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _of_texts(series)
    raise CellError((), f"This column holds values of the type {dtype.base_type()}, which are no times. {REMEDY}")


def _of_texts(texts: Sequence[str | None]) -> Times:
    # Imported late, because most small requests never need polars.
    from rocserve.schemas.dates import read_dates

    return _in_range(read_dates(texts))


def _of_numbers(numbers: Floats) -> Times:
    least, most = float(np.fmin.reduce(numbers, initial=np.inf)), float(np.fmax.reduce(numbers, initial=-np.inf))
    if _may_be_compact_dates(least, most) and (dates := _read_compact_dates(numbers)) is not None:
        return dates
    may_be_hours = least < most and _may_be_compact_dates(least // 100, most // 100) and np.nanmax(numbers % 100) < 24
    if may_be_hours and _read_compact_dates(numbers // 100) is not None:
        raise CellError((), f"These could be seconds since 1970, or dates with an hour, as in 2026030112. {REMEDY}")
    if any(low <= least < most < min(least + _HOUR, high) for low, high in _SERIALS):
        message = "As seconds, these would all lie within an hour of the early 1970s. They seem to count longer units."
        raise CellError((), f"{message} {REMEDY}")
    return _in_range(Times(numbers, False))


def _may_be_compact_dates(least: float, most: float) -> bool:
    return _COMPACT_DATES[0] <= least <= most <= _COMPACT_DATES[1]


def _read_compact_dates(numbers: Floats) -> Times | None:
    from rocserve.schemas.dates import read_compact_dates

    return read_compact_dates(numbers)


def _in_range(times: Times) -> Times:
    seconds = times.seconds
    if (unfit := (seconds < EARLIEST) | (seconds >= LATEST)).any():
        row = first_true(unfit)
        found = f"As seconds since 1970, {echo(float(seconds[row])).removesuffix('.0')}"
        if seconds[row] < 0:
            raise CellError(row, f"{found} is before the year 1900. Correct this time.")
        raise CellError(row, f"{found} is past the year 3000. If these are milliseconds, divide them by 1000.")
    return times


TimeColumn = Annotated[Times, Checked(to_times, NAME_OR_NULL)]
Time = Annotated[Times, Checked(to_time, {"type": "string"}, depth=0)]
