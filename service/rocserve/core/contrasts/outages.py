"""Outages: runs of periods with under a tenth of the usual volume."""

import math
from bisect import bisect, insort
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from rocserve.core.arrays import Bools, Floats
from rocserve.core.contrasts.alarms import Episode, Subject, usual_size

_LOW_SHARE = 0.1
# A run in which fewer observations than this were expected can be empty by chance: exp(-15) is 3e-7.
_FEWEST_EXPECTED = 15
# The significance level in each period, which is about that of the other alarms.
_ALPHA = 1e-5


def find_outages(subject: Subject, volume: Floats, is_due: Bools, reference: int, cycle: int) -> Iterator[Episode]:
    """The runs of low periods that are too long to be a closure or chance. Periods that are not due are skipped.

    A run must be over twice as long as any in the reference, so that a long weekend is no outage. It must also be
    improbable, however bursty the volume is. For any two independent periods X and Y of one distribution,
    P(Y < median / 10) <= 2 P(Y < X / 10), because X is at least the median half of the time (the symmetrization
    inequality). The right side is estimated from all pairs of earlier periods outside outages. Unlike the share of low
    periods, it reveals a wide spread before any low period has occurred, and it is 0 for a regular volume.
    """
    low, usual = is_low(volume, reference), _usual_volume(volume, reference)
    runs = list(runs_until(is_due & low, is_due & ~low))
    longest = max((bisect(periods, reference - 1) for periods, _ in runs), default=0)
    # A weekday or an hour that is always low in the reference is a closure, and no sign of bursts.
    phase = np.arange(volume.size) % cycle
    is_ordinary = is_due & np.isin(phase, phase[:reference][~low[:reference]])
    earlier: list[float] = []
    falls = counted = 0
    for periods, until in runs:
        for amount in volume[counted : periods[0]][is_ordinary[counted : periods[0]]].tolist():
            falls += len(earlier) - bisect(earlier, amount / _LOW_SHARE)
            insort(earlier, amount)
        counted = periods[0]
        # At most half of the periods are below the median, so no outage waits for more than 17.
        chance = min(2 * falls / math.comb(len(earlier), 2), 0.5) if falls else 0
        for length, period in enumerate(periods, 1):
            # The last period raises no alarm: without `as_of`, it may have only begun.
            is_long = length > 2 * longest and length * usual >= _FEWEST_EXPECTED and period < volume.size - 1
            if is_long and chance**length < _ALPHA:
                is_ordinary[periods] = False
                yield Episode(subject, periods[0], period, until, usual, float(volume[periods].mean()))
                break


def _usual_volume(volume: Floats, reference: int) -> float:
    """The median over the reference periods that have any; 0 if none has."""
    return float(usual_size(volume[None, :reference])[0] * volume[:reference].any())


def is_low(volume: Floats, reference: int) -> Bools:
    """The periods with under a tenth of the usual volume."""
    return volume < _LOW_SHARE * _usual_volume(volume, reference)


def runs_until(is_affected: Bools, ends: Bools) -> Iterator[tuple[list[int], int]]:
    """Each run of affected periods, with the period that ends it, or else the number of periods."""
    endings = [*np.flatnonzero(ends).tolist(), ends.size]
    for until, periods in groupby(np.flatnonzero(is_affected).tolist(), lambda at: endings[bisect(endings, at)]):
        yield list(periods), until
