"""The precision-recall curve, and average precision against prevalence."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from rocserve.endpoints.pr.schema import PrRequest, PrResult
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import C, Columns, Overlay, columns_of, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import GUIDE
from rocserve.schemas.responses import PrCurve

PANEL = Panel("Recall", "Precision", name="pr", metric=wording.title("average_precision"))
COLUMNS = columns_of("average_precision")

_SWEEP = Panel("Prevalence", "Average precision", x_range=None, name="prevalence_sweep")
_CHANCE: Columns[PrResult] = {"Chance": lambda part: wording.number(part["baseline"])}
_AT_K = columns_of(*(f"within_groups/{name}_at_k" for name in ("ndcg", "precision", "recall")))


def paint(sheet: Sheet, request: PrRequest, result: PrResult) -> None:
    panels = [panel for panel, asked in [(PANEL, request.max_points), (_SWEEP, request.prevalence_sweep)] if asked]
    for overlay in overlays(request, result, lambda part: part["average_precision"]["value"]):
        sheet.heading(("Prevalence sweep" if panels == [_SWEEP] else "Precision-recall curve") + overlay.subject)
        row = sheet.panels(*panels) if panels else []
        if request.max_points:
            plot(row[0], overlay, lambda part: part.get("curve"), result["baseline"])
        if request.prevalence_sweep:
            _plot_sweep(row[-1], overlay, request.prevalence_sweep)
        # Each class and segment has a baseline of its own, and a line for each would bury the curves.
        own = _CHANCE if len(overlay.series) > 1 else {}
        overlay.legend(sheet, {**COLUMNS, **own}, [marks.guide_row("Chance", wording.number(result["baseline"]))])
        if request.k:
            sheet.heading(f"The first {request.k:,} of each group{overlay.subject}")
            overlay.legend(sheet, _AT_K)


def plot(axes: Axes, overlay: Overlay[C], curve_of: Callable[[C], PrCurve | None], baseline: float | None) -> None:
    """Each series' curve as the steps whose area is average precision. Straight lines would overstate it."""
    if baseline is not None:
        axes.axhline(baseline, **GUIDE.line())
    for curve, pen in overlay.curves(axes, curve_of):
        # The first step reaches back to recall 0.
        band = {end: np.append(limits[0], limits) for end, limits in marks.band_of(curve).items()}
        precision = np.append(curve["precision"][0], curve["precision"])
        marks.trace(axes, np.append(0, curve["recall"]), precision, pen, band, steps=True)


def _plot_sweep(axes: Axes, overlay: Overlay[PrResult], prevalences: list[float]) -> None:
    if max(prevalences) > 20 * min(prevalences):
        marks.log_scale(axes, "x", "{:g}".format)
    chance = np.geomspace(min(prevalences), max(prevalences))
    axes.plot(chance, chance, **GUIDE.line())
    order = np.argsort(prevalences)
    for sweep, pen in overlay.curves(axes, lambda part: part.get("prevalence_sweep")):
        marks.joined_points(axes, sweep["prevalence"][order], sweep["average_precision"][order], pen)
