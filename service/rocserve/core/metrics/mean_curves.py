"""Vertical averages of curves, and the dominance of one ROC curve over another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Bools, Floats, Ints, any_of
from rocserve.core.counting.runs import Runs
from rocserve.core.counting.tally import Tally
from rocserve.core.metrics.curves import ROC, Axes, between, levels, locate

WeightedTallies = Sequence[tuple[float, Tally]]

_MERGED_AT_ONCE = 8


class Polyline(NamedTuple):
    """The corners of a curve."""

    x: Floats
    y: Floats


def mean_curve(tallies: WeightedTallies, axes: Axes, most: int) -> tuple[Polyline, bool]:
    """The weighted vertical average of curves, with up to `most` points; and whether it was thinned."""
    paths = [(weight, _path(tally, axes)) for weight, tally in tallies]
    mean_at = _mean_of_lines if axes.from_origin else _mean_of_steps
    bends = _bends(paths)
    if bends.size <= most + 1 and (whole := mean_at(paths, bends)).x.size <= most:
        return whole, False
    first = bends[:1] if axes.from_origin else bends[1:2]
    inner = levels(most - 2, 1 / bends[1])
    x, y = mean_at(paths, np.unique(np.concatenate([first, inner[inner > first], [1.0]])))
    # One point for each x: the origin, then the top of each rise.
    kept = np.append(x[1:] > x[:-1], True) & (x > 0)
    kept[0] = True
    return Polyline(x[kept], y[kept]), True


def _path(tally: Tally, axes: Axes) -> Polyline:
    counts = tally.counts_at(slice(None))
    return Polyline(axes.x(counts), axes.y(counts))


def _bends(paths: Sequence[tuple[float, Polyline]]) -> Floats:
    x = np.sort(np.concatenate([path.x for _, path in paths]))
    return x[np.append(x[1:] > x[:-1] * (1 + ROUNDING), True)]  # type: ignore[no-any-return, unused-ignore]


def _mean(heights: Sequence[tuple[float, Floats]]) -> Floats:
    # The weights are summed as the heights are, so the mean of ones is exactly 1.
    return sum(weight * height for weight, height in heights) / sum(weight for weight, _ in heights)  # type: ignore[return-value]


def _mean_of_lines(paths: Sequence[tuple[float, Polyline]], x: Floats) -> Polyline:
    """The mean by linear interpolation, with two points where any path is vertical, so that AUCs average exactly."""
    bottoms, tops = (
        _mean([(weight, between(path.y, *locate(path.x, x, last))) for weight, path in paths]) for last in (False, True)
    )
    kept = np.stack([tops > bottoms + ROUNDING, np.ones(x.size, bool)], axis=1)
    return Polyline(x.repeat(2)[kept.ravel()], np.stack([bottoms, tops], axis=1)[kept])


def _mean_of_steps(paths: Sequence[tuple[float, Polyline]], x: Floats) -> Polyline:
    """The mean of step functions: each path has the y of its first point that reaches x, as in average precision."""
    x = x[x > 0]
    return Polyline(x, _mean([(weight, path.y[locate(path.x, x)[0]]) for weight, path in paths]))


def roc_corners(tallies: WeightedTallies) -> Polyline:
    """A full ROC curve, or the mean of several in one slice. Merging them recursively avoids quadratic time."""
    if len(tallies) == 1:
        return _path(tallies[0][1], ROC)
    size = -(-len(tallies) // _MERGED_AT_ONCE)
    parts = [tallies[start : start + size] for start in range(0, len(tallies), size)]
    paths = [(sum(weight for weight, _ in part), roc_corners(part)) for part in parts]
    return _mean_of_lines(paths, _bends(paths))


def dominance(first: Polyline, first_runs: Runs, second: Polyline, second_runs: Runs) -> Ints:
    """In each slice: 1 if the first ROC curve is nowhere below the second and somewhere above; -1 for the reverse."""
    first_above, first_below = _sides(first, first_runs, second, second_runs)
    if not any_of(~(first_above & first_below)):
        return np.zeros(first_runs.count, np.intp)
    second_above, second_below = _sides(second, second_runs, first, first_runs)
    return (first_above | second_below).astype(np.intp) - (first_below | second_above)


def _sides(own: Polyline, own_runs: Runs, other: Polyline, other_runs: Runs) -> tuple[Bools, Bools]:
    """Whether any corner of a slice's curve lies above the other curve, and whether any lies below it."""
    # As a function of x + y a ROC curve has no vertical segments, so rounding cannot create a false gap.
    wanted, along = own.x + own.y, other.x + other.y
    slices = own_runs.repeat(np.arange(own_runs.count))
    after = other_runs.searchsorted(np.nan_to_num(along), np.nan_to_num(wanted), slices, "left")
    after = np.clip(after, other_runs.starts[slices] + 1, other_runs.lasts[slices])
    start = along[after - 1]
    gaps = own.y - between(other.y, after, (wanted - start) / (along[after] - start + TINY))
    return own_runs.largest(gaps) > ROUNDING, own_runs.largest(-gaps) > ROUNDING
