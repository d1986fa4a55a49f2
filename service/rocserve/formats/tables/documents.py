"""Reads one JSON value as a table: an array of records, or a document whose arrays are the columns."""

import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import orjson

from rocserve.errors import RequestError, echo, invalid, malformed
from rocserve.formats import json_text
from rocserve.formats.byte_budget import ByteBudget
from rocserve.formats.byte_scans import positions_of
from rocserve.formats.json_body import holds_records
from rocserve.formats.tables import json_lines, pointers, prometheus, tensors, values
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.records import check_records, choose_keys, read_records
from rocserve.formats.tables.uses import OTHER, ColumnRequest
from rocserve.formats.tables.wanted import ColumnSelection
from rocserve.formats.upload import Upload
from rocserve.schemas.cells import CellError, describe

# An array of more bytes than this is converted to JSON lines, which are faster to read.
LONG_BYTES = 2**17
_SAMPLED_BYTES = 2**17

_OPENING = re.compile(rb"\s*+\[(\s*+)")
_BETWEEN = re.compile(rb"\}(,[ ]?)\{")


def read(upload: Upload, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    text = upload.as_utf8()
    steps_over_all = any(pointers.split(use.names[0])[:1] == (pointers.EVERY,) for use in wanted.uses)
    if holds_records(text) and not steps_over_all:
        return _read_records(text, wanted, budget)
    root = _parse(text)
    if prometheus.is_query_result(root) and not any(use.names[0].startswith("/data/") for use in wanted.uses):
        rows = prometheus.samples(root)
        return read_records(iter([rows]), choose_keys(iter([rows]), wanted, 1), budget)
    return _read_document(text, root, wanted, steps_over_all)


def _parse(text: bytes) -> Any:
    try:
        return json_text.parse_logged(text)
    except json.JSONDecodeError as error:
        line, column = error.lineno, error.colno
        hint = "Is it JSON lines?" if error.msg == "Extra data" else "Correct it."
        raise malformed(f"The JSON is not valid at line {line}, column {column}. {error.msg}. {hint}") from None


def _read_records(text: bytes, wanted: ColumnSelection, budget: ByteBudget) -> Columns:
    if len(text) > LONG_BYTES and (lines := _as_lines(text)):
        # An error means that the array was split in the wrong place or is not valid. The parser below tells which.
        with suppress(RequestError):
            return json_lines.read_lines(lines, wanted, budget)
    rows = check_records(_parse(text))
    keys = choose_keys(iter([rows]), wanted, 1)
    names = {key.name for use, key in keys.items() if use.kind}
    if any(text.count(orjson.dumps(name)) > sum(name in row for row in rows) for name in names):
        json_text.reject_repeated_keys(text, names)
    return read_records(iter([rows]), keys, budget)


def _as_lines(text: bytes) -> bytes | None:
    """An array of records as JSON lines, if the same text separates all the records; otherwise None."""
    opening, end = _OPENING.match(text), text.rfind(b"]")
    if not opening or text[end + 1 :].strip():
        return None
    if b"\n" in opening[1]:
        between = b"," + opening[1]
    elif found := _BETWEEN.search(text, 0, _SAMPLED_BYTES):
        between = found[1]
    else:
        return None
    lines = bytearray(memoryview(text)[opening.end() : end])
    codes = np.frombuffer(lines, np.uint8)
    commas = positions_of(codes[: -len(between) - 1], ord("}")) + 1
    for offset, byte in enumerate(between + b"{"):
        commas = commas[codes[commas + offset] == byte]
    for line_end in b"\r\n":
        if line_end in lines:
            codes[positions_of(codes, line_end)] = ord(" ")
    codes[commas] = ord("\n")
    return bytes(lines)


def _read_document(text: bytes, root: Any, wanted: ColumnSelection, steps_over_all: bool) -> Columns:
    if root == [] and not steps_over_all:
        raise invalid((), "The JSON is an empty array. Send at least one row.")
    if not isinstance(root, dict) and not (isinstance(root, list) and steps_over_all):
        wanted_form = "Send an object, or an array of objects; a pointer such as `/*` takes an array as a column."
        raise invalid((), f"The JSON is {describe(root)}{' of other values' * isinstance(root, list)}. {wanted_form}")
    keys = [key for key in root if key.isascii() or key.isprintable()] if isinstance(root, dict) else []
    wanted.names_are_complete = False
    names = [*keys, pointers.EVERY] if steps_over_all else keys
    picks = wanted.choose(names)
    named = {names[pick.position] for use, pick in picks.items() if use.kind}
    if any(text.count(orjson.dumps(name)) > 1 for name in named):
        json_text.reject_repeated_keys(text, named)
    found, columns = {}, {}
    for use, pick in picks.items():
        with use.reporting_errors():
            found[use] = pointers.follow([root], (names[pick.position], *pick.steps))[0]
    for use, rows in _aligned(found, wanted).items():
        with use.reporting_errors():
            columns[use] = values.to_column(use, rows)
    return columns


def _aligned(found: dict[ColumnRequest, Any], wanted: ColumnSelection) -> dict[ColumnRequest, list[Any]]:
    """Each column's rows. An unrequested value is a column only if it has an entry for each row."""
    named = [use for use in found if use.field != OTHER]
    rows = {}
    for use, value in found.items():
        with use.reporting_errors() if use in named else suppress(CellError):
            rows[use] = _rows(value)
    first = named[0] if named else max(rows, key=lambda use: len(rows[use]), default=None)
    for use in found:
        if use in rows and first and len(rows[use]) == len(rows[first]) and _index(found[use]) == _index(found[first]):
            continue
        if use in named and first:
            other = echo(wanted.chosen[first])
            if len(rows[use]) != len(rows[first]):
                raise invalid(use.path, f"This has {len(rows[use]):,} rows, and {other} has {len(rows[first]):,}.")
            raise invalid(use.path, f"This and {other} are not two arrays, nor two objects with the same keys.")
        rows.pop(use, None)
        del wanted.chosen[use]
    return rows


def _index(value: Any) -> list[str] | None:
    """The index of a column that pandas wrote as an object, or None for an array."""
    return list(value) if isinstance(value, dict) and not tensors.is_tensor(value) else None


def _rows(value: Any) -> list[Any]:
    if tensors.is_tensor(value):
        entries, shape = tensors.tensor_entries(value), value["shape"]
        if not entries or not shape or len(entries) == shape[0]:
            return entries
        if len([size for size in shape[1:] if size > 1]) > 1:
            raise CellError((), f"The tensor's shape is {echo(shape[:8])}. Send one of rows, or of rows by classes.")
        width = len(entries) // shape[0]
        return [entries[at : at + width] for at in range(0, len(entries), width)]
    if isinstance(value, dict | list):
        return list(value.values()) if isinstance(value, dict) else value
    found = "This leads to nothing" if value is None else f"Found {describe(value)}"
    raise CellError((), f"{found}. Name an array with an entry per row; in a pointer, `*` steps over one.")
