"""A column that has been read, and what can be done with one whatever it holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.allowance import Allowance
from rocserve.formats.tables.class_scores import ClassScores, concatenate_scores
from rocserve.formats.tables.uses import Use
from rocserve.schemas.categories import Categories, recode
from rocserve.schemas.cells import CellError

Column = NDArray[Any] | Categories | ClassScores | pl.Series
Columns = dict[Use, Column]

_NUMBER_BYTES = 8
_CODE_BYTES = 4


def allow_cells(use: Use, cells: int, allowance: Allowance) -> None:
    """Account for a column's cells, if possible before they are decoded."""
    allowance.decode((_CODE_BYTES if use.is_categorical else _NUMBER_BYTES) * cells)


def allow_entries(use: Use, column: Column, allowance: Allowance) -> None:
    """Account for what a matrix has beyond one cell in each row."""
    if isinstance(matrix := column.matrix if isinstance(column, ClassScores) else column, np.ndarray):
        allow_cells(use, max(matrix.size - len(matrix), 0), allowance)


def is_null(column: Column) -> NDArray[np.bool_]:
    """The rows that have no value at all."""
    if isinstance(column, pl.Series):
        return column.is_null().to_numpy()
    if isinstance(column, Categories):
        return column.codes < 0
    null: NDArray[np.bool_] = np.isnan(column.matrix if isinstance(column, ClassScores) else column)
    return np.asarray(null.all(axis=1)) if null.ndim > 1 else null


def take(column: Column, rows: NDArray[Any]) -> Column:
    """The column's values at these rows, and null at -1."""
    if isinstance(column, pl.Series):
        return column.gather(pl.Series(rows).replace(-1, None))
    if isinstance(column, Categories):
        return recode(rows, column)
    if isinstance(column, ClassScores):
        return ClassScores(_take(column.matrix, rows), column.classes)
    return _take(column, rows)


def concatenate(parts: Sequence[Column]) -> Column:
    """One column from its consecutive parts. Raises `CellError` at the first row of a part that does not fit."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], Categories):
        return texts.join(parts)  # type: ignore[arg-type, unused-ignore]
    if isinstance(parts[0], pl.Series):
        return _concatenate_series(parts)  # type: ignore[arg-type, unused-ignore]
    # A part with nothing but nulls could not tell what its rows are like.
    nulls = [bool(is_null(part).all()) for part in parts]
    model = parts[nulls.index(False) if False in nulls else 0]
    alike = [take(model, np.full(len(part), -1)) if null else part for part, null in zip(parts, nulls, strict=True)]
    for at, part in enumerate(alike):
        if _row(part) != _row(model):
            row = sum(map(len, parts[:at])) + int(is_null(part).argmin())
            raise CellError((row,), f"This row has {_row(part)} and the first has {_row(model)}. Make all rows alike.")
    if isinstance(model, ClassScores):
        return concatenate_scores(alike)  # type: ignore[arg-type, unused-ignore]
    return np.concatenate(alike)  # type: ignore[arg-type, unused-ignore]


def _take(values: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    taken = np.full((len(rows), *values.shape[1:]), np.nan)
    taken[rows >= 0] = values[rows[rows >= 0]]
    return taken


def _row(column: Column) -> str:
    if not isinstance(column, np.ndarray):
        return "scores by class"
    return f"{column.shape[1]} entries" if column.ndim > 1 else "one number"


def _concatenate_series(parts: Sequence[pl.Series]) -> pl.Series:
    """Numbers of several types stay numbers. Any other mixture becomes text."""
    types = {part.dtype for part in parts if part.null_count() < len(part)} or {pl.String()}
    if len(types) > 1 and all(dtype.is_integer() for dtype in types):
        types = {pl.Int128()}
    elif len(types) > 1 and all(dtype.is_numeric() for dtype in types):
        types = {pl.Float64()}
    if len(types) > 1:
        text = pl.concat([texts.as_text(part) for part in parts])
        return texts.as_nested(text) if any(dtype.is_nested() for dtype in types) else text
    (dtype,) = types
    return pl.concat([part.cast(dtype) if part.count() else pl.Series(dtype=dtype).clear(len(part)) for part in parts])
