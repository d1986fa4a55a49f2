"""The table of metrics. An entry here is all that a metric needs to be estimated, compared, gated on and printed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf
from typing import Literal, NamedTuple

from rocserve.core.arrays import Amount, Bools, Floats, Ints
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Tally
from rocserve.core.inference.statistic import NON_NEGATIVE, UNIT, Bounds, Statistic
from rocserve.core.metrics import count_formulas, losses, multiclass, pr, roc, top_k
from rocserve.core.metrics.count_formulas import FNR, FPR, RECALL, SPECIFICITY, CountFormula, proportion
from rocserve.core.metrics.multiclass import PredictedRows

Requirement = Literal["top_k", "abstention", "multilabel", "sets"]


class Parameters(NamedTuple):
    """The request options that a formula of the confusion counts may depend on."""

    beta: float = 1
    cost_fp: float = 1
    cost_fn: float = 1


class OfCounts(NamedTuple):
    """A threshold metric: a formula of tp, fn, fp and tn. For several classes it is averaged over them."""

    binary: CountFormula | Callable[[Parameters], CountFormula]
    multiclass: Callable[[PredictedRows], Statistic] | None = None
    """The definition for a multiclass problem, if that is not an average over the classes."""


class OfRows(NamedTuple):
    """A threshold metric that judges whole rows, and so has no value for a single class."""

    statistic: Callable[[PredictedRows], Statistic]
    needs: Requirement


class OfPair(NamedTuple):
    """A share of the rows of two paired models, from whether the model and the baseline get each row right."""

    holds: Callable[[Bools, Bools], Bools]


class OfCurve(NamedTuple):
    """An area under the ROC or the precision-recall curve."""

    statistic: Callable[[ClassCells], Statistic]


class OfPartialCurve(NamedTuple):
    """An area under the part of the ROC curve that `fpr_range` or `tpr_range` selects."""

    statistic: Callable[[ClassCells, roc.Range], Statistic]
    rescale: Callable[[Statistic, roc.Range], Statistic]


class OfProbabilities(NamedTuple):
    """A loss of predicted probabilities."""

    binary: Callable[[BinaryProblem], Statistic]
    multiclass: Callable[[Sample, Ints, Floats], Statistic]


class OfTopK(NamedTuple):
    """A metric of the first `k` rows of each group, averaged over the groups."""

    with_gradient: Callable[[int, Amount, Tally], tuple[Floats, Floats]]


@dataclass(frozen=True, kw_only=True)
class Metric:
    """Everything that is particular to one metric. No member has a default, so none can be forgotten."""

    title: str
    """Its name within a sentence."""
    help: str
    """Its description in the API reference."""
    better: Literal["higher", "lower", "neither"]
    """The direction of improvement. A metric without one can neither decide a verdict nor have a target."""
    bounds: Bounds
    depends_on_prevalence: bool
    """Whether its value changes with the prevalence, when the score distribution of each class stays the same."""
    formula: OfCounts | OfRows | OfPair | OfCurve | OfPartialCurve | OfProbabilities | OfTopK

    @property
    def sign(self) -> int:
        """The factor that turns a difference into an improvement."""
        return {"higher": 1, "lower": -1}[self.better]

    @property
    def is_bounded(self) -> bool:
        """Whether it has a finite range. Otherwise, a margin that is meant for proportions does not apply."""
        return self.bounds[1] - self.bounds[0] < inf  # type: ignore[no-any-return]


_SIGNED = (-1.0, 1.0)
_ONE_CLASS = "there is only one class"

METRICS = {
    "auc": Metric(
        title="ROC AUC",
        help="The area under the ROC curve. Ties count half, and the standard error is DeLong's.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCurve(roc.auc),
    ),
    "partial_auc_standardized": Metric(
        title="partial ROC AUC",
        help="The partial AUC with McClish's correction, so that chance is 0.5 and a perfect model is 1.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfPartialCurve(roc.partial_auc, roc.standardized),
    ),
    "average_precision": Metric(
        title="average precision",
        help="Average precision: the mean of the precision at each positive, without interpolation, as in "
        "scikit-learn.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCurve(pr.average_precision),
    ),
    "accuracy": Metric(
        title="accuracy",
        help="The fraction of rows that are predicted correctly.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(proportion(lambda c: (c.tp + c.tn, c.fp + c.fn), "there are no rows"), multiclass.accuracy),
    ),
    "balanced_accuracy": Metric(
        title="balanced accuracy",
        help="The mean of each class's recall.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCounts(
            CountFormula(lambda c: (RECALL(c) + SPECIFICITY(c)) / 2, _ONE_CLASS),
            lambda rows: rows.macro_average("recall"),
        ),
    ),
    "precision": Metric(
        title="precision",
        help="Positive predictive value: tp / (tp + fp).",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.PRECISION),
    ),
    "recall": Metric(
        title="recall",
        help="Sensitivity, or true positive rate: tp / (tp + fn).",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCounts(RECALL),
    ),
    "specificity": Metric(
        title="specificity",
        help="True negative rate: tn / (tn + fp).",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCounts(SPECIFICITY),
    ),
    "npv": Metric(
        title="negative predictive value",
        help="Negative predictive value: tn / (tn + fn).",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(proportion(lambda c: (c.tn, c.fn), "every row is predicted positive")),
    ),
    "fpr": Metric(
        title="false positive rate",
        help="False positive rate: fp / (fp + tn).",
        better="lower",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCounts(FPR),
    ),
    "fnr": Metric(
        title="false negative rate",
        help="False negative rate: fn / (fn + tp).",
        better="lower",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfCounts(FNR),
    ),
    "flagged_rate": Metric(
        title="flagged rate",
        help="The fraction of rows that are predicted positive.",
        better="neither",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.FLAGGED_RATE),
    ),
    "f1": Metric(
        title="F1",
        help="The harmonic mean of precision and recall.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.f_beta(1)),
    ),
    "f_beta": Metric(
        title="F-beta",
        help="The F-score in which recall counts `beta` times as much as precision.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfCounts(lambda options: count_formulas.f_beta(options.beta)),
    ),
    "mcc": Metric(
        title="MCC",
        help="The Matthews correlation coefficient between labels and predictions.",
        better="higher",
        bounds=_SIGNED,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.MCC, lambda rows: rows.matrix.mcc()),
    ),
    "kappa": Metric(
        title="kappa",
        help="Cohen's kappa: the agreement beyond chance.",
        better="higher",
        bounds=_SIGNED,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.KAPPA, lambda rows: rows.matrix.kappa()),
    ),
    "youden": Metric(
        title="Youden's J",
        help="Youden's J: recall minus the false positive rate.",
        better="higher",
        bounds=_SIGNED,
        depends_on_prevalence=False,
        formula=OfCounts(CountFormula(lambda c: RECALL(c) - FPR(c), _ONE_CLASS)),
    ),
    "lift": Metric(
        title="lift",
        help="Precision divided by prevalence.",
        better="higher",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=True,
        formula=OfCounts(count_formulas.LIFT),
    ),
    "positive_likelihood_ratio": Metric(
        title="positive likelihood ratio",
        help="LR+: recall divided by the false positive rate.",
        better="higher",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=False,
        formula=OfCounts(CountFormula(lambda c: RECALL(c) / FPR(c), "there are no positives or no false positives")),
    ),
    "negative_likelihood_ratio": Metric(
        title="negative likelihood ratio",
        help="LR-: the false negative rate divided by specificity.",
        better="lower",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=False,
        formula=OfCounts(
            CountFormula(lambda c: FNR(c) / SPECIFICITY(c), "there are no positives or no true negatives")
        ),
    ),
    "cost": Metric(
        title="cost",
        help="The mean misclassification cost per row.",
        better="lower",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=True,
        formula=OfCounts(lambda options: count_formulas.cost(options.cost_fp, options.cost_fn)),
    ),
    "savings": Metric(
        title="savings",
        help="1 - `cost` / the cost of the cheaper of the two constant classifiers.",
        better="higher",
        bounds=(-inf, 1.0),
        depends_on_prevalence=True,
        formula=OfCounts(lambda options: count_formulas.savings(options.cost_fp, options.cost_fn)),
    ),
    "top_k_accuracy": Metric(
        title="top-k accuracy",
        help="With `top_k`: how often the true class is among that many highest scores.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.top_k_accuracy, "top_k"),
    ),
    "coverage": Metric(
        title="coverage",
        help="If the model may abstain: the fraction of rows that it answers.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.coverage, "abstention"),
    ),
    "selective_accuracy": Metric(
        title="accuracy when answered",
        help="If the model may abstain: its accuracy on the rows that it answers.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.selective_accuracy, "abstention"),
    ),
    "exact_match": Metric(
        title="exact match",
        help="Multilabel: the fraction of rows whose whole set is right, or subset accuracy.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.exact_match, "multilabel"),
    ),
    "hit_rate": Metric(
        title="hit rate",
        help="With `prediction_sets`: the fraction of rows whose set holds a true label.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.hit_rate, "sets"),
    ),
    "set_size": Metric(
        title="set size",
        help="With `prediction_sets`: the mean number of labels in a set.",
        better="lower",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=True,
        formula=OfRows(multiclass.set_size, "sets"),
    ),
    "fixed": Metric(
        title="share fixed",
        help="The fraction of rows that the model gets right and the baseline gets wrong.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfPair(lambda model, baseline: model & ~baseline),
    ),
    "broken": Metric(
        title="share broken",
        help="The fraction of rows that the baseline gets right and the model gets wrong.",
        better="lower",
        bounds=UNIT,
        depends_on_prevalence=True,
        formula=OfPair(lambda model, baseline: baseline & ~model),
    ),
    "brier": Metric(
        title="Brier score",
        help="The mean squared error of the probabilities, summed over the classes of a multiclass problem.",
        better="lower",
        bounds=(0.0, 2.0),
        depends_on_prevalence=True,
        formula=OfProbabilities(losses.brier, losses.multiclass_brier),
    ),
    "log_loss": Metric(
        title="log loss",
        help="Cross-entropy: the mean negative logarithm of the probability given to the true class.",
        better="lower",
        bounds=NON_NEGATIVE,
        depends_on_prevalence=True,
        formula=OfProbabilities(losses.log_loss, losses.multiclass_log_loss),
    ),
    "precision_at_k": Metric(
        title="precision at k",
        help="With `k`: the number of positives among a group's first `k` rows, divided by `k`.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfTopK(top_k.precision),
    ),
    "recall_at_k": Metric(
        title="recall at k",
        help="With `k`: the fraction of a group's positives that is among its first `k` rows.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfTopK(top_k.recall),
    ),
    "ndcg_at_k": Metric(
        title="NDCG at k",
        help="With `k`: the normalized discounted cumulative gain of a group's first `k` rows.",
        better="higher",
        bounds=UNIT,
        depends_on_prevalence=False,
        formula=OfTopK(top_k.ndcg),
    ),
}


def _names(*kinds: type) -> tuple[str, ...]:
    return tuple(name for name, metric in METRICS.items() if isinstance(metric.formula, kinds))


AREAS = _names(OfCurve, OfPartialCurve)
THRESHOLD_METRICS = _names(OfCounts, OfRows)
ROW_METRICS = {name: each.formula.needs for name, each in METRICS.items() if isinstance(each.formula, OfRows)}
PAIR_METRICS = _names(OfPair)
# The metrics that `average: samples` computes within each row. The others are then macro averages.
WITHIN_ROWS = ("precision", "recall", "f1", "f_beta")
LOSSES = _names(OfProbabilities)
AT_K = _names(OfTopK)
DIRECTED = tuple(name for name, metric in METRICS.items() if metric.better != "neither")


@lru_cache(maxsize=16)
def count_metrics(parameters: Parameters) -> dict[str, CountFormula]:
    """The formula of every metric of the confusion counts, for one request's options."""
    formulas = {}
    for name, metric in METRICS.items():
        if isinstance(metric.formula, OfCounts):
            binary = metric.formula.binary
            formula = binary if isinstance(binary, CountFormula) else binary(parameters)
            # A formula may know tighter bounds, as the cost's does.
            formulas[name] = replace(formula, bounds=metric.bounds) if formula.bounds is UNIT else formula
    return formulas
