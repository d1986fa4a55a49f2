"""The metrics of a view's predicted labels, each as a `Statistic`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rocserve.core.arrays import Bools, any_of
from rocserve.core.counting.cells import EffectiveSize
from rocserve.core.counting.sample import Sample
from rocserve.core.counting.tally import Counts
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.combining import average
from rocserve.core.inference.influence import Influence, times
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics.confusion import BinaryConfusion, PooledConfusion
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.metrics.multiclass import ConfusionMatrix, PredictedRows, among_best, samples_average
from rocserve.core.thresholds.cost_metrics import OF_ROW_COSTS, CostConfusion, with_largest_loss
from rocserve.evaluation.abstention import alternative_views, answers_of, with_cutoff_error
from rocserve.evaluation.decisions import counts_by_row, deciding, decision_of, has_metrics, is_chosen, row_costs
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.frozen import frozen
from rocserve.metrics import METRICS, WITHIN_ROWS, OfCounts, OfRows

# The name of a metric, or those of stacked metrics of the confusion counts.
Names = str | tuple[str, ...]

_NO_METRICS = "there are no metrics"


def metric_names(view: View) -> list[str]:
    if not isinstance(view, AverageView):
        return list(view.plan.metrics)
    options = view.plan.options
    ranked = ["top_k_accuracy"] * (view.output.scores is not None and bool(options.decision.top_k))
    return list(dict.fromkeys([*view.plan.metrics, *ranked, *options.row_metrics]))


def metric_groups(view: View) -> list[Names]:
    """The view's metrics, grouped as they are cheapest to compute. A single name overrides the same one in a stack."""
    names = view.once(metric_names)
    if not view.rows.stacks_metrics:
        return list(names)
    stacked = tuple(name for name in view.plan.metrics if not _uses_row_costs(view, name))
    return [stacked, *(name for name in names if name not in stacked or _of_whole_rows(view, name))]


def metric_of(view: View, name: Names) -> Statistic:
    """One of the view's threshold metrics, or a stack of them. Call it through `View.once`."""
    statistic = view.once(_at_fixed_cutoff, name)
    if not view.output.alternatives or statistic.choice is not None:
        return statistic
    alternatives = [each.once(_at_fixed_cutoff, name).value for each in view.once(alternative_views)]
    return with_cutoff_error(statistic, alternatives)


def _at_fixed_cutoff(view: View, name: Names) -> Statistic:
    where = view.once(has_metrics)
    if not any_of(where) or (isinstance(name, str) and name not in view.once(metric_names)):
        return Statistic.undefined(view.slices, _NO_METRICS)
    return _metric(view, name).only(where, _NO_METRICS)


def _formula(view: View, name: Names) -> CountFormula:
    formulas = view.plan.metrics
    return formulas[name] if isinstance(name, str) else CountFormula.stacked(*map(formulas.get, name))


def _uses_row_costs(view: View, name: str) -> bool:
    return name in OF_ROW_COSTS and view.plan.costs is not None


def _of_whole_rows(view: View, name: Names) -> Callable[[PredictedRows], Statistic] | None:
    """The definition of a metric of several classes, if that is not an average or a sum over the classes."""
    if isinstance(view, AverageView) and isinstance(name, str):
        match METRICS[name].formula:
            case OfRows(statistic, _):
                return statistic
            case OfCounts() if name in WITHIN_ROWS and view.plan.options.average == "samples":
                return partial(samples_average, metric=view.plan.metrics[name])
            case OfCounts(_, multiclass) if view.plan.truth.kind == "multiclass":
                return multiclass
    return None


def _metric(view: View, name: Names) -> Statistic:
    if isinstance(view, AverageView):
        if statistic := _of_whole_rows(view, name):
            return _with_class_thresholds(view, statistic(_PredictedRows(view)))
        if not view.is_pooled:
            members = [(member, weight) for member, weight in view.members if member.once(decision_of).confusion]
            return view.mean(members, [_part_of_mean(member, name) for member, _ in members], _NO_METRICS)
    if isinstance(name, str) and _uses_row_costs(view, name):
        return view.once(_cost_confusion).statistic(name)
    pooled, decision = view.once(_pooled), view.plan.options.decision
    of_counts = pooled.statistic(_formula(view, name))
    if name != "savings":  # Only a difference in savings needs more, and differences are never stacked.
        return of_counts
    costs = np.array([[decision.cost_fn], [decision.cost_fp]])
    weights = pooled.confusions[0].cells.typical_weights
    one = costs * weights[:, :: max(weights.shape[1] // view.slices, 1)]
    return with_largest_loss(of_counts, costs.repeat(2, axis=0) * np.array(pooled.counts), one)


def _with_class_thresholds(view: AverageView, statistic: Statistic) -> Statistic:
    """A statistic of whole rows that allows for tuned thresholds. A changed cell moves it by one row at most."""
    if not is_chosen(view):
        return statistic
    errors = (each.once(metric_of, "accuracy").choice for each in view.classes)
    return replace(statistic, choice=ChoiceError.sum((1, error) for error in errors))


def _cost_confusion(view: BinaryView) -> CostConfusion:
    decision = view.once(decision_of)
    assert decision.confusion is not None
    confidence_set = decision.candidates.confidence_set if decision.candidates else None
    return CostConfusion(view.once(row_costs), decision.confusion, confidence_set, (view.whole or view).once(row_costs))


def _pooled(view: View) -> PooledConfusion:
    confusions = [each for member, _ in deciding(view) if (each := member.once(decision_of).confusion)]
    return PooledConfusion(confusions, view.slices)


def _part_of_mean(view: BinaryView, name: Names) -> Statistic:
    statistic, confusion = view.once(_at_fixed_cutoff, name), view.once(decision_of).confusion
    assert confusion is not None
    formula = _formula(view, name)
    statistic = statistic.corrected(bias=confusion.bias(formula))
    if not any_of(undefined := statistic.is_undefined):
        return statistic
    size = statistic.size.unless(undefined & formula.is_zero_if_undefined, EffectiveSize(1.0))
    return zero_if_undefined(replace(statistic, size=size, reason="for a class, " + formula.undefined_when), formula)


def zero_if_undefined(statistic: Statistic, formula: CountFormula) -> Statistic:
    """The statistic, with 0 where it is undefined if the formula says so, as precision's does."""
    if not any_of(is_zeroed := statistic.is_undefined & formula.is_zero_if_undefined):
        return statistic
    influence = Influence.sum([(~is_zeroed, statistic.influence)])
    zeroed = replace(statistic, value=times(~is_zeroed, statistic.value), influence=influence)
    return zeroed.corrected(bias=times(~is_zeroed, statistic.corrections.bias))


@frozen
class _PredictedRows:
    """An adapter from an average's view to the core's `PredictedRows`."""

    view: AverageView

    @property
    def sample(self) -> Sample:
        return self.view.rows.sample

    @property
    def is_right(self) -> Bools:
        return self.view.model.is_right

    @property
    def is_in_top_k(self) -> Bools:
        view = self.view
        best = view.plan.options.decision.top_k or 1
        return among_best(view.model.scores, view.rows.actual, best, view.output.higher_is_positive)

    @property
    def matrix(self) -> ConfusionMatrix:
        return self.view.model.matrix

    @property
    def answers(self) -> BinaryConfusion:
        return self.view.once(answers_of)

    @property
    def counts(self) -> Counts:
        return self.view.once(counts_by_row)

    def macro_average(self, metric: str) -> Statistic:
        present = self.view.present
        parts = [_part_of_mean(member, metric) for member, _ in present]
        return average(parts, [np.sign(weight) for _, weight in present], self.view.slices, "there are no rows")
