"""Accuracy against coverage, for models or segments that may abstain below a confidence."""

import numpy as np
from matplotlib.axes import Axes

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE
from rocserve.render.plots.table import Row
from rocserve.schemas.requests import PredictionFields
from rocserve.schemas.responses import CoverageCurve, Decision

PANEL = Panel("coverage", "Coverage: share of rows answered", "Accuracy when answered", y_range=None)

# Below this share of a curve's coverage, a few rows swing the accuracy too far to set the scale by.
_NOISY = 0.05


def paint(sheet: Sheet, request: PredictionFields, shown: Overlay[Decision]) -> None:
    if not any(series.result.get("coverage_curve") for series in shown.series):
        return
    sheet.heading(f"Accuracy against coverage{shown.subject}")
    plot(sheet.panels(PANEL)[0], shown, request)
    paths = ["metrics/coverage", "metrics/selective_accuracy"] if request.abstains else ["metrics/accuracy"]
    cutoff = _cutoff if "min_confidence" in shown.series[0].result else None
    shown.legend(sheet, paths, guides(request), cutoff, marker=request.abstains)


def plot(axes: Axes, shown: Overlay[Decision], request: PredictionFields) -> None:
    curves = [(curve, each.pen) for each in shown.series if (curve := each.result.get("coverage_curve"))]
    lowest = min([request.min_accuracy or 1, *(_lowest(curve) for curve, _ in curves)])
    marks.zoom(axes, "y", max(lowest - 0.1 * (1 - lowest) - 0.005, 0), 1)
    for curve, pen in curves:
        marks.trace(axes, curve["coverage"], curve["selective_accuracy"][np.newaxis], pen)
    points_with_intervals(axes, shown, "coverage", "selective_accuracy")
    if request.min_accuracy is not None:
        axes.axhline(request.min_accuracy, **GUIDE.line())


def points_with_intervals(axes: Axes, shown: Overlay[Decision], across: str, up: str) -> None:
    """Marks each series at these two of its metrics, if it has them."""
    for _, result, pen in shown.series:
        if across in (metrics := result.get("metrics") or {}):
            marks.operating_point(axes, metrics, across, up, pen)
            (x, y), *ends = marks.as_arrays([metrics[across], metrics[up]])
            marks.whiskers(axes, [[end[0], x] for end in ends], [[y, end[1]] for end in ends], pen)


def guides(request: PredictionFields) -> list[Row]:
    if request.min_accuracy is None:
        return []
    return [marks.guide_row(f"Minimum accuracy, {wording.percent(request.min_accuracy)}")]


def _lowest(curve: CoverageCurve) -> float:
    return float(np.min(curve["selective_accuracy"][curve["coverage"] >= _NOISY * curve["coverage"][-1]]))


def _cutoff(decided: Decision) -> dict[str, str]:
    cutoff = decided.get("min_confidence")
    return {"Minimum confidence": "none" if cutoff is None else f"{cutoff:.6g}"}
