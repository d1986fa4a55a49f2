"""CSV and TSV."""

from collections.abc import Mapping

import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.fields import Kind
from rocserve.formats.tables.header import Header, find_header
from rocserve.formats.tables.rows import Rows, count_byte, count_lines, regular_rows, wrong_width
from rocserve.formats.tables.series import POLARS_ERRORS, allow_cells
from rocserve.formats.tables.upload import Upload
from rocserve.formats.tables.wanted import Columns, Use, Wanted
from rocserve.formats.tables.written import interpret
from rocserve.refusal import malformed

Cells = dict[Use, pl.Series]

# polars takes text that begins like this for zlib data, and inflates it without limit.
_LIKE_ZLIB = (b"x\x01", b"x^", b"x\xda")
_SAMPLED_BYTES = 4096


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    text = upload.as_utf8(allowance)
    header = find_header(text, wanted)
    positions = wanted.choose(header.names)
    lines = count_lines(text, header.end)
    for use in positions:
        allow_cells(use, lines, allowance)
    return interpret(_read_plain(text, header, positions, lines) or _read_any(text, header, positions, allowance))


def _read_plain(text: bytes, header: Header, positions: dict[Use, int], lines: int) -> Cells | None:
    """The quick way, for a table as programs write it: no quotes, no gaps, and one decimal mark.

    If the last column has no null, no row is short. If the separators then add up, no row is long either.
    """
    width, separator = len(header.names), header.separator
    as_text = {at for use, at in positions.items() if not _is_measure(use)}
    floats = set(positions.values()) - as_text
    if not floats or b'"' in text or text.startswith(_LIKE_ZLIB) or text.find(b"\r", 0, header.end - 2) >= 0:
        return None
    if count_byte(text, header.end, ord(separator)) != lines * (width - 1):
        return None
    commas = separator != "," and b"," in text[header.end : header.end + _SAMPLED_BYTES]
    if commas and text.find(b".", header.end) >= 0:
        return None
    types = {at: pl.Float64 if at in floats else pl.String for at in (*positions.values(), width - 1)}
    try:
        table = _parse(text, text.count(b"\n", 0, header.end), separator, width, types, decimal_comma=commas)
    except POLARS_ERRORS:
        return None
    if any(len(column) != lines or column.has_nulls() for column in table.values()):
        return None
    # A number such as 0,5 shows that the commas do not mark thousands.
    if commas and not all(table[at].abs().is_between(0, 1, closed="none").any() for at in floats):
        return None
    return {use: table[at] for use, at in positions.items()}


def _is_measure(use: Use) -> bool:
    return use.kind in (Kind.SCORES, Kind.SCORE_MATRIX) or use.field == "weights"


def _read_any(text: bytes, header: Header, positions: dict[Use, int], allowance: Allowance) -> Cells:
    allowance.reserve(2 * len(text))
    rows = regular_rows(text, header)
    if not rows.count:
        return {use: pl.Series(dtype=pl.String) for use in positions}
    try:
        shift = _unnamed_first_columns(rows, header)
        table = _parse_texts(rows, header, [at + shift for at in positions.values()])
    except POLARS_ERRORS:
        raise malformed("The body cannot be read as a table. Check its quotes and separators.") from None
    return {use: table[at + shift] for use, at in positions.items()}


def _unnamed_first_columns(rows: Rows, header: Header) -> int:
    """Rows that are all wider than the header end in a separator, or begin with a name as in R's `write.table`."""
    if rows.width == len(header.names):
        return 0
    if rows.width == len(header.names) + 1:
        first, last = _parse_texts(rows, header, [0, rows.width - 1]).values()
        if (last.str.strip_chars().fill_null("") == "").all():
            return 0
        # The extra cell could also come of a separator within a cell, so the names must be as R writes them.
        are_numbered = header.separator != "," and first.equals(pl.int_range(1, rows.count + 1, eager=True).cast(str))
        if are_numbered or (header.is_quoted and rows.text.startswith(b'\n"') and first.is_unique().all()):
            return 1
    raise wrong_width(header, 0, rows.width)


def _parse_texts(rows: Rows, header: Header, positions: list[int]) -> dict[int, pl.Series]:
    return _parse(rows.text, 1, header.separator, rows.width, dict.fromkeys(positions, pl.String))


def _parse(
    text: bytes,
    skip_lines: int,
    separator: str,
    width: int,
    types: Mapping[int, type[pl.DataType]],
    decimal_comma: bool = False,
) -> dict[int, pl.Series]:
    """The columns at the positions in `types`."""
    table = pl.read_csv(
        text,
        has_header=False,
        skip_lines=skip_lines,
        separator=separator,
        decimal_comma=decimal_comma,
        schema={str(at): types.get(at, pl.String) for at in range(width)},
        columns=sorted(types),
    )
    return {at: table[str(at)] for at in sorted(types)}
