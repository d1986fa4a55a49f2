"""The ROC curve."""

from itertools import product
from typing import cast

from matplotlib.axes import Axes

from rocserve.endpoints.roc.schema import RocRequest, RocResult
from rocserve.endpoints.roc.summary import asked_points
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, overlays
from rocserve.render.plots.sheet import Panel, Sheet
from rocserve.render.plots.style import SHADE, SHADED
from rocserve.render.plots.table import Row
from rocserve.render.presenter import Node
from rocserve.schemas.requests import RangeFields
from rocserve.schemas.responses import RocCurve

PANEL = Panel("roc", "False positive rate", "True positive rate", metric="auc")
ENLARGED = PANEL._replace(name="roc_enlarged")

_WIDEST_RANGE_TO_ENLARGE = 0.1
_MOST_POINTS_LISTED = 3


def paint(sheet: Sheet, request: RocRequest, result: RocResult) -> None:
    # Points at these rates lie where the whole curve is too steep to read.
    strict = [rate for rate in request.at_fpr or () if 0 < rate <= _WIDEST_RANGE_TO_ENLARGE / 2]
    has_points = bool(asked_points(result))
    for shown in overlays(request, result, lambda part: part["auc"]["value"]):
        sheet.heading(f"ROC curve{shown.subject}")
        if request.max_points:
            row = sheet.panels(PANEL, ENLARGED) if has_narrow_range(request) or strict else sheet.panels(PANEL)
            if strict and not has_narrow_range(request):
                marks.zoom(row[1], "x", 0, 2 * max(strict))
            for at, axes in enumerate(row):
                plot(axes, shown, request, enlarged=at > 0)
            for axes, series in product(row, shown.series):
                for _, point, _ in asked_points(series.result):
                    marks.operating_point(axes, point, "fpr", "tpr", series.pen)
        shown.legend(sheet, areas(request), guides(request), _point_cells, marker=has_points)
    if has_points and "segments" in result:
        sheet.note("Segments are shown at the thresholds that were found on all rows.")


def _point_cells(result: RocResult) -> dict[str, str]:
    points = asked_points(result)[:_MOST_POINTS_LISTED]
    return {f"{free.upper()}, {name}": wording.typeset(point[free]) for name, point, free in points}


def plot(axes: Axes, shown: Overlay[Node], request: RangeFields, enlarged: bool = False) -> None:
    """Each series' curve, over the chance diagonal and any partial range. `enlarged` shows that range alone."""
    marks.diagonal(axes)
    if ends := request.fpr_range or request.tpr_range:
        shade = axes.axvspan if request.fpr_range else axes.axhspan
        shade(ends[0], ends[1], color=SHADE, linewidth=0, zorder=0)
        if enlarged:
            marks.zoom(axes, "x" if request.fpr_range else "y", *ends)
    for curve, pen in shown.curves(axes, curve_of):
        marks.trace(axes, curve["fpr"], marks.with_band(curve["tpr"], curve), pen)


def curve_of(result: Node) -> RocCurve | None:
    """The curve of one of this endpoint's results, or of a model in a comparison."""
    return cast(RocCurve | None, result.get("curve", result.get("roc")))


def has_narrow_range(request: RangeFields) -> bool:
    """Whether a partial range is too thin to read on the whole curve."""
    ends = request.fpr_range or request.tpr_range
    return ends is not None and ends[1] - ends[0] <= _WIDEST_RANGE_TO_ENLARGE


def areas(request: RangeFields) -> list[str]:
    return ["auc", "partial_auc_standardized"] if request.fpr_range or request.tpr_range else ["auc"]


def guides(request: RangeFields) -> list[Row]:
    ranges = {"FPR": request.fpr_range, "TPR": request.tpr_range}
    shaded = [Row([f"{rate} {ends[0]:g} to {ends[1]:g}"], SHADED) for rate, ends in ranges.items() if ends]
    return [marks.guide_row("Chance"), *shaded]
