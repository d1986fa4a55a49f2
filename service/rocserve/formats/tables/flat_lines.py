"""A fast path for flat JSON lines with the same keys in the same order, as a logger writes them.

polars' CSV reader splits them at their commas, which is twice as fast as parsing them. The result is reliable because
no line has a nested object, and each cell must begin with its own key, which a string cannot contain without a
backslash. The values of unrequested keys are not checked.
"""

import re

import polars as pl

from rocserve.formats.byte_scans import count_byte
from rocserve.formats.large_json.names import parse_names
from rocserve.formats.tables.columns import POLARS_ERRORS, Columns
from rocserve.formats.tables.series import as_array
from rocserve.formats.tables.specs import ColumnSpec, Specs

_KEY = re.compile(r'\{? *"([^"\\]*)" *: *(?=[^ \[{])')
# With more keys than this per requested key, checking them all takes longer than parsing.
_MOST_KEYS = 10


def read(text: bytes, specs: Specs) -> Columns | None:
    if not text.startswith(b'{"') or any(spec.steps or not (spec.is_numeric or spec.is_categorical) for spec in specs):
        return None
    cells = text[: text.find(b"\n")].decode().split(",")
    prefixes = {found[1]: found[0] for cell in cells if (found := _KEY.match(cell))}
    if len(prefixes) < len(cells) or len(cells) > _MOST_KEYS * len(specs):
        return None
    if not all(spec.column in prefixes for spec in specs):
        return None
    names = list(prefixes)
    is_alike = [pl.nth(at).str.starts_with(prefix) for at, prefix in enumerate(prefixes.values())]
    is_alike.append(pl.last().str.ends_with("}"))
    values = [_value(spec, names.index(spec.column), prefixes[spec.column]) for spec in specs]
    schema = dict.fromkeys(map(str, range(len(cells))), pl.String)
    try:
        table = pl.scan_csv(text, has_header=False, quote_char=None, schema=schema)
        selected = (each.alias(str(at)) for at, each in enumerate([pl.all_horizontal(is_alike), *values]))
        are_alike, *found_values = table.select(selected).collect()
    except POLARS_ERRORS:
        return None
    if not are_alike.all(ignore_nulls=False) or count_byte(text, 0, ord("{")) != len(are_alike):
        return None
    columns: Columns = {}
    for spec, entries in zip(specs, found_values, strict=True):
        if (column := parse_names(entries) if spec.is_categorical else as_array(entries)) is None:
            return None
        columns[spec] = column
    return columns


def _value(spec: ColumnSpec, position: int, prefix: str) -> pl.Expr:
    value = pl.nth(position).str.strip_prefix(prefix).str.strip_suffix("}")
    return value if spec.is_categorical else pl.when(value != "null").then(value).cast(pl.Float64)
