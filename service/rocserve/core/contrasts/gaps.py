"""The difference and the ratio between a slice's metric and its reference.

The limits are derived from those of the two sides, by the method of variance estimates recovery (MOVER; Zou and Donner
2008). A small segment's distribution is skewed, so a Wald interval would fail at Bonferroni-adjusted levels.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats, Ints, clipped
from rocserve.core.contrasts.references import Reference, mean_of_others
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.statistic import Estimate, Statistic
from rocserve.frozen import frozen


class Side(NamedTuple):
    """An estimate, its distances to its lower and upper confidence limits, and its standard error."""

    value: Floats
    below: Floats
    above: Floats
    error: Floats

    @classmethod
    def of(cls, statistic: Statistic, alpha: float) -> "Side":
        """One side of a gap. A tuned threshold is treated as fixed, since all segments share it."""
        statistic, rule = replace(statistic, choice=None), statistic.interval
        value, observations = statistic.value, statistic.size.observations

        def with_exact_tails(z: Amount) -> intervals.Interval:
            assert rule is not None
            # With Wilson limits alone, one false positive in a small segment would be significant.
            exact = intervals.paulson(value * observations, (1 - value) * observations, z)
            return intervals.hull(rule(z), exact)

        _, low, high, error = replace(statistic, interval=with_exact_tails if rule else None).estimate(alpha)
        if rule is None:
            z = intervals.critical_value(alpha)
            least = corrections.limits_without_spread(value, observations, statistic.corrections.pseudo_count, z)
            low, high = map(statistic.within_bounds, intervals.hull((low, high), least))
        return cls(value, value - low, high - value, error)


@frozen
class GapTest:
    """Each slice's estimate and its reference's, with confidence intervals at level 1 - `alpha`."""

    own: Side
    reference: Side
    alpha: float
    correlation: Amount = 0.0
    cautious_correlation: Amount = 0.0
    """The correlation shrunk towards 0 where clusters are few. The limits use this one."""

    @classmethod
    def of(cls, own: Statistic, reference: Reference, alpha: float, at: Ints | None = None) -> "GapTest":
        """The test of `own` against `reference`. With `at`, each reference is the slice at that index."""
        first = Side.of(own, alpha)
        second = Side.of(reference.statistic, alpha) if at is None else Side(*(each[at] for each in first))
        if not own.influence.is_clustered:
            return cls(first, second, alpha)
        correlation = clipped(
            np.nan_to_num(reference.covariance / first.error / second.error, posinf=0, neginf=0), -1, 1
        )
        # A few clusters can agree by chance.
        shrunk = np.minimum(correlation, correlation * np.maximum(1 - 2 / own.size.clusters, 0))
        return cls(first, second, alpha, correlation, shrunk)

    @classmethod
    def with_slices(cls, own: Statistic, sample: Sample, alpha: float, reference: int | None) -> "GapTest":
        """The test of every slice against the slice `reference`; if that is None, of two slices against each other."""
        slices = np.arange(sample.slices)
        at = slices[::-1] if reference is None else np.full(sample.slices, reference)
        is_clustered = own.influence.is_clustered
        others = mean_of_others(own, sample, np.isin(slices, at).astype(np.float64)) if is_clustered else Reference(own)
        return cls.of(own, others, alpha, at)

    def difference(self) -> Estimate:
        own, other, value = self.own, self.reference, self.own.value - self.reference.value
        value = np.where(np.abs(value) < ROUNDING / 100, 0.0, value)
        return Estimate(
            value,
            value - _spread_of_difference(own.below, other.above, self.cautious_correlation),
            value + _spread_of_difference(own.above, other.below, self.cautious_correlation),
            _spread_of_difference(own.error, other.error, self.correlation),
        )

    def ratio(self) -> Estimate:
        """The ratio, by MOVER (Donner and Zou 2012). Its interval excludes 1 when the difference's excludes 0."""
        own, other, correlation = self.own, self.reference, self.cautious_correlation
        value = own.value / np.where(other.value > 0, other.value, np.nan)
        low, high = _least_ratio(own, other, correlation), 1 / _least_ratio(other, own, correlation)
        error = _spread_of_difference(own.error, value * other.error, self.correlation) / other.value
        return Estimate(value, np.minimum(low, value), np.maximum(high, value), error)

    def p_value(self, difference: Estimate) -> Floats:
        """The two-sided p-value of a z-test, with the standard error implied by the confidence limit nearer 0.

        It is thus below `alpha` exactly when the interval excludes 0.
        """
        from scipy.special import ndtr

        half_width = np.where(
            difference.value > 0, difference.value - difference.low, difference.high - difference.value
        )
        return 2 * ndtr(-intervals.critical_value(self.alpha) * np.abs(difference.value) / (half_width + TINY))  # type: ignore[no-any-return]


def _spread_of_difference(first: Floats, second: Floats, correlation: Amount) -> Floats:
    """The value sqrt(first² + second² - 2 * correlation * first * second), computed without cancellation."""
    return np.sqrt(np.square(first - second) + 2 * (1 - correlation) * first * second)  # type: ignore[no-any-return]


def _least_ratio(top: Side, bottom: Side, correlation: Amount) -> Floats:
    """The ratio r at which the lower limit of top - r * bottom is 0."""
    constant, square = top.value**2 - top.below**2, bottom.value**2 - bottom.above**2
    half = top.value * bottom.value - correlation * top.below * bottom.above
    return constant / (half + np.sqrt(np.maximum(half * half - constant * square, 0)) + TINY)  # type: ignore[no-any-return]
