"""The debiased root mean square calibration error over equal-mass bins (Kumar, Liang and Ma 2019)."""

from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats, Ints, run_starts
from rocserve.core.calibration.log_odds import TRUTH, LogOdds
from rocserve.core.counting.cells import ClassCells
from rocserve.core.counting.runs import Runs
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.covariance import covariance
from rocserve.core.inference.statistic import Estimate
from rocserve.frozen import frozen

BINS = 10
_IDENTITY = np.eye(BINS)


class _Bins(NamedTuple):
    """Bins of equal weight, as runs of steps. Only those that have steps are listed."""

    runs: Runs
    places: Ints
    """The position of each in a flattened array with the shape (slices, bins)."""
    slices: int

    @classmethod
    def of(cls, cells: ClassCells) -> "_Bins":
        steps, mass = cells.layout, cells.tally.of_both_classes
        middle = (steps.up_to(mass) - mass / 2) / steps.repeat(steps.total(mass) + TINY)
        places = np.minimum((middle * (BINS + 1e3 * ROUNDING)).astype(np.intp), BINS - 1)
        places += steps.repeat(np.arange(steps.count) * BINS)
        runs = Runs.of_starts(run_starts(places))
        return cls(runs, places[runs.starts], steps.count)

    def total(self, values: Floats, factors: Amount = 1.0) -> Floats:
        """The sum over each bin's cells, with a factor for each class and slice."""
        sums = np.zeros((2, self.slices, BINS))
        sums.reshape(2, -1)[:, self.places] = self.runs.total(values)
        sums *= factors
        return sums[0] + sums[1]  # type: ignore[no-any-return]

    def by_step(self, per_bin: Floats) -> Floats:
        return self.runs.repeat(per_bin.take(self.places))  # type: ignore[no-any-return]


@frozen
class BinnedGaps:
    """The mean residual y - p in bins of equal weight, with the shape (slices, bins).

    Each is multiplied by the square root of its bin's fraction of the weight, so their squares sum to the mean square.
    """

    gaps: Floats
    bias: Floats
    """The sampling bias of each squared gap."""
    covariance: Floats
    """The gaps' covariance, with variances no less than under calibration. NaN in a slice with a single draw."""
    degrees_of_freedom: Amount

    @classmethod
    def of(cls, log_odds: LogOdds) -> "BinnedGaps":
        cells, probabilities = log_odds.cells, log_odds.probabilities
        bins, squared_scale = _Bins.of(cells), np.square(cells.scale)[..., None]
        mass = bins.total(cells.tally.mass)
        root = np.sqrt(mass / mass.sum(axis=1, keepdims=True))
        per_weight = root / (mass + TINY)

        residuals = TRUTH - probabilities
        expected = corrections.expected_squares(cells, np.abs(1 - TRUTH - probabilities))
        if_calibrated = bins.total(expected * residuals * residuals, squared_scale) * per_weight * per_weight
        gaps = bins.total(cells.tally.mass * residuals) / (mass + TINY)
        residuals -= bins.by_step(gaps)
        if cells.sample.clusters is None and cells.prevalence is None:
            seen = (bins.total(residuals * cells.squares * residuals) * per_weight * per_weight)[:, None] * _IDENTITY
        else:
            influences = (residuals * bins.by_step(per_weight * is_own) for is_own in _IDENTITY)
            seen = covariance(cells, np.array([cells.from_tally(each) for each in influences]))
        variances, gaps = seen.diagonal(axis1=1, axis2=2), gaps * root

        bias = variances
        if cells.sample.clusters is None:
            concentration = bins.total(cells.squares, squared_scale) / (mass * mass + TINY)
            bias = corrections.bias_of_square(gaps, variances, concentration)
        cautious = seen + np.maximum(if_calibrated - variances, 0)[:, None] * _IDENTITY
        cautious[log_odds.size.is_single_draw] = np.nan
        return cls(gaps, np.fmax(bias, 0), cautious, np.maximum(log_odds.size.clusters - 1, 1))

    @property
    def _variance_at_zero(self) -> Floats:
        return 2 * np.square(self.covariance).sum(axis=(1, 2))  # type: ignore[no-any-return, unused-ignore]

    def estimate(self, alpha: float) -> Estimate:
        """The calibration error, with a score interval: the variance is evaluated at each limit of the mean square."""
        squares = np.vecdot(self.gaps, self.gaps)
        mean_square = np.maximum(squares - self.bias.sum(axis=1), 0)
        growth = 4 * np.einsum("si,sij,sj->s", self.gaps, self.covariance, self.gaps) / (squares + TINY)
        variance = self._variance_at_zero + growth * mean_square
        z = intervals.critical_value(alpha, self.degrees_of_freedom)
        shift = z * z * growth / 2
        half = np.sqrt(shift * shift + z * z * variance)
        value, low, high = np.sqrt(np.maximum([mean_square, mean_square + shift - half, mean_square + shift + half], 0))
        error = np.sqrt(mean_square + np.sqrt(variance)) - value
        return Estimate(np.minimum(value, 1), np.minimum(low, np.minimum(value, 1)), np.minimum(high, 1), error)

    def p_value(self) -> Floats:
        """The p-value of the null of perfect calibration, by a scaled chi-square approximation (Satterthwaite 1946)."""
        from scipy.special import fdtrc

        mean = self.covariance.trace(axis1=1, axis2=2)
        degrees_of_freedom = 2 * mean * mean / self._variance_at_zero
        ratio = np.vecdot(self.gaps, self.gaps) / mean
        return fdtrc(degrees_of_freedom, np.minimum(self.degrees_of_freedom, 1e9), ratio)  # type: ignore[no-any-return, unused-ignore]
