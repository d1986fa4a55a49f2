"""A report's plots: one panel each, narrow enough for a phone, and without the estimates that its tables have."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import numpy as np
from matplotlib.axes import Axes

from rocserve.endpoints.calibration import plot as calibration_plot
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.decision import plot as decision_plot
from rocserve.endpoints.decision.schema import DecisionRequest, DecisionResponse
from rocserve.endpoints.gain import plot as gain_plot
from rocserve.endpoints.monitor import plot as monitor_plot
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.pr import plot as pr_plot
from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.endpoints.roc import plot as roc_plot
from rocserve.endpoints.threshold import coverage_plot
from rocserve.render import PNG, SVG, wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import C, Overlay, PlotSeries
from rocserve.render.plots.sheet import Panel, Sheet, in_style, save
from rocserve.render.plots.style import PENS
from rocserve.render.plots.table import Row, legend
from rocserve.render.presenter import Node
from rocserve.schemas.responses import Decision, PrCurve, RocCurve

_SIDE = 2.6
_MOST_CURVES = len(PENS)
# A drawing that is larger is sent as pixels, whose size does not grow with the data.
_LARGEST_SVG = 120_000


@dataclass(frozen=True)
class Plot:
    """Its sources are data URLs. `wide` is the same, drawn for a screen that has the room."""

    caption: str
    source: str
    wide: str | None = None


class _Curves(TypedDict):
    roc: RocCurve | None
    pr: PrCurve | None


def plots(request: ReportRequest, response: ReportResponse) -> dict[str, list[Plot]]:
    """By the name of the chapter that they belong to."""
    drawn: dict[str, list[Plot]] = {"roc" if "roc" in response else "compare": list(_curves(request, response))}
    if (calibrated := response.get("calibration")) and calibrated["curve"]:
        own = _of_subject(request, response, calibrated)
        caption = "Calibration" + " of each row's top class" * (response["task"] == "multiclass")
        guides = [marks.guide_row("Perfect calibration")]
        drawn["calibration"] = [
            _plot(caption, calibration_plot.PANEL, partial(calibration_plot.plot, overlay=own), guides)
        ]
    if (decided := response.get("threshold")) and decided.get("coverage_curve"):
        models = response["compare"]["models"] if "compare" in response else []
        named: list[tuple[str, Decision]] = [(each["name"], each) for each in models]
        options, shown = request.options_of(CompareRequest), _last_few(named or [("", decided)])
        paint_coverage = partial(coverage_plot.plot, request=options, shown=shown)
        keys = [*_keys(shown), *coverage_plot.guides(options)]
        drawn["threshold"] = [_plot("Accuracy against coverage", coverage_plot.PANEL, paint_coverage, keys)]
    if "decision" in response:
        drawn.setdefault("calibration", []).extend(
            _net_benefit(request.options_of(DecisionRequest), response["decision"])
        )
    if "monitor" in response:
        paint = partial(monitor_plot.plot, request=request.options_of(MonitorRequest), response=response["monitor"])
        narrow, wide = _source(partial(paint, width=_SIDE)), _source(paint)
        drawn["monitor"] = [Plot("Each period, with its interval", narrow, wide)]
    return drawn


def _curves(request: ReportRequest, response: ReportResponse) -> Iterator[Plot]:
    options = request.options_of(CompareRequest)
    shown = _overlay(response)
    if not any(series.result["roc"] for series in shown.series):
        return
    chance = marks.guide_row("Chance")
    names = _keys(shown)
    left_out = " ".join(shown.notes)
    plot_roc = roc_plot.plot_range if roc_plot.has_narrow_range(options) else roc_plot.plot
    paint: Callable[[Axes], object] = partial(
        plot_roc, request=options, overlay=shown, curve_of=lambda part: part["roc"]
    )
    yield _plot(f"ROC curve. {left_out}".strip(". "), roc_plot.PANEL, paint, [*names, *roc_plot.guides(options)])
    # Each class and each arm has a level of chance of its own.
    level = response["pr"]["baseline"] if "pr" in response and response["task"] == "binary" else None
    paint = partial(pr_plot.plot, overlay=shown, curve_of=lambda part: part["pr"], baseline=level)
    yield _plot("Precision-recall curve", pr_plot.PANEL, paint, [*names, *[chance] * (level is not None)])
    if "gain" in response and response["gain"].get("curve"):
        own = _of_subject(request, response, response["gain"])
        yield _plot("Gain", gain_plot.PANEL, partial(gain_plot.plot, overlay=own), [*_keys(own), chance])


def _overlay(response: ReportResponse) -> Overlay[_Curves]:
    """The models, or else the classes, or else all rows. Of too many, the last models or the weakest classes."""
    if compared := response.get("compare"):
        return _last_few(
            [(each["name"], _Curves(roc=each.get("roc"), pr=each.get("pr"))) for each in compared["models"]]
        )
    if not (roc := response.get("roc")):
        return Overlay("", [])
    pr = response.get("pr")
    if "classes" not in roc:
        return _last_few([("", _Curves(roc=roc.get("curve"), pr=pr.get("curve") if pr else None))])
    classes = roc["classes"]
    prs = [each.get("curve") for each in pr["classes"]] if pr else [None] * len(classes)
    listed = [(each["label"], _Curves(roc=each.get("curve"), pr=own)) for each, own in zip(classes, prs, strict=True)]
    if len(listed) > _MOST_CURVES:
        listed = [listed[at] for at in np.argsort(np.array([each["auc"]["value"] for each in classes], float))[::-1]]
    return _last_few(listed, "weakest")


def _last_few(parts: Sequence[tuple[str, C]], which: str = "last") -> Overlay[C]:
    notes = [f"These are the {which} {_MOST_CURVES} of {len(parts):,}."] * (len(parts) > _MOST_CURVES)
    shown = [(name and wording.short_name(name, 40), part) for name, part in parts[-_MOST_CURVES:]]
    return Overlay("", [PlotSeries(*part, pen) for part, pen in zip(shown, PENS, strict=False)], notes)


def _keys(shown: Overlay[Node]) -> list[Row]:
    return [Row([series.name], series.pen) for series in shown.series if series.name]


def _net_benefit(request: DecisionRequest, result: DecisionResponse) -> Iterator[Plot]:
    models: list[tuple[str, decision_plot.Benefit]] = [(each["name"], each) for each in result.get("models", ())]
    shown = _last_few(models or [("", result)])
    if shown.series[0].result["curve"]:
        paint = partial(decision_plot.plot, request=request, shown=shown)
        yield _plot(
            "Net benefit of acting on it", decision_plot.PANEL, paint, [*_keys(shown), *decision_plot.guides(shown)]
        )


def _of_subject(request: ReportRequest, response: ReportResponse, section: C) -> Overlay[C]:
    """A section of one model, with the name and the pen that the model has among all."""
    if not (pair := Report(request, response).searched_pair):
        return Overlay("", [PlotSeries("", section, PENS[0])])
    names = [model["name"] for model in response["compare"]["models"]][-_MOST_CURVES:]
    return Overlay("", [PlotSeries(wording.short_name(pair[1], 40), section, PENS[names.index(pair[1])])])


def _plot(caption: str, panel: Panel, paint: Callable[[Axes], object], keys: Sequence[Row]) -> Plot:
    def on(sheet: Sheet) -> None:
        paint(sheet.panels(panel, side=_SIDE)[0])
        legend(sheet, [""], keys)

    return Plot(caption, _source(on))


def _source(paint: Callable[[Sheet], object]) -> str:
    with in_style():
        paint(sheet := Sheet())
        figure = sheet.cut()
    media_type, drawn = SVG, save(figure, SVG)
    if len(drawn) > _LARGEST_SVG:
        media_type, drawn = PNG, save(figure, PNG)
    return f"data:{media_type};base64,{b64encode(drawn).decode()}"
