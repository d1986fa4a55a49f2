"""Excel workbooks, read by fastexcel. Their cells are taken as those of a CSV are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import fastexcel
import polars as pl

from rocserve.formats.allowance import Allowance
from rocserve.formats.query_string import meant
from rocserve.formats.tables import header, written
from rocserve.formats.tables.columns import POLARS_ERRORS, Columns
from rocserve.formats.tables.wanted import Wanted, positions_of
from rocserve.formats.upload import WORKBOOK, Upload
from rocserve.refusal import echo, echo_all, invalid, malformed
from rocserve.spelling import folded

# How fastexcel spells a number, which it rounds to nine decimals, and a date.
_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*[1-9])?$"
_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"


@dataclass(frozen=True)
class _Sheet:
    name: str
    text: pl.DataFrame
    names: list[str]
    rows: pl.Series
    """The positions of the rows below the header that are not empty."""


def read(upload: Upload, wanted: Wanted, allowance: Allowance) -> Columns:
    if not upload.data.startswith(WORKBOOK.signature or b""):
        raise upload.not_a("a workbook")
    with _refusing_damage():
        book = fastexcel.read_excel(upload.data)
        sheet = _choose_sheet(book, wanted)
        picks = wanted.choose(sheet.names)
        numbers = _load(book, sheet.name, "float")
    positions = positions_of(picks.values())
    cells = {at: _exact(sheet.text.to_series(at)[sheet.rows], numbers.to_series(at)[sheet.rows]) for at in positions}
    return written.read_cells(cells, picks, wanted)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # fastexcel's panics are of a class that cannot be imported.
        if not (isinstance(error, (fastexcel.FastExcelError, *POLARS_ERRORS)) or "Panic" in type(error).__name__):
            raise
        raise malformed("The workbook is damaged, or is another kind of zip archive. Save it again as .xlsx.") from None


def _choose_sheet(book: fastexcel.ExcelReader, wanted: Wanted) -> _Sheet:
    """The first that has the wanted columns; or else the likeliest, so that a refusal can list its names."""
    names = book.sheet_names
    if wanted.sheet is not None:
        asked = str(meant(wanted.sheet, names, ("sheet",)))
        if not (names := [name for name in names if folded(name) == folded(asked)]):
            found = f"The workbook has no sheet {echo(asked)}; its sheets are {echo_all(book.sheet_names)}."
            raise invalid(("sheet",), found)
    sheets = []
    for name in names:
        if sheet := _open(book, name, wanted):
            if wanted.are_among(sheet.names):
                return sheet
            sheets.append(sheet)
    if not sheets:
        raise malformed("The workbook is empty." if wanted.sheet is None else "The sheet is empty.")
    return max(sheets, key=lambda sheet: (wanted.count_among(sheet.names), len(sheet.rows) * len(sheet.names)))


def _open(book: fastexcel.ExcelReader, name: str, wanted: Wanted) -> _Sheet | None:
    text = _load(book, name, "string")
    if text.is_empty():
        return None
    filled = text.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series().arg_true()
    if filled.is_empty():
        return None
    if not wanted.has_header:
        return _Sheet(name, text, header.numbered(text.width), filled)
    lines = [[cell or "" for cell in row] for row in text[filled.head(header.SEARCHED_LINES)].rows()]
    at = header.choose_line(lines, wanted)
    return _Sheet(name, text, lines[at], filled.slice(at + 1))


def _load(book: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType) -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, dtypes=dtype).to_polars()


def _exact(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """The cells, with every digit of their numbers."""
    is_rounded = text.str.contains(_NUMBER) & (text.cast(pl.Float64, strict=False) != numbers)
    exact = numbers.cast(pl.String).zip_with(is_rounded.fill_null(False), text)
    return exact.str.replace(_MIDNIGHT, "$1") if exact.str.contains(_MIDNIGHT).all() else exact
