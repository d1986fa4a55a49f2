"""A confidence set for the population's optimal threshold: the thresholds that the sample cannot reject.

The set is found by inverting score tests, so it needs no resampling, and the work does not grow with the rows.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from rocserve.core.arrays import ROUNDING, Bools, Floats
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import intervals
from rocserve.core.metrics.confusion import BinaryConfusion
from rocserve.core.metrics.count_formulas import CountFormula
from rocserve.core.thresholds.choice import Choice, Constraint
from rocserve.frozen import frozen
from rocserve.lazy import lazy

# The distances from the tuned threshold to those that are tested, in observations of each class.
_DISTANCES = np.unique(np.geomspace(1, 2**53, 400).round())
_OFFSETS = np.concatenate([-_DISTANCES, _DISTANCES])


# The indices of the strictest and the loosest threshold of a range.
StepRange = tuple[int, int]


class ConstraintLimits(NamedTuple):
    """A constraint, with its metric's estimate and confidence limits at each threshold."""

    constraint: Constraint
    value: Floats
    low: Floats
    high: Floats

    @property
    def is_met(self) -> Bools:
        return self.constraint.is_met_by(self.value)

    @property
    def is_significantly_met(self) -> Bools:
        return self.constraint.is_met_by(self.low if self.constraint.at_least else self.high)

    @property
    def may_be_met(self) -> Bools:
        return self.constraint.is_met_by(self.high if self.constraint.at_least else self.low)

    @property
    def may_be_binding(self) -> Bools:
        return (self.low <= self.constraint.limit) & (self.constraint.limit <= self.high)


@frozen
class ThresholdGrid:
    """A grid of thresholds around the tuned one, strictest first, with geometrically growing spacing."""

    choice: Choice
    confusion: BinaryConfusion
    """The confusion matrix at the tuned threshold."""

    @lazy
    def weights(self) -> Floats:
        """For each outcome, the typical weight of an observation of its class."""
        return self.choice.problem.cells.typical_weights[:, 0].repeat(2)

    @lazy
    def keys(self) -> Floats:
        choice, points = self.choice, self.choice.points
        chosen = np.array([choice.key])
        keys = [chosen, choice.keys[:1]]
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
        """The confusion counts at each threshold, with a row for each outcome."""
        return np.array(self.choice.points.counts_at(self.keys))

    @lazy
    def ties(self) -> Floats:
        """The contribution to the counts of the rows whose score equals each threshold."""
        return self.counts - np.array(self.choice.points.counts_at(np.nextafter(self.keys, -np.inf)))  # type: ignore[no-any-return]

    @lazy
    def tied_observations(self) -> Floats:
        return self.ties[0] / self.weights[0] + self.ties[2] / self.weights[2]  # type: ignore[no-any-return]

    @lazy
    def utility(self) -> Floats:
        return self.choice.utility(self.keys, Counts(*self.counts))

    @lazy
    def marginal_utility(self) -> tuple[float, float]:
        """The objective's gain from one more unit of true positives, and its loss from one of false positives."""
        goal, costs = self.choice.goal, self.choice.costs
        if costs is not None:
            return costs.typical[0] / self.weights[0], costs.typical[1] / self.weights[2]
        tp, fn, fp, tn = goal.objective.gradient(self.counts[:, self.chosen] + self.weights / 2) * goal.sign
        return max(tp - fn, 0.0), max(tn - fp, 0.0)

    @lazy
    def variance(self) -> Floats:
        """A cumulative sum whose increments are the variance of a difference in utility, under the null of none."""
        if (costs := self.choice.costs) is not None:
            # A few large costs widen the confidence set more than their rows would.
            flagged = costs.points.counts_at(self.keys)
            return flagged.tp * costs.typical[1] + flagged.fp * costs.typical[0]  # type: ignore[no-any-return]
        tp, _, fp, _ = self.counts
        return math.prod(self.marginal_utility) * (tp * self.weights[2] + fp * self.weights[0])  # type: ignore[no-any-return]

    def shortfall(self, of: int) -> Floats:
        """The utility of threshold `of` minus that of each threshold.

        A ratio is compared through its linearization (Dinkelbach 1967), which has the same sign and a known variance.
        """
        utility = self.utility
        if self.choice.goal.objective.sides:
            utility = self.marginal_utility[0] * self.counts[0] - self.marginal_utility[1] * self.counts[2]
        return utility[of] - utility  # type: ignore[no-any-return]


@frozen
class ThresholdConfidenceSet:
    """The thresholds of a grid that are not rejected as the optimum at significance level `alpha`."""

    grid: ThresholdGrid
    alpha: float

    def _critical_value(self, metric: CountFormula) -> float:
        confusion, z = self.grid.confusion, intervals.critical_value(self.alpha)
        if confusion.cells.sample.clusters is not None:
            z = np.fmax(z, confusion.statistic(metric).standard_error().critical_value(self.alpha)).item()
        return float(z)

    @lazy
    def limits(self) -> list[ConstraintLimits]:
        counts = Counts(*self.grid.counts)
        weighted = replace(self.grid.confusion.weighted, counts=counts)
        limits = []
        for constraint in self.grid.choice.constraints:
            low, high = weighted.interval(constraint.metric, self._critical_value(constraint.metric))
            limits.append(ConstraintLimits(constraint, constraint.metric(counts), low, high))
        return limits

    def _all(self, conditions: Iterable[Bools]) -> Bools:
        return reduce(np.logical_and, conditions, np.isfinite(self.grid.utility))

    @lazy
    def allowed(self) -> Bools:
        """The thresholds that meet the constraints in the sample."""
        is_assured = self.grid.choice.goal.assured_z is not None
        return self._significantly_allowed if is_assured else self._all(each.is_met for each in self.limits)

    @lazy
    def _significantly_allowed(self) -> Bools:
        return self._all(each.is_significantly_met for each in self.limits)

    @lazy
    def _objective_z(self) -> float:
        return self._critical_value(self.grid.choice.goal.objective)

    def _near(self, best: int) -> Bools:
        """The thresholds whose utility is not significantly below that of `best`."""
        grid = self.grid
        margin = self._objective_z * np.sqrt(np.abs(grid.variance - grid.variance[best]))
        return grid.shortfall(best) <= margin + ROUNDING * sum(grid.marginal_utility) * grid.weights.min()  # type: ignore[no-any-return]

    def _span(self, thresholds: Bools) -> StepRange:
        positions = np.append(np.flatnonzero(thresholds), self.grid.chosen)
        return int(positions.min()), int(positions.max())

    @lazy
    def of_objective(self) -> StepRange:
        """The range of the confidence set if the constrained metrics were known without error."""
        return self._span(self.allowed & self._near(self.grid.chosen))

    @lazy
    def span(self) -> StepRange:
        """The range of thresholds that may be feasible, and that no significantly feasible one significantly beats."""
        if not self.limits:
            return self.of_objective
        plausible = self._all(each.may_be_met for each in self.limits)
        if self._significantly_allowed.any():
            plausible &= self._near(int(np.where(self._significantly_allowed, self.grid.utility, -np.inf).argmax()))
        plausible[list(self.of_objective)] = True
        return self._span(plausible)

    @lazy
    def binding(self) -> list[ConstraintLimits]:
        """The constraints that may be binding within the range."""
        strictest, loosest = self.span
        return [each for each in self.limits if each.may_be_binding[strictest : loosest + 1].any()]

    def thresholds(self) -> list[float]:
        """The range in the caller's scores, lowest first. Its loose end extends to just before the next score."""
        keys, (strictest, loosest) = self.grid.keys, self.span
        last = np.nextafter(keys[loosest + 1], -np.inf) if loosest + 1 < keys.size else keys[-1]
        return sorted(self.grid.choice.problem.scores.to_sort_keys(np.array([keys[strictest], last])).tolist())
