"""The calibration curve, over a histogram of the predicted probabilities."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from rocserve.endpoints.calibration.histogram import RiskHistogram
from rocserve.endpoints.calibration.schema import CalibrationRequest, CalibrationResponse, SmoothCurve
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import MUTED, Pen
from rocserve.render.plots.table import Row

PANEL = Panel("calibration", "Predicted probability", "Observed fraction of positives")
_ROWS = Panel("bins", "Mean predicted probability", "Rows in the bin", y_range=None)
_BARS = Pen("#b5b5b5", width=6), Pen(MUTED, width=6)
# With rare positives, every bin lies in one corner.
_ZOOM_BELOW = 0.4
_TOP_CLASS = "All classes: the Brier score is of whole rows, and the curve is that of each row's top class."
_ALL_CELLS = "All classes: the Brier score is their average, and the curve is that of all cells."


def paint(sheet: Sheet, request: CalibrationRequest, result: CalibrationResponse, risks: RiskHistogram) -> None:
    outcomes = ("wrong", "right") if result["task"] == "multiclass" else ("negatives", "positives")
    keys = [Row([f"Histogram: {outcome}"], pen) for outcome, pen in zip(outcomes, _BARS, strict=True)][::-1]
    guides = [marks.guide_row("Perfect calibration"), *keys]
    for shown in overlays(request, result, lambda part: part["brier"]["value"]):
        sheet.heading(f"Calibration{shown.subject}")
        reliability, *others = sheet.panels(PANEL, *[_ROWS] * (len(shown.series) > 1))
        end = plot(reliability, shown)
        _plot_histogram(reliability, risks, end or 1)
        for axes in others:
            _plot_rows(axes, shown, end)
        if "slope" in result:
            shown.legend(sheet, ["brier", "observed_expected", "slope"], guides, marker=True)
        else:
            shown.legend(sheet, ["brier"], guides, _error, marker=True)
        if _smooth_curve(shown):
            sheet.note("The points are the bins. The line is a smooth fit to the rows, with a pointwise band.")
    sheet.note("The histogram is of all rows. Each half is scaled to its own tallest bar.")
    if "classes" in result:
        sheet.note(_TOP_CLASS if request.label_matrix is None else _ALL_CELLS)


def _error(result: CalibrationResponse) -> dict[str, str]:
    return {"Calibration error": wording.number(result["expected_calibration_error"])}


def _plot_histogram(axes: Axes, risks: RiskHistogram, end: float) -> None:
    """A strip under the curve, with the positives' probabilities upwards and the negatives' downwards."""
    edges, heights = risks.bars(end)
    top, middle, reach = axes.get_ylim()[1], -0.125 * end, 0.09 * end
    for sign, bars, pen in zip((-1, 1), heights, _BARS, strict=True):
        # A bar that holds any row stays visible.
        scaled = np.where(bars > 0, np.maximum(bars / (bars.max() or 1), 0.04), 0)
        axes.stairs(middle + sign * reach * scaled, edges, baseline=middle, fill=True, color=pen.colour, linewidth=0)
    axes.set_yticks([tick for tick in axes.get_yticks() if 0 <= tick <= top])
    axes.set_ylim(middle - 1.15 * reach, top)


def _plot_rows(axes: Axes, shown: Overlay[CalibrationResponse], end: float | None) -> None:
    if end:
        marks.zoom(axes, "x", 0, end)
    curves = [(part["curve"], pen) for _, part, pen in shown.series if part["curve"]]
    for curve, pen in curves:
        marks.joined_points(axes, curve["mean_score"], curve["rows"].astype(float), pen)
    axes.set_ylim(0.8, max([12, *(2.0 * curve["rows"].max() for curve, _ in curves)]))
    marks.log_scale(axes, "y", EngFormatter(sep=""))


def plot(axes: Axes, shown: Overlay[CalibrationResponse]) -> float | None:
    """The reliability curves. Returns where the axes end, if that is short of 1."""
    marks.diagonal(axes)
    smooth, furthest = _smooth_curve(shown), 0.0
    for curve, pen in shown.curves(axes, lambda part: part["curve"]):
        scores = curve["mean_score"]
        if smooth:
            axes.plot(scores, curve["positive_rate"], **pen.point())
            marks.trace(axes, smooth["scores"], marks.with_band(smooth["positive_rate"], smooth), pen)
            furthest = max(smooth["scores"][-1], smooth["positive_rate"].max())
        else:
            marks.joined_points(axes, scores, curve["positive_rate"], pen)
        if pen.has_band:
            marks.whiskers(axes, [scores, scores], [curve["low"], curve["high"]], pen)
        furthest = max(furthest, float(np.nanmax([scores, curve["positive_rate"]])))
    if not 0 < furthest < _ZOOM_BELOW:
        return None
    end = 1.3 * furthest
    marks.zoom(axes, "x", 0, end)
    marks.zoom(axes, "y", 0, end)
    return end


def _smooth_curve(shown: Overlay[CalibrationResponse]) -> SmoothCurve | None:
    """The smooth curve, if a series stands alone and so has room for it."""
    return shown.series[0].result.get("smooth_curve") if len(shown.series) == 1 else None
