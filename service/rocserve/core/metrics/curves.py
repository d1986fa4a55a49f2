"""Curves as lists of attainable operating points, thinned to a maximum number of points."""

import math
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Floats, Ints, distinct_sorted, run_starts
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.ranking import OperatingPoints
from rocserve.core.counting.tally import Counts
from rocserve.core.metrics import count_formulas
from rocserve.core.metrics.count_formulas import CountFormula

# An irrational offset: a level exactly on the boundary between two rows would fall on either side by rounding.
_OFF_THE_EDGES = 1 / math.sqrt(2)


class Axes(NamedTuple):
    """The metrics on a curve's two axes."""

    x: CountFormula
    y: CountFormula
    from_origin: bool = False
    """Whether the curve starts at the point where no row is predicted positive."""


ROC = Axes(count_formulas.FPR, count_formulas.RECALL, from_origin=True)
PR = Axes(count_formulas.RECALL, count_formulas.PRECISION)
GAIN = Axes(count_formulas.FLAGGED_RATE, count_formulas.RECALL)


class Points(NamedTuple):
    """Operating points of one slice. The threshold is NaN at the point where no row is predicted positive."""

    thresholds: Floats
    counts: Counts
    thinned: bool = False


def points(problem: BinaryProblem, index: int, axes: Axes, most: int) -> Points:
    """One slice's curve: a point for each distinct score, or, if there are more, `most` points that keep its shape."""
    ranking, room = problem.ranking.of_slice(index), most - axes.from_origin
    keys = _every_key(ranking, room)
    thinned = keys is None
    if keys is None:
        keys = _thinned_keys(ranking, room, with_first=not axes.from_origin)
    if axes.from_origin:
        keys = np.concatenate([[-np.inf], keys])
    thresholds = problem.scores.to_sort_keys(keys)
    thresholds[: int(axes.from_origin)] = np.nan
    return Points(thresholds, ranking.counts_at(keys), thinned)


def _every_key(ranking: OperatingPoints, room: int) -> Floats | None:
    if ranking.marks.size > room:
        return None
    negatives = ranking.negatives.keys
    if negatives.size > room:
        if np.count_nonzero(run_starts(negatives[:: negatives.size // (2 * room) or 1])) > room:
            return None  # Even a subsample has too many distinct scores.
        starts = run_starts(negatives)
        if np.count_nonzero(starts) > room:
            return None
        negatives = negatives[starts]
    keys = distinct_sorted(ranking.marks, negatives)
    return keys if keys.size <= room else None


def _thinned_keys(ranking: OperatingPoints, room: int, with_first: bool) -> Floats:
    """The sort keys of a thinned curve: its ends and quantiles of each class. With few positives, every corner."""
    positives, negatives, marks = ranking.positives, ranking.negatives, ranking.marks
    chosen = [np.maximum(positives.keys[-1:], negatives.keys[-1:]), marks[: int(with_first)]]
    room -= 1 + with_first
    sizes = ranking.class_sizes
    if 3 * marks.size <= room:
        chosen += [marks, negatives.keys.take(negatives.keys.searchsorted(marks) - 1, mode="clip")]
        room -= 2 * marks.size
    else:
        chosen.append(positives.first_reaching(levels(room - room // 2, sizes[0]) * positives.total))
        room //= 2
    chosen.append(negatives.first_reaching(levels(room, sizes[1]) * negatives.total))
    return distinct_sorted(*chosen)


def levels(count: int, observations: float) -> Floats:
    """Quantile levels in (0, 1): two thirds evenly spaced, and a third log-spaced to resolve the corner near 0."""
    logarithmic = count // 3
    even = (np.arange(count - logarithmic) + _OFF_THE_EDGES) / (count - logarithmic)
    exponents = (np.arange(logarithmic) + _OFF_THE_EDGES) / max(logarithmic, 1) - 1
    return np.concatenate([np.exp(exponents * math.log(observations + 1)), even])


def locate(x: Floats, wanted: Floats, last: bool = False) -> tuple[Ints, Floats]:
    """Where non-decreasing `x` first (or `last`) equals each wanted value: the next index, and the fraction up to it.

    Several paths may lie along the first axis.
    """
    nudged, side = (wanted * (1 + ROUNDING), "right") if last else (wanted * (1 - ROUNDING), "left")
    found = [path.searchsorted(nudged, side) for path in np.atleast_2d(x)]
    after = np.reshape(found, (*x.shape[:-1], wanted.size)).clip(1, x.shape[-1] - 1)
    start, end = _ends(x, after)
    return after, np.where(end > start, ((wanted - start) / (end - start + TINY)).clip(0, 1), float(last))


def _ends(values: Floats, after: Ints) -> tuple[Floats, Floats]:
    """Each path's values before and at the points `after`."""
    if values.ndim > 1:
        after = after + np.arange(0, values.size, values.shape[1])[:, None]
    flat = values.ravel()
    return flat[after - 1], flat[after]


def between(values: Floats, after: Ints, fraction: Floats) -> Floats:
    start, end = _ends(values, after)
    return np.where(fraction == 1, end, start + fraction * (end - start))
