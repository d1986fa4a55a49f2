"""The models' curves side by side, then their differences as a forest plot."""

from collections.abc import Mapping

from rocserve.endpoints.compare import wording as compare_wording
from rocserve.endpoints.compare.schema import CompareRequest, CompareResponse, ModelResult
from rocserve.endpoints.compare.wording import judged, standing, title
from rocserve.endpoints.pr import plot as pr_plot
from rocserve.endpoints.roc import plot as roc_plot
from rocserve.endpoints.threshold import coverage_plot
from rocserve.render import wording
from rocserve.render.plots import forest, marks
from rocserve.render.plots.overlay import Overlay, overlay
from rocserve.render.plots.sheet import LINE_HEIGHT, Sheet
from rocserve.render.plots.style import CROWD, SHADE, Pen
from rocserve.render.presenter import Entry, smallest, value_at
from rocserve.schemas.responses import Difference

_MOST_DIFFERENCES = 40
_MOST_BEFORE_ONLY_DECIDING = 14


def paint(sheet: Sheet, request: CompareRequest, result: CompareResponse) -> None:
    parts = [(wording.name(model["name"]), model) for model in result["models"]]
    has_scores = any(model["auc"]["value"] is not None for model in result["models"])
    models = overlay("", parts, lambda model: value_at(model, "auc" if has_scores else "metrics/f1"))
    if request.abstains or not has_scores:
        coverage_plot.paint(sheet, request, models)
    if result["task"] == "binary" or (has_scores and request.min_accuracy is None):
        _plot_curves(sheet, request, result, models)
    else:
        sheet.heading(f"Models: {wording.average(request)}")
        main = ("f1", "accuracy") if result["task"] == "multiclass" else ("f1", "exact_match", "hit_rate")
        models.legend(sheet, [f"metrics/{name}" for name in main], line=False, marker=True)
    _plot_differences(sheet, result, {model["name"]: pen for _, model, pen in models.series if pen != CROWD})


def _plot_curves(sheet: Sheet, request: CompareRequest, result: CompareResponse, models: Overlay[ModelResult]) -> None:
    decided = any(model.get("metrics") for model in result["models"])
    heading = "ROC and precision-recall curves" if request.max_points else "Models"
    sheet.heading(f"{heading}: {wording.average(request)}" if "classes" in result else heading)
    if request.max_points:
        enlarged = [roc_plot.ENLARGED] if roc_plot.has_narrow_range(request) else []
        *of_roc, right = sheet.panels(roc_plot.PANEL, *enlarged, pr_plot.PANEL)
        for at, axes in enumerate(of_roc):
            roc_plot.plot(axes, models, request, enlarged=at > 0)
        # Arms have rows, and so baselines, of their own.
        baseline = request.prevalence or (None if request.arms is not None else result["data"]["prevalence"])
        pr_plot.plot(right, models, baseline)
        for _, model, pen in models.series:
            marks.operating_point(of_roc[0], model.get("metrics"), "fpr", "recall", pen)
            marks.operating_point(right, model.get("metrics"), "recall", "precision", pen)
    paths = [*roc_plot.areas(request), "average_precision", *["metrics/f1"] * decided]
    if "within_groups" in result["models"][0]:
        paths += "within_groups/auc", "within_groups/average_precision"
    models.legend(sheet, paths, roc_plot.guides(request) if request.max_points else [], marker=decided)
    if decided and request.max_points:
        sheet.note("A marker shows where each model operates.")


def _plot_differences(sheet: Sheet, result: CompareResponse, pens: Mapping[str, Pen]) -> None:
    sheet.heading(f"Differences. Verdict: {compare_wording.word(result)}")
    entries, count = _entries(result), len(result["comparisons"])
    shown = smallest(entries, _MOST_DIFFERENCES, lambda each: (bool(each.scope.part), *standing(each)))
    lines = [_line(result, entry, pens.get(entry.scope.model or "", forest.PLAIN)) for entry in shown]
    axes, tops = forest.grouped(sheet, ["", "Difference", "Verdict"], lines, "Model minus baseline", "differences")

    for sentence in [compare_wording.rule(result), *compare_wording.reasons(result, most=3)]:
        sheet.paragraph(sentence)
    if margins := {top: margin for top, entry in zip(tops, shown, strict=True) if (margin := _margin(result, entry))}:
        axes.barh([*margins], [*margins.values()], LINE_HEIGHT, align="edge", color=SHADE, linewidth=0, zorder=0)
        sheet.note("The margin is shaded.")
    if count > 1:
        sheet.note(f"A metric's intervals are simultaneous over its {count:,} comparisons.")
    if len(shown) < len(entries):
        sheet.note(f"{len(shown)} of {len(entries):,} are shown: those on all rows first, then the least favourable.")


def _margin(result: CompareResponse, entry: Entry[Difference]) -> float:
    """The end of a deciding difference's margin, on its metric's worse side; or else 0."""
    # A margin far past every difference would squeeze them all into a line.
    margin = min(result["decided_on"].get(entry.path, 0), max(1, abs(entry.estimate["value"] or 0)))
    return margin if wording.is_lower_better(entry.path) else -margin


def _entries(result: CompareResponse) -> list[Entry[Difference]]:
    """Every metric on all rows, if those are few; otherwise, and for classes and segments, the ones that count."""
    (overall, of_classes, of_segments), counting = judged(result), compare_wording.counting_metrics(result)
    every = dict.fromkeys(entry.path for entry in overall if entry.estimate["value"] is not None)
    few = len(every) * len(result["comparisons"]) <= _MOST_BEFORE_ONLY_DECIDING
    groups = [
        (every | dict.fromkeys(counting) if few else counting, overall),
        (compare_wording.class_metrics(result), of_classes),
        (counting, of_segments),
    ]
    return [entry for paths, entries in groups for path in paths for entry in entries if entry.path == path]


def _line(result: CompareResponse, entry: Entry[Difference], pen: Pen) -> forest.Line:
    path, difference, scope = entry
    group, name = title(path, result["task"]), wording.pair(scope.model, scope.baseline, "\N{MINUS SIGN}")
    pair = f": {name}" if len(result["comparisons"]) > 1 else ""
    if scope.segment:
        group += f" by {wording.short_name(scope.segment['by'], 24)}"
        name = wording.short_name(scope.segment["value"]) + pair
    elif scope.of_class:
        group, name = f"{group} by class", wording.short_name(scope.of_class["label"]) + pair
    cells = [name, wording.typeset(difference, "+"), compare_wording.word(difference)]
    return forest.Line(group, cells, difference, pen)
