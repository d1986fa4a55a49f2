"""The evaluation endpoints: for each, what it takes, what it returns, and a request that works."""

from dataclasses import dataclass
from typing import Any

from rocserve import render
from rocserve.planning.plan import Plan
from rocserve.render.profile import Profile
from rocserve.reports import calibration, compare, gain, pr, roc, threshold
from rocserve.reports.nesting import Report, respond
from rocserve.schemas import requests, responses


@dataclass(frozen=True)
class Endpoint:
    path: str
    operation_id: str
    summary: str
    request: type[requests.Request]
    response: type
    report: Report
    example: dict[str, Any]

    @property
    def name(self) -> str:
        """The last word of the path. It names the function, the command, and the modules that render the answer."""
        return self.path.rpartition("/")[2]

    @property
    def media_types(self) -> tuple[str, ...]:
        """The forms that the answer can take, JSON first."""
        return render.media_types(self.name)

    def profile(self, plan: Plan) -> Profile | None:
        """What the picture shows beyond the answer, if anything."""
        return threshold.profile(plan) if self.name == "threshold" else None

    def answer(self, plan: Plan) -> dict[str, Any]:
        """The response to a planned request, in the shape of `response`."""
        return respond(plan, self.report)


_LABELS = [1, 1, 0, 1, 0, 0]
_SCORES = [0.9, 0.8, 0.7, 0.4, 0.3, 0.1]
_ROWS = {"labels": _LABELS, "scores": _SCORES}
_MODELS = [{"name": "old", "scores": [0.6, 0.2, 0.7, 0.4, 0.3, 0.1]}, {"name": "new", "scores": _SCORES}]

ENDPOINTS = (
    Endpoint(
        "/curves/roc",
        "rocCurve",
        "The ROC curve and its areas",
        requests.RocRequest,
        responses.RocResponse,
        roc.report,
        _ROWS,
    ),
    Endpoint(
        "/curves/pr",
        "prCurve",
        "The precision-recall curve and its areas",
        requests.PrRequest,
        responses.PrResponse,
        pr.report,
        _ROWS,
    ),
    Endpoint(
        "/metrics/threshold",
        "thresholdMetrics",
        "Confusion counts and metrics at a given or chosen threshold",
        requests.ThresholdRequest,
        responses.ThresholdResponse,
        threshold.report,
        {**_ROWS, "optimize": "f1"},
    ),
    Endpoint(
        "/compare",
        "compareModels",
        "Differences between models, and a verdict for a release gate",
        requests.CompareRequest,
        responses.CompareResponse,
        compare.report,
        {"labels": _LABELS, "models": _MODELS, "baseline": "old"},
    ),
    Endpoint(
        "/curves/calibration",
        "calibrationCurve",
        "How well probabilities match outcomes",
        requests.CalibrationRequest,
        responses.CalibrationResponse,
        calibration.report,
        {**_ROWS, "bins": 2},
    ),
    Endpoint(
        "/curves/gain",
        "gainCurve",
        "Cumulative gain, lift and the decile table",
        requests.GainRequest,
        responses.GainResponse,
        gain.report,
        {**_ROWS, "bins": 3},
    ),
)
