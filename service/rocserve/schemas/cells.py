"""Helpers for validating columns: the error type, and descriptions of invalid values."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import filterfalse, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import Path, echo

# Above this, a float64 no longer represents every integer.
LARGEST_EXACT = 2**53
_NO_VALUE = re.compile(r"(?:#?n/?a|<na>|nan|null|\\n|[+-]?inf(?:inity)?)?", re.IGNORECASE)
# It has a letter, and is neither a list, a boolean nor a number with an exponent.
_WORD = re.compile(r"(?!\s*(?:[\[({]|(?:true|false|[-+.,0-9]+e[-+]?[0-9]+)\s*$)).{0,100}?[^\W\d_]", re.IGNORECASE)
_SAMPLED_CELLS = 100
_FLOATS = (float, np.floating)
_NUMPY_TYPES = (np.generic, np.ndarray)


class CellError(ValueError):
    """An error within a column. pydantic prefixes `path` with the column's own location."""

    def __init__(self, path: Path, message: str) -> None:
        super().__init__(message)
        self.path = path


def describe(value: object) -> str:
    """A description of a caller's value in JSON's terms, in constant time."""
    match value:
        case None:
            return "null"
        case bool():
            return f"the boolean {str(value).lower()}"
        case int() | float():
            return f"the number {echo(value)}"
        case str():
            return f"the text {echo(value)}"
        case dict():
            return "an object"
        case list() | tuple() | np.ndarray():
            return "an array"
        case _:
            return f"a value of the type {type(value).__name__}"


def as_rows(value: object) -> Sequence[Any] | NDArray[Any]:
    """A list or a numeric array with one entry per row. Other arrays become lists, and are checked as lists are."""
    if isinstance(value, list):
        return value
    if isinstance(value, tuple):
        return list(value)
    if not isinstance(value, np.ndarray) or not value.ndim:
        raise CellError((), f"Found {describe(value)}. Send an array with one entry per row.")
    if value.dtype.kind in "biuf" and not hasattr(value, "mask"):
        return np.asarray(value)
    if value.dtype.kind == "M":
        return list(np.where(np.isnat(value), np.array(None), value.astype(str)).tolist())
    return list((np.strings.decode(value, errors="replace") if value.dtype.kind == "S" else value).tolist())


def as_column(value: object) -> Sequence[Any] | NDArray[Any]:
    """The result of `as_rows`, with a one-column matrix such as `[[0.9], [0.1]]` flattened."""
    rows = as_rows(value)
    if isinstance(rows, np.ndarray):
        return rows[:, 0] if rows.shape[1:] == (1,) else rows
    if rows and _is_single(rows[0]) and all(map(_is_single, rows)):
        return [row[0] for row in rows]
    return rows


def _is_single(row: object) -> bool:
    return row.shape == (1,) if isinstance(row, np.ndarray) else isinstance(row, list | tuple) and len(row) == 1


def plain(value: object) -> object:
    """A numpy scalar as a Python scalar, a tuple or a numpy array as a list, and pandas' null as None."""
    if isinstance(value, _NUMPY_TYPES):
        return value.tolist()
    if is_pandas_null(value):
        return None
    return list(value) if isinstance(value, tuple) else value


def is_null(value: object) -> bool:
    return value is None or (isinstance(value, _FLOATS) and bool(value != value)) or is_pandas_null(value)


def is_pandas_null(value: object) -> bool:
    """Whether the value is `pd.NA` or `pd.NaT`, without importing pandas."""
    return type(value).__name__ in ("NAType", "NaTType")


def first_values(cells: Iterable[object]) -> list[object]:
    """The first cells that show a column's type: those that are neither missing nor an empty list."""
    return list(islice(filterfalse(_says_nothing, map(plain, cells)), _SAMPLED_CELLS))


def _says_nothing(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(_NO_VALUE.fullmatch(cell.strip()))
    return is_null(cell) or (isinstance(cell, list) and not cell)


def are_class_names(values: Iterable[object]) -> bool:
    """Whether most of the first values that are not missing are words, as opposed to numbers or lists."""
    sample = first_values(values)
    return 2 * sum(isinstance(each, str) and bool(_WORD.match(each)) for each in sample) > len(sample)


def first_misfit(values: Sequence[object], allowed: Collection[type]) -> int:
    """The index of the first value whose type is not `allowed`; there must be one."""
    types = list(map(type, values))
    return min(types.index(kind) for kind in set(types) if kind not in allowed)


def first_true(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))
