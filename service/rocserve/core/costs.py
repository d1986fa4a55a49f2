"""Cost and savings where each row has a cost of its own (Bahnsen, Aouada and Ottersten 2015)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rocserve.core import allowances
from rocserve.core.arrays import TINY, Bools, Floats, Ints, sort_with_order, sums_by_code
from rocserve.core.cells import Cells
from rocserve.core.choice import Choice
from rocserve.core.choice_error import ChoiceError
from rocserve.core.confusion import Confusion, WeightedCounts
from rocserve.core.influence import Influence
from rocserve.core.metrics import COMPLEX_STEP, Metric, metrics
from rocserve.core.plausible import Neighbours, Plausible
from rocserve.core.problem import BinaryProblem
from rocserve.core.ranking import OperatingPoints
from rocserve.core.sample import Sample
from rocserve.core.statistic import NON_NEGATIVE, Statistic
from rocserve.core.tally import Counts
from rocserve.lazy import lazy

OF_ROW_COSTS = ("cost", "savings")


@dataclass(frozen=True, eq=False)
class Stakes:
    """What each row would cost if it were decided wrongly."""

    sample: Sample
    positive: Bools
    costs: Floats

    @lazy
    def mass(self) -> Floats:
        return self.costs if self.sample.mass is None else self.costs * self.sample.mass

    @lazy
    def _of_one(self) -> Floats:
        return self.costs if self.sample.weights is None else self.costs * self.sample.weights

    @lazy
    def squares(self) -> Floats:
        return self.mass * self._of_one

    @lazy
    def largest(self) -> Floats:
        """The most that one observation of each class has at stake, in each slice."""
        return np.maximum([self.sample.largest(self._of_one * side) for side in (self.positive, ~self.positive)], 0)


@dataclass(frozen=True, eq=False)
class RankedStakes:
    """The stakes of a problem of one slice, in the order of its scores."""

    stakes: Stakes
    problem: BinaryProblem

    @lazy
    def points(self) -> OperatingPoints:
        """The stakes that any threshold flags and misses."""
        ranking, positive = self.problem.ranking, self.problem.positive
        positives = replace(ranking.positives, mass=self._in_order(ranking.positives.rows, positive))
        negatives = replace(ranking.negatives, mass=self._in_order(ranking.negatives.rows, ~positive))
        return replace(ranking, positives=positives, negatives=negatives).of_slice(0)

    def _in_order(self, rows: Ints | None, side: Bools) -> Floats:
        """One class's stakes. A ranking that kept no rows is quicker, and a class with one cost needs none."""
        if rows is not None:
            return self.stakes.mass[rows]
        mass, scores = self.stakes.mass[side], self.problem.scores
        if not mass.size or mass.min() == mass.max():
            return mass
        return mass[sort_with_order(scores.to_sort_keys(scores.values[side]))[1]]

    @lazy
    def typical(self) -> Floats:
        """Each class's mean stake per observation, weighted by the stakes themselves."""
        stakes, sides = self.stakes, (self.problem.positive, ~self.problem.positive)
        squares = np.array([stakes.squares.sum(where=side) for side in sides])
        totals = np.array([self.points.positives.total, self.points.negatives.total])
        return squares / (totals + TINY) * self.problem.cells.scale[:, 0]  # type: ignore[no-any-return, unused-ignore]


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


@dataclass(frozen=True, eq=False)
class CostedConfusion:
    """The stakes in each of the four outcomes, in each slice."""

    stakes: Stakes
    confusion: Confusion
    plausible: Plausible | None
    """If the threshold was chosen: the others that might have been, on all rows."""
    whole: Stakes
    """Those of all rows."""

    @lazy
    def _cell_of_row(self) -> Ints:
        return self.confusion.cells.placement.cells.astype(np.intp, copy=False)

    def _by_outcome(self, values: Floats, power: int = 1) -> Floats:
        """The sums by outcome and slice, at the prevalence in force."""
        cells = self.confusion.cells
        sums = sums_by_code(self._cell_of_row, values, cells.mass.size)
        return (sums.reshape(2, -1, 2).transpose(0, 2, 1) * cells.scale[:, None] ** power).reshape(4, -1)

    @lazy
    def _totals(self) -> Floats:
        return self._by_outcome(self.stakes.mass)

    @lazy
    def _largest(self) -> Floats:
        return self.stakes.largest * self.confusion.cells.scale

    @lazy
    def _weighted(self) -> WeightedCounts:
        """An outcome's own stakes, and one more of its class that the sample may lack."""
        totals, squares = self._totals, self._by_outcome(self.stakes.squares, 2)
        cells, counts = self.confusion.cells, np.array(self.confusion.counts)
        staked, rows, one = totals[::2] + totals[1::2], cells.tally.totals, cells.typical_weights
        of_class = staked * one / (rows + TINY), (squares[::2] + squares[1::2]) / (staked + TINY), self._largest
        mean, typical, largest = (each.repeat(2, axis=0) for each in of_class)
        share = (counts + one.repeat(2, axis=0)) / (rows + one).repeat(2, axis=0)
        unseen = allowances.unseen_stake(mean, typical, largest, share)
        weights = (squares + unseen * unseen) / (totals + unseen + TINY) + TINY
        return WeightedCounts(Counts(*totals), Counts(*weights), fixed_prevalence=False)

    def statistic(self, name: str) -> Statistic:
        """`cost` or `savings`."""
        cells, totals = self.confusion.cells, self._totals
        rows, metric = cells.totals.sum(axis=0), metrics()[name]
        plain, largest = self.confusion.statistic(metric), self._largest
        if name == "cost":
            metric = Metric(lambda c: (c.fp + c.fn) / rows, metric.undefined_when, NON_NEGATIVE)
        value = metric.formula(Counts(*totals))
        statistic = replace(
            plain,
            value=value + 0 * value,
            influence=self._influence(metric),
            bounds=metric.bounds,
            interval=partial(self._weighted.interval, metric),
            largest_loss=largest.max(axis=0) * plain.size.observations / rows,
            choice=self._choice_error(metric, value),
        )
        return statistic if name == "cost" else with_largest_loss(statistic, totals, largest)

    def _influence(self, metric: Metric) -> Influence:
        cells, totals = self.confusion.cells, self._totals
        step = COMPLEX_STEP * totals.sum(axis=0) + TINY
        gradient = metric.formula(Counts(*(totals[:, None] + 1j * step * np.eye(4)[..., None]))).imag / step
        by_class = (gradient * totals).reshape(2, 2, -1).sum(axis=1)
        if cells.prevalence is None:
            centres = by_class.sum(axis=0) / cells.totals.sum(axis=0) + 0 * by_class
        else:
            centres = by_class / cells.totals
        per_cost = (gradient.reshape(2, 2, -1) * cells.scale[:, None]).transpose(0, 2, 1)
        values = per_cost.ravel()[self._cell_of_row]
        values *= self.stakes.costs
        values -= centres.repeat(2, axis=1).ravel()[self._cell_of_row]
        return Influence({Cells.of_rows(cells.sample): values})

    def _choice_error(self, metric: Metric, value: Floats) -> ChoiceError | None:
        shifts, plausible = self.confusion.shifts, self.plausible
        if shifts is None or plausible is None:
            return None
        per_unit = _stakes_per_unit(plausible, self.whole, shifts.changes.shape[1]).repeat(2, axis=0)[..., None]
        changes = metric.formula(Counts(*np.maximum(self._totals[:, None] + shifts.changes * per_unit, 0))) - value
        return ChoiceError.of_changes(np.nan_to_num(changes), shifts.z)


def _stakes_per_unit(plausible: Plausible, whole: Stakes, rivals: int) -> Floats:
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
    per_unit = ((staked[:, 1] - staked[:, 0] + one * usual) / (mass[:, 1] - mass[:, 0] + one))[:, None].repeat(
        rivals, 1
    )
    if isinstance(around, CheapestNeighbours):
        # A rival that only the costs leave in doubt is, if the population chooses it, just as cheap.
        is_level: Bools = np.array([*np.equal(plausible.span, plausible.of_objective), *[True] * 4, *[False] * 3])
        per_unit[:, is_level], per_unit[:, -1] = 0, around.worth
    return per_unit  # type: ignore[no-any-return]


def with_largest_loss(savings: Statistic, stakes: Floats, one: Floats) -> Statistic:
    """Savings, with what one more wrong row could take. `stakes` are by outcome, and `one` is a row's by class."""
    least_cost = np.minimum(stakes[0] + stakes[1], stakes[2] + stakes[3])
    return replace(savings, largest_loss=one.max(axis=0) * savings.size.observations / least_cost)
