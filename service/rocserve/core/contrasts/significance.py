"""The significance test of a difference, either fixed-sample or sequential."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats
from rocserve.core.contrasts import sequential
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import Estimate, StandardError, Statistic
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The normal quantile for a power of 80%.
_POWER = 0.8416212335729143
_ROUNDS = 7


@frozen
class DifferenceTest:
    """A difference with its interval and p-value."""

    gap: Statistic
    error: StandardError
    padding: Floats
    """A small-sample correction that is added to the standard error in quadrature."""
    alpha: float
    sequential_effect: float | None
    """For a sequential test, the effect size for which its boundary is tuned; otherwise None."""

    @classmethod
    def of(cls, gap: Statistic, alpha: float, sequential_effect: float | None = None) -> "DifferenceTest":
        """The test of `gap`. Its influence function is dropped, as those of many pairs would not fit in memory."""
        error, span = gap.standard_error(), np.maximum((gap.bounds[1] - gap.bounds[0]) / 2, 1)
        pseudo_count = gap.corrections.pseudo_count * corrections.weight_tail_factor_in_a_difference(*gap.samples)
        if sequential_effect is not None:
            pseudo_count = pseudo_count * corrections.MORE_PSEUDO_COUNTS_WHEN_POLLED
        one_observation = np.where(np.isinf(span), gap.corrections.largest_loss, span) / gap.size.observations
        padding = pseudo_count * one_observation * error.design_effect
        return cls(replace(gap.unpaired(), influence=Influence()), error, padding, alpha, sequential_effect)

    @property
    def _observed_error(self) -> Floats:
        return self.error.independent * self.error.design_effect**0.5  # type: ignore[no-any-return]

    @lazy
    def _padded_error(self) -> Floats:
        return np.hypot(self._observed_error, self.padding)

    def _z(self, error: Floats) -> Amount:
        if self.sequential_effect is None:
            return intervals.critical_value(self.alpha)
        return sequential.critical_value(self.alpha, error, self.sequential_effect)

    @lazy
    def is_too_early(self) -> Bools | bool:
        return self.sequential_effect is not None and self.gap.size.observations < sequential.FEWEST_OBSERVATIONS

    @lazy
    def t(self) -> Floats:
        """The critical value: the interval's half-width in padded standard errors."""
        degrees_of_freedom = np.minimum(self.error.degrees_of_freedom, np.maximum(self.gap.size.observations - 1, 1))
        alpha = self.alpha if self.sequential_effect is None else sequential.tail(self._z(self._padded_error))
        return np.where(self.is_too_early, np.nan, intervals.critical_value(alpha, degrees_of_freedom))

    @lazy
    def estimate(self) -> Estimate:
        gap, t = self.gap, self.t
        margin = t * self._padded_error
        low, high = (
            gap.value - margin - np.maximum(gap.corrections.largest_bias, 0),
            gap.value + margin - np.minimum(gap.corrections.largest_bias, 0),
        )
        low, high = gap.widened((low, high), t, self._padded_error)
        if gap.choice is not None:
            low, high = gap.choice.widened(gap.value, (low, high), t)
        return Estimate(gap.value, gap.within_bounds(low), gap.within_bounds(high), self.error.value)

    @property
    def textbook_margin(self) -> Floats:
        """The half-width t * standard error, without small-sample corrections."""
        return self.t * self.estimate.standard_error

    @property
    def p_value(self) -> Floats:
        """The two-sided p-value. With a standard error of 0, a fixed-sample test has one only for a difference of 0."""
        from scipy.special import ndtr

        value, error = self.gap.value, self.error.value
        if self.sequential_effect is not None:
            return sequential.p_value(value, self._padded_error, self.sequential_effect) + 0 * self.t
        return np.where(error == 0, np.where(value == 0, 1.0, np.nan), 2 * ndtr(-np.abs(value) / error))

    def growth_needed(self, lead: Floats, half_width: Floats) -> Floats:
        """The factor by which the sample must grow for a true difference of this size to clear a bound with 80% power.

        `lead` is the distance by which the estimate clears the bound; the result is NaN where it does not. `half_width`
        is the current distance from the estimate to the confidence limit on the side of the bound.
        """
        error = self._padded_error
        # The excess of t over z shrinks as 1 / n, as a bias does. The error of a tuned threshold as 1 / sqrt(n).
        over_normal, beyond = np.fmax(self.t / self._z(error) - 1, 0), np.fmax(half_width - self.t * error, 0)
        rate = 1 if self.gap.choice is None else 0.5
        room = corrections.room_in_a_pilot(self.gap.size.observations)
        observed, for_power = self._observed_error * room, _POWER * self.estimate.standard_error * room
        growth = np.where(lead > 0, 1.0, np.nan)
        for _ in range(_ROUNDS):
            root = np.sqrt(growth)
            grown = np.hypot(observed / root, self.padding / growth)
            needed = self._z(grown) * (1 + over_normal / growth) * grown + beyond / growth**rate
            # `needed` shrinks as a power of n between 1/2 and 1, so each iteration leaves at most a third of the error.
            growth = np.maximum(growth * ((needed + for_power / root) / lead) ** (4 / 3), 1)
        if self.sequential_effect is None:
            return growth
        return np.maximum(growth, sequential.FEWEST_OBSERVATIONS / self.gap.size.observations)  # type: ignore[no-any-return]
