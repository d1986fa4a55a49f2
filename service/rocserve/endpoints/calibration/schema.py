"""The request and the response of `/curves/calibration`."""

from typing import Annotated, ClassVar, Literal, NotRequired

from typing_extensions import TypedDict

from rocserve.metrics import LOSSES
from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import Bins, ConfidenceFields, MatrixFields, Request
from rocserve.schemas.responses import (
    BY_CLASS,
    BY_SEGMENT,
    Estimate,
    Numbers,
    NumbersOrNull,
    OfClass,
    OfSegment,
    Response,
    Wholes,
    doc,
)

Binning = Literal["uniform", "quantile"]


class CalibrationRequest(GapFields, MatrixFields, ConfidenceFields, LabellingFields, Request):
    """Labels and probabilities, for a calibration curve (reliability diagram)."""

    endpoint: ClassVar[str] = "/curves/calibration"
    target_metrics: ClassVar[tuple[str, ...]] = LOSSES
    averages_classes: ClassVar[bool] = False

    bins: Bins = 10
    """The number of probability bins. A bin includes its upper edge."""
    binning: Binning = "uniform"
    """`uniform` bins have equal widths; `quantile` bins hold equal fractions of the rows, as far as ties allow."""


class CalibrationCurve(TypedDict):
    """The non-empty bins, in ascending order of probability."""

    mean_score: Annotated[Numbers, doc("The mean predicted probability.")]
    positive_rate: Annotated[Numbers, doc("The observed fraction of positives.")]
    low: Annotated[NumbersOrNull, doc("The lower confidence limit of `positive_rate`.")]
    high: Annotated[NumbersOrNull, doc("The upper confidence limit of `positive_rate`.")]
    rows: Annotated[Wholes, doc("The number of rows in the bin, with `counts` expanded.")]


class CalibrationResult(TypedDict):
    brier: Annotated[Estimate, doc("The Brier score: the mean squared error of the probabilities.")]
    log_loss: Annotated[Estimate, doc("Cross-entropy: the mean negative log probability of the true class.")]
    expected_calibration_error: Annotated[Number | None, doc("ECE: the weighted mean of |positive_rate - mean_score|.")]
    curve: Annotated[CalibrationCurve | None, doc("The calibration curve; for multiclass, that of the top label.")]


class SmoothCurve(TypedDict):
    """A flexible calibration curve, from a logistic regression on a spline, with a pointwise confidence band."""

    scores: Annotated[Numbers, doc("Evenly spaced probabilities, over the range that the rows cover.")]
    positive_rate: Annotated[Numbers, doc("The fitted fraction of positives at each probability.")]
    low: Annotated[NumbersOrNull, doc("The lower confidence limit of `positive_rate`.")]
    high: Annotated[NumbersOrNull, doc("The upper confidence limit of `positive_rate`.")]


class BinaryCalibration(TypedDict, total=False):
    slope: Annotated[Estimate, doc("Binary: the calibration slope. Ideally 1; below 1 means overconfident.")]
    intercept: Annotated[Estimate, doc("Binary: the calibration intercept, with the slope fixed at 1. Ideally 0.")]
    observed_expected: Annotated[Estimate, doc("Binary: the O/E ratio, positives / sum of probabilities. Ideally 1.")]
    calibration_error: Annotated[Estimate, doc("Binary: the debiased root mean square calibration error.")]
    smooth_curve: Annotated[SmoothCurve | None, doc("Binary: a spline-based curve; null if there are too few rows.")]


class CalibrationClass(OfClass, WithGaps, CalibrationResult):
    """The calibration results for one class."""


class CalibrationSegment(OfSegment, WithGaps, BinaryCalibration, CalibrationResult):
    """The calibration results for one segment."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]


class CalibrationResponse(Response, BinaryCalibration, CalibrationResult):
    """The calibration results for all rows."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[CalibrationSegment], BY_SEGMENT]]
