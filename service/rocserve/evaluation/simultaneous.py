"""Confidence limits for an estimate that was picked from several."""

from math import inf

from rocserve.core.inference.intervals import critical_value

# A lower confidence level narrows the intervals, but does not make a false claim more acceptable.
MAX_FALSE_CLAIMS = 0.05


def bonferroni_limits(
    value: float | None, low: float | None, high: float | None, confidence: float, count: int
) -> tuple[float, float]:
    """An interval at `confidence`, rescaled to be simultaneous over `count` estimates. Undefined, it is unbounded."""
    if value is None or low is None or high is None:
        return -inf, inf
    alpha = 1 - confidence
    scale = float(critical_value(min(alpha, MAX_FALSE_CLAIMS) / count) / critical_value(alpha))
    return value + scale * (low - value), value + scale * (high - value)
