"""The reliability curve, beside how many rows each of its points rests on."""

from rocserve.plots import marks, wording
from rocserve.plots.overlay import estimates, overlays
from rocserve.plots.sheet import Panel, Sheet
from rocserve.plots.style import WHOLE
from rocserve.plots.wording import Result
from rocserve.schemas.requests import CalibrationRequest

_RELIABILITY = Panel("Mean predicted probability", "Observed share of positives")
_ROWS = Panel("Mean predicted probability", "Rows in the bin", y_range=None)
_COLUMNS = estimates({"Brier score": "brier"}) | {
    "Calibration error": lambda part: wording.number(part["expected_calibration_error"])
}


def paint(sheet: Sheet, request: CalibrationRequest, result: Result) -> None:
    for overlay in overlays(request, result, lambda part: part["brier"]["value"]):
        sheet.heading(f"Calibration{overlay.subject}")
        reliability, rows = sheet.panels(_RELIABILITY, _ROWS)
        marks.diagonal(reliability)
        most_rows = 1
        for curve, pen in overlay.curves(reliability, "curve"):
            scores = curve["mean_score"]
            marks.joined_points(reliability, scores, curve["positive_rate"], pen)
            if pen == WHOLE or not overlay.crowded:
                marks.whiskers(reliability, [scores, scores], [curve["low"], curve["high"]], pen)
            marks.joined_points(rows, scores, curve["rows"], pen)
            most_rows = max(most_rows, curve["rows"].max())
        rows.set_ylim(0.8, max(12, 2.0 * most_rows))
        marks.log_scale(rows, "y")
        overlay.legend(sheet, _COLUMNS, [marks.guide_row("Perfect calibration")], marker=True)
