"""NDJSON: an object on each line.

orjson reads it, not polars, which would turn `true` into a score and `[1]` into a label to fit a column's type.
"""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np
import orjson

from rocserve.formats import json_text, texts
from rocserve.formats.allowance import Allowance
from rocserve.formats.fields import Kind
from rocserve.formats.tables.rows import count_lines
from rocserve.formats.tables.series import allow_cells
from rocserve.formats.tables.upload import Upload
from rocserve.formats.tables.wanted import Column, Columns, Use, Wanted
from rocserve.refusal import Refusal, invalid, malformed, over_limit
from rocserve.schemas import quantities
from rocserve.schemas.categories import to_categories
from rocserve.schemas.cells import describe, first_misfit

Row = dict[str, Any]

# Python objects exist for this much of the body at a time.
_BLOCK_BYTES = 2**17
_LONGEST_LINE = 2**20
_SEARCHED_BYTES = 2**24
_MOST_KEYS = 100_000
_ROW_WANTED = 'Send one object on each line, such as {"label": 1, "score": 0.9}.'


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    text = upload.as_utf8(allowance)
    # Each line will be a number at least. This refuses too many before any is parsed.
    allowance.check_size(np.float64().nbytes * count_lines(text, 0), "as decoded columns")
    examples = _examples(text, wanted)
    names = list(examples)
    keys = {use: names[at] for use, at in wanted.choose(names).items()}
    widths = {use: _width(use, examples[key]) for use, key in keys.items()}
    parts: dict[Use, list[Any]] = {use: [] for use in keys}
    for before, lines, rows in _blocks(text):
        _refuse_repeated_keys(before, lines, rows, set(keys.values()))
        for use, key in keys.items():
            allow_cells(use, len(rows) * (widths[use] or 1), allowance)
            with use.refusing(before):
                parts[use].append(_part(use, list(map(dict.get, rows, repeat(key))), widths[use]))
    return {use: texts.join(some) if use.kind.is_categorical else np.concatenate(some) for use, some in parts.items()}


def _examples(text: bytes, wanted: Wanted) -> Row:
    """Each key's first value that is not null. Writers leave nulls out, so the first row may lack a wanted key."""
    examples: Row = {}
    for _, _, rows in islice(_blocks(text), _SEARCHED_BYTES // _BLOCK_BYTES):
        for row in rows:
            for key in row:
                if examples.get(key) is None:
                    examples[key] = row[key]
        if len(examples) > _MOST_KEYS:
            raise over_limit((), f"The rows have more than {_MOST_KEYS:,} different keys. Send a key per column.")
        if wanted.count_among([key for key, value in examples.items() if value is not None]) == len(wanted.uses):
            break
    return examples


def _blocks(text: bytes) -> Iterator[tuple[int, list[bytes], list[Row]]]:
    """Some lines that are not empty, parsed, with the number of rows before them."""
    start = before = 0
    while start < len(text):
        end = text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(text)
        if end - start > _BLOCK_BYTES + _LONGEST_LINE:
            raise over_limit((), f"A line is longer than {_LONGEST_LINE:,} bytes. Send one row on each line.")
        lines = list(filter(bytes.strip, text[start:end].splitlines()))
        try:
            rows = list(map(orjson.loads, lines))
        except orjson.JSONDecodeError:
            rows = [_parse(line, before + at) for at, line in enumerate(lines)]
        if not set(map(type, rows)) <= {dict}:
            at = first_misfit(rows, {dict})
            raise invalid((), f"Row {before + at + 1} is {describe(rows[at])}. {_ROW_WANTED}")
        if rows:
            yield before, lines, rows
        start, before = end, before + len(rows)


def _parse(line: bytes, row: int) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        if error.doc.startswith(("NaN", "Infinity", "-Infinity"), error.pos):
            raise malformed(f"Row {row + 1} has NaN or Infinity, which JSON lacks. Write null, or a number.") from None
        raise malformed(f"Row {row + 1} is not valid JSON, at character {error.pos + 1}. {_ROW_WANTED}") from None


def _refuse_repeated_keys(before: int, lines: list[bytes], rows: list[Row], keys: set[str]) -> None:
    """orjson keeps the last of two values for a key. Counting rules that out in nearly every block."""
    block = b"".join(lines)
    if block.count(b":") == sum(map(len, rows)):
        return
    if all(block.count(orjson.dumps(key)) == sum(map(dict.__contains__, rows, repeat(key))) for key in keys):
        return
    for at, line in enumerate(lines):
        try:
            json_text.refuse_repeated_keys(line)
        except Refusal as refusal:
            raise malformed(f"Row {before + at + 1}: {refusal.faults[0].message}") from None


def _width(use: Use, example: object) -> int | None:
    """The length of each row's list, in a column of lists."""
    return len(example) if use.takes_lists and isinstance(example, list) else None


def _part(use: Use, values: list[Any], width: int | None) -> Column:
    """Checked as a JSON array would be."""
    if use.kind.is_categorical:
        return to_categories(values)
    are_flags = use.kind is Kind.LABEL_MATRIX
    if width is None:
        if are_flags:
            values = [int(value) if isinstance(value, bool) else value for value in values]
        return quantities.to_floats(values, " For a score per class, use `score_matrix`." * (use.field == "scores"))
    rows = [[None] * width if row is None else row for row in values]
    quantities.check_rows(rows, width)
    if not are_flags:
        return quantities.to_score_matrix(rows)
    flags = quantities.to_label_matrix(rows)
    return np.where(flags < 0, np.float32("nan"), flags)
