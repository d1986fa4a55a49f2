"""Logistic regression of the label on functions of the log odds, fitted in every slice at once."""

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats, any_of
from rocserve.core.calibration.log_odds import LogOdds
from rocserve.core.inference import corrections
from rocserve.core.inference.covariance import products_by_slice
from rocserve.frozen import frozen
from rocserve.lazy import lazy

_MOST_STEPS = 100
# A step's move d is its largest change in the fitted log odds. Along it, the curvature changes by a factor of at most
# exp(d). So a move of up to 1 lowers the loss, and a third-order step leaves an error of under about d³.
_SAFE_MOVE, _LAST_MOVE = 1.0, 3e-4
# The longest step that is tried, as a multiple of the coefficients.
_LONGEST_STEP = 5.0
_LARGEST_ODDS = 1e300


@frozen
class Fit:
    """A logistic model at given coefficients. Features, coefficients and influences lie along the first axis."""

    log_odds: LogOdds
    features: Floats
    coefficients: Floats
    ridge: Amount = 0.0
    """The ridge penalty on each coefficient in each slice."""

    def moved(self, step: Floats) -> "Fit":
        return type(self)(self.log_odds, self.features, self.coefficients + step, self.ridge)

    def _combined(self, factors: Floats) -> Floats:
        return self.log_odds.linear(self.features, factors)

    def _odds(self) -> Floats:
        log_odds = self._combined(self.coefficients)
        return np.exp(log_odds, out=log_odds)

    @lazy
    def _probabilities(self) -> tuple[Floats, Floats]:
        """The fitted probabilities of a positive and of a negative, each with full precision near 0."""
        odds = self._odds().clip(1 / _LARGEST_ODDS, _LARGEST_ODDS)
        negative = 1 / (1 + odds)
        return np.multiply(odds, negative, out=odds), negative

    @lazy
    def _by_class(self) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
        """Along the steps: the fitted probabilities of each class's own label, and those of the other label."""
        positive, negative = self._probabilities
        if positive.ndim == 1:
            return (positive, negative), (negative, positive)
        return (positive[0], negative[1]), (negative[0], positive[1])

    @lazy
    def loss(self) -> Floats:
        own, other = self._by_class
        losses = self.log_odds.cells.total(self.log_odds.mass * np.log1p(np.divide(other, own)))
        return losses + (self.ridge * self.coefficients**2).sum(axis=0) / 2  # type: ignore[no-any-return, unused-ignore]

    @lazy
    def _curvatures(self) -> Floats:
        positive, negative = self._probabilities
        return self.log_odds.mass_at_values * positive * negative

    @lazy
    def _inverse_hessian(self) -> Amount:
        hessian = products_by_slice(self.log_odds.cells, self.features, self._curvatures)
        if any_of(self.ridge != 0):
            np.einsum("sii->is", hessian)[...] += self.ridge
        try:
            return np.linalg.inv(hessian)
        except np.linalg.LinAlgError:  # One singular matrix makes `inv` raise for all slices.
            hessian[np.linalg.slogdet(hessian).sign == 0] = np.nan
            return np.linalg.inv(hessian)

    @property
    def _residuals(self) -> Floats:
        """The weighted sum of y minus the fitted probability, at each value of the log odds."""
        mass, (_, other) = self.log_odds.mass, self._by_class
        return self.log_odds.at_values(mass[0] * other[0], -(mass[1] * other[1]))

    def step(self) -> tuple[Floats, Floats]:
        """The Newton step, with Chebyshev's third-order correction where its move is safe; and that move."""
        log_odds, (positive, negative), inverse = self.log_odds, self._probabilities, self._inverse_hessian
        gradient = log_odds.dot(self.features, self._residuals) - self.ridge * self.coefficients
        step = np.vecdot(inverse, gradient.T[:, None]).T
        moves = np.abs(self._combined(step))
        move = log_odds.largest(moves)
        if not any_of(move <= _SAFE_MOVE):
            return step, move
        bend = log_odds.dot(self.features, (negative - positive) * self._curvatures * moves * moves)
        return np.where(move > _SAFE_MOVE, step, step - np.vecdot(inverse, bend.T[:, None]).T / 2), move

    def influence(self, coefficient: int, unit: Amount = 1.0) -> Floats:
        """The influence function of one coefficient times `unit`, per unit of observed weight."""
        values = self._errors * self._combined(self._inverse_hessian[:, coefficient].T * unit)
        return self.log_odds.cells.from_tally(values)

    @lazy
    def _errors(self) -> Floats:
        """In each cell: y minus the fitted probability, or 0 if the fit leaves the cell out."""
        _, other = self._by_class
        return self.log_odds.where_finite(np.array([other[0], -other[1]]))

    @property
    def expected_squares(self) -> Floats:
        """The cells' expected squared weights under the fitted model."""
        return corrections.expected_squares(self.log_odds.cells, np.array(self._by_class[0]))


class OffsetFit(Fit):
    """The model logit P(y = 1) = a + logit(p). Its one feature is 1 throughout, so it never reads `features`.

    It multiplies the given odds, so a step needs no new exponentials.
    """

    def _combined(self, factors: Floats) -> Floats:
        return self.log_odds.cells.layout.repeat(factors[0])  # type: ignore[no-any-return]

    def _odds(self) -> Floats:
        # exp(a) itself could overflow, if the given odds are tiny.
        root = self._combined(np.exp(self.coefficients / 2))
        return self.log_odds.odds * root * root

    @lazy
    def _inverse_hessian(self) -> Floats:
        return 1 / self.log_odds.cells.total(self._curvatures)[:, None, None]

    def step(self) -> tuple[Floats, Floats]:
        total, curvatures = self.log_odds.cells.total, self._curvatures
        hessian = total(curvatures)
        step = total(self._residuals) / hessian
        move, skew = np.abs(step), 0.5 - total(curvatures * self._probabilities[0]) / hessian
        return np.where(move > _SAFE_MOVE, step, step - skew * step * step)[None], move


def fit(start: Fit, wanted: Bools) -> Fit:
    """The maximum likelihood fit, by Newton's method with step halving. NaN where not `wanted` or not converged."""
    current, is_open = start.moved(np.where(wanted, 0, np.nan)), wanted
    for _ in range(_MOST_STEPS):
        step, move = current.step()
        step, move = step * is_open, move * is_open
        current = _line_search(current, step, move) if any_of(move > _SAFE_MOVE) else current.moved(step)
        if not any_of(is_open := move > _LAST_MOVE):
            return current
    return current.moved(np.where(is_open, np.nan, 0))


def _line_search(start: Fit, step: Floats, move: Floats) -> Fit:
    """The model after `step`, which is halved until it lowers the loss."""
    longest = _LONGEST_STEP * (1 + np.abs(start.coefficients).max(axis=0))
    fraction = np.minimum(longest / np.abs(step).max(axis=0), 1)
    while True:
        trial = start.moved(step * fraction)
        is_worse = (move * fraction > _SAFE_MOVE) & (trial.loss > start.loss * (1 + 1e-12))
        if not any_of(is_worse):
            return trial
        fraction[is_worse] /= 2
