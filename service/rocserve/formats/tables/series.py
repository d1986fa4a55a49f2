"""Converts a typed polars series to a column that validation accepts."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocserve.formats import texts
from rocserve.formats.tables import class_scores, pandas_types, pointers, sets, tensors, values
from rocserve.formats.tables.columns import Column
from rocserve.formats.tables.specs import ColumnSpec
from rocserve.schemas import categories
from rocserve.schemas.categories import Categories, DistinctNames, factorize, to_categories, to_names, with_nulls
from rocserve.schemas.cells import CellError, are_class_names, describe, first_true
from rocserve.schemas.fields import Kind
from rocserve.schemas.label_sets import LabelSets
from rocserve.schemas.quantities import check_widths

_NUMPY_SCALAR = r"np\.[a-z]+[0-9]*\(([^()]*)\)"
_FLAT_LIST = r"""^[\[({]+[^\[\](){}:'"]*[\])}]+$"""
_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_SAMPLED_ROWS = 100
_LIST_ENTRY = r"[^\s,\[\](){}]+"


def to_column(spec: ColumnSpec, series: pl.Series) -> Column:
    """The series, or a pointer's targets within it, as the kind of column that is requested. Raises `CellError`."""
    series, steps = _plain(spec, series), spec.steps
    if not steps and (spec.kind is Kind.LABEL_SETS or (spec.field == "models" and sets.lists_names(series))):
        return _label_sets(spec, series)
    if spec.field == "models" and not steps and has_class_names(series):
        return to_codes(series)
    if (steps or spec.takes_lists) and is_written_nested(series):
        if (lists := _written_lists(series)) is None:
            return values.to_column(spec, values.parse_cells(series))
        series = lists
    if steps:
        if (inner := _step_into(series, steps[0])) is None:
            return values.to_column(spec, _to_list(series))
        return to_column(replace(spec, steps=steps[1:]), inner)
    if spec.kind is not None and series.dtype.is_nested() and series.count():
        return _of_nested(spec, series)
    if spec.keeps_its_type:
        return series.fill_nan(None) if series.dtype.is_float() else series
    return to_codes(series, is_segment=spec.is_named) if spec.is_categorical else _numbers(spec, series)


def as_array(series: pl.Series) -> NDArray[Any]:
    """The series as an array. numpy concatenates chunks faster than polars does, since it reuses memory."""
    chunks = series.get_chunks()
    return np.concatenate([chunk.to_numpy() for chunk in chunks]) if len(chunks) > 1 else series.to_numpy()


def is_written_nested(series: pl.Series) -> bool:
    """Whether the cells are lists or objects written as text."""
    return series.dtype == pl.String and bool(series.drop_nulls().head(1).str.contains(r"^\s*[\[({]").any())


def has_class_names(series: pl.Series) -> bool:
    return series.dtype in _TEXT_TYPES and are_class_names(series.drop_nulls().head(_SAMPLED_ROWS))


def _label_sets(spec: ColumnSpec, series: pl.Series) -> Column:
    if isinstance(series.dtype, pl.List) and not series.dtype.inner.is_nested():
        with suppress(CellError):  # `values` finds the row of an entry that is no label.
            lengths = series.list.len().cast(pl.Int64).fill_null(-1).to_numpy()
            return LabelSets.of_entries(lengths, to_codes(_entries(series)))
    elif series.dtype in _TEXT_TYPES:
        return sets.of_text(series.cast(pl.String))
    return values.to_column(spec, _to_list(series))


def _plain(spec: ColumnSpec, series: pl.Series) -> pl.Series:
    """The series with extension, fixed-size array and Spark vector types converted to simpler equivalents."""
    # polars takes a name such as `^x$` for a regular expression.
    series = series.alias("")
    if isinstance(dtype := series.dtype, pl.BaseExtension):
        as_times = spec.kind is Kind.TIMES
        series = pandas_types.decode(series.ext.storage(), dtype.ext_name(), dtype.ext_metadata() or "", as_times)
    if isinstance(series.dtype, pl.Datetime) and series.dtype.time_zone:
        # polars cannot compute with a fixed offset such as +05:30.
        return series.to_physical().cast(pl.Datetime(series.dtype.time_unit, "UTC"))
    if isinstance(series.dtype, pl.Array):
        return series.arr.to_list()
    is_vector = (spec.kind or spec.steps) and _fields(series.dtype) == tensors.SPARK_VECTOR
    return series.struct.field("values") if is_vector and (series.struct.field("type") == 1).all() else series


def _to_list(series: pl.Series) -> list[Any]:
    if not texts.has_valid_dates(series):
        message = "This column holds a date or time outside the years 1 to 9999. Correct it, or make it null."
        raise CellError((), message)
    return series.to_list()


def _entries(lists: pl.Series) -> pl.Series:
    return lists.drop_nulls().explode(empty_as_null=False)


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


def _of_nested(spec: ColumnSpec, series: pl.Series) -> Column:
    """A nested series as a column. polars unpacks the usual shapes; `values` reads or rejects the others."""
    dtype = series.dtype
    if isinstance(dtype, pl.List) and not dtype.inner.is_nested():
        if (not spec.takes_lists or spec.field == "models") and (series.list.len() == 1).all():
            return to_column(spec, series.list.first())
        if spec.takes_lists and _is_number(spec, dtype.inner):
            return _matrix(spec, series)
    elif spec.takes_lists and isinstance(dtype, pl.Struct):
        if dtype.fields and all(_is_number(spec, field.dtype) for field in dtype.fields):
            by_class = {part.name: _numbers(spec, part.alias("")) for part in series.struct.unnest()}
            return class_scores.of_columns(by_class)
    elif spec.takes_lists and isinstance(dtype, pl.List) and {"label", "score"} <= _fields(dtype.inner):
        entries = _entries(series).struct
        if _is_number(spec, entries.field("score").dtype) and entries.field("label").dtype == pl.String:
            names, scores = texts.categorize(entries.field("label")), _numbers(spec, entries.field("score"))
            return class_scores.gather_scores(series.list.len().fill_null(0).to_numpy(), names, scores)
    return values.to_column(spec, _to_list(series))


def _is_number(spec: ColumnSpec, dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype == pl.Null or (dtype == pl.Boolean and spec.kind is Kind.LABEL_MATRIX))


def _numbers(spec: ColumnSpec, series: pl.Series) -> NDArray[Any]:
    """The series as floats, with NaN for null."""
    dtype = series.dtype
    if not series.count():
        return np.full(len(series), np.nan)
    if dtype.is_decimal():
        # Parsing a decimal's digits gives the same float as in JSON. Dividing would round twice.
        series = series.cast(pl.String)
    elif not _is_number(spec, dtype):
        if dtype not in (pl.Boolean, pl.String):
            raise CellError((), f"This column holds values of the type {dtype.base_type()}. Send numbers.")
        row = int(series.is_not_null().arg_max() or 0)
        are_labels = dtype == pl.Boolean and spec.kind is Kind.SCORES
        remedy = "Hard labels go in `predictions`." if are_labels else "Cast the column to a numeric type."
        raise CellError((row,), f"Found {describe(series[row])} where a number belongs. {remedy}")
    return as_array(series.cast(pl.Float64))


def _matrix(spec: ColumnSpec, series: pl.Series) -> NDArray[Any]:
    """A series of lists as a matrix. A null in place of a list is a row of NaN."""
    null = series.is_null().to_numpy()
    widths = series.list.len().fill_null(0).to_numpy()
    width = int(widths[first_true(~null)])
    check_widths(np.where(null, width, widths), width)
    cells = _numbers(spec, _entries(series)).reshape(series.count(), width)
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
        code_dtype = pl.Int8 if categories.code_type(len(dtype.categories)) is np.int8 else pl.Int32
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
