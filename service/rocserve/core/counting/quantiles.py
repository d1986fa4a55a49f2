"""Quantile binning: ranges of values that hold about equal fractions of the rows."""

from decimal import ROUND_CEILING, Context, Decimal

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints, run_starts, sort_with_order
from rocserve.core.counting.sample import Sample

_FEWEST_DIGITS = 6
# Up to this many edges, comparing with each is faster than a binary search.
_FEW_EDGES = 40


def quantile_edges(sample: Sample, values: Floats, bins: int, where: Bools | None = None) -> Floats:
    """The upper edges of all bins but the last, over the rows `where`. Ties can leave fewer bins; none is empty.

    The edges split the rows as the usual interpolated quantiles do, and are rounded to as few digits as that permits.

    >>> quantile_edges(Sample(5), np.array([0.1, 1 / 3, 0.5, 0.7, 0.9]), 3).tolist()
    [0.333334, 0.5]
    """
    if where is not None:
        rows = np.flatnonzero(where)
        sample, values = sample.take(rows), values[rows]
    if not values.size:
        return values
    shares = np.arange(1, bins) / bins * (1 + ROUNDING)
    if sample.mass is None:
        ordered = np.sort(values)
        places = (shares * (values.size - 1)).astype(np.intp)
    else:
        ordered, order = sort_with_order(values + 0.0)
        cumulative = sample.mass[order].cumsum()
        places = cumulative.searchsorted(shares * (cumulative[-1] * (1 - 1 / sample.observations[0])), "right")
    # An edge at the largest value would leave nothing above it, so it goes just below.
    above = np.minimum(
        ordered.searchsorted(ordered.take(places, mode="clip"), "right"), ordered.searchsorted(ordered[-1])
    )
    above = above[run_starts(above) & (above > 0)]
    return np.array(list(map(_short, ordered[above - 1].tolist(), ordered[above].tolist())))


def _short(least: float, below: float) -> float:
    """`least` rounded up to the fewest digits, at least six, that keep it under `below`."""
    exact = Decimal(repr(least + 0.0))
    rounded = (float(Context(digits, ROUND_CEILING).plus(exact)) for digits in range(_FEWEST_DIGITS, 18))
    return next(number for number in rounded if number < below)


def range_of(values: Floats, edges: Floats) -> Ints:
    """Each value's bin: the number of ascending edges below it. NaN falls in the first bin or the last."""
    small = np.min_scalar_type(edges.size + 1)
    if edges.size > _FEW_EDGES:
        return edges.searchsorted(values).astype(small)
    ranges, is_above = np.zeros(values.size, small), np.empty(values.size, bool)
    for edge in edges.tolist():
        ranges += np.greater(values, edge, out=is_above).view(np.uint8)
    return ranges
