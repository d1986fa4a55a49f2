"""The types of a decoded column, and the operations that work on all of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables.class_scores import ClassScores, concatenate_scores
from rocserve.formats.tables.specs import OTHER, ColumnSpec, Specs
from rocserve.frozen import frozen
from rocserve.schemas.categories import Categories, recode
from rocserve.schemas.cells import CellError
from rocserve.schemas.label_sets import LabelSets


@frozen
class LazyColumn:
    """A column that the request does not name, decoded only when /columns or /slices reads it."""

    rows: int
    load: Callable[[], pl.Series]

    def __len__(self) -> int:
        return self.rows


Column = NDArray[Any] | Categories | LabelSets | ClassScores | pl.Series | LazyColumn
Columns = dict[ColumnSpec, Column]
# The field that a column of `models` fills, if it does not hold scores.
OUTPUT_OF_TYPE: dict[type, str] = {Categories: "predictions", LabelSets: "prediction_sets"}

# A panic in Rust is not an `Exception`.
POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)

_GROUP_BYTES = 2**25


def read_in_groups(
    read: Callable[[Specs], Columns],
    specs: Specs,
    max_rows: int,
    budget: ByteBudget,
    min_width: int = 1,
) -> Columns:
    """The selected columns. If there are many unrequested ones, most are returned as `LazyColumn`s.

    `read` decodes a group of columns. A group has at least `min_width` of them, and more if they are short.
    """
    others = [spec for spec in specs if spec.field == OTHER]
    # The parts of a table share the memory, so the later ones decode fewer columns at once.
    room = max(_GROUP_BYTES - budget.decoded, _GROUP_BYTES // 64)
    count = max(1, len(others) // max(min_width, room // (8 * max_rows + 1)))
    first, *later = (others[len(others) * at // count : len(others) * (at + 1) // count] for at in range(count))
    eager = [*(spec for spec in specs if spec.field != OTHER), *first]
    check_rows(eager, max_rows, budget)
    columns = read(eager)
    rows = count_rows(columns)
    decoded: Columns = {}

    def load(spec: ColumnSpec, group: list[ColumnSpec]) -> pl.Series:
        if spec not in decoded:
            decoded.update(read(group))
        return loaded(decoded.pop(spec))

    return columns | {spec: LazyColumn(rows, partial(load, spec, group)) for group in later for spec in group}


def count_rows(columns: Columns) -> int:
    return max(map(len, columns.values()), default=0)


def loaded(column: Column) -> pl.Series:
    """The values of a column that the request does not name."""
    assert isinstance(column, pl.Series | LazyColumn)
    return column.load() if isinstance(column, LazyColumn) else column


def count_decoded(columns: Columns, budget: ByteBudget) -> None:
    for spec, column in columns.items():
        if isinstance(column, LazyColumn):
            continue
        if isinstance(column, LabelSets):
            budget.decode(column.entries.codes.nbytes)
        cells = max(values.size, len(values)) if isinstance(values := unnamed(column), np.ndarray) else len(column)
        budget.decode(_cell_bytes(spec) * cells)


def check_rows(specs: Iterable[ColumnSpec], rows: int, budget: ByteBudget) -> None:
    """Raises if decoding this many rows would exceed the size limit."""
    budget.check_size(budget.decoded + rows * sum(map(_cell_bytes, specs)), "as decoded columns")


def _cell_bytes(spec: ColumnSpec) -> int:
    return 4 if spec.is_categorical else 8


def unnamed(column: Column) -> Any:
    """The plain matrix of a `ClassScores`; any other column unchanged."""
    return column.matrix if isinstance(column, ClassScores) else column


def is_null(column: Column) -> NDArray[np.bool_]:
    """A mask of the rows that are entirely null."""
    if isinstance(column, pl.Series):
        return column.is_null().to_numpy()
    if isinstance(column, Categories):
        return column.codes < 0
    if isinstance(column, LabelSets):
        return column.lengths < 0
    numbers: NDArray[np.float64] = unnamed(column)
    null: NDArray[np.bool_] = np.isnan(numbers)
    return np.asarray(null.all(axis=1)) if null.ndim > 1 else null


def take(column: Column, rows: NDArray[Any]) -> Column:
    """The column's values at these rows, and null at -1."""
    if isinstance(column, LazyColumn):
        return LazyColumn(len(rows), lambda: loaded(take(column.load(), rows)))
    if isinstance(column, pl.Series):
        return column.gather(pl.Series(rows).replace(-1, None))
    if isinstance(column, Categories):
        return recode(rows, column)
    if isinstance(column, LabelSets):
        return column.take(rows)
    numbers: NDArray[np.float64] = unnamed(column)
    taken = np.full((len(rows), *numbers.shape[1:]), np.nan)
    present = rows >= 0
    taken[present] = numbers[rows[present]]
    return ClassScores(taken, column.classes) if isinstance(column, ClassScores) else taken


def concatenate(parts: Sequence[Any]) -> Column:
    """The concatenation of a column's parts. Raises `CellError` at the first row of a part with another shape."""
    first: Column = parts[0]
    if len(parts) == 1:
        return first
    if any(isinstance(part, LazyColumn) for part in parts):
        return LazyColumn(sum(map(len, parts)), lambda: _concatenate_series(list(map(loaded, parts))))
    if all(isinstance(part, Categories) for part in parts):
        return texts.concatenate(parts)
    if isinstance(first, pl.Series):
        return _concatenate_series(parts)
    # A part that holds only nulls has no known row shape, so it takes that of the others.
    nulls = [bool(is_null(part).all()) for part in parts]
    model = parts[nulls.index(False) if False in nulls else 0]
    alike: list[Any] = [
        take(model, np.full(len(part), -1)) if null else part for part, null in zip(parts, nulls, strict=True)
    ]
    expected = _describe_row(model)
    for at, part in enumerate(alike):
        if (found := _describe_row(part)) != expected:
            row = sum(map(len, parts[:at])) + int(is_null(part).argmin())
            raise CellError((row,), f"This row has {found} and the first has {expected}. Make all rows alike.")
    if isinstance(model, Categories | LabelSets):
        return texts.concatenate(alike) if isinstance(model, Categories) else texts.concatenate_sets(alike)
    if isinstance(model, ClassScores):
        return concatenate_scores(alike)
    numbers: list[NDArray[np.float64]] = alike
    return np.concatenate(numbers)


def _describe_row(column: Column) -> str:
    if isinstance(column, Categories | LabelSets):
        return "a class name" if isinstance(column, Categories) else "a list of labels"
    if not isinstance(column, np.ndarray):
        return "scores by class"
    return f"{column.shape[1]} entries" if column.ndim > 1 else "one number"


def _concatenate_series(parts: Sequence[pl.Series]) -> pl.Series:
    """The concatenated series. A mixture of numeric types stays numeric, and any other mixture becomes text."""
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
