"""What `/curves/calibration` takes and returns."""

from typing import Annotated, ClassVar, Literal, NotRequired

from typing_extensions import TypedDict

from rocserve.metrics import LOSSES
from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import (
    Bins,
    ConfidenceFields,
    MatrixFields,
    Request,
)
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
    """Labels and probabilities, for a reliability curve."""

    endpoint: ClassVar[str] = "/curves/calibration"
    target_metrics: ClassVar[tuple[str, ...]] = LOSSES
    averages_classes: ClassVar[bool] = False

    bins: Bins = 10
    """How many bins the probabilities are put in. A bin includes its upper edge."""
    binning: Binning = "uniform"
    """`uniform` bins are equally wide; `quantile` bins hold equal shares of the rows, as far as ties allow."""


class CalibrationCurve(TypedDict):
    """The bins that have rows, from the lowest probabilities to the highest."""

    mean_score: Annotated[Numbers, doc("The mean probability given.")]
    positive_rate: Annotated[Numbers, doc("The share of positives found.")]
    low: Annotated[NumbersOrNull, doc("The lower end of that share's interval.")]
    high: Annotated[NumbersOrNull, doc("The upper end of that share's interval.")]
    rows: Annotated[Wholes, doc("The rows in the bin, with `counts` expanded.")]


class CalibrationResult(TypedDict):
    brier: Annotated[Estimate, doc("The mean squared error of the probabilities.")]
    log_loss: Annotated[Estimate, doc("The mean negative log of the probability given to the truth.")]
    expected_calibration_error: Annotated[Number | None, doc("The mean gap between probability and outcome, by bin.")]
    curve: Annotated[CalibrationCurve | None, doc("The reliability curve; for multiclass, that of the top class.")]


class SmoothCurve(TypedDict):
    """The share of positives as a smooth function of the probability, with a pointwise band."""

    scores: Annotated[Numbers, doc("Evenly spaced probabilities, over the range that the rows cover.")]
    positive_rate: Annotated[Numbers, doc("The share of positives that is fitted at each.")]
    low: Annotated[NumbersOrNull, doc("The lower end of that share's interval.")]
    high: Annotated[NumbersOrNull, doc("The upper end of that share's interval.")]


class BinaryCalibration(TypedDict, total=False):
    slope: Annotated[Estimate, doc("Binary: 1 if calibrated; below 1, the probabilities are too extreme.")]
    intercept: Annotated[Estimate, doc("Binary: what the log odds lack, with the slope held at 1. 0 if calibrated.")]
    observed_expected: Annotated[Estimate, doc("Binary: the positives over the sum of the probabilities.")]
    calibration_error: Annotated[Estimate, doc("Binary: the root mean square gap, less what sampling adds to it.")]
    smooth_curve: Annotated[SmoothCurve | None, doc("Binary: the curve without bins; null if the rows are too few.")]


class CalibrationClass(OfClass, WithGaps, CalibrationResult):
    """The calibration results for one class."""


class CalibrationSegment(OfSegment, WithGaps, BinaryCalibration, CalibrationResult):
    """The calibration results for one segment."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]


class CalibrationResponse(Response, BinaryCalibration, CalibrationResult):
    """The calibration results for all rows."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[CalibrationSegment], BY_SEGMENT]]
