"""Drift: how far a column's distribution in each period lies from that in the reference. It needs no labels."""

from collections.abc import Sequence

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Bools, Floats, Ints, sums_by_code
from rocserve.core.contrasts.alarms import EITHER_WAY, Subject, WatchedSeries, period_weights
from rocserve.core.counting.sample import Sample
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.statistic import Estimate
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# Deciles or the ten commonest categories, then a bin for all other categories, and last one for nulls.
VALUE_BINS, OTHERS_BIN, NULL_BIN, BINS = 10, 10, 11, 12

_ROWS_IN_EMPTY_BIN = 0.5
_MARGIN_OF_NULLS, _MARGIN_OF_RANKS, _MARGINS_OF_SHARES = 0.1, 0.05, (0.01, 0.05)
# A column's values can be unusual for a few days, as in a storm or over a holiday, without any fault.
_SHORTEST_DRIFT = 4
_LAG = 0.05


@frozen
class Histogram:
    """The rows of each slice in `BINS` bins. Arrays by bin and slice have the bins along their first axis."""

    sample: Sample
    bin_of_row: Ints

    @lazy
    def mass(self) -> Floats:
        sample = self.sample
        return sums_by_code(sample.codes_by_slice(self.bin_of_row), sample.mass, BINS * sample.slices).reshape(BINS, -1)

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
        """The number of independent rows that would give shares as precise; for clusters, by Rao and Scott (1981)."""
        sample = self.sample
        if sample.clusters is None:
            return self.observations
        draws, clusters = sample.draws, sample.draws.total(None)
        mass = sample.mass_of_draws
        scatter = np.zeros(sample.slices)
        for index in np.flatnonzero(self.mass.any(axis=1)):
            share = self.shares[index]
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

    Divided by `1 / n + 1 / m`, it is approximately a noncentral chi-square (Yurdakul and Naranjo 2020), whose root is
    approximately normal. The interval is bias-corrected; the estimate is not. A cluster on both sides only widens it.
    """
    used = np.asarray(slices.mass.any(axis=1) | reference.mass.any(axis=1))
    p, q = (_without_empty_bins(each.mass[used], each.observations) for each in (slices, reference))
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


def stability_of_counts(counts: Floats, reference: Floats) -> Floats:
    """The population stability index alone, of counts with the bins along their first axis."""
    used = counts + reference > 0
    p, q = (_without_empty_bins(each, each.sum(axis=0), used) for each in (counts, reference))
    return np.sum((p - q) * np.log(p / q), axis=0, where=used)  # type: ignore[no-any-return, unused-ignore]


def _without_empty_bins(mass: Floats, observations: Floats, used: Amount = True) -> Floats:
    shares = np.where(mass == 0, used * _ROWS_IN_EMPTY_BIN / observations, mass / mass.sum(axis=0))
    return shares / shares.sum(axis=0)  # type: ignore[no-any-return, unused-ignore]


def _variance(shares: Floats, values: Floats) -> Floats:
    return np.sum(shares * np.square(values - np.sum(shares * values, axis=0)), axis=0)  # type: ignore[no-any-return, unused-ignore]


def flagged_share(flags: Histogram, alpha: float) -> Estimate:
    """The share in bin 1 of a histogram of zeros and ones, with binomial limits."""
    (rest, share), size = flags.shares[:2], flags.size
    z = intervals.critical_value(alpha, flags.degrees_of_freedom)
    low, high = intervals.binomial(share * size, rest * size, 1, 1, z)
    return Estimate(share, low, high, np.sqrt(share * rest / size) + 0 * z)


def is_significant_multiple(first: Estimate, second: Estimate, factor: float) -> Bools:
    """Whether the first is significantly more than `factor` times the second (Zou and Donner 2008)."""
    half_width = np.hypot(first.value - first.low, factor * (second.high - second.value))
    return first.value - factor * second.value > half_width


def null_series(about: Subject, mass: Floats, size: Floats) -> WatchedSeries:
    """The share of nulls. Here and below, `mass` is bins by periods, and `about` names the column."""
    shares = mass[NULL_BIN:] / mass.sum(axis=0)
    return _proportions([{"metric": "null_rate", **about}], shares, size, _MARGIN_OF_NULLS, shortest=1)


def rank_series(about: Subject, mass: Floats, size: Floats, reference: int) -> WatchedSeries:
    """The mean of a numeric column's ranks in the reference, and twice their standard deviation. Both lie in [0, 1]."""
    shares, size = _of_values(mass, size)
    usual = mass[:-1, :reference].sum(axis=1, keepdims=True)
    ranks = (usual.cumsum(axis=0) - usual / 2) / usual.sum()
    mean = np.sum(shares * ranks, axis=0)
    squares = np.square(ranks - mean)
    variance = np.sum(shares * squares, axis=0)
    errors = np.sqrt(np.array([variance, _variance(shares, squares) / (variance + TINY)]) / size)
    spread = 2 * np.sqrt(variance * size / np.where(size > 1, size - 1, np.nan))
    subjects = [{"metric": metric, **about} for metric in ("mean_rank", "rank_spread")]
    return WatchedSeries.of(
        subjects, np.array([mean, spread]), errors, size, _MARGIN_OF_RANKS, EITHER_WAY, _SHORTEST_DRIFT
    )


def share_series(
    about: Subject, mass: Floats, size: Floats, reference: int, categories: Sequence[Subject]
) -> WatchedSeries:
    """The share of each category, and of all others, among the values that are not null."""
    shares, size = _of_values(mass, size)
    shares = shares[[*range(len(categories)), OTHERS_BIN]]
    subjects = [{"metric": "share", **about, **each} for each in (*categories, {})]
    return _proportions(subjects, shares, size, np.clip(_usual(shares, size, reference) / 2, *_MARGINS_OF_SHARES))


def flagged_series(about: Subject, mass: Floats, size: Floats, reference: int) -> WatchedSeries:
    """The share in bin 1 of a histogram of zeros and ones. It is often small, so its margin is relative."""
    shares = mass[:2] / mass.sum(axis=0)
    margin = _usual(shares, size, reference).min() / 2
    return _proportions([{"metric": "flagged_rate", **about}], shares[1:], size, margin)


def _of_values(mass: Floats, size: Floats) -> tuple[Floats, Floats]:
    present = mass[:-1].sum(axis=0)
    return mass[:-1] / present, np.nan_to_num(size * present / (present + mass[-1]))


def _usual(shares: Floats, size: Floats, reference: int) -> Floats:
    weights = period_weights(size[None], reference)[0, :reference]
    return np.nan_to_num(shares[:, :reference]) @ weights / (weights.sum() + TINY)  # type: ignore[no-any-return, unused-ignore]


def _proportions(
    subjects: Sequence[Subject], shares: Floats, size: Floats, margin: Amount, shortest: int = _SHORTEST_DRIFT
) -> WatchedSeries:
    return WatchedSeries.of(subjects, shares, np.sqrt(shares * (1 - shares) / size), size, margin, EITHER_WAY, shortest)


def labels_lag(labelled: Floats, rows: Floats, reference: int) -> Bools:
    """The periods in which some bin's labelled share is below the reference's by 0.05 plus two standard errors."""
    usual_rows = rows[:, :reference].sum(axis=1, keepdims=True)
    usual = labelled[:, :reference].sum(axis=1, keepdims=True) / usual_rows
    # A bin that the reference lacks is held to its overall share.
    usual = np.where(usual_rows > 0, usual, labelled[:, :reference].sum() / usual_rows.sum())
    error = np.sqrt(usual * (1 - usual) * (1 / rows + 1 / np.maximum(usual_rows, 1)))
    return np.any(labelled / rows < usual - _LAG - 2 * error, axis=0)  # type: ignore[no-any-return, unused-ignore]
