"""The request and the response of `/curves/decision`."""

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
    """The threshold probabilities: risks at which treating is just worthwhile. By default 0.01, 0.02, ..., 0.99."""
    models: Annotated[list[Model], Field(min_length=2, fail_fast=True)] | None = None
    """In place of `scores`: several models, each scored on every row. One with `predictions` is a binary test."""


class AtThresholds(TypedDict):
    thresholds: Annotated[Numbers, doc("The distinct thresholds, in ascending order.")]
    low: Annotated[NumbersOrNull, doc("The lower limit of the pointwise confidence interval.")]
    high: Annotated[NumbersOrNull, doc("The upper limit of the pointwise confidence interval.")]


class DecisionCurve(AtThresholds):
    """The net benefit of treating the rows whose probability reaches each threshold, relative to treating none."""

    net_benefit: Annotated[Numbers, doc("The net benefit at threshold t: (tp - fp * t / (1 - t)) / n.")]
    treat_all: Annotated[Numbers, doc("The net benefit of treating every row.")]


class DifferenceCurve(AtThresholds):
    """A model's net benefit minus the baseline's. Intervals are pointwise, and Bonferroni-adjusted across curves."""

    difference: Annotated[Numbers, doc("The difference in net benefit.")]


_CURVE = doc("The curve; null if there is only one class and a `prevalence` is stated.")


class DecisionModel(TypedDict):
    """One model's decision curve."""

    name: Annotated[str, doc("The model's name.")]
    curve: Annotated[DecisionCurve | None, _CURVE]


class DecisionComparison(TypedDict):
    """A paired comparison of two models' net benefits."""

    model: Annotated[str, doc("The name of the candidate model.")]
    baseline: Annotated[str, doc("The name of the model that it is compared with.")]
    curve: Annotated[DifferenceCurve | None, _CURVE]


class DecisionResult(TypedDict, total=False):
    curve: Annotated[DecisionCurve | None, _CURVE]
    models: Annotated[list[DecisionModel], doc("With `models`, in place of `curve`: each model's curve, in order.")]
    comparisons: Annotated[list[DecisionComparison], doc("With `models`: their differences from the baseline.")]


class DecisionSegment(OfSegment, DecisionResult):
    """The decision curves of one segment."""


class DecisionResponse(Response, DecisionResult):
    """The decision curves of all rows."""

    segments: NotRequired[Annotated[list[DecisionSegment], BY_SEGMENT]]
