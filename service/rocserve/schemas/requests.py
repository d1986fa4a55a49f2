"""The request fields that endpoints share. Each field is validated here, and their combinations in `planning`."""

from functools import cache
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, model_validator
from pydantic_core import CoreSchema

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
from rocserve.schemas.help_texts import help_text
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

    # Only a whole request needs a validator, so none is built before its first use.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        described = handler(schema)
        for name, field in handler.resolve_ref_schema(described)["properties"].items():
            field["description"] = help_text(cls, name)
        return described

    @model_validator(mode="before")
    @classmethod
    def _with_plain_options(cls, fields: object) -> object:
        """The fields with numpy scalars, arrays and tuples among the options converted to plain Python values."""
        if not isinstance(fields, dict):
            return fields
        return {name: value if name in COLUMN_FIELDS else _plain_option(value) for name, value in fields.items()}


Group = TypeVar("Group", bound=Fields)


def fields_of(request: Fields, group: type[Group]) -> Group:
    """A group of the request's fields, or their defaults if the endpoint does not take that group."""
    # Several times as fast as pydantic's `isinstance`.
    return request if group in type(request).__mro__ else _defaults(group)  # type: ignore[return-value]


@cache
def _defaults(group: type[Fields]) -> Fields:
    return group.model_construct()


def is_changed(value: object, default: object) -> bool:
    """Whether a field has a value that is neither null nor its default."""
    return value is not None and (default is None or value != default)


def _plain_option(value: object) -> object:
    value = plain(value)
    if isinstance(value, dict):
        return {key: plain(entry) for key, entry in value.items()}
    return list(map(plain, value)) if isinstance(value, list) else value


class Request(Fields):
    """The fields that every endpoint takes."""

    needs_labels: ClassVar[bool] = True
    # If no segment is named, a table's columns that are not otherwise used become segments.
    searches_other_columns: ClassVar[bool] = False

    labels: LabelColumn | None = None
    """The true label of each row: booleans, integers or text. `1`, `1.0`, `"1"` and `true` are the same label."""
    scores: ScoreColumn | None = None
    """The model's score for each row: a finite number on any scale, such as a probability or a logit."""
    predictions: LabelColumn | None = None
    """In place of `scores`: the predicted label of each row. Curves need `confidences` with it."""
    positive_label: Label | None = None
    """The label of the positive class. Required unless the labels are within {0, 1}, {-1, 1} or {false, true}."""
    classes: Annotated[list[Label], Field(min_length=1, fail_fast=True)] | None = None
    """The labels that may occur, in the order of a matrix's columns. With `scores`, all but one are negative."""
    ignore_labels: Annotated[list[Label], Field(max_length=1000, fail_fast=True)] | None = None
    """Rows with these labels, such as -100, are dropped and counted. So are cells of a `label_matrix` with them."""
    task: Task | None = None
    """The type of problem. By default it is inferred from the data, and reported in the response's `task`."""
    weights: WeightColumn | None = None
    """A non-negative sampling weight for each row. It changes the estimates, but the row remains one observation."""
    counts: CountColumn | None = None
    """Frequency weights: the number of identical rows that each row stands for. Integers, in all at most 2^53."""
    clusters: IdColumn | None = None
    """An id for each row, such as a user or a patient. Standard errors and intervals are then cluster-robust."""
    segments: dict[str, SegmentColumn] | None = None
    """Categorical columns, by name. The result is repeated for each value of each column, null included."""
    numeric_segments: dict[str, NumberColumn] | None = None
    """Numeric columns, by name. Each is binned at its quantiles, and each bin is a segment, as is null."""
    segment_bins: Bins = 5
    """The number of bins of each numeric segment column. A bin includes its upper edge, and ties stay together."""
    segment_edges: dict[str, Annotated[list[Number], Field(min_length=1, max_length=999, fail_fast=True)]] | None = None
    """In place of quantiles: the cut points of columns among `numeric_segments`. A range includes its upper edge."""
    cross: bool = False
    """Adds a segment for each combination of values of each pair of segment columns."""
    drop_missing: bool = False
    """Drop and count the rows with a null label, score or prediction. This assumes that they are missing at random."""
    prevalence: Prevalence | None = None
    """Reweights the classes so that positives are this fraction of the rows. For binary problems."""
    confidence: Annotated[Number, Field(ge=1e-6, le=1 - 1e-9)] = 0.95
    """The confidence level of every interval."""


class ConfidenceFields(Fields):
    """The field for a model's confidence in each predicted label."""

    confidences: NumberColumn | None = None
    """With `predictions`: the model's confidence in each. For two classes it must be a probability."""


class AbstainFields(ConfidenceFields):
    """The fields of an endpoint that evaluates predicted labels, of any number of classes."""

    takes_predictions: ClassVar[bool] = True

    abstain: Annotated[list[LabelOrNull], Field(min_length=1, max_length=1000, fail_fast=True)] | None = None
    """The predictions that mean that the model abstained; null may be listed. Those rows count as errors."""

    @property
    def abstains(self) -> bool:
        """Whether a model may abstain, which makes the task multiclass."""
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
    """In place of `scores`: a matrix of rows by classes, with the columns in the order of `classes`."""
    label_matrix: LabelMatrix | None = None
    """In place of `labels`, with `score_matrix`: a 0/1 indicator matrix, for multilabel or one-hot labels."""
    label_sets: SetColumn | None = None
    """In place of `labels`: a list of true labels for each row, such as its tags. The task is then multilabel."""
    average: Average = "macro"
    """How classes are averaged. `one_vs_one` is for ROC AUC, `samples` for multilabel precision, recall and F1."""


class DirectionFields(Fields):
    direction: Direction = "higher"
    """Which scores mean positive. With `lower`, a row is predicted positive when its score is at most the threshold."""


class RankingFields(DirectionFields):
    bootstrap: Annotated[Whole, Field(ge=0, le=1_000_000)] | None = None
    """The number of bootstrap replicates, 20 or more. Adds pointwise confidence bands to curves."""
    seed: Annotated[Whole, Field(ge=0)] = 0
    """The random seed for `bootstrap`. The same request always gets the same response."""


class CurveFields(RankingFields):
    max_points: Annotated[Whole, Field(ge=0)] = 1000
    """The maximum number of points in a curve; 0 omits curves. Metrics always come from the full curve."""


class GroupFields(Fields):
    groups: IdColumn | None = None
    """An id for each row, such as a user, a query or a fold. Adds the mean of the metric computed within each group."""


class TopKFields(GroupFields):
    k: Annotated[Whole, Field(ge=1, le=1_000_000)] | None = None
    """With `groups`: adds precision, recall and NDCG over each group's `k` highest-ranked rows."""


class RangeFields(Fields):
    fpr_range: Range | None = None
    """`[from, to]`: adds the partial AUC over this range of false positive rates."""
    tpr_range: Range | None = None
    """`[from, to]`: adds the partial AUC of specificity over this range of true positive rates."""


class CostFields(Fields):
    beta: Annotated[Number, Field(ge=1e-6, le=1e6)] = 1
    """The weight of recall relative to precision in `f_beta`."""
    cost_fp: Cost = 1
    """The cost of a false positive."""
    cost_fn: Cost = 1
    """The cost of a false negative."""


class DecisionFields(CostFields):
    threshold: Number | None = None
    """A row is predicted positive when its score is at least this, or at most this with `direction: lower`."""
    optimize: Objective | None = None
    """Tunes the threshold to optimize this metric, subject to any constraints."""
    min_precision: Rate | None = None
    """Tunes the threshold to have at least this precision."""
    min_recall: Rate | None = None
    """Tunes the threshold to have at least this recall."""
    max_fpr: Rate | None = None
    """Tunes the threshold to have at most this false positive rate."""
    max_flagged: Annotated[Number, Field(ge=0)] | None = None
    """Tunes the threshold to predict at most this (weighted) number of rows positive."""
    max_flagged_rate: Rate | None = None
    """Tunes the threshold to predict at most this fraction of the rows positive."""
    assured: bool = False
    """Applies each rate constraint to its unfavourable confidence limit, so that it likely holds on new data too."""
    costs_fp: NumberColumn | None = None
    """In place of `cost_fp`: the cost of a false positive on each row. Positive rows may have null."""
    costs_fn: NumberColumn | None = None
    """In place of `cost_fn`: the cost of a false negative on each row, such as its amount. Negatives may have null."""
    top_k: Annotated[Whole, Field(ge=1)] | None = None
    """With a multiclass `score_matrix`: adds top-k accuracy for this k."""

    @property
    def has_rate_constraint(self) -> bool:
        bounds = (self.min_precision, self.min_recall, self.max_fpr, self.max_flagged_rate)
        return bounds.count(None) < len(bounds)

    @property
    def chooses_threshold(self) -> bool:
        """Whether the threshold is tuned, by an objective or by constraints."""
        return self.optimize is not None or self.max_flagged is not None or self.has_rate_constraint

    @property
    def has_threshold_option(self) -> bool:
        """Whether a threshold is given or tuned. An endpoint may override this to add options of its own."""
        return self.threshold is not None or self.chooses_threshold


class TargetFields(Fields):
    target_metrics: ClassVar[tuple[str, ...]] = ()

    targets: Annotated[dict[str, Number], Field(max_length=100)] | None = None
    """A target for each named metric: a minimum, or a maximum if lower is better. Its interval must clear it."""
    gate_segments: bool = True
    """Whether the whole result fails if one segment is significantly worse, or misses a target."""


class Model(Fields):
    """One model's output for every row."""

    takes_predictions: ClassVar[bool] = True

    name: Annotated[str, Field(min_length=1)]
    """The model's name in the response."""
    scores: ScoreColumn | None = None
    """The model's score for each row, as a finite number."""
    predictions: LabelColumn | None = None
    """In place of `scores`: the predicted label of each row."""
    confidences: NumberColumn | None = None
    """With `predictions`: the model's confidence in each."""
    prediction_sets: SetColumn | None = None
    """In place of `scores`: a list of predicted labels for each row."""
    score_matrix: ScoreMatrix | None = None
    """In place of `scores`: a matrix of rows by classes, with the columns in the order of `classes`."""


class ModelFields(Fields):
    models: Annotated[list[Model], Field(min_length=2, fail_fast=True)] | None = None
    """In place of `scores`: several models, each scored on every row."""
    baseline: Name | None = None
    """The model that every other is compared with. Without it, each is compared with every earlier one."""
