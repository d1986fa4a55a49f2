"""Choosing the threshold that loses least, where each row has a cost of its own."""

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
    """The threshold that loses least. The constraints are still on the rows."""

    costs: RankedCosts

    def utility_at(self, keys: Floats) -> Floats:
        lost = self.costs.points.counts_at(keys)
        return -(lost.fn + lost.fp)  # type: ignore[no-any-return]

    def utility(self, counts: Counts) -> Floats:
        return self.utility_at(np.append(self.key_of(0), self.problem.ranking.marks))


@dataclass(frozen=True, eq=False)
class CheapestNeighbours(Neighbours):
    """The thresholds around the cheapest. A few large costs make more of them plausible than their rows suggest."""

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


def cost_per_unit(plausible: ThresholdConfidenceSet, whole: RowCosts, rivals: int) -> Floats:
    """The cost of a unit of each class's weight, in the change to each rival of `ChoiceError.of_changes`.

    That is the mean among the rows between the plausible thresholds, with one more of the whole class.
    """
    around, (strictest, loosest) = plausible.around, plausible.span
    costs = around.choice.costs if isinstance(around, CheapestNeighbours) else RankedCosts(whole, around.choice.problem)
    ends = [max(strictest - 1, 0), loosest, -1]
    at_risk, mass = np.array(costs.points.counts_at(around.keys[ends]))[::2], around.counts[::2, ends]
    one = around.weights[::2]
    usual = at_risk[:, 2] / (mass[:, 2] + TINY)
    in_doubt = (at_risk[:, 1] - at_risk[:, 0] + one * usual) / (mass[:, 1] - mass[:, 0] + one)
    per_unit = in_doubt[:, None].repeat(rivals, axis=1)
    if isinstance(around, CheapestNeighbours):
        # If the population chose a rival that no constraint forces on it, that would be at least as cheap.
        is_level: Bools = np.array([*np.equal(plausible.span, plausible.of_objective), *[True] * 4, *[False] * 3])
        per_unit[:, is_level], per_unit[:, -1] = 0, around.marginal_utility
    return per_unit  # type: ignore[no-any-return]
