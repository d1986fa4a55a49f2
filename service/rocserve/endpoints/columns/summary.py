"""A table's columns, each with its most frequent values."""

from collections.abc import Iterator
from typing import cast

from rocserve.render import wording
from rocserve.render.presenter import Entry, Scope, plain
from rocserve.render.text.blocks import Block, Paragraph, Table
from rocserve.schemas.description import ColumnDescription, ColumnsResponse
from rocserve.schemas.responses import Estimate, OfSegment

_MOST_VALUES = 4
_MAX_SHEETS = 20


def blocks(request: object, response: ColumnsResponse) -> Iterator[Block]:
    lines = [f"{response['rows']:,} rows, in {len(response['columns']):,} columns."]
    if others := [sheet for sheet in response.get("sheets", ()) if sheet != response["sheet"]]:
        listed = [wording.first_few(sheets, _MAX_SHEETS) for sheets in ([response["sheet"]], others)]
        lines.append("This is the sheet {}. The workbook also has {}.".format(*listed))
    yield Paragraph("", lines)
    # Names are whole, since the next command has to spell them.
    rows = [
        [column["name"], column["type"], f"{column['missing']:,}", f"{column['distinct']:,}", _values(column)]
        for column in response["columns"]
    ]
    yield Table(["Column", "Type", "Missing", "Distinct", "Values"], rows)


def _values(column: ColumnDescription) -> str:
    values, counts = column.get("values", ()), column.get("counts", ())
    shown = [
        f"{wording.short_name(value, 20)} ({n:,})" for value, n in zip(values[:_MOST_VALUES], counts, strict=False)
    ]
    return ", ".join([*shown, "..."] if len(values) > _MOST_VALUES else shown)


def tabulate(response: ColumnsResponse) -> Iterator[Entry[Estimate]]:
    """The number of rows, and each column's counts, with its name as the segment."""
    yield plain("rows", response["rows"], Scope())
    for column in response["columns"]:
        scope = Scope(segment=cast(OfSegment, {"by": "column", "value": column["name"]}))
        yield from (plain("missing", column["missing"], scope), plain("distinct", column["distinct"], scope))
