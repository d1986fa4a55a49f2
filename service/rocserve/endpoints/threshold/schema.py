"""The request and the response of `/metrics/threshold`."""

from typing import Annotated, ClassVar, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.metrics import DIRECTED, THRESHOLD_METRICS
from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import (
    DecisionFields,
    MatrixFields,
    PredictionFields,
    RankingFields,
    Request,
    TargetFields,
)
from rocserve.schemas.responses import (
    BY_CLASS,
    BY_SEGMENT,
    Decision,
    Example,
    Numbers,
    NumbersOrNull,
    OfClass,
    OfSegment,
    Response,
    WithTargets,
    doc,
)


class ThresholdRequest(
    GapFields, TargetFields, DecisionFields, RankingFields, MatrixFields, PredictionFields, LabellingFields, Request
):
    """Labels with scores or predictions, and a threshold or a rule for tuning one."""

    endpoint: ClassVar[str] = "/metrics/threshold"
    target_metrics: ClassVar[tuple[str, ...]] = tuple(name for name in THRESHOLD_METRICS if name in DIRECTED)

    thresholds: Annotated[list[Number], Field(min_length=1, fail_fast=True)] | None = None
    """In place of `threshold`, with `label_matrix`: one threshold per class."""
    threshold_sweep: Annotated[list[Number], Field(min_length=1, fail_fast=True)] | None = None
    """Adds the counts and the main metrics at each of these thresholds."""
    max_points: Annotated[Whole, Field(ge=0)] = 1000
    """The most points in `coverage_curve`; 0 leaves it out."""

    @property
    def has_threshold_option(self) -> bool:
        return super().has_threshold_option or bool(self.thresholds or self.threshold_sweep)


class ThresholdSweep(TypedDict):
    """The confusion counts and the main metrics at each threshold, in the order of the request."""

    thresholds: Annotated[Numbers, doc("The thresholds.")]
    tp: Annotated[Numbers, doc("True positives.")]
    fp: Annotated[Numbers, doc("False positives.")]
    fn: Annotated[Numbers, doc("False negatives.")]
    tn: Annotated[Numbers, doc("True negatives.")]
    precision: Annotated[NumbersOrNull, doc("Precision; null where no row is predicted positive.")]
    recall: Annotated[NumbersOrNull, doc("Recall; null if there are no positives.")]
    fpr: Annotated[NumbersOrNull, doc("The false positive rate; null if there are no negatives.")]
    f1: Annotated[NumbersOrNull, doc("F1; null where no row is positive or predicted positive.")]


class ThresholdResult(Decision):
    threshold_sweep: NotRequired[Annotated[ThresholdSweep, doc("The results at each requested threshold.")]]


class ThresholdClass(OfClass, WithGaps, ThresholdResult):
    """The threshold results for one class."""


class ThresholdSegment(OfSegment, WithGaps, WithTargets, ThresholdResult):
    """The threshold results for one segment."""

    classes: NotRequired[Annotated[list[ThresholdClass], BY_CLASS]]


class ThresholdResponse(Response, WithTargets, ThresholdResult):
    """The threshold results for all rows."""

    examples: NotRequired[Annotated[list[Example], doc("With `examples`: the most confident errors.")]]
    classes: NotRequired[Annotated[list[ThresholdClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[ThresholdSegment], BY_SEGMENT]]
