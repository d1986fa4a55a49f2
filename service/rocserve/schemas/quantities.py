"""Validation of scores, weights and counts, and their conversion to float64, in which NaN stands for null."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import any_of
from rocserve.core.threads import scan
from rocserve.errors import Path, echo
from rocserve.schemas.cells import (
    LARGEST_EXACT,
    CellError,
    as_column,
    as_rows,
    describe,
    first_misfit,
    first_true,
    plain,
)
from rocserve.spelling import canonical

Floats = NDArray[np.float64]

_NUMBERS = frozenset[type]({float, int, NoneType, np.float64})
_FLAGS = _NUMBERS | {bool}
_BOOLEANS = frozenset[type]({bool, np.bool_})

# What a checked label matrix holds besides 0 and 1.
NULL_CELL = -1
IGNORED_CELL = -2


def to_scores(value: object) -> Floats:
    return _finite(to_floats(value, are_scores=True))


def to_numbers(value: object) -> Floats:
    return _finite(to_floats(value))


def to_score_matrix(value: object) -> Floats:
    return _finite(_matrix(value, _NUMBERS).astype(np.float64, copy=False))


def to_weights(value: object) -> Floats:
    weights = to_floats(value)
    # NaN fails both comparisons.
    if len(weights) and not (weights.min() >= 0 and weights.max() < np.inf):
        unfit = ~((weights >= 0) & (weights < np.inf))
        raise _first_unfit(weights, unfit, "Every row needs a finite weight of 0 or more.")
    return weights


def to_counts(value: object) -> Floats:
    counts = to_floats(value)
    fit = (counts >= 0) & (counts <= LARGEST_EXACT) & (counts == np.floor(counts))
    if not fit.all():
        raise _first_unfit(counts, ~fit, "Every row needs a whole count from 0 to 2^53. Fractions go in `weights`.")
    return counts


def to_label_cells(value: object) -> NDArray[Any]:
    """A label matrix as numbers. They are not yet checked to be 0 or 1, as that depends on `ignore_labels`."""
    return _matrix(value, _FLAGS)


def to_label_matrix(value: object, ignore_labels: Sequence[str] = ()) -> NDArray[np.int8]:
    matrix = to_label_cells(value)
    ones, null = matrix == 1, np.isnan(matrix)
    flags: NDArray[np.int8] = ones.view(np.int8) - null.view(np.int8)
    fit = ones | null | (matrix == 0)
    if numbers := [float(label) for label in map(canonical, ignore_labels) if re.fullmatch("-?[0-9]+", label)]:
        ignored = np.isin(matrix, numbers)
        flags[ignored], fit[ignored] = IGNORED_CELL, True
    if not fit.all():
        remedy = "Send 1 where the row has that class, and 0 where it has not; or list this in `ignore_labels`."
        raise _first_unfit(matrix, ~fit, remedy)
    return flags


def not_a_number(value: object, path: Path, are_scores: bool = False) -> CellError:
    remedies: dict[type, str] = {str: "Send a number, without quotes, or null if it is missing."}
    if are_scores:
        remedies[bool] = "Send a number. Hard labels go in `predictions`."
        remedies[list] = "For a score per class, use `score_matrix`."
    return CellError(path, f"Found {describe(value)}. {remedies.get(type(value), 'Send a number.')}")


def to_floats(value: object, are_scores: bool = False) -> Floats:
    column = as_column(value)
    if not isinstance(column, np.ndarray):
        return _of_list(column, _NUMBERS, (len(column),), are_scores)
    if len(column) and (column.ndim > 1 or column.dtype.kind == "b"):
        raise not_a_number(column[0].tolist(), (0,), are_scores)
    return column.astype(np.float64, copy=False).reshape(-1)


def _matrix(value: object, allowed: frozenset[type]) -> NDArray[Any]:
    rows = as_rows(value)
    if not len(rows):
        return np.empty((0, 0))
    matrix = rows if isinstance(rows, np.ndarray) else _matrix_of_lists(rows, allowed)
    if matrix.ndim == 1:
        raise _not_a_row(matrix[0].item(), 0)
    if not matrix.size:
        raise CellError((0,), "This row is empty. Send one entry per class.")
    if matrix.ndim > 2 or (matrix.dtype.kind == "b" and bool not in allowed):
        raise not_a_number(matrix[0, 0].tolist(), (0, 0))
    return matrix


def _matrix_of_lists(rows: Sequence[Any], allowed: frozenset[type]) -> Floats:
    if not isinstance(rows[0], list):
        rows = list(map(plain, rows))
    width = len(rows[0]) if isinstance(rows[0], list) else 0
    check_rows(rows, width)
    return _of_list(list(chain.from_iterable(rows)), allowed, (len(rows), width))


def _of_list(
    cells: Sequence[Any], allowed: frozenset[type], shape: tuple[int, ...], are_scores: bool = False
) -> Floats:
    # Packing is five times as fast as checking types. It rejects all but numbers and booleans, which give 0 or 1.
    numbers = np.empty(shape)
    with suppress(struct.error):
        struct.Struct(f"{len(cells)}d").pack_into(numbers.reshape(-1).data, 0, *cells)
        suspects = (numbers == numbers.astype(np.bool_)).ravel().nonzero()[0].tolist()
        if bool in allowed or _BOOLEANS.isdisjoint(map(type, map(cells.__getitem__, suspects))):
            return numbers
    if not set(map(type, cells)) <= allowed:
        cells = list(map(plain, cells))
    if not set(map(type, cells)) <= allowed:
        position = first_misfit(cells, allowed)
        raise not_a_number(cells[position], tuple(map(int, np.unravel_index(position, shape))), are_scores)
    return np.array(cells, np.float64).reshape(shape)


def check_rows(rows: Sequence[Any], width: int) -> None:
    """Raises unless every row is an array of this `width`."""
    if set(map(type, rows)) != {list}:
        row = first_misfit(rows, {list})
        raise _not_a_row(rows[row], row)
    check_widths(np.fromiter(map(len, rows), np.intp, len(rows)), width)


def check_widths(widths: NDArray[np.integer[Any]], width: int) -> None:
    if (ragged := widths != width).any():
        row = first_true(ragged)
        raise CellError(
            row, f"This row has {widths[row]} entries and the first has {width}. Send one per class in every row."
        )


def _not_a_row(value: object, row: int) -> CellError:
    return CellError((row,), f"Found {describe(value)}. Each row of a matrix is an array with one entry per class.")


def _finite(numbers: Floats) -> Floats:
    if any(scan(lambda part: any_of(np.isinf(part)), numbers)):
        remedy = "Numbers must be finite: send a very large or small one instead."
        raise _first_unfit(numbers, np.isinf(numbers), remedy)
    return numbers


def _first_unfit(values: NDArray[Any], unfit: NDArray[np.bool_], remedy: str) -> CellError:
    path = first_true(unfit)
    value = float(values[path])
    return CellError(path, f"Found {'null' if np.isnan(value) else echo(value).removesuffix('.0')}. {remedy}")
