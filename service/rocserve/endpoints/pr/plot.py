"""The precision-recall curve, and average precision against prevalence."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes

from rocserve.endpoints.pr.schema import PrRequest, PrResult
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE
from rocserve.render.presenter import Node
from rocserve.schemas.responses import PrCurve

PANEL = Panel("pr", "Recall", "Precision", metric="average_precision")

_SWEEP = Panel("prevalence_sweep", "Prevalence", "Average precision", x_range=None)


def paint(sheet: Sheet, request: PrRequest, result: PrResult) -> None:
    panels = [panel for panel, asked in [(PANEL, request.max_points), (_SWEEP, request.prevalence_sweep)] if asked]
    for shown in overlays(request, result, lambda part: part["average_precision"]["value"]):
        sheet.heading(("Prevalence sweep" if panels == [_SWEEP] else "Precision-recall curve") + shown.subject)
        row = sheet.panels(*panels) if panels else []
        if request.max_points:
            plot(row[0], shown, result["baseline"])
        if request.prevalence_sweep:
            _plot_sweep(row[-1], shown, request.prevalence_sweep)
        chance = [marks.guide_row("Chance", wording.number(result["baseline"]))]
        # Each class and segment has a baseline of its own, and a line for each would bury the curves.
        shown.legend(sheet, ["average_precision"], chance, _chance if shown.subject else None)
        if request.k:
            sheet.heading(f"The first {request.k:,} of each group{shown.subject}")
            shown.legend(sheet, [f"within_groups/{name}_at_k" for name in ("ndcg", "precision", "recall")])


def _chance(result: PrResult) -> dict[str, str]:
    return {"Chance": wording.number(result["baseline"])}


def plot(axes: Axes, shown: Overlay[Node], baseline: float | None) -> None:
    """Each series' curve as the steps whose area is average precision. Straight lines would overstate it."""
    if baseline is not None:
        axes.axhline(baseline, **GUIDE.line())
    # A model in a comparison has its curve under `pr`.
    for curve, pen in shown.curves(axes, lambda part: cast(PrCurve | None, part.get("curve", part.get("pr")))):
        # The first step reaches back to recall 0.
        heights = np.pad(marks.with_band(curve["precision"], curve), [(0, 0), (1, 0)], mode="edge")
        marks.trace(axes, np.append(0, curve["recall"]), heights, pen, steps=True)


def _plot_sweep(axes: Axes, shown: Overlay[PrResult], prevalences: list[float]) -> None:
    if max(prevalences) > 20 * min(prevalences):
        marks.log_scale(axes, "x", "{:g}".format)
    chance = np.geomspace(min(prevalences), max(prevalences))
    axes.plot(chance, chance, **GUIDE.line())
    order = np.argsort(prevalences)
    for sweep, pen in shown.curves(axes, lambda part: part.get("prevalence_sweep")):
        marks.joined_points(axes, sweep["prevalence"][order], sweep["average_precision"][order], pen)
