"""Threshold tuning that minimizes the total cost, with example-dependent costs."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import TINY, Bools, Floats
from rocserve.core.counting.tally import Counts
from rocserve.core.thresholds.choice import Choice
from rocserve.core.thresholds.confidence_set import Neighbours, ThresholdConfidenceSet
from rocserve.core.thresholds.row_costs import RankedCosts, RowCosts
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False, kw_only=True)
class CheapestChoice(Choice):
    """The threshold with the least total cost. Constraints still apply to the counts of rows."""

    costs: RankedCosts

    def utility_at(self, keys: Floats) -> Floats:
        lost = self.costs.points.counts_at(keys)
        return -(lost.fn + lost.fp)  # type: ignore[no-any-return]

    def utility(self, counts: Counts) -> Floats:
        return self.utility_at(np.append(self.key_of(0), self.problem.ranking.marks))


@dataclass(frozen=True, eq=False)
class CheapestNeighbours(Neighbours):
    """The thresholds around the cheapest. A few large costs widen the confidence set more than their rows would."""

    choice: CheapestChoice

    @lazy
    def utility(self) -> Floats:
        return self.choice.utility_at(self.keys)

    @lazy
    def marginal_utility(self) -> tuple[float, float]:
        positive, negative = (self.choice.costs.typical / self.weights[::2]).tolist()
        return positive, negative

    @lazy
    def variance(self) -> Floats:
        costs = self.choice.costs
        flagged = costs.points.counts_at(self.keys)
        return flagged.tp * costs.typical[1] + flagged.fp * costs.typical[0]  # type: ignore[no-any-return]


def cost_per_unit(plausible: ThresholdConfidenceSet, whole: RowCosts, candidates: int) -> Floats:
    """The cost per unit of each class's weight, for the change to each candidate of `ChoiceError.of_changes`.

    The cost is the mean over the rows within the confidence set, plus one pseudo-observation with the class's mean.
    """
    around, (strictest, loosest) = plausible.around, plausible.span
    costs = around.choice.costs if isinstance(around, CheapestNeighbours) else RankedCosts(whole, around.choice.problem)
    ends = [max(strictest - 1, 0), loosest, -1]
    at_risk, mass = np.array(costs.points.counts_at(around.keys[ends]))[::2], around.counts[::2, ends]
    one = around.weights[::2]
    usual = at_risk[:, 2] / (mass[:, 2] + TINY)
    in_doubt = (at_risk[:, 1] - at_risk[:, 0] + one * usual) / (mass[:, 1] - mass[:, 0] + one)
    per_unit = in_doubt[:, None].repeat(candidates, axis=1)
    if isinstance(around, CheapestNeighbours):
        # A candidate that is the population's optimum, with no binding constraint, costs no more than this threshold.
        is_level: Bools = np.array([*np.equal(plausible.span, plausible.of_objective), *[True] * 4, *[False] * 3])
        per_unit[:, is_level], per_unit[:, -1] = 0, around.marginal_utility
    return per_unit  # type: ignore[no-any-return]
