"""Excel workbooks: which sheet, which rows, and their cells as text, which is then interpreted as in a CSV file."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from rocserve.errors import echo, echo_all, invalid, malformed
from rocserve.formats.query_string import meant
from rocserve.formats.tables import header, written
from rocserve.formats.tables.columns import Columns, check_rows
from rocserve.formats.tables.selection import ColumnSelection, positions_of
from rocserve.formats.tables.xlsx import Cell, Workbook, Worksheet, reporting_damage
from rocserve.formats.upload import WORKBOOK, Upload
from rocserve.frozen import frozen
from rocserve.spelling import folded

_MIDNIGHT = r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$"
_BATCH_CELLS = 2**14
_CELLS = {"row": pl.Int64, "column": pl.Int64, "text": pl.String, "shared": pl.Int64}


@frozen
class _Layout:
    """Where the table is in a sheet."""

    sheet: Worksheet
    merged: pl.DataFrame
    names: list[str]
    left: int
    """The column of the first name."""
    header_row: int


def read(upload: Upload, selection: ColumnSelection) -> Columns:
    if not WORKBOOK.signs(upload.data):
        raise upload.not_a("a workbook")
    with reporting_damage():
        book = Workbook(upload.data)
        layout = _choose_sheet(book, selection)
        specs = selection.choose(layout.names)
        cells = _read_columns(book, layout, positions_of(specs))
    check_rows(specs, max(map(len, cells.values()), default=0), selection.budget)
    selection.sheets_read.append((layout.sheet.name, [sheet.name for sheet in book.sheets if sheet.is_visible]))
    return written.read_cells(cells, specs, selection)


def _choose_sheet(book: Workbook, selection: ColumnSelection) -> _Layout:
    """The only sheet with the wanted columns. Without one, the closest, so that the error can list its columns."""
    sheets = [sheet for sheet in book.sheets if sheet.is_visible]
    if selection.sheet is not None:
        names = [sheet.name for sheet in book.sheets]
        named = str(meant(selection.sheet, names, ("sheet",)))
        if not (sheets := [sheet for sheet in book.sheets if folded(sheet.name) == folded(named)]):
            raise invalid(("sheet",), f"The workbook has no sheet {echo(named)}; its sheets are {echo_all(names)}.")
        sheets = [sheet for sheet in sheets if sheet.name == named] or sheets
    found = filter(None, (_find_layout(book, sheet, selection) for sheet in sheets))
    if not (layouts := list(found if selection.specs else islice(found, 1))):
        raise malformed(
            "The workbook's visible sheets are empty." if selection.sheet is None else "The sheet is empty."
        )
    complete = [layout for layout in layouts if selection.are_among(layout.names)]
    if len(complete) > 1:
        listed = echo_all(layout.sheet.name for layout in complete)
        raise invalid(("sheet",), f"The sheets {listed} all have the wanted columns. Name one with `sheet`.")
    return max(complete or layouts, key=lambda layout: (selection.count_among(layout.names), len(layout.names)))


def _find_layout(book: Workbook, sheet: Worksheet, selection: ColumnSelection) -> _Layout | None:
    """The header among the first rows, or None if the sheet is empty."""
    first = _as_frame(book, chain.from_iterable(islice(book.rows(sheet), header.SEARCHED_LINES)))
    first = first.filter(pl.col("text").is_not_null())
    if first.is_empty():
        return None
    merged = book.merged_ranges(sheet)
    rows, (left, right) = first["row"].unique().sort(), first["column"].sort().gather([0, -1])
    if not selection.has_header:
        return _Layout(sheet, merged, header.numbered(right + 1 - left), left, 0)
    # A heading that spans several columns names only the first. A title would otherwise look like a header.
    headings = merged.filter(pl.col("top") <= rows[-1]).with_columns(right="left")
    lines = [[""] * (right + 1 - left) for _ in rows]
    for column in first["column"].unique():
        for line, text in zip(lines, _column(first, headings, column, rows), strict=True):
            line[column - left] = text or ""
    at = header.choose_line(lines, selection)
    return _Layout(sheet, merged, lines[at], left, rows[at])


def _read_columns(book: Workbook, layout: _Layout, positions: list[int]) -> dict[int, pl.Series]:
    columns = {layout.left + position for position in positions}
    if not columns:
        return {}
    in_order = pl.lit(pl.Series(sorted(columns)))
    covers_wanted = in_order.search_sorted(pl.col("left")) < in_order.search_sorted(pl.col("right"), side="right")
    merged = layout.merged.filter(covers_wanted)
    headings = merged.filter(pl.col("top") <= layout.header_row)
    first_row = max([layout.header_row, *headings["bottom"]]) + 1
    needed = columns | set(merged["left"])
    # Anything to the right of the header is a stray cell or a note.
    named = [at for at, name in enumerate(layout.names) if name.strip() and layout.header_row]
    last_column = layout.left + max(*named, *positions, 0)
    cells = _as_frame(book, _table_cells(book.rows(layout.sheet, needed), needed, first_row, last_column))
    rows = cells["row"].unique().sort()
    return {column - layout.left: _without_midnight(_column(cells, merged, column, rows)) for column in columns}


def _table_cells(rows: Iterable[list[Cell]], columns: set[int], first_row: int, last_column: int) -> Iterator[Cell]:
    """The cells of some columns. A row with values only in the table's other columns keeps one, so that it counts."""
    for row in rows:
        if row[0][0] >= first_row:
            kept = [cell for cell in row if cell[1] in columns]
            yield from kept or [cell for cell in row[:1] if cell[1] <= last_column]


def _as_frame(book: Workbook, cells: Iterator[Cell]) -> pl.DataFrame:
    """The row, column and text of each cell that is not blank. The text of an error value, such as #N/A, is null."""
    batches = [pl.DataFrame(schema=_CELLS)]
    while batch := list(islice(cells, _BATCH_CELLS)):
        rows, columns, values = zip(*batch, strict=True)
        texts = [None if type(value) is int else value for value in values]
        indexes = [value if type(value) is int else None for value in values]
        batches.append(pl.DataFrame([rows, columns, texts, indexes], _CELLS, orient="col"))
    frame = pl.concat(batches)
    strings = book.shared_strings(set(frame["shared"].drop_nulls().unique()))
    text = pl.coalesce("text", pl.col("shared").replace_strict(strings, default=None, return_dtype=pl.String))
    return frame.select("row", "column", text).filter(pl.col("text").str.strip_chars().ne_missing(""))


def _column(cells: pl.DataFrame, merged: pl.DataFrame, column: int, rows: pl.Series) -> pl.Series:
    """A column's text in the given rows. Every cell of a merged range has the value of its top left cell."""
    places = rows.to_frame("row").with_columns(column=pl.lit(column, pl.Int64))
    ranges = merged.filter(pl.col("left") <= column, pl.col("right") >= column).sort("top")
    if len(ranges):
        is_merged = pl.col("row") <= pl.col("bottom")
        places = places.join_asof(ranges, left_on="row", right_on="top").select(
            row=pl.when(is_merged).then("top").otherwise("row"),
            column=pl.when(is_merged).then("left").otherwise("column"),
        )
    sources = cells.filter(pl.col("column").is_in(places["column"].unique().implode())).unique(["row", "column"])
    return places.join(sources, on=["row", "column"], how="left", maintain_order="left")["text"]


def _without_midnight(cells: pl.Series) -> pl.Series:
    """A workbook stores a date as a time at midnight."""
    return cells.str.replace(_MIDNIGHT, "$1") if cells.str.contains(_MIDNIGHT).all() else cells
