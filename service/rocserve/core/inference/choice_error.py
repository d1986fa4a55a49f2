"""The extra uncertainty of a metric whose threshold was tuned on the same rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.inference.influence import times
from rocserve.core.inference.intervals import Interval


class ChoiceError(NamedTuple):
    """The error of a metric at the tuned threshold, relative to its value at the population's best threshold.

    Every member but `optimism` has two rows: the error downwards, and the error upwards.
    """

    optimism: Floats
    """The expected excess of the metric over its value on new data at the same threshold."""
    of_constraint: Floats
    """The standard error due to uncertainty about where a constraint becomes binding."""
    of_objective: Floats
    """The standard error due to uncertainty about where the objective has its optimum."""
    of_tie: Floats
    """The jump across one tied score, whose rows are all on the same side of any threshold."""

    @classmethod
    def of_changes(cls, changes: Floats, z: float) -> "ChoiceError":
        """The error implied by the metric's changes at the `CandidateThresholds`, found with critical value `z`.

        Along the first axis are the two ends of the thresholds' confidence set, four thresholds near the objective's
        optimum, two jumps across ties, and last the counts expected on new data.
        """
        starts = [0, 2, 6]
        least, most = (extreme.reduceat(changes[:-1], starts) for extreme in (np.minimum, np.maximum))
        constraint, objective, tie = np.maximum(np.stack([-least, most], axis=1), 0)
        # The three ranges are nested, so each contributes only its excess over the next.
        constraint, objective = np.maximum(constraint - tie, 0), np.maximum(objective - tie, 0)
        constraint = np.sqrt(np.maximum(constraint * constraint - objective * objective, 0))
        return cls(-changes[-1], constraint / z, objective / z, tie)

    @classmethod
    def sum(cls, parts: Iterable[tuple[Amount, "ChoiceError | None"]]) -> "ChoiceError | None":
        """The error of a weighted sum of metrics at independently tuned thresholds; None if none was tuned."""
        chosen = [(factor, part) for factor, part in parts if part is not None]
        if not chosen:
            return None
        optimism: Amount = 0.0
        squares: Amount = 0.0
        for factor, part in chosen:
            errors = np.array(part[1:])
            optimism = optimism + times(factor, part.optimism)
            squares = squares + np.square(times(factor, np.where(factor < 0, errors[:, ::-1], errors)))
        return cls(optimism, *np.sqrt(squares))

    def correlated(self, correlation: float) -> "ChoiceError":
        """The error of a difference between two models whose errors at the constraint have this correlation."""
        return self._replace(of_constraint=self.of_constraint * (1 - correlation) ** 0.5)

    @property
    def standard_error(self) -> Floats:
        """The mean of the two one-sided errors. A jump counts as a Bernoulli(1/2) variable, with variance jump² / 4."""
        sides = np.sqrt(self.of_constraint**2 + self.of_objective**2 + self.of_tie**2 / 4)
        return (sides[0] + sides[1]) / 2  # type: ignore[no-any-return]

    def widened(self, value: Floats, fixed: Interval, z: Amount) -> Interval:
        """The confidence interval `fixed`, which treats the threshold as given, widened to account for its tuning."""
        below, above = z * np.hypot(self.of_constraint, self.of_objective)
        return (
            value - np.hypot(value - fixed[0], below) - self.of_tie[0] - np.maximum(self.optimism, 0),
            value + np.hypot(fixed[1] - value, above) + self.of_tie[1] - np.minimum(self.optimism, 0),
        )
