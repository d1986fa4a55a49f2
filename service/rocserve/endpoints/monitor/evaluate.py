"""The response of `/monitor`."""

from collections.abc import Callable
from itertools import compress
from typing import Any, cast, get_args

import numpy as np

from rocserve.core.arrays import Floats, Ints
from rocserve.core.contrasts import drift
from rocserve.core.contrasts.alarms import Episode
from rocserve.core.contrasts.period_means import mean_over_periods
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.endpoints.compare.verdicts import TestedDifference
from rocserve.endpoints.monitor.alarms import Monitor
from rocserve.endpoints.monitor.checks import check_judged, check_labels, check_reference, gather
from rocserve.endpoints.monitor.performance import compared_metrics, labelled_view, margin_of
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.schema import Alarm, Period, Span
from rocserve.evaluation import checks
from rocserve.evaluation.compared import statistic_at
from rocserve.evaluation.response import by_slice, response_of
from rocserve.evaluation.results import Evaluation, Nullable, RowCounts, SlicedResult
from rocserve.evaluation.threshold_metrics import metric_names
from rocserve.evaluation.views import BinaryView, View
from rocserve.evaluation.warnings import Warnings
from rocserve.frozen import frozen
from rocserve.metrics import AREAS, LOSSES
from rocserve.schemas.responses import AlarmKind


@frozen
class SpanCounts(RowCounts):
    unlabelled: Ints


@frozen
class MonitorMeasures:
    ongoing: list[list[AlarmKind]]
    alarms: list[list[Alarm]]
    first_alarm: list[str | None]
    last_judged: list[str | None]
    margins: dict[str, Floats]
    reference: list[Span]
    periods: list[list[Period]]


# Empty periods are computed along with the others, and come out as NaN.
@np.errstate(all="ignore")
def evaluate(plan: MonitorPlan) -> dict[str, Any]:
    monitor, periods, warnings = Monitor(plan), plan.periods, Warnings(1, [])
    starts, kinds = periods.edges[:-1], _standing(monitor)
    changes = monitor.performance.changes(monitor.judged)

    checks.check_input(warnings, plan)
    check_reference(warnings, monitor)
    check_judged(warnings, monitor, changes, "degraded" in kinds[-1])
    check_labels(warnings, monitor)
    reference = _reference(warnings.at("reference"), monitor)
    listed, data = _periods(warnings, monitor, changes, kinds)
    measures = MonitorMeasures(
        ongoing=[kinds[-1].copy()],
        alarms=[[_alarm(each, starts) for each in monitor.episodes]],
        first_alarm=[next(compress(starts, kinds), None)],
        last_judged=[next(compress(starts[::-1], monitor.judged[::-1]), None)],
        margins={name: np.array([margin_of(plan, name)]) for name in plan.gate.metrics},
        reference=reference,
        periods=[listed],
    )
    return response_of(Evaluation(plan.truth.kind, SlicedResult(measures, _total(plan, data)), warnings.gathered))


def _alarm(episode: Episode, starts: list[str]) -> Alarm:
    subject, since, raised, until, before, after = episode
    dates = {"since": starts[since], "raised": starts[raised], "until": starts[until] if until < len(starts) else None}
    return cast(Alarm, {"kind": subject["kind"], **subject, **dates, "before": before, "after": after})


def _standing(monitor: Monitor) -> list[list[AlarmKind]]:
    """The kinds of alarm that stand in each period."""
    kinds = get_args(AlarmKind)
    stands = np.zeros((monitor.periods.count, len(kinds)), bool)
    for each in monitor.episodes:
        stands[each.raised : each.until, kinds.index(each.subject["kind"])] = True
    return [list(compress(kinds, flags)) for flags in stands.tolist()]


def _periods(
    warnings: Warnings, monitor: Monitor, changes: dict[str, TestedDifference] | None, kinds: list[list[AlarmKind]]
) -> tuple[list[Period], SpanCounts]:
    plan, periods, output = monitor.plan, monitor.periods, monitor.outputs[0]
    own = Warnings(periods.count, [])
    data = _data(own, monitor.performance.view, periods.rows.observations)
    spans = {"start": periods.edges[:-1], "end": periods.edges[1:], "in_reference": ~periods.is_later, "data": data}
    estimates = _estimates(own, monitor, lambda each: each)
    flagged = monitor.flags and drift.flagged_share(monitor.flags.by_period, plan.alpha)
    listed = by_slice({**spans, **estimates, "flagged_rate": flagged}, periods.count)
    gather(warnings, own, data.rows > 0)

    states = (monitor.judged, ~periods.is_finished, ~monitor.performance.has_final_labels, monitor.is_undefined)
    reasons = np.select(states, ["", "unfinished", "labels_pending", "undefined"], "too_few_labels").tolist()
    tests = max(int(np.count_nonzero(periods.rows.observations[periods.reference :])), 1)
    against_reference = {
        "changes": Nullable(changes, monitor.judged),
        "not_judged": [reason or None for reason in reasons],
        "psi": drift.stability_index(output.by_period, output.in_reference, plan.alpha / tests),
        "alarms": kinds,
    }
    for at, members in enumerate(by_slice(against_reference, periods.count)):
        listed[at] |= members if at >= periods.reference else {}
    return listed, data


def _reference(warnings: Warnings, monitor: Monitor) -> list[Span]:
    plan, periods, performance = monitor.plan, monitor.periods, monitor.performance
    pooled = labelled_view(plan, periods.reference_rows, periods.dropped[: periods.reference].sum(keepdims=True))
    if not pooled.rows.sample.rows:
        warnings = Warnings(1, [])  # One warning says that there are no labels.
    data = _data(warnings, pooled, periods.reference_rows.observations)

    def mean(statistic: Statistic) -> Statistic:
        return mean_over_periods(statistic, performance.in_reference)

    span = {"start": periods.edges[0], "end": periods.edges[periods.reference], "data": data}
    estimates = _estimates(warnings, monitor, mean)
    checks.check_scores(warnings, pooled, auc=mean(performance.view.once(statistic_at, ("auc",))))
    flagged = monitor.flags and drift.flagged_share(monitor.flags.in_reference, plan.alpha)
    return by_slice({**span, **estimates, "flagged_rate": flagged}, 1)


def _data(warnings: Warnings, view: View, observations: Floats) -> SpanCounts:
    data = checks.data(warnings, view.rows, view.truth if isinstance(view, BinaryView) else None)
    return SpanCounts(**vars(data), unlabelled=observations.astype(np.int64) - data.rows)


def _estimates(
    warnings: Warnings, monitor: Monitor, summarize: Callable[[Statistic], Statistic]
) -> dict[str, Estimate | Nullable[dict[str, Estimate]]]:
    """The areas and losses among the compared metrics, and all threshold metrics, of each period or summarized."""
    plan, view = monitor.plan, monitor.performance.view

    def estimate(within: Warnings, name: str) -> Estimate:
        return within.estimate(name, summarize(view.once(statistic_at, (name,))), plan.alpha, name in AREAS)

    areas = {name: estimate(warnings, name) for name in compared_metrics(plan) if name in AREAS + LOSSES}
    if not plan.options.has_decisions:
        return {**areas}
    metrics = {name: estimate(warnings.at("metrics"), name) for name in metric_names(view)}
    return {**areas, "metrics": Nullable(metrics, ~np.isnan(metrics["accuracy"].value))}


def _total(plan: MonitorPlan, data: SpanCounts) -> SpanCounts:
    rows, unlabelled = data.rows.sum(keepdims=True), data.unlabelled.sum(keepdims=True)
    positives, negatives = data.positives.sum(keepdims=True), data.negatives.sum(keepdims=True)
    share = positives / (positives + negatives)
    return SpanCounts(rows, np.array([plan.dropped]), positives, negatives, share, data.positive_label[:1], unlabelled)
