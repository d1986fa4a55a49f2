"""Net benefit against treating all or none, and its differences between models."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.core.arrays import Floats
from rocserve.endpoints.decision.schema import DecisionModel, DecisionRequest, DecisionResult, DifferenceCurve
from rocserve.endpoints.decision.summary import named_differences, ranges, where_useful
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE, MUTED, Pen
from rocserve.render.plots.table import Row

PANEL = Panel("decision", "Threshold probability", "Net benefit", None, None)
_DIFFERENCE = Panel("differences", "Threshold probability", "Difference in net benefit", None, None)
_TREAT_ALL = Pen(MUTED, width=0.9, layer=1.9)
Benefit = DecisionResult | DecisionModel
# Below this share of its peak a curve looks flat, and unless thresholds were sent, the plot ends soon after.
_FLAT = 0.02


def paint(sheet: Sheet, request: DecisionRequest, result: DecisionResult) -> None:
    if "models" not in result:
        for each in overlays(request, result, _mean_benefit):
            _benefits(sheet, request, each)
        return
    models = overlay("", [(wording.name(model["name"]), model) for model in result["models"]], _mean_benefit)
    end = _benefits(sheet, request, models)
    if not (differences := named_differences(result)):
        return
    pairs = overlay("", differences, lambda curve: float(curve["difference"].mean()))
    sheet.heading("Differences in net benefit")
    (axes,) = sheet.panels(_DIFFERENCE)
    _around_zero(axes)
    for curve, pen in pairs.curves(axes, lambda curve: curve):
        _draw(axes, curve["thresholds"], marks.with_band(curve["difference"], curve), pen, end)
    pairs.legend(sheet, [], more=_significant)
    if "segments" in result:
        sheet.note("Only all rows are shown. The JSON has the segments.")


def _benefits(sheet: Sheet, request: DecisionRequest, shown: Overlay[Benefit]) -> float:
    sheet.heading(f"Decision curve{shown.subject}")
    end = plot(sheet.panels(PANEL)[0], shown, request)
    shown.legend(sheet, [], guides(shown), _useful)
    return end


def _useful(part: Benefit) -> dict[str, str]:
    return {"Beats both": where_useful(part["curve"]) if part["curve"] else wording.UNDEFINED}


def _significant(curve: DifferenceCurve) -> dict[str, str]:
    better, worse = (ranges(curve["thresholds"], where) for where in (curve["low"] > 0, curve["high"] < 0))
    return {"Significantly better": better, "Significantly worse": worse}


def guides(shown: Overlay[Benefit]) -> list[Row]:
    return [Row([f"Treat all{', on all rows' * bool(shown.subject)}"], _TREAT_ALL), marks.guide_row("Treat none")]


def plot(axes: Axes, shown: Overlay[Benefit], request: DecisionRequest) -> float:
    """The series' curves, with the first one's for treating all. Returns the last threshold that may be drawn."""
    _around_zero(axes)
    if not (curves := shown.curves(axes, lambda part: part["curve"])):
        return 1.0
    first, benefit = curves[0][0], np.max([curve["net_benefit"] for curve, _ in curves], axis=0)
    peak = max(benefit.max(), first["treat_all"].max(), 0) or max(-benefit.min(), 0.01)
    end = 1 if request.thresholds else 1.25 * first["thresholds"].max(where=benefit > _FLAT * peak, initial=0.08)
    for curve, pen in curves:
        _draw(axes, curve["thresholds"], marks.with_band(curve["net_benefit"], curve), pen, end)
    _draw(axes, first["thresholds"], first["treat_all"][np.newaxis], _TREAT_ALL, end)
    axes.set_ylim(min(-0.25 * peak, 1.15 * benefit.max()), 1.15 * peak)
    return float(end)


def _around_zero(axes: Axes) -> None:
    axes.axhline(0, **GUIDE.line())
    # With rare positives the ticks have many decimals, which lying flat would run into the label.
    axes.locator_params("y", nbins=5)
    axes.tick_params("y", labelrotation=90, labelrotation_mode="ytick")


def _draw(axes: Axes, thresholds: Floats, heights: Floats, pen: Pen, end: float) -> None:
    x, heights = thresholds[thresholds <= end], heights[:, thresholds <= end]
    axes.plot(x, heights[0], marker=pen.marker if x.size == 1 else "none", **pen.line())
    if x.size != 1:
        marks.band(axes, x, heights[1:], pen)
    elif len(heights) > 1 and pen.has_band:
        marks.whiskers(axes, [x, x], heights[1:], pen)


def _mean_benefit(part: Benefit) -> float | None:
    return float(part["curve"]["net_benefit"].mean()) if part["curve"] else None
