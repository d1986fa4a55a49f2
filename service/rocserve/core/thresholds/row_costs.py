"""Example-dependent misclassification costs."""

from dataclasses import replace

import numpy as np

from rocserve.core.arrays import TINY, Bools, Floats, Ints, sort_with_order
from rocserve.core.counting.problem import BinaryProblem
from rocserve.core.counting.ranking import OperatingPoints
from rocserve.core.counting.sample import Sample
from rocserve.frozen import frozen
from rocserve.lazy import lazy


@frozen
class RowCosts:
    """The cost of misclassifying each row."""

    sample: Sample
    positive: Bools
    values: Floats

    @lazy
    def mass(self) -> Floats:
        return self.values if self.sample.mass is None else self.values * self.sample.mass

    @lazy
    def _weighted(self) -> Floats:
        return self.values if self.sample.weights is None else self.values * self.sample.weights

    @lazy
    def squares(self) -> Floats:
        return self.mass * self._weighted

    @lazy
    def largest(self) -> Floats:
        """The largest weighted cost of one observation of each class, in each slice."""
        return np.maximum([self.sample.largest(self._weighted * side) for side in (self.positive, ~self.positive)], 0)  # type: ignore[no-any-return, unused-ignore]


@frozen
class RankedCosts:
    """The costs of a problem of one slice, in the order of its scores."""

    costs: RowCosts
    problem: BinaryProblem

    @lazy
    def points(self) -> OperatingPoints:
        """The total cost of the rows in each outcome, at any threshold."""
        ranking, positive = self.problem.ranking, self.problem.positive
        positives = replace(ranking.positives, mass=self._in_order(ranking.positives.rows, positive))
        negatives = replace(ranking.negatives, mass=self._in_order(ranking.negatives.rows, ~positive))
        return replace(ranking, positives=positives, negatives=negatives).of_slice(0)

    def _in_order(self, rows: Ints | None, side: Bools) -> Floats:
        """One class's costs in score order. They are sorted here if the ranking did not keep its row indices."""
        if rows is not None:
            return self.costs.mass[rows]
        mass, scores = self.costs.mass[side], self.problem.scores
        if not mass.size or mass.min() == mass.max():
            return mass
        return mass[sort_with_order(scores.to_sort_keys(scores.values[side]))[1]]

    @lazy
    def typical(self) -> Floats:
        """Each class's cost-weighted mean cost: sum(cost²) / sum(cost)."""
        costs, sides = self.costs, (self.problem.positive, ~self.problem.positive)
        squares = np.array([costs.squares.sum(where=side) for side in sides])
        totals = np.array([self.points.positives.total, self.points.negatives.total])
        return squares / (totals + TINY) * self.problem.cells.scale[:, 0]  # type: ignore[no-any-return, unused-ignore]
