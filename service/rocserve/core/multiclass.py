"""Figures that belong to all classes at once, where each row has exactly one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rocserve.core.arrays import Bools, Floats, Ints, rows_by_code, sums_by_code, sums_elsewhere
from rocserve.core.cells import Cells, Placement, Split
from rocserve.core.confusion import Confusion
from rocserve.core.influence import Influence
from rocserve.core.metrics import RECALL
from rocserve.core.sample import Sample
from rocserve.core.statistic import Statistic
from rocserve.lazy import lazy


def share_right(sample: Sample, right: Bools) -> Statistic:
    """The share of rows that are right: their recall, were all of them positive."""
    share = Confusion.of_rows(sample, np.ones(sample.rows, bool), right).statistic(RECALL)
    return Statistic.undefined("there are no rows") if share.reason else share


def among_best(scores: Floats, actual: Ints, best: int, higher_is_better: bool) -> Bools:
    """Whether each row's class is among its `best`. Of equal scores the earlier column is better, as in predicting."""
    own = np.take_along_axis(scores, actual[:, None], axis=1)
    ahead = scores > own if higher_is_better else scores < own
    ahead |= (scores == own) & (np.arange(scores.shape[1]) < actual[:, None])
    return np.count_nonzero(ahead, axis=1) < best  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Matrix:
    """The confusion matrix: a row for each actual class, and a column for each predicted one."""

    sample: Sample
    actual: Ints
    predicted: Ints
    classes: int

    @lazy
    def cells(self) -> Cells:
        cell = self.actual.astype(np.intp) * self.classes + self.predicted
        mass, squares = (of.reshape(self.classes, -1) for of in self.sample.totals_by(cell, self.classes**2))
        return Cells(self.sample, mass, squares, lambda: Placement(cell))

    @lazy
    def right(self) -> Bools:
        return self.actual == self.predicted  # type: ignore[no-any-return]

    def confusions(self) -> list[Confusion]:
        """Each class against the rest. Its true negatives are never listed, so the work does not grow with classes."""
        mass, squares = _outcomes(self.cells.mass), _outcomes(self.cells.squares)
        return [Confusion(Split(self.sample, mass[of], squares[of], self._placer(of))) for of in range(self.classes)]

    @lazy
    def _rows(self) -> tuple[list[Ints], list[Ints]]:
        return rows_by_code(self.actual, self.classes), rows_by_code(self.predicted, self.classes)

    def _placer(self, of: int) -> Callable[[], Placement]:
        def place() -> Placement:
            positives, flagged = self._rows[0][of], self._rows[1][of]
            false_alarms = flagged[~self.right[flagged]]
            cells = np.concatenate([~self.right[positives], np.full(false_alarms.size, 2)])
            return Placement(cells, np.concatenate([positives, false_alarms]))

        return place

    def kappa(self) -> Statistic:
        actual, predicted, beyond_chance, gradient = self._agreement
        possible = float(actual @ sums_elsewhere(predicted))
        if not possible:
            return Statistic.undefined("the labels and the predictions are all the same")
        value = beyond_chance / possible
        return self._statistic(value, (gradient + value * np.add.outer(predicted, actual)) / possible)

    def mcc(self) -> Statistic:
        actual, predicted, beyond_chance, gradient = self._agreement
        mixed_actual, mixed_predicted = actual @ sums_elsewhere(actual), predicted @ sums_elsewhere(predicted)
        if not mixed_actual or not mixed_predicted:
            return Statistic.undefined("the labels, or the predictions, are all the same")
        possible = math.sqrt(mixed_actual * mixed_predicted)
        value = beyond_chance / possible
        mixing = np.add.outer(actual / mixed_actual, predicted / mixed_predicted)
        return self._statistic(value, gradient / possible + value * mixing)

    @lazy
    def _agreement(self) -> tuple[Floats, Floats, float, Floats]:
        """The classes' actual and predicted shares; the agreement beyond chance, and its gradient in the shares."""
        shares = self.cells.mass / (self.cells.mass.sum() or 1)
        actual, predicted = shares.sum(axis=1), shares.sum(axis=0)
        wrong = np.vdot(shares, 1 - np.eye(self.classes))
        gradient = np.eye(self.classes) - np.add.outer(predicted, actual)
        return actual, predicted, float(actual @ sums_elsewhere(predicted) - wrong), gradient

    def _statistic(self, value: float, gradient: Floats) -> Statistic:
        mass = self.cells.mass
        total, commonest = mass.sum(), mass.sum(axis=1).argmax()
        influence = Influence({self.cells: (gradient - np.vdot(gradient, mass) / total) / total})
        size = self.cells.size(np.arange(self.classes) != commonest)
        size = size._replace(observations=size.observations or 1.0)
        return Statistic(min(max(float(value), -1.0), 1.0), influence, size, (-1.0, 1.0))


def _outcomes(matrix: Floats) -> Floats:
    """For each class, [[tp, fn], [fp, tn]]."""
    other_columns = sums_elsewhere(matrix)
    outcomes = matrix, other_columns, sums_elsewhere(matrix.T), sums_elsewhere(other_columns.T)
    return np.stack([outcome.diagonal() for outcome in outcomes], axis=1).reshape(-1, 2, 2)


@dataclass(frozen=True, eq=False)
class Balanced:
    """Rows weighted so that every class counts alike. The macro ROC area is then Hand and Till's, one against one."""

    observed: Sample
    actual: Ints
    classes: int

    @lazy
    def sample(self) -> Sample:
        if not self.observed.rows:
            return self.observed
        totals = sums_by_code(self.actual, self.observed.mass, self.classes)
        return self.observed.weighted(self.observed.filled(self.observed.weights) / totals[self.actual])

    def settled(self, statistic: Statistic) -> Statistic:
        """A statistic of the balanced rows, given that no class's share can vary; on the observed rows again."""
        if statistic.reason:
            return statistic
        values, mass = statistic.influence.by_row(self.sample), self.sample.filled(self.sample.mass)
        totals = sums_by_code(self.actual, mass, self.classes)[self.actual]
        values -= sums_by_code(self.actual, values * mass, self.classes)[self.actual] / totals
        values *= mass / self.observed.filled(self.observed.mass)
        return replace(statistic, influence=Influence({Cells.of_rows(self.observed): values}))
