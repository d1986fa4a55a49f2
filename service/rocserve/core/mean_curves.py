"""Whole curves against each other: their mean height, and whether one lies above another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Floats
from rocserve.core.curves import ROC, Axes, between, levels, locate
from rocserve.core.tally import Tally

Weighted = Sequence[tuple[float, Tally]]

_MERGED_AT_ONCE = 8


class Path(NamedTuple):
    x: Floats
    y: Floats


@np.errstate(all="ignore")
def mean_curve(tallies: Weighted, axes: Axes, most: int) -> tuple[Path, bool]:
    """The weighted mean height wherever any curve bends, or at `most` places at most; and whether it was thinned."""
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
    return Path(x[kept], y[kept]), True


def _path(tally: Tally, axes: Axes) -> Path:
    counts = tally.counts_at(slice(None))
    return Path(axes.x.formula(counts), axes.y.formula(counts))


def _bends(paths: Sequence[tuple[float, Path]]) -> Floats:
    x = np.sort(np.concatenate([path.x for _, path in paths]))
    return x[np.append(x[1:] > x[:-1] * (1 + ROUNDING), True)]  # type: ignore[no-any-return]


def _mean(heights: Sequence[tuple[float, Floats]]) -> Floats:
    # The weights are summed as the heights are, so the mean of ones is exactly 1.
    return sum(weight * height for weight, height in heights) / sum(weight for weight, _ in heights)  # type: ignore[return-value]


def _mean_of_lines(paths: Sequence[tuple[float, Path]], x: Floats) -> Path:
    """Two points where any path is vertical, so that the area of the mean is the mean of the areas."""
    bottoms, tops = (
        _mean([(weight, between(path.y, *locate(path.x, x, last))) for weight, path in paths]) for last in (False, True)
    )
    kept = np.stack([tops > bottoms + ROUNDING, np.ones(x.size, bool)], axis=1)
    return Path(x.repeat(2)[kept.ravel()], np.stack([bottoms, tops], axis=1)[kept])


def _mean_of_steps(paths: Sequence[tuple[float, Path]], x: Floats) -> Path:
    """Each path has the height of its first point that reaches x, as in average precision."""
    x = x[x > 0]
    return Path(x, _mean([(weight, path.y[locate(path.x, x)[0]]) for weight, path in paths]))


def roc_path(tallies: Weighted) -> Path:
    """The whole ROC curve, or the mean of several. Merging by halves keeps the time in step with their length."""
    if len(tallies) == 1:
        return _path(tallies[0][1], ROC)
    size = -(-len(tallies) // _MERGED_AT_ONCE)
    parts = [tallies[start : start + size] for start in range(0, len(tallies), size)]
    paths = [(sum(weight for weight, _ in part), roc_path(part)) for part in parts]
    return _mean_of_lines(paths, _bends(paths))


def dominance(first: Path, second: Path) -> int:
    """1 if the first ROC curve is nowhere below the second and somewhere above; -1 for the reverse; else 0."""
    # Measured along the diagonal a ROC curve has no vertical parts, so rounding cannot fake a gap.
    along_first, along_second = first.x + first.y, second.x + second.y
    at_first = first.y - np.interp(along_first, along_second, second.y)
    above, below = at_first.max() > ROUNDING, at_first.min() < -ROUNDING
    if not (above and below):
        at_second = np.interp(along_second, along_first, first.y) - second.y
        above, below = above or at_second.max() > ROUNDING, below or at_second.min() < -ROUNDING
    return int(above) - int(below)
