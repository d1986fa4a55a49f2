"""A view's threshold, confusion counts and threshold metrics, which several endpoints report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocserve.core.arrays import ROUNDING, Amount, Bools, Floats, any_of
from rocserve.core.inference.statistic import Estimate
from rocserve.core.thresholds.candidates import CandidateThresholds
from rocserve.errors import echo_all
from rocserve.evaluation.abstention import answers_of, coverage_curves
from rocserve.evaluation.decisions import (
    check_resolution,
    choice_of,
    counts_by_row,
    deciding,
    decision_of,
    has_metrics,
    is_chosen,
)
from rocserve.evaluation.results import ChosenEstimate, NamedArrays, Nullable
from rocserve.evaluation.threshold_metrics import metric_groups, metric_names, metric_of
from rocserve.evaluation.views import AverageView, BinaryView, View
from rocserve.evaluation.warnings import Warnings, shown
from rocserve.frozen import frozen
from rocserve.metrics import ROW_METRICS
from rocserve.planning.plan import Plan
from rocserve.schemas.requests import AbstainFields, fields_of


@frozen
class ConfusionCounts:
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


@frozen
class ThresholdLimits:
    low: Floats
    high: Floats


@frozen
class ThresholdMeasures:
    threshold: Floats | None = None
    threshold_interval: ThresholdLimits | None = None
    confusion: Nullable[ConfusionCounts] | None = None
    matrix: list[NamedArrays] | None = None
    metrics: Nullable[dict[str, Estimate | ChosenEstimate]] | None = None
    min_confidence: Floats | None = None
    min_confidence_interval: ThresholdLimits | None = None
    coverage_curve: list[NamedArrays | None] | None = None
    threshold_sweep: list[NamedArrays] | None = None
    examples: list[list[dict[str, Any]]] | None = None


def at_threshold(warnings: Warnings, view: View) -> ThresholdMeasures:
    """The view's threshold, its confusion counts and their metrics."""
    measures, plan = _of_binary(warnings, view) if isinstance(view, BinaryView) else ThresholdMeasures(), view.plan
    if isinstance(view, AverageView) and plan.truth.kind == "multiclass":
        measures = _of_multiclass(warnings, view)
    where, own = view.once(has_metrics), warnings.at("metrics")
    if any_of(missing := ~where):
        _explain_absence(own, view, missing)
    if not any_of(where):
        return replace(measures, metrics=Nullable(None, where))
    found = dict(_estimates(view))
    estimates: dict[str, Estimate | ChosenEstimate] = {}
    for name in view.once(metric_names):
        estimate, expected, reason = found[name]
        own.check_nulls(name, estimate, reason, missing)
        estimate = _assured(view, name, estimate)
        is_tuned = is_chosen(view) or (view.output.candidates is not None and ROW_METRICS.get(name) == "abstention")
        estimates[name] = ChosenEstimate(*estimate, expected) if is_tuned else estimate
    _check_metrics(own, view, where, estimates["accuracy"].value)
    return replace(measures, metrics=Nullable(estimates, where))


def _estimates(view: View) -> Iterator[tuple[str, tuple[Estimate, Floats, Amount]]]:
    """Each metric's estimate, its value expected on new data, and its reason for being undefined."""
    for names in metric_groups(view):
        statistic = view.once(metric_of, names)
        estimate = statistic.estimate(view.plan.alpha)
        if isinstance(names, str):
            yield names, (estimate, statistic.expected, statistic.reason)
        else:
            reasons = np.broadcast_to(statistic.reason, statistic.value.shape)
            yield from zip(names, zip(map(Estimate, *estimate), statistic.expected, reasons, strict=True), strict=True)


def _of_multiclass(warnings: Warnings, view: AverageView) -> ThresholdMeasures:
    matrices = list(map(partial(_matrix, view.plan), *view.model.matrix.dense()))
    measures, output = ThresholdMeasures(matrix=matrices, coverage_curve=coverage_curves(view)), view.output
    if output.cutoff is None:
        return measures
    own, cutoff = warnings.at("min_confidence"), np.full(view.slices, output.cutoff)
    assured = " with assurance" if view.plan.options.decision.assured else ""
    message = f"No cut-off reaches `min_accuracy`{assured}, so no row is answered. Lower it, or send more rows."
    own.add("constraints_unmet", output.cutoff == np.inf and view.is_overall, message)
    if output.candidates is None:
        return replace(measures, min_confidence=cutoff)
    if view.is_overall and output.cutoff < np.inf:
        check_resolution(own, output.candidates.confidence_set.grid.choice, view.once(answers_of))
    limits = ThresholdLimits(*(np.full(view.slices, end) for end in _limits(output.candidates, view.plan.alpha)))
    return replace(measures, min_confidence=cutoff, min_confidence_interval=limits)


def _matrix(plan: Plan, counts: Floats, abstained: Floats) -> NamedArrays:
    matrix = {"classes": plan.truth.classes, "rows": counts}
    return matrix | {"abstained": abstained} if fields_of(plan.request, AbstainFields).abstains else matrix


def _assured(view: View, name: str, estimate: Estimate) -> Estimate:
    """The estimate, with the interval of an `assured` constraint truncated at the bound that the tuning enforced."""
    goal, options = view.plan.goal, view.plan.options
    if name == "selective_accuracy" and options.decision.assured and view.is_overall:
        return estimate._replace(low=np.maximum(estimate.low, options.predicting.min_accuracy or 0))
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
    candidates = view.once(decision_of).candidates
    return [np.nan, np.nan] if candidates is None else _limits(candidates, view.plan.alpha)


def _limits(candidates: CandidateThresholds, alpha: float) -> list[float]:
    confidence_set = candidates.confidence_set
    return (
        confidence_set if alpha <= confidence_set.alpha * (1 + ROUNDING) else replace(confidence_set, alpha=alpha)
    ).thresholds()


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
    if isinstance(view, AverageView) and view.plan.options.average == "samples":
        counts, sample = view.once(counts_by_row), view.rows.sample
        empty = sample.total_where(counts.tp + counts.fn + counts.fp == 0, sample.counts)
        message = "Rows with no true and no predicted label count as 0 in the `samples` average: {rows:,.0f}."
        warnings.at("f1").add("empty_sets", empty > 0, message, rows=empty)
    elif isinstance(view, AverageView) and not view.is_pooled:
        is_never, labels = _by_slice(view, list(_never_predicted(view, where)))
        message = "Never predicted, and so counted as precision 0 in the average: {labels}."
        warnings.at("precision").add("never_predicted", is_never, message, labels=labels)
    if isinstance(view, BinaryView) and kind != "multiclass":
        masses = view.truth.masses if prevalence is None else np.array([[prevalence], [1 - prevalence]])
    elif isinstance(view, AverageView) and kind == "multiclass" and view.output.cutoff is None:
        masses = view.rows.class_masses.T
    else:
        return
    majority = masses.max(axis=0) / masses.sum(axis=0) + 0 * accuracy
    misleads = (accuracy <= majority + ROUNDING) & (np.add.reduce(masses > 0) > 1)
    message = "Always predicting the majority class would have an accuracy of {majority:.1%}, which is no worse."
    warnings.at("accuracy").add(
        "accuracy_misleading", misleads, f"{message} Read recall, precision and MCC instead.", majority=majority
    )
