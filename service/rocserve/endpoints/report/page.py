"""The report as one page that loads nothing: the findings, then each chapter's tables and plots."""

import numpy as np

from rocserve.endpoints.report.evidence import chapter_of, chapters
from rocserve.endpoints.report.plots import plots
from rocserve.endpoints.report.record import sentences
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.render import to_json, wording
from rocserve.render.html import STYLE
from rocserve.render.html.templates import TEMPLATES
from rocserve.render.text import introduction

_MOST_STOPS = 2000
_TONES = {
    "good": {"better", "non_inferior", "target_met", "no_alarm"},
    "plain": {"ranking", "at_threshold", "accuracy", "calibrated", "net_benefit"},
    "bad": {
        *("one_class", "worse_than_chance", "worse", "target_missed", "degraded", "missing"),
        *("regressed_class", "regressed_slice", "weak_slice"),
    },
}


def page(request: ReportRequest, response: ReportResponse) -> str:
    listed = chapters(request, response)
    names = {chapter.name for chapter in listed}
    return TEMPLATES.get_template("report.html").render(
        style=STYLE,
        title=_title(response),
        introduction=[*introduction(request, response), *sentences(request, response)],
        findings=[
            (each["message"], _tone(each["code"]), name if (name := chapter_of(each["pointer"])) in names else None)
            for each in response["findings"]
        ],
        chapters=listed,
        plots=plots(request, response),
        stops=_stops(response),
    )


def _title(response: ReportResponse) -> str:
    if compared := response.get("compare"):
        names = [model["name"] for model in compared["models"]]
    else:
        names = response.get("columns_used", {}).get("scores", [])
    models = (
        " and ".join(wording.short_name(name, 40) for name in names) if len(names) <= 3 else f"{len(names):,} models"
    )
    files = response.get("files", ())
    return f"Evaluation of {models or 'a classifier'}" + (f" on {wording.short_name(files[0], 40)}" if files else "")


def _tone(code: str) -> str:
    return next((tone for tone, codes in _TONES.items() if code in codes), "caution")


def _stops(response: ReportResponse) -> str | None:
    """For the slider of the page at `/`: real thresholds, strictest first, and the counts at each, as JSON."""
    curve, decided = response["roc"].get("curve") if "roc" in response else None, response.get("threshold")
    if not curve or not decided or response["task"] != "binary":
        return None
    data, last = response["roc"]["data"], len(curve["thresholds"]) - 1
    # The first point predicts no positive, and has no threshold.
    kept = np.linspace(1, last, min(last, _MOST_STOPS)).round().astype(np.intp)
    used = decided["threshold"]
    stops = {
        "thresholds": curve["thresholds"][kept],
        "texts": list(map(wording.threshold, curve["thresholds"][kept].tolist())),
        "tp": (curve["tpr"][kept] * (data["positives"] or 0)).round(6),
        "fp": (curve["fpr"][kept] * (data["negatives"] or 0)).round(6),
        "reported": {"text": "none" if used is None else wording.threshold(used), **(decided["confusion"] or {})},
    }
    return to_json(stops).decode()
