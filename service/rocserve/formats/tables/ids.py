"""The ids on which two tables are joined: how they are read, compared and checked."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.errors import echo
from rocserve.formats import texts
from rocserve.formats.tables import series
from rocserve.schemas.categories import factorize, to_categories
from rocserve.schemas.cells import CellError

Indices = NDArray[np.intp]
# The columns of a table's join key. A composite key has several.
JoinKey = Sequence[pl.Series]

_SCIENTIFIC = r"^-?[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+$"
_PLAIN_NUMBER = r"^\s*(?:-?[0-9]+(?:[.,]0+)?|NA)?\s*$"
# R writes 100000 as 1e+05 and loses nothing. Spreadsheets use an exponent from 1e11 on, and keep only six digits.
_ROUNDED_FROM = 1e11


def as_ids(cells: pl.Series) -> pl.Series:
    """The cells as integers, or else as text. Raises `CellError`."""
    if cells.dtype.is_nested():
        raise CellError((), "This column holds nested values. Point at an id within them: a number or text.")
    if cells.dtype.is_float():
        # This rejects a fraction, and a number too large for a float to have kept its digits.
        to_categories(cells.cast(pl.Float64).to_numpy())
        return cells.cast(pl.Int64)
    return cells if cells.dtype.is_integer() else expand_exponents(texts.as_text(cells))


def expand_exponents(cells: pl.Series) -> pl.Series:
    """Text ids with `1e+05` written as `100000`, if all the ids are numbers. Raises `CellError` for a rounded id."""
    if not cells.str.contains("+", literal=True).any():
        return cells
    is_scientific = cells.str.contains(_SCIENTIFIC)
    if not (is_scientific | cells.str.contains(_PLAIN_NUMBER)).all():
        return cells
    numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if len(rounded := (is_scientific & (numbers.abs() >= _ROUNDED_FROM)).arg_true()):
        raise CellError(
            (rounded[0],),
            f"The id {echo(cells[rounded[0]])} has lost its last digits, as long numbers do in a spreadsheet. "
            "Export the table again from its source, with the ids as text.",
        )
    digits = numbers.cast(pl.Int64, strict=False).cast(pl.String)
    return digits.zip_with((is_scientific & (numbers == numbers.floor())).fill_null(False), cells)


def encode(first: JoinKey, second: JoinKey) -> tuple[Indices, Indices, int]:
    """A code for each row of two tables, equal where their keys are equal, and the number of codes.

    A key with a null in any column has the code -1. This takes under half the time of polars' join.
    """
    codes, count = _encode_column(first[0], second[0])
    for columns in zip(first[1:], second[1:], strict=True):
        next_codes, next_count = _encode_column(*columns)
        combined, examples = factorize(codes * next_count + next_codes)
        codes, count = np.where((codes < 0) | (next_codes < 0), -1, combined.astype(np.intp)), len(examples)
    return codes[: len(first[0])], codes[len(first[0]) :], count


def _encode_column(first: pl.Series, second: pl.Series) -> tuple[Indices, int]:
    if first.dtype != second.dtype:
        common = pl.Int128 if first.dtype.is_integer() and second.dtype.is_integer() else pl.String
        first, second = first.cast(common), second.cast(common)
    ids = series.to_codes(pl.concat([first, second]))
    return ids.codes.astype(np.intp), len(ids.names)


def find_near_miss(rows: JoinKey, truth: JoinKey, unmatched: Indices, unused: Indices) -> tuple[int, int] | None:
    """An unmatched row and an unused row of `truth` whose ids differ only in leading zeros, letter case or spaces.

    There is none if either table has two ids that differ only so, because such differences then tell ids apart.
    """
    if not (len(unmatched) and len(unused)) or all(column.dtype.is_integer() for column in (*rows, *truth)):
        return None
    normalized_rows, normalized_truth = list(map(_normalized, rows)), list(map(_normalized, truth))
    # The unused ids are often few, and a lookup among them is much quicker than encoding every id.
    if not normalized_rows[0].is_in(normalized_truth[0].gather(unused).implode()).any():
        return None
    row_codes, truth_codes, count = encode(normalized_rows, normalized_truth)
    unused_by_code = np.full(count + 1, -1)
    unused_by_code[truth_codes[unused]] = unused
    unused_by_code[-1] = -1
    partners = unused_by_code[row_codes[unmatched]]
    if partners.max() < 0:
        return None
    for exact, normalized in zip(encode(rows, truth)[:2], (row_codes, truth_codes), strict=True):
        if len(np.unique(exact)) > len(np.unique(normalized)):
            return None
    first = (partners >= 0).argmax()
    return int(unmatched[first]), int(partners[first])


def _normalized(ids: pl.Series) -> pl.Series:
    text = ids.cast(pl.String)
    text = text.str.replace_all(r"\s", "") if text.str.contains(r"\s").any() else text
    return text.str.to_lowercase().str.strip_chars_start("0")


def show(key: JoinKey, row: int) -> str:
    """A row's id as a message shows it."""
    shown = ", ".join("null" if column[row] is None else echo(str(column[row]), 28) for column in key[:4])
    return shown if len(key) == 1 else f"({shown})"
