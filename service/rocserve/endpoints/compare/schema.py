"""The request and the response of `/compare`."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from rocserve.metrics import AT_K, DIRECTED, LOSSES, METRICS, PAIR_METRICS
from rocserve.schemas.binned import BinnedFields, WithErrorBound
from rocserve.schemas.columns import LabelColumn
from rocserve.schemas.labelling import LabellingFields
from rocserve.schemas.numbers import Number, Whole
from rocserve.schemas.requests import (
    CurveFields,
    DecisionFields,
    Direction,
    MatrixFields,
    ModelFields,
    PredictionFields,
    RangeFields,
    Request,
    TargetFields,
    TopKFields,
)
from rocserve.schemas.responses import (
    AUC,
    AUC_INTEGRAL,
    AVERAGE_PRECISION,
    BY_CLASS,
    BY_SEGMENT,
    CURVE,
    STANDARDIZED,
    Data,
    Decision,
    Difference,
    Estimate,
    Example,
    GroupCounts,
    OfClass,
    OfSegment,
    PrCurve,
    Response,
    RocCurve,
    TopK,
    Verdict,
    WithTargets,
    by_metric,
    doc,
)

if TYPE_CHECKING:
    ComparedMetric = str

    class _Differences(TypedDict): ...

    class _DifferencesAtK(TypedDict): ...

    class _Losses(TypedDict): ...

else:
    ComparedMetric = Literal[DIRECTED]
    _POOLED = [name for name in DIRECTED if name not in AT_K + PAIR_METRICS]
    _Differences = by_metric("Differences", "", Difference, ("auc", "average_precision"), _POOLED)
    _DifferencesAtK = by_metric("DifferencesAtK", "", Difference, (), AT_K)
    _Losses = by_metric("Losses", "", Estimate, (), LOSSES)

DecidingMetrics = Annotated[list[ComparedMetric], Field(min_length=1, fail_fast=True)]
Margins = Annotated[dict[str, Annotated[Number, Field(ge=0)]], Field(max_length=100)]


class CompareRequest(
    ModelFields,
    BinnedFields,
    TargetFields,
    DecisionFields,
    RangeFields,
    TopKFields,
    CurveFields,
    MatrixFields,
    PredictionFields,
    LabellingFields,
    Request,
):
    """Two or more models on the same rows, or the arms of an A/B test."""

    endpoint: ClassVar[str] = "/compare"
    target_metrics: ClassVar[tuple[str, ...]] = DIRECTED

    arms: LabelColumn | None = None
    """In place of `models`, with `scores`: the name of the model that scored each row."""
    thresholds: Annotated[list[Number | None], Field(min_length=1, fail_fast=True)] | None = None
    """In place of `threshold`: one per model, in order; null for a model with `predictions`."""
    directions: Annotated[list[Direction], Field(min_length=1, fail_fast=True)] | None = None
    """In place of `direction`: one per model, in order."""
    margin: Annotated[Number, Field(ge=0)] = 0
    """The non-inferiority margin: how much worse than the baseline still passes. For metrics bounded by 1."""
    margins: Margins | None = None
    """In place of `margin`: a margin for each named metric, in that metric's units."""
    class_margin: Annotated[Number, Field(ge=0, le=1)] | None = None
    """How much worse a single class may be before it vetoes: by default 0.05, or `margin` if larger. 1 is no veto."""
    sequential: bool = False
    """Makes intervals and verdicts anytime-valid, so that the test may be repeated with all rows so far."""
    decide_on: DecidingMetrics | None = None
    """The deciding metrics. By default `auc` and `average_precision`, `f1` with predictions, or `coverage`."""

    @property
    def has_threshold_option(self) -> bool:
        return super().has_threshold_option or bool(self.thresholds)


class AreasWithinGroups(GroupCounts, TopK):
    """A model's ROC AUC and average precision, computed within groups and then averaged."""

    auc: Annotated[Estimate, doc("The mean of the groups' ROC AUCs.")]
    average_precision: Annotated[Estimate, doc("The mean of the groups' average precisions.")]


class DifferencesWithinGroups(_DifferencesAtK):
    """The differences in the within-group means. They decide in place of the pooled metrics."""

    auc: Annotated[Difference, doc("The difference in the mean ROC AUC.")]
    average_precision: Annotated[Difference, doc("The difference in the mean average precision.")]


class ModelResult(_Losses, Decision, WithErrorBound, WithTargets):
    """One model's own metrics. Its areas and curves are null if it has `predictions`."""

    name: Annotated[str, doc("The model's name.")]
    data: NotRequired[Annotated[Data, doc("With `arms`: the rows that this model scored.")]]
    auc: Annotated[Estimate, AUC]
    partial_auc_standardized: NotRequired[Annotated[Estimate, STANDARDIZED]]
    average_precision: Annotated[Estimate, AVERAGE_PRECISION]
    auc_integral: Annotated[Number | None, AUC_INTEGRAL]
    within_groups: NotRequired[Annotated[AreasWithinGroups, doc("With `groups`: the within-group means.")]]
    roc: NotRequired[Annotated[RocCurve | None, CURVE]]
    pr: NotRequired[Annotated[PrCurve | None, CURVE]]


class Rankings(TypedDict):
    """Model names, best first. A model whose metric is null is omitted."""

    auc: Annotated[list[str], doc("By ROC AUC.")]
    average_precision: Annotated[list[str], doc("By average precision.")]
    auc_integral: Annotated[list[str], doc("By the exact precision-recall area.")]


class ModelCalibration(TypedDict):
    """How well one model's probabilities match the outcomes, as on `/curves/calibration`."""

    calibration_error: Annotated[Estimate, doc("The debiased root mean square calibration error. Ideally 0.")]
    observed_expected: Annotated[Estimate, doc("The O/E ratio: positives / sum of probabilities. Ideally 1.")]


class CalibrationVeto(TypedDict):
    """The evidence that the baseline is calibrated and the model is not."""

    model: Annotated[ModelCalibration, doc("The model's calibration.")]
    baseline: Annotated[ModelCalibration, doc("The baseline's calibration.")]


class Share(Estimate):
    """A fraction of the rows. The further members are there if it is in `decide_on`."""

    verdict: NotRequired[Annotated[Verdict, doc("Where the interval lies against 0 and the margin.")]]
    p_value: NotRequired[Annotated[Number | None, doc("A two-sided z-test against 0.")]]
    adjusted_p_value: NotRequired[Annotated[Number | None, doc("Holm's, across the comparisons.")]]
    positives_needed: NotRequired[Annotated[Whole | None, doc("If `inconclusive`: about how many would settle it.")]]


class Comparison(_Differences):
    """One model against a baseline, with the difference in each metric that is compared.

    The metrics are ROC AUC and average precision; accuracy, precision, recall and F1 if there are predictions; and any
    other metric that decides, can veto or has a target.
    """

    model: Annotated[str, doc("The model's name.")]
    baseline: Annotated[str, doc("The baseline's name.")]
    verdict: Annotated[Verdict, doc("This pair's verdict: that of the deciding metrics, unless another vetoes.")]
    fixed: NotRequired[Annotated[Share, doc(METRICS["fixed"].help)]]
    broken: NotRequired[Annotated[Share, doc(METRICS["broken"].help)]]
    examples: NotRequired[Annotated[list[Example], doc("With `examples`: broken rows, the most confident first.")]]
    dominant: Annotated[str | None, doc("The model whose ROC curve dominates the other's, if either does.")]
    within_groups: NotRequired[Annotated[DifferencesWithinGroups, doc("With `groups`: the differences within them.")]]
    calibration: NotRequired[Annotated[CalibrationVeto, doc("If calibration vetoes: that of both models.")]]
    prevalence: NotRequired[
        Annotated[Number | None, doc("For binary `arms`: the prevalence that both are reweighted to.")]
    ]


class CompareResult(WithErrorBound):
    verdict: Annotated[
        Verdict, doc("The gate's verdict: the lowest over the deciding metrics, unless there is a veto.")
    ]
    models: Annotated[list[ModelResult], doc("Each model's own metrics, in order.")]
    rankings: Annotated[Rankings, doc("The models in order of each area.")]
    comparisons: Annotated[list[Comparison], doc("The differences, model minus baseline.")]


class CompareClass(OfClass, CompareResult):
    """The comparison for one class."""


class CompareSegment(OfSegment, WithTargets, CompareResult):
    """The comparison for one segment."""

    classes: NotRequired[Annotated[list[CompareClass], BY_CLASS]]


class CompareResponse(Response, WithTargets, CompareResult):
    """The comparison for all rows."""

    decided_on: Annotated[dict[str, Number], doc("The path of each deciding metric in a comparison, with its margin.")]
    can_veto: Annotated[dict[str, Number], doc("The same for the metrics that can only veto, such as `classes/f1`.")]
    blocking: Annotated[list[str], doc("JSON Pointers to what keeps `verdict` from passing, the `worse` ones first.")]
    examples: NotRequired[Annotated[list[Example], doc("With `examples`: the last challenger's errors.")]]
    classes: NotRequired[Annotated[list[CompareClass], BY_CLASS]]
    segments: NotRequired[Annotated[list[CompareSegment], BY_SEGMENT]]
