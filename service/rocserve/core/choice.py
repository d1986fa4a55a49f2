"""Choosing a threshold: the best operating point among those that meet the constraints."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats, Ints, renumber, sums_by_code
from rocserve.core.bootstrap import Replicates
from rocserve.core.cells import Split
from rocserve.core.confusion import Confusion, Evidence
from rocserve.core.metrics import Metric
from rocserve.core.problem import Problem
from rocserve.core.tally import Counts, Tally
from rocserve.lazy import lazy

_NONE = -1


class Constraint(NamedTuple):
    metric: Metric
    limit: float
    at_least: bool


@dataclass(frozen=True)
class Goal:
    objective: Metric
    maximize: bool = True
    constraints: tuple[Constraint, ...] = ()
    most_flagged: float | None = None
    """In the caller's weights."""
    assured_reach: float | None = None
    """If set, each constraint must hold at the worse end of an interval that reaches this far."""


@dataclass(frozen=True, eq=False)
class Choice:
    """Point 0 flags nothing, and point i everything up to the ranking's i-th mark. No other can be better."""

    problem: Problem
    goal: Goal

    @lazy
    def _steps(self) -> Ints:
        return np.arange(-1, self.problem.split.mass.shape[1] - 1, 2).clip(0)

    @lazy
    def _evidence(self) -> Evidence:
        split = self.problem.split
        squares = None if split.sample.weights is None else Tally(split.squares).counts_at(self._steps)
        return Evidence.of(split, split.tally.counts_at(self._steps), squares)

    @lazy
    def point(self) -> int | None:
        point = int(self._best(self.problem.tally)) if self.problem.sample.rows else _NONE
        return None if point == _NONE else point

    def threshold_of(self, point: int) -> float:
        marks = self.problem.ranking.marks
        return float(self.problem.turned(marks[point - 1] if point else math.nextafter(marks[0], -math.inf)))

    @np.errstate(all="ignore")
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
        return np.where(allowed.any(axis=-1), np.where(allowed, counts.tp, -1).argmax(axis=-1), _NONE)

    def _meets(self, constraint: Constraint, counts: Counts) -> Bools:
        metric, limit, at_least = constraint
        if self.goal.assured_reach is None:
            worst = metric.formula(counts)
        else:
            worst = replace(self._evidence, counts=counts).limits(metric, self.goal.assured_reach)[not at_least]
        return worst >= limit * (1 - ROUNDING) if at_least else worst <= limit * (1 + ROUNDING)  # type: ignore[no-any-return]

    def points_in(self, replicates: Replicates) -> Ints:
        return self._best(replicates.tally(self.problem.split))

    def rechosen(self, confusion: Confusion, problem: Problem) -> tuple[Confusion, tuple[Split, ...]]:
        """The confusion of this choice's rows or some of them, with each replicate using its own threshold.

        The splits are those that the bootstrap must then include.
        """
        keys: Floats = problem.turned(problem.scores)
        first_flagged_at = self.problem.ranking.marks.searchsorted(keys) + 1
        points, step = renumber(first_flagged_at)
        split = Split.of_steps(problem.sample, problem.positive, step + 1, points.size + 1, problem.prevalence)

        def recount(replicates: Replicates) -> Counts:
            chosen, tally = replicates.once(self.points_in), replicates.tally(split)
            at = np.arange(chosen.size), points.searchsorted(chosen, "right")
            tp, fp = (np.where(chosen == _NONE, np.nan, flagged[at]) for flagged in (tally.tp, tally.fp))
            return Counts.of_flagged(tp, fp, tally.tp[:, -1], tally.fp[:, -1])

        return replace(confusion, recount=recount), (self.problem.split, split)


class Votes:
    """How often the bootstrap's replicates choose each point."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice
        self.votes: Floats = np.zeros(choice.problem.ranking.marks.size + 1)

    def __call__(self, replicates: Replicates) -> None:
        points = replicates.once(self.choice.points_in)
        self.votes += sums_by_code(points[points != _NONE], None, self.votes.size)

    def interval(self, confidence: float) -> list[float]:
        """The percentile interval of the threshold, stretched if need be to hold the one chosen."""
        assert self.choice.point is not None
        cumulative, tail = self.votes.cumsum(), (1 - confidence) / 2
        if not cumulative[-1]:
            return [math.nan, math.nan]
        first, last = cumulative.searchsorted(cumulative[-1] * np.array([tail, 1 - tail])).tolist()
        points = min(first, self.choice.point), max(last, self.choice.point)
        return sorted(self.choice.threshold_of(point) for point in points)
