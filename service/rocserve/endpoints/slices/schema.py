"""What `/slices` takes and returns."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.schemas.columns import Name
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import Bins, ConfidenceFields, DirectionFields, MatrixFields, Model, ModelFields, Request
from rocserve.schemas.responses import Condition, Estimate, Response, WithData, doc


class SlicesRequest(ModelFields, DirectionFields, MatrixFields, ConfidenceFields, Request):
    """Binary labels, the scores of one model or of two, and the columns to search for weak slices."""

    endpoint: ClassVar[str] = "/slices"
    searches_other_columns: ClassVar[bool] = True

    segment_bins: Bins = 8
    """How many ranges a numeric column is cut into. Each is searched, and so is each run of them from either end."""
    models: Annotated[list[Model], Field(min_length=2, max_length=2, fail_fast=True)] | None = None
    """In place of `scores`: two models on the same rows, to find where one falls behind the other."""
    baseline: Name | None = None
    """The one of `models` that the other is held to. By default the first."""
    margin: Annotated[Number, Field(ge=0, lt=1)] = 0
    """Return only the slices that are surely worse than their reference by more than this."""
    threshold: Number | None = None
    """Also look for too many misses and too many false alarms, with the rows flagged from this score on."""
    thresholds: Annotated[list[Number], Field(min_length=2, max_length=2)] | None = None
    """In place of `threshold`, with `models`: one for each, in order."""
    max_slices: Annotated[Whole, Field(ge=1, le=100)] = 5
    """The most slices to return."""

    @property
    def order(self) -> int:
        """The step through `models` that starts at the baseline."""
        return -1 if self.models and self.models[1].name == self.baseline else 1


class WeakSlice(WithData):
    """Some rows on which the model is worse than its reference, beyond what the search could find by chance."""

    conditions: Annotated[list[Condition], doc("What the rows have in common: one condition, or two.")]
    metric: Annotated[Literal["auc", "recall", "fpr"], doc("What is worse: the ranking, the misses or false alarms.")]
    estimate: Annotated[Estimate, doc("The metric on these rows. Its interval does not allow for the search.")]
    reference: Annotated[Number, doc("The baseline's on the same rows; for one model, its own elsewhere, as in gaps.")]
    difference: Annotated[Estimate, doc("The estimate minus the reference. Its interval allows for the search.")]


class SkippedColumn(TypedDict):
    """A column that was not searched."""

    name: Annotated[str, doc("The column's name.")]
    reason: Annotated[str, doc("Why not, in plain words.")]


class SlicesResponse(Response):
    """The weak slices, if there are any."""

    searched: Annotated[Whole, doc("How many candidates there were: slices with enough rows, times metrics.")]
    slices: Annotated[list[WeakSlice], doc("Those that the evidence supports, the worst first by the nearer limit.")]
    skipped_columns: Annotated[list[SkippedColumn], doc("The columns that were not searched.")]
