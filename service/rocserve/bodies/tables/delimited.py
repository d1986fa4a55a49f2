"""CSV and TSV."""

from collections.abc import Mapping

import polars as pl

from rocserve.bodies.allowance import Allowance
from rocserve.bodies.fields import Kind
from rocserve.bodies.tables.header import Header, find_header
from rocserve.bodies.tables.rows import Rows, count_bytes, regular_rows, wrong_width
from rocserve.bodies.tables.series import POLARS_ERRORS, allow_cells
from rocserve.bodies.tables.upload import Upload
from rocserve.bodies.tables.wanted import Columns, Use, Wanted
from rocserve.bodies.tables.written import interpret
from rocserve.refusal import Refusal, malformed

Cells = dict[Use, pl.Series]


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    text = upload.as_utf8(allowance)
    header = find_header(text, wanted)
    positions = wanted.choose(header.names)
    return interpret(_read_plain(text, header, positions, allowance) or _read_any(text, header, positions, allowance))


def _read_plain(text: bytes, header: Header, positions: dict[Use, int], allowance: Allowance) -> Cells | None:
    """The quick way, for a table as programs write it: no quotes, no gaps, and numbers with a point.

    If the last column has no null, no row is short. If the separators then add up, no row is long either.
    """
    width = len(header.names)
    floats = {at for use, at in positions.items() if use.kind in (Kind.SCORES, Kind.SCORE_MATRIX)}
    floats -= {at for use, at in positions.items() if use.kind not in (Kind.SCORES, Kind.SCORE_MATRIX)}
    if not floats or text.find(b'"') >= 0 or text.find(b"\r", 0, header.end - 2) >= 0:
        return None
    rows, separators = count_bytes(text, header.end, b"\n" + header.separator.encode())
    rows += not text.endswith(b"\n")
    if separators != rows * (width - 1):
        return None
    types = {at: pl.Float64 if at in floats else pl.String for at in (*positions.values(), width - 1)}
    try:
        before = allowance.decoded
        for use in positions:
            allow_cells(use, rows, allowance)
        table = _parse(text, header.separator, width, types, skip_lines=text.count(b"\n", 0, header.end))
        if all(len(column) == rows and not column.has_nulls() for column in table.values()):
            return {use: table[at] for use, at in positions.items()}
    except (*POLARS_ERRORS, Refusal):
        pass
    allowance.decoded = before
    return None


def _read_any(text: bytes, header: Header, positions: dict[Use, int], allowance: Allowance) -> Cells:
    allowance.reserve(2 * len(text))
    rows = regular_rows(text, header)
    for use in positions:
        allow_cells(use, rows.count, allowance)
    if not rows.count:
        return {use: pl.Series(dtype=pl.String) for use in positions}
    try:
        shift = _unnamed_first_columns(rows, header)
        table = _parse(rows.text, header.separator, rows.width, {at + shift: pl.String for at in positions.values()})
    except POLARS_ERRORS:
        raise malformed("The body cannot be read as a table. Check its quotes and separators.") from None
    return {use: table[at + shift] for use, at in positions.items()}


def _unnamed_first_columns(rows: Rows, header: Header) -> int:
    """Rows that are all wider than the header end in a separator, or begin with a name as in R's `write.table`."""
    if rows.width == len(header.names):
        return 0
    if rows.width == len(header.names) + 1:
        first, last = _parse(
            rows.text, header.separator, rows.width, {0: pl.String, rows.width - 1: pl.String}
        ).values()
        if (last.str.strip_chars().fill_null("") == "").all():
            return 0
        # Between commas the extra cell could also come of a decimal comma, so the names must be in R's quotes.
        if first.is_unique().all() and (header.separator != "," or rows.text.startswith(b'"')):
            return 1
    raise wrong_width(header, 0, rows.width)


def _parse(
    text: bytes, separator: str, width: int, types: Mapping[int, type[pl.DataType]], skip_lines: int = 0
) -> dict[int, pl.Series]:
    """The columns at the positions in `types`."""
    schema = {str(at): types.get(at, pl.String) for at in range(width)}
    table = pl.read_csv(
        text, has_header=False, separator=separator, schema=schema, columns=sorted(types), skip_lines=skip_lines
    )
    return {at: table[str(at)] for at in sorted(types)}
