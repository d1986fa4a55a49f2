"""The request and the response of `/curves/pr`."""

from typing import Annotated, ClassVar, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.metrics import AT_K
from rocserve.schemas.binned import BinnedFields, WithErrorBound
from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import (
    ConfidenceFields,
    CurveFields,
    MatrixFields,
    Prevalence,
    Request,
    TargetFields,
    TopKFields,
)
from rocserve.schemas.responses import (
    AUC_INTEGRAL,
    AVERAGE_PRECISION,
    BY_CLASS,
    BY_SEGMENT,
    CURVE,
    Estimate,
    GroupCounts,
    Numbers,
    NumbersOrNull,
    OfClass,
    OfSegment,
    PrCurve,
    Response,
    TopK,
    WithTargets,
    doc,
)


class PrRequest(
    BinnedFields,
    GapFields,
    TargetFields,
    TopKFields,
    CurveFields,
    MatrixFields,
    ConfidenceFields,
    LabellingFields,
    Request,
):
    """Labels and scores, for a precision-recall curve."""

    endpoint: ClassVar[str] = "/curves/pr"
    target_metrics: ClassVar[tuple[str, ...]] = ("average_precision", *AT_K)

    prevalence_sweep: Annotated[list[Prevalence], Field(min_length=1, max_length=1000)] | None = None
    """Adds average precision and `auc_integral` at each of these prevalences. For binary problems."""


class PrWithinGroups(GroupCounts, TopK):
    """Average precision and the metrics at `k`, each computed within groups and then averaged."""

    average_precision: Annotated[Estimate, doc("The mean over groups; weighted by size if `average` is `weighted`.")]


class PrevalenceSweep(TypedDict):
    """The areas under the precision-recall curve at other prevalences."""

    prevalence: Annotated[Numbers, doc("The prevalences, in the order of the request.")]
    average_precision: Annotated[NumbersOrNull, AVERAGE_PRECISION]
    auc_integral: Annotated[NumbersOrNull, AUC_INTEGRAL]


class PrResult(WithErrorBound):
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    auc_integral: Annotated[Number | None, AUC_INTEGRAL]
    auc_trapezoid: Annotated[
        Number | None, doc("The area by the trapezoidal rule, from recall 0 and precision 1. Biased.")
    ]
    baseline: Annotated[Number | None, doc("The precision of a random classifier, which is the prevalence.")]
    curve: NotRequired[Annotated[PrCurve | None, CURVE]]
    prevalence_sweep: NotRequired[Annotated[PrevalenceSweep, doc("The areas at each requested prevalence.")]]
    within_groups: NotRequired[Annotated[PrWithinGroups, doc("With `groups`: the mean of the groups' metrics.")]]


class PrClass(OfClass, WithGaps, PrResult):
    """The precision-recall results for one class."""


class PrSegment(OfSegment, WithGaps, WithTargets, PrResult):
    """The precision-recall results for one segment."""

    classes: NotRequired[Annotated[list[PrClass], BY_CLASS]]


class PrResponse(Response, WithTargets, PrResult):
    """The precision-recall results for all rows."""

    classes: NotRequired[Annotated[list[PrClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[PrSegment], BY_SEGMENT]]
