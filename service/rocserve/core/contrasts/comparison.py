"""Differences between statistics, tests of those differences, and verdicts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints
from rocserve.core.counting.cells import Cells
from rocserve.core.counting.sample import Sample
from rocserve.core.inference.combining import combine, with_own_intervals
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import Statistic

# In ascending order. An array of verdicts holds indices into this tuple.
VERDICTS = ("worse", "inconclusive", "non_inferior", "better")
WORSE, INCONCLUSIVE, NON_INFERIOR, BETTER = range(4)


def lined_up(statistics: Sequence[Statistic], sample: Sample) -> list[Statistic]:
    """Statistics of one sample with their influences expanded to rows, so that each pair costs one subtraction."""
    rows = Cells.of_rows(sample)
    return [replace(each, influence=Influence({rows: each.influence.by_row(sample)})) for each in statistics]


def difference(first: Statistic, second: Statistic) -> Statistic:
    """`first` minus `second`, slice by slice. To subtract one value from every slice's, use `change`."""
    assert first.value.size == second.value.size
    gap = combine([(1, first), (-1, second)], (first.bounds[0] - second.bounds[1], first.bounds[1] - second.bounds[0]))
    if first.samples.isdisjoint(second.samples) and not gap.influence.is_clustered:
        gap = with_own_intervals(gap, [(1, first), (-1, second)])
    return replace(gap, value=np.where(np.abs(gap.value) < ROUNDING / 100, 0.0, gap.value))


def mcnemar(sample: Sample, first_right: Bools, second_right: Bools) -> Floats:
    """The two-sided p-value of the exact McNemar (1947) test on the rows that only one model classifies correctly."""
    from scipy.special import betainc

    only = [
        sample.total_where(rows, sample.counts) for rows in (first_right & ~second_right, second_right & ~first_right)
    ]
    fewer, more = np.minimum(*only), np.maximum(*only)
    return np.where(more > fewer, np.minimum(2 * betainc(more, fewer + 1, 0.5), 1.0), 1.0)


def holm(p_values: Floats, tests: int) -> Floats:
    """Holm's (1979) adjustment, for a family of `tests` tests along the first axis. NaN stays NaN, and counts as 1."""
    if tests == 1:
        return p_values
    order = p_values.argsort(axis=0)
    scaled = (np.take_along_axis(p_values, order, axis=0).T * (tests - np.arange(len(order)))).T
    adjusted = np.empty(p_values.shape)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled), 1), axis=0)
    return adjusted


def verdict(low: Floats, high: Floats, margin: float) -> Ints:
    """The verdict on an improvement with the confidence interval [low, high], for this non-inferiority `margin`."""
    return INCONCLUSIVE + (low > -margin).astype(np.intp) + (low > 0) - (high < -margin)
