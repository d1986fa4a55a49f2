"""How far the scores of each slice lie from those of a reference. None of it needs labels."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Bools, Floats, Ints, sums_by_code
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.statistic import Estimate
from rocserve.lazy import lazy

_ROWS_IN_EMPTY_BIN = 0.5


@dataclass(frozen=True, eq=False)
class Histogram:
    """The rows of each slice in some bins. Arrays by bin and slice have the bins along their first axis."""

    sample: Sample
    bin_of_row: Ints
    bins: int

    @lazy
    def mass(self) -> Floats:
        sample = self.sample
        mass = sums_by_code(sample.codes_by_slice(self.bin_of_row), sample.mass, self.bins * sample.slices)
        return mass.reshape(self.bins, -1)

    @lazy
    def shares(self) -> Floats:
        return self.mass / self.mass.sum(axis=0)  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def observations(self) -> Floats:
        """The effective sample size under the weights (Kish 1965)."""
        total: Floats = self.mass.sum(axis=0)
        return total if self.sample.weights is None else total * (total / self.sample.total(self.sample.squares))

    @lazy
    def degrees_of_freedom(self) -> Amount:
        return np.inf if self.sample.clusters is None else self.sample.draws.total(None) - 1

    @lazy
    def size(self) -> Floats:
        """How many independent rows would show the shares as well; for clusters, by Rao and Scott's (1981) rule."""
        sample = self.sample
        if sample.clusters is None:
            return self.observations
        draws, clusters = sample.draws, sample.draws.total(None)
        mass = sums_by_code(draws.of_row, sample.mass, draws.ids.size)
        scatter = np.zeros(sample.slices)
        for index, share in enumerate(self.shares):
            within = sums_by_code(draws.of_row, sample.filled(sample.mass) * (self.bin_of_row == index), mass.size)
            scatter += draws.total(np.square(within - share[draws.slice_of_draw] * mass)) / (share + TINY)
        used = np.count_nonzero(self.mass, axis=0)
        variance = scatter / np.square(draws.total(mass)) * draws.bessel / (used - 1)
        per_cluster = np.maximum(self.observations / clusters, 1)
        effect = corrections.design_effect(variance * self.observations, clusters - 1, per_cluster)
        # Rows that are all in one bin cannot show how alike a cluster's are.
        size: Floats = self.observations / np.where(used > 1, np.maximum(effect, 1), per_cluster)
        return size


def stability_index(slices: Histogram, reference: Histogram, alpha: float) -> Estimate:
    """The population stability index: the sum over the bins of (p - q) ln(p / q), which is Jeffreys' (1946) divergence.

    Over `1 / n + 1 / m` it is about a noncentral chi-square (Yurdakul and Naranjo 2020), whose root is about normal.
    So the limits leave out what sampling alone adds to it. A cluster that is on both sides only widens them.
    """
    used = np.asarray(slices.mass.any(axis=1) | reference.mass.any(axis=1))
    p, q = _without_empty_bins(slices, used), _without_empty_bins(reference, used)
    log_ratio = np.log(p / q)
    value = np.sum((p - q) * log_ratio, axis=0)
    variance = _variance(p, log_ratio - q / p) / slices.size + _variance(q, log_ratio + p / q) / reference.size
    noise = 1 / slices.size + 1 / reference.size
    z = intervals.critical_value(alpha, np.minimum(slices.degrees_of_freedom, reference.degrees_of_freedom))
    half_width = z * np.sqrt(np.maximum(variance / (4 * value + ROUNDING), noise))
    added = max(len(p) - 2, 0) * noise
    low = np.maximum(np.square(np.maximum(np.sqrt(value) - half_width, 0)) - added, 0)
    high = np.maximum(np.square(np.sqrt(value) + half_width) - added, value)
    return Estimate(value, low, high, np.sqrt(variance) + 0 * half_width)


def _without_empty_bins(histogram: Histogram, used: Bools) -> Floats:
    shares = histogram.shares[used]
    shares = np.where(shares == 0, _ROWS_IN_EMPTY_BIN / histogram.observations, shares)
    return shares / shares.sum(axis=0)  # type: ignore[no-any-return, unused-ignore]


def _variance(shares: Floats, values: Floats) -> Floats:
    return np.sum(shares * np.square(values - np.sum(shares * values, axis=0)), axis=0)  # type: ignore[no-any-return, unused-ignore]


def flagged_share(flags: Histogram, alpha: float) -> Estimate:
    """The share in the second of two bins, with binomial limits."""
    (rest, share), size = flags.shares, flags.size
    z = intervals.critical_value(alpha, flags.degrees_of_freedom)
    return Estimate(
        share, *intervals.binomial(share * size, rest * size, 1, 1, z), np.sqrt(share * rest / size) + 0 * z
    )


def is_surely_multiple(first: Estimate, second: Estimate, factor: float) -> Bools:
    """Whether the first is more than so many times the second, beyond their limits (Zou and Donner 2008)."""
    return first.value - factor * second.value > np.hypot(
        first.value - first.low, factor * (second.high - second.value)
    )
