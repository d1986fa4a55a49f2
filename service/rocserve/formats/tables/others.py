"""The columns that nobody named, as segments to search."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from rocserve.formats.places import placing
from rocserve.formats.tables import series
from rocserve.formats.tables.columns import Column, loaded
from rocserve.formats.tables.origins import place_in
from rocserve.formats.tables.parts import SourceTable
from rocserve.formats.tables.uses import OTHER, ColumnRequest
from rocserve.schemas.categories import Categories
from rocserve.schemas.cells import LARGEST_EXACT

# A number with more distinct values than the first is cut into ranges. Text may have as many as the second.
_MOST_NUMBERS = 20
_MOST_NAMES = 1000
_FIRST_ROWS = 10_000


def other_columns(table: SourceTable) -> Iterator[tuple[ColumnRequest, pl.Series]]:
    """Removes each column that the request does not name from the table, and yields it decoded."""
    for use in [use for use in table.columns if use.field == OTHER]:
        with placing(partial(place_in, table.origins), table.origins[use].place()):
            cells = loaded(table.columns.pop(use))
        yield use, cells


def use_as_segments(table: SourceTable, longest_name: int) -> list[dict[str, str]]:
    """Gives each such column of the table its field. Returns the `name` and `reason` of those that are of no use."""
    skipped = []
    for other, cells in other_columns(table):
        origin = table.origins.pop(other)
        found = _column_or_reason(other, cells, longest_name)
        if isinstance(found, str):
            skipped.append({"name": other.names[0], "reason": found})
        else:
            table.columns[found[0]], table.origins[found[0]] = found[1], origin
    return skipped


def _column_or_reason(other: ColumnRequest, cells: pl.Series, longest_name: int) -> tuple[ColumnRequest, Column] | str:
    name, too_many = other.names[0], f"It has more than {_MOST_NAMES:,} distinct values."
    if cells.dtype.is_nested():
        return "It holds lists or objects."
    if len(name.encode()) > longest_name:
        return "Its name is too long."
    if not _has_more_values(cells, 1):
        return "It is the same in every row."
    is_numeric = cells.dtype.is_numeric() and _has_more_values(cells.drop_nulls(), _MOST_NUMBERS)
    if cells.dtype.is_float() and (cells.abs() >= (math.inf if is_numeric else LARGEST_EXACT)).any():
        return "It holds a number that is infinite, or too large to be a name."
    if not is_numeric and cells.head(_FIRST_ROWS).drop_nulls().n_unique() > _MOST_NAMES:
        return too_many
    field = "numeric_segments" if is_numeric else "segments"
    use = replace(other, field=field, path=(field, name))
    column = series.to_column(use, cells)
    if isinstance(column, Categories):
        if len(column.names) > _MOST_NAMES:
            return too_many
        if any(len(value.encode()) > longest_name for value in column.names):
            return "Its values are too long to be names."
    return use, column


def _has_more_values(cells: pl.Series, most: int) -> bool:
    """The first rows often settle it."""
    return cells.head(_FIRST_ROWS).n_unique() > most or cells.n_unique() > most
