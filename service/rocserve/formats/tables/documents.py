"""Reads one JSON value as a table: an array of records, or a document whose arrays are the columns."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from rocserve.errors import RequestError, echo, invalid, malformed
from rocserve.formats import json_text
from rocserve.formats.byte_scans import find_byte
from rocserve.formats.json_body import holds_records
from rocserve.formats.tables import json_lines, pointers, tensors, values
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.records import Record, check_records, choose_keys, read_records, repeatable_keys
from rocserve.formats.tables.selection import ColumnSelection
from rocserve.formats.tables.specs import OTHER, ColumnSpec, per_column
from rocserve.formats.upload import Upload
from rocserve.schemas.cells import CellError, describe

# An array of more bytes than this is converted to JSON lines, which are faster to read.
LONG_BYTES = 2**17
_SAMPLED_BYTES = 2**17

_OPENING = re.compile(rb"\s*+\[(\s*+)")
_BETWEEN = re.compile(rb"\}(,[ ]?)\{")


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    text = upload.as_utf8()
    steps_over_all = any(pointers.split(spec.names[0])[:1] == (pointers.EVERY,) for spec in selection.specs)
    if holds_records(text) and not steps_over_all:
        if len(text) > LONG_BYTES and (lines := _as_lines(text)):
            # An error means that the array was split in the wrong place or is not valid. The parser below tells which.
            with suppress(RequestError):
                return json_lines.read_lines(lines, selection)
        return _read_records(text, check_records(_parse(text)), selection)
    root = _parse(text)
    is_prometheus = isinstance(root, dict) and isinstance(data := root.get("data"), dict) and "resultType" in data
    if is_prometheus and not any(spec.names[0].startswith("/data/") for spec in selection.specs):
        return _read_records(b"", _prometheus_samples(root), selection)
    return _read_document(text, root, selection, steps_over_all)


def _parse(text: bytes) -> Any:
    try:
        return json_text.parse_logged(text)
    except json.JSONDecodeError as error:
        line, column = error.lineno, error.colno
        hint = "Is it JSON lines?" if error.msg == "Extra data" else "Correct it."
        raise malformed(f"The JSON is not valid at line {line}, column {column}. {error.msg}. {hint}") from None


def _read_records(text: bytes, rows: list[Record], selection: ColumnSelection) -> Columns:
    """The columns of parsed records. `text` is their JSON, if they were written as records."""
    specs = choose_keys([rows], selection)
    if keys := repeatable_keys(text, rows, specs):
        json_text.reject_repeated_keys(text, keys)
    return read_records([rows], specs, selection.budget)


def _prometheus_samples(root: dict[str, Any]) -> list[Record]:
    """A record for each sample of an instant or a range vector: its series' labels, its `time` and its `value`."""
    try:
        rows = [
            {**series["metric"], "time": time, "value": value}
            for series in root["data"]["result"]
            for time, value in (series["values"] if "values" in series else [series["value"]])
        ]
    except (LookupError, TypeError, ValueError):
        raise invalid((), "This Prometheus result is not a vector of numbers. Query a counter or a gauge.") from None
    if not rows:
        raise invalid((), "The Prometheus query matched no series. Check the metric's name and its labels.")
    return rows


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
    commas = find_byte(codes[: -len(between) - 1], ord("}")) + 1
    for offset, byte in enumerate(between + b"{"):
        commas = commas[codes[commas + offset] == byte]
    for line_end in b"\r\n":
        if line_end in lines:
            codes[find_byte(codes, line_end)] = ord(" ")
    codes[commas] = ord("\n")
    return bytes(lines)


def _read_document(text: bytes, root: Any, selection: ColumnSelection, steps_over_all: bool) -> Columns:
    if root == [] and not steps_over_all:
        raise invalid((), "The JSON is an empty array. Send at least one row.")
    if not isinstance(root, dict) and not (isinstance(root, list) and steps_over_all):
        wanted_form = "Send an object, or an array of objects; a pointer such as `/*` takes an array as a column."
        raise invalid((), f"The JSON is {describe(root)}{' of other values' * isinstance(root, list)}. {wanted_form}")
    keys = [key for key in root if key.isascii() or key.isprintable()] if isinstance(root, dict) else []
    selection.names_are_complete = False
    specs = selection.choose([*keys, pointers.EVERY] if steps_over_all else keys)
    if repeatable := repeatable_keys(text, [root] if isinstance(root, dict) else [], specs):
        json_text.reject_repeated_keys(text, repeatable)
    found = per_column(specs, lambda spec: pointers.follow([root], (spec.column, *spec.steps))[0])
    rows = _aligned(found)
    selection.chosen = [spec for spec in selection.chosen if spec in rows or spec not in found]
    return per_column(rows, lambda spec: values.to_column(replace(spec, steps=()), rows[spec]))


def _aligned(found: dict[ColumnSpec, Any]) -> dict[ColumnSpec, list[Any]]:
    """Each column's rows. An unrequested value is a column only if it has an entry for each row."""
    rows = {}
    for spec, value in found.items():
        with suppress(CellError) if spec.field == OTHER else spec.reporting_errors():
            rows[spec] = _rows(value)
    named = [spec for spec in rows if spec.field != OTHER]
    if not rows:
        return rows
    first = named[0] if named else max(rows, key=lambda spec: len(rows[spec]))
    count, index = len(rows[first]), _index(found[first])
    for spec in named:
        if len(rows[spec]) != count:
            raise invalid(spec.path, f"This has {len(rows[spec]):,} rows, and {echo(first.title)} has {count:,}.")
        if _index(found[spec]) != index:
            problem = f"This and {echo(first.title)} are not two arrays, nor two objects with the same keys."
            raise invalid(spec.path, problem)
    return {spec: cells for spec, cells in rows.items() if len(cells) == count and _index(found[spec]) == index}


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
