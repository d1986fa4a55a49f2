"""The evaluation endpoints: for each, what it takes, what it returns, and a request that works."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rocserve import render
from rocserve.evaluation import calibration, compare, gain, monitor, net_benefit, pr, roc, slices, threshold
from rocserve.evaluation.figures import Figures, Profile
from rocserve.planning.plan import Plan
from rocserve.render.answer import answer_of
from rocserve.schemas.calibration import CalibrationRequest, CalibrationResponse
from rocserve.schemas.compare import CompareRequest, CompareResponse
from rocserve.schemas.decision import DecisionRequest, DecisionResponse
from rocserve.schemas.description import ColumnsRequest, ColumnsResponse
from rocserve.schemas.gain import GainRequest, GainResponse
from rocserve.schemas.monitor import MonitorRequest, MonitorResponse
from rocserve.schemas.pr import PrRequest, PrResponse
from rocserve.schemas.report import ReportRequest, ReportResponse
from rocserve.schemas.requests import Fields
from rocserve.schemas.roc import RocRequest, RocResponse
from rocserve.schemas.slices import SlicesRequest, SlicesResponse
from rocserve.schemas.threshold import ThresholdRequest, ThresholdResponse


@dataclass(frozen=True)
class Endpoint:
    path: str
    operation_id: str
    summary: str
    request: type[Fields]
    response: type
    evaluate: Callable[[Plan], Figures[Any]] | None
    """None where reading is all there is to do, and for the report, whose sections are other endpoints' answers."""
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
        assert self.evaluate
        return answer_of(self.evaluate(plan))


_LABELS = [1, 1, 0, 1, 0, 0]
_SCORES = [0.9, 0.8, 0.7, 0.4, 0.3, 0.1]
_ROWS = {"labels": _LABELS, "scores": _SCORES}
_MODELS = [{"name": "old", "scores": [0.6, 0.2, 0.7, 0.4, 0.3, 0.1]}, {"name": "new", "scores": _SCORES}]

ENDPOINTS = (
    Endpoint(
        "/curves/roc",
        "rocCurve",
        "The ROC curve and its areas",
        RocRequest,
        RocResponse,
        roc.evaluate,
        _ROWS,
    ),
    Endpoint(
        "/curves/pr",
        "prCurve",
        "The precision-recall curve and its areas",
        PrRequest,
        PrResponse,
        pr.evaluate,
        _ROWS,
    ),
    Endpoint(
        "/metrics/threshold",
        "thresholdMetrics",
        "Confusion counts and metrics at a given or chosen threshold",
        ThresholdRequest,
        ThresholdResponse,
        threshold.evaluate,
        {**_ROWS, "optimize": "f1"},
    ),
    Endpoint(
        "/compare",
        "compareModels",
        "Differences between models, and a verdict for a release gate",
        CompareRequest,
        CompareResponse,
        compare.evaluate,
        {"labels": _LABELS, "models": _MODELS, "baseline": "old"},
    ),
    Endpoint(
        "/curves/calibration",
        "calibrationCurve",
        "How well probabilities match outcomes",
        CalibrationRequest,
        CalibrationResponse,
        calibration.evaluate,
        {**_ROWS, "bins": 2},
    ),
    Endpoint(
        "/curves/decision",
        "decisionCurve",
        "Net benefit by threshold, against treating all or none",
        DecisionRequest,
        DecisionResponse,
        net_benefit.evaluate,
        {**_ROWS, "thresholds": [0.2, 0.5]},
    ),
    Endpoint(
        "/curves/gain",
        "gainCurve",
        "Cumulative gain, lift and the decile table",
        GainRequest,
        GainResponse,
        gain.evaluate,
        {**_ROWS, "bins": 3},
    ),
    Endpoint(
        "/report",
        "report",
        "Findings in plain words, and the answer of every endpoint that applies",
        ReportRequest,
        ReportResponse,
        None,
        _ROWS,
    ),
    Endpoint(
        "/monitor",
        "monitorPeriods",
        "Each period against a reference, with alarms of degradation and drift",
        MonitorRequest,
        MonitorResponse,
        monitor.evaluate,
        {**_ROWS, "times": ["2026-03-01", "2026-03-02"] * 3, "reference_until": "2026-03-02"},
    ),
    Endpoint(
        "/slices",
        "findSlices",
        "The groups of rows where a model is weak, or falls behind another",
        SlicesRequest,
        SlicesResponse,
        slices.evaluate,
        {
            "labels": [1, 1, 0, 0] * 2,
            "scores": [0.8, 0.2] * 4,
            "counts": [180, 20, 100, 900, 80, 120, 100, 900],
            "segments": {"device": ["phone"] * 4 + ["tablet"] * 4},
        },
    ),
    Endpoint(
        "/columns",
        "describeColumns",
        "What a table holds: each column's type, nulls and values",
        ColumnsRequest,
        ColumnsResponse,
        None,
        {"label": _LABELS, "score": _SCORES},
    ),
)
