"""The plots of a report's page: one panel each, and without the estimates that its tables have."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from rocserve.endpoints.calibration import plot as calibration_plot
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.decision import plot as decision_plot
from rocserve.endpoints.decision.schema import DecisionRequest
from rocserve.endpoints.gain import plot as gain_plot
from rocserve.endpoints.monitor import plot as monitor_plot
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.endpoints.pr import plot as pr_plot
from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.roc import plot as roc_plot
from rocserve.endpoints.threshold import coverage_plot
from rocserve.render import PNG, SVG, wording
from rocserve.render.plots import marks
from rocserve.render.plots.overlay import C, Overlay, Series
from rocserve.render.plots.sheet import Panel, Sheet, in_style, save
from rocserve.render.plots.style import PENS
from rocserve.render.plots.table import Row, legend
from rocserve.render.presenter import Node
from rocserve.schemas.responses import Decision

# The side of a plot in inches, which is narrow enough for a phone.
_SIDE = 2.6
# A drawing that is larger is sent as pixels, whose size does not grow with the data.
_LARGEST_SVG = 120_000
_MOST_CURVES = len(PENS)


class Figure(NamedTuple):
    """A plot whose sources are data URLs. `wide` is the same, drawn for a screen that has the room."""

    chapter: str
    caption: str
    source: str
    wide: str = ""


def figures(report: Report) -> Iterator[Figure]:
    response, options = report.sections, report.request.options_of(CompareRequest)
    if report.pair or "roc" in response:
        yield from _of_ranking(report, options)
    if (calibrated := response.get("calibration")) and calibrated["curve"]:
        caption = "Calibration" + " of each row's top class" * (response["task"] == "multiclass")
        own, guides = _of_subject(report, calibrated), [marks.guide_row("Perfect calibration")]
        yield Figure("calibration", caption, _panel(calibration_plot.PANEL, calibration_plot.plot, own, guides))
    if (decided := response.get("threshold")) and decided.get("coverage_curve"):
        models = response["compare"]["models"] if report.pair else []
        shown: Overlay[Decision] = _last_few([(each["name"], each) for each in models] or [("", decided)])
        draw, guides = partial(coverage_plot.plot, request=options), coverage_plot.guides(options)
        yield Figure("threshold", "Accuracy against coverage", _panel(coverage_plot.PANEL, draw, shown, guides))
    if benefit := response.get("decision"):
        named: list[tuple[str, decision_plot.Benefit]] = [(each["name"], each) for each in benefit.get("models", ())]
        curves = _last_few(named or [("", benefit)])
        if curves.series[0].result["curve"]:
            plot = partial(decision_plot.plot, request=report.request.options_of(DecisionRequest))
            source = _panel(decision_plot.PANEL, plot, curves, decision_plot.guides(curves))
            yield Figure("calibration", "Net benefit of acting on it", source)
    if watched := response.get("monitor"):
        paint = partial(monitor_plot.plot, request=report.request.options_of(MonitorRequest), response=watched)
        narrow, wide = _data_url(partial(paint, width=_SIDE)), _data_url(paint)
        yield Figure("monitor", "Each period, with its interval", narrow, wide)


def _of_ranking(report: Report, options: CompareRequest) -> Iterator[Figure]:
    response, chance = report.sections, [marks.guide_row("Chance")]
    chapter, shown = "roc" if "roc" in response else "compare", _ranked(report, "roc")
    if not any(roc_plot.curve_of(series.result) for series in shown.series):
        return
    draw = partial(roc_plot.plot, request=options, enlarged=roc_plot.has_narrow_range(options))
    caption = ". ".join(["ROC curve", *shown.notes])
    yield Figure(chapter, caption, _panel(roc_plot.PANEL, draw, shown, roc_plot.guides(options)))
    if report.pair or "pr" in response:
        # Each class and each arm has a level of chance of its own.
        level = response["pr"]["baseline"] if "pr" in response and response["task"] == "binary" else None
        draw, guides = partial(pr_plot.plot, baseline=level), [] if level is None else chance
        yield Figure(chapter, "Precision-recall curve", _panel(pr_plot.PANEL, draw, _ranked(report, "pr"), guides))
    if (gain := response.get("gain")) and gain.get("curve"):
        yield Figure(chapter, "Gain", _panel(gain_plot.PANEL, gain_plot.plot, _of_subject(report, gain), chance))


def _ranked(report: Report, name: str) -> Overlay[Node]:
    """The models, or else a section's classes, or else all rows. Of too many classes, those with the lowest ROC AUC."""
    if report.pair:
        return _last_few([(model["name"], model) for model in report.sections["compare"]["models"]])
    if not (classes := report.by_name[name].get("classes")):
        return _last_few([("", report.by_name[name])])
    if len(classes) > _MOST_CURVES:
        areas = np.array([each["auc"]["value"] for each in report.sections["roc"]["classes"]], float)
        classes = [classes[at] for at in np.argsort(areas)[::-1]]
    return _last_few([(each["label"], each) for each in classes], "weakest")


def _last_few(parts: Sequence[tuple[str, C]], which: str = "last") -> Overlay[C]:
    notes = [f"These are the {which} {_MOST_CURVES} of {len(parts):,}"] * (len(parts) > _MOST_CURVES)
    shown = zip(parts[-_MOST_CURVES:], PENS, strict=False)
    return Overlay("", [Series(name and wording.short_name(name), part, pen) for (name, part), pen in shown], notes)


def _of_subject(report: Report, section: C) -> Overlay[C]:
    """A section of one model, with the name and the pen that the model has among all."""
    if not report.pair:
        return _last_few([("", section)])
    names = [model["name"] for model in report.sections["compare"]["models"]][-_MOST_CURVES:]
    return Overlay("", [Series(wording.short_name(report.pair[1]), section, PENS[names.index(report.pair[1])])], [])


def _panel(panel: Panel, draw: Callable[[Axes, Overlay[C]], object], shown: Overlay[C], guides: list[Row]) -> str:
    def paint(sheet: Sheet) -> None:
        draw(sheet.panels(panel, side=_SIDE)[0], shown)
        legend(sheet, [""], [*(Row([name], pen) for name, _, pen in shown.series if name), *guides])

    return _data_url(paint)


def _data_url(paint: Callable[[Sheet], object]) -> str:
    with in_style():
        paint(sheet := Sheet())
        figure = sheet.cut()
    media_type, drawn = SVG, save(figure, SVG)
    if len(drawn) > _LARGEST_SVG:
        media_type, drawn = PNG, save(figure, PNG)
    return f"data:{media_type};base64,{b64encode(drawn).decode()}"
