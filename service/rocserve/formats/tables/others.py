"""The columns that nobody named, as segments to search."""

import math
from dataclasses import replace

import polars as pl

from rocserve.formats import texts
from rocserve.formats.tables import series
from rocserve.formats.tables.parts import Table
from rocserve.formats.tables.uses import OTHER
from rocserve.schemas.cells import LARGEST_EXACT

# A number with more distinct values than the first is cut into ranges. Text may have as many as the second.
_MOST_NUMBERS = 20
_MOST_NAMES = 1000
_FIRST_ROWS = 10_000


def use_as_segments(table: Table, longest_name: int) -> list[dict[str, str]]:
    """Gives each such column of the table its field. Returns the `name` and `reason` of those that are of no use."""
    skipped = []
    for other in [use for use in table.columns if use.field == OTHER]:
        cells, origin, name = table.columns.pop(other), table.origins.pop(other), other.names[0]
        assert isinstance(cells, pl.Series)
        distinct = 0 if cells.dtype.is_nested() else _count_distinct(cells)
        is_numeric = cells.dtype.is_numeric() and distinct - cells.has_nulls() > _MOST_NUMBERS
        if reason := _reason_to_skip(cells.rename(name), distinct, is_numeric, longest_name):
            skipped.append({"name": name, "reason": reason})
            continue
        field = "numeric_segments" if is_numeric else "segments"
        use = replace(other, field=field, path=(field, name))
        table.columns[use], table.origins[use] = series.to_column(use, cells), origin
    return skipped


def _count_distinct(cells: pl.Series) -> int:
    """Exact only up to the limits, which the first rows often pass."""
    first = cells.head(_FIRST_ROWS).n_unique()
    return first if first > _MOST_NAMES else cells.n_unique()


def _reason_to_skip(cells: pl.Series, distinct: int, is_numeric: bool, longest_name: int) -> str | None:
    if cells.dtype.is_nested():
        return "It holds lists or objects."
    if len(cells.name.encode()) > longest_name:
        return "Its name is too long."
    if distinct <= 1:
        return "It is the same in every row."
    if cells.dtype.is_float() and (cells.abs() >= (math.inf if is_numeric else LARGEST_EXACT)).any():
        return "It holds a number that is infinite, or too large to be a name."
    if is_numeric:
        return None
    if distinct > _MOST_NAMES:
        return f"It has more than {_MOST_NAMES:,} distinct values."
    is_long = max(texts.as_text(cells.unique().drop_nulls()).str.len_bytes()) > longest_name
    return "Its values are too long to be names." if is_long else None
