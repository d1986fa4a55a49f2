"""The debiased root mean square calibration error over equal-mass bins (Kumar, Liang and Ma 2019)."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import ROUNDING, TINY, Amount, Floats, sums_by_code
from rocserve.core.calibration.log_odds import TRUTH, LogOdds
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.covariance import covariance
from rocserve.core.inference.statistic import Estimate

BINS = 10


@dataclass(frozen=True, eq=False)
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
        runs, mass = cells.layout, cells.tally.mass
        at_step, total = mass.sum(axis=0), cells.total(mass)
        middle = np.nan_to_num((runs.up_to(at_step) - at_step / 2) / runs.repeat(total))
        bin_of_step = np.minimum((middle * (BINS + 1e3 * ROUNDING)).astype(np.intp), BINS - 1)
        codes = bin_of_step + runs.repeat(np.arange(runs.count) * BINS)

        def by_bin(values: Floats) -> Floats:
            return sums_by_code(codes, values[0] + values[1], runs.count * BINS)

        in_bin, errors = by_bin(mass), TRUTH - probabilities
        gaps = by_bin(mass * errors) / (in_bin + TINY)
        root = np.sqrt(in_bin / total.repeat(BINS))
        per_weight = (root / (in_bin + TINY))[codes]
        moves = (errors - gaps[codes]) * per_weight
        if cells.sample.clusters is None and cells.prevalence is None:
            seen = by_bin(moves * moves * cells.squares).reshape(-1, 1, BINS) * np.eye(BINS)
        else:
            seen = covariance(cells, np.array([cells.from_tally(moves * (bin_of_step == at)) for at in range(BINS)]))
        variances, gaps = seen.diagonal(axis1=1, axis2=2), (gaps * root).reshape(-1, BINS)

        scale = runs.repeat(cells.scale)
        expected = corrections.expected_squares(cells, np.abs(1 - TRUTH - probabilities))
        if_calibrated = by_bin(np.square(errors * per_weight * scale) * expected).reshape(-1, BINS)
        bias = variances
        if cells.sample.clusters is None:
            concentration = by_bin(cells.squares * scale * scale) / (in_bin * in_bin + TINY)
            bias = corrections.bias_of_square(gaps, variances, concentration.reshape(-1, BINS))
        size = cells.size()
        cautious = seen + np.maximum(if_calibrated - variances, 0)[:, None] * np.eye(BINS)
        cautious[size.is_single_draw] = np.nan
        return cls(gaps, np.nan_to_num(bias), cautious, np.maximum(size.clusters - 1, 1))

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
