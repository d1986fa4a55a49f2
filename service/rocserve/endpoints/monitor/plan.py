"""What `/monitor` settles beyond the other endpoints: its periods, and which of them are the reference."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, sums_by_code
from rocserve.dataset.calendar import Calendar, period_of, zone_named
from rocserve.dataset.dataset import Context, Dataset, dataset_of
from rocserve.dataset.naming import Partition
from rocserve.dataset.rows import RowFilter, nulls_of
from rocserve.endpoints.compare.gate import Gate
from rocserve.endpoints.compare.plan import checked_gate, options_of
from rocserve.endpoints.compare.schema import CompareRequest
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.errors import invalid
from rocserve.limits import Limits
from rocserve.planning.plan import PlanFor, make_plan
from rocserve.schemas.times import PeriodLength

_NUMBERS_PER_PERIOD = 35
_NUMBERS_AT_THRESHOLD = 100
# A first quarter with less than this share of the rows is only the gap after some stray early times.
_LEAST_SHARE_OF_REFERENCE = 0.01


@dataclass(frozen=True, eq=False)
class Periods:
    """The kept rows by period. The plan's truth means nothing at the rows that are not labelled."""

    partition: Partition
    """Its values are the periods' starts."""
    edges: list[str]
    """Those starts, and the last period's end."""
    in_reference: int
    """How many of the first periods are the reference."""
    fully_labelled: int
    """How many of the first periods end by `labelled_until`."""
    is_labelled: Bools | None
    """For each row; None if all are."""


@dataclass(frozen=True, eq=False)
class MonitorPlan(PlanFor[MonitorRequest]):
    periods: Periods
    gate: Gate


def plan(request: MonitorRequest, context: Context) -> MonitorPlan:
    data, comparison = dataset_of(request, context), _as_comparison(request)
    periods = _periods_of(request, data, context.limits)
    shared = make_plan(request, options_of(comparison, data), context)
    return MonitorPlan(**vars(shared), periods=periods, gate=checked_gate(comparison, shared))


def _as_comparison(request: MonitorRequest) -> CompareRequest:
    """A period is held against the reference as one arm is against another, and its options mean the same."""
    shared = MonitorRequest.model_fields.keys() & CompareRequest.model_fields.keys()
    return CompareRequest.model_construct(
        request.model_fields_set & shared, **{name: getattr(request, name) for name in shared}
    )


def _periods_of(request: MonitorRequest, data: Dataset, limits: Limits) -> Periods:
    labels, truth, sample, row_filter = data.labels, data.truth, data.sample, data.row_filter
    if request.times is None:
        raise invalid(("times",), "The times are missing. Send `times`, one per row; for a table, name that column.")
    for field in ("segments", "numeric_segments"):
        if getattr(request, field):
            raise invalid(
                (field,), "Here the periods take the place of segments. Send each segment's rows by themselves."
            )
    if truth.kind != "binary":
        message = (
            "This endpoint watches a binary problem. Send one class's `scores`, with `positive_label` and `classes`."
        )
        raise invalid(("score_matrix",), message)
    calendar = Calendar(zone_named(request.timezone), request.period)
    sent = calendar.moments(request.times)
    moments = row_filter.of(sent)
    first, last = float(moments.min()), float(moments.max())
    _check_size(request, calendar, first, last, limits)
    edges = calendar.edges(first, last)
    spelled = list(map(calendar.spell, edges.tolist()))
    period_of_row = period_of(moments, edges)

    if request.reference_until is None:
        in_reference = _default_reference(sums_by_code(period_of_row, sample.counts, edges.size - 1))
    elif not (in_reference := int(edges[:-1].searchsorted(calendar.moments(request.reference_until)[0]))):
        message = f"No period starts before this: the first starts at {spelled[0]}. Send a later time, or earlier rows."
        raise invalid(("reference_until",), message)
    until = np.inf if request.labelled_until is None else calendar.moments(request.labelled_until)[0]
    unlabelled = nulls_of(labels.column)
    return Periods(
        Partition([*spelled[:-1]], period_of_row, _dropped(request, sent, row_filter, edges)),
        spelled,
        in_reference,
        int(edges[1:].searchsorted(until, "right")),
        None if unlabelled is None else ~row_filter.of(unlabelled),
    )


def _default_reference(rows: Floats) -> int:
    """The first quarter of the periods; more if those are a stub, with under half the rows of a usual period."""
    count, with_rows = -(-rows.size // 4), np.flatnonzero(rows)
    if rows[:count].sum() < _LEAST_SHARE_OF_REFERENCE * rows.sum():
        count = int(with_rows[(with_rows.size - 1) // 4]) + 1
    return max(count, int(rows.cumsum().searchsorted(np.median(rows[with_rows]) / 2)) + 1)


def _dropped(request: MonitorRequest, moments: Floats, row_filter: RowFilter, edges: Ints) -> Floats:
    """How many observations each period lost. One without a time is in none."""
    rows = row_filter.dropped
    counts = None if request.counts is None else request.counts[rows]
    return sums_by_code(edges.searchsorted(moments[rows], "right"), counts, edges.size + 1)[1:-1]


def _check_size(request: MonitorRequest, calendar: Calendar, first: float, last: float, limits: Limits) -> None:
    each = _NUMBERS_PER_PERIOD + _NUMBERS_AT_THRESHOLD * (request.threshold is not None)
    most = min(limits.max_results, limits.max_numbers // each)
    if (count := calendar.count(first, last)) <= most:
        return
    lengths = (
        length for length in get_args(PeriodLength) if Calendar(calendar.zone, length).count(first, last) <= most
    )
    longer = next(lengths, None)
    remedy = f"Send a longer `period`, such as `{longer}`, or" if longer else "No `period` is long enough, so"
    remedy += " check for stray times."
    found = f"From {calendar.spell(int(first))} to {calendar.spell(int(last))} there are {count:,} {request.period}s"
    if count > limits.max_results:
        raise limits.exceeded("max_results", ("period",), found, remedy)
    raise limits.exceeded("max_numbers", ("period",), f"{found}, which take {count * each:,} numbers", remedy)
