"""The models' curves side by side, then their differences."""

from rocserve.endpoints.compare import difference_plot
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse, ModelResult
from rocserve.endpoints.pr import plot as pr_plot
from rocserve.endpoints.roc import plot as roc_plot
from rocserve.endpoints.threshold import coverage_plot
from rocserve.render import wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import Overlay, columns_of, overlay
from rocserve.render.plots.sheet import Sheet
from rocserve.render.plots.style import CROWD
from rocserve.render.presenter import estimates


def paint(sheet: Sheet, request: CompareRequest, result: CompareResponse) -> None:
    parts = [(wording.name(model["name"]), model) for model in result["models"]]
    has_scores = any(model["auc"]["value"] is not None for model in result["models"])
    models = overlay(
        "", parts, lambda model: estimates(model).get("auc" if has_scores else "metrics/f1", model["auc"])["value"]
    )
    if request.abstains or not has_scores:
        coverage_plot.paint(sheet, request, models)
    if result["task"] == "binary" or (has_scores and request.min_accuracy is None):
        _plot_curves(sheet, request, result, models)
    else:
        sheet.heading(f"Models: {wording.average(request)}")
        main = ("f1", "accuracy") if result["task"] == "multiclass" else ("f1", "exact_match", "hit_rate")
        models.legend(sheet, columns_of(*(f"metrics/{name}" for name in main)), line=False, marker=True)
    pens = {series.result["name"]: series.pen for series in models.series if series.pen != CROWD}
    difference_plot.paint(sheet, result, pens)


def _plot_curves(sheet: Sheet, request: CompareRequest, result: CompareResponse, models: Overlay[ModelResult]) -> None:
    decided = any(model.get("metrics") for model in result["models"])
    guides = []
    title = "ROC and precision-recall curves" if request.max_points else "Models"
    sheet.heading(f"{title}: {wording.average(request)}" if "classes" in result else title)
    if request.max_points:
        enlarged = [roc_plot.ENLARGED] if roc_plot.has_narrow_range(request) else []
        left, *middle, right = sheet.panels(roc_plot.PANEL, *enlarged, pr_plot.PANEL)
        # Arms have rows, and so baselines, of their own.
        baseline = request.prevalence or (None if request.arms is not None else result["data"]["prevalence"])
        roc_plot.plot(left, request, models, lambda model: model.get("roc"))
        pr_plot.plot(right, models, lambda model: model.get("pr"), baseline)
        for series in models.series:
            marks.operating_point(left, series.result.get("metrics"), "fpr", "recall", series.pen)
            marks.operating_point(right, series.result.get("metrics"), "recall", "precision", series.pen)
        for axes in middle:
            roc_plot.plot_range(axes, request, models, lambda model: model.get("roc"))
        guides = roc_plot.guides(request)
    columns = roc_plot.columns(request) | pr_plot.COLUMNS | (columns_of("metrics/f1") if decided else {})
    if "within_groups" in result["models"][0]:
        columns |= columns_of("within_groups/auc", "within_groups/average_precision")
    models.legend(sheet, columns, guides, marker=decided)
    if decided and request.max_points:
        sheet.note("A marker shows where each model operates.")
