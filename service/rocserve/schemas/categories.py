"""Categorical columns (labels, names and ids): an integer code for each row, and the text of each code."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import NoneType
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from rocserve.errors import Path, echo
from rocserve.frozen import frozen
from rocserve.schemas.cells import (
    LARGEST_EXACT,
    CellError,
    as_column,
    describe,
    first_true,
    is_null,
    plain,
)

Codes = NDArray[np.signedinteger[Any]]

_INT8_CODES = 127
# A lookup table this many times as long as the column is still faster than sorting the column.
_TABLE_SLACK = 4
# 2^64 over the golden ratio: multiplying by it spreads regular keys evenly over the high bits.
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


@frozen
class Categories:
    """`codes` index `names`, and -1 is null. A name may be unused, or occur twice."""

    codes: Codes
    names: Sequence[str]
    is_ordered: bool = False
    """Whether the order of `names` is meaningful, as in an ordered categorical of pandas."""

    def __len__(self) -> int:
        return len(self.codes)


class DistinctNames(Sequence[str]):
    """Distinct names that are converted to text on demand, so that a million ids never become Python strings."""

    def __init__(self, values: Any) -> None:
        """`values` is a range, or a numpy or polars array."""
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        return type(self)(self.values[index]) if isinstance(index, slice) else self._spell(self.values[int(index)])

    def _spell(self, value: Any) -> str:
        return str(value)

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


def spell(value: object, path: Path = ()) -> str:
    """One label, name or id as text."""
    value = plain(value) if isinstance(value, np.generic) else value
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, float):
        is_list = isinstance(value, list | tuple | set | frozenset | np.ndarray)
        hint = " Lists of labels go in `label_sets` and `prediction_sets`." * is_list
        raise CellError(path, f"Found {describe(value)}. Send a boolean, a whole number or text.{hint}")
    if not value.is_integer():
        raise CellError(
            path,
            f"Found the fraction {echo(value)} where a boolean, a whole number or text belongs. "
            "Check that labels and scores are not swapped; to use a fraction as a name, send it as text.",
        )
    if abs(value) >= LARGEST_EXACT:
        raise CellError(path, f"The number {echo(value)} is too large to be told from its neighbours. Send it as text.")
    return str(int(value))


def spell_or_null(value: object) -> str | None:
    return None if is_null(value) else spell(value)


def to_categories(value: object) -> Categories:
    if isinstance(value, Categories):
        return value
    column = as_column(value)
    if not isinstance(column, np.ndarray):
        return _of_list(column)
    if column.ndim > 1:
        spell(column, (0,))
    if column.dtype.kind == "b":
        return Categories(column.astype(np.int8), ("false", "true"))
    return _of_floats(column) if column.dtype.kind == "f" else _of_integers(column)


def to_names(value: object) -> Categories:
    """A segment column. Unlike a label, its value may be a fraction, which is named by its shortest text."""
    if isinstance(value, Categories):
        return value
    column = as_column(value)
    if not isinstance(column, np.ndarray):
        return _of_list(column, _spell_name)
    if column.ndim > 1 or column.dtype.kind != "f":
        return to_categories(column)
    null = np.isnan(column)
    if (null | (column == np.floor(column))).all():
        return _of_floats(column)
    present = column[~null] + 0  # Adding 0 turns -0.0 into 0.0.
    codes, examples = factorize(present.astype(np.float64).view(np.int64))
    return with_nulls(Categories(codes, _FloatNames(present[examples])), null)


def _spell_name(value: object, path: Path = ()) -> str:
    return str(value) if isinstance(value, float | np.floating) and value != np.floor(value) else spell(value, path)


class _FloatNames(DistinctNames):
    """Distinct floats, of which the whole ones are spelled as whole numbers."""

    def _spell(self, value: Any) -> str:
        return str(int(value)) if value.is_integer() else str(value)


def to_ids(value: object) -> NDArray[np.intp]:
    """Codes 0 to G-1 for the G distinct ids, in order of first appearance."""
    ids = to_categories(value)
    if len(ids) and ids.codes.min() < 0:
        raise CellError(first_true(ids.codes < 0), "Found null. Give every row an id; `drop_missing` does not apply.")
    if not isinstance(ids.names, DistinctNames):
        ids = recode(ids.codes, _of_spellings(ids.names))
    return by_first_appearance(ids.codes, len(ids.names))


def by_first_appearance(codes: NDArray[np.integer[Any]], span: int) -> NDArray[np.intp]:
    """The codes, which are below `span`, renumbered from 0 in order of first appearance.

    The bootstrap draws clusters by their number, so the number must not depend on how the ids were written or read.
    """
    rows = len(codes)
    first_row = np.full(span, rows, np.int32)
    np.minimum.at(first_row, codes, np.arange(rows, dtype=np.int32))
    is_first = np.zeros(rows + 1, np.bool_)
    is_first[first_row] = True
    in_order = codes.take(np.flatnonzero(is_first[:rows]))
    numbers = np.empty(span, np.intp)
    numbers[in_order] = np.arange(len(in_order))
    return numbers.take(codes)  # type: ignore[no-any-return, unused-ignore]


def recode(codes: Codes, onto: Categories) -> Categories:
    """The column whose row i is row `codes[i]` of `onto`, or null where that code is -1."""
    table: Codes = np.concatenate([onto.codes, np.array([-1], np.int8)])
    return replace(onto, codes=table.take(codes))


def with_nulls(present: Categories, null: NDArray[np.bool_]) -> Categories:
    """The whole column, from the categories of its rows that are not null."""
    codes = np.full(len(null), -1, present.codes.dtype)
    codes[~null] = present.codes
    return Categories(codes, present.names)


def _of_list(values: Sequence[Any], spelling: Callable[[object, Path], str] = spell) -> Categories:
    types = set(map(type, values))
    if types == {int}:
        try:
            return _of_integers(np.frombuffer(bytes(values), np.uint8))
        except ValueError:
            pass  # Some are outside 0 to 255.
    # As dictionary keys, true and 1 would be one value and arrays would fail; floats need checking.
    if not any(types <= {kind, NoneType} for kind in (str, int, bool)):
        values = [None if is_null(value) else spelling(value, (row,)) for row, value in enumerate(values)]
    return _of_spellings(values)


def _of_spellings(values: Sequence[Any]) -> Categories:
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    code_of = {None: -1, **dict(zip(distinct, range(len(distinct)), strict=True))}
    codes: NDArray[Any] = np.fromiter(map(code_of.__getitem__, values), code_type(len(distinct)), len(values))
    return Categories(codes, list(map(spell, distinct)))


def _of_floats(values: NDArray[np.floating[Any]]) -> Categories:
    null = np.isnan(values)
    unfit = ~(null | ((values == np.floor(values)) & (np.abs(values) < np.float64(LARGEST_EXACT))))
    if unfit.any():
        spell(float(values[first_true(unfit)]), first_true(unfit))
    if null.any():
        return with_nulls(_of_integers(values[~null].astype(np.int64)), null)
    return _of_integers(values.astype(np.int64))


def _of_integers(values: NDArray[np.integer[Any]]) -> Categories:
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, -1)
    span = high - low + 1
    if span <= _INT8_CODES:
        codes = (values - low if low else values).astype(np.int8, copy=False)
        return Categories(codes, DistinctNames(range(low, high + 1)))
    if span <= _TABLE_SLACK * len(values) and high < 2**63:
        codes, used = _close_gaps(values.astype(np.int64, copy=False) - low, span)
        return Categories(codes, DistinctNames(np.flatnonzero(used) + low))
    codes, examples = factorize(values)
    return Categories(codes, DistinctNames(values[examples]))


def factorize(keys: NDArray[np.integer[Any]]) -> tuple[Codes, NDArray[np.intp]]:
    """A dense code for each key, and a row that has each code.

    One row wins each slot of a hash table, and stands for the rows with its key. Only the others need sorting.
    """
    bits = len(keys).bit_length() + 1
    slots = ((keys.astype(np.uint64, copy=False) * _SCRAMBLER) >> np.uint64(64 - bits)).view(np.int64)
    winners = np.empty(2**bits, np.int32)
    winners[slots] = np.arange(len(keys), dtype=np.int32)
    example = winners.take(slots).astype(np.intp)
    losers = np.flatnonzero(keys.take(example) != keys)
    inverse = np.unique(keys[losers], return_inverse=True)[1]
    winners[inverse] = losers
    example[losers] = winners[inverse]
    codes, used = _close_gaps(example, len(keys))
    examples = np.flatnonzero(used)
    return codes.astype(code_type(len(examples)), copy=False), examples


def code_type(names: int) -> type[np.int8 | np.int32]:
    return np.int8 if names <= _INT8_CODES else np.int32


def _close_gaps(codes: Codes, span: int) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The codes renumbered so that none is unused, and which of the old ones were used."""
    used = np.zeros(span, np.bool_)
    used[codes] = True
    if used.all():
        return codes, used
    kept = np.flatnonzero(used)
    renumbered = np.empty(span, np.int32)
    renumbered[kept] = np.arange(len(kept), dtype=np.int32)
    return renumbered.take(codes), used
