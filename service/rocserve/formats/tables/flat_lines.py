"""JSON lines that are all laid out alike, as a logger writes them. polars' CSV reader parts them at their commas.

That is several times as quick as parsing them. It is sure because no line has an object within it or a comma to spare,
and each wanted cell begins with its key, which text cannot hold without a backslash. Other cells are not looked at.
"""

import re

import orjson
import polars as pl

from rocserve.formats.large_json.names import parse_names
from rocserve.formats.tables.columns import Columns
from rocserve.formats.tables.records import Key
from rocserve.formats.tables.repeated_keys import may_repeat
from rocserve.formats.tables.rows import count_byte, count_lines
from rocserve.formats.tables.series import POLARS_ERRORS, as_array
from rocserve.formats.tables.uses import Use


def read(text: bytes, keys: dict[Use, Key]) -> Columns | None:
    if not (keys and text.startswith(b'{"')) or any(use.keeps_its_type or key.steps for use, key in keys.items()):
        return None
    first = text[: text.find(b"\n")].split(b",")
    found = {use: _find(key.name, first) for use, key in keys.items()}
    places = {use: place for use, place in found.items() if place}
    if len(places) < len(keys) or b"[" in b"".join(first):
        return None
    lines, last = count_lines(text, 0), len(first) - 1
    if count_byte(text, 0, ord("{")) != lines or count_byte(text, 0, ord(",")) != lines * last:
        return None
    try:
        cells = pl.scan_csv(
            text, has_header=False, quote_char=None, schema=dict.fromkeys(map(str, range(last + 1)), pl.String)
        )
        table = cells.select(
            pl.nth(last).str.ends_with("}").fill_null(False).alias("closed"),
            *(
                _value(use, at, prefix, at == last).alias(str(number))
                for number, (use, (at, prefix)) in enumerate(places.items())
            ),
        ).collect()
    except POLARS_ERRORS:
        return None
    closed, *values = table
    if len(table) != lines or not closed.all() or any(cells.has_nulls() for cells in values):
        return None
    if may_repeat(text, {key.name: lines for key in keys.values()}):
        return None
    columns: Columns = {}
    for use, entries in zip(places, values, strict=True):
        if (column := parse_names(entries) if use.is_categorical else as_array(entries)) is None:
            return None
        columns[use] = column
    return columns


def _find(key: str, cells: list[bytes]) -> tuple[int, str] | None:
    """Which cell has the key, and what stands before its value."""
    prefix = re.compile(rb"\{? *%b *: *" % re.escape(orjson.dumps(key)))
    return next(((at, found[0].decode()) for at, cell in enumerate(cells) if (found := prefix.match(cell))), None)


def _value(use: Use, at: int, prefix: str, is_last: bool) -> pl.Expr:
    """Null where the cell has another key, or no number where one belongs."""
    cell = pl.nth(at)
    value = cell.str.strip_prefix(prefix).str.strip_suffix("}") if is_last else cell.str.strip_prefix(prefix)
    if use.is_categorical:
        return pl.when(cell.str.starts_with(prefix)).then(value)
    return pl.when(cell.str.starts_with(prefix)).then(value.cast(pl.Float64, strict=False))
