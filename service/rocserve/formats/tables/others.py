"""The columns of a table that the request does not name: segments to search, and ids that may be clusters."""

import math
import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.tables import series
from rocserve.formats.tables.specs import ColumnSpec
from rocserve.formats.tables.table import SourceTable
from rocserve.formats.tables.written import ISO_TIME
from rocserve.limits import Limits
from rocserve.schemas.categories import Categories, factorize
from rocserve.schemas.cells import LARGEST_EXACT
from rocserve.schemas.provenance import UnusedColumns

# A number with more distinct values than the first is cut into ranges. Text may have as many as the second.
_MOST_NUMBERS = 20
_MOST_NAMES = 1000
_FIRST_ROWS = 1_100
# The searched columns may take this many times the limit on a body, since they are held all at once.
_BODIES_OF_MEMORY = 2
_UNIT = "user|patient|subject|subj|person|participant|customer|client|member|account|household|session|visitor|student"
_ID_NAME = re.compile(
    rf"(.* )?(id|ids|uid|uuid|guid|pid|mrn|usubjid)|id .*|({_UNIT}) ?(id|no|nr|nbr|num|number|key|name|hash|code)?"
)


def is_named_like_an_id(name: str) -> bool:
    """Whether a column's name suggests that it identifies users, patients or other sampling units.

    >>> [is_named_like_an_id(name) for name in ("user_id", "movieId", "PATIENT", "paid", "user_age")]
    [True, True, True, False, False]
    """
    return _ID_NAME.fullmatch(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower()))


def take_unused(table: SourceTable, limits: Limits, searches: bool) -> UnusedColumns:
    """The unrequested columns, which are removed from the table. Unless it `searches` them, only ids are kept."""
    unused, room = UnusedColumns(), _BODIES_OF_MEMORY * limits.max_body_bytes
    for name, cells in table.pop_others():
        is_id = is_named_like_an_id(name)
        if room < 0:
            unused.skipped[name] = "The columns before it use all the memory that the search may take."
            continue
        units = cells if is_id and not cells.dtype.is_nested() else _days(cells)
        if units is not None and (codes := _repeated_codes(units)) is not None:
            (unused.ids if is_id else unused.dates)[name] = codes
            room -= codes.nbytes
        if not searches:
            continue
        if isinstance(column := _column_or_reason(name, cells, is_id, limits.max_name_bytes), str):
            unused.skipped[name] = column
        elif isinstance(column, Categories):
            unused.segments[name], room = column, room - column.codes.nbytes
        else:
            unused.numeric_segments[name], room = column, room - column.nbytes
    return unused


def _days(cells: pl.Series) -> pl.Series | None:
    """The day of each date or time; None for any other column."""
    if cells.dtype in (pl.Date, pl.Datetime) and texts.has_valid_dates(cells):
        return cells.dt.date()
    first = cells.head(_FIRST_ROWS)
    is_iso = cells.dtype == pl.String and first.count() and first.str.contains(ISO_TIME).all()
    return cells.str.head(len("2026-01-01")) if is_iso else None


def _repeated_codes(cells: pl.Series) -> NDArray[np.intp] | None:
    """A code for each value and for each single null; None if no value repeats, or all are equal."""
    codes, examples = factorize(cells.hash().to_numpy())
    if not 1 < len(examples) - cells.has_nulls() < cells.count():
        return None
    is_null = cells.is_null().to_numpy()
    return np.where(is_null, len(examples) + is_null.cumsum(), codes)


def _column_or_reason(name: str, cells: pl.Series, is_id: bool, longest: int) -> Categories | NDArray[np.float64] | str:
    """The column as a segment or a numeric segment, or the reason why it cannot be searched."""
    too_many = f"It has more than {_MOST_NAMES:,} distinct values."
    if cells.dtype.is_nested():
        return "It holds lists or objects."
    if len(name.encode()) > longest:
        return "Its name is too long."
    if not _has_more_values(cells, 1):
        return "It is the same in every row."
    if is_id and re.search(_UNIT, _words(name)) and _has_more_values(cells, _MOST_NUMBERS):
        return "It identifies individuals. To search it, name it in `segments`."
    is_numeric = cells.dtype.is_numeric() and not is_id and _has_more_values(cells.drop_nulls(), _MOST_NUMBERS)
    if is_numeric and cells.dtype.is_integer() and cells.is_sorted() and (cells.diff() == 1).all():
        return "It numbers the rows."
    if cells.dtype.is_float() and (cells.abs() >= (math.inf if is_numeric else LARGEST_EXACT)).any():
        return "It holds a number that is infinite, or too large to be a name."
    if not is_numeric and cells.head(10 * _MOST_NAMES).drop_nulls().n_unique() > _MOST_NAMES:
        return too_many
    field = "numeric_segments" if is_numeric else "segments"
    column = series.to_column(ColumnSpec(field, (name,), (field, name)), cells)
    assert isinstance(column, Categories | np.ndarray)
    if isinstance(column, Categories):
        if len(column.names) > _MOST_NAMES:
            return too_many
        if any(len(value.encode()) > longest for value in column.names):
            return "Its values are too long to be names."
    return column


def _has_more_values(cells: pl.Series, most: int) -> bool:
    # The first rows often decide this.
    return cells.head(_FIRST_ROWS).n_unique() > most or cells.n_unique() > most
