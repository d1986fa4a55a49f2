"""The alarm rule: trailing windows of periods against all earlier periods, for many series at once.

The rule needs only each period's estimate, standard error and size, so it serves every metric, class, segment and
feature. It is a quasi-likelihood test (Wedderburn 1974) of two proportions, whose dispersion and autocorrelation are
estimated from the periods themselves. Its constants are tuned here, in `tests/studies/study_alarms.py`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rocserve.core.arrays import TINY, Amount, Bools, Floats, Ints, clipped, run_starts
from rocserve.core.inference.statistic import UNIT, Bounds
from rocserve.frozen import frozen

# Fewer reference periods than this say nothing about ordinary variation.
FEWEST_PERIODS = 4
FALL, EITHER_WAY, RISE = -1, 0, 1

# A window of a single series raises an alarm at a likelihood ratio of about this, and one of S series at S times this.
_ODDS = 4_000
# The likelihood-ratio statistic that ends an alarm: three standard errors.
_RECOVERY = 9
_MOST_AUTOCORRELATION = 0.9
_LONGEST_COLLAPSE, _LEAST_COLLAPSE = 16, 0.1
_WINDOWS = np.unique([2 ** np.arange(24), 3 * 2 ** np.arange(24)])  # 1, 2, 3, 4, 6, 8, 12, ...
# A step looks this many periods ahead in each series, or fewer if that would make too many windows at once.
_MOST_PERIODS_AHEAD, _MOST_WINDOWS = 512, 2**18
_EDGE = 1e-9
# A period without a standard error could lie anywhere.
_UNIFORM_VARIANCE = 1 / 12
_LATEST, _STANDARD_ERRORS_ABOVE_CHANCE = 28, 3

# The members of an alarm that say what it is about: its `kind`, its `metric`, and its segment, class or column.
Subject = Mapping[str, Any]
# From the series, first periods and ends of some windows to whether each may raise an alarm.
Confirmation = Callable[[Ints, Ints, Ints], Bools]


class CriticalValues(NamedTuple):
    """The squared normal deviates that raise an alarm, each Bonferroni-adjusted over the series of its rule."""

    of_windows: float
    of_collapse: float


@frozen
class WatchedSeries:
    """Watched quantities. The first three members are series by periods; the others have an entry for each series."""

    value: Floats
    standard_error: Floats
    size: Floats
    """The observations behind each value. A period with none is skipped, and an alarm stands through it."""
    subject: NDArray[np.object_]
    margin: Floats
    """The change that raises no alarm."""
    side: Floats
    """`FALL`, `RISE` or `EITHER_WAY`: the changes that do."""
    shortest: Floats
    """The fewest periods in a window."""
    chance: Floats
    """The value of a model that guesses, if the collapse rule applies, and otherwise NaN."""
    least: Floats
    most: Floats

    @classmethod
    def of(
        cls,
        subjects: Sequence[Subject],
        value: Floats,
        standard_error: Amount,
        size: Amount,
        margin: Amount,
        side: Amount = FALL,
        shortest: Amount = 1,
        chance: Amount = np.nan,
        bounds: Bounds = UNIT,
    ) -> "WatchedSeries":
        """Series whose other members are broadcast to `value`, in which NaN marks a period to skip."""
        size = np.where(np.isfinite(value) & (size > 0), size, 0.0)
        by_series = (np.full(len(value), each, float) for each in (margin, side, shortest, chance, *bounds))
        value, errors = np.where(size > 0, value, 0.0), np.broadcast_to(standard_error, value.shape)
        return cls(value, errors, size, np.array(subjects, object), *by_series)

    @classmethod
    def joined(cls, parts: Sequence["WatchedSeries"]) -> "WatchedSeries":
        return cls(*(np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)))

    def take(self, rows: Ints | Bools) -> "WatchedSeries":
        return WatchedSeries(*(getattr(self, each.name)[rows] for each in fields(self)))

    def critical_values(self, reference: int) -> CriticalValues:
        """The critical values for all of these series that have a reference. A two-sided one counts twice."""
        is_watched = self.size[:, :reference].any(axis=1)
        tests = is_watched @ (1 + (self.side == EITHER_WAY)), np.count_nonzero(is_watched & np.isfinite(self.chance))
        return CriticalValues(*2 * np.log(_ODDS * np.maximum(tests, 1)))


class Episode(NamedTuple):
    """An alarm, with the positions of its periods."""

    subject: Subject
    since: int
    """The first period of the change."""
    raised: int
    until: int
    """The first period without the alarm; the number of periods while it stands."""
    before: float
    after: float


def usual_size(size: Floats) -> Floats:
    """The median of each series' sizes above 0; 1 if it has none."""
    ordered, count = np.sort(-size, axis=1), np.count_nonzero(size, axis=1)[:, None]
    middle = np.take_along_axis(ordered, np.hstack([np.maximum(count - 1, 0) // 2, count // 2]), axis=1)
    return np.where(count[:, 0] > 0, -middle.mean(axis=1), 1.0)


def period_weights(size: Floats, reference: int) -> Floats:
    """Each period's weight: 1 from the reference's median size up, so that no busy day outweighs the others."""
    return np.minimum(size / usual_size(size[:, :reference])[:, None], 1)


@np.errstate(all="ignore")
def find_episodes(
    series: WatchedSeries, reference: int, critical: CriticalValues, confirms: Confirmation | None = None
) -> list[Episode]:
    """The alarms after the first `reference` periods, series by series. Each depends only on the periods up to its own.

    >>> values = np.array([[0.81, 0.79, 0.80, 0.82, 0.78, 0.80, 0.81, 0.79, 0.5, 0.5, 0.8, 0.8]])
    >>> series = WatchedSeries.of([{"metric": "auc"}], values, 0.01, 500, margin=0.02)
    >>> find_episodes(series, 6, series.critical_values(6))
    [Episode(subject={'metric': 'auc'}, since=8, raised=8, until=10, before=0.8, after=0.5)]
    """
    weights = period_weights(series.size, reference)
    level = np.sum(weights[:, :reference] * series.value[:, :reference], axis=1) / weights[:, :reference].sum(axis=1)
    # A window's mean can only be beyond the margin if one of its periods is.
    change = _towards(series.side[:, None], series.value - level[:, None])
    rows = np.flatnonzero(((change > series.margin[:, None]) & (weights > 0))[:, reference:].any(axis=1))
    if not rows.size:
        return []
    scan = _Scan(series.take(rows), weights[rows], level[rows], reference, critical)
    found = scan.run(confirms and (lambda own, start, end: confirms(rows[own], start, end)))
    return [episode for _, episode in sorted(found, key=lambda each: each[0])]


def _towards(side: Floats, change: Floats) -> Floats:
    """How far a change goes in the watched direction."""
    return np.where(side == EITHER_WAY, np.abs(change), side * change)


def _deviance(first: Floats, first_size: Floats, second: Floats, second_size: Floats) -> Floats:
    """The likelihood-ratio statistic G for the difference between two proportions."""
    first, second = clipped(first, _EDGE, 1 - _EDGE), clipped(second, _EDGE, 1 - _EDGE)
    pooled = (first * first_size + second * second_size) / (first_size + second_size)
    total: Amount = sum(
        size * (share * np.log(share / pooled) + (1 - share) * np.log((1 - share) / (1 - pooled)))
        for share, size in ((first, first_size), (second, second_size))
    )
    return np.maximum(2 * total, 0)  # type: ignore[no-any-return]


class _Sums(NamedTuple):
    """Sums over a stretch of periods, with weights w, values y scaled to [0, 1] and standard errors e."""

    periods: Floats
    weight: Floats
    total: Floats
    squares: Floats
    unscaled: Floats
    sampling: Floats
    """The sum of w e², from which the dispersion of sampling alone follows."""
    unseen: Floats
    """The sum of w / n². The squared standard error of a proportion of n is too low by p (1 - p) / n²."""
    variance: Floats
    """The sum of w² e²: the sampling variance of `total`."""
    pair_weight: Floats
    """This and the next two are over neighbouring periods: their joint weight, times their sum and their product."""
    pair_total: Floats
    pair_product: Floats

    @property
    def mean(self) -> Floats:
        return self.total / self.weight

    @property
    def scatter(self) -> Floats:
        return np.maximum(self.squares - self.total * self.mean, 0)

    @property
    def lagged_scatter(self) -> Floats:
        mean = self.mean
        return self.pair_product - mean * (self.pair_total - mean * self.pair_weight)

    def effective_size(self, dispersion: Floats, inflation: Amount) -> Floats:
        """The number of independent trials that a proportion would need to be as precise as the mean."""
        return self.weight / (dispersion * np.minimum(self.periods, inflation))


class _Scan:
    """The state of each series, which alternates between looking for an alarm and looking for the recovery.

    Positions count only a series' own periods, without the skipped ones. A stretch is `start` up to but not `end`.
    """

    def __init__(
        self, series: WatchedSeries, weights: Floats, level: Floats, reference: int, critical: CriticalValues
    ) -> None:
        count, self.periods = weights.shape
        self.series, self.critical = series, critical
        self.period_at = np.argsort(weights == 0, axis=1, kind="stable")
        self.length, self.in_reference = (np.count_nonzero(each, axis=1) for each in (weights, weights[:, :reference]))
        # An unbounded metric is capped at four times its usual distance from its finite bound.
        reach = 4 * (np.minimum(level - series.least, series.most - level) + series.margin)
        span = np.where(np.isfinite(series.most - series.least), series.most - series.least, reach + (reach == 0))
        least = np.where(np.isfinite(series.least), series.least, series.most - span)
        values = clipped((series.value - least[:, None]) / span[:, None], 0, 1)
        self.level, self.margin = (level - least) / span, series.margin / span
        self.cumulative = self._cumulative(
            weights, values, series.standard_error / span[:, None], series.value, series.size
        )
        self.usual_size = usual_size(series.size[:, :reference])

        worst, seen = (
            np.min(each[:, :reference], axis=1, where=weights[:, :reference] > 0, initial=1)
            for each in (values, values + np.nan_to_num(series.standard_error))
        )
        # A value that the reference has seen, to within a standard error, is no collapse.
        self.collapsed_below = np.minimum(self.level - np.maximum((worst - series.chance) / 2, _LEAST_COLLAPSE), seen)
        self.first = self.in_reference.copy()
        """No window starts before this: the end of the reference, or where an alarm was last raised or ended."""
        self.seen = self.in_reference.copy()
        self.in_alarms = np.zeros((len(_Sums._fields), count))
        """The sums over past episodes, which say nothing about what is ordinary."""
        self.since = np.full(count, -1)
        """The start of the standing alarm, or -1. The next five members are of that alarm."""
        self.direction, self.base, self.before, self.dispersion, self.inflation = np.zeros((5, count))

    def _cumulative(self, *columns: Floats) -> Floats:
        weight, value, error, unscaled, size = (np.take_along_axis(each, self.period_at, axis=1) for each in columns)
        pair, previous = np.sqrt(weight * np.roll(weight, 1, axis=1)), np.roll(value, 1, axis=1)
        pair[:, 0] = 0
        sums = np.zeros((len(_Sums._fields), len(weight), self.periods + 1))
        sums[:, :, 1:] = _Sums(
            *(np.ones(weight.shape), weight, weight * value, weight * value * value, weight * unscaled),
            weight * np.nan_to_num(error * error),
            weight / np.maximum(size * size, 1),
            weight * weight * np.nan_to_num(error * error, nan=_UNIFORM_VARIANCE),
            *(pair, pair * (value + previous), pair * value * previous),
        )
        return sums.cumsum(axis=2, out=sums)

    def _sums(self, rows: Ints, start: Ints, end: Ints) -> _Sums:
        sums = self.cumulative[:, rows, end] - self.cumulative[:, rows, start]
        sums[-3:] = self.cumulative[-3:, rows, end] - self.cumulative[-3:, rows, start + 1]
        return _Sums(*sums)

    def run(self, confirms: Confirmation | None) -> Iterator[tuple[int, Episode]]:
        """Each alarm, after the position of its series."""
        while (is_open := self.seen < self.length).any():
            is_raised = self.since >= 0
            if (calm := np.flatnonzero(is_open & ~is_raised)).size:
                self._raise(calm, confirms)
            if (raised := np.flatnonzero(is_open & is_raised)).size:
                yield from self._recover(raised)
        standing = np.flatnonzero(self.since >= 0)
        yield from self._episodes(standing, self.length[standing], np.full(standing.size, self.periods))

    def _next_windows(self, rows: Ints, is_wanted: Callable[[Ints, Floats], Bools]) -> tuple[Ints, Ints, Ints]:
        """Of the windows that end in the next periods, the series, start and end of those with a wanted mean."""
        first, seen, length = (each[rows, None, None] for each in (self.first, self.seen, self.length))
        lengths = _WINDOWS[: _WINDOWS.searchsorted((length - first).max()) + 1]
        ahead = min(max(_MOST_WINDOWS // (rows.size * lengths.size), 1), _MOST_PERIODS_AHEAD, (length - seen).max())
        unclipped = seen + np.arange(1, ahead + 1)[:, None]
        end = np.minimum(unclipped, length)
        start, offset = np.maximum(end - lengths, first), rows[:, None, None] * (self.periods + 1)
        weight, total = (each.take(offset + end) - each.take(offset + start) for each in self.cumulative[1:3])
        is_new = (unclipped <= length) & (np.append(0, lengths[:-1]) < end - first)
        row, at, window = np.nonzero(is_new & is_wanted(rows[:, None, None], total / weight))
        self.seen[rows] = end[:, -1, 0]
        return rows[row], start[row, at, window], end[row, at, 0]

    def _raise(self, rows: Ints, confirms: Confirmation | None) -> None:
        side, level, margin = self.series.side, self.level, self.margin
        rows, start, end = self._next_windows(rows, lambda at, mean: _towards(side[at], mean - level[at]) > margin[at])
        earlier = _Sums(*self.cumulative[:, rows, start] - self.in_alarms[:, rows])
        window = self._sums(rows, start, end)
        base, mean, size = earlier.mean, window.mean, self.usual_size[rows]
        direction, periods = np.sign(mean - level[rows]), earlier.periods + window.periods

        # Each dispersion gets one observation's worth of a binomial's, for periods that show no spread at all.
        scatter, spread = earlier.scatter + window.scatter, base * (1 - base)
        expected = (earlier.periods - 1) * spread + (window.periods - 1) * mean * (1 - mean)
        of_sampling = (earlier.sampling + size**-2) / (earlier.periods * spread + 1 / size)
        of_sampling += earlier.unseen / earlier.periods
        dispersion = np.maximum((scatter + size**-2) / (expected + 1 / size), of_sampling)
        # The sample autocorrelation is biased downwards by about (1 + 3r) / N.
        r = (earlier.lagged_scatter + window.lagged_scatter) / np.maximum(scatter, 1e-12)
        r = clipped(r + (1 + 3 * r) / periods, 0, _MOST_AUTOCORRELATION)
        inflation = (1 + r) / (1 - r)
        sizes = [each.effective_size(dispersion, inflation) for each in (window, earlier)]
        evidence = _deviance(mean, sizes[0], base + direction * margin[rows], sizes[1])
        # The dispersion is estimated, so G is turned from the square of a Student's t into that of a normal deviate.
        is_unusual = (periods - 2.5) * np.log1p(evidence / (periods - 2)) > self.critical.of_windows
        is_unusual &= self.in_reference[rows] >= FEWEST_PERIODS

        limit = self.collapsed_below[rows]
        variance = np.maximum(window.variance, of_sampling * limit * (1 - limit) * window.weight) / window.weight**2
        z = (limit - mean) / np.sqrt(variance + earlier.variance / earlier.weight**2 + TINY)
        has_collapsed = (z > np.sqrt(self.critical.of_collapse)) & (window.periods <= _LONGEST_COLLAPSE)

        is_hit = (direction * (mean - base) > margin[rows]) & (is_unusual | has_collapsed)
        raising = np.flatnonzero(is_hit & (window.periods >= self.series.shortest[rows]))
        if confirms and raising.size:
            first, last = self.period_at[rows[raising], [start[raising], end[raising] - 1]]
            raising = raising[confirms(rows[raising], first, last + 1)]
        raised_at = np.full(self.first.size, self.periods + 1)
        np.minimum.at(raised_at, rows[raising], end[raising])
        # The strongest window dates the alarm, even one that is too short to raise it.
        strength = np.where(is_unusual, evidence, -1 / z)
        hits = _earliest(is_hit & (end == raised_at[rows]), rows, end, strength)
        rows, is_unusual = rows[hits], is_unusual[hits]
        self.since[rows], self.first[rows], self.seen[rows] = start[hits], end[hits], end[hits]
        self.direction[rows], self.base[rows] = direction[hits], base[hits]
        self.before[rows] = earlier.unscaled[hits] / earlier.weight[hits]
        self.dispersion[rows] = np.where(is_unusual, dispersion[hits], of_sampling[hits])
        self.inflation[rows] = np.where(is_unusual, inflation[hits], 1)

    def _recover(self, rows: Ints) -> Iterator[tuple[int, Episode]]:
        """Ends each alarm at the first window that is within the margin, and significantly better than the alarm's."""

        def is_back(at: Ints, mean: Floats) -> Bools:
            changes = (self.direction[at] * (mean - usual[at]) for usual in (self.base, self.level))
            return np.minimum(*changes) <= self.margin[at]

        rows, start, end = self._next_windows(rows, is_back)
        during, window = self._sums(rows, self.since[rows], start), self._sums(rows, start, end)
        sizes = [each.effective_size(self.dispersion[rows], self.inflation[rows]) for each in (window, during)]
        evidence = _deviance(window.mean, sizes[0], during.mean, sizes[1])
        is_better = self.direction[rows] * (during.mean - window.mean) > 0
        hits = _earliest(is_better & (evidence > _RECOVERY), rows, end, evidence)
        rows, start, end = rows[hits], start[hits], end[hits]
        yield from self._episodes(rows, start, self.period_at[rows, end - 1])
        self.in_alarms[:, rows] += self.cumulative[:, rows, end] - self.cumulative[:, rows, self.since[rows]]
        self.since[rows], self.first[rows], self.seen[rows] = -1, end, end

    def _episodes(self, rows: Ints, end: Ints, until: Ints) -> Iterator[tuple[int, Episode]]:
        since, raised = self.period_at[rows, [self.since[rows], self.first[rows] - 1]]
        during = self._sums(rows, self.since[rows], end)
        # Differences of cumulative sums carry rounding, which would show in a share of exactly 0 or 1.
        means = np.round([self.before[rows], during.unscaled / during.weight], 12) + 0
        members = (each.tolist() for each in (self.series.subject[rows], since, raised, until, *means))
        return zip(rows.tolist(), map(Episode, *members), strict=True)


def _earliest(is_hit: Bools, rows: Ints, end: Ints, strength: Floats) -> Ints:
    """Each series' strongest hit among those that end first."""
    hits = np.flatnonzero(is_hit)
    hits = hits[np.lexsort((-strength[hits], end[hits], rows[hits]))]
    return hits[run_starts(rows[hits])]


def shows_fall_to_chance(series: WatchedSeries, is_calm: Bools, reference: int, critical: CriticalValues) -> bool:
    """Whether the lack of an alarm is evidence that the model is not guessing.

    The first series must be significantly above chance in its latest calm periods, and twice as many must raise an
    alarm once they are shifted to chance in every series.
    """
    weights = period_weights(series.size, reference)
    weights[:, :reference] = weights[:, ~is_calm] = 0
    age = np.cumsum(weights[:, ::-1] > 0, axis=1)[:, ::-1]

    def latest(count: int) -> tuple[Floats, Floats]:
        """Each period's weight in the mean of the last `count` without an alarm, and that mean's excess over chance."""
        shares = weights * (age <= count)
        shares /= shares.sum(axis=1, keepdims=True) + TINY
        return shares, np.sum(shares * series.value, axis=1) - series.chance

    shares, lead = latest(_LATEST)
    variance = np.square(shares[0]) @ np.nan_to_num(np.square(series.standard_error[0]), nan=_UNIFORM_VARIANCE)
    if not lead[0] > _STANDARD_ERRORS_ABOVE_CHANCE * np.sqrt(variance):
        return False
    shares, lead = latest(2 * _LATEST)
    subjects = np.array([{"series": at} for at in range(lead.size)], object)
    at_chance = replace(series, value=series.value - (shares > 0) * lead[:, None], subject=subjects)
    found = find_episodes(at_chance, reference, critical)
    return any(shares[each.subject["series"], each.raised] > 0 or each.until == is_calm.size for each in found)
