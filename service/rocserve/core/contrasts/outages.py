"""Alarms that single periods raise and end: outages, and drift against a reference too short for `alarms`."""

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, Ints
from rocserve.core.contrasts.alarms import Episodes, usual_size

_LOW_SHARE = 0.1
# A stretch in which fewer observations than this were expected can be empty by chance: exp(-15) is 3e-7.
_FEWEST_EXPECTED = 15


def find_outages(amounts: Floats, is_due: Bools, may_raise: Bools, reference: int) -> Episodes:
    """The stretches of due periods with under a tenth of the usual amount. Arrays are series by periods.

    A stretch must be over twice as long as any in the reference, so that a long weekend is no outage.
    """
    usual, low = _usual_amount(amounts, reference), is_due & is_low(amounts, reference)
    is_usual, lows = is_due & ~low, low.cumsum(axis=1)
    length = lows - np.maximum.accumulate(lows * is_usual, axis=1)
    is_long = length > 2 * length[:, :reference].max(axis=1, keepdims=True)
    raises = low & is_long & may_raise & (length * usual[:, None] >= _FEWEST_EXPECTED)
    return episodes_between(raises, is_usual, low, usual, amounts)


def _usual_amount(amounts: Floats, reference: int) -> Floats:
    """Each series' median over the reference periods that have any; 0 if none has."""
    return usual_size(amounts[:, :reference]) * amounts[:, :reference].any(axis=1)  # type: ignore[no-any-return, unused-ignore]


def is_low(amounts: Floats, reference: int) -> Bools:
    """The periods with under a tenth of the usual amount."""
    return amounts < _LOW_SHARE * _usual_amount(amounts, reference)[:, None]


def episodes_between(raises: Bools, ends: Bools, is_affected: Bools, before: Amount, values: Floats) -> Episodes:
    """Alarms that stand from a period that `raises` one until a period that `ends` it.

    Each dates from the first affected period since the last that ends one, and `after` is the affected periods' mean.
    """
    periods = raises.shape[1]
    position = np.arange(periods)
    last_raise, last_end = (np.maximum.accumulate(np.where(each, position, -1), axis=1) for each in (raises, ends))
    steps = np.diff((last_raise > last_end).astype(np.int8), axis=1, prepend=0, append=0)
    (series, raised), (_, until) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    next_affected = np.minimum.accumulate(np.where(is_affected, position, periods)[:, ::-1], axis=1)[:, ::-1]
    since: Ints = next_affected[series, last_end[series, raised] + 1]
    sums = np.pad(np.cumsum([np.where(is_affected, values, 0), is_affected], axis=2), ((0, 0), (0, 0), (1, 0)))
    total, count = sums[:, series, until] - sums[:, series, since]
    return Episodes(series, since, raised, until, np.broadcast_to(before, len(values))[series], total / count)
