"""What choosing a threshold on the same rows adds to the uncertainty of a figure."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import Amount, Floats
from rocserve.core.inference.influence import times
from rocserve.core.inference.intervals import Interval


class ChoiceError(NamedTuple):
    """How far a figure may lie from that of the threshold that the whole population would choose.

    All members but `optimism` have two rows: how far below, and how far above.
    """

    optimism: Floats
    """How far the figure is expected to run above what the chosen threshold does on new rows."""
    of_constraint: Floats
    """The standard error from not knowing where a constraint is just met."""
    of_objective: Floats
    """The standard error from not knowing where the objective peaks."""
    of_tie: Floats
    """The jump across one tied score, which happens whole or not at all."""

    @classmethod
    def of_changes(cls, changes: Floats, z: float) -> "ChoiceError":
        """From the figure's changes at the counts of `Rivals`, which were found with this critical value.

        Along the first axis are the two ends of all plausible thresholds, four thresholds near the objective's
        peak, two jumps, and last the counts to expect on new rows.
        """
        starts = [0, 2, 6]
        least, most = (extreme.reduceat(changes[:-1], starts) for extreme in (np.minimum, np.maximum))
        constraint, objective, tie = np.maximum(np.stack([-least, most], axis=1), 0)
        # Each of the three ranges lies within the one before it, and counts only for what it adds.
        constraint, objective = np.maximum(constraint - tie, 0), np.maximum(objective - tie, 0)
        constraint = np.sqrt(np.maximum(constraint * constraint - objective * objective, 0))
        return cls(-changes[-1], constraint / z, objective / z, tie)

    @classmethod
    def sum(cls, parts: Iterable[tuple[Amount, "ChoiceError | None"]]) -> "ChoiceError | None":
        """The error of a weighted sum of figures at independently chosen thresholds; None if none was chosen."""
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
        """The mean of both sides. A jump that may or may not happen has a spread of half its size."""
        sides = np.sqrt(self.of_constraint**2 + self.of_objective**2 + self.of_tie**2 / 4)
        return (sides[0] + sides[1]) / 2  # type: ignore[no-any-return]

    def widened(self, value: Floats, fixed: Interval, z: Amount) -> Interval:
        """An interval that holds the threshold fixed, made to allow for its choice."""
        below, above = z * np.hypot(self.of_constraint, self.of_objective)
        return (
            value - np.hypot(value - fixed[0], below) - self.of_tie[0] - np.maximum(self.optimism, 0),
            value + np.hypot(fixed[1] - value, above) + self.of_tie[1] - np.minimum(self.optimism, 0),
        )
