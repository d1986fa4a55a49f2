"""The figures of `/monitor`."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.core.contrasts import drift
from rocserve.core.inference.statistic import Estimate
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.verdicts import Difference
from rocserve.endpoints.monitor.alarms import compared_metrics, degradation, score_drift
from rocserve.endpoints.monitor.checks import check_labels, check_power, check_reference, gather
from rocserve.endpoints.monitor.plan import MonitorPlan
from rocserve.endpoints.monitor.traffic import PeriodData, Traffic
from rocserve.evaluation import checks
from rocserve.evaluation.at_threshold import at_threshold
from rocserve.evaluation.compared import areas_and_losses
from rocserve.evaluation.response import response_of
from rocserve.evaluation.results import Evaluation, Inline, Listed, Nullable, SlicedResult
from rocserve.evaluation.warnings import Warnings


@dataclass(frozen=True, eq=False)
class SpanMeasures:
    """The figures of the reference, or of each period."""

    start: list[str]
    end: list[str]
    in_reference: Bools | None
    data: PeriodData
    estimates: Inline[Estimate]
    metrics: Nullable[Any] | None
    flagged_rate: Estimate | None


@dataclass(frozen=True, eq=False)
class AgainstReference:
    changes: Nullable[dict[str, Difference]]
    psi: Estimate
    alarms: list[list[str]]


@dataclass(frozen=True, eq=False)
class MonitorMeasures:
    first_alarm: list[str | None]
    ongoing: list[list[str]]
    margins: dict[str, Floats]
    reference: SpanMeasures
    periods: Listed[SpanMeasures]


# Empty periods are worked out along with the others, and come out as NaN.
@np.errstate(all="ignore")
def evaluate(plan: MonitorPlan) -> dict[str, Any]:
    periods, warnings = plan.periods, Warnings(1, [])
    partition, edges, first = periods.partition, periods.edges, periods.in_reference
    count = len(partition.values)
    each = Traffic.of(plan, periods, plan.sample.sliced(partition.value_of_row, count), partition.dropped)
    early = plan.sample.take(np.flatnonzero(partition.value_of_row < first))
    reference = Traffic.of(plan, periods, early, partition.dropped[:first].sum(keepdims=True))
    is_later = np.arange(count) >= first

    gate, changes, degraded = degradation(
        warnings, plan, each.labelled, reference.labelled, is_later & (np.arange(count) < periods.fully_labelled)
    )
    psi, drifted = score_drift(plan, each, reference, is_later & (each.sample.observations > 0))
    alarms = {"degraded": degraded, "drifted": drifted}
    raised = [
        list(compress(alarms, flags)) for flags in zip(degraded.raised.tolist(), drifted.raised.tolist(), strict=True)
    ]

    checks.check_input(warnings, plan)
    check_reference(warnings, plan, periods, reference.labelled)
    if not degraded.is_ongoing:
        check_power(warnings, plan, changes)
    of_reference = _span(warnings.at("reference"), reference, edges[:1], edges[first : first + 1], None)
    within = Warnings(count, [])
    spans = _span(within, each, edges[:-1], edges[1:], ~is_later)
    check_labels(within, spans.data, of_reference.data, changes.where)
    gather(warnings, within, spans.data.rows > 0)
    measures = MonitorMeasures(
        first_alarm=[next(compress(edges, raised), None)],
        ongoing=[[name for name, alarm in alarms.items() if alarm.is_ongoing]],
        margins={name: np.array([float(_margin(gate, name))]) for name in gate.metrics},
        reference=of_reference,
        periods=Listed(spans, count, Nullable(AgainstReference(changes, psi, raised), is_later)),
    )
    return response_of(Evaluation("binary", SlicedResult(measures, _total(plan, spans.data)), warnings.gathered))


def _margin(gate: Gate, metric: str) -> float:
    return gate.margin(metric) if metric in gate.deciding else gate.veto_margin(metric)


def _span(
    warnings: Warnings, traffic: Traffic, starts: list[str], ends: list[str], in_reference: Bools | None
) -> SpanMeasures:
    view, plan = traffic.labelled, traffic.plan
    if not view.rows.sample.rows:
        warnings = Warnings(view.slices, [])  # One warning says that there are no labels.
    data = checks.data(warnings, view.rows, view.truth)
    metrics = None
    if traffic.flags:
        found = Warnings(view.slices, [], warnings.path)
        metrics = at_threshold(found, view).metrics
        # Advice on which metric to read has no place in a job that runs every hour.
        warnings.gathered.extend(each for each in found.gathered if each.code != "accuracy_misleading")
    return SpanMeasures(
        start=starts,
        end=ends,
        in_reference=in_reference,
        data=PeriodData(**vars(data), unlabelled=traffic.sample.observations.astype(np.int64) - data.rows),
        estimates=areas_and_losses(warnings, view, compared_metrics(plan)),
        metrics=metrics,
        flagged_rate=drift.flagged_share(traffic.flags, plan.alpha) if traffic.flags else None,
    )


def _total(plan: MonitorPlan, data: PeriodData) -> PeriodData:
    rows, unlabelled = data.rows.sum(keepdims=True), data.unlabelled.sum(keepdims=True)
    positives, negatives = data.positives.sum(keepdims=True), data.negatives.sum(keepdims=True)
    share = positives / (positives + negatives)
    return PeriodData(rows, np.array([plan.dropped]), positives, negatives, share, data.positive_label[:1], unlabelled)
