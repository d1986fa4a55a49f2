"""The description of a table's columns, for /columns."""

from contextlib import suppress
from typing import cast

import numpy as np
import polars as pl

from rocserve.formats import texts
from rocserve.formats.tables.table import SourceTable
from rocserve.formats.tables.written import ISO_TIME
from rocserve.limits import Limits
from rocserve.schemas.cells import CellError
from rocserve.schemas.description import ColumnDescription, ColumnsResponse, ColumnType
from rocserve.schemas.times import to_times

MOST_VALUES = 100
# Only text that starts like a date is parsed, since a failure tries every spelling.
_LIKE_DATE = r"^(?:\d{4}[-/.]\d\d?[-/.]\d|(?:\d\d?[-/. ](?:\d\d?|\pL{3,9})|\pL{3,9} \d\d?,?)[-/. ]\d{4})"


def describe_table(table: SourceTable, limits: Limits) -> ColumnsResponse:
    rows = len(table)
    columns = [_describe(name, cells, limits.max_name_bytes) for name, cells in table.pop_others()]
    return {"rows": rows, "columns": columns}


def _describe(name: str, cells: pl.Series, longest: int) -> ColumnDescription:
    present = (texts.as_text(cells) if cells.dtype in (pl.Object, pl.Enum) else cells).drop_nulls().rename("value")
    distinct, kind = present.n_unique() if len(present) else 0, _type(present)
    described: ColumnDescription = {"name": name, "type": kind, "missing": cells.null_count(), "distinct": distinct}
    if kind == "number" and len(finite := (numbers := present.cast(pl.Float64)).filter(numbers.is_finite())):
        described["min"], described["max"] = cast(float, finite.min()), cast(float, finite.max())
    if len(present) and (
        kind == "time" or (present.dtype == pl.String and present.head(1).str.contains(_LIKE_DATE)[0])
    ):
        with suppress(CellError):
            seconds = to_times(present).seconds
            ends = np.array([np.nanmin(seconds), np.nanmax(seconds)]).astype(np.int64).astype("M8[s]")
            described["type"], (described["earliest"], described["latest"]) = "time", (f"{end}Z" for end in ends)
    if distinct <= MOST_VALUES and kind != "nested":
        tally = present.value_counts().sort("count", "value", descending=[True, False])
        # A longer value cannot be a label, so it is truncated to keep the response small.
        described["values"] = texts.as_text(tally["value"]).str.slice(0, min(longest, 2**16)).to_list()
        described["counts"] = tally["count"].to_list()
    return described


def _type(present: pl.Series) -> ColumnType:
    dtype = present.dtype
    if dtype.is_nested():
        return "nested"
    if dtype.is_numeric():
        return "number"
    if dtype == pl.Boolean:
        return "boolean"
    if dtype == pl.String and len(present):
        is_time = present.head(1).str.contains(ISO_TIME).all() and present.str.contains(ISO_TIME).all()
        return "time" if is_time else "text"
    return "time" if dtype in (pl.Date, pl.Datetime) else "text"
