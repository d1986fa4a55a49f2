"""The mean of a statistic over some periods. Pooling their rows instead would also rank periods against each other."""

import numpy as np

from rocserve.core.arrays import Bools, Floats, sums_by_code
from rocserve.core.contrasts.alarms import period_weights
from rocserve.core.counting.cells import EffectiveSize
from rocserve.core.inference.statistic import Corrections, Statistic


def period_sizes(statistic: Statistic) -> Floats:
    """The observations behind the statistic in each slice; 0 where it is undefined."""
    return np.where(statistic.is_undefined, 0.0, statistic.size.observations)


def mean_over_periods(statistic: Statistic, among: Bools, slices: int = 1) -> Statistic:
    """The mean over the periods `among`, weighted as in the alarm rule, and repeated in each of `slices` slices."""
    size = period_sizes(statistic) * among
    if not (used := np.flatnonzero(size)).size:
        return Statistic.undefined(slices, "it is undefined in every period of the reference")
    shares = period_weights(size[None], size.size)[0]
    shares /= shares.sum()
    values, errors = statistic.value[used], statistic.standard_error().value[used]
    mean = shares[used] @ values
    # A period that rests on a single row or cluster is given the variance between periods.
    between = np.var(values, ddof=1) if used.size > 1 else np.nan
    variance = np.square(shares[used]) @ np.where(np.isnan(errors), between, errors * errors)
    degrees_of_freedom = np.inf
    if statistic.influence.is_clustered:
        draws, sums = statistic.influence.by_draw(size.size)
        cluster, period = np.divmod(draws, size.size)
        by_cluster = sums_by_code(cluster, np.nan_to_num(sums * shares[period]), 0)
        variance = np.maximum(variance, by_cluster @ by_cluster)
        degrees_of_freedom = max(np.unique(cluster[shares[period] > 0]).size - 1.0, 1.0)
    own = statistic.corrections
    return Statistic(
        np.full(slices, mean),
        size=EffectiveSize(np.full(slices, 1 / np.sum(np.square(shares[used]) / size[used]))),
        bounds=statistic.bounds if np.ndim(most := statistic.bounds[1]) == 0 else (statistic.bounds[0], most.max()),
        corrections=Corrections(
            unseen_variance=variance,
            pseudo_count=np.max(own.pseudo_count),
            degrees_of_freedom=degrees_of_freedom,
            largest_loss=np.nanmax(own.largest_loss),
        ),
    )
