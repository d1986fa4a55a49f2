"""Gaps between segments: what asks for them, and what they are in an answer."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.columns import Name
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import Fields
from rocserve.schemas.responses import Estimate, doc


class GapFields(Fields):
    gaps: bool = False
    """Give each segment its figures minus those of a reference: by default, the rest of the rows."""
    references: dict[str, Name] | None = None
    """For a column of segments, the one that its gaps are taken from. A number stands for the range that holds it."""


class Gap(Estimate):
    """A segment's figure minus its reference's. The interval holds jointly over all gaps of this metric."""

    reference: Annotated[Number | None, doc("The reference's figure.")]
    p_value: Annotated[Number | None, doc("Two-sided, for a true gap of 0, with the interval's allowances.")]
    adjusted_p_value: Annotated[Number | None, doc("Holm's, across all gaps of this metric.")]
    ratio: NotRequired[Annotated[Estimate, doc("For a rate: the segment's over the reference's, likewise joint.")]]


class Gaps(TypedDict, total=False):
    """The gaps of the endpoint's own figures."""

    auc: Annotated[Gap, doc("In ROC AUC. The rest's is the mean area within the column's other segments.")]
    average_precision: Annotated[Gap, doc("Likewise, with every segment at the share of positives of all rows.")]
    brier: Annotated[Gap, doc("In Brier score.")]
    log_loss: Annotated[Gap, doc("In log loss.")]
    slope: Annotated[Gap, doc("Binary: in calibration slope. The rest's is the mean within the other segments.")]
    intercept: Annotated[Gap, doc("Likewise in the intercept. Above 0, the same probability means more risk here.")]
    flagged_rate: Annotated[Gap, doc("In the share of rows flagged: the selection rate.")]
    recall: Annotated[Gap, doc("In recall.")]
    fpr: Annotated[Gap, doc("In false positive rate.")]
    precision: Annotated[Gap, doc("In precision.")]
    accuracy: Annotated[Gap, doc("In accuracy.")]


class WithGaps(TypedDict):
    gaps: NotRequired[Annotated[Gaps, doc("With `gaps`, in a segment that is not itself the reference.")]]
