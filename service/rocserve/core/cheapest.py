"""Choosing the threshold that loses least, where each row has a cost of its own."""

from dataclasses import dataclass

import numpy as np

from rocserve.core.arrays import TINY, Bools, Floats
from rocserve.core.choice import Choice
from rocserve.core.plausible import Neighbours, Plausible
from rocserve.core.stakes import RankedStakes, Stakes
from rocserve.core.tally import Counts
from rocserve.lazy import lazy


@dataclass(frozen=True, eq=False, kw_only=True)
class CheapestChoice(Choice):
    """The threshold that loses least. The constraints are still on the rows."""

    stakes: RankedStakes

    def merit_at(self, keys: Floats) -> Floats:
        lost = self.stakes.points.counts_at(keys)
        return -(lost.fn + lost.fp)  # type: ignore[no-any-return]

    def merit(self, counts: Counts) -> Floats:
        return self.merit_at(np.append(self.key_of(0), self.problem.ranking.marks))


@dataclass(frozen=True, eq=False)
class CheapestNeighbours(Neighbours):
    """The thresholds around the cheapest. A few large stakes leave more of them in doubt than their rows suggest."""

    choice: CheapestChoice

    @lazy
    def merit(self) -> Floats:
        return self.choice.merit_at(self.keys)

    @lazy
    def worth(self) -> tuple[float, float]:
        positive, negative = (self.choice.stakes.typical / self.weights[::2]).tolist()
        return positive, negative

    @lazy
    def variance(self) -> Floats:
        stakes = self.choice.stakes
        flagged = stakes.points.counts_at(self.keys)
        return flagged.tp * stakes.typical[1] + flagged.fp * stakes.typical[0]  # type: ignore[no-any-return]


def stakes_per_unit(plausible: Plausible, whole: Stakes, rivals: int) -> Floats:
    """What a unit of each class's weight has at stake, in the change to each rival of `ChoiceError.of_changes`.

    That is the mean among the rows in doubt, with one more of the whole class.
    """
    around, (strictest, loosest) = plausible.around, plausible.span
    stakes = (
        around.choice.stakes if isinstance(around, CheapestNeighbours) else RankedStakes(whole, around.choice.problem)
    )
    ends = [max(strictest - 1, 0), loosest, -1]
    staked, mass = np.array(stakes.points.counts_at(around.keys[ends]))[::2], around.counts[::2, ends]
    one = around.weights[::2]
    usual = staked[:, 2] / (mass[:, 2] + TINY)
    in_doubt = (staked[:, 1] - staked[:, 0] + one * usual) / (mass[:, 1] - mass[:, 0] + one)
    per_unit = in_doubt[:, None].repeat(rivals, axis=1)
    if isinstance(around, CheapestNeighbours):
        # A rival that only the costs leave in doubt is, if the population chooses it, just as cheap.
        is_level: Bools = np.array([*np.equal(plausible.span, plausible.of_objective), *[True] * 4, *[False] * 3])
        per_unit[:, is_level], per_unit[:, -1] = 0, around.worth
    return per_unit  # type: ignore[no-any-return]
