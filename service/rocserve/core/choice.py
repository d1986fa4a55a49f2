"""Choosing a threshold: the best operating point among those that meet the constraints."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Ints, renumber, sums_by_code
from rocserve.core.bootstrap import Bootstrap, Replicates
from rocserve.core.cells import ClassCells
from rocserve.core.confusion import Confusion, WeightedCounts
from rocserve.core.metrics import Metric
from rocserve.core.problem import BinaryProblem
from rocserve.core.runs import Runs
from rocserve.core.tally import Counts, Tally
from rocserve.lazy import lazy

_NONE = -1


class Constraint(NamedTuple):
    metric: Metric
    limit: float
    at_least: bool


@dataclass(frozen=True)
class Goal:
    """What a threshold is chosen for."""

    objective: Metric
    maximize: bool = True
    constraints: tuple[Constraint, ...] = ()
    most_flagged: float | None = None
    """In the caller's weights."""
    assured_z: float | None = None
    """If set, each constraint must hold at the worse end of an interval with this critical value."""


@dataclass(frozen=True, eq=False)
class Choice:
    """The threshold that serves a goal best in a problem of one slice.

    Point 0 flags nothing, and point i everything up to the ranking's i-th mark. No other can be better.
    """

    problem: BinaryProblem
    goal: Goal

    @lazy
    def _steps(self) -> Ints:
        return np.arange(-1, self.problem.cells.mass.shape[1] - 1, 2).clip(0)

    @lazy
    def _weighted(self) -> WeightedCounts:
        cells = self.problem.cells
        squares = None if cells.sample.weights is None else Tally(cells.squares, cells.layout).counts_at(self._steps)
        return WeightedCounts.of(cells, cells.tally.counts_at(self._steps), squares)

    @lazy
    def point(self) -> int | None:
        """None if no threshold qualifies."""
        point = int(self._best(self.problem.tally)) if self.problem.sample.rows else _NONE
        return None if point == _NONE else point

    def threshold_of(self, point: int) -> float:
        marks = self.problem.ranking.marks
        return float(
            self.problem.scores.to_sort_keys(marks[point - 1] if point else math.nextafter(marks[0], -math.inf))
        )

    def _best(self, tally: Tally) -> Ints:
        counts, goal = tally.counts_at(self._steps), self.goal
        merit = goal.objective.formula(counts) * (1 if goal.maximize else -1)
        allowed = np.isfinite(merit)
        for constraint in goal.constraints:
            allowed &= self._meets(constraint, counts)
        if goal.most_flagged is not None:
            allowed &= counts.tp + counts.fp <= goal.most_flagged / self.problem.sample.unit * (1 + ROUNDING)
        best = np.where(allowed, merit, -np.inf).max(axis=-1, keepdims=True)
        # A signed metric is a difference of shares, so its rounding does not shrink with it.
        allowed &= merit >= best - ROUNDING * (np.abs(best) + (goal.objective.bounds[0] < 0))
        # Recall never falls from point to point, so the first with the most also has the fewest false positives.
        return np.where(allowed.any(axis=-1), np.where(allowed, counts.tp, -1).argmax(axis=-1), _NONE)  # type: ignore[no-any-return, unused-ignore]

    def _meets(self, constraint: Constraint, counts: Counts) -> Bools:
        metric, limit, at_least = constraint
        if self.goal.assured_z is None:
            worst = metric.formula(counts)
        else:
            worst = replace(self._weighted, counts=counts).interval(metric, self.goal.assured_z)[not at_least]
        return worst >= limit * (1 - ROUNDING) if at_least else worst <= limit * (1 + ROUNDING)  # type: ignore[no-any-return]

    def points_in(self, replicates: Replicates) -> Ints:
        return self._best(replicates.tally(self.problem.cells))

    def rechosen(self, confusion: Confusion, problem: BinaryProblem) -> tuple[Confusion, tuple[ClassCells, ...]]:
        """The confusion of this choice's rows in any slices, with each replicate using its own threshold.

        The cells are those that the bootstrap must then resample.
        """
        marks, sample = self.problem.ranking.marks, problem.sample
        first_flagged_at = marks.searchsorted(problem.scores.to_sort_keys(problem.scores.values)) + 1
        # Each slice gets an empty step for point 0, and a step for each point at which some of its rows are flagged.
        origins = np.arange(sample.slices + 1) * (marks.size + 2)
        points, step = renumber(np.concatenate([first_flagged_at + sample.repeat(origins[:-1]), origins[:-1]]))
        runs = Runs(points.searchsorted(origins))
        cells = ClassCells.of_runs(sample, problem.positive, step[: sample.rows], runs, problem.prevalence)

        def recount(replicates: Replicates) -> Counts:
            chosen, tally = replicates.once(self.points_in)[:, None], replicates.tally(cells)
            at = points.searchsorted(origins[:-1] + chosen, "right") - 1
            tp, fp = np.where(chosen == _NONE, np.nan, np.take_along_axis(tally.flagged, at[None], axis=-1))
            return Counts.of_flagged(tp, fp, *tally.totals)

        return replace(confusion, recount=recount), (self.problem.cells, cells)

    def threshold_interval(self, bootstrap: Bootstrap, alpha: float) -> list[float]:
        """The percentile interval of the replicates' thresholds, stretched if need be to hold the one chosen."""
        assert self.point is not None
        votes = np.zeros(self.problem.ranking.marks.size + 1)
        for replicates in bootstrap.blocks([self.problem.cells]):
            points = self.points_in(replicates)
            votes += sums_by_code(points[points != _NONE], None, votes.size)
        cumulative = votes.cumsum()
        if not cumulative[-1]:
            return [math.nan, math.nan]
        first, last = cumulative.searchsorted(cumulative[-1] * np.array([alpha / 2, 1 - alpha / 2])).tolist()
        return sorted(map(self.threshold_of, (min(first, self.point), max(last, self.point))))
