"""Heterogeneity: the variation of a metric between periods, in excess of sampling error."""

import numpy as np

from rocserve.core.arrays import Bools
from rocserve.core.inference import intervals
from rocserve.core.inference.statistic import Statistic

_FEWEST_PERIODS = 5
_FEWEST_OBSERVATIONS = 30
# At a higher level, false rejections would weaken the alarms of a stable model with few rows.
_ALPHA_OF_COCHRANS_TEST = 0.02
# A period this many median absolute deviations from the median (about 4 sigma), such as an outage, is omitted.
_OUTLIER = 6


def prediction_margin(periods: Statistic, among: Bools, alpha: float) -> float:
    """The margin that keeps a later period from being called worse if it is like the periods `among`.

    The margin is 0 unless Cochran's (1954) Q test finds heterogeneity. Then it is the excess half-width of the
    random-effects prediction interval (DerSimonian and Laird 1986) over that from sampling error alone.
    """
    from scipy.special import chdtri

    errors, sizes = periods.standard_error().value, np.broadcast_to(periods.size.observations, among.size)
    used = among & (errors > 0) & (sizes >= _FEWEST_OBSERVATIONS)
    if np.count_nonzero(used) < _FEWEST_PERIODS:
        return 0.0
    # A period's standard error is correlated with its value, so a pooled variance is used, scaled by size.
    values, variances = periods.value[used], np.mean(np.square(errors[used]) * sizes[used]) / sizes[used]
    deviations = np.abs(values - np.median(values))
    is_ordinary = deviations <= _OUTLIER * np.maximum(np.median(deviations), np.sqrt(variances) / 1.5)
    values, weights = values[is_ordinary], 1 / variances[is_ordinary]
    degrees_of_freedom, cochrans_q = values.size - 1, weights @ np.square(values - np.average(values, weights=weights))
    if cochrans_q <= chdtri(degrees_of_freedom, _ALPHA_OF_COCHRANS_TEST):
        return 0.0
    between, within = (
        (cochrans_q - degrees_of_freedom) / (weights.sum() - weights @ weights / weights.sum()),
        np.median(variances),
    )
    half_width = intervals.critical_value(alpha, degrees_of_freedom) * np.sqrt(between + within)
    return float((half_width - intervals.critical_value(alpha) * np.sqrt(within)) * np.sqrt(1 + 1 / values.size))
