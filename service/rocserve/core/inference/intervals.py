"""Confidence intervals that keep their coverage in small samples and near the bounds of a metric.

`z` is the critical value: the normal quantile of the confidence level, or a larger one with clusters. Every function
takes numbers or arrays.
"""

import math
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from rocserve.core.arrays import TINY, Amount, any_of

Interval = tuple[Amount, Amount]

_LARGEST_EXPONENT = 300
_NORMAL = NormalDist()
# With weights, the effective number of events need not be an integer.
_FEW_EVENTS = 3.5
# Fewer limits than this take less time than finding the distinct ones among them.
_FEW_LIMITS = 8


def critical_value(alpha: Amount, degrees_of_freedom: Amount = math.inf) -> Amount:
    """The two-sided critical value of Student's t at significance level `alpha`; by default, of the normal.

    >>> round(critical_value(0.05), 2)
    1.96
    """
    if isinstance(degrees_of_freedom, float) and degrees_of_freedom == math.inf and isinstance(alpha, float):
        return -_NORMAL.inv_cdf(alpha / 2)
    from scipy.special import stdtrit  # Slow to import, and a plain ROC AUC does not need it.

    return -stdtrit(degrees_of_freedom, alpha / 2)


def hull(first: Interval, second: Interval) -> Interval:
    """The smallest interval that contains both."""
    return np.minimum(first[0], second[0]), np.maximum(first[1], second[1])


def where(condition: Amount, chosen: Callable[[], Interval], other: Callable[[], Interval]) -> Interval:
    """The `chosen` interval where the condition holds, and the `other` elsewhere. Each is computed only if needed."""
    if not any_of(condition):
        return other()
    if not any_of(np.logical_not(condition)):
        return chosen()
    (low, high), (other_low, other_high) = chosen(), other()
    return np.where(condition, low, other_low), np.where(condition, high, other_high)


def wilson(hits: Amount, misses: Amount, hit_weight: Amount, miss_weight: Amount, z: Amount) -> Interval:
    """The Wilson (1927) score interval of hits / (hits + misses), on unweighted counts with the odds then reweighted.

    A Wilson interval on the effective sample size would miss that one more subsampled negative can halve a precision.
    """
    seen_hits, seen_misses = hits / hit_weight, misses / miss_weight
    seen, half = seen_hits + seen_misses, z * z / 2
    beyond = half + z * (seen_hits * seen_misses / seen + half / 2) ** 0.5
    # The smaller root is written as a quotient, to avoid cancellation.
    most_hits, most_misses = seen_hits + beyond, seen_misses + beyond
    stretch = 1 + 2 * half / seen
    fewest_hits = seen_hits * seen_hits * stretch / most_hits * hit_weight
    fewest_misses = seen_misses * seen_misses * stretch / most_misses * miss_weight
    most_hits, most_misses = most_hits * hit_weight, most_misses * miss_weight
    return fewest_hits / (fewest_hits + most_misses), most_hits / (most_hits + fewest_misses)


def binomial(hits: Amount, misses: Amount, hit_weight: Amount, miss_weight: Amount, z: Amount) -> Interval:
    """The Wilson interval, with the exact Clopper-Pearson limit on a side that has one to three events.

    The Wilson interval alone covers only 84% when a sixth of an event is expected (Brown, Cai and DasGupta 2001).
    """
    low, high = wilson(hits, misses, hit_weight, miss_weight, z)
    seen_hits, seen_misses = hits / hit_weight, misses / miss_weight
    if any_of(is_rare := (seen_hits > 0) & (seen_hits < _FEW_EVENTS)):
        share = _clopper_pearson_low(seen_hits, seen_misses, z, is_rare)
        low = np.fmin(low, share * hit_weight / (share * hit_weight + (1 - share) * miss_weight))
    if any_of(is_rare := (seen_misses > 0) & (seen_misses < _FEW_EVENTS)):
        share = _clopper_pearson_low(seen_misses, seen_hits, z, is_rare)
        high = np.fmax(high, (1 - share) * hit_weight / ((1 - share) * hit_weight + share * miss_weight))
    return low, high


def _clopper_pearson_low(hits: Amount, misses: Amount, z: Amount, where: Amount) -> Amount:
    """The exact lower limit of a proportion (Clopper and Pearson 1934); NaN outside `where`."""
    from scipy.special import betaincinv, ndtr

    hits, misses, where, tail = np.broadcast_arrays(hits, misses, where, ndtr(-z))
    counts, limits = hits[where] + 1j * misses[where], np.full(where.shape, np.nan)
    if np.ndim(z) or counts.size < _FEW_LIMITS:
        limits[where] = betaincinv(counts.real, counts.imag + 1, tail[where])
    else:
        # A limit takes some 7 microseconds, and small segments repeat the same few counts.
        distinct, position = np.unique(counts, return_inverse=True)
        limits[where] = betaincinv(distinct.real, distinct.imag + 1, tail.flat[0])[position]
    return limits


@np.errstate(divide="ignore", invalid="ignore")
def paulson(hits: Amount, misses: Amount, z: Amount) -> Interval:
    """Paulson's (1942) closed-form approximation of the Clopper-Pearson interval, which is slightly conservative."""

    def lower(hits: Amount, misses: Amount) -> Amount:
        a, b = 1 / (9 * hits), 1 / (9 * (misses + 1))
        spread = np.sqrt(np.maximum((1 - a) ** 2 * b + (1 - b) ** 2 * a - z * z * a * b, 0))
        root = ((1 - a) ** 2 - z * z * a) / ((1 - a) * (1 - b) + z * spread)
        fewest = hits * root * root * root
        return np.where((a < 1) & (root > 0), fewest / (fewest + misses + 1), 0.0)

    return lower(hits, misses), 1 - lower(misses, hits)


def poisson(mass: Amount, weight: Amount, z: Amount) -> Interval:
    """Approximate Poisson limits for a total `mass` of observations that each have this `weight`."""
    seen = mass / weight
    root = seen**0.5
    fewest = np.maximum(root - z / 2, root / 8) ** 2
    most = seen + z * (z / 2 + (seen + z * z / 4) ** 0.5)
    return fewest * weight, most * weight


def proportional(value: Amount, error: Amount, observations: Amount, z: Amount) -> Interval:
    """An interval for a value in [0, 1]: the hull of the logit interval and a Wilson-type interval.

    The first follows the skewness near the bounds. The second has a positive width even if the standard error is 0.
    """
    margin, rest = z * error, 1 - value
    variance = value * rest
    odds = np.exp(np.minimum(margin * (variance > 0) / (variance + TINY), _LARGEST_EXPONENT))
    shrinkage = z * z / 2 / observations
    stretch, middle = 1 + shrinkage, value + shrinkage / 2
    half = np.sqrt(margin * margin * stretch + np.square(shrinkage * (0.5 - value)))
    low = np.minimum(value / (value + rest * odds), (middle - half) / stretch)
    high = np.maximum(value / (value + rest / odds), (middle + half) / stretch)
    return np.maximum(low, 0.0), np.minimum(high, 1.0)


def positive(value: Amount, error: Amount, observations: Amount, z: Amount, largest: Amount) -> Interval:
    """An interval for a non-negative value: the log interval, widened like Wilson's so that it never has width 0.

    `largest` is about the most that one observation can add to the total.
    """
    margin = z * error
    factor = np.exp(np.minimum(margin * (value > 0) / (value + TINY), _LARGEST_EXPONENT))
    shrinkage = z * z / 2 / observations
    room = largest * shrinkage
    low = value / np.maximum(factor, 1 + 2 * shrinkage)
    return low, np.maximum(value * factor, value + room + np.hypot(margin, room))


def signed(value: Amount, error: Amount, z: Amount) -> Interval:
    """The Wald interval, for an unbounded value."""
    return value - z * error, value + z * error
