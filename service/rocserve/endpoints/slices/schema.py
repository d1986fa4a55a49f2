"""The request and the response of `/slices`."""

from typing import Annotated, ClassVar, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.schemas.columns import Name
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import (
    AbstainFields,
    Bins,
    Direction,
    DirectionFields,
    MatrixFields,
    Model,
    ModelFields,
    Request,
)
from rocserve.schemas.responses import Condition, Estimate, Response, WithData, doc


class SlicesRequest(ModelFields, DirectionFields, MatrixFields, AbstainFields, Request):
    """Labels, the output of one model or of two, and the columns to search for slices."""

    endpoint: ClassVar[str] = "/slices"
    searches_other_columns: ClassVar[bool] = True

    segment_bins: Bins = 8
    """How many ranges a numeric column is cut into. Each is searched, and so is each run of them from either end."""
    models: Annotated[list[Model], Field(min_length=2, max_length=2, fail_fast=True)] | None = None
    """In place of `scores`: two models on the same rows, to find where the challenger has regressed or is weak."""
    baseline: Name | None = None
    """The one of `models` that the other is compared with. By default the first."""
    directions: Annotated[list[Direction], Field(min_length=2, max_length=2)] | None = None
    """In place of `direction`, with `models`: one for each, in order."""
    margin: Annotated[Number, Field(ge=0, lt=1)] = 0.02
    """The loss of ROC AUC that a slice must significantly exceed to be listed for its ranking."""
    threshold: Number | None = None
    """Adds each slice's recall and false positive rate at this threshold, beside their expected values."""
    thresholds: Annotated[list[Number | None], Field(min_length=2, max_length=2)] | None = None
    """In place of `threshold`, with `models`: one for each, in order. The challenger's is used."""
    max_slices: Annotated[Whole, Field(ge=1, le=100)] = 5
    """The most slices to return."""

    @property
    def order(self) -> int:
        """The stride, 1 or -1, for which `models[::order]` has the baseline first."""
        return -1 if self.models and self.models[1].name == self.baseline else 1


class WeakSlice(WithData):
    """Rows on which the model is significantly worse than their reference, allowing for the search."""

    conditions: Annotated[list[Condition], doc("What the rows have in common: one condition, or two.")]
    metric: Annotated[
        Literal["auc", "observed_expected", "accuracy", "constant_score"],
        doc("The fault: a worse ranking, too many or too few positives, more errors, or nearly always one score."),
    ]
    against: Annotated[
        Literal["expected", "baseline"],
        doc("Whether the model is worse than its own scores predict, or has regressed."),
    ]
    estimate: Annotated[Estimate, doc("The metric on these rows. Its interval does not allow for the search.")]
    reference: Annotated[
        Number,
        doc("The expected value or the baseline's; 1 for `observed_expected`; other rows' for `constant_score`."),
    ]
    difference: Annotated[Estimate, doc("The estimate minus the reference. Its interval allows for the search.")]
    recall: NotRequired[Annotated[Estimate, doc("With a threshold: the recall here, and the `expected` one.")]]
    fpr: NotRequired[Annotated[Estimate, doc("With a threshold: the false positive rate, and the `expected` one.")]]


class SkippedColumn(TypedDict):
    """A column that was not searched."""

    name: Annotated[str, doc("The column's name.")]
    reason: Annotated[str, doc("Why not, in plain words.")]
    leak: NotRequired[Annotated[Condition, doc("For a possible leak: the condition that gives the outcome away.")]]


class SlicesResponse(Response):
    """The slices in which the model is weak, if there are any."""

    searched: Annotated[Whole, doc("The number of candidates: conditions, and pairs of them, with enough rows.")]
    slices: Annotated[list[WeakSlice], doc("The significant slices, in the order found.")]
    skipped_columns: Annotated[list[SkippedColumn], doc("The columns that were not searched.")]
