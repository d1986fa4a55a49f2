"""A difference that is tested at some level: once, or again and again as rows accrue."""

from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Amount, Bools, Floats
from rocserve.core.contrasts import sequential
from rocserve.core.inference import corrections, intervals
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import Estimate, StandardError, Statistic
from rocserve.lazy import lazy

# The normal quantile for a power of 80%.
_POWER = 0.8416212335729143
_ROUNDS = 7


@dataclass(frozen=True, eq=False)
class DifferenceTest:
    """A difference with its interval and p-value."""

    gap: Statistic
    error: StandardError
    padding: Floats
    """What is added to the standard error, in quadrature, so that a small sample proves nothing."""
    alpha: float
    sequential_effect: float | None
    """If the test may be repeated: the size of the difference that is to be found soonest."""

    @classmethod
    def of(cls, gap: Statistic, alpha: float, sequential_effect: float | None = None) -> "DifferenceTest":
        """It keeps no influence, which for many pairs of models would not fit in memory."""
        error, span = gap.standard_error(), np.maximum((gap.bounds[1] - gap.bounds[0]) / 2, 1)
        pseudo_count = gap.corrections.pseudo_count * corrections.weight_tail_factor_in_a_difference(*gap.samples)
        if sequential_effect is not None:
            pseudo_count = pseudo_count * corrections.MORE_PSEUDO_COUNTS_WHEN_POLLED
        one_observation = np.where(np.isinf(span), gap.corrections.largest_loss, span) / gap.size.observations
        padding = pseudo_count * one_observation * error.design_effect
        return cls(replace(gap, influence=Influence()), error, padding, alpha, sequential_effect)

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
        """The critical value: how many padded errors the interval reaches to each side."""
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
        low, high = gap.holding_least_interval((low, high), t)
        if gap.choice is not None:
            low, high = gap.choice.widened(gap.value, (low, high), t)
        return Estimate(gap.value, gap.within_bounds(low), gap.within_bounds(high), self.error.value)

    @property
    def textbook_margin(self) -> Floats:
        """The half width of an interval without any allowance for a small sample."""
        return self.t * self.estimate.standard_error

    @property
    def p_value(self) -> Floats:
        """Two-sided. Without any spread, a single look has one only for a difference of 0."""
        from scipy.special import ndtr

        value, error = self.gap.value, self.error.value
        if self.sequential_effect is not None:
            return sequential.p_value(value, self._padded_error, self.sequential_effect) + 0 * self.t
        return np.where(error == 0, np.where(value == 0, 1.0, np.nan), 2 * ndtr(-np.abs(value) / error))

    def growth_needed(self, lead: Floats, half_width: Floats) -> Floats:
        """How many times as many rows would let a true difference of this size clear a bound four times in five.

        `lead` is how far the difference lies on the right side of the bound; where it does not, the answer is NaN.
        `half_width` is how far the interval now reaches towards the bound.
        """
        error = self._padded_error
        # Student's excess over the normal quantile falls as the rows, as a bias does. A threshold's error is slower.
        over_normal, beyond = np.fmax(self.t / self._z(error) - 1, 0), np.fmax(half_width - self.t * error, 0)
        rate = 1 if self.gap.choice is None else 0.5
        room = corrections.room_in_a_pilot(self.gap.size.observations)
        observed, for_power = self._observed_error * room, _POWER * self.estimate.standard_error * room
        growth = np.where(lead > 0, 1.0, np.nan)
        for _ in range(_ROUNDS):
            root = np.sqrt(growth)
            grown = np.hypot(observed / root, self.padding / growth)
            needed = self._z(grown) * (1 + over_normal / growth) * grown + beyond / growth**rate
            # That falls as a power of the rows between 1/2 and 1, so each round leaves a third of the error at most.
            growth = np.maximum(growth * ((needed + for_power / root) / lead) ** (4 / 3), 1)
        if self.sequential_effect is None:
            return growth
        return np.maximum(growth, sequential.FEWEST_OBSERVATIONS / self.gap.size.observations)  # type: ignore[no-any-return]
