"""A fast path for JSON lines in which each requested key keeps the type of its first value, read by polars.

polars rejects a value of another type, with two exceptions: it converts anything to text, and it keeps the first value
of a duplicate key. Both are ruled out here. Where this reader returns None, orjson takes over.
"""

from typing import Any

import numpy as np
import polars as pl

from rocserve.formats.tables import pointers, series
from rocserve.formats.tables.class_scores import ClassScores
from rocserve.formats.tables.columns import POLARS_ERRORS, Column, Columns
from rocserve.formats.tables.records import Record
from rocserve.formats.tables.repeated_keys import may_repeat
from rocserve.formats.tables.specs import ColumnSpec, Specs
from rocserve.schemas.categories import Categories, DistinctNames
from rocserve.schemas.cells import CellError
from rocserve.schemas.fields import Kind
from rocserve.schemas.label_sets import LabelSets

# The text that polars makes of an array, an object, a fraction, an inexact number or a lone surrogate.
_MAYBE_CONVERTED = r"^[\[{]|^-?[0-9]+\.[0-9]+$|^-?[0-9]{16,}$|[\x00\ufffd]"
_DEEPEST_LIST = 3
_SCALARS = {bool: pl.Boolean, str: pl.String, float: pl.Float64, int: pl.Int64}


class _Unsupported(Exception):
    pass


def read(text: bytes, specs: Specs, first_rows: list[Record]) -> Columns | None:
    try:
        schema: dict[str, Any] = {}
        for spec in specs:
            schema[spec.column] = _merged(schema.get(spec.column), _dtype(spec, _example(spec, first_rows), spec.steps))
        # polars looks for compression in the first bytes.
        if not text[:64].lstrip().startswith(b"{"):
            return None
        table = pl.read_ndjson(text, schema=schema)
        if may_repeat(text, {column.name: column.count() for column in table}):
            return None
        columns = {spec: series.to_column(spec, table[spec.column]) for spec in specs}
    except (_Unsupported, CellError, *POLARS_ERRORS):
        return None
    return None if any(map(_may_be_misread, columns.values())) else columns


def _example(spec: ColumnSpec, rows: list[Record]) -> object:
    """The key's first value in which the pointer's steps lead to something other than null."""
    cells = (row.get(spec.column) for row in rows)
    return next((cell for cell in cells if pointers.follow([cell], spec.steps) != [None]), None)


def _dtype(spec: ColumnSpec, example: Any, steps: pointers.Steps, depth: int = 0) -> Any:
    """The polars type of the part of the example that the pointer's steps lead through."""
    if steps and isinstance(example, dict) and steps[0] in example:
        return pl.Struct({steps[0]: _dtype(spec, example[steps[0]], steps[1:])})
    if steps and isinstance(example, list) and pointers.as_index(steps[0]) is not None:
        return pl.List(_dtype(spec, pointers.follow([example], steps[:1])[0], steps[1:]))
    if isinstance(example, list) and example and not steps and spec.is_numeric and depth < _DEEPEST_LIST:
        if isinstance(example[0], dict) and {"label", "score"} <= example[0].keys():
            return pl.List(pl.Struct({"label": pl.String, "score": pl.Float64}))
        return pl.List(_dtype(spec, example[0], (), depth + 1))
    if spec.kind is Kind.LABEL_SETS and isinstance(example, list) and not steps:
        return pl.List(pl.Int64 if example and type(example[0]) is int else pl.String)
    if steps or spec.kind is Kind.LABEL_SETS or type(example) not in _SCALARS:
        raise _Unsupported
    if spec.is_numeric and isinstance(example, str):
        raise _Unsupported
    return pl.Float64 if spec.is_numeric and type(example) is int else _SCALARS[type(example)]


def _merged(one: Any, other: Any) -> Any:
    if one is None or one == other:
        return other
    if isinstance(one, pl.List) and isinstance(other, pl.List):
        return pl.List(_merged(one.inner, other.inner))
    if isinstance(one, pl.Struct) and isinstance(other, pl.Struct):
        fields = dict(one)
        return pl.Struct(fields | {name: _merged(fields.get(name), dtype) for name, dtype in other})
    raise _Unsupported


def _may_be_misread(column: Column) -> bool:
    if isinstance(column, ClassScores):
        # An entry without a score has become a null.
        has_gaps = np.isnan(column.matrix).any()
        return bool(has_gaps) or _may_be_misread(pl.Series(column.classes, dtype=pl.String))
    column = column.entries if isinstance(column, LabelSets) else column
    names = column.names if isinstance(column, Categories) else None
    cells = names.values if isinstance(names, DistinctNames) else column
    return isinstance(cells, pl.Series) and cells.dtype == pl.String and cells.str.contains(_MAYBE_CONVERTED).any()
