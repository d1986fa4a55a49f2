"""The request and the response of `/curves/gain`."""

from typing import Annotated, ClassVar, NotRequired

from typing_extensions import TypedDict

from rocserve.schemas.gaps import GapFields, WithGaps
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.requests import Bins, ConfidenceFields, CurveFields, Request
from rocserve.schemas.responses import BY_SEGMENT, CURVE, Curve, Numbers, OfSegment, Response, doc


class GainRequest(GapFields, CurveFields, ConfidenceFields, LabellingFields, Request):
    """Binary labels and scores, for gain and lift."""

    endpoint: ClassVar[str] = "/curves/gain"

    bins: Bins = 10
    """The number of equal-sized groups of rows in `quantiles`. 10 gives the decile table."""


class GainPoints(TypedDict):
    flagged_rate: Annotated[Numbers, doc("The fraction of all rows that are predicted positive.")]
    gain: Annotated[Numbers, doc("The cumulative gain: the fraction of positives captured, which is recall.")]
    lift: Annotated[Numbers, doc("The cumulative lift: `gain` / `flagged_rate`. Random selection has 1.")]


class GainCurve(Curve, GainPoints):
    """Attainable operating points, from the strictest threshold to the loosest."""


class Quantiles(GainPoints):
    """The first operating point that reaches each quantile of the rows."""

    thresholds: Annotated[Numbers, doc("Each point's threshold.")]


class GainResult(TypedDict):
    curve: NotRequired[Annotated[GainCurve | None, CURVE]]
    quantiles: Annotated[Quantiles | None, doc("The decile table, with `bins` rows; null if there is one class.")]


class GainSegment(OfSegment, WithGaps, GainResult):
    """Gain and lift for one segment."""


class GainResponse(Response, GainResult):
    """Gain and lift for all rows."""

    segments: NotRequired[Annotated[list[GainSegment], BY_SEGMENT]]
