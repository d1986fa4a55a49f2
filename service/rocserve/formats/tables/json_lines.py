"""Reads JSON lines. orjson parses whatever the fast paths, `flat_lines` and `typed_lines`, cannot read reliably."""

import json
from collections.abc import Iterator
from itertools import islice

import orjson

from rocserve.errors import RequestError, malformed, over_limit
from rocserve.formats import json_text
from rocserve.formats.json_body import holds_records
from rocserve.formats.tables import flat_lines, typed_lines
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.records import (
    ROW_WANTED,
    Record,
    check_records,
    choose_keys,
    read_records,
    repeatable_keys,
)
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import Specs
from rocserve.formats.upload import Upload

# Below this size, orjson finishes before polars has made up for its start-up time.
QUICK_BYTES = 2**17
# Python objects exist for this much of the text at a time.
_BLOCK_BYTES = 2**17
_LONGEST_LINE = 2**20
_SEARCHED_BYTES = 2**24


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    if holds_records(text := upload.as_utf8()):
        raise upload.not_a("JSON lines")
    return read_lines(text, selection)


def read_lines(text: bytes, selection: ColumnSelection) -> Columns:
    specs = choose_keys(islice(_blocks(text), None if selection.others else _SEARCHED_BYTES // _BLOCK_BYTES), selection)
    if len(text) > QUICK_BYTES and specs:
        columns = flat_lines.read(text, specs) or typed_lines.read(text, specs, next(_blocks(text)))
        if columns:
            return columns
    return read_records(_blocks(text, specs), specs, selection.budget)


def _blocks(text: bytes, specs: Specs = ()) -> Iterator[list[Record]]:
    """The non-empty lines, parsed a block at a time. A line that repeats the key of one of `specs` is an error."""
    start = before = 0
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        if end - start > _BLOCK_BYTES + _LONGEST_LINE:
            raise over_limit((), f"A line is longer than {_LONGEST_LINE:,} bytes. Send one row on each line.")
        block = text[start:end]
        lines = list(filter(bytes.strip, block.splitlines()))
        try:
            rows = list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:
            rows = [_parse(line, before + at) for at, line in enumerate(lines)]
        check_records(rows, before)
        for key in repeatable_keys(block, rows, specs):
            _reject_duplicate_key(lines, before, key)
        if rows:
            yield rows
        start, before = end, before + len(rows)


def _parse(line: bytes, row: int) -> object:
    try:
        return json_text.parse_logged(line)
    except json.JSONDecodeError as error:
        if "depth" in error.msg:
            raise malformed(f"Row {row + 1} is nested too deeply to be read. Flatten it.") from None
        raise malformed(f"Row {row + 1} is not valid JSON, at character {error.pos + 1}. {ROW_WANTED}") from None


def _reject_duplicate_key(lines: list[bytes], before: int, key: str) -> None:
    for row, line in enumerate(lines, before + 1):
        try:
            if line.count(orjson.dumps(key)) > 1:
                json_text.reject_repeated_keys(line, {key})
        except RequestError as duplicate:
            raise malformed(f"Row {row}: {duplicate.faults[0].message}") from None
