"""The caller's columns, cast to the types that the service accepts. NaN becomes null."""

import numpy as np
from pyspark.sql import Column, DataFrame, functions, types

from rocserve.errors import echo
from rocserve.schemas.cells import CellError
from rocserve.schemas.times import PeriodLength, to_times

_HOUR, _DAY = 3_600, 86_400


def number_column(frame: DataFrame, name: str, what: str) -> Column:
    column, kind = _find(frame, name)
    if not isinstance(kind, types.NumericType):
        raise ValueError(
            f"The column {echo(name)} holds {kind.simpleString()}, but {what} are numbers. Cast it, or take one "
            "element of an ML vector with pyspark.ml.functions.vector_to_array."
        )
    return _as_double(column)


def key_column(frame: DataFrame, name: str) -> Column:
    """A label, segment or arm, as a type that JSON has. Dates and the like become text."""
    column, kind = _find(frame, name)
    if isinstance(kind, types.FloatType | types.DoubleType):
        return _as_double(column)
    return column if isinstance(kind, types.BooleanType | types.IntegralType) else column.cast("string")


def period_column(frame: DataFrame, name: str, period: PeriodLength, timezone: str) -> Column:
    """The start of each row's period: a date, a local hour, or Unix seconds for an hour that may occur twice.

    The service assigns it to the same period as the row's own time. Spark's session time zone is ignored.
    """
    column, kind = _find(frame, name)
    if isinstance(kind, types.NumericType):
        column, kind = _of_numbers(frame, name)
    if isinstance(kind, types.TimestampType):
        clock = functions.unix_seconds(functions.from_utc_timestamp(column, functions.lit(timezone)))
        if period == "hour":
            return functions.unix_seconds(column) - functions.pmod(clock, functions.lit(_HOUR))
        day = functions.date_from_unix_date(functions.floor(clock / _DAY).cast("int"))
    elif isinstance(kind, types.TimestampNTZType | types.DateType):
        day = column.cast("date")
        if period == "hour":
            hour = functions.hour(column.cast("timestamp_ntz")).cast("string")
            return functions.concat(
                day.cast("string"), functions.lit("T"), functions.lpad(hour, 2, "0"), functions.lit(":00")
            )
    else:
        raise ValueError(
            f"The column {echo(name)} holds {kind.simpleString()}, but times are timestamps, dates or seconds since "
            "1970. Convert it with pyspark.sql.functions.to_timestamp."
        )
    return (day if period == "day" else functions.trunc(day, period)).cast("string")


def _of_numbers(frame: DataFrame, name: str) -> tuple[Column, types.DataType]:
    """Numbers as Unix seconds or as dates such as 20260301, whichever the service makes of their extremes."""
    numbers = number_column(frame, name, "times")
    try:
        ends = to_times(list(frame.agg(functions.min(numbers), functions.max(numbers)).collect()[0]))
    except CellError as error:
        raise ValueError(f"The column {echo(name)}: {error}") from None
    if np.any(ends.is_local):
        return functions.to_date(numbers.cast("long").cast("string"), "yyyyMMdd"), types.DateType()
    return functions.timestamp_seconds(functions.floor(numbers)), types.TimestampType()


def _find(frame: DataFrame, name: str) -> tuple[Column, types.DataType]:
    # The name is quoted, so that a dot or a backtick in it has no special meaning.
    column = frame["`" + name.replace("`", "``") + "`"]
    return column, frame.select(column).schema[0].dataType


def _as_double(column: Column) -> Column:
    return functions.nanvl(column.cast("double"), functions.lit(None))
