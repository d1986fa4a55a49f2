"""pandas' periods and intervals, which it saves as numbers with a note of their meaning, as the text that it prints."""

from contextlib import suppress

import orjson
import polars as pl

# A period is a count of these since 1970: polars' name for the step, and how pandas prints the period.
_STEPS = {"Y": ("y", "%Y"), "M": ("mo", "%Y-%m"), "D": ("d", "%F"), "h": ("h", "%F %H:%M"), "min": ("m", "%F %H:%M")}
# What pandas called them before version 2.2.
_FORMER_NAMES = {"A": "Y", "H": "h", "T": "min"}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_BRACKETS = {"left": "[)", "right": "(]", "both": "[]", "neither": "()"}


def without_extension(series: pl.Series) -> pl.Series:
    """An extension type that is not known here is read as what it is stored as."""
    if not isinstance(dtype := series.dtype, pl.BaseExtension):
        return series
    stored = series.ext.storage()
    with suppress(KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError):
        meaning = orjson.loads(dtype.ext_metadata() or "")
        if dtype.ext_name() == "pandas.period":
            return pl.select(_period(pl.lit(stored), meaning["freq"])).to_series()
        if dtype.ext_name() == "pandas.interval":
            opening, closing = map(pl.lit, _BRACKETS[meaning["closed"]])
            ends = stored.struct.field("left"), pl.lit(", "), stored.struct.field("right")
            return pl.select(pl.concat_str(opening, *ends, closing)).to_series()
    return stored


def _period(count: pl.Expr, frequency: str) -> pl.Expr:
    unit, _, anchor = frequency.partition("-")
    if unit == "Q":
        return pl.format("{}Q{}", count // 4 + 1970, count % 4 + 1)
    if unit == "W":
        # Week 0 of those that end on a Sunday ends on 28 December 1969.
        last = count * 7 - 4 + _WEEKDAYS.index(anchor)
        return pl.format("{}/{}", (last - 6).cast(pl.Date), last.cast(pl.Date))
    step, pattern = _STEPS[_FORMER_NAMES.get(unit, unit)]
    return pl.datetime(1970, 1, 1).dt.offset_by(pl.format("{}" + step, count)).dt.to_string(pattern)
