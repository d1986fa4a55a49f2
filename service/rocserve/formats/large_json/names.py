"""The fast path for labels, ids and times: polars splits the entries, and only the distinct ones are parsed."""

import numpy as np
import orjson
import polars as pl

from rocserve.formats.large_json.pieces import SPACE, in_strings
from rocserve.formats.texts import categorize, distinct_texts
from rocserve.schemas.categories import Categories, DistinctNames, recode, to_categories
from rocserve.schemas.cells import CellError

_PLAIN_STRING = r'^"[^"\\\x00-\x1f]*"$'
_MANY = 1000
# Valid JSON never contains this byte.
_ENTRY_END = b"\x01"


def read_names(text: memoryview) -> Categories | None:
    if (lines := _lines(text)) is None:
        return None
    return parse_names(_split(lines, ",")) or parse_names(_split_around_strings(lines))


def read_times(text: memoryview) -> Categories | None:
    """The times as categories with one name for each row. Most times are distinct, so hashing would not pay."""
    entries = None if (lines := _lines(text)) is None else _split(lines, ",")
    if entries is None or (times := _unquoted(entries)) is None:
        return read_names(text)
    return Categories(np.arange(len(times), dtype=np.int32), DistinctNames(times))


def _lines(text: memoryview) -> bytes | None:
    # The first entry is a dummy: polars looks for a byte order mark or compression in the first bytes.
    lines = b"".join((b"0,", text, b","))
    # polars drops a carriage return before a line end, also where it would make a string invalid.
    return None if b"\r" in lines and b"\r," in lines else lines


def _unquoted(entries: pl.Series) -> pl.Series | None:
    """The entries without their quotes; None unless all are strings without escapes."""
    quoted = entries.str.strip_chars(SPACE.decode())
    return quoted.str.strip_chars('"') if quoted.str.contains(_PLAIN_STRING).all() else None


def _split(lines: bytes, end: str) -> pl.Series | None:
    try:
        table = pl.read_csv(
            lines, has_header=False, eol_char=end, separator="\0", quote_char=None, schema={"": pl.String}
        )
    except pl.exceptions.PolarsError:
        return None
    entries = table.to_series().slice(1)
    return None if entries.has_nulls() or b"\0" in lines else entries


def _split_around_strings(lines: bytes) -> pl.Series | None:
    if _ENTRY_END in lines:
        return None
    codes = np.frombuffer(lines, np.uint8).copy()
    codes[(codes == ord(",")) > in_strings(lines)] = ord(_ENTRY_END)
    return _split(codes.tobytes(), _ENTRY_END.decode())


def parse_names(entries: pl.Series | None) -> Categories | None:
    """The labels or ids in these JSON entries; None if any entry is something else."""
    if entries is None:
        return None
    codes, distinct = distinct_texts(entries)
    if len(distinct) > _MANY and (names := _unquoted(distinct)) is not None:
        return recode(codes, categorize(names))
    try:
        values = orjson.loads(f"[{distinct.str.join(',').item()}]")
        # There are fewer values than entries if a string was split at a comma within it.
        return recode(codes, to_categories(values)) if len(values) == len(distinct) else None
    except (orjson.JSONDecodeError, CellError):
        return None
