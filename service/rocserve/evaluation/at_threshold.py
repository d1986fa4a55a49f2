"""A view's threshold, confusion counts and threshold metrics, which several endpoints report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, any_of
from rocserve.core.inference.statistic import Estimate
from rocserve.errors import echo_all
from rocserve.evaluation.decisions import (
    ChosenEstimate,
    check_resolution,
    choice_of,
    deciding,
    decision_of,
    has_metrics,
    is_chosen,
    metric_names,
    metric_of,
)
from rocserve.evaluation.results import NamedArrays, Nullable
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.evaluation.warnings import Warnings, shown
from rocserve.planning.plan import Plan
from rocserve.schemas.requests import AbstainFields, fields_of


@dataclass(frozen=True, eq=False)
class ConfusionCounts:
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


@dataclass(frozen=True, eq=False)
class ThresholdLimits:
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class ThresholdMeasures:
    threshold: Floats | None = None
    threshold_interval: ThresholdLimits | None = None
    confusion: Nullable[ConfusionCounts] | None = None
    matrix: list[NamedArrays] | None = None
    metrics: Nullable[dict[str, Estimate | ChosenEstimate]] | None = None
    threshold_sweep: list[NamedArrays] | None = None


def at_threshold(warnings: Warnings, view: View) -> ThresholdMeasures:
    """The view's threshold, its confusion counts and their metrics."""
    measures, plan = _of_binary(warnings, view) if isinstance(view, BinaryView) else ThresholdMeasures(), view.plan
    if isinstance(view, AverageView) and plan.truth.kind == "multiclass":
        measures = replace(measures, matrix=[_matrix(plan, counts) for counts in view.model.matrix.dense()])
    where, own = view.once(has_metrics), warnings.at("metrics")
    if any_of(missing := ~where):
        _explain_absence(own, view, missing)
    if not any_of(where):
        return replace(measures, metrics=Nullable(None, where))
    statistics = {name: view.once(metric_of, name) for name in metric_names(view)}
    estimates: dict[str, Estimate | ChosenEstimate] = {}
    for name, statistic in statistics.items():
        estimate = _assured(view, name, own.estimate(name, statistic, plan.alpha, missing))
        estimates[name] = ChosenEstimate(*estimate, statistic.expected) if is_chosen(view) else estimate
    _check_metrics(own, view, where, statistics["accuracy"].value)
    return replace(measures, metrics=Nullable(estimates, where))


def _matrix(plan: Plan, counts: Floats) -> NamedArrays:
    matrix = {"classes": plan.truth.classes, "rows": counts[:, :-1].copy()}
    return matrix | {"abstained": counts[:, -1].copy()} if fields_of(plan.request, AbstainFields).abstains else matrix


def _assured(view: View, name: str, estimate: Estimate) -> Estimate:
    """The estimate, with the interval of an `assured` constraint truncated at the bound that the tuning enforced."""
    goal = view.plan.goal
    if goal and goal.assured_z and isinstance(view, BinaryView) and view.whole is None and is_chosen(view):
        for metric, limit, at_least in goal.constraints:
            if metric is view.plan.metrics[name]:
                _, low, high, _ = estimate
                low, high = (np.maximum(low, limit), high) if at_least else (low, np.minimum(high, limit))
                estimate = estimate._replace(low=low, high=high)
    return estimate


def _of_binary(warnings: Warnings, view: BinaryView) -> ThresholdMeasures:
    decision, choice = view.once(decision_of), view.once(choice_of)
    threshold = np.full(view.slices, decision.threshold, np.float64)
    counts = interval = None
    if decision.confusion is not None:
        tp, fn, fp, tn = (count * view.rows.sample.unit for count in decision.confusion.counts)
        counts = ConfusionCounts(tp, fp, fn, tn)
    if choice is not None:
        threshold[~decision.is_made] = np.nan
        message = "Predicting no row positive is optimal, so the threshold is beyond every score."
        warnings.at("threshold").add("flags_nothing", choice.point == 0 and view.whole is None, message)
        ends = (view.whole or view).once(_threshold_interval)
        interval = ThresholdLimits(*(np.where(decision.is_made, end, np.nan) for end in ends))
        if decision.confusion is not None and view.whole is None:
            check_resolution(warnings.at("threshold"), choice, decision.confusion)
    return ThresholdMeasures(threshold, interval, Nullable(counts, decision.is_made))


def _threshold_interval(view: BinaryView) -> list[float]:
    if (candidates := view.once(decision_of).candidates) is None:
        return [np.nan, np.nan]
    plausible, alpha = candidates.plausible, view.plan.alpha
    return (plausible if alpha <= plausible.alpha * (1 + ROUNDING) else replace(plausible, alpha=alpha)).thresholds()


def unmet_constraints(view: View) -> list[tuple[str, Bools]]:
    """The classes for which no threshold meets the constraints, each with the slices in which it has weight."""
    goal = view.plan.goal
    if goal is None or not (goal.constraints or goal.most_flagged is not None):
        return []
    choices = ((member, member.once(choice_of), weight) for member, weight in deciding(view))
    return [
        (member.truth.labels[0], weight > 0) for member, choice, weight in choices if choice and choice.point is None
    ]


def _explain_absence(warnings: Warnings, view: View, missing: Bools) -> None:
    is_unmet, labels = _by_slice(view, unmet_constraints(view))
    assured = " with assurance" if view.plan.options.decision.assured else ""
    which = " for {labels}" if isinstance(view, AverageView) else ""
    message = f"No threshold meets the constraints{assured}{which}. Loosen them."
    warnings.add("constraints_unmet", is_unmet, message, labels=labels)
    warnings.add(
        "undefined", missing & ~is_unmet, "There are no metrics: the request's options need rows of both classes."
    )


def _by_slice(view: View, classes: list[tuple[str, Bools]]) -> tuple[Bools, dict[int, str]]:
    """The slices in which a condition holds for any of these classes, and for each the list of those classes."""
    where = np.any([np.zeros(view.slices, bool), *(holds for _, holds in classes)], axis=0)
    return where, {index: echo_all(label for label, holds in classes if holds[index]) for index in shown(where)}


def _never_predicted(view: AverageView, where: Bools) -> Iterator[tuple[str, Bools]]:
    for member, weight in view.present:
        if confusion := member.once(decision_of).confusion:
            is_never = view.by_class([(weight > 0) & (confusion.counts.tp + confusion.counts.fp == 0)]).T & where
            labels = member.truth.labels
            yield from ((labels[column], is_never[column]) for column in np.flatnonzero(is_never.any(axis=1)).tolist())


def _check_metrics(warnings: Warnings, view: View, where: Bools, accuracy: Floats) -> None:
    kind, prevalence = view.plan.truth.kind, view.plan.prevalence
    if isinstance(view, AverageView) and not view.is_pooled:
        is_never, labels = _by_slice(view, list(_never_predicted(view, where)))
        message = "Never predicted, and so counted as precision 0 in the average: {labels}."
        warnings.at("precision").add("never_predicted", is_never, message, labels=labels)
    if isinstance(view, BinaryView) and kind != "multiclass":
        masses = view.truth.masses if prevalence is None else np.array([[prevalence], [1 - prevalence]])
    elif isinstance(view, AverageView) and kind == "multiclass":
        masses = view.rows.class_masses.T
    else:
        return
    majority = masses.max(axis=0) / masses.sum(axis=0) + 0 * accuracy
    misleads = (accuracy <= majority + ROUNDING) & (np.add.reduce(masses > 0) > 1)
    message = "Always predicting the majority class would have an accuracy of {majority:.1%}, which is no worse."
    warnings.at("accuracy").add(
        "accuracy_misleading", misleads, f"{message} Read recall, precision and MCC instead.", majority=majority
    )
