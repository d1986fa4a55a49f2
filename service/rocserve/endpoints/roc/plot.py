"""The ROC curve."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

from matplotlib.axes import Axes

from rocserve.endpoints.roc.schema import RocRequest, RocResult
from rocserve.endpoints.roc.summary import asked_points
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import C, Columns, Overlay, columns_of, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import SHADE, SHADED
from rocserve.render.plots.table import Row
from rocserve.render.presenter import Node
from rocserve.schemas.requests import RangeFields
from rocserve.schemas.responses import RocCurve

PANEL = Panel("False positive rate", "True positive rate", name="roc", metric=wording.title("auc"))
ENLARGED = replace(PANEL, name="roc_enlarged")

_WIDEST_RANGE_TO_ENLARGE = 0.1
_MOST_POINTS_LISTED = 3


def paint(sheet: Sheet, request: RocRequest, result: RocResult) -> None:
    strict_end, has_points = _strict_end(request), bool(asked_points(result))
    for overlay in overlays(request, result, lambda part: part["auc"]["value"]):
        sheet.heading(f"ROC curve{overlay.subject}")
        if request.max_points:
            row = sheet.panels(PANEL, *[ENLARGED] * bool(has_narrow_range(request) or strict_end))
            plot(row[0], request, overlay, lambda part: part.get("curve"))
            for axes in row[1:]:
                if strict_end:
                    marks.zoom(axes, "x", 0, strict_end)
                plot_range(axes, request, overlay, lambda part: part.get("curve"))
            for axes, series in product(row, overlay.series):
                for _, point, _ in asked_points(series.result):
                    marks.operating_point(axes, point, "fpr", "tpr", series.pen)
        overlay.legend(sheet, {**columns(request), **_point_columns(result)}, guides(request), marker=has_points)
    if has_points and "segments" in result:
        sheet.note("Segments are shown at the thresholds that were found on all rows.")


def _strict_end(request: RocRequest) -> float:
    """The end of the enlarged range, if a point is asked for where the whole curve is too steep to read."""
    strict = [rate for rate in request.at_fpr or () if rate <= _WIDEST_RANGE_TO_ENLARGE / 2]
    return 0 if has_narrow_range(request) else 2 * max(strict, default=0)


def _point_columns(result: RocResult) -> Columns[RocResult]:
    def cell(index: int, part: RocResult) -> str:
        _, point, free = asked_points(part)[index]
        return wording.typeset(point[free])

    points = enumerate(asked_points(result)[:_MOST_POINTS_LISTED])
    return {f"{free.upper()}, {name}": partial(cell, index) for index, (name, _, free) in points}


def plot(axes: Axes, request: RangeFields, overlay: Overlay[C], curve_of: Callable[[C], RocCurve | None]) -> None:
    """Each series' curve, over the chance diagonal and any partial range."""
    marks.diagonal(axes)
    if request.fpr_range:
        axes.axvspan(request.fpr_range[0], request.fpr_range[1], color=SHADE, linewidth=0, zorder=0)
    if request.tpr_range:
        axes.axhspan(request.tpr_range[0], request.tpr_range[1], color=SHADE, linewidth=0, zorder=0)
    for curve, pen in overlay.curves(axes, curve_of):
        marks.trace(axes, curve["fpr"], curve["tpr"], pen, curve)


def has_narrow_range(request: RangeFields) -> bool:
    """Whether a partial range is too thin to read on the whole curve."""
    ends = request.fpr_range or request.tpr_range
    return ends is not None and ends[1] - ends[0] <= _WIDEST_RANGE_TO_ENLARGE


def plot_range(axes: Axes, request: RangeFields, overlay: Overlay[C], curve_of: Callable[[C], RocCurve | None]) -> None:
    """The curves over the partial range alone."""
    if request.fpr_range:
        marks.zoom(axes, "x", *request.fpr_range)
    if request.tpr_range:
        marks.zoom(axes, "y", *request.tpr_range)
    plot(axes, request, overlay, curve_of)


def columns(request: RangeFields) -> dict[str, Callable[[Node], str]]:
    has_range = request.fpr_range or request.tpr_range
    return columns_of("auc", "partial_auc_standardized") if has_range else columns_of("auc")


def guides(request: RangeFields) -> list[Row]:
    ranges = {"FPR": request.fpr_range, "TPR": request.tpr_range}
    shaded = [f"{rate} {ends[0]:g} to {ends[1]:g}" for rate, ends in ranges.items() if ends]
    return [marks.guide_row("Chance"), *(Row([text], SHADED) for text in shaded)]
