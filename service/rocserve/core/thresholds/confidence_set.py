"""The thresholds that the whole population might choose: those that the sample cannot rule out.

This inverts score tests, so it needs no resampling, and its work does not grow with the rows.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import intervals
from rocserve.core.metrics.confusion import Confusion
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.thresholds.choice import Choice, Constraint
from rocserve.lazy import lazy

# How many observations of each class lie between the chosen threshold and those that are looked at.
_DISTANCES = np.unique(np.geomspace(1, 2**53, 400).round())
_OFFSETS = np.concatenate([-_DISTANCES, _DISTANCES])


class StepRange(NamedTuple):
    """The positions of the strictest and the loosest of some thresholds."""

    strictest: int
    loosest: int


class ConstraintLimits(NamedTuple):
    """A constraint, with its metric's value and limits at each threshold."""

    constraint: Constraint
    value: Floats
    low: Floats
    high: Floats

    @property
    def is_met(self) -> Bools:
        return self.constraint.is_met_by(self.value)

    @property
    def is_surely_met(self) -> Bools:
        return self.constraint.is_met_by(self.low if self.constraint.at_least else self.high)

    @property
    def may_be_met(self) -> Bools:
        return self.constraint.is_met_by(self.high if self.constraint.at_least else self.low)

    @property
    def is_in_doubt(self) -> Bools:
        return (self.low <= self.constraint.limit) & (self.constraint.limit <= self.high)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Thresholds around a chosen one, strictest first: each one nearby, and ever fewer further off."""

    choice: Choice
    confusion: Confusion
    """At the chosen threshold."""

    @lazy
    def weights(self) -> Floats:
        """What an observation of the class of each outcome weighs."""
        return self.choice.problem.cells.typical_weights[:, 0].repeat(2)

    @lazy
    def keys(self) -> Floats:
        choice, points = self.choice, self.choice.points
        chosen = np.array([choice.key])
        keys = [chosen, np.array([choice.key_of(0)])]
        observed_weights = self.weights[::2] / choice.problem.cells.scale[:, 0]
        for ranked, weight in zip((points.positives, points.negatives), observed_weights, strict=True):
            if ranked.keys.size:
                mass = ranked.flagged_by(chosen) + weight * _OFFSETS
                beside = ranked.keys.searchsorted(choice.key) - 1, ranked.keys.searchsorted(choice.key, "right")
                keys.append(ranked.first_reaching(mass[(mass > 0) & (mass < ranked.total)] * (1 - ROUNDING)))
                keys.append(ranked.keys.take(np.array([0, *beside, ranked.keys.size]), mode="clip"))
        return np.unique(np.concatenate(keys))

    @lazy
    def chosen(self) -> int:
        return int(self.keys.searchsorted(self.choice.key))

    @lazy
    def counts(self) -> Floats:
        """A row for each outcome."""
        return np.array(self.choice.points.counts_at(self.keys))

    @lazy
    def ties(self) -> Floats:
        """What each threshold's own score adds to the counts."""
        return self.counts - np.array(self.choice.points.counts_at(np.nextafter(self.keys, -np.inf)))  # type: ignore[no-any-return]

    @lazy
    def tied_observations(self) -> Floats:
        return self.ties[0] / self.weights[0] + self.ties[2] / self.weights[2]  # type: ignore[no-any-return]

    @lazy
    def utility(self) -> Floats:
        return self.choice.goal.utility(Counts(*self.counts))

    @lazy
    def marginal_utility(self) -> tuple[float, float]:
        """What the objective gains from flagging a unit of positive weight, and loses from a unit of negative."""
        goal = self.choice.goal
        tp, fn, fp, tn = goal.objective.gradient(self.counts[:, self.chosen] + self.weights / 2) * goal.sign
        return max(tp - fn, 0.0), max(tn - fp, 0.0)

    @lazy
    def variance(self) -> Floats:
        """A running sum. Between two truly equal thresholds it grows by the variance of their difference in utility."""
        tp, _, fp, _ = self.counts
        return math.prod(self.marginal_utility) * (tp * self.weights[2] + fp * self.weights[0])  # type: ignore[no-any-return]

    def shortfall(self, of: int) -> Floats:
        """How much less utility each threshold has than this one.

        A share is higher exactly where its linear form is (Dinkelbach 1967), and that form's spread is known.
        """
        utility = self.utility
        if self.choice.goal.objective.sides:
            utility = self.marginal_utility[0] * self.counts[0] - self.marginal_utility[1] * self.counts[2]
        return utility[of] - utility  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class ThresholdConfidenceSet:
    """Which of the neighbours are not ruled out, at the level `alpha`."""

    around: Neighbours
    alpha: float

    def _critical_value(self, metric: CountFormula) -> float:
        confusion, z = self.around.confusion, intervals.critical_value(self.alpha)
        if confusion.cells.sample.clusters is not None:
            z = np.fmax(z, confusion.statistic(metric).standard_error().critical_value(self.alpha)).item()
        return float(z)

    @lazy
    def limits(self) -> list[ConstraintLimits]:
        counts = Counts(*self.around.counts)
        weighted = replace(self.around.confusion.weighted, counts=counts)
        return [
            ConstraintLimits(
                each, each.metric(counts), *weighted.interval(each.metric, self._critical_value(each.metric))
            )
            for each in self.around.choice.constraints
        ]

    def _all(self, conditions: Iterable[Bools]) -> Bools:
        return reduce(np.logical_and, conditions, np.isfinite(self.around.utility))

    @lazy
    def allowed(self) -> Bools:
        """The thresholds that the choice was among."""
        is_assured = self.around.choice.goal.assured_z is not None
        return self._surely_allowed if is_assured else self._all(each.is_met for each in self.limits)

    @lazy
    def _surely_allowed(self) -> Bools:
        return self._all(each.is_surely_met for each in self.limits)

    @lazy
    def _objective_z(self) -> float:
        return self._critical_value(self.around.choice.goal.objective)

    def _near(self, best: int) -> Bools:
        """The thresholds whose utility is not significantly below this one's."""
        around = self.around
        margin = self._objective_z * np.sqrt(np.abs(around.variance - around.variance[best]))
        return around.shortfall(best) <= margin + ROUNDING * sum(around.marginal_utility) * around.weights.min()  # type: ignore[no-any-return]

    def _span(self, thresholds: Bools) -> StepRange:
        positions = np.append(np.flatnonzero(thresholds), self.around.chosen)
        return StepRange(int(positions.min()), int(positions.max()))

    @lazy
    def of_objective(self) -> StepRange:
        """The span if the constraints were known to hold just where they do in the sample."""
        return self._span(self.allowed & self._near(self.around.chosen))

    @lazy
    def span(self) -> StepRange:
        """The span of the thresholds that may meet the constraints, unless one that surely does is clearly better."""
        if not self.limits:
            return self.of_objective
        plausible = self._all(each.may_be_met for each in self.limits)
        if self._surely_allowed.any():
            plausible &= self._near(int(np.where(self._surely_allowed, self.around.utility, -np.inf).argmax()))
        plausible[list(self.of_objective)] = True
        return self._span(plausible)

    @lazy
    def binding(self) -> list[ConstraintLimits]:
        """The constraints that may be just met within the span."""
        return [each for each in self.limits if each.is_in_doubt[self.span.strictest : self.span.loosest + 1].any()]

    def thresholds(self) -> list[float]:
        """The span in the caller's scores, lowest first. A threshold flags the same rows until the next score."""
        keys, (strictest, loosest) = self.around.keys, self.span
        last = np.nextafter(keys[loosest + 1], -np.inf) if loosest + 1 < keys.size else keys[-1]
        return sorted(self.around.choice.problem.scores.to_sort_keys(np.array([keys[strictest], last])).tolist())
