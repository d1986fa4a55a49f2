"""Delimited text: CSV, TSV, and cells separated by spaces."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from rocserve.errors import malformed
from rocserve.formats.byte_scans import count_byte
from rocserve.formats.tables.columns import POLARS_ERRORS, Columns, read_in_groups
from rocserve.formats.tables.header import Header, find_header
from rocserve.formats.tables.rows import TableRows, count_lines, has_stray_quote, regular_rows, wrong_width
from rocserve.formats.tables.selection import ColumnSelection, positions_of
from rocserve.formats.tables.specs import ColumnSpec, Specs
from rocserve.formats.tables.written import read_cells
from rocserve.formats.upload import Upload

# The cells and the types of columns, by position.
Cells = dict[int, pl.Series]
Types = Mapping[int, type[pl.DataType]]

# polars takes text that begins like this for zlib data, and inflates it without limit.
_LIKE_ZLIB = (b"x\x01", b"x^", b"x\xda")
_SAMPLED_BYTES = 4096
# Each group of columns takes a pass over the whole text.
_MIN_GROUP_WIDTH = 16
# The fast path parses the last column, and polars then takes a kilobyte for every column before it.
_MAX_FAST_WIDTH = 2**14


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    text, header = find_header(upload, selection)
    specs = selection.choose(header.names)
    lines = count_lines(text, header.end)
    adds_up = count_byte(text, header.end, ord(header.separator)) == lines * (len(header.names) - 1)

    def read_group(group: Specs) -> Columns:
        positions = set(positions_of(group))
        floats = positions.difference(positions_of(spec for spec in group if not _is_float(spec)))
        cells = _read_fast(text, header, positions, floats, lines, adds_up)
        return read_cells(cells or _read_general(text, header, positions), group, selection)

    return read_in_groups(read_group, specs, lines, selection.budget, _MIN_GROUP_WIDTH)


def _is_float(spec: ColumnSpec) -> bool:
    """Whether polars may parse the column as floats. Counts are read as text, since 1.000 may be a thousand."""
    return spec.is_numeric and spec.field != "counts" and not spec.steps


def _read_fast(
    text: bytes, header: Header, positions: set[int], floats: set[int], lines: int, adds_up: bool
) -> Cells | None:
    """The fast path for machine-written tables: one row per line, no empty rows, and one decimal mark.

    Returns None for any other table. No row is short if the last column has no null, and no row is long if the number
    of separators then `adds_up`. If some separators are within quotes, every column is read, since polars then detects
    a long row by itself.
    """
    width, separator = len(header.names), header.separator
    if not positions or width > _MAX_FAST_WIDTH:
        return None
    if text.startswith(_LIKE_ZLIB) or text.find(b"\r", 0, max(header.end - 2, 0)) >= 0:
        return None
    if not adds_up and text.find(b'"', header.end) < 0:
        return None
    commas = bool(floats) and separator != "," and b"," in text[header.end : header.end + _SAMPLED_BYTES]
    commas = commas and text.find(b".", header.end) < 0
    parsed = {*positions, width - 1} if adds_up else range(width)
    types = {at: pl.Float64 if at in floats else pl.String for at in parsed}
    above = text.count(b"\n", 0, header.end)
    try:
        table = _parse(text, header, types, has_header=False, skip_lines=above, decimal_comma=commas)
    except POLARS_ERRORS:
        return None
    if len(table[width - 1]) != lines or table[width - 1].has_nulls() or not _has_no_empty_row(table, positions):
        return None
    # A number such as 0,5 shows that the commas do not mark thousands.
    if commas and not all(table[at].abs().is_between(0, 1, closed="none").any() for at in floats):
        return None
    return None if _may_be_garbled(text, header, [table[at] for at in positions - floats]) else table


def _has_no_empty_row(table: Cells, positions: Collection[int]) -> bool:
    whole = [table[at] for at in positions if not table[at].has_nulls()]
    return any(cells.dtype == pl.Float64 for cells in whole) or any(cells.str.contains(r"\S").all() for cells in whole)


def _may_be_garbled(text: bytes, header: Header, columns: list[pl.Series]) -> bool:
    """Whether polars may have misread quotes: it keeps those after a space, and drops a stray one within quotes."""
    if text.find(b'"', header.end) < 0:
        return False
    longer = [cells for cells in columns if (cells.str.len_bytes() > 1).any()]
    return bool(longer) and has_stray_quote(text, header)


def _read_general(text: bytes, header: Header, positions: set[int]) -> Cells:
    rows = regular_rows(text, header)
    if not (rows.count and positions):
        return {at: pl.Series(dtype=pl.String) for at in positions}
    try:
        shift = _unnamed_first_columns(rows, header)
        table = _parse_texts(rows, header, [at + shift for at in positions])
    except POLARS_ERRORS:
        raise malformed("The table cannot be read. Check its quotes and separators.") from None
    return {at: table[at + shift] for at in positions}


def _unnamed_first_columns(rows: TableRows, header: Header) -> int:
    """The number of leading columns that the header does not name, 0 or 1.

    Rows that are all wider than the header end in a separator, or begin with a row name as in R's `write.table`.
    """
    if rows.width == len(header.names):
        return 0
    if rows.width == len(header.names) + 1:
        first, last = _parse_texts(rows, header, [0, rows.width - 1]).values()
        if (last.str.strip_chars().fill_null("") == "").all():
            return 0
        # The extra cell could also come from an unquoted separator, so the row names must be as R writes them.
        are_numbered = header.separator != "," and first.equals(pl.int_range(1, rows.count + 1, eager=True).cast(str))
        if are_numbered or (header.is_quoted and rows.text.startswith(b'\n"') and first.is_unique().all()):
            return 1
    raise wrong_width(header, 0, rows.width)


def _parse_texts(rows: TableRows, header: Header, positions: list[int]) -> Cells:
    # With a header that ends at the last wanted column, polars spends no memory on the later ones.
    names = header.separator.join(map(str, range(max(positions) + 1))).encode()
    return _parse(names + rows.text, header, dict.fromkeys(positions, pl.String), truncate_ragged_lines=True)


def _parse(text: bytes, header: Header, types: Types, **options: Any) -> Cells:
    """The columns at the positions in `types`."""
    schema = {str(at): types.get(at, pl.String) for at in range(max(types) + 1)}
    table = pl.read_csv(text, separator=header.separator, schema=schema, columns=sorted(types), **options)
    return {at: table[str(at)] for at in sorted(types)}
