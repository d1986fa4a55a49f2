"""Reads records: one JSON object for each row, whose keys are the columns."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import repeat
from typing import Any

import orjson

from rocserve.errors import invalid, over_limit
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import values
from rocserve.formats.tables.columns import OUTPUT_OF_TYPE, Column, Columns, check_rows, concatenate
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import ColumnSpec, Specs, per_column
from rocserve.schemas.cells import describe, first_misfit

Record = dict[str, Any]

ROW_WANTED = 'Send an object for each row, such as {"label": 1, "score": 0.9}.'
_MOST_KEYS = 100_000


def check_records(rows: list[Any], rows_before: int = 0) -> list[Record]:
    if not set(map(type, rows)) <= {dict}:
        at = first_misfit(rows, {dict})
        raise invalid((), f"Row {rows_before + at + 1} is {describe(rows[at])}. {ROW_WANTED}")
    return rows


def repeatable_keys(text: bytes, rows: list[Record], specs: Specs) -> list[str]:
    """The requested keys that the text may have twice in one of its rows. orjson silently keeps the last value."""
    keys = dict.fromkeys(spec.column for spec in specs if spec.kind)
    return [key for key in keys if text.count(orjson.dumps(key)) > sum(map(dict.__contains__, rows, repeat(key)))]


def choose_keys(blocks: Iterable[list[Record]], selection: ColumnSelection) -> list[ColumnSpec]:
    """The columns to read. Writers omit nulls, so the blocks are searched until every requested key is found."""
    names: dict[str, None] = {}
    for rows in blocks:
        for keys in dict.fromkeys(map(tuple, rows)):
            names.update(dict.fromkeys(keys))
        if len(names) > _MOST_KEYS:
            raise over_limit((), f"The rows have more than {_MOST_KEYS:,} different keys. Send a key per column.")
        if not selection.others and selection.count_among(list(names)) == len(selection.specs):
            break
    selection.names_are_complete = False
    return selection.choose([name.encode(errors="backslashreplace").decode() for name in names])


def read_records(blocks: Iterable[list[Record]], specs: Specs, budget: ByteBudget) -> Columns:
    parts: dict[ColumnSpec, list[Column]] = {spec: [] for spec in specs}
    before = 0
    for rows in blocks:
        check_rows(specs, before + len(rows), budget)
        for spec, earlier in parts.items():
            # A later block may not show a model's form of output, as when all its sets are empty.
            form = OUTPUT_OF_TYPE.get(type(earlier[-1])) if earlier and spec.field == "models" else None
            with spec.reporting_errors(before):
                cells = list(map(dict.get, rows, repeat(spec.column)))
                earlier.append(values.to_column(replace(spec, field=form or spec.field), cells))
        before += len(rows)
    return per_column(specs, lambda spec: concatenate(parts[spec]))
