"""pandas' periods and intervals, which Arrow and Parquet store as numbers with an extension type."""

from contextlib import suppress

import orjson
import polars as pl

from rocserve.formats import texts

# A period is stored as a count of units since 1970. Each unit has its name in polars, the format in which pandas
# prints it, and its approximate number per year.
_UNITS = {
    "Y": ("y", "%Y", 1),
    "Q": ("q", "%YQ%q", 4),
    "M": ("mo", "%Y-%m", 12),
    "W": ("w", "%F", 52),
    "D": ("d", "%F", 365),
    "h": ("h", "%F %H:%M", 365 * 24),
    "min": ("m", "%F %H:%M", 365 * 1440),
    "s": ("s", "%F %T", 365 * 86_400),
}
_MAX_YEARS = 10_000
# The names before pandas 2.2.
_FORMER_NAMES = {"A": "Y", "H": "h", "T": "min", "S": "s"}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_BRACKETS = {"left": ("[", ")"), "right": ("(", "]"), "both": ("[", "]"), "neither": ("(", ")")}


def decode(stored: pl.Series, extension: str, metadata: str | bytes, as_times: bool) -> pl.Series:
    """Periods and intervals as pandas prints them; with `as_times`, each period's start. Other types are unchanged."""
    with suppress(KeyError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError):
        if extension == "pandas.period":
            return _periods(stored, orjson.loads(metadata)["freq"], as_times)
        if extension == "pandas.interval":
            opening, closing = _BRACKETS[orjson.loads(metadata)["closed"]]
            left, right = (texts.printable(stored.struct.field(end)).cast(pl.String) for end in ("left", "right"))
            return opening + left + ", " + right + closing
    return stored


def _periods(counts: pl.Series, frequency: str, as_times: bool) -> pl.Series:
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    unit = _FORMER_NAMES.get(unit, unit)
    step, pattern, per_year = _UNITS[unit]
    if (counts.cast(pl.Float64).abs() > _MAX_YEARS * per_year).any():
        return counts
    start = pl.datetime(1970, 1, 1).dt.offset_by(pl.format("{}" + step, pl.lit(counts)))
    if unit == "W":
        # Among weeks that end on a Sunday, week 0 starts on 22 December 1969.
        start = start.dt.offset_by(f"{_WEEKDAYS.index(anchor) - 10}d")
    elif anchor and as_times:
        # A fiscal year is named after the calendar year in which it ends.
        start = start.dt.offset_by(f"{_MONTHS.index(anchor) - 11}mo")
    text = start.dt.to_string(pattern)
    if unit == "W":
        text += "/" + start.dt.offset_by("6d").dt.to_string(pattern)
    return pl.select(start if as_times else text).to_series()
