"""Conversion between polars string columns and `Categories`, without a Python string per row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from rocserve.schemas.categories import Categories, Codes, DistinctNames, factorize, recode, with_nulls
from rocserve.schemas.label_sets import LabelSets

# Labels are usually few, and all occur in the first rows. Comparing with each is then faster than hashing.
_FIRST_ROWS = 4096
_FEW_NAMES = 4
_SOME_NAMES = 127
_HASH_BITS = 18
_UUID_BYTES = 16
_UNITS_PER_DAY = {"d": 1, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
# The first and the last day of the years 1 to 9999, counted from 1970.
_VALID_DAYS = -719_162, 2_932_896
_NESTED = pl.Struct({"json": pl.String})


def distinct_texts(texts: pl.Series) -> tuple[Codes, pl.Series]:
    """A code per row, and the text of each code. There must be no nulls."""
    names = texts.head(_FIRST_ROWS).unique(maintain_order=True)
    if 0 < len(names) <= _FEW_NAMES and (codes := _find(texts, names)).min() >= 0:
        return codes, names
    if 0 < len(names) <= _SOME_NAMES and (names.gather(codes := _guess(texts, names)) == texts).all():
        return codes, names
    # Several times as fast as polars' categoricals when there are many distinct values.
    codes, examples = factorize(texts.hash().to_numpy())
    names = texts.gather(examples)
    if len(names) == len(texts) or (names.gather(codes) == texts).all():
        return codes, names
    # A hash collision.
    return (texts.rank("dense").cast(pl.Int32) - 1).to_numpy(), texts.unique().sort()


def categorize(texts: pl.Series) -> Categories:
    codes, names = distinct_texts(texts.drop_nulls())
    present = Categories(codes, DistinctNames(names))
    return with_nulls(present, texts.is_null().to_numpy()) if texts.has_nulls() else present


def names_of(column: Categories) -> pl.Series:
    values = column.names.values if type(column.names) is DistinctNames else None
    # polars overflows at a range that ends with the largest integer.
    return pl.Series(values=list(column.names) if isinstance(values, range | None) else values).cast(pl.String)


def as_series(column: Categories) -> pl.Series:
    return names_of(column).gather(pl.Series(column.codes).replace(-1, None))


def concatenate(parts: Sequence[Categories]) -> Categories:
    """The concatenation of categorical columns."""
    names = [names_of(part) for part in parts]
    if all(part.is_ordered and own.equals(names[0]) for part, own in zip(parts, names, strict=True)):
        return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))
    merged = categorize(pl.concat(names))
    tables = np.split(merged.codes, np.cumsum([len(some) for some in names[:-1]]))
    codes = [recode(part.codes, Categories(table, ())).codes for part, table in zip(parts, tables, strict=True)]
    return Categories(np.concatenate(codes), merged.names)


def concatenate_sets(parts: Sequence[LabelSets]) -> LabelSets:
    return LabelSets(np.concatenate([part.lengths for part in parts]), concatenate([part.entries for part in parts]))


def as_text(series: pl.Series) -> pl.Series:
    """Each value as text. A number gets its shortest form, and NaN becomes null."""
    series = printable(series)
    dtype = series.dtype
    if dtype.is_float() or dtype.is_decimal():
        numbers = series.fill_nan(None) if dtype.is_float() else series
        return numbers.cast(pl.String).str.replace(r"\.0+$", "").replace("-0", "0")
    if dtype == pl.Duration:
        return series.dt.to_string("iso")
    if dtype == _NESTED:
        return series.struct.field("json")
    if dtype.is_nested() or dtype == pl.Object:
        return pl.Series([None if value is None else str(value) for value in series.to_list()], dtype=pl.String)
    try:
        return series.cast(pl.String)
    except pl.exceptions.ComputeError:
        # These bytes are not UTF-8. Some writers store UUIDs as 16 bytes without saying so.
        return as_uuids(series) if (series.bin.size() == _UUID_BYTES).all() else series.bin.encode("hex")


def as_uuids(series: pl.Series) -> pl.Series:
    return series.bin.encode("hex").str.replace(r"^(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def printable(series: pl.Series) -> pl.Series:
    """The series, or its underlying integers if it holds a date that would make polars panic."""
    return series if has_valid_dates(series) else series.to_physical()


def has_valid_dates(series: pl.Series) -> bool:
    """Whether Python can represent every date, time and duration in the series, at any depth."""
    dtype, series = series.dtype, series.alias("")
    if isinstance(dtype, pl.Struct):
        return all(map(has_valid_dates, series.struct.unnest()))
    if isinstance(dtype, pl.Map):
        return has_valid_dates(series.map.entries())
    if isinstance(dtype, pl.List | pl.Array):
        return has_valid_dates(series.explode(empty_as_null=False))
    if dtype not in (pl.Date, pl.Datetime, pl.Duration):
        return True
    days = series.to_physical() // _UNITS_PER_DAY[getattr(dtype, "time_unit", "d")]
    return days.is_between(*_VALID_DAYS).all()


def as_nested(text: pl.Series) -> pl.Series:
    """The JSON text of lists or objects, wrapped in a struct type that marks it as nested."""
    return pl.select(pl.when(text.is_not_null()).then(pl.struct(json=text))).to_series()


def _find(texts: pl.Series, names: pl.Series) -> Codes:
    """Each text's position among `names`, or -1."""
    codes = np.full(len(texts), -1, np.int8)
    for code, name in enumerate(names):
        codes += (texts == name).to_numpy().view(np.int8) * np.int8(code + 1)
    return codes


def _guess(texts: pl.Series, names: pl.Series) -> Codes:
    """Each text's probable position among `names`, from a few bits of its hash. The caller must verify it."""
    table, shift = np.zeros(2**_HASH_BITS, np.int8), 64 - _HASH_BITS
    table[names.hash().to_numpy() >> shift] = np.arange(len(names))
    codes: Codes = table.take((texts.hash().to_numpy() >> shift).view(np.int64))
    return codes
