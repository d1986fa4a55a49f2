"""Each row's period, as a time that the service assigns to the same period. Spark's session time zone is ignored."""

import numpy as np
from pyspark.sql import Column, DataFrame, functions, types

from rocserve.errors import echo
from rocserve.schemas.cells import CellError
from rocserve.schemas.times import PeriodLength, to_times
from rocserve.spark.columns import find, number_column

_HOUR, _DAY = 3_600, 86_400


def period_column(frame: DataFrame, name: str, period: PeriodLength, timezone: str) -> Column:
    """The start of each row's period: a date, a local hour, or Unix seconds for an hour that may occur twice."""
    column, kind = find(frame, name)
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
