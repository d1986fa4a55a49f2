"""Logistic regression of the label on functions of the log odds, fitted in every slice at once."""

from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.calibration.log_odds import LogOdds
from rocserve.core.inference import corrections
from rocserve.core.inference.covariance import products_by_slice
from rocserve.lazy import lazy

_MOST_STEPS = 100
# Newton's method converges quadratically, so a last step of this size leaves only rounding error.
_SMALL_STEP = 1e-7
_LONGEST_STEP = 5.0
_LARGEST_EXPONENT = 700


@dataclass(frozen=True, eq=False)
class Fit:
    """A logistic model at given coefficients. Features, coefficients and influences lie along the first axis."""

    log_odds: LogOdds
    features: Floats
    offset: Amount
    ridge: Floats
    """The ridge penalty on each coefficient in each slice."""
    coefficients: Floats

    def _combined(self, factors: Floats) -> Floats:
        return np.einsum("ks,kcs->cs", self.log_odds.cells.layout.repeat(factors), self.features)  # type: ignore[no-any-return]

    @lazy
    def _odds_against(self) -> Floats:
        """The fitted odds against each cell's own class."""
        predictor = self._combined(self.coefficients)
        predictor += self.offset
        predictor[0] *= -1
        return np.exp(predictor.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=predictor), out=predictor)

    @lazy
    def _likelihoods(self) -> Floats:
        """The fitted probability of each cell's own class."""
        return 1 / (1 + self._odds_against)

    @lazy
    def _residuals(self) -> Floats:
        residuals = self._odds_against * self._likelihoods
        residuals[1] *= -1
        return residuals

    @lazy
    def _weighted_residuals(self) -> Floats:
        return self.log_odds.mass * self._residuals

    @lazy
    def loss(self) -> Floats:
        penalty = (self.ridge * self.coefficients**2).sum(axis=0) / 2
        return self.log_odds.cells.total(self.log_odds.mass * np.log1p(self._odds_against)) + penalty  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def _inverse_hessian(self) -> Floats:
        weights = np.abs(self._weighted_residuals) * self._likelihoods
        hessian = products_by_slice(self.log_odds.cells, self.features, weights)
        identity = np.eye(len(self.features))
        hessian += self.ridge.T[:, None] * identity
        # One singular matrix would make `inv` raise for all slices.
        is_regular = np.linalg.slogdet(hessian)[0][:, None, None] > 0
        return np.where(is_regular, np.linalg.inv(np.where(is_regular, hessian, identity)), np.nan)

    @property
    def newton_step(self) -> Floats:
        by_class = self.log_odds.cells.layout.total(self.features * self._weighted_residuals)
        gradient = by_class.sum(axis=1) - self.ridge * self.coefficients
        return np.einsum("sij,js->is", self._inverse_hessian, gradient)  # type: ignore[no-any-return]

    def influence(self, coefficient: int) -> Floats:
        """The influence function of one coefficient, per unit of observed weight."""
        leverage = self._combined(self._inverse_hessian[:, coefficient].T)
        return self.log_odds.cells.from_tally(leverage * self._residuals * self.log_odds.is_finite)

    @lazy
    def expected_squares(self) -> Floats:
        """The cells' expected squared weights under the fitted model."""
        return corrections.expected_squares(self.log_odds.cells, self._likelihoods)


def fit(start: Fit, wanted: Bools) -> Fit:
    """The maximum likelihood fit, by Newton's method with step halving. NaN where not `wanted` or not converged."""
    best, step = start, np.zeros(start.coefficients.shape)
    coefficients, loss = start.coefficients, np.full(wanted.size, np.inf)
    is_open, is_found = wanted, np.zeros(wanted.size, bool)
    for _ in range(_MOST_STEPS):
        is_better = is_open & (best.loss <= loss * (1 + 1e-12))
        coefficients, loss = np.where(is_better, best.coefficients, coefficients), np.where(is_better, best.loss, loss)
        step = np.where(is_better, best.newton_step, step / np.where(is_open, 2, 1))
        length, scale = np.abs(step).max(axis=0), 1 + np.abs(coefficients).max(axis=0)
        step *= np.minimum(_LONGEST_STEP * scale / length, 1)
        is_found |= is_better & (length < _SMALL_STEP * scale)
        is_open = is_open & ~is_found & np.isfinite(length)
        if not any_of(is_open):
            break
        best = replace(start, coefficients=coefficients + step)
    return replace(start, coefficients=np.where(is_found, coefficients + step, np.nan))
