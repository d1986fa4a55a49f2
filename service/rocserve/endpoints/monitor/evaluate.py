"""The response of `/monitor`."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints
from rocserve.core.contrasts import drift
from rocserve.core.contrasts.period_means import mean_over_periods
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.endpoints.compare.verdicts import TestedDifference
from rocserve.endpoints.monitor.alarms import Monitor
from rocserve.endpoints.monitor.checks import check_judged, check_labels, check_reference, gather
from rocserve.endpoints.monitor.performance import compared_metrics, labelled_view, margin_of
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.schema import Alarm
from rocserve.evaluation import checks
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.decisions import metric_names
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import Evaluation, Inline, Listed, Nullable, RowCounts, SlicedResult
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.metrics import AREAS, LOSSES
from rocserve.schemas.responses import AlarmKind


@dataclass(frozen=True, eq=False)
class SpanCounts(RowCounts):
    unlabelled: Ints


@dataclass(frozen=True, eq=False)
class SpanMeasures:
    """The measures of the reference, or of each period."""

    start: list[str]
    end: list[str]
    in_reference: Bools | None
    data: SpanCounts
    estimates: Inline[Estimate | Nullable[dict[str, Estimate]]]
    flagged_rate: Estimate | None


@dataclass(frozen=True, eq=False)
class AgainstReference:
    changes: Nullable[dict[str, TestedDifference]]
    not_judged: list[str | None]
    psi: Estimate
    alarms: list[list[AlarmKind]]


@dataclass(frozen=True, eq=False)
class MonitorMeasures:
    ongoing: list[list[AlarmKind]]
    alarms: list[list[Alarm]]
    first_alarm: list[str | None]
    last_judged: list[str | None]
    margins: dict[str, Floats]
    reference: SpanMeasures
    periods: Listed[SpanMeasures]


# Empty periods are computed along with the others, and come out as NaN.
@np.errstate(all="ignore")
def evaluate(plan: MonitorPlan) -> dict[str, Any]:
    monitor, periods, warnings = Monitor(plan), plan.periods, Warnings(1, [])
    starts, found, judged = periods.edges[:-1], monitor.alarms, monitor.judged
    standing = found.standing(periods.count)
    kinds = [list(compress(standing, flags)) for flags in np.transpose(list(standing.values())).tolist()]
    changes = monitor.performance.changes(judged)

    checks.check_input(warnings, plan)
    check_reference(warnings, monitor)
    check_judged(warnings, monitor, changes, "degraded" in kinds[-1])
    check_labels(warnings, monitor)
    reference, spans = _reference(warnings.at("reference"), monitor), _periods(warnings, monitor)
    against = AgainstReference(Nullable(changes, judged), _not_judged(monitor), _psi(monitor), kinds)
    measures = MonitorMeasures(
        ongoing=[kinds[-1].copy()],
        alarms=[found.listed(starts)],
        first_alarm=[next(compress(starts, kinds), None)],
        last_judged=[next(compress(starts[::-1], judged[::-1]), None)],
        margins={name: np.array([margin_of(plan, name)]) for name in plan.gate.metrics},
        reference=reference,
        periods=Listed(spans, periods.count, Nullable(against, periods.is_later)),
    )
    return response_of(Evaluation(plan.truth.kind, SlicedResult(measures, _total(plan, spans.data)), warnings.gathered))


def _periods(warnings: Warnings, monitor: Monitor) -> SpanMeasures:
    plan, view, edges = monitor.plan, monitor.performance.view, monitor.plan.periods.edges
    own = Warnings(view.slices, [])
    data = _data(own, view, monitor.rows.observations)
    estimates = _estimates(own, view, compared_metrics(plan), lambda each: each)
    gather(warnings, own, data.rows > 0)
    flagged = drift.flagged_share(monitor.flags.periods, plan.alpha) if monitor.flags else None
    return SpanMeasures(edges[:-1], edges[1:], ~plan.periods.is_later, data, estimates, flagged)


def _reference(warnings: Warnings, monitor: Monitor) -> SpanMeasures:
    plan, periods, performance = monitor.plan, monitor.plan.periods, monitor.performance
    sample, end = monitor.binning.reference, periods.reference
    pooled = labelled_view(plan, sample, periods.partition.dropped[:end].sum(keepdims=True))
    if not pooled.rows.sample.rows:
        warnings = Warnings(1, [])  # One warning says that there are no labels.
    data = _data(warnings, pooled, sample.observations)

    def mean(statistic: Statistic) -> Statistic:
        return mean_over_periods(statistic, performance.in_reference)

    estimates = _estimates(warnings, performance.view, compared_metrics(plan), mean)
    checks.check_scores(warnings, pooled, auc=mean(performance.view.once(statistic_at, ("auc",))))
    flagged = drift.flagged_share(monitor.flags.reference, plan.alpha) if monitor.flags else None
    return SpanMeasures(periods.edges[:1], periods.edges[end : end + 1], None, data, estimates, flagged)


def _data(warnings: Warnings, view: View, observations: Floats) -> SpanCounts:
    data = checks.data(warnings, view.rows, view.truth if isinstance(view, BinaryView) else None)
    return SpanCounts(**vars(data), unlabelled=observations.astype(np.int64) - data.rows)


def _estimates(
    warnings: Warnings, view: View, compared: list[str], summarize: Callable[[Statistic], Statistic]
) -> Inline[Estimate | Nullable[dict[str, Estimate]]]:
    """The areas and losses among the compared metrics, and all threshold metrics, of each period or summarized."""

    def estimate(within: Warnings, name: str) -> Estimate:
        return within.estimate(name, summarize(view.once(statistic_at, (name,))), view.plan.alpha, name in AREAS)

    found: Inline[Any] = Inline({name: estimate(warnings, name) for name in compared if name in AREAS + LOSSES})
    if view.plan.options.has_decisions:
        metrics = {name: estimate(warnings.at("metrics"), name) for name in metric_names(view)}
        found["metrics"] = Nullable(metrics, ~np.isnan(metrics["accuracy"].value))
    return found


def _not_judged(monitor: Monitor) -> list[str | None]:
    conditions = (monitor.judged, ~monitor.plan.periods.is_finished, ~monitor.performance.has_final_labels)
    reasons = np.select(conditions, ["", "unfinished", "labels_pending"], "too_few_labels")
    return [reason or None for reason in reasons.tolist()]


def _psi(monitor: Monitor) -> Estimate:
    """The index of the model's output, with intervals that are Bonferroni-adjusted over the later periods."""
    tests = np.count_nonzero(monitor.rows.observations[monitor.plan.periods.reference :])
    output = monitor.outputs[0]
    return drift.stability_index(output.periods, output.reference, monitor.plan.alpha / max(int(tests), 1))


def _total(plan: MonitorPlan, data: SpanCounts) -> SpanCounts:
    rows, unlabelled = data.rows.sum(keepdims=True), data.unlabelled.sum(keepdims=True)
    positives, negatives = data.positives.sum(keepdims=True), data.negatives.sum(keepdims=True)
    share = positives / (positives + negatives)
    return SpanCounts(rows, np.array([plan.dropped]), positives, negatives, share, data.positive_label[:1], unlabelled)
