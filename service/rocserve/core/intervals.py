"""Confidence limits that hold with few observations and near the ends of a scale.

`reach` is the normal quantile of the confidence level, or more where clusters call for it. Each rule takes single
numbers or arrays.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import ndtri, stdtrit

from rocserve.core.arrays import TINY
from rocserve.core.tally import Amount

Limits = tuple[Amount, Amount]

_LARGEST_EXPONENT = 300


@lru_cache(maxsize=64)
def quantile(confidence: float, freedom: float = math.inf) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    tail = (1 - confidence) / 2
    return -float(ndtri(tail) if freedom == math.inf else stdtrit(freedom, tail))


def _larger(first: Amount, second: Amount) -> Amount:
    """Single numbers stay Python's, whose arithmetic is several times as quick as numpy's."""
    return max(first, second) if isinstance(first, float) else np.maximum(first, second)


def wilson(hits: Amount, misses: Amount, hit_weight: Amount, miss_weight: Amount, reach: float) -> Limits:
    """For hits / (hits + misses): Wilson's limits on the numbers of observations, with the odds then scaled by weight.

    Wilson's limits on an effective size would not know that one more sampled negative could halve a precision.
    """
    seen_hits, seen_misses = hits / hit_weight, misses / miss_weight
    half = reach * reach / 2
    margin = reach * (seen_hits * seen_misses / (seen_hits + seen_misses) + half / 2) ** 0.5
    # The smaller root as a quotient, since the difference would cancel.
    most_hits, most_misses = seen_hits + half + margin, seen_misses + half + margin
    stretch = 1 + 2 * half / (seen_hits + seen_misses)
    fewest_hits = seen_hits * seen_hits * stretch / most_hits * hit_weight
    fewest_misses = seen_misses * seen_misses * stretch / most_misses * miss_weight
    most_hits, most_misses = most_hits * hit_weight, most_misses * miss_weight
    return fewest_hits / (fewest_hits + most_misses), most_hits / (most_hits + fewest_misses)


def poisson(mass: Amount, weight: Amount, reach: float) -> Limits:
    """For a total of observations that each have this weight. Both limits are close to the exact ones."""
    seen = mass / weight
    root = seen**0.5
    fewest = _larger(root - reach / 2, root / 8) ** 2
    most = seen + reach * (reach / 2 + (seen + reach * reach / 4) ** 0.5)
    return fewest * weight, most * weight


def proportional(value: Amount, error: Amount, observations: Amount, reach: float) -> Limits:
    """For a value within [0, 1]: the hull of the logit interval and one like Wilson's.

    The first follows the skew near the ends. The second keeps its width when the data show no spread at all.
    """
    margin = reach * error
    spread = value * (1 - value)
    odds = np.exp(np.minimum(margin * (spread > 0) / (spread + TINY), _LARGEST_EXPONENT))
    pull = reach * reach / (2 * observations)
    middle = (value + pull / 2) / (1 + pull)
    half = (margin * margin * (1 + pull) + (pull * (0.5 - value)) ** 2) ** 0.5 / (1 + pull)
    low = np.minimum(value / (value + (1 - value) * odds), middle - half)
    high = np.maximum(value / (value + (1 - value) / odds), middle + half)
    return np.maximum(low, 0.0), np.minimum(high, 1.0)


def positive(value: float, error: float, observations: float, reach: float) -> Limits:
    """For a value of 0 or more: the log interval, with the room above that a count of 0 would get."""
    margin = reach * error
    factor = math.exp(min(margin / value, _LARGEST_EXPONENT)) if value else 1.0
    pull = reach * reach / (2 * observations)
    return value / factor, max(value * factor, value + pull + math.hypot(margin, pull))
