"""The confusion matrix, the main metrics against the threshold, and each class's or segment's operating point."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from rocserve.endpoints.pr import plot as pr_plot
from rocserve.endpoints.threshold import coverage_plot, matrix_plot
from rocserve.endpoints.threshold.profile import Profile
from rocserve.endpoints.threshold.schema import ThresholdRequest, ThresholdResponse
from rocserve.endpoints.threshold.summary import shown
from rocserve.metrics import ROW_METRICS
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE, INK, PENS, SHADE, SHADED, Pen
from rocserve.render.plots.table import Row, legend
from rocserve.render.presenter import Node, estimates, value_at

_METRICS = ("precision", "recall", "fpr", "f1")
_IN_USE = Pen(INK, width=0.9, layer=4)
_KS = Pen("#f0e442", width=5, layer=1.9)


def paint(sheet: Sheet, request: ThresholdRequest, result: ThresholdResponse, profile: Profile | None = None) -> None:
    if "matrix" in result:
        if request.abstains or request.confidences is not None:
            _plot_coverage(sheet, request, result)
        sheet.heading("Confusion matrix")
        matrix_plot.multiclass(sheet, result["matrix"])
        _list_metrics(sheet, result, ("accuracy", "balanced_accuracy", "mcc"))
        if not request.abstains and request.confidences is None:
            _plot_coverage(sheet, request, result)
    elif profile is not None:
        _plot_profile(sheet, profile, result)
        if "cost" in shown(request):
            _plot_cost(sheet, profile, result)
    elif "confusion" in result:
        sheet.heading("Confusion matrix")
        matrix_plot.binary(sheet.panels(matrix_plot.PANEL)[0], result["confusion"])
        _list_metrics(sheet, result, _METRICS)
    # The gaps, which follow, say more about the segments than their operating points would.
    parts: ThresholdResponse = {**result, "segments": []} if request.gaps else result
    for overlay in overlays(request, parts, partial(_value, "f1")):
        if overlay.subject:
            sheet.heading(f"Precision and recall{overlay.subject}")
            coverage_plot.points_with_intervals(sheet.panels(pr_plot.PANEL)[0], overlay, "recall", "precision")
            overlay.legend(sheet, ["metrics/f1", "metrics/precision", "metrics/recall"], line=False, marker=True)
    of_rows = [name for name in shown(request) if name in ROW_METRICS and name in (result.get("metrics") or ())]
    if of_rows and result["task"] == "multilabel":
        _list_metrics(sheet, result, of_rows)


def _value(metric: str, result: Node) -> float | None:
    return value_at(result, f"metrics/{metric}")


def _plot_coverage(sheet: Sheet, request: ThresholdRequest, result: ThresholdResponse) -> None:
    without_classes = result.copy()
    del without_classes["classes"]
    for overlay in overlays(request, without_classes, partial(_value, "coverage" if request.abstains else "accuracy")):
        coverage_plot.paint(sheet, request, overlay)


def _cells(result: Node, metric: str) -> list[str]:
    return [wording.title(metric), wording.typeset(estimates(result).get(f"metrics/{metric}"))]


def _list_metrics(sheet: Sheet, result: Node, metrics: Sequence[str]) -> None:
    legend(sheet, ["", "Value"], [Row(_cells(result, name)) for name in metrics])


def _plot_profile(sheet: Sheet, profile: Profile, result: ThresholdResponse) -> None:
    """Draws the confusion matrix, and beside it the metrics against the threshold."""
    sheet.heading("Confusion matrix, and metrics by threshold")
    left, axes = sheet.panels(matrix_plot.PANEL, Panel("thresholds", "Threshold", "Value", x_range=None))
    matrix_plot.binary(left, result["confusion"])
    sweep, ks, in_use = profile.sweep, profile.ks, result["threshold"]
    unit = _unit(max(np.abs(sweep["thresholds"]).max(), abs(in_use or 0)))
    if unit != 1:
        axes.set_xlabel(f"Threshold, in units of {unit:g}")
    axes.locator_params("x", nbins=5)
    expected = {name: wording.expected((result["metrics"] or {}).get(name)) for name in _METRICS}
    is_chosen, rows = any(expected.values()), []
    for name, pen in zip(_METRICS, PENS, strict=False):
        # A score's metrics hold until the threshold reaches the next looser score.
        axes.plot(sweep["thresholds"] / unit, sweep[name], drawstyle="steps-post", **pen.line())
        if in_use is not None:
            axes.plot(in_use / unit, np.array(_value(name, result), float), **pen.point())
        rows.append(Row([*_cells(result, name), *[expected[name]] * is_chosen], pen))
    if in_use is not None:
        axes.axvline(in_use / unit, **_IN_USE.line())
        rows.append(Row(["Threshold in use", f"{in_use:.6g}"], _IN_USE))
    interval = result.get("threshold_interval")
    if interval and interval["low"] is not None and interval["high"] is not None:
        axes.axvspan(interval["low"] / unit, interval["high"] / unit, color=SHADE, linewidth=0, zorder=0)
        rows.append(Row(["Its interval", f"[{interval['low']:.6g}, {interval['high']:.6g}]"], SHADED))
    if ks["threshold"] is not None:
        at = np.abs(sweep["thresholds"] / unit - ks["threshold"] / unit).argmin()
        ends = [sweep["fpr"][at], sweep["recall"][at]]
        axes.plot([ks["threshold"] / unit] * 2, ends, **_KS.line())
        rows.append(Row([f"KS gap: {wording.number(ks['value'])}, at {ks['threshold']:.6g}"], _KS))
    legend(sheet, ["", "At the threshold in use", *["Expected on new rows"] * is_chosen], rows)


def _plot_cost(sheet: Sheet, profile: Profile, result: ThresholdResponse) -> None:
    """Draws the cost against the flagged rate, which is what a capacity limits."""
    sheet.heading("Cost by the share of rows flagged")
    (axes,) = sheet.panels(Panel("cost", "Share of rows flagged", "Mean cost per row", None, None))
    costs, metrics = profile.sweep["costs"], result["metrics"]
    flagged, cost = costs["flagged_rate"], costs["cost"]
    simplest = min(cost[0], cost[-1])
    in_use = [_value(name, result) or 0 for name in ("flagged_rate", "cost")]
    top = 1.25 * max(simplest, in_use[1]) or cost.max() or 1
    axes.set_ylim(0, top)
    marks.zoom(axes, "x", 0, min(1.1 * max(flagged[cost <= top].max(), in_use[0]), 1) or 1)
    axes.plot(flagged, cost, **PENS[0].line())
    axes.axhline(simplest, **GUIDE.line())
    marks.operating_point(axes, metrics, "flagged_rate", "cost", PENS[0])
    rows = [Row(_cells(result, "cost"), PENS[0], marker=True), Row(_cells(result, "savings"))]
    simplest_row = marks.guide_row("The cheaper of flagging none or all", wording.number(simplest))
    legend(sheet, ["", "At the threshold in use"], [*rows, simplest_row])


def _unit(largest: float) -> float:
    """A power of ten that brings the scores to a size that an axis can label, and compute with."""
    if largest == 0 or 1e-3 <= largest < 1e6:
        return 1
    return 10.0 ** max(math.floor(math.log10(largest)), -300)
