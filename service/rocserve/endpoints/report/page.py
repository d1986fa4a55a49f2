"""The report as one self-contained HTML page: the findings, then each chapter's tables and plots."""

import numpy as np

from rocserve.endpoints.report.findings.finding import Report
from rocserve.endpoints.report.plot import figures
from rocserve.endpoints.report.record import sentences
from rocserve.endpoints.report.schema import ReportRequest, ReportResponse
from rocserve.endpoints.report.summary import chapters
from rocserve.render import to_json, wording
from rocserve.render.html import STYLE
from rocserve.render.html.templates import TEMPLATES
from rocserve.render.presenter import common
from rocserve.render.text import introduction, tables

_CHAPTERS = {"pr": "roc", "gain": "roc", "decision": "calibration", "baseline_calibration": "calibration"}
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
    report = Report(request, response)
    findings = [(each["message"], _tone(each["code"]), _chapter_of(each["pointer"])) for each in response["findings"]]
    return TEMPLATES.get_template("report.html").render(
        style=STYLE,
        title=_title(response),
        introduction=[*introduction(request, common(response)), *sentences(request, response)],
        findings=findings,
        chapters=chapters(report),
        figures=list(figures(report)),
        stops=_stops(response),
    )


def _chapter_of(pointer: str) -> str:
    """The name of the chapter that shows what a finding points at."""
    _, section, member, *_ = f"{pointer}/".split("/")
    return member if member in tables.PART_HEADERS and section != "compare" else _CHAPTERS.get(section, section)


def _title(response: ReportResponse) -> str:
    if compared := response.get("compare"):
        names = [model["name"] for model in compared["models"]]
    else:
        names = response.get("columns_used", {}).get("scores", [])
    models = " and ".join(map(wording.short_name, names)) if len(names) <= 3 else f"{len(names):,} models"
    files = response.get("files", ())
    return f"Evaluation of {models or 'a classifier'}" + (f" on {wording.short_name(files[0])}" if files else "")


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
