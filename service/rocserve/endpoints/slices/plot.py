"""The slices, each with its difference from the reference. Each metric has its own scale."""

from rocserve.endpoints.slices import summary
from rocserve.endpoints.slices.schema import SlicesRequest, SlicesResponse
from rocserve.render import wording
from rocserve.render.plots.forest import forest, intervals
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import PENS
from rocserve.render.plots.table import Row


def paint(sheet: Sheet, request: SlicesRequest, response: SlicesResponse) -> None:
    sheet.heading(summary.headline(request, response))
    for metric in dict.fromkeys(each["metric"] for each in response["slices"]):
        found = [each for each in response["slices"] if each["metric"] == metric]
        table, label = summary.table(found, wording.typeset), f"{summary.metric_title(found[0])} minus reference"
        # The axis names the metric.
        header, *rows = ([*row[:2], *row[3:]] for row in (table.header, *table.rows))
        axes, tops = forest(sheet, header, list(map(Row, rows)), label, name=metric)
        intervals(axes, [each["difference"] for each in found], tops, [PENS[1]] * len(found))
    if response["slices"]:
        sheet.note(summary.NOTE)
    for line in summary.skipped_columns(response):
        sheet.paragraph(f"Skipped {line}")
    for warning in response["warnings"]:
        if warning["code"] == "possible_leak":
            sheet.paragraph(warning["message"])
