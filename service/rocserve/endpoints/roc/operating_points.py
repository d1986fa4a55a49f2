"""The operating points of the ROC curve at a requested FPR or TPR."""

import numpy as np

from rocserve.core.arrays import Floats, any_of
from rocserve.core.inference.statistic import Statistic
from rocserve.core.metrics.count_formulas import FPR, RECALL, CountFormula
from rocserve.core.thresholds.choice import Constraint, Goal
from rocserve.evaluation.decisions import check_resolution, choice_for, decision_for
from rocserve.evaluation.results import ChosenEstimate
from rocserve.evaluation.views import NO_CURVE, BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen


@frozen
class PointMeasures:
    rate: Floats
    threshold: Floats
    tpr: ChosenEstimate
    fpr: ChosenEstimate


def at_fpr(warnings: Warnings, view: View, rates: list[float] | None) -> tuple[PointMeasures, ...] | None:
    """For each rate, the point with the highest TPR whose FPR is at most that rate."""
    goals = [Goal(RECALL, True, (Constraint(FPR, rate, at_least=False),)) for rate in rates or ()]
    return _points(warnings.at("at_fpr"), view, goals)


def at_tpr(warnings: Warnings, view: View, rates: list[float] | None) -> tuple[PointMeasures, ...] | None:
    """For each rate, the point with the lowest FPR whose TPR is at least that rate."""
    goals = [Goal(FPR, False, (Constraint(RECALL, rate, at_least=True),)) for rate in rates or ()]
    return _points(warnings.at("at_tpr"), view, goals)


def _points(warnings: Warnings, view: View, goals: list[Goal]) -> tuple[PointMeasures, ...] | None:
    return tuple(_point(warnings.at(index), view, goal) for index, goal in enumerate(goals)) or None


def _point(warnings: Warnings, view: View, goal: Goal) -> PointMeasures:
    threshold = np.full(view.slices, np.nan)
    if isinstance(view, BinaryView) and _is_ranked(view):
        decision = view.once(decision_for, goal)
        threshold[:] = decision.threshold
        if view.whole is None and decision.confusion:
            check_resolution(warnings, view.once(choice_for, goal), decision.confusion)
    tpr, fpr = (
        ChosenEstimate(*warnings.estimate(name, rate, view.plan.alpha, explained=True), rate.expected)
        for name, metric in (("tpr", RECALL), ("fpr", FPR))
        for rate in [_mean_rate(view, goal, metric)]
    )
    return PointMeasures(np.full(view.slices, goal.constraints[0].limit), threshold, tpr, fpr)


def _is_ranked(view: BinaryView) -> bool:
    """Whether the whole dataset has a curve. Segments use its thresholds, even those that have only one class."""
    return any_of((view.whole or view).has_curves)


def _mean_rate(view: View, goal: Goal, metric: CountFormula) -> Statistic:
    if isinstance(view, BinaryView):
        return view.once(_rate, goal, metric)
    ranked = view.ranked
    return view.mean(ranked, [member.once(_rate, goal, metric) for member, _ in ranked], NO_CURVE)


def _rate(view: BinaryView, goal: Goal, metric: CountFormula) -> Statistic:
    confusion = view.once(decision_for, goal).confusion if _is_ranked(view) else None
    return confusion.statistic(metric) if confusion else Statistic.undefined(view.slices, NO_CURVE)
