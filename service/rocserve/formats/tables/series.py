"""A typed polars column as the array or the categories that validation takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.allowance import Allowance
from rocserve.formats.fields import Kind
from rocserve.formats.tables.wanted import Column, Use
from rocserve.refusal import Refusal, invalid, malformed
from rocserve.schemas.categories import Categories, to_categories, with_nulls
from rocserve.schemas.cells import CellError, describe, first_true
from rocserve.schemas.quantities import check_widths

# A panic in Rust is no `Exception`.
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)

_NUMBER_BYTES = 8
_CODE_BYTES = 4
# A code is made from a 16-byte view of a text, its hash and a hash table.
_CODE_COPIES = 12


def allow_cells(use: Use, cells: int, allowance: Allowance) -> None:
    """Account for a column's cells before they are decoded."""
    if use.kind.is_categorical:
        allowance.decode(_CODE_BYTES * cells, _CODE_COPIES)
    else:
        allowance.decode(_NUMBER_BYTES * cells, copies=3)


def allow_text(series: pl.Series, allowance: Allowance) -> None:
    """Rows can share their bytes, so there may be far more text to go through than there was body."""
    allowance.check_size(int(series.cast(pl.Binary).bin.size().cast(pl.UInt64).sum()), "as decoded columns")


@contextmanager
def refusing_damage(format_name: str) -> Iterator[None]:
    """For a binary format, whose checks raise `ValueError`. polars' messages are left out: they quote data."""
    try:
        yield
    except ValueError as error:
        raise malformed(f"The {format_name} is damaged or cut short: {error}. Send it again, whole.") from None
    except POLARS_ERRORS:
        raise malformed(f"The {format_name} is damaged, or has a type that is not supported. Write it again.") from None


def unfit_type(use: Use, found: str) -> Refusal:
    wanted = "booleans, whole numbers or text" if use.kind.is_categorical else "numbers"
    lists = ", or a list of them per row" if use.takes_lists else ""
    hint = " For a score per class, use `score_matrix`." if use.field == "scores" and found == "lists" else ""
    return invalid(use.path, f"This column holds {found}. Send {wanted}{lists}.{hint}")


def to_column(use: Use, series: pl.Series, allowance: Allowance) -> Column:
    with use.refusing():
        if isinstance(series.dtype, pl.List | pl.Array):
            if not use.takes_lists:
                raise unfit_type(use, "lists")
            return _matrix(use, series, allowance)
        return _categories(use, series, allowance) if use.kind.is_categorical else _numbers(use, series)


def _numbers(use: Use, series: pl.Series) -> NDArray[Any]:
    """With NaN for null."""
    kind = series.dtype
    if series.null_count() == len(series):
        return np.full(len(series), np.nan)
    if kind.is_decimal():
        # By way of its digits, a decimal becomes the same float as in JSON. Dividing would round twice.
        series = series.cast(pl.String)
    elif not (kind.is_numeric() or (kind == pl.Boolean and use.kind is Kind.LABEL_MATRIX)):
        if kind not in (pl.Boolean, pl.String):
            raise unfit_type(use, f"values of the type {kind.base_type()}")
        row = int(series.is_not_null().arg_max() or 0)
        remedy = "Hard labels go in `predictions`." if kind == pl.Boolean else "Cast the column to a type of number."
        raise CellError((row,), f"Found {describe(series[row])} where a number belongs. {remedy}")
    return series.cast(pl.Float64).to_numpy()


def _matrix(use: Use, series: pl.Series, allowance: Allowance) -> NDArray[Any]:
    """A null in place of a list is a row of nulls."""
    null = series.is_null().to_numpy()
    if null.all():
        return np.full((len(series), 1), np.nan)
    widths = (series.list.len() if series.dtype == pl.List else series.arr.len()).fill_null(0).to_numpy()
    width = int(widths[first_true(~null)])
    check_widths(np.where(null, width, widths), width)
    try:
        cells = _numbers(use, series.drop_nulls().explode(empty_as_null=False))
    except CellError:
        raise unfit_type(use, "lists of something else than numbers") from None
    if not null.any():
        return cells.reshape(len(series), width)
    allow_cells(use, int(null.sum()) * width, allowance)
    matrix = np.full((len(series), width), np.nan)
    matrix[~null] = cells.reshape(len(series) - null.sum(), width)
    return matrix


def _categories(use: Use, series: pl.Series, allowance: Allowance) -> Categories:
    kind = series.dtype
    if kind.is_float():
        return to_categories(series.cast(pl.Float64).to_numpy())
    if series.null_count() == len(series):
        return Categories(np.full(len(series), -1, np.int8), ())
    if kind == pl.Boolean or (kind.is_integer() and kind not in (pl.Int128, pl.UInt128)):
        if series.has_nulls():
            return with_nulls(to_categories(series.drop_nulls().to_numpy()), series.is_null().to_numpy())
        return to_categories(series.to_numpy())
    if kind.is_nested():
        raise unfit_type(use, f"values of the type {kind.base_type()}")
    if kind in (pl.String, pl.Binary):
        allow_text(series, allowance)
    return texts.categorize(_as_text(series))


def _as_text(series: pl.Series) -> pl.Series:
    try:
        text = series.cast(pl.String)
    except pl.exceptions.ComputeError:
        return series.bin.encode("hex")  # Bytes that are no text, such as a UUID's.
    return text.str.replace(r"\.0+$", "") if series.dtype.is_decimal() else text
