"""Converts a typed polars series to a column that validation accepts."""

from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.tables import class_scores, pandas_types, pointers, sets, tensors, values
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.uses import ColumnRequest
from rocserve.schemas.categories import (
    Categories,
    DistinctNames,
    code_type,
    factorize,
    to_categories,
    to_names,
    with_nulls,
)
from rocserve.schemas.cells import CellError, are_class_names, describe, first_true
from rocserve.schemas.fields import Kind
from rocserve.schemas.quantities import check_widths

_NUMPY_SCALAR = r"np\.[a-z]+[0-9]*\(([^()]*)\)"
_FLAT_LIST = r"""^[\[({]+[^\[\](){}:'"]*[\])}]+$"""
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_SAMPLED_ROWS = 100
_LIST_ENTRY = r"[^\s,\[\](){}]+"


def to_column(use: ColumnRequest, series: pl.Series, steps: pointers.Steps = ()) -> Column:
    """The series, or the target of a pointer's `steps` within it, as a column. Raises `CellError`."""
    series = _plain(use, series, has_purpose=use.kind is not None or bool(steps))
    if not steps and (use.kind is Kind.LABEL_SETS or (use.field == "models" and sets.lists_names(series))):
        return _label_sets(use, series)
    if use.field == "models" and not steps and has_class_names(series):
        return to_codes(series)
    if (steps or use.takes_lists) and is_written_nested(series):
        if (lists := _written_lists(series)) is None:
            return values.to_column(use, pointers.follow(values.parse_cells(series), steps))
        series = lists
    if steps:
        if (inner := _step_into(series, steps[0])) is None:
            return values.to_column(use, pointers.follow(_to_list(series), steps))
        return to_column(use, inner, steps[1:])
    if use.kind is not None and series.dtype.is_nested() and series.count():
        return _of_nested(use, series)
    if use.keeps_its_type:
        return series.fill_nan(None) if series.dtype.is_float() else series
    return to_codes(series, is_segment=use.is_named) if use.is_categorical else _numbers(use, series)


def as_array(series: pl.Series) -> NDArray[Any]:
    """The series as an array. numpy concatenates chunks faster than polars does, since it reuses memory."""
    return (
        np.concatenate([part.to_numpy() for part in series.get_chunks()])
        if series.n_chunks() > 1
        else series.to_numpy()
    )


def is_written_nested(series: pl.Series) -> bool:
    """Whether the cells are lists or objects written as text."""
    return series.dtype == pl.String and bool(series.drop_nulls().head(1).str.contains(r"^\s*[\[({]").any())


def has_class_names(series: pl.Series) -> bool:
    return series.dtype in _TEXT_TYPES and are_class_names(series.drop_nulls().head(_SAMPLED_ROWS))


def _label_sets(use: ColumnRequest, series: pl.Series) -> Column:
    if isinstance(series.dtype, pl.List) and not series.dtype.inner.is_nested():
        with suppress(CellError):  # `values` finds the row of an entry that is no label.
            return sets.of_lists(series.list.len(), to_codes(series.drop_nulls().explode(empty_as_null=False)))
    elif series.dtype in _TEXT_TYPES:
        return sets.of_text(series.cast(pl.String))
    return values.to_column(use, _to_list(series))


def _plain(use: ColumnRequest, series: pl.Series, has_purpose: bool) -> pl.Series:
    """The series with extension, fixed-size array and Spark vector types converted to simpler equivalents."""
    # polars takes a name such as `^x$` for a regular expression.
    series = series.alias("")
    if isinstance(dtype := series.dtype, pl.BaseExtension):
        as_times = use.kind is Kind.TIMES
        series = pandas_types.decode(series.ext.storage(), dtype.ext_name(), dtype.ext_metadata() or "", as_times)
    if isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone:
        # polars cannot compute with a fixed offset such as +05:30.
        return series.to_physical().cast(pl.Datetime(series.dtype.time_unit, "UTC"))
    if isinstance(series.dtype, pl.Array):
        return series.arr.to_list()
    is_vector = has_purpose and _fields(series.dtype) == tensors.SPARK_VECTOR
    return series.struct.field("values") if is_vector and (series.struct.field("type") == 1).all() else series


def _to_list(series: pl.Series) -> list[Any]:
    if not texts.has_valid_dates(series):
        raise CellError(
            (), "This column holds a date or time outside the years 1 to 9999. Correct it, or make it null."
        )
    return series.to_list()


def _fields(dtype: Any) -> set[str]:
    return {field.name for field in dtype.fields} if isinstance(dtype, pl.Struct) else set()


def _written_lists(cells: pl.Series) -> pl.Series | None:
    """Lists of numbers as JSON, Python, numpy or SQL write them; None if any cell is something else."""
    cells = cells.str.strip_chars().str.replace_all(_NUMPY_SCALAR, "$1").replace("", None)
    if not cells.str.contains(_FLAT_LIST).all():
        return None
    try:
        return cells.str.extract_all(_LIST_ENTRY).cast(pl.List(pl.Float64))
    except pl.exceptions.InvalidOperationError:
        return None


def _step_into(series: pl.Series, step: str) -> pl.Series | None:
    """The result of one pointer step into each cell; None if polars has no vectorized way to take it."""
    if step in _fields(series.dtype):
        return series.struct.unnest().get_column(step)
    if series.dtype == pl.List and (index := pointers.as_index(step)) is not None:
        return series.list.get(index, null_on_oob=True)
    return None


def _of_nested(use: ColumnRequest, series: pl.Series) -> Column:
    """A nested series as a column. polars unpacks the usual shapes; `values` reads or rejects the others."""
    dtype = series.dtype
    if isinstance(dtype, pl.List) and not dtype.inner.is_nested():
        if (not use.takes_lists or use.field == "models") and (series.list.len() == 1).all():
            return to_column(use, series.list.first())
        if use.takes_lists and _is_number(use, dtype.inner):
            return _matrix(use, series)
    elif use.takes_lists and isinstance(dtype, pl.Struct):
        if dtype.fields and all(_is_number(use, field.dtype) for field in dtype.fields):
            return class_scores.of_columns(
                {part.name: _numbers(use, part.alias("")) for part in series.struct.unnest()}
            )
    elif use.takes_lists and isinstance(dtype, pl.List) and {"label", "score"} <= _fields(dtype.inner):
        entries = series.drop_nulls().explode(empty_as_null=False).struct
        if _is_number(use, entries.field("score").dtype) and entries.field("label").dtype == pl.String:
            names, scores = texts.categorize(entries.field("label")), _numbers(use, entries.field("score"))
            return class_scores.gather_scores(series.list.len().fill_null(0).to_numpy(), names, scores)
    return values.to_column(use, _to_list(series))


def _is_number(use: ColumnRequest, dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype == pl.Null or (dtype == pl.Boolean and use.kind is Kind.LABEL_MATRIX))


def _numbers(use: ColumnRequest, series: pl.Series) -> NDArray[Any]:
    """The series as floats, with NaN for null."""
    dtype = series.dtype
    if not series.count():
        return np.full(len(series), np.nan)
    if dtype.is_decimal():
        # Parsing a decimal's digits gives the same float as in JSON. Dividing would round twice.
        series = series.cast(pl.String)
    elif not _is_number(use, dtype):
        if dtype not in (pl.Boolean, pl.String):
            raise CellError((), f"This column holds values of the type {dtype.base_type()}. Send numbers.")
        row = int(series.is_not_null().arg_max() or 0)
        are_labels = dtype == pl.Boolean and use.kind is Kind.SCORES
        remedy = "Hard labels go in `predictions`." if are_labels else "Cast the column to a numeric type."
        raise CellError((row,), f"Found {describe(series[row])} where a number belongs. {remedy}")
    return as_array(series.cast(pl.Float64))


def _matrix(use: ColumnRequest, series: pl.Series) -> NDArray[Any]:
    """A series of lists as a matrix. A null in place of a list is a row of NaN."""
    null = series.is_null().to_numpy()
    widths = series.list.len().fill_null(0).to_numpy()
    width = int(widths[first_true(~null)])
    check_widths(np.where(null, width, widths), width)
    cells = _numbers(use, series.drop_nulls().explode(empty_as_null=False)).reshape(series.count(), width)
    if not null.any():
        return cells
    matrix = np.full((len(series), width), np.nan)
    matrix[~null] = cells
    return matrix


def to_codes(series: pl.Series, is_segment: bool = False) -> Categories:
    """The column as categories. Fractional values are accepted only for a segment."""
    dtype = series.dtype
    if not series.count():
        return Categories(np.full(len(series), -1, np.int8), ())
    if dtype.is_float():
        return (to_names if is_segment else to_categories)(series.to_numpy())
    if isinstance(dtype, pl.Enum):
        code_dtype = pl.Int8 if code_type(len(dtype.categories)) is np.int8 else pl.Int32
        positions = series.to_physical().cast(code_dtype).fill_null(-1)
        return Categories(as_array(positions), DistinctNames(dtype.categories), is_ordered=True)
    known = series.drop_nulls()
    if dtype == pl.Boolean or (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)):
        present = to_categories(as_array(known))
    elif isinstance(dtype, pl.Categorical) or dtype.is_temporal():
        # Only the distinct values are converted to text.
        codes, examples = factorize(known.to_physical().to_numpy())
        present = Categories(codes, DistinctNames(texts.as_text(known.gather(examples))))
    else:
        present = texts.categorize(texts.as_text(known))
    return with_nulls(present, series.is_null().to_numpy()) if series.has_nulls() else present
