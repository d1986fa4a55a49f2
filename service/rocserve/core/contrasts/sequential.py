"""Intervals and p-values that hold however often a test is repeated as its rows accrue.

They are the asymptotic confidence sequences of Waudby-Smith et al. (2024), from Robbins' (1970) normal mixture. `error`
is a difference's standard error, and `effect` the size of the difference that is to be found soonest.
"""

import numpy as np

from rocserve.core.arrays import Floats

# With fewer observations a difference is too far from normal for a bound that has to hold at every look.
FEWEST_OBSERVATIONS = 30
# It serves gains of 0.01 and of 0.05 about equally: each takes under twice the rows of a single look.
LEAST_EFFECT = 0.025


def critical_value(alpha: float, error: Floats, effect: float) -> Floats:
    """The normal quantile for this look's interval, such that any look's misses with the chance `alpha`."""
    information = np.square(effect / error)
    return np.sqrt((1 + 1 / information) * (np.log1p(information) - 2 * np.log(alpha)))  # type: ignore[no-any-return, unused-ignore]


def tail(z: Floats) -> Floats:
    """The two-sided normal tail, kept from underflow: so far out, an interval spans its whole scale anyway."""
    from scipy.special import ndtr

    return np.maximum(2 * ndtr(-z), 1e-100)


def p_value(value: Floats, error: Floats, effect: float) -> Floats:
    """The least `alpha` at which the sequence's normal interval leaves out 0."""
    information = np.square(effect / error)
    evidence = np.square(value / error) / (1 + 1 / information) - np.log1p(information)
    return np.exp(-np.maximum(evidence, 0) / 2)  # type: ignore[no-any-return, unused-ignore]
