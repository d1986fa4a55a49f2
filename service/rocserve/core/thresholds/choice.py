"""Threshold tuning: the best operating point among those that meet the constraints."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.ranking import OperatingPoints
from rocserve.core.counting.tally import Counts, Tally
from rocserve.core.metrics.confusion import BinaryConfusion, WeightedCounts
from rocserve.core.metrics.count_formulas import FLAGGED_RATE, CountFormula
from rocserve.core.thresholds.row_costs import RankedCosts
from rocserve.frozen import frozen
from rocserve.lazy import lazy

FEWEST_BEHIND_A_BOUND = 5


class Constraint(NamedTuple):
    """A lower or upper bound on a proportion, such as recall or precision."""

    metric: CountFormula
    limit: float
    at_least: bool

    def is_met_by(self, values: Floats) -> Bools:
        return values >= self.limit * (1 - ROUNDING) if self.at_least else values <= self.limit * (1 + ROUNDING)


@dataclass(frozen=True)
class Goal:
    """The objective and the constraints of threshold tuning."""

    objective: CountFormula
    maximize: bool = True
    constraints: tuple[Constraint, ...] = ()
    most_flagged: float | None = None
    """The most rows that may be predicted positive, in the units of the caller's weights."""
    assured_z: float | None = None
    """If set, each constraint must hold at the unfavourable confidence limit with this critical value."""

    @property
    def sign(self) -> int:
        return 1 if self.maximize else -1


@frozen
class Choice:
    """The optimal threshold for a goal, in a problem with one slice.

    Point 0 predicts no row positive, and point i all rows up to the ranking's i-th mark. No other point can be better.
    """

    problem: BinaryProblem
    goal: Goal
    costs: RankedCosts | None = None
    """Example-dependent costs, whose total is then the objective. Constraints still apply to the counts of rows."""

    @lazy
    def keys(self) -> Floats:
        """The sort key of each point."""
        marks = self.problem.ranking.marks
        return np.append(np.nextafter(marks[:1], -np.inf), marks)

    @lazy
    def _steps(self) -> Ints:
        return np.arange(-1, self.problem.cells.mass.shape[1] - 1, 2).clip(0)

    @lazy
    def _weighted(self) -> WeightedCounts:
        cells = self.problem.cells
        squares = None if cells.sample.weights is None else Tally(cells.squares, cells.layout).counts_at(self._steps)
        return WeightedCounts.of(cells, cells.tally.counts_at(self._steps), squares)

    @lazy
    def points(self) -> OperatingPoints:
        return self.problem.ranking.of_slice(0)

    @lazy
    def point(self) -> int | None:
        """The index of the optimal point; None if no threshold meets the constraints."""
        if not self.problem.sample.rows:
            return None
        counts, goal = self.problem.tally.counts_at(self._steps), self.goal
        utility = self.utility(self.keys, counts)
        allowed = np.isfinite(utility)
        for constraint in goal.constraints:
            allowed &= constraint.is_met_by(self._worst(constraint, counts))
        if goal.most_flagged is not None:
            allowed &= counts.tp + counts.fp <= goal.most_flagged / self.problem.sample.unit * (1 + ROUNDING)
        best = utility.max(where=allowed, initial=-np.inf)
        # A signed metric is a difference of proportions, so its rounding error is absolute rather than relative.
        allowed &= utility >= best - ROUNDING * (abs(best) + (goal.objective.bounds[0] < 0))
        # Recall never falls from point to point, so the first with the most also has the fewest false positives.
        points = np.flatnonzero(allowed)
        return int(points[counts.tp[points].argmax()]) if points.size else None

    def utility(self, keys: Floats, counts: Counts) -> Floats:
        """The objective at some thresholds, negated if it is to be minimized."""
        if self.costs is None:
            return self.goal.objective(counts) * self.goal.sign  # type: ignore[no-any-return]
        lost = self.costs.points.counts_at(keys)
        return -(lost.fn + lost.fp)  # type: ignore[no-any-return]

    def _worst(self, constraint: Constraint, counts: Counts) -> Floats:
        if self.goal.assured_z is None:
            return constraint.metric(counts)  # type: ignore[no-any-return]
        return self._weighted.interval(constraint.metric, self.goal.assured_z)[not constraint.at_least]  # type: ignore[no-any-return]

    @property
    def key(self) -> float:
        assert self.point is not None
        return float(self.keys[self.point])

    @property
    def threshold(self) -> float:
        return float(self.problem.scores.to_sort_keys(self.key))

    @lazy
    def constraints(self) -> tuple[Constraint, ...]:
        """The goal's constraints, with `most_flagged` converted to a bound on the predicted positive rate."""
        if self.goal.most_flagged is None:
            return self.goal.constraints
        share = self.goal.most_flagged / self.problem.sample.unit / float(self.problem.cells.totals.sum())
        return (*self.goal.constraints, Constraint(FLAGGED_RATE, share, at_least=False))

    def rows_behind_bounds(self, confusion: BinaryConfusion) -> float:
        """The fewest observations that determine a constraint, such as the number of false positives it permits."""
        return min(
            (
                confusion.size(metric.denominators[0]).observations.item() * min(limit, 1 - limit)
                for metric, limit, at_least in self.constraints
                if (limit > 0 if at_least else limit < 1)
            ),
            default=math.inf,
        )
