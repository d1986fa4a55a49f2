"""The request and the response of `/curves/roc`."""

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
    """For each of these false positive rates, adds the point with the highest TPR that does not exceed it."""
    at_tpr: Annotated[list[Rate], Field(min_length=1, max_length=100)] | None = None
    """For each of these true positive rates, adds the point with the lowest FPR that reaches it."""


class OperatingPoint(TypedDict):
    """An attainable point of the curve of all rows. Intervals account for the tuning; segments share the threshold."""

    rate: Annotated[Number, doc("The requested rate.")]
    threshold: Annotated[Number | None, doc("The threshold; null without a curve, or for an average over classes.")]
    tpr: Annotated[Estimate, doc("The true positive rate (sensitivity).")]
    fpr: Annotated[Estimate, doc("The false positive rate (1 - specificity).")]


class Ks(TypedDict):
    """The Kolmogorov-Smirnov statistic."""

    value: Annotated[Number | None, doc("The maximum of |TPR - FPR| over all thresholds.")]
    threshold: Annotated[Number | None, doc("The threshold that attains the maximum.")]


class RocWithinGroups(GroupCounts):
    """The ROC AUC within groups."""

    auc: Annotated[Estimate, doc("The mean of the groups' ROC AUCs; weighted by size if `average` is `weighted`.")]


class RocResult(WithErrorBound):
    auc: Annotated[Estimate, AUC]
    partial_auc: NotRequired[Annotated[Estimate, doc("The partial AUC over `fpr_range` or `tpr_range`, unscaled.")]]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    at_fpr: NotRequired[Annotated[list[OperatingPoint], doc("The point for each rate in `at_fpr`, in order.")]]
    at_tpr: NotRequired[Annotated[list[OperatingPoint], doc("The point for each rate in `at_tpr`, in order.")]]
    ks: NotRequired[Annotated[Ks, doc("The Kolmogorov-Smirnov statistic. An average over classes has none.")]]
    gini: Annotated[Number | None, doc("The Gini coefficient (Somers' D): 2 * AUC - 1.")]
    equal_error_rate: Annotated[Number | None, doc("The false positive rate where it equals the false negative rate.")]
    tied_pairs: Annotated[Number | None, doc("The fraction of positive-negative pairs with tied scores.")]
    curve: NotRequired[Annotated[RocCurve | None, CURVE]]
    within_groups: NotRequired[Annotated[RocWithinGroups, doc("With `groups`: the mean of the groups' ROC AUCs.")]]


class RocClass(OfClass, WithGaps, RocResult):
    """The ROC results for one class."""


class RocSegment(OfSegment, WithGaps, WithTargets, RocResult):
    """The ROC results for one segment."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]


class RocResponse(Response, WithTargets, RocResult):
    """The ROC results for all rows."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[RocSegment], BY_SEGMENT]]
