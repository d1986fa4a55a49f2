"""Accuracy against coverage, for models or segments that may abstain below a confidence."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, columns_of
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE, Pen
from rocserve.render.plots.table import Row
from rocserve.schemas.requests import PredictionFields
from rocserve.schemas.responses import CoverageCurve, Decision, Metrics

PANEL = Panel("Coverage: share of rows answered", "Accuracy when answered", y_range=None, name="coverage")

# Below this share of a curve's coverage, a few rows swing the accuracy too far to set the scale by.
_NOISY = 0.05


def paint(sheet: Sheet, request: PredictionFields, shown: Overlay[Decision]) -> None:
    if not any(series.result.get("coverage_curve") for series in shown.series):
        return
    sheet.heading(f"Accuracy against coverage{shown.subject}")
    plot(sheet.panels(PANEL)[0], request, shown)
    first = shown.series[0].result
    columns = columns_of("metrics/coverage", "metrics/selective_accuracy")
    if not request.abstains:
        columns = columns_of("metrics/accuracy")
    cutoffs = {"Minimum confidence": _cutoff} if "min_confidence" in first else {}
    shown.legend(sheet, {**columns, **cutoffs}, guides(request), marker=request.abstains)


def plot(axes: Axes, request: PredictionFields, shown: Overlay[Decision]) -> None:
    curves = [(curve, each.pen) for each in shown.series if (curve := each.result.get("coverage_curve"))]
    lowest = min([request.min_accuracy or 1, *(_lowest(curve) for curve, _ in curves)])
    marks.zoom(axes, "y", max(lowest - 0.1 * (1 - lowest) - 0.005, 0), 1)
    for curve, pen in curves:
        marks.trace(axes, curve["coverage"], curve["selective_accuracy"], pen)
    for series in shown.series:
        metrics = series.result.get("metrics") or {}
        if "coverage" in metrics:
            point_with_intervals(axes, metrics, "coverage", "selective_accuracy", series.pen)
    if request.min_accuracy is not None:
        axes.axhline(request.min_accuracy, **GUIDE.line())


def point_with_intervals(axes: Axes, metrics: Metrics, across: str, up: str, pen: Pen) -> None:
    marks.operating_point(axes, metrics, across, up, pen)
    (x, y), *ends = marks.as_arrays([metrics[across], metrics[up]])
    marks.whiskers(axes, [[end[0], x] for end in ends], [[y, end[1]] for end in ends], pen)


def guides(request: PredictionFields) -> Sequence[Row]:
    if request.min_accuracy is None:
        return []
    return [marks.guide_row(f"Minimum accuracy, {wording.percent(request.min_accuracy)}")]


def _lowest(curve: CoverageCurve) -> float:
    return float(np.min(curve["selective_accuracy"][curve["coverage"] >= _NOISY * curve["coverage"][-1]]))


def _cutoff(decided: Decision) -> str:
    cutoff = decided.get("min_confidence")
    return "none" if cutoff is None else f"{cutoff:.6g}"
