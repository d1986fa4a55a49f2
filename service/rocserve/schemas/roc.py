"""What `/curves/roc` takes and returns."""

from typing import Annotated, ClassVar, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import (
    ConfidenceFields,
    CurveFields,
    GroupFields,
    MatrixFields,
    RangeFields,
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
    GapFields, TargetFields, RangeFields, GroupFields, CurveFields, MatrixFields, ConfidenceFields, Request
):
    """Labels and scores, for a ROC curve."""

    endpoint: ClassVar[str] = "/curves/roc"


class Ks(TypedDict):
    """The Kolmogorov-Smirnov statistic."""

    value: Annotated[Number | None, doc("The largest gap, in absolute value, between TPR and FPR.")]
    threshold: Annotated[Number | None, doc("Where that gap is.")]


class RocWithinGroups(GroupCounts):
    """The ROC area within groups."""

    auc: Annotated[Estimate, doc("The mean of the groups' areas; by their rows if `average` is `weighted`.")]


class RocResult(TypedDict):
    auc: Annotated[Estimate, AUC]
    partial_auc: NotRequired[Annotated[Estimate, doc("The raw area over `fpr_range` or `tpr_range`.")]]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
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
