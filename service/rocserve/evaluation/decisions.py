"""A view's rows flagged or not, by a threshold or by predictions, and the metrics that follow."""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, any_of
from rocserve.core.cells import EffectiveSize
from rocserve.core.cheapest import CheapestChoice, CheapestNeighbours
from rocserve.core.choice import FEWEST_BEHIND_A_BOUND, Choice, Goal
from rocserve.core.combining import average
from rocserve.core.confusion import Confusion, PooledConfusion
from rocserve.core.costs import OF_ROW_COSTS, CostConfusion, with_largest_loss
from rocserve.core.influence import Influence, times
from rocserve.core.multiclass import among_best, share_right
from rocserve.core.plausible import Neighbours, Plausible
from rocserve.core.rivals import Rivals
from rocserve.core.row_costs import RankedCosts, RowCosts
from rocserve.core.statistic import Statistic
from rocserve.evaluation.views import AverageView, BinaryView, Members, View
from rocserve.evaluation.warnings import Warnings

_NO_METRICS = "there are no metrics"
# Too few rival thresholds are plausible at a lower confidence to give a standard error.
_LOOSEST_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class Decision:
    """How one binary problem's rows are flagged."""

    is_made: Bools
    """False where no threshold qualified, or the prevalence could not be reached."""
    threshold: float | None = None
    confusion: Confusion | None = None
    rivals: Rivals | None = None
    """If the threshold was chosen: those on all rows."""


@dataclass(frozen=True, eq=False)
class ChosenEstimate:
    """An estimate at a threshold that was chosen on the same rows."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    expected: Floats


def choice_of(view: BinaryView) -> Choice | None:
    """The choice that the request asks for, if any."""
    goal = view.plan.goal
    return None if goal is None or view.output.scores is None else view.once(choice_for, goal)


def choice_for(view: BinaryView, goal: Goal) -> Choice:
    """Segments go by the choice made on all rows."""
    if view.whole is not None:
        return view.whole.once(choice_for, goal)  # type: ignore[no-any-return]
    if view.plan.costs is not None and goal.objective is view.plan.metrics["cost"]:
        return CheapestChoice(view.problem, goal, costs=RankedCosts(view.once(row_costs), view.problem))
    return Choice(view.problem, goal)


def check_resolution(warnings: Warnings, choice: Choice, confusion: Confusion) -> None:
    rows = choice.rows_behind_bounds(confusion)
    message = (
        "A constraint rests on about {rows:.2g} rows, so the intervals may not hold. Loosen it, or send more rows."
    )
    warnings.add("beyond_resolution", rows < FEWEST_BEHIND_A_BOUND * (1 - ROUNDING), message, rows=rows)


def is_chosen(view: View) -> bool:
    return view.plan.goal is not None and view.output.scores is not None


def flagged_rows(view: BinaryView, threshold: float | None) -> Bools:
    if threshold is not None:
        return view.scores.flagged_at(threshold)
    return view.model.predicted == view.column if view.is_class else view.model.predicted


def decision_of(view: BinaryView) -> Decision:
    plan, column = view.plan, view.column or 0
    if plan.truth.kind == "multiclass":
        return Decision(np.ones(view.slices, bool), confusion=view.model.confusions[column])
    if plan.goal is not None and is_chosen(view):
        return view.once(decision_for, plan.goal)
    return _decision_at(view, view.output.thresholds[column] if view.output.thresholds else None)


def _decision_at(view: BinaryView, threshold: float | None) -> Decision:
    truth, prevalence = view.truth, view.model.prevalence
    confusion = Confusion.of_rows(truth.sample, truth.positive, flagged_rows(view, threshold), prevalence)
    return Decision(np.ones(view.slices, bool) if prevalence is None else truth.has_both_classes, threshold, confusion)


def decision_for(view: BinaryView, goal: Goal) -> Decision:
    """The decision at the threshold that serves a goal best."""
    choice = view.once(choice_for, goal)
    if choice.point is None:
        return Decision(np.zeros(view.slices, bool))
    decision = _decision_at(view, choice.threshold)
    assert decision.confusion is not None
    if view.whole is not None:
        rivals = view.whole.once(decision_for, goal).rivals
    else:
        around = (
            CheapestNeighbours(choice, decision.confusion)
            if isinstance(choice, CheapestChoice)
            else Neighbours(choice, decision.confusion)
        )
        rivals = Rivals(Plausible(around, min(view.plan.alpha, _LOOSEST_ALPHA)))
    return replace(decision, confusion=rivals.with_shifts(decision.confusion, view.problem), rivals=rivals)


def rivals_correlation(view: View, other: View) -> float:
    """The correlation of the errors in two models' chosen thresholds. For averages it is taken to be 0."""
    if not isinstance(view, BinaryView) or not isinstance(other, BinaryView):
        return 0.0
    first, second = view.once(decision_of).rivals, other.once(decision_of).rivals
    return first.correlation(second) if first and second else 0.0


def deciding(view: View) -> Members:
    """The binary problems whose decisions make up the view's."""
    if isinstance(view, AverageView) and view.is_pooled:
        return [(each, np.ones(view.slices)) for each in view.classes]
    return view.members


def has_metrics(view: View) -> Bools:
    """The slices where the view has members, and all of them are decided."""
    members = deciding(view)
    has_members = sum((weight for _, weight in members), np.zeros(view.slices)) > 0
    return reduce(
        np.logical_and, (each.once(decision_of).is_made | (weight == 0) for each, weight in members), has_members
    )


def metric_names(view: View) -> list[str]:
    is_ranked = (
        isinstance(view, AverageView) and view.plan.truth.kind == "multiclass" and view.output.scores is not None
    )
    return [*view.plan.metrics, *["top_k_accuracy"] * (is_ranked and bool(view.plan.options.decision.top_k))]


def metric_of(view: View, name: str) -> Statistic:
    """One of the view's metrics. Ask through `View.once`."""
    where = view.once(has_metrics)
    if not any_of(where) or (name == "top_k_accuracy" and name not in metric_names(view)):
        return Statistic.undefined(view.slices, _NO_METRICS)
    return _metric(view, name).only(where, _NO_METRICS)


def _metric(view: View, name: str) -> Statistic:
    if isinstance(view, AverageView):
        if view.plan.truth.kind == "multiclass" and (statistic := _of_whole_matrix(view, name)):
            return statistic
        if not view.is_pooled:
            members = [(member, weight) for member, weight in view.members if member.once(decision_of).confusion]
            return view.mean(members, [_part_of_mean(member, name) for member, _ in members], _NO_METRICS)
    if name in OF_ROW_COSTS and view.plan.costs is not None:
        return view.once(_cost_confusion).statistic(name)
    pooled, decision = view.once(_pooled), view.plan.options.decision
    statistic = pooled.statistic(view.plan.metrics[name])
    if name != "savings":
        return statistic
    costs = np.array([[decision.cost_fn], [decision.cost_fp]])
    one = costs * pooled.confusions[0].cells.typical_weights
    return with_largest_loss(statistic, costs.repeat(2, axis=0) * np.array(pooled.counts), one)


def row_costs(view: BinaryView) -> RowCosts:
    assert view.plan.costs is not None
    return RowCosts(view.truth.sample, view.truth.positive, view.truth.sample.of(view.plan.costs))


def _cost_confusion(view: BinaryView) -> CostConfusion:
    decision = view.once(decision_of)
    assert decision.confusion is not None
    plausible = decision.rivals.plausible if decision.rivals else None
    return CostConfusion(view.once(row_costs), decision.confusion, plausible, (view.whole or view).once(row_costs))


def _pooled(view: View) -> PooledConfusion:
    return PooledConfusion([each for member, _ in deciding(view) if (each := member.once(decision_of).confusion)])


def _part_of_mean(view: BinaryView, name: str) -> Statistic:
    statistic, confusion = view.once(metric_of, name), view.once(decision_of).confusion
    assert confusion is not None
    statistic = replace(statistic, bias=confusion.bias(view.plan.metrics[name]))
    if not any_of(undefined := statistic.is_undefined):
        return statistic
    if name != "precision":
        return replace(statistic, reason=f"for a class, {view.plan.metrics[name].undefined_when}")
    return zero_if_undefined(replace(statistic, size=statistic.size.unless(undefined, EffectiveSize(1.0))))


def zero_if_undefined(precision: Statistic) -> Statistic:
    """A class that is never predicted must not raise the mean precision by dropping out of it."""
    is_defined = ~precision.is_undefined
    influence = Influence.sum([(is_defined, precision.influence)])
    return replace(
        precision, value=times(is_defined, precision.value), influence=influence, bias=times(is_defined, precision.bias)
    )


def _of_whole_matrix(view: AverageView, name: str) -> Statistic | None:
    matrix, sample = view.model.matrix, view.rows.sample
    match name:
        case "accuracy":
            return share_right(sample, matrix.right)
        case "balanced_accuracy":
            recalls = [_part_of_mean(member, "recall") for member, _ in view.present]
            return average(recalls, [np.sign(weight) for _, weight in view.present], "there are no rows")
        case "mcc":
            return matrix.mcc()
        case "kappa":
            return matrix.kappa()
        case "top_k_accuracy":
            best = view.plan.options.decision.top_k or 1
            return share_right(
                sample, among_best(view.model.scores, view.rows.actual, best, view.output.higher_is_positive)
            )
    return None
