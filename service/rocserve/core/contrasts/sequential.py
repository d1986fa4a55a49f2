"""Anytime-valid confidence intervals and p-values, for tests that are repeated as rows accrue.

These are the asymptotic confidence sequences of Waudby-Smith et al. (2024), from Robbins' (1970) normal mixture.
`error` is a difference's standard error, and `effect` the effect size for which the boundary is tuned.
"""

import numpy as np

from rocserve.core.arrays import Floats

# With fewer observations, the normal approximation is too poor for a bound that must hold at every look.
FEWEST_OBSERVATIONS = 30
# A compromise between effects of 0.01 and 0.05: each needs under twice the rows of a fixed-sample test.
LEAST_EFFECT = 0.025


def critical_value(alpha: float, error: Floats, effect: float) -> Floats:
    """The critical value at this look, such that the intervals of all looks cover with probability 1 - `alpha`."""
    information = np.square(effect / error)
    return np.sqrt((1 + 1 / information) * (np.log1p(information) - 2 * np.log(alpha)))  # type: ignore[no-any-return, unused-ignore]


def tail(z: Floats) -> Floats:
    """The two-sided normal tail probability, floored to avoid underflow where an interval is uninformative anyway."""
    from scipy.special import ndtr

    return np.maximum(2 * ndtr(-z), 1e-100)


def p_value(value: Floats, error: Floats, effect: float) -> Floats:
    """The smallest `alpha` at which the confidence sequence excludes 0."""
    information = np.square(effect / error)
    evidence = np.square(value / error) / (1 + 1 / information) - np.log1p(information)
    return np.exp(-np.maximum(evidence, 0) / 2)  # type: ignore[no-any-return, unused-ignore]
