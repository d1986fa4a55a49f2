"""Cost and savings with example-dependent costs (Bahnsen, Aouada and Ottersten 2015)."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocserve.core.arrays import TINY, Floats, Ints, sums_by_code
from rocserve.core.counting.cells import Cells
from rocserve.core.counting.tally import Counts
from rocserve.core.inference import corrections
from rocserve.core.inference.choice_error import ChoiceError
from rocserve.core.inference.influence import Influence
from rocserve.core.inference.statistic import NON_NEGATIVE, Statistic
from rocserve.core.metrics.confusion import BinaryConfusion, WeightedCounts
from rocserve.core.metrics.count_formulas import COMPLEX_STEP, CountFormula, cost, savings
from rocserve.core.thresholds.confidence_set import ThresholdConfidenceSet
from rocserve.core.thresholds.row_costs import RankedCosts, RowCosts
from rocserve.frozen import frozen
from rocserve.lazy import lazy

OF_ROW_COSTS = ("cost", "savings")


@frozen
class CostConfusion:
    """The rows' costs, summed over each of the four outcomes in each slice."""

    costs: RowCosts
    confusion: BinaryConfusion
    confidence_set: ThresholdConfidenceSet | None
    """If the threshold was tuned, its confidence set on all rows."""
    whole: RowCosts
    """The costs of all rows, before slicing."""

    @lazy
    def _cell_of_row(self) -> Ints:
        return self.confusion.cells.placement.astype(np.intp, copy=False)

    def _by_outcome(self, values: Floats, power: int = 1) -> Floats:
        """The sums by outcome and slice, reweighted to the stated prevalence if there is one."""
        cells = self.confusion.cells
        sums = sums_by_code(self._cell_of_row, values, cells.mass.size)
        return (sums.reshape(2, -1, 2).transpose(0, 2, 1) * cells.scale[:, None] ** power).reshape(4, -1)

    @lazy
    def _totals(self) -> Floats:
        return self._by_outcome(self.costs.mass)

    @lazy
    def _largest(self) -> Floats:
        return self.costs.largest * self.confusion.cells.scale

    @lazy
    def _weighted(self) -> WeightedCounts:
        """The total costs as weighted counts. Each outcome's weight includes one unsampled row of its class."""
        totals, squares = self._totals, self._by_outcome(self.costs.squares, 2)
        cells, counts = self.confusion.cells, np.array(self.confusion.counts)
        at_risk, rows, one = totals[::2] + totals[1::2], cells.tally.totals, cells.typical_weights
        of_class = at_risk * one / (rows + TINY), (squares[::2] + squares[1::2]) / (at_risk + TINY), self._largest
        mean, typical, largest = (each.repeat(2, axis=0) for each in of_class)
        share = (counts + one.repeat(2, axis=0)) / (rows + one).repeat(2, axis=0)
        unseen = corrections.unseen_cost(mean, typical, largest, share)
        weights = (squares + unseen * unseen) / (totals + unseen + TINY) + TINY
        return WeightedCounts(Counts(*totals), Counts(*weights), fixed_prevalence=False)

    def statistic(self, name: str) -> Statistic:
        """The statistic called `name`, which is `cost` or `savings`."""
        cells, totals = self.confusion.cells, self._totals
        rows, metric = cells.totals.sum(axis=0), (cost if name == "cost" else savings)(1, 1)
        plain, largest = self.confusion.statistic(metric), self._largest
        if name == "cost":
            metric = CountFormula(lambda c: (c.fp + c.fn) / rows, metric.undefined_when, NON_NEGATIVE)
        value = metric(Counts(*totals))
        statistic = replace(
            plain,
            value=value + 0 * value,
            influence=self._influence(metric),
            bounds=metric.bounds,
            interval=partial(self._weighted.interval, metric),
            choice=self._choice_error(metric, value),
        ).corrected(largest_loss=largest.max(axis=0) * plain.size.observations / rows)
        if name == "cost":
            return statistic
        error = np.sqrt(statistic.influence.independent_variance)
        wald = partial(corrections.limits_of_savings, statistic.value, error)
        return with_largest_loss(statistic.corrected(least_interval=wald), totals, largest)

    def _influence(self, metric: CountFormula) -> Influence:
        cells, totals = self.confusion.cells, self._totals
        step = COMPLEX_STEP * totals.sum(axis=0) + TINY
        gradient = metric(Counts(*(totals[:, None] + 1j * step * np.eye(4)[..., None]))).imag / step
        by_class = (gradient * totals).reshape(2, 2, -1).sum(axis=1)
        if cells.prevalence is None:
            centres = by_class.sum(axis=0) / cells.totals.sum(axis=0) + 0 * by_class
        else:
            centres = by_class / cells.totals
        per_cost = (gradient.reshape(2, 2, -1) * cells.scale[:, None]).transpose(0, 2, 1)
        values = per_cost.ravel()[self._cell_of_row]
        values *= self.costs.values
        values -= centres.repeat(2, axis=1).ravel()[self._cell_of_row]
        return Influence({Cells.of_rows(cells.sample): values})

    def _choice_error(self, metric: CountFormula, value: Floats) -> ChoiceError | None:
        shifts, confidence_set = self.confusion.shifts, self.confidence_set
        if shifts is None or confidence_set is None:
            return None
        per_unit = _cost_per_unit(confidence_set, self.whole).repeat(2, axis=0)[..., None]
        changes = metric(Counts(*np.maximum(self._totals[:, None] + shifts.changes * per_unit, 0))) - value
        return ChoiceError.of_changes(np.nan_to_num(changes), shifts.z)


def _cost_per_unit(confidence_set: ThresholdConfidenceSet, whole: RowCosts) -> Floats:
    """The cost per unit of each class's weight, for the change to each candidate of `ChoiceError.of_changes`.

    The cost is the mean over the rows within the confidence set, plus one pseudo-observation with the class's mean.
    """
    grid, (strictest, loosest) = confidence_set.grid, confidence_set.span
    costs = grid.choice.costs or RankedCosts(whole, grid.choice.problem)
    ends, one = [max(strictest - 1, 0), loosest, -1], grid.weights[::2]
    at_risk, mass = np.array(costs.points.counts_at(grid.keys[ends]))[::2], grid.counts[::2, ends]
    usual = at_risk[:, 2] / (mass[:, 2] + TINY)
    in_doubt = (at_risk[:, 1] - at_risk[:, 0] + one * usual) / (mass[:, 1] - mass[:, 0] + one)
    if grid.choice.costs is None:
        return in_doubt[:, None]  # type: ignore[no-any-return]
    # A candidate that is the population's optimum, with no binding constraint, costs no more than this threshold.
    is_level = [*np.equal(confidence_set.span, confidence_set.of_objective), *[True] * 4, *[False] * 2]
    return np.column_stack([np.where(is_level, 0, in_doubt[:, None]), grid.marginal_utility])


def with_largest_loss(savings: Statistic, costs: Floats, one: Floats) -> Statistic:
    """`savings`, with the most that another error could cost. `costs` is by outcome; `one` is a row's, by class."""
    least_cost = np.minimum(costs[0] + costs[1], costs[2] + costs[3])
    return savings.corrected(largest_loss=one.max(axis=0) * savings.size.observations / least_cost)
