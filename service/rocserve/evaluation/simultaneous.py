"""Simultaneous confidence limits, for a claim about an estimate that is picked from several."""

import numpy as np
from numpy.typing import ArrayLike

from rocserve.core.arrays import Floats
from rocserve.core.inference.intervals import critical_value

# A lower confidence level narrows the intervals, but does not make a false claim more acceptable.
_MAX_FALSE_CLAIMS = 0.05


def bonferroni_limits(estimates: ArrayLike, confidence: float, tests: int | None = None) -> Floats:
    """The lower and the upper limits, as two rows, of intervals that are rescaled to hold over so many `tests`.

    Each of `estimates` is a value with its limits at `confidence`. By default each that has limits counts as a test.
    An undefined limit is NaN.
    """
    value, *limits = np.array(estimates, float).T
    alpha, count = 1 - confidence, tests or max(int(np.isfinite(limits[1]).sum()), 1)
    scale = critical_value(min(alpha, _MAX_FALSE_CLAIMS) / count) / critical_value(alpha)
    return np.asarray(value + scale * (limits - value))
