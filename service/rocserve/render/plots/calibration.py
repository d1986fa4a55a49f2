"""The reliability curve, beside how many rows each of its points rests on."""

import numpy as np
from matplotlib.ticker import EngFormatter

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import estimates, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.wording import Result
from rocserve.schemas.calibration import CalibrationRequest

_RELIABILITY = Panel("Mean predicted probability", "Observed share of positives")
_ROWS = Panel("Mean predicted probability", "Rows in the bin", y_range=None)
_BRIER = estimates({"Brier score": "brier"})
_OF_BINARY = _BRIER | estimates({"Observed / expected": "observed_expected", "Slope": "slope"})
_OF_CLASSES = _BRIER | {"Calibration error": lambda part: wording.number(part["expected_calibration_error"])}
# With rare positives, every bin lies in one corner.
_ZOOM_BELOW = 0.4
_TOP_CLASS = "All classes: the Brier score is of whole rows, and the curve is that of each row's top class."
_ALL_CELLS = "All classes: the Brier score is their average, and the curve is that of all cells."


def paint(sheet: Sheet, request: CalibrationRequest, result: Result) -> None:
    for overlay in overlays(request, result, lambda part: part["brier"]["value"]):
        sheet.heading(f"Calibration{overlay.subject}")
        reliability, rows = sheet.panels(_RELIABILITY, _ROWS)
        marks.diagonal(reliability)
        most_rows = 1
        furthest = 0.0
        smooth = result.get("smooth_curve") if len(overlay.series) == 1 else None
        for curve, pen in overlay.curves(reliability, "curve"):
            scores = curve["mean_score"]
            if smooth:
                reliability.plot(scores, curve["positive_rate"], **pen.point())
                marks.trace(reliability, smooth["scores"], smooth["positive_rate"], pen, smooth)
            else:
                marks.joined_points(reliability, scores, curve["positive_rate"], pen)
            if "low" in curve:
                marks.whiskers(reliability, [scores, scores], [curve["low"], curve["high"]], pen)
            marks.joined_points(rows, scores, curve["rows"], pen)
            most_rows = max(most_rows, int(curve["rows"].max()))
            furthest = max(furthest, float(np.nanmax([scores, curve["positive_rate"]])))
        if smooth:
            furthest = max(furthest, smooth["scores"][-1], smooth["positive_rate"].max())
        if 0 < furthest < _ZOOM_BELOW:
            end = 1.3 * furthest
            marks.zoom(reliability, "x", 0, end)
            marks.zoom(reliability, "y", 0, end)
            marks.zoom(rows, "x", 0, end)
        rows.set_ylim(0.8, max(12, 2.0 * most_rows))
        marks.log_scale(rows, "y", EngFormatter(sep=""))
        columns = _OF_BINARY if "slope" in result else _OF_CLASSES
        overlay.legend(sheet, columns, [marks.guide_row("Perfect calibration")], marker=True)
        if smooth:
            sheet.note("The points are the bins. The line is a smooth fit to the rows, with a pointwise band.")
    if "classes" in result:
        sheet.note(_TOP_CLASS if request.label_matrix is None else _ALL_CELLS)
