"""The ROC curve."""

from matplotlib.axes import Axes

from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Columns, Overlay, estimates, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import SHADE, SHADED
from rocserve.render.plots.table import Row
from rocserve.render.wording import Result
from rocserve.schemas.requests import RangeFields
from rocserve.schemas.roc import RocRequest

PANEL = Panel("False positive rate", "True positive rate")

_WIDEST_RANGE_TO_ENLARGE = 0.1


def paint(sheet: Sheet, request: RocRequest, result: Result) -> None:
    for overlay in overlays(request, result, lambda part: part["auc"]["value"]):
        sheet.heading(f"ROC curve{overlay.subject}")
        if request.max_points:
            whole, *enlarged = sheet.panels(*[PANEL] * (2 if has_narrow_range(request) else 1))
            plot(whole, request, overlay, "curve")
            for axes in enlarged:
                plot_range(axes, request, overlay, "curve")
        overlay.legend(sheet, columns(request), guides(request))


def plot(axes: Axes, request: RangeFields, overlay: Overlay, member: str) -> None:
    """Each series' curve, which its result has under `member`, over the chance diagonal and any partial range."""
    marks.diagonal(axes)
    if request.fpr_range:
        axes.axvspan(request.fpr_range[0], request.fpr_range[1], color=SHADE, linewidth=0, zorder=0)
    if request.tpr_range:
        axes.axhspan(request.tpr_range[0], request.tpr_range[1], color=SHADE, linewidth=0, zorder=0)
    for curve, pen in overlay.curves(axes, member):
        marks.trace(axes, curve["fpr"], curve["tpr"], pen, curve)


def has_narrow_range(request: RangeFields) -> bool:
    """Whether a partial range is too thin to read on the whole curve."""
    ends = request.fpr_range or request.tpr_range
    return ends is not None and ends[1] - ends[0] <= _WIDEST_RANGE_TO_ENLARGE


def plot_range(axes: Axes, request: RangeFields, overlay: Overlay, member: str) -> None:
    """The same curves, over the partial range alone."""
    if request.fpr_range:
        marks.zoom(axes, "x", *request.fpr_range)
    if request.tpr_range:
        marks.zoom(axes, "y", *request.tpr_range)
    plot(axes, request, overlay, member)


def columns(request: RangeFields) -> Columns:
    partial = {"Partial area, standardized": "partial_auc_standardized"}
    return estimates({"ROC area": "auc", **(partial if request.fpr_range or request.tpr_range else {})})


def guides(request: RangeFields) -> list[Row]:
    ranges = {"FPR": request.fpr_range, "TPR": request.tpr_range}
    shaded = [f"{rate} {ends[0]:g} to {ends[1]:g}" for rate, ends in ranges.items() if ends]
    return [marks.guide_row("Chance"), *(Row([text], SHADED) for text in shaded)]
