"""What `/curves/roc` takes and returns."""

from typing import Annotated, ClassVar, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.schemas.binned import BinnedFields, WithErrorBound
from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import (
    ConfidenceFields,
    CurveFields,
    GroupFields,
    MatrixFields,
    RangeFields,
    Rate,
    Request,
    TargetFields,
)
from rocserve.schemas.responses import (
    AUC,
    BY_CLASS,
    BY_SEGMENT,
    CURVE,
    STANDARDIZED,
    Estimate,
    GroupCounts,
    OfClass,
    OfSegment,
    Response,
    RocCurve,
    WithTargets,
    doc,
)


class RocRequest(
    BinnedFields,
    GapFields,
    TargetFields,
    RangeFields,
    GroupFields,
    CurveFields,
    MatrixFields,
    ConfidenceFields,
    LabellingFields,
    Request,
):
    """Labels and scores, for a ROC curve."""

    endpoint: ClassVar[str] = "/curves/roc"
    target_metrics: ClassVar[tuple[str, ...]] = ("auc", "partial_auc_standardized")

    at_fpr: Annotated[list[Rate], Field(min_length=1, max_length=100)] | None = None
    """For each of these false positive rates, adds the point with most TPR that stays within it."""
    at_tpr: Annotated[list[Rate], Field(min_length=1, max_length=100)] | None = None
    """For each of these true positive rates, adds the point with least FPR that reaches it."""


class OperatingPoint(TypedDict):
    """A real point of the curve of all rows, with intervals that allow for its choice. Segments go by its threshold."""

    rate: Annotated[Number, doc("The rate that was asked for.")]
    threshold: Annotated[Number | None, doc("Null without a curve, and in an average, whose classes have their own.")]
    tpr: Annotated[Estimate, doc("The share of positives flagged.")]
    fpr: Annotated[Estimate, doc("The share of negatives flagged.")]


class Ks(TypedDict):
    """The Kolmogorov-Smirnov statistic."""

    value: Annotated[Number | None, doc("The largest gap, in absolute value, between TPR and FPR.")]
    threshold: Annotated[Number | None, doc("Where that gap is.")]


class RocWithinGroups(GroupCounts):
    """The ROC AUC within groups."""

    auc: Annotated[Estimate, doc("The mean of the groups' areas; by their rows if `average` is `weighted`.")]


class RocResult(WithErrorBound):
    auc: Annotated[Estimate, AUC]
    partial_auc: NotRequired[Annotated[Estimate, doc("The raw area over `fpr_range` or `tpr_range`.")]]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    at_fpr: NotRequired[Annotated[list[OperatingPoint], doc("The point for each rate in `at_fpr`, in order.")]]
    at_tpr: NotRequired[Annotated[list[OperatingPoint], doc("The point for each rate in `at_tpr`, in order.")]]
    ks: NotRequired[Annotated[Ks, doc("The largest gap between TPR and FPR. An average has none.")]]
    gini: Annotated[Number | None, doc("Twice the area, minus 1.")]
    equal_error_rate: Annotated[Number | None, doc("The rate at which FPR and FNR are equal.")]
    tied_pairs: Annotated[Number | None, doc("The share of positive-negative pairs with equal scores.")]
    curve: NotRequired[Annotated[RocCurve | None, CURVE]]
    within_groups: NotRequired[Annotated[RocWithinGroups, doc("With `groups`: the mean area within them.")]]


class RocClass(OfClass, WithGaps, RocResult):
    """The ROC results for one class."""


class RocSegment(OfSegment, WithGaps, WithTargets, RocResult):
    """The ROC results for one segment."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]


class RocResponse(Response, WithTargets, RocResult):
    """The ROC results for all rows."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[RocSegment], BY_SEGMENT]]
