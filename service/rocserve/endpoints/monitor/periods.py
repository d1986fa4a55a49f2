"""The periods of a request: their edges, which are the reference, which are finished and which have final labels."""

from typing import get_args

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, sums_by_code
from rocserve.core.contrasts.alarms import FEWEST_PERIODS
from rocserve.core.counting.sample import Sample
from rocserve.dataset.calendar import Calendar, period_of, zone_named
from rocserve.dataset.dataset import Dataset
from rocserve.endpoints.monitor.schema import MonitorRequest
from rocserve.errors import invalid
from rocserve.frozen import frozen
from rocserve.lazy import lazy
from rocserve.limits import Limits
from rocserve.schemas.instants import EARLIEST, Times
from rocserve.schemas.times import PeriodLength

_NUMBERS_PER_PERIOD = 35
_NUMBERS_WITH_METRICS = 100
_LONGEST_DEFAULT_REFERENCE = 28
# A reference with less than this share of the rows may be only the gap after some stray early times.
_LEAST_SHARE_OF_REFERENCE = 0.01


class Timeline:
    """A request's times, as seconds since 1970. One that is not given is infinite."""

    def __init__(self, request: MonitorRequest) -> None:
        if request.times is None:
            message = "The times are missing. Send `times`, one per row; for a table, name that column."
            raise invalid(("times",), message)
        if request.label_delay is not None and request.labelled_until is not None:
            raise invalid(("label_delay",), "This sets `labelled_until`, which is given too. Send one of the two.")
        self.request, self.calendar = request, Calendar(zone_named(request.timezone), request.period)
        self.moments = self.calendar.moments(request.times)
        """The times of all rows that were sent."""
        self.as_of, self.labelled_until = self.moment(request.as_of), self.moment(request.labelled_until)
        self.end = np.inf if request.as_of is None else float(self.calendar.edges(self.as_of, self.as_of)[-1])
        """The end of the period that holds `as_of`. Later rows are left out, so a past call can be repeated."""
        if request.label_delay is not None:
            now = np.fmax.reduce(self.moments, initial=EARLIEST) if request.as_of is None else self.as_of
            self.labelled_until = self.calendar.before(float(now), request.label_delay)

    def moment(self, time: Times | None) -> float:
        return np.inf if time is None else float(self.calendar.moments(time)[0])

    def rows_from(self, moment: float, field: str) -> Bools | None:
        """The rows at or after a moment, which a field has set; None if there are none."""
        if moment == np.inf or not (is_later := self.moments >= moment).any():
            return None
        if not (self.moments < moment).any():
            first = self.calendar.spell(int(np.fmin.reduce(self.moments)))
            raise invalid((field,), f"This leaves no rows: the first is at {first}. Correct it, or send earlier rows.")
        return is_later


def pending_rows(request: MonitorRequest) -> Bools | None:
    """The rows whose labels are not final, or that lie after `as_of`. None if there are none."""
    if request.times is None or (request.labelled_until, request.label_delay, request.as_of) == (None, None, None):
        return None
    timeline = Timeline(request)
    if timeline.end <= timeline.labelled_until:
        return timeline.rows_from(timeline.end, "as_of")
    field = "label_delay" if request.labelled_until is None else "labelled_until"
    return timeline.rows_from(timeline.labelled_until, field)


@frozen
class Periods:
    """The kept rows by period."""

    of_row: Ints
    rows: Sample
    """All rows, with a slice for each period."""
    reference_rows: Sample
    """The rows of the reference, as one slice."""
    dropped: Floats
    """The dropped observations in each period. One without a time is in none."""
    edges: list[str]
    """The periods' starts, and the last period's end."""
    reference: int
    """The number of periods in the reference."""
    is_finished: Bools
    labels_are_due: Bools
    """The finished periods that end by `labelled_until`."""

    @property
    def count(self) -> int:
        return self.is_finished.size

    @lazy
    def is_later(self) -> Bools:
        return np.arange(self.count) >= self.reference


def periods_of(timeline: Timeline, data: Dataset, has_metrics: bool, limits: Limits) -> Periods:
    request, calendar, row_filter = timeline.request, timeline.calendar, data.row_filter
    kept, dropped = row_filter.of(timeline.moments), timeline.moments[row_filter.dropped]
    # A period whose rows were all dropped still counts: its scorer may have failed.
    within = dropped[dropped < timeline.end]
    first, last = float(within.min(initial=kept.min())), float(within.max(initial=kept.max()))
    last = last if request.as_of is None else timeline.as_of
    _check_size(calendar, first, last, has_metrics, limits)
    edges = calendar.edges(first, last)
    starts, ends, of_row = edges[:-1], edges[1:], period_of(kept, edges)
    spelled = list(map(calendar.spell, edges.tolist()))

    if request.reference_until is None:
        reference = _default_reference(sums_by_code(of_row, data.sample.counts, 0))
    elif not (reference := int(starts.searchsorted(timeline.moment(request.reference_until)))):
        message = f"No period starts before this: the first starts at {spelled[0]}. Send a later time, or earlier rows."
        raise invalid(("reference_until",), message)
    counts = None if request.counts is None else request.counts[row_filter.dropped]
    lost = sums_by_code(edges.searchsorted(dropped, "right"), counts, edges.size + 1)[1:-1]
    rows, reference_rows = data.sample.sliced(of_row, starts.size), data.sample.take(np.flatnonzero(of_row < reference))
    is_finished, labels_are_due = ends <= timeline.as_of, ends <= min(timeline.as_of, timeline.labelled_until)
    return Periods(of_row, rows, reference_rows, lost, spelled, reference, is_finished, labels_are_due)


def _default_reference(rows: Floats) -> int:
    """The first quarter of the periods up to the last with rows, within limits; more if those hold only a stub."""
    with_rows = np.flatnonzero(rows)
    count = _quarter(rows.size)
    if rows[:count].sum() < _LEAST_SHARE_OF_REFERENCE * rows.sum():
        count = int(with_rows[_quarter(with_rows.size) - 1]) + 1
    return max(count, int(rows.cumsum().searchsorted(np.median(rows[with_rows]) / 2)) + 1)


def _quarter(periods: int) -> int:
    least = FEWEST_PERIODS if periods >= FEWEST_PERIODS + 2 else 1
    return min(max(-(-periods // 4), least), _LONGEST_DEFAULT_REFERENCE)


def _check_size(calendar: Calendar, first: float, last: float, has_metrics: bool, limits: Limits) -> None:
    each = _NUMBERS_PER_PERIOD + _NUMBERS_WITH_METRICS * has_metrics
    most = min(limits.max_results, limits.max_numbers // each)
    if (count := calendar.count(first, last)) <= most:
        return
    counts = {length: Calendar(calendar.zone, length).count(first, last) for length in get_args(PeriodLength)}
    longer = next((length for length in counts if counts[length] <= most), None)
    remedy = f"Send a longer `period`, such as `{longer}`, or" if longer else "No `period` is long enough, so"
    remedy += " check for stray times."
    found = f"From {calendar.spell(int(first))} to {calendar.spell(int(last))} there are {count:,} {calendar.period}s"
    if count > limits.max_results:
        raise limits.exceeded("max_results", ("period",), found, remedy)
    raise limits.exceeded("max_numbers", ("period",), f"{found}, which take {count * each:,} numbers", remedy)
