"""Hours, days, weeks and months in a time zone. A moment is a Unix time; `zoneinfo` gives the UTC offsets."""

from datetime import datetime, timedelta
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from rocserve.core.arrays import Floats, Ints, renumber
from rocserve.errors import echo, invalid
from rocserve.frozen import frozen
from rocserve.schemas.instants import Times
from rocserve.schemas.times import PeriodLength

_EPOCH = datetime(1970, 1, 1)
_MINUTE, _DAY = 60, 86_400
_UNITS: dict[PeriodLength, str] = {"hour": "M8[h]", "day": "M8[D]", "week": "M8[W]", "month": "M8[M]"}
# numpy's weeks start on a Thursday, as 1970 did.
_MONDAY_TO_THURSDAY = 3 * _DAY
# A clock that is put back can show an earlier hour at a later moment.
_SPARE = 3


@frozen
class Calendar:
    """Periods of one length in one zone."""

    zone: ZoneInfo
    period: PeriodLength

    def moments(self, times: Times) -> Floats:
        """Local times as moments. An ambiguous time is its first occurrence; a skipped one has the earlier offset."""
        if not np.any(times.is_local) or self.zone.key == "UTC":
            return times.seconds
        moments, rows = times.seconds.copy(), times.is_local & ~np.isnan(times.seconds)
        if (clock := np.floor(moments[rows]).astype(np.int64)).size:
            moments[rows] -= self._offsets_by_day(clock)
        return moments

    def count(self, first: float, last: float) -> int:
        """The number of periods that these moments span, ignoring daylight saving changes."""
        return self._number(last) - self._number(first) + 1

    def edges(self, first: float, last: float) -> Ints:
        """The start of the first moment's period, and the end of each period up to that of the last moment."""
        numbers = np.arange(self._number(first) - _SPARE, self._number(last) + _SPARE + 1)
        clock = numbers.astype(_UNITS[self.period]).astype("M8[s]").astype(np.int64) - self._shift
        edges = clock - self._offsets(clock)
        if self.period == "hour":
            # An hour that the clock shows twice is two periods.
            edges = np.append(edges, np.maximum(edges, clock - self._offsets(clock, fold=1)))
        edges = np.unique(edges)
        return edges[edges.searchsorted(first, "right") - 1 : edges.searchsorted(last, "right") + 1]

    def before(self, moment: float, duration: timedelta) -> float:
        """The moment so long before another. Whole days are counted on the clock, so that midnight stays midnight."""
        if duration % timedelta(days=1):
            return moment - duration.total_seconds()
        return (self._local(moment) - duration).timestamp()

    def spell(self, moment: int) -> str:
        return self._local(moment).isoformat()

    @property
    def _shift(self) -> int:
        return _MONDAY_TO_THURSDAY * (self.period == "week")

    def _local(self, moment: float) -> datetime:
        return self.zone.fromutc((_EPOCH + timedelta(seconds=moment)).replace(tzinfo=self.zone))

    def _number(self, moment: float) -> int:
        """The number of a moment's period, counted in local time from 1970."""
        clock = self._local(moment).replace(tzinfo=None) + timedelta(seconds=self._shift)
        return int(np.datetime64(clock).astype(_UNITS[self.period]).astype(np.int64))

    def _offsets(self, clock: Ints, fold: int = 0) -> Ints:
        walls = clock.astype("M8[s]").tolist()
        offsets = (self.zone.utcoffset(wall.replace(fold=fold)) or timedelta() for wall in walls)
        return np.array([offset.total_seconds() for offset in offsets], np.int64)

    def _offsets_by_day(self, clock: Ints) -> Ints:
        """The UTC offsets of many times: looked up twice per day, and by the minute on a day when the clocks change."""
        first = int(clock.min()) // _DAY
        days, day_of_row = renumber(clock // _DAY - first)
        starts = (days + first) * _DAY
        at_start, at_end = self._offsets(starts), self._offsets(starts + _DAY - 1)
        offsets, is_changing = at_start[day_of_row], (at_start != at_end)[day_of_row]
        minutes, minute_of_row = np.unique(clock[is_changing] // _MINUTE, return_inverse=True)
        offsets[is_changing] = self._offsets(minutes * _MINUTE)[minute_of_row]
        return offsets


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {spelling.lower(): each for each in sorted(available_timezones()) for spelling in _spellings(each)}
    # An offset such as UTC+2 is close to the name of quite another zone.
    nearest = get_close_matches(name.lower().replace(" ", "_"), known, n=1, cutoff=0.85 if name[-1:].isalpha() else 1)
    example = known[nearest[0]] if nearest else "Europe/Paris"
    raise invalid(("timezone",), f"There is no time zone {echo(name)}. Send an IANA name, such as `{example}`.")


def _spellings(name: str) -> tuple[str, str]:
    return name, name.rpartition("/")[2]


def period_of(moments: Floats, edges: Ints) -> Ints:
    """The period of each moment within the edges, by a lookup table, which is five times as fast as a search."""
    lengths = np.diff(edges)
    shortest = int(lengths.min())
    slots = (np.floor(moments).astype(np.int64) - edges[0]) // shortest
    if shortest == lengths.max():
        return slots  # type: ignore[no-any-return, unused-ignore]
    periods = (edges.searchsorted(np.arange(edges[0], edges[-1], shortest), "right") - 1).take(slots)
    periods += moments >= edges[1:].take(periods)
    return periods  # type: ignore[no-any-return, unused-ignore]
