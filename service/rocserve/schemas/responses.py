"""The response fields that endpoints share, as plain dictionaries that orjson serializes directly.

An array is a contiguous numpy array, in which NaN stands for null.
"""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, GetPydanticSchema
from typing_extensions import TypedDict

from rocserve.metrics import AT_K, METRICS, THRESHOLD_METRICS, Parameters, count_metrics
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import Task


def doc(description: str) -> Any:
    return Field(description=description)


def by_metric(name: str, description: str, member: type, always: Collection[str], names: Iterable[str]) -> Any:
    """A TypedDict with a member for each of these metrics. Those that are not listed in `always` may be absent."""
    members: dict[str, Any] = {metric: Annotated[member, doc(METRICS[metric].help)] for metric in names}
    optional = {metric: NotRequired[kind] for metric, kind in members.items() if metric not in always}
    typed = cast(Any, TypedDict)(name, members | optional)
    typed.__doc__ = description
    return typed


def _described_as(listed: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler(listed))


Numbers = Annotated[NDArray[np.float64], _described_as(list[Number])]
NumbersOrNull = Annotated[NDArray[np.float64], _described_as(list[Number | None])]
NumberRows = Annotated[NDArray[np.float64], _described_as(list[list[Number]])]
Wholes = Annotated[NDArray[np.int64], _described_as(list[Whole])]
Outcome = Literal["missed", "inconclusive", "met"]
Verdict = Literal["worse", "inconclusive", "non_inferior", "better"]
AlarmKind = Literal["degraded", "drifted", "missing"]
# The warnings under which the lack of an alarm is no evidence that the model works.
INCONCLUSIVE_WARNINGS = ("not_judged", "stale_labels", "too_few_to_alarm", "unconfirmed_fall")


class Estimate(TypedDict):
    """A metric's estimate and confidence interval. An undefined member is null, and a warning says why."""

    value: Annotated[Number | None, doc("The point estimate.")]
    low: Annotated[Number | None, doc("The lower limit of the confidence interval.")]
    high: Annotated[Number | None, doc("The upper limit of the confidence interval.")]
    standard_error: Annotated[Number | None, doc("The standard error of the estimate.")]
    expected: NotRequired[Annotated[Number | None, doc("At a tuned threshold: the value to expect on new data.")]]


class Difference(Estimate):
    """A model's metric minus the baseline's.

    The interval is Bonferroni-adjusted across pairs of models, and in a segment or a class across those too.
    """

    p_value: Annotated[Number | None, doc("Two-sided: DeLong for `auc`, McNemar where it applies, else a z-test.")]
    adjusted_p_value: Annotated[Number | None, doc("Holm-adjusted across this metric's comparisons.")]
    verdict: Annotated[Verdict, doc("The outcome of comparing the interval with 0 and the non-inferiority margin.")]
    positives_needed: NotRequired[
        Annotated[Whole | None, doc("If `inconclusive`: the positives needed to pass with 80% power.")]
    ]


class Data(TypedDict):
    """A description of the evaluated rows. The last four members are null for an average over classes."""

    rows: Annotated[Whole, doc("Rows used, with `counts` expanded.")]
    dropped: Annotated[Whole, doc("Rows dropped for a missing value, an ignored label, or a label that is not final.")]
    unlabelled: NotRequired[Annotated[Whole, doc("With `estimate`, at the top level: the rows without a label.")]]
    positives: Annotated[Number | None, doc("The total weight of the positive rows.")]
    negatives: Annotated[Number | None, doc("The total weight of the negative rows.")]
    prevalence: Annotated[Number | None, doc("The observed fraction of positives.")]
    positive_label: Annotated[str | None, doc("The label of the positive class.")]
    clusters: NotRequired[Annotated[Whole, doc("With `clusters`: their number, such as of patients.")]]


class Caveat(TypedDict):
    """A warning that a metric is undefined, or may mislead."""

    code: Annotated[str, doc("The kind of warning, such as `few_positives`. More may be added.")]
    message: Annotated[str, doc("A description of the warning.")]
    pointer: Annotated[str, doc("A JSON Pointer to the part of the response that it concerns.")]


class WithData(TypedDict):
    data: Annotated[Data, doc("The rows that this result is computed from.")]


class WithTargets(TypedDict):
    targets: NotRequired[Annotated[dict[str, Outcome], doc("With `targets`: whether each one is met.")]]


class Join(TypedDict):
    """The outcome of joining the rows with the table of labels."""

    matched: Annotated[Whole, doc("Rows whose id is in the truth.")]
    rows_without_truth: Annotated[Whole, doc("Rows whose id is not in the truth.")]
    truth_without_rows: Annotated[Whole, doc("Ids in the truth that no row has.")]


class WithSource(TypedDict):
    columns_used: NotRequired[Annotated[dict[str, list[str]], doc("For a table: the columns read for each field.")]]
    sheet: NotRequired[Annotated[str, doc("For a workbook: the sheet that was read. Of several, the first one's.")]]
    join: NotRequired[Annotated[Join, doc("With `join`: the numbers of matched and unmatched rows.")]]


class WithWarnings(TypedDict):
    warnings: Annotated[list[Caveat], doc("Reasons why metrics are undefined or may mislead. At most 100.")]


class Stratum(TypedDict):
    """Rows that are taken to have been labelled at random, at one rate."""

    description: Annotated[str, doc("What these rows have in common, for a person to read.")]
    rows: Annotated[Whole, doc("All of its rows, labelled or not.")]
    labelled: Annotated[Whole, doc("Its rows that have a label.")]
    weight: Annotated[Number, doc("`rows` over `labelled`. With no label it is 0, and the rows are left out.")]


class WithSampling(TypedDict):
    sampling: NotRequired[Annotated[list[Stratum], doc("With `unlabelled: estimate`: the strata behind the weights.")]]


class Response(WithData, WithSampling, WithSource, WithWarnings):
    """The top-level fields of every response."""

    task: Annotated[Task, doc("The type of problem, as given or inferred.")]


class OfClass(WithData):
    label: Annotated[str, doc("The class, which is evaluated one-vs-rest.")]


class Condition(TypedDict):
    """A condition on one column: it equals a `value`, or lies in a range."""

    by: Annotated[str, doc("The name of the column.")]
    value: NotRequired[Annotated[str | None, doc("The value. Null stands for the rows that have none.")]]
    above: NotRequired[Annotated[Number | None, doc("The range's exclusive lower bound; null if it has none.")]]
    at_most: NotRequired[Annotated[Number | None, doc("The range's inclusive upper bound; null if it has none.")]]


class OfSegment(WithData):
    by: Annotated[str, doc("The name of the segment column. For a pair, both names.")]
    value: Annotated[str | None, doc("The segment's value. For a range or a pair, a description for display.")]
    conditions: Annotated[list[Condition], doc("The segment's definition: one condition, or two for a pair.")]


BY_CLASS = doc("The one-vs-rest result for each class.")
BY_SEGMENT = doc("The result for each value of each segment column.")


class Curve(TypedDict):
    thresholds: NotRequired[
        Annotated[NumbersOrNull, doc("Each point's threshold, strictest first. A mean over classes has none.")]
    ]
    thinned: Annotated[bool, doc("Whether points were omitted to fit `max_points`.")]
    low: NotRequired[Annotated[Numbers, doc("With `bootstrap`: the lower limit of the pointwise confidence band.")]]
    high: NotRequired[Annotated[Numbers, doc("With `bootstrap`: the upper limit of the pointwise confidence band.")]]


class RocCurve(Curve):
    """Operating points from (0, 0), whose threshold is null, to (1, 1)."""

    fpr: Annotated[Numbers, doc("The false positive rate (1 - specificity).")]
    tpr: Annotated[Numbers, doc("The true positive rate (sensitivity).")]


class PrCurve(Curve):
    """Attainable operating points, from the strictest threshold to the loosest."""

    recall: Annotated[Numbers, doc("Recall: tp / (tp + fn).")]
    precision: Annotated[Numbers, doc("Precision: tp / (tp + fp).")]


class GroupCounts(TypedDict):
    used: Annotated[Whole, doc("Groups that have both classes.")]
    skipped: Annotated[Whole, doc("Groups that have only one class.")]


if TYPE_CHECKING:

    class _AtK(TypedDict): ...

else:
    _AtK = by_metric("AtK", "", Estimate, (), AT_K)


class TopK(_AtK, total=False):
    with_positives: Annotated[Whole, doc("With `k`: the groups that have a positive. Means at `k` use these.")]


AUC, STANDARDIZED, AVERAGE_PRECISION = (
    doc(METRICS[name].help) for name in ("auc", "partial_auc_standardized", "average_precision")
)
AUC_INTEGRAL = doc("The exact area under the Davis-Goadrich interpolation of the precision-recall curve.")
CURVE = doc("The curve; null if there is only one class, and left out if `max_points` is 0.")


class Confusion(TypedDict):
    """The weighted binary confusion matrix."""

    tp: Annotated[Number, doc("True positives.")]
    fp: Annotated[Number, doc("False positives.")]
    fn: Annotated[Number, doc("False negatives.")]
    tn: Annotated[Number, doc("True negatives.")]


if TYPE_CHECKING:
    Metrics = dict[str, Estimate]
else:
    Metrics = by_metric("Metrics", "Every threshold metric.", Estimate, count_metrics(Parameters()), THRESHOLD_METRICS)


class ThresholdInterval(TypedDict):
    """A confidence interval for the threshold that the same tuning rule would choose on the whole population."""

    low: Annotated[Number | None, doc("The lower limit, on the scale of the scores.")]
    high: Annotated[Number | None, doc("The upper limit, on the scale of the scores.")]


class Matrix(TypedDict):
    """The multiclass confusion matrix."""

    classes: Annotated[list[str], doc("The classes, in the order of the rows and columns.")]
    rows: Annotated[NumberRows, doc("Weighted counts. A row is an actual class and a column a predicted one.")]
    abstained: NotRequired[Annotated[Numbers, doc("If the model may abstain: the abstentions in each actual class.")]]


class CoverageCurve(TypedDict):
    """The trade-off between coverage and accuracy, from the highest confidence to the lowest."""

    thresholds: Annotated[Numbers, doc("Each point's `min_confidence`.")]
    coverage: Annotated[Numbers, doc("The fraction of all rows that is answered.")]
    selective_accuracy: Annotated[Numbers, doc("The accuracy on the answered rows.")]
    thinned: Annotated[bool, doc("Whether points were left out to fit `max_points`.")]


class Example(TypedDict):
    """A misclassified row, for review. Its label may be the mistake."""

    row: Annotated[Whole, doc("The row's position as sent, counted from 0.")]
    id: NotRequired[Annotated[str | None, doc("With `ids`: the row's id.")]]
    label: NotRequired[Annotated[str, doc("The true label.")]]
    label_set: NotRequired[Annotated[list[str], doc("In place of `label`: the true labels of a multilabel row.")]]
    prediction: NotRequired[Annotated[str | None, doc("The predicted label; null if the model abstains.")]]
    prediction_set: NotRequired[Annotated[list[str], doc("In place of `prediction`: the predicted labels.")]]
    score: NotRequired[Annotated[Number, doc("In place of `prediction`: the score of a binary model.")]]
    confidence: NotRequired[Annotated[Number | None, doc("Multiclass: the confidence, or the highest score.")]]


class Decision(TypedDict, total=False):
    threshold: Annotated[Number | None, doc("The threshold used; null with `predictions`, or if none qualifies.")]
    threshold_interval: Annotated[ThresholdInterval, doc("For a tuned threshold: its confidence interval.")]
    confusion: Annotated[Confusion | None, doc("The counts; null if no threshold qualifies. An average has none.")]
    metrics: Annotated[Metrics | None, doc("The metrics; null if no threshold qualifies.")]
    matrix: Annotated[Matrix, doc("For a multiclass problem: the confusion matrix.")]
    min_confidence: Annotated[Number | None, doc("The cut-off that was given or chosen; null if none qualifies.")]
    min_confidence_interval: Annotated[ThresholdInterval, doc("For a chosen cut-off: its interval.")]
    coverage_curve: Annotated[CoverageCurve | None, doc("Multiclass, with confidences; null if no row is answered.")]
