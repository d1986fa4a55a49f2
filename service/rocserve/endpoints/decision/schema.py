"""What `/curves/decision` takes and returns."""

from typing import Annotated, ClassVar, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number
from rocserve.schemas.requests import ConfidenceFields, Model, ModelFields, Request
from rocserve.schemas.responses import BY_SEGMENT, Numbers, NumbersOrNull, OfSegment, Response, doc

DEFAULT_THRESHOLDS = tuple(percent / 100 for percent in range(1, 100))

Risk = Annotated[Number, Field(ge=0, lt=1)]


class DecisionRequest(ModelFields, ConfidenceFields, LabellingFields, Request):
    """Binary labels and the probabilities of one model or several, for a decision curve."""

    endpoint: ClassVar[str] = "/curves/decision"

    thresholds: Annotated[list[Risk], Field(min_length=1, max_length=1000, fail_fast=True)] | None = None
    """The risks at which acting would be just worth it. By default 0.01 to 0.99, in steps of 0.01."""
    models: Annotated[list[Model], Field(min_length=2, fail_fast=True)] | None = None
    """In place of `scores`: several models, each scored on every row. One with `predictions` is a yes-or-no test."""


class AtThresholds(TypedDict):
    thresholds: Annotated[Numbers, doc("The distinct thresholds, from the lowest to the highest.")]
    low: Annotated[NumbersOrNull, doc("The lower end of the pointwise interval.")]
    high: Annotated[NumbersOrNull, doc("The upper end of the pointwise interval.")]


class DecisionCurve(AtThresholds):
    """What acting on the rows whose probability reaches each threshold gains, against acting on none."""

    net_benefit: Annotated[Numbers, doc("True positives per row, less false positives times the threshold's odds.")]
    treat_all: Annotated[Numbers, doc("The net benefit of acting on every row.")]


class DifferenceCurve(AtThresholds):
    """A model's net benefit minus the baseline's. At each threshold, the intervals of all such curves hold jointly."""

    difference: Annotated[Numbers, doc("The difference in net benefit.")]


_CURVE = doc("The curve; null if there is only one class and a `prevalence` is asked for.")


class DecisionModel(TypedDict):
    """One model's decision curve."""

    name: Annotated[str, doc("The model's name.")]
    curve: Annotated[DecisionCurve | None, _CURVE]


class DecisionComparison(TypedDict):
    """Two models' net benefits, compared row by row."""

    model: Annotated[str, doc("The name of the model that is judged.")]
    baseline: Annotated[str, doc("The name of the model that it is compared with.")]
    curve: Annotated[DifferenceCurve | None, _CURVE]


class DecisionResult(TypedDict, total=False):
    curve: Annotated[DecisionCurve | None, _CURVE]
    models: Annotated[list[DecisionModel], doc("With `models`, in place of `curve`: that of each, in order.")]
    comparisons: Annotated[list[DecisionComparison], doc("With `models`: their differences from the baseline.")]


class DecisionSegment(OfSegment, DecisionResult):
    """The decision curves of one segment."""


class DecisionResponse(Response, DecisionResult):
    """The decision curves of all rows."""

    segments: NotRequired[Annotated[list[DecisionSegment], BY_SEGMENT]]
