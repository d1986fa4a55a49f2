"""The parts that requests share. Single fields are checked here; how they go together, in `planning`."""

from functools import cache
from typing import Annotated, ClassVar, Literal, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rocserve.schemas.cells import plain
from rocserve.schemas.columns import (
    CountColumn,
    IdColumn,
    Label,
    LabelColumn,
    LabelMatrix,
    LabelOrNull,
    Name,
    NumberColumn,
    ScoreColumn,
    ScoreMatrix,
    SegmentColumn,
    SetColumn,
    WeightColumn,
)
from rocserve.schemas.fields import COLUMN_FIELDS
from rocserve.schemas.numbers import Number, Whole

Task = Literal["binary", "multiclass", "multilabel"]
Direction = Literal["higher", "lower"]
Average = Literal["macro", "weighted", "micro", "one_vs_one", "samples"]
Objective = Literal["f1", "f_beta", "youden", "mcc", "accuracy", "balanced_accuracy", "precision", "recall", "cost"]

Rate = Annotated[Number, Field(ge=0, le=1)]
Range = Annotated[list[Rate], Field(min_length=2, max_length=2)]
Prevalence = Annotated[Number, Field(ge=1e-12, le=1 - 1e-12)]
LARGEST_COST = 1e15
DEFAULT_THRESHOLD = 0.5
Cost = Annotated[Number, Field(ge=0, le=LARGEST_COST)]
Bins = Annotated[Whole, Field(ge=1, le=1000)]


class Fields(BaseModel):
    """A group of request fields. An endpoint's request inherits the groups that it takes."""

    endpoint: ClassVar[str] = ""
    """The path of the endpoint, if this is its whole request."""
    takes_predictions: ClassVar[bool] = False
    """Whether predicted labels are enough, without any scores."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True, arbitrary_types_allowed=True
    )

    @model_validator(mode="before")
    @classmethod
    def _with_plain_options(cls, fields: object) -> object:
        """Callers in Python may give an option as numpy's scalar or array, or as a tuple."""
        if not isinstance(fields, dict):
            return fields
        return {name: value if name in COLUMN_FIELDS else _plain_option(value) for name, value in fields.items()}


Group = TypeVar("Group", bound=Fields)


def fields_of(request: Fields, group: type[Group]) -> Group:
    """A group of the request's fields, or their defaults if the endpoint does not take that group."""
    # Several times as quick as pydantic's `isinstance`.
    return cast(Group, request if group in type(request).__mro__ else _defaults(group))


@cache
def _defaults(group: type[Fields]) -> Fields:
    return group()


def is_changed(value: object, default: object) -> bool:
    """Whether a field was given a value other than its default. Null is never one."""
    return value is not None and (default is None or value != default)


def _plain_option(value: object) -> object:
    value = plain(value)
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


class Request(Fields):
    """What every endpoint takes."""

    needs_labels: ClassVar[bool] = True
    # If no segment is named, a table's columns that are not otherwise used become segments.
    searches_other_columns: ClassVar[bool] = False

    labels: LabelColumn | None = None
    """The truth, one per row: booleans, whole numbers or text. `1`, `1.0`, `"1"` and `true` are one label."""
    scores: ScoreColumn | None = None
    """One finite number per row, on any scale."""
    predictions: LabelColumn | None = None
    """In place of `scores`: the predicted label of each row. Curves need `confidences` with it."""
    positive_label: Label | None = None
    """Which label is positive. Needed unless the labels are within {0, 1}, {-1, 1} or {false, true}."""
    classes: Annotated[list[Label], Field(min_length=1, fail_fast=True)] | None = None
    """The labels that may occur, in the order of a matrix's columns. With `scores`, all but one are negative."""
    ignore_labels: Annotated[list[Label], Field(max_length=1000, fail_fast=True)] | None = None
    """Rows with these labels, such as -100, are dropped and counted. So are such cells of a `label_matrix`."""
    task: Task | None = None
    """The kind of problem. By default it follows from the data, and the answer's `task` says how that was read."""
    weights: WeightColumn | None = None
    """A sampling weight of 0 or more per row. It changes the estimates, but the row stays one observation."""
    counts: CountColumn | None = None
    """How many identical rows each row stands for: whole numbers of 0 or more, in all at most 2^53."""
    clusters: IdColumn | None = None
    """An id per row, such as a user or a patient. Uncertainty treats each cluster as one draw."""
    segments: dict[str, SegmentColumn] | None = None
    """Named columns. The result is repeated for each value of each; null is a value."""
    numeric_segments: dict[str, NumberColumn] | None = None
    """Named columns of numbers. Each is cut at its quantiles, and its ranges are segments; so is null."""
    segment_bins: Bins = 5
    """How many ranges a numeric column is cut into. Each includes its upper edge, and equal values stay together."""
    segment_edges: dict[str, Annotated[list[Number], Field(min_length=1, max_length=999, fail_fast=True)]] | None = None
    """In place of quantiles: the cut points of columns among `numeric_segments`. A range includes its upper edge."""
    cross: bool = False
    """Add a segment for each pair of values or ranges of each two columns."""
    drop_missing: bool = False
    """Drop and count the rows with a null label, score or prediction. This assumes that they are missing at random."""
    prevalence: Prevalence | None = None
    """Report everything as if positives were this share of the rows. For binary problems."""
    confidence: Annotated[Number, Field(ge=1e-6, le=1 - 1e-9)] = 0.95
    """The level of every interval."""


class ConfidenceFields(Fields):
    confidences: NumberColumn | None = None
    """With `predictions`: the model's confidence in each. For two classes it must be a probability."""


class AbstainFields(ConfidenceFields):
    """The fields of an endpoint that evaluates predicted labels, of any number of classes."""

    takes_predictions: ClassVar[bool] = True

    abstain: Annotated[list[LabelOrNull], Field(min_length=1, max_length=1000, fail_fast=True)] | None = None
    """The predictions that mean "no answer"; null may be listed. Those rows stay, and count as wrong."""

    @property
    def abstains(self) -> bool:
        """Whether a model may leave rows unanswered, which makes the task multiclass."""
        return self.abstain is not None


class PredictionFields(AbstainFields):
    """The fields of an endpoint that evaluates every kind of prediction, and can list the rows that are wrong."""

    prediction_sets: SetColumn | None = None
    """In place of `predictions`: a list of predicted labels for each row, such as tags or the top 5."""
    min_confidence: Number | None = None
    """Multiclass: the model abstains on rows whose confidence, or highest score, is below this."""
    min_accuracy: Annotated[Number, Field(gt=0, le=1)] | None = None
    """Multiclass: choose the lowest `min_confidence` at which the answered rows are this accurate."""
    examples: Annotated[Whole, Field(ge=0, le=1000)] = 0
    """List up to this many misclassified rows for review, the most confident first."""
    ids: SegmentColumn | None = None
    """With `examples`: an id for each row, by which to find it."""

    @property
    def abstains(self) -> bool:
        return super().abstains or self.min_confidence is not None or self.min_accuracy is not None


class MatrixFields(Fields):
    averages_classes: ClassVar[bool] = True

    score_matrix: ScoreMatrix | None = None
    """In place of `scores`: a row of scores per row, with the columns in the order of `classes`."""
    label_matrix: LabelMatrix | None = None
    """In place of `labels`, with `score_matrix`: a row of 0 and 1 per row, for multilabel or one-hot truth."""
    label_sets: SetColumn | None = None
    """In place of `labels`: a list of true labels for each row, such as its tags. The task is then multilabel."""
    average: Average = "macro"
    """How classes are averaged. `one_vs_one` is for ROC AUC, `samples` for multilabel precision, recall and F1."""


class DirectionFields(Fields):
    direction: Direction = "higher"
    """Which end of the scale is positive. With `lower`, a row is flagged when its score is at most the threshold."""


class RankingFields(DirectionFields):
    bootstrap: Annotated[Whole, Field(ge=0, le=1_000_000)] | None = None
    """Replicates, 20 or more, for bands on curves."""
    seed: Annotated[Whole, Field(ge=0)] = 0
    """Seeds `bootstrap`. The same request always gets the same answer."""


class CurveFields(RankingFields):
    max_points: Annotated[Whole, Field(ge=0)] = 1000
    """The most points in a curve; 0 leaves curves out. Areas always come from the full curve."""


class GroupFields(Fields):
    groups: IdColumn | None = None
    """An id per row, such as a user, a query or a fold. Adds the mean of the areas within groups."""


class TopKFields(GroupFields):
    k: Annotated[Whole, Field(ge=1, le=1_000_000)] | None = None
    """With `groups`: adds precision, recall and NDCG over the first so many rows of each."""


class RangeFields(Fields):
    fpr_range: Range | None = None
    """`[from, to]`: adds the partial area over these false positive rates."""
    tpr_range: Range | None = None
    """`[from, to]`: adds the partial area of specificity over these true positive rates."""


class CostFields(Fields):
    beta: Annotated[Number, Field(ge=1e-6, le=1e6)] = 1
    """How many times as much recall counts as precision in `f_beta`."""
    cost_fp: Cost = 1
    """The cost of a false positive."""
    cost_fn: Cost = 1
    """The cost of a false negative."""


class DecisionFields(CostFields):
    threshold: Number | None = None
    """A row is flagged when its score is at least this, or at most this with `direction: lower`."""
    optimize: Objective | None = None
    """Choose the threshold at which this metric is best, among those that meet the constraints."""
    min_precision: Rate | None = None
    """Choose a threshold with at least this precision."""
    min_recall: Rate | None = None
    """Choose a threshold with at least this recall."""
    max_fpr: Rate | None = None
    """Choose a threshold with at most this false positive rate."""
    max_flagged: Annotated[Number, Field(ge=0)] | None = None
    """Choose a threshold that flags at most this many rows, weighted."""
    max_flagged_rate: Rate | None = None
    """Choose a threshold that flags at most this share of the rows."""
    assured: bool = False
    """Make each rate constraint hold at the worse end of its interval, so that it holds on new data too."""
    costs_fp: NumberColumn | None = None
    """In place of `cost_fp`: what flagging each row costs if it is negative. Positive rows may have null."""
    costs_fn: NumberColumn | None = None
    """In place of `cost_fn`: what missing each row costs if it is positive, such as its amount. Others may be null."""
    top_k: Annotated[Whole, Field(ge=1)] | None = None
    """With a multiclass `score_matrix`: adds how often the true class is among this many best."""

    @property
    def has_rate_constraint(self) -> bool:
        bounds = (self.min_precision, self.min_recall, self.max_fpr, self.max_flagged_rate)
        return bounds.count(None) < len(bounds)

    @property
    def chooses_threshold(self) -> bool:
        """Whether the threshold is to be chosen, by an objective or by constraints."""
        return self.optimize is not None or self.max_flagged is not None or self.has_rate_constraint

    @property
    def has_threshold_option(self) -> bool:
        """Whether any threshold is given or to be chosen. An endpoint adds its own options of that kind."""
        return self.threshold is not None or self.chooses_threshold


class TargetFields(Fields):
    target_metrics: ClassVar[tuple[str, ...]] = ()

    targets: Annotated[dict[str, Number], Field(max_length=100)] | None = None
    """By metric, the value to reach, or to stay under where less is better. Each is judged on its interval."""
    gate_segments: bool = True
    """Whether a segment that is worse beyond doubt, or that misses a target, fails the whole."""


class Model(Fields):
    """One model's output for every row."""

    takes_predictions: ClassVar[bool] = True

    name: Annotated[str, Field(min_length=1)]
    """What the response calls this model."""
    scores: ScoreColumn | None = None
    """One finite number per row."""
    predictions: LabelColumn | None = None
    """In place of `scores`: the predicted label of each row."""
    confidences: NumberColumn | None = None
    """With `predictions`: the model's confidence in each."""
    prediction_sets: SetColumn | None = None
    """In place of `scores`: a list of predicted labels for each row."""
    score_matrix: ScoreMatrix | None = None
    """In place of `scores`: a row of scores per row, with the columns in the order of `classes`."""


class ModelFields(Fields):
    models: Annotated[list[Model], Field(min_length=2, fail_fast=True)] | None = None
    """In place of `scores`: several models, each scored on every row."""
    baseline: Name | None = None
    """The model that every other is compared with. Without it, each is compared with every earlier one."""
