"""Pointwise confidence bands for curves."""

from collections.abc import Iterator, Mapping

import numpy as np

from rocserve.core.arrays import Floats
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.tally import Counts, Tally
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.bootstrap import Bootstrap, Moments
from rocserve.core.metrics.confusion import WeightedCounts
from rocserve.core.metrics.curves import Axes, between, locate

# Each interval needs about fifty temporary numbers.
_INTERVALS_AT_ONCE = 2**14


def in_blocks(cells: ClassCells, counts: Counts, squares: Counts) -> Iterator[tuple[slice, WeightedCounts]]:
    """Counts with the shape (points, slices), in blocks of points whose intervals take little memory."""
    block = max(_INTERVALS_AT_ONCE // cells.sample.slices, 1)
    for start in range(0, len(counts.tp), block):
        part = slice(start, start + block)
        own, own_squares = (Counts(*(outcome[part] for outcome in each)) for each in (counts, squares))
        yield part, WeightedCounts.of(cells, own, None if cells.sample.weights is None else own_squares)


def bands(
    cells: ClassCells, axes: Axes, x_by_slice: Mapping[int, Floats], bootstrap: Bootstrap, alpha: float
) -> dict[int, intervals.Interval]:
    """The bootstrap confidence limits of the curve's y at each x, for the slices in `x_by_slice`."""
    distinct = {index: np.unique(x, return_inverse=True) for index, x in x_by_slice.items()}
    moments = {index: Moments() for index in distinct}
    for tally in bootstrap.tallies(cells, max(x.size for x, _ in distinct.values())):
        for index, (x, _) in distinct.items():
            moments[index].add(axes.y(_counts_where(tally.of_slice(index), axes, x)))
    found = {}
    for index, (x, point_at) in distinct.items():
        low, high = _limits(cells, index, axes, x, moments[index].error, alpha)
        found[index] = low[point_at], high[point_at]
    return found


def _counts_where(tally: Tally, axes: Axes, wanted: Floats, last: bool = False) -> Counts:
    place = locate(axes.x(tally.counts_at(slice(None))), wanted, last)
    tp, fp = between(tally.tp, *place), between(tally.fp, *place)
    return Counts.of_flagged(tp, fp, tally.all_positives, tally.all_negatives)


def _limits(cells: ClassCells, index: int, axes: Axes, x: Floats, error: Floats, alpha: float) -> intervals.Interval:
    """The limits of one slice: they span a vertical segment of the curve, and are 0 and 1 where y is undefined."""
    slices = cells.sample.slices
    size, clusters, per_cluster = (np.broadcast_to(size, slices)[index] for size in cells.smaller_class)
    effective_df = np.broadcast_to(corrections.degrees_of_freedom_of_cluster_sizes(cells.sample), slices)[index]
    z = intervals.critical_value(alpha, max(min(size - 1, clusters - 1, effective_df), 1))
    unseen = cells.typical_weights * corrections.weight_tail_factor(cells.sample)
    weights = np.broadcast_to(unseen, (2, slices))[:, index].repeat(2)
    lows, highs = [], []
    for last in (False, True):
        counts = _counts_where(cells.tally.of_slice(index), axes, x, last)
        # y is a proportion of these outcomes. Dividing by their largest weight gives a conservative sample size.
        outcomes = list(axes.y.denominators[0])
        observations = sum(counts[at] for at in outcomes) / weights[outcomes].max() / per_cluster
        low, high = intervals.proportional(axes.y(counts), error, observations, z)
        lows.append(np.nan_to_num(low, nan=0.0))
        highs.append(np.nan_to_num(high, nan=1.0))
    return np.minimum(*lows), np.maximum(*highs)
