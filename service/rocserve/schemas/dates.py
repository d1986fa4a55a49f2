"""Parsing of times that are written as text: ISO 8601, and other formats where they are unambiguous."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl

from rocserve.errors import echo
from rocserve.frozen import frozen
from rocserve.schemas.cells import CellError, first_true
from rocserve.schemas.instants import EARLIEST, REMEDY, Times
from rocserve.schemas.quantities import Floats

_OFFSETS = ("%#z", "", " %#z", " UTC", " GMT")
_ZONED = ("%#z", " UTC", " GMT", "Z", "+00:00")
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p")
_SECONDS = "seconds"


def _formats(dates: Sequence[str], clocks: Sequence[str] = _CLOCKS) -> list[str]:
    return [*(date + clock + offset for date in dates for clock in clocks for offset in _OFFSETS), *dates]


# Formats are tried in turn, so the most common come first. polars parses a fixed width seven times as fast.
_ISO = [
    *map("".join, product(["%Y-%m-%d"], "T ", ["%H:%M:%S"], ["", ".%3f", ".%6f"], ["Z", "", "+00:00"])),
    *_formats(["%Y-%m-%d"], ["T%H:%M:%S%.f", "T%H:%M", *_CLOCKS]),
]
_OTHERS = [
    *_formats(["%Y%m%d"], ["T%H%M%S%.f"]),
    _SECONDS,
    *_formats(["%Y/%m/%d", "%Y.%m.%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y", "%a, %d %B %Y"]),
    "%d/%B/%Y:%H:%M:%S %#z",
]
_DAY_FIRST = _formats(["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"])
_MONTH_FIRST = _formats(["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"])

# Formats that polars cannot parse, and how to rewrite each. They are applied in this order.
_REWRITES = {
    # RFC 3339 allows lower case, and ISO 8601 a decimal comma.
    r"^(\d{4}-?\d\d-?\d\d)t": "${1}T",
    r"(\d)z$": "${1}Z",
    r"(:\d\d:\d\d),(\d)": "${1}.${2}",
    # Java (RFC 9557) and Go print the zone's name after its offset. Go may add a reading of its monotonic clock.
    r"(Z|[+-]\d\d:\d\d)(?:\[[^\]]+\])+$": "${1}",
    r"( [+-]\d{4}) (?:[A-Za-z]{2,5}|[+-]\d{2,4})(?: m=[+-][\d.]+)?$": "${1}",
    # An hour, a month, and pandas' weeks and quarters stand for their starts.
    r"^(\d{4}-\d\d-\d\d[T ]\d\d)(Z|[+-][\d:]+)?$": "${1}:00${2}",
    r"^(\d{4}-\d\d)$": "${1}-01",
    r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$": "${1}",
    **{rf"^(\d{{4}})-?Q{quarter}$": f"${{1}}-{3 * quarter - 2:02}-01" for quarter in range(1, 5)},
}


@frozen
class _Reading:
    times: Times
    used: set[str]
    unread: int | None
    """The first row that matches no format, at which parsing stopped."""


def read_dates(cells: Sequence[str | None] | pl.Series) -> Times:
    """The times in a column of text. If the day or the month could come first, only one order must fit all rows."""
    written = texts = pl.Series(values=cells).cast(pl.String)
    by_day = _read(texts, [*_ISO, *_DAY_FIRST, *_OTHERS])
    if by_day.unread is not None and not (texts := _normalized(written)).equals(written):
        by_day = _read(texts, [*_ISO, *_DAY_FIRST, *_OTHERS])
    if by_day.unread is None and by_day.used.isdisjoint(_DAY_FIRST):
        return by_day.times
    by_month = _read(texts, [*_ISO, *_MONTH_FIRST, *_OTHERS])
    if by_day.unread is not None and by_month.unread is not None:
        row = max(by_day.unread, by_month.unread)
        raise CellError((row,), f"The text {echo(written[row])} is no time, or none that fits those before. {REMEDY}")
    if by_day.unread is not None or by_month.unread is not None:
        return (by_month if by_month.unread is None else by_day).times
    if (differ := np.abs(by_day.times.seconds - by_month.times.seconds) > 0).any():
        (row,) = first_true(differ)
        raise CellError((row,), f"In {echo(written[row])}, the day or the month could come first. {REMEDY}")
    return by_day.times


def _normalized(texts: pl.Series) -> pl.Series:
    texts = texts.str.strip_chars()
    for pattern, replacement in _REWRITES.items():
        texts = texts.str.replace(pattern, replacement)
    return texts


def read_numbers(cells: Sequence[str | None] | pl.Series) -> Floats | None:
    """The texts as numbers, with NaN for null, or None if any is not a number."""
    for some in cells[:1], cells:
        texts = pl.Series(values=some).cast(pl.String).str.strip_chars().replace("", None)
        if (numbers := texts.cast(pl.Float64, strict=False)).count() < texts.count():
            return None
    return numbers.to_numpy()


def _read(texts: pl.Series, formats: Sequence[str]) -> _Reading:
    """Parses all rows in the format of the first unparsed row, and repeats. Most columns take one pass."""
    seconds, is_local = np.full(len(texts), np.nan), np.zeros(len(texts), bool)
    left = texts.to_frame("text").with_row_index().select(pl.col("text").str.strip_chars(), "index")
    left = left.filter(pl.col("text") != "")
    used: set[str] = set()
    while len(left):
        first = left.head(1)
        pattern = next((each for each in formats if first.select(_seconds(each)).item() is not None), None)
        if pattern is None:
            return _Reading(Times(seconds, is_local), used, left["index"][0])
        found, rows = left.select(_seconds(pattern)).to_series(), left["index"].to_numpy()
        seconds[rows] = found.to_numpy()
        is_local[rows] = not pattern.endswith((*_ZONED, _SECONDS))
        used.add(pattern)
        left = left.filter(found.is_null())
    return _Reading(Times(seconds, is_local), used, None)


def _seconds(pattern: str) -> pl.Expr:
    """The first column as Unix seconds; null where it is not in this format, or has a two-digit year."""
    if pattern == _SECONDS:
        return pl.first().cast(pl.Float64, strict=False).fill_nan(None)
    seconds = (
        pl.first().str.to_datetime(pattern, time_unit="ms", strict=False, cache=False).dt.epoch("s").cast(pl.Float64)
    )
    return pl.when(seconds >= EARLIEST).then(seconds)
