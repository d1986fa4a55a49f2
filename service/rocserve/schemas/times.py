"""A column of times, from numbers, texts or a typed column."""

from collections.abc import Sequence
from datetime import date
from types import NoneType
from typing import Annotated, Any, Literal

import numpy as np

from rocserve.errors import echo
from rocserve.schemas.cells import CellError, as_column, describe, first_true, plain
from rocserve.schemas.columns import NAME_OR_NULL, Checked
from rocserve.schemas.instants import EARLIEST, LATEST, REMEDY, Times
from rocserve.schemas.quantities import Floats, to_floats

# The range of dates written as YYYYMMDD that are not taken for seconds.
_COMPACT_DATES = 19_700_101, 30_001_231
# The ranges of years, spreadsheet serial dates and YYYYMM; and of YYMMDDHH.
_LONGER_UNITS = (1_000, 1_000_000), (10_000_000, 100_000_000)
_HOUR = 3_600
NOW = "now"
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}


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
    if isinstance(value, str) and value == NOW:
        raise CellError((), f"The service reads no clock; only the command and the functions take `now`. {REMEDY}")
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
    value = getattr(value, "start_time", value)  # A pandas period.
    if not isinstance(value, str | date | int | float | NoneType) or isinstance(value, bool):
        raise _no_time(value, row)
    return None if value is None or value != value or value == "NaT" else str(value)


def _of_series(series: Any) -> Times:
    import polars as pl

    dtype = series.dtype
    if dtype.is_numeric() or dtype == pl.Null:
        return _of_numbers(series.cast(pl.Float64).to_numpy())
    if dtype in (pl.Date, pl.Datetime):
        # The conversion is on the underlying numbers, because polars' own overflows at dates such as "infinity".
        counts = series.to_physical().cast(pl.Int64)
        seconds = counts * 86_400 if dtype == pl.Date else counts // _PER_SECOND[dtype.time_unit]
        return _in_range(Times(seconds.cast(pl.Float64).to_numpy(), not getattr(dtype, "time_zone", None)))
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _of_texts(series)
    raise CellError((), f"This column holds values of the type {dtype.base_type()}, which are no times. {REMEDY}")


def _of_texts(texts: Sequence[str | None]) -> Times:
    # Imported late, because most small requests never need polars.
    from rocserve.schemas import dates

    numbers = dates.read_numbers(texts)
    return _in_range(dates.read_dates(texts)) if numbers is None else _of_numbers(numbers)


def _of_numbers(numbers: Floats) -> Times:
    """Dates if all numbers are written as YYYYMMDD, and otherwise seconds since 1970, unless that is ambiguous."""
    least, most = float(np.fmin.reduce(numbers, initial=np.inf)), float(np.fmax.reduce(numbers, initial=-np.inf))
    if (days := _compact_dates(numbers, least, most)) is not None:
        return Times(days, is_local=True)
    is_brief = any(low <= least < most < min(least + _HOUR, high) for low, high in _LONGER_UNITS)
    if is_brief or (least < most and _compact_dates(numbers, least, most, with_hour=True) is not None):
        raise CellError(
            (), f"These numbers seem to count longer units than seconds, or to be dates with an hour. {REMEDY}"
        )
    return _in_range(Times(numbers, is_local=False), are_numbers=True)


def _compact_dates(numbers: Floats, least: float, most: float, with_hour: bool = False) -> Floats | None:
    """The start of each day in seconds, if all numbers are valid as YYYYMMDD, or as YYYYMMDDHH."""
    scale = 100 if with_hour else 1
    if not _COMPACT_DATES[0] <= least // scale <= most // scale <= _COMPACT_DATES[1]:
        return None
    digits, hour = np.divmod(np.nan_to_num(numbers, nan=least), scale)
    year, month, day = (part.astype(np.int64) for part in (digits // 10_000, digits // 100 % 100, digits % 100))
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    is_valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months) & (hour < 24) & (hour % 1 == 0)
    return np.where(np.isnan(numbers), np.nan, days.astype("M8[s]").astype(np.int64)) if is_valid.all() else None


def _in_range(times: Times, are_numbers: bool = False) -> Times:
    seconds = times.seconds
    if (unfit := (seconds < EARLIEST) | (seconds >= LATEST)).any():
        row = first_true(unfit)
        found, remedy = "This time", "Correct it."
        if are_numbers:
            found = f"As seconds since 1970, {echo(float(seconds[row])).removesuffix('.0')}"
            remedy = remedy if seconds[row] < 0 else "If these are milliseconds, divide them by 1000."
        side = "before the year 1900" if seconds[row] < 0 else "past the year 3000"
        raise CellError(row, f"{found} is {side}. {remedy}")
    return times


TimeColumn = Annotated[Times, Checked(to_times, NAME_OR_NULL)]
Time = Annotated[Times, Checked(to_time, {"type": "string"}, depth=0)]

PeriodLength = Literal["hour", "day", "week", "month"]
