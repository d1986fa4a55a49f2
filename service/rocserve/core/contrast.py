"""A difference that is tested at some level: once, or again and again as rows accrue."""

from dataclasses import dataclass, replace

import numpy as np

from rocserve.core import allowances, comparison, intervals, sequential
from rocserve.core.arrays import Amount, Bools, Floats
from rocserve.core.influence import Influence
from rocserve.core.statistic import Estimate, StandardError, Statistic
from rocserve.lazy import lazy

# The normal quantile of four times in five.
_POWER = 0.8416212335729143
_ROUNDS = 7


@dataclass(frozen=True, eq=False)
class DifferenceTest:
    gap: Statistic
    error: StandardError
    alpha: float
    sequential_effect: float | None
    """If the test may be repeated: the size of the difference that is to be found soonest."""

    @classmethod
    def of(cls, gap: Statistic, alpha: float, sequential_effect: float | None = None) -> "DifferenceTest":
        """It keeps no influence, which for many pairs of models would not fit in memory."""
        if sequential_effect is not None:
            gap = replace(gap, pseudo_count=gap.pseudo_count * allowances.MORE_PSEUDO_COUNTS_WHEN_POLLED)
        return cls(replace(gap, influence=Influence()), gap.standard_error(), alpha, sequential_effect)

    @lazy
    def _cautious_error(self) -> Floats:
        return comparison.cautious_error(self.gap, self.error)

    def _z(self, error: Floats) -> Amount:
        if self.sequential_effect is None:
            return intervals.critical_value(self.alpha)
        return sequential.critical_value(self.alpha, error, self.sequential_effect)

    @lazy
    def is_too_early(self) -> Bools | bool:
        return self.sequential_effect is not None and self.gap.size.observations < sequential.FEWEST_OBSERVATIONS

    @lazy
    def t(self) -> Floats:
        if self.sequential_effect is None:
            return comparison.critical_value(self.gap, self.error, self.alpha)
        t = comparison.critical_value(self.gap, self.error, sequential.tail(self._z(self._cautious_error)))
        return np.where(self.is_too_early, np.nan, t)

    @lazy
    def estimate(self) -> Estimate:
        return comparison.estimate(self.gap, self.error, self.t)

    @property
    def textbook_margin(self) -> Floats:
        """The half width of an interval without any allowance for a small sample."""
        return self.t * self.estimate.standard_error

    @property
    def p_value(self) -> Floats:
        if self.sequential_effect is None:
            return comparison.z_test(self.estimate)
        return sequential.p_value(self.gap.value, self._cautious_error, self.sequential_effect) + 0 * self.t

    def growth_needed(self, lead: Floats, half_width: Floats) -> Floats:
        """How many times as many rows would let a true difference of this size clear a bound four times in five.

        `lead` is how far the difference lies on the right side of the bound; where it does not, the answer is NaN.
        `half_width` is how far the interval now reaches towards the bound.
        """
        error = self._cautious_error
        seen = self.error.independent * self.error.design_effect**0.5
        unseen = np.sqrt(np.maximum(error * error - seen * seen, 0))
        # Student's excess over the normal quantile falls as the rows, as a bias does. A threshold's error is slower.
        over_normal, beyond = np.fmax(self.t / self._z(error) - 1, 0), np.fmax(half_width - self.t * error, 0)
        power = 1 if self.gap.choice is None else 0.5
        room = allowances.room_in_a_pilot(self.gap.size.observations)
        seen, luck = seen * room, _POWER * self.estimate.standard_error * room
        growth = np.where(lead > 0, 1.0, np.nan)
        for _ in range(_ROUNDS):
            root = np.sqrt(growth)
            grown = np.hypot(seen / root, unseen / growth)
            needed = self._z(grown) * (1 + over_normal / growth) * grown + beyond / growth**power
            # That falls as a power of the rows between 1/2 and 1, so each round leaves a third of the error at most.
            growth = np.maximum(growth * ((needed + luck / root) / lead) ** (4 / 3), 1)
        if self.sequential_effect is None:
            return growth
        return np.maximum(growth, sequential.FEWEST_OBSERVATIONS / self.gap.size.observations)  # type: ignore[no-any-return]
