"""What each endpoint returns: plain dictionaries that orjson writes as they are.

An array is a contiguous numpy array, in which NaN stands for null.
"""

from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, GetPydanticSchema
from typing_extensions import TypedDict

from rocserve.schemas.numbers import Number, Whole


def doc(description: str) -> Any:
    return Field(description=description)


def _described_as(listed: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler(listed))


Numbers = Annotated[NDArray[np.float64], _described_as(list[Number])]
NumbersOrNull = Annotated[NDArray[np.float64], _described_as(list[Number | None])]
NumberRows = Annotated[NDArray[np.float64], _described_as(list[list[Number]])]
Wholes = Annotated[NDArray[np.int64], _described_as(list[Whole])]
Verdict = Literal["worse", "inconclusive", "non_inferior", "better"]


class Estimate(TypedDict):
    """A figure and its uncertainty. A member is null where it is undefined, and a warning says why."""

    value: Annotated[Number | None, doc("The figure on these rows.")]
    low: Annotated[Number | None, doc("The lower end of the confidence interval.")]
    high: Annotated[Number | None, doc("The upper end of the confidence interval.")]
    standard_error: Annotated[Number | None, doc("How much the figure varies from sample to sample.")]


class Difference(Estimate):
    """A model's figure minus the baseline's. The interval holds jointly over all comparisons of this metric."""

    p_value: Annotated[Number | None, doc("Two-sided: DeLong for `auc`, McNemar where it applies, else a z-test.")]
    adjusted_p_value: Annotated[Number | None, doc("Holm's, across the comparisons of this metric.")]
    verdict: Annotated[Verdict, doc("Where the interval lies against 0 and `margin`.")]


class Data(TypedDict):
    """The rows behind a result. The last four members are null for an average over classes."""

    rows: Annotated[Whole, doc("Rows used, with `counts` expanded.")]
    dropped: Annotated[Whole, doc("Rows dropped under `drop_missing`.")]
    positives: Annotated[Number | None, doc("The total weight of the positive rows.")]
    negatives: Annotated[Number | None, doc("The total weight of the negative rows.")]
    prevalence: Annotated[Number | None, doc("The observed share of positives.")]
    positive_label: Annotated[str | None, doc("The label that counted as positive.")]


class Caveat(TypedDict):
    """Why a figure is missing, or may mislead."""

    code: Annotated[str, doc("The kind of warning, such as `few_positives`. More may be added.")]
    message: Annotated[str, doc("The warning in plain words.")]
    pointer: Annotated[str, doc("A JSON Pointer to the part of the response that it concerns.")]


class WithData(TypedDict):
    data: Annotated[Data, doc("The rows behind this result.")]


class WithWarnings(WithData):
    warnings: Annotated[list[Caveat], doc("What to know before trusting the figures. At most 100.")]


class OfClass(WithData):
    label: Annotated[str, doc("The class, taken against the rest.")]


class OfSegment(WithData):
    by: Annotated[str, doc("The name of the segment column.")]
    value: Annotated[str | None, doc("The value that these rows have in that column.")]


BY_CLASS = doc("The result for each class against the rest.")
BY_SEGMENT = doc("The result for each value of each segment column.")


class Curve(TypedDict):
    thresholds: NotRequired[
        Annotated[NumbersOrNull, doc("Each point's threshold, strictest first. A mean over classes has none.")]
    ]
    thinned: Annotated[bool, doc("Whether points were left out to fit `max_points`.")]
    low: NotRequired[Annotated[Numbers, doc("With `bootstrap`: the lower end of the pointwise band for the height.")]]
    high: NotRequired[Annotated[Numbers, doc("With `bootstrap`: the upper end of that band.")]]


class RocCurve(Curve):
    """Operating points from (0, 0), whose threshold is null, to (1, 1)."""

    fpr: Annotated[Numbers, doc("The share of negatives flagged.")]
    tpr: Annotated[Numbers, doc("The share of positives flagged.")]


class PrCurve(Curve):
    """Real operating points, from the strictest threshold to the loosest."""

    recall: Annotated[Numbers, doc("The share of positives flagged.")]
    precision: Annotated[Numbers, doc("The share of flagged rows that are positive.")]


class GainPoints(TypedDict):
    flagged_rate: Annotated[Numbers, doc("The share of all rows flagged.")]
    gain: Annotated[Numbers, doc("The share of positives flagged.")]
    lift: Annotated[Numbers, doc("Gain over flagged rate: how many times better than flagging at random.")]


class GainCurve(Curve, GainPoints):
    """Real operating points, from the strictest threshold to the loosest."""


class Quantiles(GainPoints):
    """The first operating point that reaches each equal share of the rows."""

    thresholds: Annotated[Numbers, doc("Each point's threshold.")]


class Ks(TypedDict):
    """The Kolmogorov-Smirnov statistic."""

    value: Annotated[Number | None, doc("The largest gap, in absolute value, between TPR and FPR.")]
    threshold: Annotated[Number | None, doc("Where that gap is.")]


class GroupCounts(TypedDict):
    used: Annotated[Whole, doc("Groups that have both classes.")]
    skipped: Annotated[Whole, doc("Groups that have only one.")]


class RocWithinGroups(GroupCounts):
    """The ROC area within groups."""

    auc: Annotated[Estimate, doc("The mean of the groups' areas; by their rows if `average` is `weighted`.")]


class PrWithinGroups(GroupCounts):
    """Average precision within groups."""

    average_precision: Annotated[Estimate, doc("The mean over groups; by their rows if `average` is `weighted`.")]


AUC = doc("The area under the ROC curve. Ties count half, and the standard error is DeLong's.")
STANDARDIZED = doc("The partial area rescaled by McClish's rule, so that chance is 0.5 and perfect is 1.")
AVERAGE_PRECISION = doc("The step sum of precision over recall, as in scikit-learn.")
AUC_INTEGRAL = doc("The exact area under the Davis-Goadrich interpolation of the precision-recall curve.")
CURVE = doc("The curve; null if there is only one class, and left out if `max_points` is 0.")


class RocResult(TypedDict):
    auc: Annotated[Estimate, AUC]
    partial_auc: NotRequired[Annotated[Estimate, doc("The raw area over `fpr_range` or `tpr_range`.")]]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    ks: NotRequired[Annotated[Ks, doc("The largest gap between TPR and FPR. An average has none.")]]
    gini: Annotated[Number | None, doc("Twice the area, minus 1.")]
    equal_error_rate: Annotated[Number | None, doc("The rate at which FPR and FNR are equal.")]
    tied_pairs: Annotated[Number | None, doc("The share of positive-negative pairs with equal scores.")]
    curve: NotRequired[Annotated[RocCurve | None, CURVE]]
    within_groups: NotRequired[Annotated[RocWithinGroups, doc("With `groups`: the mean area within them.")]]


class PrevalenceSweep(TypedDict):
    """The areas at other shares of positives."""

    prevalence: Annotated[Numbers, doc("The shares, in the order asked.")]
    average_precision: Annotated[NumbersOrNull, AVERAGE_PRECISION]
    auc_integral: Annotated[NumbersOrNull, AUC_INTEGRAL]


class PrResult(TypedDict):
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    auc_integral: Annotated[Number | None, AUC_INTEGRAL]
    auc_trapezoid: Annotated[Number | None, doc("Straight lines from recall 0, precision 1. Biased: for old reports.")]
    baseline: Annotated[Number | None, doc("What a random scorer gets: the prevalence in force.")]
    curve: NotRequired[Annotated[PrCurve | None, CURVE]]
    prevalence_sweep: NotRequired[Annotated[PrevalenceSweep, doc("The areas at each prevalence asked for.")]]
    within_groups: NotRequired[Annotated[PrWithinGroups, doc("With `groups`: the mean within them.")]]


class Confusion(TypedDict):
    """Weighted counts of the four outcomes."""

    tp: Annotated[Number, doc("Positives that were flagged.")]
    fp: Annotated[Number, doc("Negatives that were flagged.")]
    fn: Annotated[Number, doc("Positives that were missed.")]
    tn: Annotated[Number, doc("Negatives that were left alone.")]


class Metrics(TypedDict):
    """Every metric of the confusion counts."""

    accuracy: Annotated[Estimate, doc("The share of rows that are right.")]
    balanced_accuracy: Annotated[Estimate, doc("The mean of each class's recall.")]
    precision: Annotated[Estimate, doc("tp / (tp + fp).")]
    recall: Annotated[Estimate, doc("Sensitivity: tp / (tp + fn).")]
    specificity: Annotated[Estimate, doc("tn / (tn + fp).")]
    npv: Annotated[Estimate, doc("Negative predictive value: tn / (tn + fn).")]
    fpr: Annotated[Estimate, doc("False positive rate: fp / (fp + tn).")]
    fnr: Annotated[Estimate, doc("False negative rate: fn / (fn + tp).")]
    flagged_rate: Annotated[Estimate, doc("The share of rows that are flagged.")]
    f1: Annotated[Estimate, doc("The harmonic mean of precision and recall.")]
    f_beta: Annotated[Estimate, doc("F1 with recall counting `beta` times as much.")]
    mcc: Annotated[Estimate, doc("Matthews' correlation between truth and prediction.")]
    kappa: Annotated[Estimate, doc("Cohen's agreement beyond chance.")]
    youden: Annotated[Estimate, doc("Recall minus the false positive rate.")]
    lift: Annotated[Estimate, doc("Precision over prevalence.")]
    positive_likelihood_ratio: Annotated[Estimate, doc("Recall over the false positive rate.")]
    negative_likelihood_ratio: Annotated[Estimate, doc("The false negative rate over specificity.")]
    cost: Annotated[Estimate, doc("The mean cost per row, from `cost_fp` and `cost_fn`.")]
    top_k_accuracy: NotRequired[Annotated[Estimate, doc("How often the true class is among the `top_k` best.")]]


class ThresholdInterval(TypedDict):
    """Where the chosen threshold falls when the rows are resampled."""

    low: Annotated[Number | None, doc("The lower end, in the caller's units.")]
    high: Annotated[Number | None, doc("The upper end.")]


class ThresholdSweep(TypedDict):
    """Counts and metrics at each threshold, in the order asked."""

    thresholds: Annotated[Numbers, doc("The thresholds.")]
    tp: Annotated[Numbers, doc("Positives flagged.")]
    fp: Annotated[Numbers, doc("Negatives flagged.")]
    fn: Annotated[Numbers, doc("Positives missed.")]
    tn: Annotated[Numbers, doc("Negatives left alone.")]
    precision: Annotated[NumbersOrNull, doc("Null where nothing is flagged.")]
    recall: Annotated[NumbersOrNull, doc("Null if there are no positives.")]
    fpr: Annotated[NumbersOrNull, doc("Null if there are no negatives.")]
    f1: Annotated[NumbersOrNull, doc("Null where there are no positives and nothing is flagged.")]


class Matrix(TypedDict):
    """The multiclass confusion matrix."""

    classes: Annotated[list[str], doc("The classes, in the order of the rows and columns.")]
    rows: Annotated[NumberRows, doc("Weighted counts. A row is an actual class and a column a predicted one.")]


class Decision(TypedDict, total=False):
    threshold: Annotated[Number | None, doc("The threshold used; null with `predictions`, or if none qualifies.")]
    threshold_interval: Annotated[ThresholdInterval, doc("With `bootstrap` and a chosen threshold: its interval.")]
    confusion: Annotated[Confusion | None, doc("The counts; null if no threshold qualifies. An average has none.")]
    metrics: Annotated[Metrics | None, doc("The metrics; null if no threshold qualifies.")]
    matrix: Annotated[Matrix, doc("For a multiclass problem: the confusion matrix.")]


class ThresholdResult(Decision):
    threshold_sweep: NotRequired[Annotated[ThresholdSweep, doc("The results at each threshold asked for.")]]


class ModelResult(Decision):
    """One model's own figures. Its areas and curves are null if it has `predictions`."""

    name: Annotated[str, doc("The model's name.")]
    data: NotRequired[Annotated[Data, doc("With `arms`: the rows that this model scored.")]]
    auc: Annotated[Estimate, AUC]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    auc_integral: Annotated[Number | None, AUC_INTEGRAL]
    roc: NotRequired[Annotated[RocCurve | None, CURVE]]
    pr: NotRequired[Annotated[PrCurve | None, CURVE]]


class Rankings(TypedDict):
    """Model names, best first. A model whose figure is null is left out."""

    auc: Annotated[list[str], doc("By ROC area.")]
    average_precision: Annotated[list[str], doc("By average precision.")]
    auc_integral: Annotated[list[str], doc("By the exact precision-recall area.")]


class Comparison(TypedDict):
    """One model against a baseline."""

    model: Annotated[str, doc("The model's name.")]
    baseline: Annotated[str, doc("The baseline's name.")]
    dominant: Annotated[str | None, doc("The one whose ROC curve is nowhere below the other's and somewhere above.")]
    auc: Annotated[Difference, doc("The difference in ROC area.")]
    partial_auc_standardized: NotRequired[Annotated[Difference, doc("The difference in standardized partial area.")]]
    average_precision: Annotated[Difference, doc("The difference in average precision.")]
    accuracy: NotRequired[Annotated[Difference, doc("The difference in accuracy.")]]
    precision: NotRequired[Annotated[Difference, doc("The difference in precision.")]]
    recall: NotRequired[Annotated[Difference, doc("The difference in recall.")]]
    f1: NotRequired[Annotated[Difference, doc("The difference in F1.")]]


class CompareResult(TypedDict):
    verdict: Annotated[Verdict, doc("What a release gate reads: the lowest over `comparisons` and `decide_on`.")]
    models: Annotated[list[ModelResult], doc("Each model's own figures, in order.")]
    rankings: Annotated[Rankings, doc("The models in order of each area.")]
    comparisons: Annotated[list[Comparison], doc("The differences, model minus baseline.")]


class CalibrationCurve(TypedDict):
    """The bins that have rows, from the lowest probabilities to the highest."""

    mean_score: Annotated[Numbers, doc("The mean probability given.")]
    positive_rate: Annotated[Numbers, doc("The share of positives found.")]
    low: Annotated[NumbersOrNull, doc("The lower end of that share's interval.")]
    high: Annotated[NumbersOrNull, doc("The upper end of that share's interval.")]
    rows: Annotated[Wholes, doc("The rows in the bin, with `counts` expanded.")]


class CalibrationResult(TypedDict):
    brier: Annotated[Estimate, doc("The mean squared error of the probabilities.")]
    log_loss: Annotated[Estimate, doc("The mean negative log of the probability given to the truth.")]
    expected_calibration_error: Annotated[Number | None, doc("The mean gap between probability and outcome, by bin.")]
    curve: Annotated[CalibrationCurve | None, doc("The reliability curve; for multiclass, that of the top class.")]


class GainResult(TypedDict):
    curve: NotRequired[Annotated[GainCurve | None, CURVE]]
    quantiles: Annotated[Quantiles | None, doc("The decile table, or that of `bins`; null if there is one class.")]


class RocClass(OfClass, RocResult):
    """The ROC results for one class."""


class RocSegment(OfSegment, RocResult):
    """The ROC results for one segment."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]


class RocResponse(WithWarnings, RocResult):
    """The ROC results for all rows."""

    classes: NotRequired[Annotated[list[RocClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[RocSegment], BY_SEGMENT]]


class PrClass(OfClass, PrResult):
    """The precision-recall results for one class."""


class PrSegment(OfSegment, PrResult):
    """The precision-recall results for one segment."""

    classes: NotRequired[Annotated[list[PrClass], BY_CLASS]]


class PrResponse(WithWarnings, PrResult):
    """The precision-recall results for all rows."""

    classes: NotRequired[Annotated[list[PrClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[PrSegment], BY_SEGMENT]]


class ThresholdClass(OfClass, ThresholdResult):
    """The threshold results for one class."""


class ThresholdSegment(OfSegment, ThresholdResult):
    """The threshold results for one segment."""

    classes: NotRequired[Annotated[list[ThresholdClass], BY_CLASS]]


class ThresholdResponse(WithWarnings, ThresholdResult):
    """The threshold results for all rows."""

    classes: NotRequired[Annotated[list[ThresholdClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[ThresholdSegment], BY_SEGMENT]]


class CompareClass(OfClass, CompareResult):
    """The comparison for one class."""


class CompareSegment(OfSegment, CompareResult):
    """The comparison for one segment."""

    classes: NotRequired[Annotated[list[CompareClass], BY_CLASS]]


class CompareResponse(WithWarnings, CompareResult):
    """The comparison for all rows."""

    classes: NotRequired[Annotated[list[CompareClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[CompareSegment], BY_SEGMENT]]


class CalibrationClass(OfClass, CalibrationResult):
    """The calibration results for one class."""


class CalibrationSegment(OfSegment, CalibrationResult):
    """The calibration results for one segment."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]


class CalibrationResponse(WithWarnings, CalibrationResult):
    """The calibration results for all rows."""

    classes: NotRequired[Annotated[list[CalibrationClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[CalibrationSegment], BY_SEGMENT]]


class GainSegment(OfSegment, GainResult):
    """Gain and lift for one segment."""


class GainResponse(WithWarnings, GainResult):
    """Gain and lift for all rows."""

    segments: NotRequired[Annotated[list[GainSegment], BY_SEGMENT]]
