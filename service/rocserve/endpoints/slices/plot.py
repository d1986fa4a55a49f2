"""The weak slices, each with its difference from the reference."""

from rocserve.endpoints.slices import summary as slices_summary
from rocserve.endpoints.slices.schema import SlicesRequest
from rocserve.render import wording
from rocserve.render.plots.forest import forest, intervals
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import PENS
from rocserve.render.plots.table import Row
from rocserve.render.wording import JsonObject


def paint(sheet: Sheet, request: SlicesRequest, response: JsonObject) -> None:
    sheet.heading(slices_summary.headline(request, response))
    if found := response["slices"]:
        table = slices_summary.table(request, response, wording.typeset)
        axes, tops = forest(sheet, table.header, list(map(Row, table.rows)), "Slice minus reference")
        intervals(axes, [each["difference"] for each in found], tops, [PENS[1]] * len(found))
        sheet.note(table.note)
    for line in slices_summary.skipped_columns(response):
        sheet.paragraph(f"Skipped {line}")
