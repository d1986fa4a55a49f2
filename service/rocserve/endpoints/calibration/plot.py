"""The reliability curve, beside how many rows each of its points rests on."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from rocserve.endpoints.calibration.schema import CalibrationRequest, CalibrationResponse, SmoothCurve
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Columns, Overlay, columns_of, overlays
from rocserve.render.plots.sheet import Panel, Sheet

PANEL = Panel("Mean predicted probability", "Observed share of positives", name="calibration")
_ROWS = Panel("Mean predicted probability", "Rows in the bin", y_range=None)
_BRIER = columns_of("brier")
_OF_BINARY = _BRIER | columns_of("observed_expected", "slope")
_OF_CLASSES: Columns[CalibrationResponse] = {
    **_BRIER,
    "Calibration error": lambda part: wording.number(part["expected_calibration_error"]),
}
# With rare positives, every bin lies in one corner.
_ZOOM_BELOW = 0.4
_TOP_CLASS = "All classes: the Brier score is of whole rows, and the curve is that of each row's top class."
_ALL_CELLS = "All classes: the Brier score is their average, and the curve is that of all cells."


def paint(sheet: Sheet, request: CalibrationRequest, result: CalibrationResponse) -> None:
    for overlay in overlays(request, result, lambda part: part["brier"]["value"]):
        sheet.heading(f"Calibration{overlay.subject}")
        reliability, rows = sheet.panels(PANEL, _ROWS)
        if end := plot(reliability, overlay):
            marks.zoom(rows, "x", 0, end)
        curves = [(series.result["curve"], series.pen) for series in overlay.series if series.result["curve"]]
        for curve, pen in curves:
            marks.joined_points(rows, curve["mean_score"], curve["rows"].astype(float), pen)
        rows.set_ylim(0.8, max([12, *(2.0 * curve["rows"].max() for curve, _ in curves)]))
        marks.log_scale(rows, "y", EngFormatter(sep=""))
        columns = _OF_BINARY if "slope" in result else _OF_CLASSES
        overlay.legend(sheet, columns, [marks.guide_row("Perfect calibration")], marker=True)
        if _smooth_curve(overlay):
            sheet.note("The points are the bins. The line is a smooth fit to the rows, with a pointwise band.")
    if "classes" in result:
        sheet.note(_TOP_CLASS if request.label_matrix is None else _ALL_CELLS)


def plot(axes: Axes, overlay: Overlay[CalibrationResponse]) -> float | None:
    """The reliability curves. Returns where the axes end, if that is short of 1."""
    marks.diagonal(axes)
    smooth, furthest = _smooth_curve(overlay), 0.0
    for curve, pen in overlay.curves(axes, lambda part: part["curve"]):
        scores = curve["mean_score"]
        if smooth:
            axes.plot(scores, curve["positive_rate"], **pen.point())
            marks.trace(axes, smooth["scores"], smooth["positive_rate"], pen, smooth)
            furthest = max(smooth["scores"][-1], smooth["positive_rate"].max())
        else:
            marks.joined_points(axes, scores, curve["positive_rate"], pen)
        if "low" in curve:
            marks.whiskers(axes, [scores, scores], [curve["low"], curve["high"]], pen)
        furthest = max(furthest, float(np.nanmax([scores, curve["positive_rate"]])))
    if not 0 < furthest < _ZOOM_BELOW:
        return None
    end = 1.3 * furthest
    marks.zoom(axes, "x", 0, end)
    marks.zoom(axes, "y", 0, end)
    return end


def _smooth_curve(overlay: Overlay[CalibrationResponse]) -> SmoothCurve | None:
    """Only a series that stands alone has room for it."""
    return overlay.series[0].result.get("smooth_curve") if len(overlay.series) == 1 else None
