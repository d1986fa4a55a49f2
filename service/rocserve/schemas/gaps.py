"""The request and response fields for gaps, which are differences in a metric between segments."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.columns import Name
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import Estimate, doc


class GapFields(Fields):
    gaps: bool = False
    """Adds each segment's difference from a reference, which by default is the rest of the rows."""
    references: dict[str, Name] | None = None
    """The reference segment for each named column. For a numeric column, a number selects the bin that holds it."""


class Gap(Estimate):
    """A segment's metric minus its reference's. The interval is Bonferroni-adjusted across this metric's gaps."""

    reference: Annotated[Number | None, doc("The reference's value of the metric.")]
    p_value: Annotated[Number | None, doc("Two-sided, against a gap of 0; consistent with the interval.")]
    adjusted_p_value: Annotated[Number | None, doc("Holm-adjusted across this metric's gaps.")]
    ratio: NotRequired[Annotated[Estimate, doc("For a rate: segment / reference, also Bonferroni-adjusted.")]]


class Gaps(TypedDict, total=False):
    """A segment's gap in each of the endpoint's metrics."""

    auc: Annotated[Gap, doc("In ROC AUC. The default reference is the mean AUC of the column's other segments.")]
    average_precision: Annotated[Gap, doc("In average precision, with every segment at the overall prevalence.")]
    brier: Annotated[Gap, doc("In Brier score.")]
    log_loss: Annotated[Gap, doc("In log loss.")]
    slope: Annotated[Gap, doc("Binary: in calibration slope. The default reference is the other segments' mean.")]
    intercept: Annotated[
        Gap, doc("Binary: in calibration intercept. Above 0, the same probability means more risk here.")
    ]
    flagged_rate: Annotated[Gap, doc("In the fraction of rows predicted positive: the selection rate.")]
    recall: Annotated[Gap, doc("In recall.")]
    fpr: Annotated[Gap, doc("In false positive rate.")]
    precision: Annotated[Gap, doc("In precision.")]
    accuracy: Annotated[Gap, doc("In accuracy.")]


class WithGaps(TypedDict):
    gaps: NotRequired[Annotated[Gaps, doc("With `gaps`, in a segment that is not itself the reference.")]]
