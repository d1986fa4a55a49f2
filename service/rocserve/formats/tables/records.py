"""Reads records: one JSON object for each row, whose keys are the columns."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any

from rocserve.errors import invalid, over_limit
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.tables import pointers, values
from rocserve.formats.tables.columns import Column, Columns, check_rows, concatenate
from rocserve.formats.tables.uses import ColumnRequest
from rocserve.formats.tables.wanted import ColumnLocation, ColumnSelection
from rocserve.schemas.cells import CellError, describe, first_misfit

Record = dict[str, Any]

ROW_WANTED = 'Send an object for each row, such as {"label": 1, "score": 0.9}.'
_MOST_KEYS = 100_000


@dataclass(frozen=True)
class Key:
    """The location of a requested column within each record."""

    name: str
    steps: pointers.Steps
    example: object
    """The key's first value in which the steps lead to something other than null."""


def check_records(rows: list[Any], rows_before: int = 0) -> list[Record]:
    if not set(map(type, rows)) <= {dict}:
        at = first_misfit(rows, {dict})
        raise invalid((), f"Row {rows_before + at + 1} is {describe(rows[at])}. {ROW_WANTED}")
    return rows


def choose_keys(blocks: Iterator[list[Record]], wanted: ColumnSelection, most_blocks: int) -> dict[ColumnRequest, Key]:
    """The key of each requested column. Writers omit nulls, so more than the first rows may be searched."""
    names: dict[str, None] = {}
    searched: list[Record] = []
    for rows in blocks if wanted.others else islice(blocks, most_blocks):
        searched = searched or rows
        for keys in dict.fromkeys(map(tuple, rows)):
            names.update(dict.fromkeys(keys))
        if len(names) > _MOST_KEYS:
            raise over_limit((), f"The rows have more than {_MOST_KEYS:,} different keys. Send a key per column.")
        if not wanted.others and wanted.count_among(list(names)) == len(wanted.uses):
            break
    wanted.names_are_complete = False
    listed = [name.encode(errors="backslashreplace").decode() for name in names]
    return {use: _key(listed[pick.position], pick, searched) for use, pick in wanted.choose(listed).items()}


def read_records(blocks: Iterator[list[Record]], keys: dict[ColumnRequest, Key], budget: ByteBudget) -> Columns:
    parts: dict[ColumnRequest, list[Column]] = {use: [] for use in keys}
    before = 0
    for rows in blocks:
        check_rows(keys, before + len(rows), budget)
        for use, key in keys.items():
            with use.reporting_errors(before):
                cells = pointers.follow(list(map(dict.get, rows, repeat(key.name))), key.steps)
                parts[use].append(values.to_column(use, cells))
        before += len(rows)
    columns = {}
    for use, some in parts.items():
        with use.reporting_errors():
            columns[use] = concatenate(some)
    return columns


def _key(name: str, pick: ColumnLocation, rows: Sequence[Record]) -> Key:
    with suppress(CellError):
        for cell in map(dict.get, rows, repeat(name)):
            if pointers.follow([cell], pick.steps) != [None]:
                return Key(name, pick.steps, cell)
    return Key(name, pick.steps, None)
